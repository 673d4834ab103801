#include "os/system.h"

#include "os/handler/hash.h"
#include "os/handler/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *map_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    /* MAP_STACK keeps huge pages away: one would make 2 MB resident at the first touch. */
    return memory == MAP_FAILED ? NULL : memory;
}

void *map_wiped_on_fork(size_t size)
{
    enum { WIPE_ON_FORK = 18 }; /* from Linux 4.14 */
    void *memory = map_memory(size);
    if (memory)
        kernel_call(SYS_madvise, (long)memory, (long)size, WIPE_ON_FORK, 0);
    return memory;
}

ssize_t read_small_file(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t count = read(fd, text, size - 1);
    close(fd);
    text[count < 0 ? 0 : count] = '\0';
    return count;
}

bool make_absolute(const char *path, char *absolute, size_t size)
{
    size_t used = 0;
    if (path[0] != '/' && getcwd(absolute, size - 1)) {
        used = strlen(absolute);
        if (used > 1)
            absolute[used++] = '/';
    }
    return (size_t)snprintf(absolute + used, size - used, "%s", path) < size - used;
}

void read_boot_id(uint8_t id[BOOT_ID_SIZE])
{
    char text[64] = "";
    read_small_file("/proc/sys/kernel/random/boot_id", text, sizeof text);
    const char *digits = text;
    for (size_t i = 0; i < BOOT_ID_SIZE; i++, digits += 2) {
        digits += *digits == '-';
        id[i] = (uint8_t)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);
    }
}

int32_t current_tid(void)
{
    return (int32_t)kernel_call(SYS_gettid, 0, 0, 0, 0);
}

bool thread_exists(int32_t tid)
{
    return kernel_call(SYS_tgkill, getpid(), tid, 0, 0) != -ESRCH;
}

uint64_t random_number(void)
{
    static _Atomic uint64_t calls;
    struct timespec now = {0};
    /* The vDSO's finer clocks fault in a host that has forbidden itself the time stamp counter. */
    kernel_call(SYS_clock_gettime, CLOCK_REALTIME, (long)&now, 0, 0);
    uint64_t bits = (uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec ^ (uintptr_t)&now << 16;
    return hash_step(hash_step(hash_step(0, bits), atomic_fetch_add(&calls, 1)), 0);
}

void wait_on(atomic_uint *word, unsigned expected, uint64_t deadline_ns)
{
    struct timespec deadline = timespec_of(deadline_ns);
    cpu_syscall(SYS_futex, (long)word, FUTEX_WAIT_UNTIL_IN_PROCESS, expected, (long)&deadline, 0,
                -1);
}
