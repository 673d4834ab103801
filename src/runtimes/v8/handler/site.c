#include "runtimes/v8/handler/site.h"

#include "runtimes/v8/handler/code.h"
#include "runtimes/v8/handler/deoptimization.h"

static uint64_t shared_of(const struct v8_view *view, const struct v8_frame *frame)
{
    return frame->shared ? v8_typed(view, frame->shared, view->types->shared)
                         : v8_shared_of(view, frame->function);
}

static int add_scope(struct v8_view *view, uint64_t shared, int32_t position, struct v8_site *site)
{
    return site->count < MAX_SCOPES &&
                   v8_scope_read(view, shared, position, &site->scopes[site->count++])
               ? SIGWALK_CONTINUE
               : SIGWALK_STOP_BAD_METHOD;
}

static int add_bytecode_scope(struct v8_view *view, uint64_t shared, uint64_t bytecode,
                              int32_t offset, struct v8_site *site)
{
    struct v8_position position;
    if (!v8_position_find(view, v8_field(view, bytecode, view->layout->bytecode_positions), offset,
                          &position))
        return SIGWALK_STOP_BAD_METHOD;
    return add_scope(view, shared, position.offset, site);
}

static int name_stub(const char *text, struct v8_site *site)
{
    struct sigwalk_name name = {.size = sizeof name, .method = text};
    site->kind = SIGWALK_FRAME_STUB;
    site->scopes[site->count++] = (struct v8_scope){sigwalk_name_intern(&name), 0};
    return SIGWALK_CONTINUE;
}

static int read_interpreted(struct v8_view *view, const struct v8_frame *frame,
                            struct v8_site *site)
{
    site->kind = SIGWALK_FRAME_INTERPRETED;
    uint64_t bytecode = v8_typed(view, frame->bytecode, view->types->bytecode);
    if (frame->bytecode && !bytecode)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    return add_bytecode_scope(view, shared_of(view, frame), bytecode, frame->bytecode_offset, site);
}

/* `value` is bytecode, or what V8 has put in its place: baseline code, or the interpreter's data.
 */
static uint64_t bytecode_in(const struct v8_view *view, uint64_t value)
{
    enum { INTERPRETER_DATA_BYTECODE = 8 };
    struct v8_object data = v8_object_of(view, value);
    if (data.type == view->types->code)
        data = v8_object_of(view, v8_word(view, data.address + view->layout->code_data));
    if (data.type == view->types->interpreter_data)
        data = v8_object_of(view, v8_word(view, data.address + INTERPRETER_DATA_BYTECODE));
    return data.type == view->types->bytecode ? data.address : 0;
}

static int read_baseline(struct v8_view *view, const struct v8_frame *frame, uint32_t code_offset,
                         struct v8_site *site)
{
    const struct v8_layout *layout = view->layout;
    uint64_t bytecode = bytecode_in(view, v8_word(view, view->code.object + layout->code_data));
    int32_t offset;
    site->kind = SIGWALK_FRAME_BASELINE;
    if (!bytecode ||
        !v8_bytecode_offset_find(view, v8_word(view, view->code.object + layout->code_positions),
                                 bytecode, code_offset, &offset))
        return SIGWALK_STOP_BAD_RUNTIME_CODE;
    /* Baseline code does not know its function. */
    if (!frame->function && !frame->has_frame)
        return name_stub("Baseline code", site);
    return add_bytecode_scope(view, shared_of(view, frame), bytecode, offset, site);
}

static uint64_t unwrapped_shared(const struct v8_view *view, uint64_t value)
{
    enum { WRAPPED = 8 };
    struct v8_object object = v8_object_of(view, value);
    if (object.type == view->types->shared_wrapper)
        object = v8_object_of(view, v8_word(view, object.address + WRAPPED));
    return object.type == view->types->shared ? object.address : 0;
}

static int add_inlined_scopes(struct v8_view *view, struct v8_array data, uint64_t outermost,
                              struct v8_position position, struct v8_site *site)
{
    struct v8_array calls = {0, 0}, literals = {0, 0};
    if (position.inlining >= 0) {
        calls = v8_byte_array_of(
            view, v8_element(view, data, view->layout->deopt_shared + DEOPT_INLININGS));
        literals = v8_array_of(view, v8_element(view, data, view->layout->deopt_literals));
    }
    while (position.inlining >= 0) {
        struct {
            uint64_t position;
            int32_t literal; /* negative if a function is inlined into itself */
        } call;
        uint64_t place = (uint64_t)position.inlining * sizeof call;
        if (place + sizeof call > calls.length ||
            !sigwalk_read(view->walk, calls.data + place, &call, sizeof call))
            return SIGWALK_STOP_BAD_RUNTIME_CODE;
        uint64_t shared =
            call.literal < 0
                ? outermost
                : unwrapped_shared(view, v8_element(view, literals, (uint64_t)call.literal));
        int result = shared && !v8_script_of(view, shared)
                         ? SIGWALK_CONTINUE
                         : add_scope(view, shared, position.offset, site);
        if (result != SIGWALK_CONTINUE)
            return result;
        position = v8_position_of(call.position);
    }
    return add_scope(view, outermost, position.offset, site);
}

