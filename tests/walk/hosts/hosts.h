/* Builds and records the small programs in programs/. */
#ifndef WALK_HOSTS_H
#define WALK_HOSTS_H

#include "stacks.h"

#define PROGRAMS "$SOURCE/tests/walk/hosts/programs"
#define COMPILE "gcc -O2 -pthread -D_GNU_SOURCE -I$SOURCE/include "
#define WITH_LIBRARY " -L$BUILD/lib -Wl,-rpath,$BUILD/lib -lsigwalk"

/* The command must succeed. Gives its collapsed stacks. */
static inline const char *stacks_of(const char *command)
{
    return RUN_OK("sigwalk record -i 1ms -- %s >/dev/null && "
                  "sigwalk report -f collapsed --value samples",
                  command);
}

#endif
