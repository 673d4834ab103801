#include "cpu_go.h"

#include <string.h>

struct go_conventions cpu_go_conventions(unsigned version)
{
    /* Go 1.22 stopped leaving room for the arguments of Windows. */
    return (struct go_conventions){
        .instruction_unit = 1,
        .g_register = 14,
        .cgo_call_size = version < 22 ? 72 : 24,
        .cgo_call_saved_sp = version < 22 ? 40 : 0,
        .callback_saved_sp = 0,
        .g_accessor = "setg_gcc",
    };
}

static int64_t constant_at(const uint8_t *bytes)
{
    int32_t constant;
    memcpy(&constant, bytes, sizeof constant);
    return constant;
}

int64_t cpu_go_g_offset(const struct cpu_reader *memory, uint64_t accessor)
{
    enum { LOAD_SIZE = 7 };
    uint8_t code[9];
    int64_t offset;
    if (!memory->read(memory->data, accessor, code, sizeof code))
        return 0;
    if (memcmp(code, "\x64\x48\x89\x3c\x25", 5) == 0) /* mov %rdi, %fs:OFFSET */
        return constant_at(code + 5);
    if (memcmp(code, "\x48\xc7\xc0", 3) == 0) /* mov $OFFSET, %rax */
        return constant_at(code + 3);
    uint64_t slot = accessor + LOAD_SIZE + (uint64_t)constant_at(code + 3);
    bool is_in_got = memcmp(code, "\x48\x8b\x05", 3) == 0; /* mov SLOT(%rip), %rax */
    return is_in_got && memory->read(memory->data, slot, &offset, sizeof offset) ? offset : 0;
}
