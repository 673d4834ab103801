/* The constant pools: threads, stacks, and the methods, classes and symbols that stacks name. */
#include "report/jfr/jfr.h"

#include <string.h>

/* async-profiler's keys and names. Without Kernel, its converter takes Native for a JNI method. */
enum frame_type { INTERPRETED, JIT_COMPILED, INLINED, NATIVE, CPP, KERNEL, C1_COMPILED };

static const char *const frame_type_names[] = {
    "Interpreted", "JIT compiled", "Inlined", "Native", "C++", "Kernel", "C1 compiled"};

static const enum frame_type frame_types[KIND_COUNT] = {
    [KIND_NATIVE] = NATIVE,   [KIND_VM] = CPP,
    [KIND_STUB] = NATIVE,     [KIND_INTERPRETED] = INTERPRETED,
    [KIND_C1] = C1_COMPILED,  [KIND_C2] = JIT_COMPILED,
    [KIND_BASELINE] = NATIVE, [KIND_OPTIMIZED] = NATIVE,
    [KIND_INLINED] = INLINED, [KIND_MARKER] = NATIVE};

static const uint32_t no_line = (uint32_t)-1;

struct pool {
    GByteArray *entries;
    uint64_t count;
    GHashTable *keys; /* by name, for symbols, packages and classes */
};

struct pools {
    const struct profile *profile;
    const GRegex *descriptor;
    struct pool of[JFR_TYPE_END];
};

/* Starts an entry, whose fields go into the result. */
static GByteArray *add_entry(struct pools *pools, enum jfr_type type, uint64_t key)
{
    pools->of[type].count++;
    jfr_put_number(pools->of[type].entries, key);
    return pools->of[type].entries;
}

/* Sets `key` to a name's. When the name is new, also starts its entry; else returns NULL. */
static GByteArray *add_named(struct pools *pools, enum jfr_type type, const char *name,
                             uint64_t *key)
{
    struct pool *pool = &pools->of[type];
    *key = GPOINTER_TO_SIZE(g_hash_table_lookup(pool->keys, name));
    if (*key)
        return NULL;
    *key = pool->count + 1;
    g_hash_table_insert(pool->keys, g_strdup(name), GSIZE_TO_POINTER(*key));
    return add_entry(pools, type, *key);
}

static uint64_t symbol_key(struct pools *pools, const char *text)
{
    uint64_t key;
    GByteArray *entry = add_named(pools, JFR_SYMBOL, text, &key);
    if (entry)
        jfr_put_string(entry, text);
    return key;
}

static uint64_t package_key(struct pools *pools, const char *class_name)
{
    const char *slash = strrchr(class_name, '/');
    g_autofree char *name = g_strndup(class_name, slash ? (size_t)(slash - class_name) : 0);
    uint64_t key;
    GByteArray *entry = add_named(pools, JFR_PACKAGE, name, &key);
    if (entry)
        jfr_put_number(entry, symbol_key(pools, name));
    return key;
}

/* A native function's class is its ELF file. */
static uint64_t class_key(struct pools *pools, const struct function *function)
{
    g_autofree char *holder = g_strdup(function->holder);
    if (!is_of_other_runtime(function))
        g_strdelimit(holder, ".", '/');
    const char *name = function->mapping ? function->mapping->name : holder;
    uint64_t key;
    GByteArray *entry = add_named(pools, JFR_CLASS, name, &key);
    if (entry) {
        const uint64_t loader = 0, modifiers = 0;
        JFR_PUT_NUMBERS(entry, loader, symbol_key(pools, name), package_key(pools, name),
                        modifiers);
    }
    return key;
}

static void add_method(struct pools *pools, const struct function *function)
{
    /* Readers parse the descriptor, and a runtime other than a JVM has its own notation. */
    bool is_valid = !is_of_other_runtime(function) &&
                    g_regex_match(pools->descriptor, function->signature, 0, NULL);
    const char *descriptor = is_valid ? function->signature : "()V";
    const char *name = *function->holder ? function->method : function->name;
    const uint64_t modifiers = 0, hidden = false;
    JFR_PUT_NUMBERS(add_entry(pools, JFR_METHOD, function->id + 1), class_key(pools, function),
                    symbol_key(pools, name), symbol_key(pools, descriptor), modifiers, hidden);
}

