/* The class-file rewriter. What it writes, it must be able to read and rewrite again. */
#include "fuzzer.h"

#include "trace/java/classfile/rewrite.h"

static struct probe_choice choose(void *data, struct text name, struct text descriptor)
{
    int32_t *chosen = data;
    return (struct probe_choice){++*chosen, (name.size + descriptor.size) % 2};
}

static void refuse(void *data, int32_t id, enum rewrite_result why)
{
    const int32_t *chosen = data;
    REQUIRE(id == *chosen && why != REWRITE_DONE, "method %d is wrongly refused", id);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int32_t first = 0, second = 0;
    struct byte_writer once = {0}, twice = {0};
    if (rewrite_class(data, size, &(struct rewrite_plan){choose, refuse, &first}, &once) ==
        REWRITE_DONE) {
        enum rewrite_result result = rewrite_class(
            once.bytes, once.size, &(struct rewrite_plan){choose, refuse, &second}, &twice);
        REQUIRE(result != REWRITE_MALFORMED, "the rewritten class does not parse");
        REQUIRE(second >= first, "%d methods became %d", first, second);
    }
    free(once.bytes);
    free(twice.bytes);
    return 0;
}
