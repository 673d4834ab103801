#include "cpu_decode.h"
#include "cpu_step.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { PAGE = 4096, INT3 = 0xcc };

static int protect(uint64_t address, long protection)
{
    return (int)cpu_syscall(SYS_mprotect, (long)address & -PAGE, PAGE, protection, 0, 0, 0);
}

static int write_code(uint64_t pc, uint8_t byte)
{
    int error = protect(pc, PROT_READ | PROT_WRITE | PROT_EXEC);
    if (error)
        return error;
    *(volatile uint8_t *)pc = byte;
    return protect(pc, PROT_READ | PROT_EXEC);
}

/* A page from which a 32-bit displacement reaches what it reached from `pc`. */
static uint8_t *map_near(uint64_t pc)
{
    for (uint64_t distance = 1 << 20; distance < 1 << 30; distance += 1 << 20) {
        /* A program at a fixed address has little room below it. */
        uint64_t wanted = (distance < pc ? pc - distance : pc + distance) & -(uint64_t)PAGE;
        long page = cpu_syscall(SYS_mmap, (long)wanted, PAGE, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (page > 0 && (uint64_t)page == wanted)
            return (uint8_t *)page;
        cpu_syscall(SYS_munmap, page, PAGE, 0, 0, 0, 0);
    }
    return NULL;
}

int cpu_breakpoint_set(struct cpu_breakpoint *breakpoint, uint64_t pc)
{
    static const uint8_t jump_back[6] = {0xff, 0x25};
    struct x86_instruction in;
    size_t size = cpu_is_readable(pc + X86_MAX_LENGTH) ? X86_MAX_LENGTH : PAGE - pc % PAGE;
    if (!cpu_is_readable(pc) || !cpu_guarded_copy(breakpoint->original, pc, size) ||
        !x86_decode(breakpoint->original, size, &in) || x86_is_branch(&in) || in.opcode == INT3)
        return -ENOEXEC;
    uint8_t *copy = map_near(pc);
    if (!copy)
        return -ENOMEM;
    uint64_t end = pc + in.length;
    memcpy(copy, breakpoint->original, in.length);
    memcpy(copy + in.length, jump_back, sizeof jump_back);
    memcpy(copy + in.length + sizeof jump_back, &end, sizeof end);
    if (in.pc_relative) {
        int32_t displacement = (int32_t)((uint64_t)in.displacement + pc - (uint64_t)copy);
        memcpy(copy + in.displacement_at, &displacement, sizeof displacement);
    }
    breakpoint->copy = copy;
    breakpoint->pc = pc;
    int error = protect((uint64_t)copy, PROT_READ | PROT_EXEC);
    return error ? error : write_code(pc, INT3);
}

int cpu_breakpoint_clear(const struct cpu_breakpoint *breakpoint)
{
    return write_code(breakpoint->pc, breakpoint->original[0]);
}

bool cpu_breakpoint_was_hit(const struct cpu_breakpoint *breakpoint, const siginfo_t *info,
                            void *ucontext)
{
    if (info->si_code != SI_KERNEL || cpu_context_pc(ucontext) != breakpoint->pc + 1)
        return false;
    cpu_set_context_pc(ucontext, breakpoint->pc);
    return true;
}

/* A relative jump or call means something else in the copy, so it is carried out here. The word
 * that a call pushes is in the red zone, which the signal frame has spared. */
void cpu_breakpoint_pass(const struct cpu_breakpoint *breakpoint, void *ucontext)
{
    greg_t *sp = &((ucontext_t *)ucontext)->uc_mcontext.gregs[REG_RSP];
    struct x86_instruction in;
    x86_decode(breakpoint->original, X86_MAX_LENGTH, &in);
    uint64_t end = breakpoint->pc + in.length;
    if (in.opcode == 0xe8)
        *(uint64_t *)(*sp -= 8) = end;
    cpu_set_context_pc(ucontext, in.opcode == 0xe8 || x86_is_jump(&in)
                                     ? end + (uint64_t)in.immediate
                                     : (uint64_t)breakpoint->copy);
}
