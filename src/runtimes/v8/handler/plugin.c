#include "runtimes/v8/handler/plugin.h"

#include "cpu.h"
#include "runtimes/v8/handler/code.h"
#include "runtimes/v8/handler/site.h"

_Static_assert(sizeof(struct v8_view) <= SIGWALK_RUNTIME_STATE_SIZE, "the state must fit");

/* There is more than one only with libraries that bring their own, or walks of other processes. */
enum { MAX_ENGINES = 32, FRAME_WORK = 256 };

static struct v8_engine engines[MAX_ENGINES];
static _Atomic uint32_t owners[MAX_ENGINES]; /* the module that has taken each */
static _Atomic uint32_t finished, published; /* a bit for each */

static void bind(struct v8_view *view, struct v8_engine *engine)
{
    if (view->engine != engine)
        *view = (struct v8_view){engine, view->walk, engine->layout, &engine->types,
                                 .work = view->work};
}

/* Another process may have another module at the same address. */
static bool is_loaded(const struct v8_view *view, const struct v8_engine *engine)
{
    return view->engine == engine ||
           sigwalk_find_module(view->walk, engine->builtins.code.start) == engine->module;
}

static struct v8_view *view_of(struct sigwalk_walk *walk)
{
    struct v8_view *view = sigwalk_walk_state(walk);
    view->walk = walk;
    return view;
}

static char *append(char *end, const char *text)
{
    while ((*end = *text++))
        end++;
    return end;
}

static char *append_number(char *end, int32_t number)
{
    char digits[12] = "", *first = &digits[sizeof digits - 1];
    uint32_t rest = number < 0 ? 0 : (uint32_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    return append(end, first);
}

static void warn_of(const int32_t version[2])
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    char text[200], *end = append_number(append(text, "the layout of V8 "), version[0]);
    append(append_number(append(end, "."), version[1]),
           " cannot be confirmed, so there are no JavaScript frames: sigwalk knows Node 20, 22 and "
           "24 (V8 11.3, 12.4 and 13.6)");
    if (!atomic_flag_test_and_set(&warned))
        sigwalk_runtime_warn(text);
}

static bool prepare(struct sigwalk_walk *walk, struct v8_engine *engine)
{
    const struct sigwalk_module *module = sigwalk_module_get(engine->module);
    struct v8_view view = {.walk = walk};
    engine->module_range = (struct sigwalk_range){module->start, module->end};
    engine->cpu = cpu_v8_conventions();
    bind(&view, engine);
    return v8_builtins_search(&view);
}

static bool inspect(void *data, struct sigwalk_walk *walk, uint32_t module)
{
    (void)data;
    struct v8_types types;
    int32_t version[2];
    const struct v8_layout *layout = v8_recognise(walk, module, &types, version);
    for (uint32_t i = 0; layout && i < MAX_ENGINES; i++) {
        struct v8_engine *engine = &engines[i];
        uint32_t owner = 0;
        if (atomic_compare_exchange_strong(&owners[i], &owner, module)) {
            engine->module = module;
            engine->layout = layout;
            engine->types = types;
            published |= (uint32_t)prepare(walk, engine) << i;
            finished |= 1U << i;
        } else if (owner != module) {
            continue;
        }
        if (!(finished >> i & 1))
            return false;
        if (published >> i & 1 && sigwalk_claim_code(walk, engine->builtins.code))
            return true;
        break;
    }
    if (version[0])
        warn_of(version);
    return true;
}

static bool owns(struct v8_view *view, uint64_t pc)
{
    struct sigwalk_walk *walk = view->walk;
    uint64_t fp;
    uint8_t byte;
    if (is_within(view->engine->module_range, pc))
        return false;
    if (v8_builtin_at(view, pc).role != BUILTIN_NONE)
        return true;
    if (sigwalk_find_module(walk, pc))
        return false;
    /* WebAssembly's code has no header. It is known by its frame, or before that by its caller's.
     */
    if (!sigwalk_read_register(walk, CPU_FP, &fp))
        return v8_code_find(view, pc);
    bool is_wasm = is_wasm_marker(marker_in(v8_word(view, fp - SLOT_MARKER)));
    return (!is_wasm && v8_code_find(view, pc)) ||
           ((is_wasm || v8_shared_of(view, v8_word(view, fp - SLOT_FUNCTION))) &&
            sigwalk_read(walk, pc, &byte, 1));
}

