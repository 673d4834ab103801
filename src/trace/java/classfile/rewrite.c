/* The class file around the methods (JVMS 4.1), which is copied as it is. */
#include "trace/java/classfile/code.h"

#include <classfile_constants.h>
#include <stdlib.h>

enum { POOL_COUNT_OFFSET = 8, POOL_OFFSET = 10, FIRST_VERSION_WITH_STACK_MAPS = 50 };

/* Steps over a field's or a method's attributes, and gives the body of the one with this name. */
static struct byte_reader find_attribute(const struct pool *pool, struct byte_reader *reader,
                                         const char *name)
{
    struct byte_reader found = {0};
    for (size_t left = take_number(reader, 2); left > 0 && !reader->failed; left--) {
        bool wanted = text_is(pool_text(pool, take_number(reader, 2)), name);
        struct byte_reader body = take_part(reader, take_number(reader, 4));
        if (wanted)
            found = body;
    }
    return found;
}

/* JDK 9 and later mark their intrinsics. Annotations are 2-byte indexes but for the tag of a
 * value, so looking at every offset finds the mark without parsing the others. */
static bool is_intrinsic(const struct pool *pool, struct byte_reader attributes)
{
    struct byte_reader marks = find_attribute(pool, &attributes, "RuntimeVisibleAnnotations");
    for (size_t at = 2; at + 4 <= marks.size; at++) {
        marks.at = at;
        struct text type = pool_text(pool, take_number(&marks, 2));
        if (take_number(&marks, 2) == 0 &&
            (text_is(type, "Ljdk/internal/vm/annotation/IntrinsicCandidate;") ||
             text_is(type, "Ljdk/internal/HotSpotIntrinsicCandidate;")))
            return true;
    }
    return false;
}

struct rewriter {
    struct class_context context;
    const struct rewrite_plan *plan;
    struct byte_reader reader;
    struct byte_writer body; /* all that follows the pool */
    size_t copied;           /* how much of the old file `body` stands for */
};

static void copy_up_to(struct rewriter *rewriter, size_t offset)
{
    put_bytes(&rewriter->body, rewriter->reader.bytes + rewriter->copied,
              offset - rewriter->copied);
    rewriter->copied = offset;
}

static void replace_code(struct rewriter *rewriter, struct code *code, struct byte_reader old)
{
    struct class_context *context = &rewriter->context;
    size_t count = context->count, added_size = context->added.size;
    struct byte_writer fresh = {0};
    write_code_attribute(code, old, &fresh);
    if (code->result == REWRITE_DONE) {
        copy_up_to(rewriter, (size_t)(old.bytes - rewriter->reader.bytes) - 4);
        put_number(&rewriter->body, fresh.size, 4);
        put_bytes(&rewriter->body, fresh.bytes, fresh.size);
        rewriter->copied += 4 + old.size;
    } else {
        context->count = count;
        context->added.size = added_size;
    }
    free(fresh.bytes);
}

static void rewrite_method(struct rewriter *rewriter)
{
    const struct pool *pool = &rewriter->context.pool;
    struct byte_reader *reader = &rewriter->reader;
    struct code code = {.context = &rewriter->context};
    code.is_static = take_number(reader, 2) & JVM_ACC_STATIC;
    struct text name = pool_text(pool, take_number(reader, 2));
    code.descriptor = pool_text(pool, take_number(reader, 2));
    code.is_constructor = text_is(name, "<init>");
    struct byte_reader attributes = *reader;
    struct byte_reader old = find_attribute(pool, reader, "Code");
    if (old.size == 0 || reader->failed)
        return;
    code.choice = rewriter->plan->choose(rewriter->plan->data, name, code.descriptor);
    if (code.choice.id == 0)
        return;
    if (is_intrinsic(pool, attributes))
        give_up(&code, REWRITE_INTRINSIC);
    else
        replace_code(rewriter, &code, old);
    if (code.result != REWRITE_DONE)
        rewriter->plan->refuse(rewriter->plan->data, code.choice.id, code.result);
}

static void rewrite_body(struct rewriter *rewriter)
{
    struct byte_reader *reader = &rewriter->reader;
    take_part(reader, 2); /* access */
    rewriter->context.this_class = take_number(reader, 2);
    take_part(reader, 2);                          /* superclass */
    take_part(reader, 2 * take_number(reader, 2)); /* interfaces */
    for (size_t fields = take_number(reader, 2); fields > 0 && !reader->failed; fields--) {
        take_part(reader, 6);
        find_attribute(&rewriter->context.pool, reader, "");
    }
    for (size_t methods = take_number(reader, 2);
         methods > 0 && !reader->failed && !rewriter->body.failed; methods--)
        rewrite_method(rewriter);
    copy_up_to(rewriter, reader->size);
}

static enum rewrite_result rewrite(struct rewriter *rewriter, struct byte_writer *out)
{
    struct class_context *context = &rewriter->context;
    struct byte_reader *reader = &rewriter->reader;
    if (take_number(reader, 4) != 0xCAFEBABE)
        return REWRITE_MALFORMED;
    take_part(reader, 2); /* minor version */
    context->has_stack_maps = take_number(reader, 2) >= FIRST_VERSION_WITH_STACK_MAPS;
    context->count = take_number(reader, 2);
    if (!pool_read(&context->pool, reader, context->count))
        return REWRITE_MALFORMED;
    size_t pool_end = rewriter->copied = reader->at;
    add_probe_constants(context);
    rewrite_body(rewriter);
    if (reader->failed)
        return REWRITE_MALFORMED;

    put_bytes(out, reader->bytes, POOL_COUNT_OFFSET);
    put_number(out, context->count, 2);
    put_bytes(out, reader->bytes + POOL_OFFSET, pool_end - POOL_OFFSET);
    put_bytes(out, context->added.bytes, context->added.size);
    put_bytes(out, rewriter->body.bytes, rewriter->body.size);
    bool fits = !out->failed && !context->added.failed && !rewriter->body.failed;
    return fits && context->count <= UINT16_MAX ? REWRITE_DONE : REWRITE_TOO_LARGE;
}

enum rewrite_result rewrite_class(const uint8_t *bytes, size_t size,
                                  const struct rewrite_plan *plan, struct byte_writer *out)
{
    struct rewriter rewriter = {.plan = plan, .reader = {.bytes = bytes, .size = size}};
    enum rewrite_result result = rewrite(&rewriter, out);
    pool_free(&rewriter.context.pool);
    free(rewriter.context.added.bytes);
    free(rewriter.body.bytes);
    return result;
}
