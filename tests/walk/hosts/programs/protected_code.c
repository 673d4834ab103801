/* usage: protected_code none|execute|unmapped 1|2
 * Works in a library while the program's own code and CFI cannot be read. The last way is how text
 * is moved to huge pages. The number is of threads. Built with LIBRARY, it is that library. */
#include "work.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void hide(char *start, size_t size, const char *way);

#ifdef LIBRARY
void hide(char *start, size_t size, const char *way)
{
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(copy, start, size);
    if (!strcmp(way, "unmapped"))
        CHECK(!munmap(start, size));
    else
        CHECK(!mprotect(start, size, strcmp(way, "none") ? PROT_EXEC : PROT_NONE));
    while (has_time_left())
        spin();
    CHECK(!mprotect(copy, size, PROT_READ | PROT_EXEC));
    CHECK(mremap(copy, size, size, MREMAP_FIXED | MREMAP_MAYMOVE, start) == start);
}
#else
extern char image_start[] __asm__("__ehdr_start"), text_end[] __asm__("etext");

int main(int count, char **arguments)
{
    pthread_t idle; /* in libc alone, which stays in reach */
    CHECK(count == 3);
    CHECK(*arguments[2] == '1' ||
          !pthread_create(&idle, NULL, (void *(*)(void *))(void *)pause, NULL));
    for (int i = 0; i < 20; i++)
        spin(); /* so that the walker knows the program */
    hide(image_start, (size_t)(text_end - image_start + PAGE - 1) & -(size_t)PAGE, arguments[1]);
    while (clock() < CLOCKS_PER_SEC * 4 / 5)
        spin();
    return 0;
}
#endif
