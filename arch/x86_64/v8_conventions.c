#include "cpu_v8.h"

struct v8_conventions cpu_v8_conventions(void)
{
    return (struct v8_conventions){
        .function = 5, .bytecode = 12, .bytecode_offset = 9, .entry_frame_top = 16};
}
