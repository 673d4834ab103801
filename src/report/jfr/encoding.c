#include "report/jfr/jfr.h"

#include <string.h>

enum { LONGEST_NUMBER = 9, STRING_IN_UTF8 = 3 };

/* LEB128, except that a ninth byte holds eight bits. */
static guint encode(uint8_t bytes[LONGEST_NUMBER], uint64_t number)
{
    guint size = 0;
    for (; number >= 0x80 && size < LONGEST_NUMBER - 1; number >>= 7)
        bytes[size++] = (uint8_t)(number | 0x80);
    bytes[size] = (uint8_t)number;
    return size + 1;
}

void jfr_put_number(GByteArray *out, uint64_t number)
{
    uint8_t bytes[LONGEST_NUMBER];
    g_byte_array_append(out, bytes, encode(bytes, number));
}

void jfr_put_numbers(GByteArray *out, const uint64_t *numbers, size_t count)
{
    guint size = out->len;
    g_byte_array_set_size(out, size + (guint)count * LONGEST_NUMBER);
    for (size_t i = 0; i < count; i++)
        size += encode(out->data + size, numbers[i]);
    g_byte_array_set_size(out, size);
}

void jfr_put_string(GByteArray *out, const char *text)
{
    jfr_put_number(out, STRING_IN_UTF8);
    jfr_put_number(out, strlen(text));
    g_byte_array_append(out, (const uint8_t *)text, (guint)strlen(text));
}

void jfr_put_event(GByteArray *out, const GByteArray *body)
{
    /* The size counts its own bytes. */
    uint8_t bytes[LONGEST_NUMBER];
    guint own = 1;
    while (encode(bytes, body->len + own) > own)
        own++;
    g_byte_array_append(out, bytes, own);
    g_byte_array_append(out, body->data, body->len);
}
