/* main calls outer, which calls inner. Built with LIBRARY or PROGRAM, it is only that part. */
#include "work.h"

void outer(void);

#ifndef PROGRAM
APART static void inner(void)
{
    spin();
}

APART void outer(void)
{
    while (has_time_left())
        inner();
}
#endif

#ifndef LIBRARY
int main(void)
{
    outer();
    return 0;
}
#endif
