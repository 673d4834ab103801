#include "cpu.h"

#include <string.h>

struct landmark {
    uint8_t kind;
    uint8_t size;
    uint16_t starts; /* bit n: an instruction at which the pc may stand starts n bytes in */
    uint8_t bytes[14];
};

enum { ANY = 0xcc };

static const struct landmark landmarks[] = {
    /* mov $SYS_rt_sigreturn, %rax; syscall */
    {CPU_SIGNAL_TRAMPOLINE, 9, 1 | 1 << 7, {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05}},
    {CPU_SIGNAL_TRAMPOLINE, 7, 1 | 1 << 5, {0xb8, 0x0f, 0, 0, 0, 0x0f, 0x05}},
    /* glibc's __start_context: mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi */
    {CPU_CONTEXT_START, 10, 1, {0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff}},
    {CPU_CONTEXT_START,
     14,
     1,
     {0xf3, 0x0f, 0x1e, 0xfa, 0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff}},
    /* musl's __clone, after its call to the new thread: mov %eax, %edi; ...; SYS_exit */
    {CPU_CONTEXT_START, 9, 1, {0x89, 0xc7, 0x31, 0xc0, 0xb0, 0x3c, 0x0f, 0x05, 0xf4}},
    /* glibc's clone and clone3: syscall; test %rax, %rax; jl; jz; ret */
    {CPU_AFTER_CLONE,
     10,
     1 | 1 << 2 | 1 << 5 | 1 << 7 | 1 << 9,
     {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c, ANY, 0x74, 0x01, 0xc3}},
};

static bool lies_at(const struct cpu_reader *code, const struct landmark *landmark, uint64_t start)
{
    uint8_t bytes[sizeof landmark->bytes];
    if (!code->read(code->data, start, bytes, landmark->size))
        return false;
    for (size_t i = 0; i < landmark->size; i++)
        if (bytes[i] != landmark->bytes[i] && landmark->bytes[i] != ANY)
            return false;
    return true;
}

enum cpu_landmark cpu_find_landmark(const struct cpu_reader *code, uint64_t pc)
{
    uint8_t first;
    if (!code->read(code->data, pc, &first, 1))
        return CPU_NO_LANDMARK;
    for (size_t i = 0; i < sizeof landmarks / sizeof landmarks[0]; i++) {
        const struct landmark *landmark = &landmarks[i];
        for (unsigned offset = 0; offset < landmark->size; offset++)
            if ((landmark->starts >> offset & 1) && landmark->bytes[offset] == first &&
                lies_at(code, landmark, pc - offset))
                return (enum cpu_landmark)landmark->kind;
    }
    return CPU_NO_LANDMARK;
}