static int add_translated_scopes(struct v8_view *view, struct v8_array data, uint32_t exit,
                                 struct v8_site *site)
{
    struct v8_call calls[MAX_SCOPES];
    size_t count = v8_translation_read(view, data, exit, calls, MAX_SCOPES);
    struct v8_array literals =
        v8_array_of(view, v8_element(view, data, view->layout->deopt_literals));
    int result = count ? SIGWALK_CONTINUE : SIGWALK_STOP_BAD_RUNTIME_CODE;
    while (count-- && result == SIGWALK_CONTINUE) {
        uint64_t shared = unwrapped_shared(view, v8_element(view, literals, calls[count].literal));
        result =
            add_bytecode_scope(view, shared, bytecode_in(view, v8_field(view, shared, SHARED_DATA)),
                               calls[count].bytecode_offset, site);
    }
    return result;
}

/* TurboFan has a position for each instruction. Maglev has none, but describes the frames of the
 * interpreter at each call that may deoptimise it. */
static int read_optimized(struct v8_view *view, const struct v8_frame *frame, uint32_t offset,
                          struct v8_site *site)
{
    const struct v8_layout *layout = view->layout;
    uint64_t table = v8_word(view, view->code.object + layout->code_positions);
    struct v8_array data = v8_array_of(view, v8_word(view, view->code.object + layout->code_data));
    uint64_t shared = unwrapped_shared(view, v8_element(view, data, layout->deopt_shared));
    uint64_t of_frame = frame->function ? shared_of(view, frame) : shared;
    site->kind = SIGWALK_FRAME_OPTIMIZED;
    /* Code that cannot be deoptimised has no data. */
    if (data.length && shared != of_frame)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    uint64_t exits = data.length
                         ? v8_element(view, data, layout->deopt_shared + DEOPT_FIRST_EXIT) >> 32
                         : UINT32_MAX;
    uint32_t pc_offset = (uint32_t)(frame->pc - view->code.start);
    bool is_maglev = v8_is_maglev(view);
    struct v8_safepoint call;
    if ((is_maglev || pc_offset >= exits) && !frame->is_deoptimizing &&
        v8_safepoint_find(view, pc_offset, &call)) {
        if (is_maglev && call.exit >= 0 && layout->translation_opcodes)
            return add_translated_scopes(view, data, (uint32_t)call.exit, site);
        offset = call.return_offset - 1;
    }
    struct v8_position position = {NO_POSITION, -1};
    if (offset < exits && !v8_position_find(view, table, (int32_t)offset, &position))
        return SIGWALK_STOP_BAD_RUNTIME_CODE;
    return add_inlined_scopes(view, data, of_frame, position, site);
}

static int read_generated(struct v8_view *view, const struct v8_frame *frame, struct v8_site *site)
{
    uint64_t pc = frame->pc - !is_interrupted(frame);
    /* WebAssembly's code is not in the heap. With no frame, the marker is its caller's. */
    if (frame->has_frame ? is_wasm_marker(frame->marker) : frame->marker == MARKER_WASM)
        return name_stub("WebAssembly", site);
    if (frame->has_frame && frame->marker == view->types->regexp_marker)
        return name_stub("RegExp", site);
    if (!v8_code_find(view, pc)) {
        v8_builtins_doubt(pc);
        return is_interrupted(frame) ? name_stub("WebAssembly", site)
                                     : SIGWALK_STOP_BAD_RUNTIME_CODE;
    }
    uint32_t kind = view->code.kind, offset = (uint32_t)(pc - view->code.start);
    if (kind == view->layout->baseline_kind)
        return read_baseline(view, frame, offset, site);
    if (kind > view->layout->baseline_kind)
        return read_optimized(view, frame, offset, site);
    if (kind != CODE_KIND_BUILTIN)
        return name_stub(kind == CODE_KIND_REGEXP ? "RegExp" : "WebAssembly", site);
    /* --interpreted-frames-native-stack gives each function a copy of the interpreter's entry. */
    return frame->function ? read_interpreted(view, frame, site)
                           : name_stub("Builtins_InterpreterEntryTrampoline", site);
}

static int read_under_builtin(struct v8_view *view, const struct v8_frame *frame,
                              struct v8_site *site)
{
    uint64_t shared = shared_of(view, frame);
    site->kind = SIGWALK_FRAME_INTERPRETED;
    if (!shared)
        return SIGWALK_STOP_BAD_RUNTIME_FRAME;
    return v8_script_of(view, shared) ? add_scope(view, shared, NO_POSITION, site)
                                      : SIGWALK_CONTINUE;
}

int v8_site_read(struct v8_view *view, const struct v8_frame *frame, struct v8_site *site)
{
    site->kind = site->count = 0;
    switch (frame->type) {
    case FRAME_INTERPRETED:
        return read_interpreted(view, frame, site);
    case FRAME_GENERATED:
        return read_generated(view, frame, site);
    default:
        return frame->function ? read_under_builtin(view, frame, site) : SIGWALK_CONTINUE;
    }
}
