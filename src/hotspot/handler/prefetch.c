#include "hotspot/handler/prefetch.h"

#include "hotspot/handler/call_site.h"
#include "hotspot/handler/method.h"

enum { BLOCK_WORDS = 32, MAX_GUESSES = 32, REACH = 4096 };

struct guesses {
    uint64_t sites[MAX_GUESSES + BLOCK_WORDS], methods[MAX_GUESSES + BLOCK_WORDS];
    size_t site_count, method_count;
    uint64_t previous_word;
    bool met_entry;
};

/* Any word in the code cache may be a return address, with its frame's fp before it. */
static void guess(const struct vm *vm, const uint64_t words[BLOCK_WORDS], uint64_t address,
                  struct guesses *guesses)
{
    for (size_t i = 0; i < BLOCK_WORDS; guesses->previous_word = words[i++]) {
        uint64_t pc = words[i], fp = guesses->previous_word;
        if (!in_code_cache(vm, pc))
            continue;
        if (pc == vm->state->code.call_stub_return)
            guesses->met_entry = true;
        else if (!in_interpreter(vm, pc))
            guesses->sites[guesses->site_count++] = pc;
        else if (fp - address < REACH / 2)
            guesses->methods[guesses->method_count++] = vm_word(vm, slot_of(fp, METHOD_SLOT));
    }
}

uint64_t prefetch_frames(const struct vm *vm, uint64_t sp)
{
    uint64_t words[BLOCK_WORDS], address = sp - sp % WORD;
    struct guesses guesses;
    guesses.site_count = guesses.method_count = guesses.previous_word = 0;
    guesses.met_entry = false;
    for (; address - sp + WORD < REACH && !guesses.met_entry &&
           guesses.site_count + guesses.method_count < MAX_GUESSES;
         address += sizeof words) {
        if (!sigwalk_read(vm->walk, address, words, sizeof words))
            return UINT64_MAX;
        guess(vm, words, address, &guesses);
    }
    call_site_prefetch(vm, guesses.sites, guesses.site_count);
    method_prefetch(vm, guesses.methods, guesses.method_count);
    return address;
}
