/* The records that define stacks, and the modules and names in them. */
#include "capture/write/encoder_state.h"
#include "writer/module_file.h"

#include <string.h>

struct export_target {
    struct encoder *encoder;
    uint32_t module;
};

static void put_export(void *data, uint64_t address, uint64_t size, const char *name)
{
    const struct export_target *target = data;
    struct chunk *chunk = &target->encoder->chunk;
    stream_break_if_full(target->encoder);
    chunk_begin_record(chunk, RECORD_EXPORTS);
    chunk_put_number(chunk, target->module);
    chunk_put_number(chunk, 1);
    chunk_put_number(chunk, address);
    chunk_put_number(chunk, size);
    chunk_put_string(chunk, name);
    chunk_end_record(chunk);
}

static void put_exports(struct encoder *encoder, uint32_t module)
{
    visit_exports(module, put_export, &(struct export_target){encoder, module});
}

static void define_module(struct encoder *encoder, uint32_t id)
{
    const struct sigwalk_module *module = sigwalk_module_get(id);
    struct chunk *chunk = &encoder->chunk;
    struct module_file file;
    find_module_file(id, &file);

    chunk_begin_record(chunk, RECORD_MODULE);
    chunk_put_number(chunk, id);
    chunk_put_string(chunk, file.path);
    chunk_put_bytes(chunk, module->build_id, module->build_id_size);
    chunk_put_number(chunk, module->bias);
    chunk_put_number(chunk, module->start);
    chunk_put_number(chunk, module->end);
    chunk_put_number(chunk, file.size);
    chunk_put_number(chunk, file.modified_ns);
    chunk_end_record(chunk);

    if (!file.exists)
        put_exports(encoder, id);
    else if (encoder->watched_count < MAX_WATCHED_MODULES)
        encoder->watched[encoder->watched_count++] = id;
}

void stream_rescue_deleted_modules(struct encoder *encoder)
{
    for (size_t i = 0; i < encoder->watched_count;) {
        struct module_file file;
        find_module_file(encoder->watched[i], &file);
        if (file.exists) {
            i++;
            continue;
        }
        put_exports(encoder, encoder->watched[i]);
        encoder->watched[i] = encoder->watched[--encoder->watched_count];
    }
}

static void define_name(struct chunk *chunk, uint32_t id)
{
    const struct sigwalk_name *name = sigwalk_name_get(id);
    chunk_begin_record(chunk, RECORD_NAME);
    chunk_put_number(chunk, id);
    chunk_put_string(chunk, name->holder);
    chunk_put_string(chunk, name->method);
    chunk_put_string(chunk, name->signature);
    chunk_put_string(chunk, name->file);
    chunk_end_record(chunk);
}

/* A plug-in may emit any id. */
static uint32_t owner_of(const struct sigwalk_frame *frame)
{
    if (frame->kind == SIGWALK_FRAME_NATIVE)
        return sigwalk_module_get(frame->module) ? frame->module : 0;
    return sigwalk_name_get(frame->name) ? frame->name : 0;
}

void stream_define_owner(struct encoder *encoder, const struct sigwalk_frame *frame)
{
    bool is_native = frame->kind == SIGWALK_FRAME_NATIVE;
    uint32_t id = owner_of(frame);
    struct dictionary_key key = {.what = id, .parent = is_native ? KEY_MODULE : KEY_NAME};
    if (id == 0 || dictionary_find(&encoder->dictionary, &key))
        return;
    dictionary_add(&encoder->dictionary, &key);
    stream_break_if_full(encoder);
    if (is_native)
        define_module(encoder, id);
    else
        define_name(&encoder->chunk, id);
}

static uint8_t first_byte(const struct sigwalk_frame *frame)
{
    return (uint8_t)(frame->kind | frame->flags << FRAME_FLAGS_SHIFT);
}

void stream_put_frame(struct chunk *chunk, const struct sigwalk_frame *frame)
{
    uint32_t owner = owner_of(frame);
    chunk_put_byte(chunk, first_byte(frame));
    chunk_put_number(chunk, owner);
    if (frame->kind == SIGWALK_FRAME_NATIVE) {
        chunk_put_number(chunk, frame->pc - (owner ? sigwalk_module_get(owner)->bias : 0));
    } else {
        chunk_put_signed(chunk, frame->position);
        chunk_put_number(chunk, frame->line);
    }
}

static struct dictionary_key node_key(uint32_t parent, const struct sigwalk_frame *frame)
{
    uint64_t position = (uint64_t)frame->line << 32 | (uint32_t)frame->position;
    return (struct dictionary_key){
        .what = frame->kind == SIGWALK_FRAME_NATIVE ? frame->pc : position,
        .detail = frame->module << 8 | first_byte(frame),
        .parent = parent,
    };
}

/* A node's value is the callee last seen under it. Trying that first spares most of a stack the
 * cache misses of hashing. */
static uint32_t find_node(struct dictionary *dictionary, uint32_t parent,
                          const struct sigwalk_frame *frame)
{
    struct dictionary_key key = node_key(parent, frame);
    uint32_t *last_callee = &dictionary->entries[parent].value;
    if (!*last_callee || !same_key(&dictionary->entries[*last_callee].key, &key))
        *last_callee = dictionary_find(dictionary, &key);
    return *last_callee;
}

static uint32_t define_root(struct encoder *encoder, enum sigwalk_reason stop)
{
    if (stop == SIGWALK_STOP_ROOT)
        return 0;
    struct dictionary_key key = {.what = stop, .parent = KEY_TRUNCATION};
    uint32_t node = dictionary_find(&encoder->dictionary, &key);
    if (!node) {
        node = dictionary_add(&encoder->dictionary, &key);
        chunk_begin_record(&encoder->chunk, RECORD_TRUNCATION);
        chunk_put_number(&encoder->chunk, node);
        chunk_put_string(&encoder->chunk, sigwalk_stop_name(stop));
        chunk_end_record(&encoder->chunk);
    }
    return node;
}

struct known_part stream_prepare_stack(struct encoder *encoder, const struct sigwalk_sample *sample)
{
    const struct sigwalk_frame *frames = sample->frames;
    size_t left = sample->frame_count;
    uint32_t node = define_root(encoder, sample->stop), callee;
    for (; left > 0 && (callee = find_node(&encoder->dictionary, node, &frames[left - 1])); left--)
        node = callee;
    for (size_t i = 0; i < left; i++)
        stream_define_owner(encoder, &frames[i]);
    return (struct known_part){node, left};
}

uint32_t stream_put_stack(struct encoder *encoder, const struct sigwalk_sample *sample,
                          struct known_part known)
{
    struct dictionary *dictionary = &encoder->dictionary;
    struct chunk *chunk = &encoder->chunk;
    uint32_t node = known.node;
    chunk_put_number(chunk, dictionary->count + 1);
    chunk_put_number(chunk, node);
    chunk_put_number(chunk, known.new_frames);
    for (size_t i = known.new_frames; i-- > 0;) {
        struct dictionary_key key = node_key(node, &sample->frames[i]);
        node = dictionary->entries[node].value = dictionary_add(dictionary, &key);
        stream_put_frame(chunk, &sample->frames[i]);
    }
    return node;
}
