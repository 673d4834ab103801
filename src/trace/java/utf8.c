#include "trace/java/utf8.h"

#include <stdint.h>
#include <string.h>

char *standard_utf8(char *text)
{
    for (uint8_t *at = (uint8_t *)text; at && (at = (uint8_t *)strchr((char *)at, 0xed)); at++) {
        if (at[1] >> 4 != 0xa || !at[2] || at[3] != 0xed || at[4] >> 4 != 0xb || !at[5])
            continue;
        uint32_t character = 0x10000 + ((at[1] & 0xfu) << 16 | (at[2] & 0x3fu) << 10 |
                                        (at[4] & 0xfu) << 6 | (at[5] & 0x3fu));
        for (int i = 3; i > 0; i--, character >>= 6)
            at[i] = (uint8_t)(0x80 | (character & 0x3f));
        at[0] = (uint8_t)(0xf0 | character);
        memmove(at + 4, at + 6, strlen((char *)at + 6) + 1);
    }
    return text;
}
