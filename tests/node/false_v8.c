/* Looks like V8 MAJOR.4 by its version alone. */
#include <time.h>

#pragma GCC visibility push(default)
int major_version __asm__("_ZN2v88internal7Version6major_E") = MAJOR;
int minor_version __asm__("_ZN2v88internal7Version6minor_E") = 4;
#pragma GCC visibility pop

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 20000000; i++)
            continue;
    return 0;
}
