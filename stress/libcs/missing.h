/* What the hosts use of glibc 2.34 and musl or glibc 2.28 lacks. It is included before each. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <malloc.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CLOSE_RANGE_CALL = 436, AUXV_MINSIGSTKSZ = 51 };

#define closefrom(first) syscall(CLOSE_RANGE_CALL, first, ~0U, 0)

#define _SC_MINSIGSTKSZ (-1)
#define sysconf(name)                                                                              \
    ((name) == _SC_MINSIGSTKSZ ? (long)getauxval(AUXV_MINSIGSTKSZ) : sysconf(name))

/* musl's allocator has one arena anyway. */
#ifndef M_ARENA_MAX
#define mallopt(parameter, value) (void)0
#endif
