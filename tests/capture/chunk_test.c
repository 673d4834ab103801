#include "capture/write/chunk.h"
#include "test.h"

#include <errno.h>

TEST(chunk, an_overflowed_chunk_is_refused)
{
    uint8_t memory[64], text[100] = {0};
    struct chunk chunk;
    chunk_init(&chunk, memory, sizeof memory);
    chunk_put_bytes(&chunk, text, sizeof text);
    ASSERT_EQ(chunk_write(&chunk, -1, 1, 1, 0), -EOVERFLOW);
    ASSERT_TRUE(chunk_is_empty(&chunk));
}
