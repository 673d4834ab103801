/* The least that any writer costs: prints the share of a CPU, in percent, that it takes to wake ten
 * times a second and append to a file. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { SECONDS = 3, CHUNK_SIZE = 128 };

int main(void)
{
    static const char chunk[CHUNK_SIZE];
    FILE *file = fopen("appended", "w");
    clock_t start = clock();
    for (int i = 0; file && i < 10 * SECONDS; i++) {
        usleep(100000);
        if (write(fileno(file), chunk, sizeof chunk) < 0)
            break;
    }
    printf("%f\n", 100.0 * (double)(clock() - start) / CLOCKS_PER_SEC / SECONDS);
    return !file || fclose(file) != 0;
}