/* Readers take every type but Native, C++ and Kernel for Java. So an inlined native function has
 * the type of the function that holds it, and the methods of other runtimes are native. */
static enum frame_type frame_type_of(const struct location *location)
{
    const struct source_frame *outermost = &location->frames[location->frame_count - 1];
    if (is_kernel(location->mapping))
        return KERNEL;
    return is_of_other_runtime(outermost->function) ? NATIVE : frame_types[outermost->kind];
}

static void add_stack(struct pools *pools, uint32_t leaf, GByteArray *frames)
{
    const struct profile *profile = pools->profile;
    uint64_t count = 0;
    const struct source_frame *frame = NULL;
    g_byte_array_set_size(frames, 0);
    for (uint32_t stack = leaf; stack; stack = stack_at(profile, stack).parent) {
        const struct location *location = location_at(profile, stack_at(profile, stack).location);
        for (uint32_t i = 0; i < location->frame_count; i++, count++) {
            frame = &location->frames[i];
            JFR_PUT_NUMBERS(frames, frame->function->id + 1, frame->line ? frame->line : no_line,
                            (uint32_t)MAX(location->position, 0), frame_type_of(location));
        }
    }
    bool truncated = frame && frame->kind == KIND_MARKER &&
                     g_str_has_prefix(frame->function->name, "[truncated");
    GByteArray *entry = add_entry(pools, JFR_STACK_TRACE, leaf);
    JFR_PUT_NUMBERS(entry, truncated, count);
    g_byte_array_append(entry, frames->data, frames->len);
}

const struct function *jfr_take_class(const struct profile *profile, uint32_t context,
                                      uint32_t *stack)
{
    static const char *const of_java[] = {"alloc", "live", "lock", NULL};
    struct stack innermost = stack_at(profile, *stack);
    const struct source_frame *leaf =
        *stack ? location_at(profile, innermost.location)->frames : NULL;
    if (!leaf || leaf->kind != KIND_STUB ||
        !g_strv_contains(of_java, context_at(profile, context)->metric->name))
        return NULL;
    *stack = innermost.parent;
    return leaf->function;
}

/* As the JVM spells it: "[J" for long[], and "[Ljava/lang/String;" for java.lang.String[]. */
static char *internal_name(const char *name)
{
    static const char *const primitives[] = {"byte", "char", "double", "float",
                                             "int",  "long", "short",  "boolean"};
    size_t length = strlen(name), dimensions = 0;
    for (; length >= 2 && strncmp(name + length - 2, "[]", 2) == 0; length -= 2)
        dimensions++;
    g_autofree char *element = g_strdelimit(g_strndup(name, length), ".", '/');
    g_autofree char *brackets = g_strnfill(dimensions, '[');
    for (size_t i = 0; dimensions && i < G_N_ELEMENTS(primitives); i++)
        if (strcmp(element, primitives[i]) == 0)
            return g_strdup_printf("%s%c", brackets, "BCDFIJSZ"[i]);
    return dimensions ? g_strdup_printf("%sL%s;", brackets, element) : g_steal_pointer(&element);
}

static void add_leaf_class(struct pools *pools, const struct function *leaf)
{
    g_autofree char *name = internal_name(leaf->plain_name);
    const char *element = name + strspn(name, "[");
    const uint64_t loader = 0, modifiers = 0;
    JFR_PUT_NUMBERS(add_entry(pools, JFR_CLASS, jfr_class_key(leaf)), loader,
                    symbol_key(pools, name), package_key(pools, element + (element > name)),
                    modifiers);
}

