#include "cpu_go.h"

struct go_conventions cpu_go_conventions(unsigned version)
{
    (void)version;
    return (struct go_conventions){
        .instruction_unit = 4,
        .g_register = 28,
        .cgo_call_size = 16,
        .cgo_call_saved_sp = 8,
        .callback_saved_sp = 16,
        .g_accessor = "runtime.load_g",
    };
}

/* After reading the thread pointer, it builds the offset in x27, or loads it from the GOT. */
int64_t cpu_go_g_offset(const struct cpu_reader *memory, uint64_t accessor)
{
    const uint32_t read_thread_pointer = 0xd53bd040, load_g = 0xf87b681c;
    uint32_t code[10];
    if (!memory->read(memory->data, accessor, code, sizeof code))
        return 0;
    uint64_t value = 0;
    for (unsigned i = 0; i < sizeof code / sizeof *code; i++) {
        uint32_t word = code[i];
        if (word == load_g)
            return (int64_t)value;
        if (word == read_thread_pointer) {
            value = 0;
        } else if ((word & 0xdf80001f) == 0xd280001b) { /* movz or movk */
            value |= (uint64_t)(word >> 5 & 0xffff) << 16 * (word >> 21 & 3);
        } else if ((word & 0x9f00001f) == 0x9000001b) { /* adrp */
            uint64_t pages = (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), sign = 1 << 20;
            value = ((accessor + 4 * i) & ~0xfffULL) + (((pages ^ sign) - sign) << 12);
        } else if ((word & 0xffc003ff) == 0xf940037b && /* ldr x27, [x27, #N] */
                   !memory->read(memory->data, value + 8 * (word >> 10 & 0xfff), &value,
                                 sizeof value)) {
            return 0;
        }
    }
    return 0;
}
