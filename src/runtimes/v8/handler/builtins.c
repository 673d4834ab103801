#include "runtimes/v8/handler/builtins.h"

#include "os/handler/hash.h"

#include <string.h>

/* V8 may map the builtins again beside an isolate's generated code, to reach them by short calls.
 * A copy starts on a chunk of the heap. */
enum { CHUNK_BITS = 18, KNOWN_CHUNKS = 1024, NO_COPY = 0xff, ROLE_BITS = 4 };

/* The number of a chunk, and in the low byte how many chunks before it a copy starts. */
static _Atomic uint64_t chunks[KNOWN_CHUNKS];

/* Looks at where the first few builtins end. */
enum { CHECKED_TO_FIND = 6, CHECKED_TO_CONFIRM = 2 };

static bool ends_match(const struct v8_view *view, uint64_t address, size_t count)
{
    enum { PADDING = 0xcc };
    struct sigwalk_range ends[CHECKED_TO_FIND];
    uint8_t bytes[CHECKED_TO_FIND][2];
    for (size_t i = 0; i < count; i++) {
        const struct builtin_extent *extent = &view->engine->builtins.extents[i];
        uint64_t start = address + extent->start, next = address + extent[1].start;
        /* Each is followed by at least one byte of padding. */
        ends[i] = i % 2 ? (struct sigwalk_range){next - 1, next + 1}
                        : (struct sigwalk_range){start + extent->size, start + extent->size + 2};
    }
    if (sigwalk_read_ranges(view->walk, ends, count, bytes) != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (bytes[i][0] != PADDING || (i % 2 && bytes[i][1] == PADDING))
            return false;
    return true;
}

bool v8_builtins_start_at(const struct v8_view *view, uint64_t address)
{
    return ends_match(view, address, CHECKED_TO_FIND);
}

static _Atomic uint64_t *place_of(uint64_t chunk)
{
    return &chunks[hash_step(0, chunk) % KNOWN_CHUNKS];
}

void v8_builtins_doubt(uint64_t pc)
{
    atomic_store_explicit(place_of(pc >> CHUNK_BITS), 0, memory_order_relaxed);
}

/* The start of the copy that may hold `pc`, or 0. */
static uint64_t find_copy(struct v8_view *view, uint64_t pc, uint64_t size)
{
    if (view->builtins_copy && pc - view->builtins_copy < size)
        return view->builtins_copy;
    uint64_t chunk = pc >> CHUNK_BITS, last = size >> CHUNK_BITS;
    bool is_live = sigwalk_walk_is_live(view->walk);
    uint64_t known = is_live ? atomic_load_explicit(place_of(chunk), memory_order_relaxed) : 0;
    uint64_t back = known & 0xff;
    if (known >> 8 == chunk && back == NO_COPY)
        return 0;
    if (known >> 8 != chunk ||
        !ends_match(view, (chunk - back) << CHUNK_BITS, CHECKED_TO_CONFIRM)) {
        for (back = 0; back <= last && v8_spend(view, 64); back++)
            if (v8_builtins_start_at(view, (chunk - back) << CHUNK_BITS))
                break;
        if (!v8_spend(view, 0))
            return 0;
        back = back <= last ? back : NO_COPY;
        if (is_live)
            atomic_store_explicit(place_of(chunk), chunk << 8 | back, memory_order_relaxed);
    }
    return back == NO_COPY ? 0 : (view->builtins_copy = (chunk - back) << CHUNK_BITS);
}

static bool starts_with(const char *text, const char *start)
{
    while (*start && *text == *start)
        text++, start++;
    return !*start;
}

static enum builtin_role role_of(const char *name)
{
    static const struct {
        char start[28];
        enum builtin_role role;
    } roles[] = {{"InterpreterEntryTrampoline", BUILTIN_INTERPRETER},
                 {"InterpreterEnterAt", BUILTIN_INTERPRETER},
                 {"InterpreterOnStack", BUILTIN_TIERING},
                 {"BaselineOutOfLinePrologueD", BUILTIN_TIERING},
                 {"BaselineOutOfLinePrologue", BUILTIN_PROLOGUE},
                 {"Baseline", BUILTIN_TIERING},
                 {"MaglevOnStack", BUILTIN_TIERING},
                 {"DeoptimizationEntry", BUILTIN_DEOPTIMIZER},
                 {"RecordWrite", BUILTIN_BARRIER},
                 {"EphemeronKeyBarrier", BUILTIN_BARRIER},
                 {"Abort", BUILTIN_BARRIER}};
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (starts_with(name, roles[i].start))
            return roles[i].role;
    return BUILTIN_PLAIN;
}

/* The name is the one that the builtin has in a symbol table. */
static uint32_t learn(const struct v8_view *view, uint32_t index)
{
    enum { PREFIX = sizeof "Builtins_" - 1, LONGEST = 127 };
    const struct v8_builtins *builtins = &view->engine->builtins;
    uint64_t description = builtins->descriptions + index * BUILTIN_DESCRIPTION_SIZE;
    bool is_handler = v8_u32(view, description + V8_WORD) == builtins->handler_kind;
    char text[PREFIX + LONGEST + 1] = "Builtins_";
    if (!sigwalk_read(view->walk, v8_word(view, description), text + PREFIX, LONGEST))
        return BUILTIN_PLAIN;
    struct sigwalk_name name = {.size = sizeof name, .method = text};
    return sigwalk_name_intern(&name) << ROLE_BITS |
           (is_handler ? BUILTIN_HANDLER : role_of(text + PREFIX));
}

struct v8_builtin v8_builtin_at(struct v8_view *view, uint64_t pc)
{
    struct v8_builtins *builtins = &view->engine->builtins;
    uint64_t size = builtins->code.end - builtins->code.start;
    uint64_t start = is_within(view->engine->module_range, pc) ? builtins->code.start
                                                               : find_copy(view, pc, size);
    if (!start || pc - start >= size)
        return (struct v8_builtin){BUILTIN_NONE, 0, pc};
    /* The deoptimiser makes frames that return to the start of a builtin, and so are looked up at
     * the padding before it. */
    uint32_t index = 0;
    for (uint32_t step = MAX_BUILTINS / 2; step; step /= 2)
        if (index + step < builtins->count &&
            builtins->extents[index + step].start <= pc - start + 1)
            index += step;
    uint32_t learnt = atomic_load_explicit(&builtins->learnt[index], memory_order_acquire);
    if (!learnt) {
        learnt = learn(view, index);
        if (sigwalk_walk_is_live(view->walk) && learnt >> ROLE_BITS)
            atomic_store_explicit(&builtins->learnt[index], learnt, memory_order_release);
    }
    return (struct v8_builtin){learnt % (1 << ROLE_BITS), learnt >> ROLE_BITS,
                               builtins->code.start + (pc - start)};
}
