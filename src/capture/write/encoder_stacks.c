/* The records that define stacks, and the modules and names in them. */
#include "capture/write/encoder_state.h"

#include <string.h>

struct export_target {
    struct encoder *encoder;
    uint32_t module;
};

static const struct sigwalk_module *module_of(const struct encoder *encoder, uint32_t id)
{
    return encoder->lookup->module(encoder->lookup->data, id);
}

static void put_export(void *data, uint64_t address, uint64_t size, const char *name)
{
    const struct export_target *target = data;
    struct chunk *chunk = &target->encoder->chunk;
    encoder_break_if_full(target->encoder);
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
    encoder->lookup->visit_exports(encoder->lookup->data, module, put_export,
                                   &(struct export_target){encoder, module});
}

static void define_module(struct encoder *encoder, uint32_t id)
{
    const struct sigwalk_module *module = module_of(encoder, id);
    struct chunk *chunk = &encoder->chunk;
    struct module_file file;
    encoder->lookup->find_file(encoder->lookup->data, id, &file);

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

void encoder_rescue_deleted_modules(struct encoder *encoder)
{
    for (size_t i = 0; i < encoder->watched_count;) {
        struct module_file file;
        encoder->lookup->find_file(encoder->lookup->data, encoder->watched[i], &file);
        if (file.exists) {
            i++;
            continue;
        }
        put_exports(encoder, encoder->watched[i]);
        encoder->watched[i] = encoder->watched[--encoder->watched_count];
    }
}

static void define_name(struct encoder *encoder, uint32_t id, const struct sigwalk_name *name,
                        uint32_t runtime)
{
    struct chunk *chunk = &encoder->chunk;
    const char *runtime_name = encoder->lookup->runtime(encoder->lookup->data, runtime);
    chunk_begin_record(chunk, RECORD_NAME);
    chunk_put_number(chunk, id);
    chunk_put_string(chunk, name->holder);
    chunk_put_string(chunk, name->method);
    chunk_put_string(chunk, name->signature);
    chunk_put_string(chunk, name->file);
    chunk_put_string(chunk, runtime_name ? runtime_name : "");
    chunk_end_record(chunk);
}

/* Two runtimes may intern the same name, so the capture numbers names by itself. */
static struct dictionary_key owner_key(const struct sigwalk_frame *frame)
{
    return frame->kind == SIGWALK_FRAME_NATIVE
               ? (struct dictionary_key){frame->module, 0, KEY_MODULE}
               : (struct dictionary_key){frame->name, frame->runtime, KEY_NAME};
}

/* An id that stands for nothing keeps the value 0. */
void encoder_define_owner(struct encoder *encoder, const struct sigwalk_frame *frame)
{
    uint32_t *id = encoder_id_of(encoder, owner_key(frame));
    if (*id)
        return;
    encoder_break_if_full(encoder);
    if (frame->kind != SIGWALK_FRAME_NATIVE) {
        const struct sigwalk_name *name = encoder->lookup->name(encoder->lookup->data, frame->name);
        if (name)
            define_name(encoder, *id = ++encoder->name_count, name, frame->runtime);
    } else if (module_of(encoder, frame->module)) {
        define_module(encoder, *id = frame->module);
    }
}

static uint8_t first_byte(const struct sigwalk_frame *frame)
{
    return (uint8_t)(frame->kind | frame->flags << FRAME_FLAGS_SHIFT);
}

void encoder_put_frame(struct encoder *encoder, const struct sigwalk_frame *frame)
{
    struct chunk *chunk = &encoder->chunk;
    uint32_t owner = *encoder_id_of(encoder, owner_key(frame));
    chunk_put_byte(chunk, first_byte(frame));
    chunk_put_number(chunk, owner);
    if (frame->kind == SIGWALK_FRAME_NATIVE) {
        chunk_put_number(chunk, frame->pc - (owner ? module_of(encoder, owner)->bias : 0));
    } else {
        chunk_put_signed(chunk, frame->position);
        chunk_put_number(chunk, frame->line);
    }
}

/* The walker has under 2^20 ids and 64 runtimes, and two flags. */
static struct dictionary_key node_key(uint32_t parent, const struct sigwalk_frame *frame)
{
    uint64_t position = (uint64_t)frame->line << 32 | (uint32_t)frame->position;
    return (struct dictionary_key){
        .what = frame->kind == SIGWALK_FRAME_NATIVE ? frame->pc : position,
        .detail = frame->module << 12 | (frame->runtime & 63U) << 6 | (first_byte(frame) & 63U),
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
        chunk_put_string(&encoder->chunk, encoder->lookup->stop_name(stop));
        chunk_end_record(&encoder->chunk);
    }
    return node;
}

struct known_part encoder_prepare_stack(struct encoder *encoder,
                                        const struct sigwalk_sample *sample)
{
    const struct sigwalk_frame *frames = sample->frames;
    size_t left = sample->frame_count;
    uint32_t node = define_root(encoder, sample->stop), callee;
    for (; left > 0 && (callee = find_node(&encoder->dictionary, node, &frames[left - 1])); left--)
        node = callee;
    for (size_t i = 0; i < left; i++)
        encoder_define_owner(encoder, &frames[i]);
    return (struct known_part){node, left};
}

uint32_t encoder_put_stack(struct encoder *encoder, const struct sigwalk_sample *sample,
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
        encoder_put_frame(encoder, &sample->frames[i]);
    }
    return node;
}
