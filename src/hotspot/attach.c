#include "hotspot/attach.h"

#include <sigwalk/hotspot.h>

#include <errno.h>
#include <stdio.h>

int hotspot_attach(char *problem, size_t problem_size)
{
    snprintf(problem, problem_size, "Java frames are not implemented yet");
    return -ENOENT;
}

int sigwalk_hotspot_attach(void)
{
    return hotspot_attach(NULL, 0);
}

void *hotspot_flag_address(const char *name)
{
    (void)name;
    return NULL;
}

void hotspot_add_stub(const char *name, uint64_t start, uint64_t size)
{
    (void)name;
    (void)start;
    (void)size;
}
