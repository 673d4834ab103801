/* The collector's reading of a queue that a recorded process may have filled with anything. The
 * input is a list of records, each after two bytes of size; a size of 0 makes the rest raw bytes.
 */
#include "fuzzer.h"

#include "collector/recorded_process.h"

#include <fcntl.h>

static struct arena arena;
static struct capture_file file;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    REQUIRE(arena_create(&arena, -1), "there is no arena");
    file.fd = open("/dev/null", O_WRONLY);
    return 0;
}

static void fill(struct queue *queue, struct input input)
{
    for (size_t size; input.size > 0; input.data += size, input.size -= size) {
        size = take(&input, 2);
        bool is_raw = size == 0;
        size = is_raw || size > input.size ? input.size : size;
        uint8_t *record = queue_reserve(queue, size);
        if (!record)
            return;
        memcpy(is_raw ? record - sizeof(uint64_t) : record, input.data, size);
        if (!is_raw)
            queue_commit(record, size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct recorded_process *process = process_open(&arena, 0, 1);
    fill(&process->reader.queue, (struct input){data, size});
    file.users++;
    process_begin_stream(process, &file, 0);
    process->loops = true;
    process_drain(process);
    process_end_stream(process, 0);
    file.users++;
    process_begin_stream(process, &file, 0);
    process_end_stream(process, 0);
    REQUIRE(file.error == 0, "what it accepted could not be written: %s", strerror(file.error));
    process_close(process, &arena);
    return 0;
}
