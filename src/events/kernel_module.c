#include "events/kernel_module.h"

#include "os/perf_abi.h"
#include "os/system.h"
#include "walk/walker.h"

/* Addresses change at each boot, so the boot's id serves as the build id. */
uint32_t kernel_module(void)
{
    static uint8_t boot_id[BOOT_ID_SIZE];
    static uint32_t id;
    if (!id) {
        read_boot_id(boot_id);
        id =
            walk_add_unwalked_module(&(struct sigwalk_module){.size = sizeof(struct sigwalk_module),
                                                              .loader_name = "[kernel]",
                                                              .path = "[kernel]",
                                                              .build_id = boot_id,
                                                              .build_id_size = sizeof boot_id,
                                                              .start = KERNEL_START,
                                                              .end = PERF_FIRST_CONTEXT_MARK});
    }
    return id;
}
