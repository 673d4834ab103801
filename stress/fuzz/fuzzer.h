/* What the fuzz targets share. NAME_fuzzer.c is a target; seeds/NAME.sh fills its first corpus. */
#ifndef FUZZER_H
#define FUZZER_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition, ...)                                                                    \
    ((condition) ? (void)0 : (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), abort()))

struct input {
    const uint8_t *data;
    size_t size;
};

/* Takes up to 8 bytes off the front. Past the end they are zero. */
static inline uint64_t take(struct input *input, size_t size)
{
    uint64_t value = 0;
    size = size < input->size ? size : input->size;
    if (size)
        memcpy(&value, input->data, size);
    input->data += size;
    input->size -= size;
    return value;
}

#endif