static bool claims(void *data, struct sigwalk_walk *walk, uint64_t pc)
{
    (void)data;
    for (uint32_t set = published; set; set &= set - 1) {
        struct v8_view *view = view_of(walk);
        struct v8_engine *engine = &engines[__builtin_ctz(set)];
        if (!is_loaded(view, engine))
            continue;
        bind(view, engine);
        if (owns(view, pc))
            return true;
    }
    return false;
}

static bool emit(struct v8_view *view, const struct v8_frame *frame, struct v8_scope scope,
                 uint32_t kind, uint8_t flags)
{
    struct sigwalk_frame emitted = {.pc = frame->pc,
                                    .name = scope.name,
                                    .position = -1,
                                    .line = scope.line,
                                    .kind = (uint8_t)kind,
                                    .flags = flags};
    return sigwalk_emit(view->walk, &emitted, sizeof emitted);
}

static int emit_frame(struct v8_view *view, const struct v8_frame *frame, uint64_t key)
{
    struct v8_site site;
    if (frame->builtin_name && !emit(view, frame, (struct v8_scope){frame->builtin_name, 0},
                                     SIGWALK_FRAME_STUB, frame->flags))
        return SIGWALK_STOP_DEPTH_LIMIT;
    if (!v8_cache_load(view, key, &site)) {
        int result = v8_site_read(view, frame, &site);
        if (result != SIGWALK_CONTINUE)
            return v8_spend(view, 0) ? result : SIGWALK_STOP_WORK_LIMIT;
        /* A copy of the interpreter's entry has one pc for all of its lines. */
        if (frame->type != FRAME_GENERATED || site.kind != SIGWALK_FRAME_INTERPRETED)
            v8_cache_store(view, key, &site);
    }
    uint8_t flags = frame->type == FRAME_BUILTIN ? frame->function_flags : frame->flags;
    for (uint32_t i = 0; i < site.count; i++)
        if (!emit(view, frame, site.scopes[i],
                  i + 1 < site.count ? SIGWALK_FRAME_INLINED : site.kind, flags))
            return SIGWALK_STOP_DEPTH_LIMIT;
    return SIGWALK_CONTINUE;
}

/* Only V8's own C++ calls its builtins and the code that it generates. */
static bool is_native_caller(const struct v8_engine *engine, uint64_t pc)
{
    return is_within(engine->module_range, pc) && !is_within(engine->builtins.code, pc - 1);
}

/* One step takes all the frames up to the next native one. */
static int step(void *data, struct sigwalk_walk *walk, struct sigwalk_cursor *cursor)
{
    (void)data;
    struct v8_view *view = view_of(walk);
    /* If no module holds the pc, `claims` has just chosen the engine. */
    for (uint32_t set = published; set; set &= set - 1) {
        struct v8_engine *engine = &engines[__builtin_ctz(set)];
        if (is_within(engine->module_range, cursor->pc) && is_loaded(view, engine))
            bind(view, engine);
    }
    if (!view->engine)
        return SIGWALK_STOP_BAD_RUNTIME_CODE;
    struct v8_run run;
    v8_run_begin(&run, view, cursor);
    int result = SIGWALK_CONTINUE;
    for (bool has_ended = false; !has_ended;) {
        struct v8_frame frames[MAX_FRAME_BATCH];
        uint64_t keys[MAX_FRAME_BATCH] = {0};
        size_t count = 0;
        while (count < MAX_FRAME_BATCH && !has_ended) {
            result = v8_leave_frame(&run, &frames[count++]);
            if (!v8_spend(view, FRAME_WORK))
                result = SIGWALK_STOP_WORK_LIMIT;
            has_ended = result != SIGWALK_CONTINUE || is_native_caller(view->engine, cursor->pc);
        }
        if (sigwalk_walk_is_live(walk))
            v8_keys_fetch(view, frames, count, keys);
        for (size_t i = 0; i < count; i++) {
            int emitted = emit_frame(view, &frames[i], keys[i]);
            if (emitted != SIGWALK_CONTINUE)
                return emitted;
        }
    }
    return result;
}

const struct sigwalk_runtime v8_runtime = {
    .size = sizeof v8_runtime, .name = "V8", .claims = claims, .step = step, .inspect = inspect};
