/* usage: generated section|entry|in_data|removed
 * Generates a function that only its registered CFI explains, and works in a function that it
 * calls. Built with LIBRARY, `run` is for a host that has no unwinder of its own. */
#include "work.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

void register_frame(void *frames) __asm__("__register_frame");
void deregister_frame(void *frames) __asm__("__deregister_frame");
const void *find_entry(void *pc, void *bases[3]) __asm__("_Unwind_Find_FDE");
int run(const char *way);

struct __attribute__((packed)) generated {
    uint8_t code[16];
    uint32_t cie_length, cie_id;
    uint8_t cie[16];
    uint32_t fde_length, to_cie;
    uint64_t start, size;
    uint8_t rules[8];
    uint32_t end;
};

static const struct generated model = {
    {0x55, 0x31, 0xed, 0xff, 0xd7, 0x5d,
     0xc3}, /* push %rbp; xor %ebp, %ebp; call *%rdi; pop; ret */
    20,
    0,
    {1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1}, /* the CFA is rsp + 8, with the pc below it */
    28,
    28,
    0,
    7,
    {0x41, 0x0e, 16, 0x86, 2, 0x45, 0x0e, 8},
    0};

static _Alignas(PAGE) char data[PAGE];

APART static void helper(void)
{
    while (has_time_left())
        spin();
}

APART int run(const char *way)
{
    const int access = PROT_READ | PROT_WRITE | PROT_EXEC;
    void *bases[3], *page = mmap(NULL, PAGE, access, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!strcmp(way, "in_data"))
        CHECK(!mprotect(page = data, PAGE, access));
    struct generated *function = memcpy(page, &model, sizeof model);
    function->start = (uint64_t)page;
    char *frames = (char *)page + sizeof model.code + (strcmp(way, "entry") ? 0 : 24);
    register_frame(frames);
    CHECK(find_entry(page, bases));
    if (!strcmp(way, "removed")) {
        deregister_frame(frames);
        CHECK(!find_entry(page, bases));
    }
    ((void (*)(void (*)(void)))page)(helper);
    return page == NULL;
}

#ifndef LIBRARY
int main(int count, char **arguments)
{
    return count != 2 || run(arguments[1]);
}
#endif
