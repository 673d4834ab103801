/* Functions, locations and the stack tree. */
#include "profile/builder.h"

const char *code_kind_name(enum code_kind kind)
{
    static const char *const names[KIND_COUNT] = {"native",  "vm",    "stub",     "interpreted",
                                                  "c1",      "c2",    "baseline", "optimized",
                                                  "inlined", "marker"};
    return names[kind];
}

const struct function *intern_function(struct builder *builder, struct function function)
{
    const char **texts[] = {&function.file, &function.holder, &function.method, &function.signature,
                            &function.runtime};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = *texts[i] ? *texts[i] : builder->empty;

    uint64_t key[] = {OBJECT_FUNCTION,
                      (uintptr_t)function.name,
                      (uintptr_t)function.mapping,
                      (uintptr_t)function.signature,
                      (uintptr_t)function.runtime,
                      is_of_other_runtime(&function) ? (uintptr_t)function.file : 0};
    bool is_new;
    struct function *stored = intern_object(builder, key, sizeof key, sizeof *stored, &is_new);
    if (is_new) {
        *stored = function;
        stored->plain_name = function.name;
        stored->id = builder->profile->functions->len;
        g_ptr_array_add(builder->profile->functions, stored);
    }
    return stored;
}

uint32_t add_location(struct builder *builder, struct location *location)
{
    location->id = builder->profile->locations->len;
    g_ptr_array_add(builder->profile->locations, location);
    return location->id;
}

uint32_t intern_location(struct builder *builder, struct source_frame frame, int32_t position,
                         bool guessed)
{
    uint64_t key[] = {OBJECT_LOCATION, (uintptr_t)frame.function,
                      (uint64_t)frame.line << 32 | (uint32_t)position, frame.kind << 1 | guessed};
    bool is_new;
    struct {
        struct location location;
        struct source_frame frame;
    } *stored = intern_object(builder, key, sizeof key, sizeof *stored, &is_new);
    if (!is_new)
        return stored->location.id;
    stored->frame = frame;
    stored->location = (struct location){
        .position = position, .guessed = guessed, .frame_count = 1, .frames = &stored->frame};
    return add_location(builder, &stored->location);
}

uint32_t intern_marker(struct builder *builder, const char *name)
{
    const struct function *function =
        intern_function(builder, (struct function){.name = intern_text(builder, name)});
    return intern_location(builder, (struct source_frame){function, builder->empty, 0, KIND_MARKER},
                           -1, false);
}

uint32_t intern_stack(struct builder *builder, uint32_t parent, uint32_t location)
{
    void *key = pair_key(parent, location);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(builder->stack_ids, key));
    if (id)
        return id;

    const struct stack_facts *caller = facts_of(builder, parent);
    if (caller->depth >= MAX_STACK_DEPTH)
        return 0;
    struct stack_facts facts = {
        .depth = caller->depth + 1,
        .root = parent ? caller->root : location,
        .guessed = caller->guessed || location_at(builder->profile, location)->guessed,
    };
    id = builder->profile->stacks->len;
    g_array_append_val(builder->facts, facts);
    g_array_append_vals(builder->profile->stacks, &(struct stack){parent, location}, 1);
    g_hash_table_insert(builder->stack_ids, key, GUINT_TO_POINTER(id));
    return id;
}
