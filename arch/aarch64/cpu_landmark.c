#include "cpu.h"

enum { MAX_WORDS = 4 };

struct pattern {
    uint32_t bits, ignored;
};

struct landmark {
    uint8_t kind;
    uint8_t size;
    uint8_t starts; /* bit n: the pc may stand at instruction n */
    struct pattern words[MAX_WORDS];
};

#define BRANCH_OFFSET 0x00ffffe0U
#define JUMP_OFFSET 0x03ffffffU

static const struct landmark landmarks[] = {
    /* mov x8, SYS_rt_sigreturn; svc 0. In the vDSO it has no CFI. */
    {CPU_SIGNAL_TRAMPOLINE, 2, 0x3, {{0xd2801168, 0}, {0xd4000001, 0}}},
    /* glibc's __startcontext: nop or bti; mov x0, x19; cbnz x0, setcontext; b exit */
    {CPU_CONTEXT_START,
     4,
     0x3,
     {{0xd503201f, 0x4c0},
      {0xaa1303e0, 0},
      {0xb5000000, BRANCH_OFFSET},
      {0x14000000, JUMP_OFFSET}}},
    /* glibc's clone and clone3: svc 0; cmp x0, 0; b.eq thread_start; b.lt error */
    {CPU_AFTER_CLONE,
     4,
     0x7,
     {{0xd4000001, 0}, {0xf100001f, 0}, {0x54000000, BRANCH_OFFSET}, {0x5400000b, BRANCH_OFFSET}}},
};

static bool fits(const struct pattern *pattern, uint32_t word)
{
    return (word & ~pattern->ignored) == pattern->bits;
}

static bool lies_at(const struct cpu_reader *code, const struct landmark *landmark, uint64_t start)
{
    uint32_t words[MAX_WORDS];
    if (!code->read(code->data, start, words, landmark->size * sizeof words[0]))
        return false;
    for (size_t i = 0; i < landmark->size; i++)
        if (!fits(&landmark->words[i], words[i]))
            return false;
    return true;
}

enum cpu_landmark cpu_find_landmark(const struct cpu_reader *code, uint64_t pc)
{
    uint32_t first;
    if (pc % sizeof first || !code->read(code->data, pc, &first, sizeof first))
        return CPU_NO_LANDMARK;
    for (size_t i = 0; i < sizeof landmarks / sizeof landmarks[0]; i++) {
        const struct landmark *landmark = &landmarks[i];
        for (unsigned place = 0; place < landmark->size; place++)
            if ((landmark->starts >> place & 1) && fits(&landmark->words[place], first) &&
                lies_at(code, landmark, pc - place * sizeof first))
                return (enum cpu_landmark)landmark->kind;
    }
    return CPU_NO_LANDMARK;
}
