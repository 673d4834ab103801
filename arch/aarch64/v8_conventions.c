#include "cpu_v8.h"

struct v8_conventions cpu_v8_conventions(void)
{
    /* The 18 registers that an entry frame saves lie above its frame record. */
    return (struct v8_conventions){
        .function = 1, .bytecode = 20, .bytecode_offset = 19, .entry_frame_top = 16 + 18 * 8};
}
