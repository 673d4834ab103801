/* The SYMBOLS record, in both directions. docs/internals/capture-format.md describes it. */
#include "profile/appender.h"
#include "profile/finish.h"
#include "profile/symbols/origin.h"

#include <string.h>

enum { SUBJECT_MODULE, SUBJECT_GENERATED_CODE };
enum { FULL_RECORD = 1 << 20 };

static const char *take_shared_text(struct builder *builder, struct fields *fields,
                                    GPtrArray *texts)
{
    uint64_t index = take_number(fields);
    if (index == texts->len)
        g_ptr_array_add(texts, (char *)take_text(builder, fields));
    if (index < texts->len)
        return texts->pdata[index];
    fields_break(fields);
    return builder->empty;
}

static struct origin *take_subject(struct builder *builder, struct fields *fields)
{
    uint64_t subject = take_number(fields);
    if (subject != SUBJECT_GENERATED_CODE)
        return subject == SUBJECT_MODULE ? take_module(builder, fields) : NULL;
    uint32_t pid = (uint32_t)take_number(fields), stream = (uint32_t)take_number(fields);
    return intern_generated_code(builder, intern_process(builder, pid, stream));
}

void take_saved_symbols(struct builder *builder, struct fields *fields)
{
    struct origin *origin = take_subject(builder, fields);
    if (!origin)
        return;
    enum name_quality quality =
        take_number(fields) >= NAMES_FROM_DWARF ? NAMES_FROM_DWARF : NAMES_FROM_SYMBOLS;
    origin->quality = origin->quality ? MIN(origin->quality, quality) : quality;

    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    struct named_frame frames[MAX_INLINE_DEPTH];
    uint64_t address = 0;
    for (size_t depth; (depth = take_count(fields)) > 0;) {
        address += take_number(fields);
        if (depth > MAX_INLINE_DEPTH)
            fields_break(fields);
        for (size_t i = 0; i < depth && !fields->broken; i++) {
            frames[i].name = take_shared_text(builder, fields, texts);
            frames[i].file = take_shared_text(builder, fields, texts);
            frames[i].line = (uint32_t)take_number(fields);
        }
        if (!fields->broken)
            name_site(builder, origin, intern_site(builder, origin, address), frames, depth);
    }
}

static void put_shared_text(struct chunk *chunk, GHashTable *texts, const char *text)
{
    void *index = GUINT_TO_POINTER(g_hash_table_size(texts));
    bool is_known = g_hash_table_contains(texts, text);
    chunk_put_number(chunk, GPOINTER_TO_UINT(is_known ? g_hash_table_lookup(texts, text) : index));
    if (is_known)
        return;
    chunk_put_string(chunk, text);
    g_hash_table_insert(texts, (char *)text, index);
}

static void put_subject(struct chunk *chunk, const struct origin *origin)
{
    chunk_put_number(chunk, origin->process ? SUBJECT_GENERATED_CODE : SUBJECT_MODULE);
    if (origin->process) {
        chunk_put_number(chunk, origin->process->pid);
        chunk_put_number(chunk, origin->process->stream);
        return;
    }
    chunk_put_string(chunk, origin->file.path);
    const char *hex = origin->file.build_id;
    chunk_put_number(chunk, strlen(hex) / 2);
    for (; *hex; hex += 2)
        chunk_put_byte(chunk,
                       (uint8_t)(g_ascii_xdigit_value(hex[0]) * 16 + g_ascii_xdigit_value(hex[1])));
    uint64_t numbers[] = {0, origin->mapping.start, origin->mapping.end, origin->file.size,
                          origin->file.modified_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        chunk_put_number(chunk, numbers[i]);
}

/* Puts one record, with the sites from `next` on. Returns the first that it left out. */
static size_t put_record(struct chunk *chunk, const struct origin *origin, size_t next)
{
    g_autoptr(GHashTable) texts = g_hash_table_new(NULL, NULL);
    uint64_t address = 0;
    chunk_begin_record(chunk, RECORD_SYMBOLS);
    put_subject(chunk, origin);
    chunk_put_number(chunk, origin->quality);
    for (; next < origin->sites->len && chunk->size < FULL_RECORD; next++) {
        const struct site *site = origin->sites->pdata[next];
        if (!site->must_save)
            continue;
        chunk_put_number(chunk, site->frame_count);
        chunk_put_number(chunk, site->address - address);
        address = site->address;
        for (size_t i = 0; i < site->frame_count; i++) {
            put_shared_text(chunk, texts, site->frames[i].function->name);
            put_shared_text(chunk, texts, site->frames[i].file);
            chunk_put_number(chunk, site->frames[i].line);
        }
    }
    chunk_put_number(chunk, 0);
    chunk_end_record(chunk);
    return next;
}

static void save_origin(struct appender *appender, const struct origin *origin)
{
    for (size_t next = 0; next < origin->sites->len;) {
        if (((const struct site *)origin->sites->pdata[next])->must_save) {
            next = put_record(&appender->chunk, origin, next);
            appender_write(appender, NULL);
        } else {
            next++;
        }
    }
}

bool profile_save_symbols(const struct profile *profile, const char *path, GError **error)
{
    struct appender appender;
    appender_open(&appender, path);
    for (size_t i = 0; i < profile->builder->origins->len; i++)
        save_origin(&appender, profile->builder->origins->pdata[i]);
    return appender_close(&appender, error);
}
