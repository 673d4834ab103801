#ifndef RECORD_H
#define RECORD_H

#include "common.h"

#include <unistd.h>

#define PROGRAM(name) "\"$BUILD\"/tests/bin/record_" name " "
#define RECORD "sigwalk record -i 4ms "

/* Skips the test unless it is root's, and may run this command. */
static inline void require_root_for(const char *command)
{
    if (geteuid() != 0 || run("%s", command).status != 0)
        SKIP("this needs root, and the right to run `%s`", command);
}

#endif
