/* usage: tableless INSTRUCTIONS [LAP]
 * Steps through code whose CFI is missing or wrong, on a stack that old calls have littered. */
#include "oracle.h"

#include <alloca.h>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <gmp.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))

extern "C" {
void cblas_dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int,
                 double, double *, int);
void cblas_sgemm(int, int, int, int, int, int, float, const float *, int, const float *, int, float,
                 float *, int);
void *luaL_newstate();
void luaL_openlibs(void *);
int luaL_loadstring(void *, const char *);
void lua_pushvalue(void *, int);
int lua_pcall(void *, int, int, int);

using kernel = void(void (*)());
kernel realigns, dispatches, hides_pushes, claims_frame_pointer, nests;
extern const char generated_start[], generated_end[];
}

/* Each works for a while, and calls its argument. None can be followed to its return. */
#define WORK "mov $12, %ebp; 1: dec %ebp; jnz 1b; call *%rdi;"
#define JUMP "lea 2f(%rip), %rax; jmp *%rax; 2:"
__asm__(".text\n"
        "realigns: push %rbx; push %rbp; mov %rsp, %rbx; sub $3000, %rsp; and $-64, %rsp;" WORK
        "mov %rbx, %rsp; pop %rbp; pop %rbx; ret\n"
        "dispatches: sub $200, %rsp; mov $12, %ecx; 1: dec %ecx; jnz 1b;" JUMP
        "add $200, %rsp; ret\n"
        "hides_pushes: .cfi_startproc; push %rbp; push $0; push $0;" WORK JUMP
        "add $16, %rsp; pop %rbp; ret; .cfi_endproc\n"
        "claims_frame_pointer: .cfi_startproc; push %rbp; .cfi_def_cfa_offset 16;"
        ".cfi_offset %rbp, -16; xor %ebp, %ebp; .cfi_def_cfa_register %rbp; inc %ebp;" WORK
        "pop %rbp; .cfi_def_cfa %rsp, 8; ret; .cfi_endproc\n"
        "nests: sub $88, %rsp; call realigns;" JUMP "add $88, %rsp; ret\n"
        "generated_start: push %rbp; sub $400, %rsp;" WORK "add $400, %rsp; pop %rbp; ret\n"
        "generated_end:");

static volatile long sink;
static int lap;
static kernel *generated;
static void *lua;

APART static void leaf()
{
    sink = sink + 1;
}

/* Leaves return addresses below its caller's frame, from direct calls and from indirect ones. */
APART static void litter()
{
    char text[32];
    int numbers[] = {lap, 1};
    (void)snprintf(text, sizeof text, "%d", lap);
    qsort(numbers, 2, sizeof numbers[0],
          [](const void *left, const void *right) { return memcmp(left, right, sizeof(int)); });
}

APART static void call_directly()
{
    litter();
    realigns(leaf);
    litter();
    dispatches(leaf);
    hides_pushes(leaf);
    claims_frame_pointer(leaf);
    litter();
    nests(leaf);
    leaf();
}

static void assembly()
{
    *static_cast<volatile char *>(alloca(16 + lap % 16 * 16)) = 0;
    call_directly();
    kernel *const kernels[] = {realigns, dispatches, hides_pushes, claims_frame_pointer, generated};
    for (kernel *volatile call : kernels) {
        litter();
        call(leaf);
    }
}

static void matrices()
{
    enum { ROW_MAJOR = 101, PLAIN = 111, TRANSPOSED = 112, MOST = 32 };
    static double doubles[2][MOST * MOST];
    static float floats[2][MOST * MOST];
    int n = 12 + lap % 20, form = lap % 2 ? PLAIN : TRANSPOSED;
    cblas_dgemm(ROW_MAJOR, form, PLAIN, n, n, n, 1, doubles[0], n, doubles[0], n, 0, doubles[1], n);
    cblas_sgemm(ROW_MAJOR, PLAIN, form, n, n, n, 1, floats[0], n, floats[0], n, 0, floats[1], n);
}

static void big_numbers()
{
    mpz_t big, part;
    mpz_inits(big, part, nullptr);
    mpz_ui_pow_ui(big, 3, 900 + lap * 97 % 900);
    mpz_sqrt(part, big);
    mpz_mod(big, big, part);
    mpz_gcd(big, big, part);
    mpz_clears(big, part, nullptr);
}

static void traces()
{
    lua_pushvalue(lua, -1);
    sink = lua_pcall(lua, 0, 0, 0);
}

int main(int count, char **arguments)
{
    void (*const cases[])() = {assembly, matrices, big_numbers, traces};
    uint64_t wanted = count > 1 ? strtoull(arguments[1], nullptr, 10) : 0, checked = 0;
    lap = count > 2 ? static_cast<int>(strtol(arguments[2], nullptr, 10)) : 0;
    void *page =
        mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    auto size =
        reinterpret_cast<uintptr_t>(generated_end) - reinterpret_cast<uintptr_t>(generated_start);
    generated = reinterpret_cast<kernel *>(memcpy(page, generated_start, size));
    luaL_openlibs(lua = luaL_newstate());
    luaL_loadstring(lua, "local x = 1 for i = 1, 60 do x = (x * 31 + math.sin(i)) % 1009 end");
    for (int round = 0; round < 10; round++) /* so that symbols are bound, and traces compiled */
        for (auto body : cases)
            body();
    oracle_leave_out_peer();
    do {
        for (auto body : cases)
            checked = oracle_step_through(body);
        lap++;
    } while (checked < wanted);
    return oracle_report();
}