static void add_stacks(struct pools *pools)
{
    const struct profile *profile = pools->profile;
    bool *added = g_new0(bool, profile->stacks->len);
    g_autoptr(GHashTable) classes = g_hash_table_new(NULL, NULL);
    g_autoptr(GByteArray) frames = g_byte_array_new();
    for (guint i = 0; i < profile->tallies->len; i++) {
        uint32_t stack = tally_at(profile, i)->stack;
        const struct function *leaf =
            jfr_take_class(profile, tally_at(profile, i)->context, &stack);
        if (leaf && g_hash_table_add(classes, (void *)leaf))
            add_leaf_class(pools, leaf);
        if (stack && !added[stack])
            add_stack(pools, stack, frames);
        added[stack] = true;
    }
    g_free(added);
}

uint64_t *jfr_thread_keys(const struct profile *profile)
{
    const uint64_t above_ids = 1 << 22; /* PID_MAX_LIMIT */
    uint64_t *keys = g_new(uint64_t, profile->threads->len + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->threads->len; i++) {
        uint32_t tid = ((const struct thread *)profile->threads->pdata[i])->tid;
        bool is_free = tid && tid < above_ids && g_hash_table_add(taken, GUINT_TO_POINTER(tid));
        keys[i] = is_free ? tid : above_ids + i;
    }
    return keys;
}

/* Captures do not hold Java's thread ids. The kernel's stands in, as readers group by it. */
static void add_thread(struct pools *pools, const struct thread *thread, uint64_t key)
{
    GByteArray *entry = add_entry(pools, JFR_THREAD, key);
    for (int os_then_java = 0; os_then_java < 2; os_then_java++) {
        jfr_put_string(entry, *thread->name ? thread->name : "unknown");
        jfr_put_number(entry, thread->tid);
    }
}

static void fill(struct pools *pools, const uint64_t *thread_keys)
{
    const struct profile *profile = pools->profile;
    for (unsigned type = 0; type < G_N_ELEMENTS(frame_type_names); type++)
        jfr_put_string(add_entry(pools, JFR_FRAME_TYPE, type), frame_type_names[type]);
    jfr_put_string(add_entry(pools, JFR_THREAD_STATE, JFR_DEFAULT_STATE), "STATE_DEFAULT");
    jfr_put_string(add_entry(pools, JFR_THREAD_STATE, JFR_RUNNABLE), "STATE_RUNNABLE");
    jfr_put_string(add_entry(pools, JFR_THREAD_STATE, JFR_SLEEPING), "STATE_SLEEPING");
    for (guint i = 0; i < profile->threads->len; i++)
        add_thread(pools, profile->threads->pdata[i], thread_keys[i]);
    for (guint i = 0; i < profile->functions->len; i++)
        add_method(pools, profile->functions->pdata[i]);
    add_stacks(pools);
}

void jfr_put_constants(GByteArray *out, const struct profile *profile, const uint64_t *thread_keys)
{
    g_autoptr(GRegex) descriptor =
        g_regex_new("^\\((\\[*([BCDFIJSZ]|L[^;)]+;))*\\)(V|(?1))$", 0, 0, NULL);
    struct pools pools = {.profile = profile, .descriptor = descriptor};
    for (enum jfr_type type = 0; type < JFR_TYPE_END; type++) {
        pools.of[type].entries = g_byte_array_new();
        pools.of[type].keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    fill(&pools, thread_keys);

    /* The JDK refuses an empty pool. */
    uint64_t used = 0;
    for (enum jfr_type type = 0; type < JFR_TYPE_END; type++)
        used += pools.of[type].count > 0;
    g_autoptr(GByteArray) body = g_byte_array_new();
    const uint64_t start = 0, duration = 0, to_previous = 0, is_flush = true;
    JFR_PUT_NUMBERS(body, JFR_CONSTANTS, start, duration, to_previous, is_flush, used);
    for (enum jfr_type type = 0; type < JFR_TYPE_END; type++) {
        struct pool *pool = &pools.of[type];
        if (pool->count) {
            JFR_PUT_NUMBERS(body, type, pool->count);
            g_byte_array_append(body, pool->entries->data, pool->entries->len);
        }
        g_byte_array_unref(pool->entries);
        g_hash_table_unref(pool->keys);
    }
    jfr_put_event(out, body);
}
