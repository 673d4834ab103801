#include "runtimes/hotspot/handler/unloading.h"

#include <string.h>

/* The layout of hsperfdata files, version 2: the same in JDK 8, 11, 17, 21 and 25. */
enum { PROLOGUE_VERSION = 5, PROLOGUE_FIRST_ENTRY = 24, PROLOGUE_ENTRY_COUNT = 28 };
enum { ENTRY_LENGTH = 0, ENTRY_NAME = 4, ENTRY_VALUE = 16, MAX_ENTRIES = 4096 };

uint64_t unloading_find_counter(const struct vm *vm)
{
    static const char wanted[] = "java.cls.unloadedClasses";
    uint64_t prologue = vm_word(vm, vm->layout->counters);
    if (!prologue || vm_number(vm, prologue + PROLOGUE_VERSION, 1) != 2)
        return 0;
    uint64_t entry = prologue + vm_number(vm, prologue + PROLOGUE_FIRST_ENTRY, 4);
    uint64_t count = vm_number(vm, prologue + PROLOGUE_ENTRY_COUNT, 4);
    for (unsigned i = 0; i < count && i < MAX_ENTRIES; i++) {
        char name[sizeof wanted];
        if (sigwalk_read(vm->walk, entry + vm_number(vm, entry + ENTRY_NAME, 4), name,
                         sizeof name) &&
            memcmp(name, wanted, sizeof name) == 0)
            return entry + vm_number(vm, entry + ENTRY_VALUE, 4);
        entry += vm_number(vm, entry + ENTRY_LENGTH, 4);
    }
    return 0;
}
