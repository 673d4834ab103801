#include "os/notes.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NOTES = 32 };

static char texts[MAX_NOTES][NOTE_SIZE];
static atomic_bool is_ready[MAX_NOTES];
static atomic_size_t count;
static _Atomic(void (*)(const char *)) listening, sending;

const char *note_at(size_t index)
{
    return index < MAX_NOTES && atomic_load(&is_ready[index]) ? texts[index] : NULL;
}

void notes_add(const char *format, ...)
{
    char text[NOTE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    for (size_t i = 0; note_at(i); i++)
        if (strcmp(note_at(i), text) == 0)
            return;
    size_t index = atomic_fetch_add(&count, 1);
    if (index >= MAX_NOTES)
        return;
    memcpy(texts[index], text, sizeof text);
    atomic_store(&is_ready[index], true);
    void (*listener)(const char *) = atomic_load(&listening);
    if (listener)
        listener(text);
    void (*sender)(const char *) = atomic_load(&sending);
    if (sender)
        sender(text);
}

void notes_clear(void)
{
    for (size_t i = 0; i < MAX_NOTES; i++)
        atomic_store(&is_ready[i], false);
    atomic_store(&count, 0);
}

void notes_set_listener(void (*listener)(const char *text))
{
    atomic_store(&listening, listener);
}

void notes_set_sender(void (*sender)(const char *text))
{
    atomic_store(&sending, sender);
}
