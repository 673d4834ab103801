/* Nothing about a code object outlasts a walk. When one dies, another may get its address, and its
 * strings' addresses too: only the text tells them apart. */
#include "runtimes/cpython/handler/frame.h"

#include "runtimes/cpython/handler/attribute.h"
#include "runtimes/cpython/handler/lines.h"
#include "runtimes/cpython/handler/text.h"

enum { CODE_UNIT = 2, TAG_BITS = 3, NAME_SIZE = 512, FILE_SIZE = 1024, BATCH = MAX_COPIES / 3 };

struct code {
    uint64_t name, file, lines;
    int32_t first_line;
    int32_t position; /* the frame's offset in the bytecode, or -1 */
    bool has_begun;
};

bool frame_read(const struct vm *vm, uint64_t address, struct python_frame *frame)
{
    enum { FIRST_C_OWNER = 3 };
    const struct python_layout *layout = vm->layout;
    const struct python_offsets *at = &layout->at;
    uint8_t copy[MAX_FRAME_SIZE];
    if (address % sizeof address || !may_follow_link(vm) ||
        !sigwalk_read(vm->walk, address, copy, layout->frame_size))
        return false;
    *frame = (struct python_frame){.address = address,
                                   .previous = word_in(copy, at->frame.previous),
                                   .code = word_in(copy, at->frame.code) & ~(uint64_t)TAG_BITS,
                                   .instruction = word_in(copy, at->frame.instruction)};
    if (layout->minor <= 10)
        frame->instruction = (uint64_t)((int64_t)int_in(copy, at->frame.instruction) *
                                        (layout->minor == 10 ? CODE_UNIT : 1));
    else
        frame->is_entry = copy[at->frame.owner] >= (layout->minor == 11 ? 1 : FIRST_C_OWNER);
    if (at->frame.bytecode_copy)
        frame->bytecode_copy = (uint32_t)int_in(copy, at->frame.bytecode_copy);
    return true;
}

/* Free-threaded 3.14 gives threads their own copies, in an array that follows its count. */
static uint64_t bytecode_of(const struct vm *vm, const struct python_frame *frame,
                            const uint8_t *code)
{
    const struct python_offsets *at = &vm->layout->at;
    if (!frame->bytecode_copy)
        return frame->code + at->code.bytecode;
    uint64_t start, entries = word_in(code, at->code.bytecode_copies) + sizeof start;
    return sigwalk_read_word(vm->walk, entries + frame->bytecode_copy * sizeof start, &start)
               ? start
               : 0;
}

static bool code_read(const struct vm *vm, const struct copies *copies,
                      const struct python_frame *frame, struct code *code)
{
    const struct python_offsets *at = &vm->layout->at;
    uint8_t copy[MAX_CODE_SIZE];
    if (!copies_read(copies, frame->code, copy, vm->layout->code_size) ||
        !is_type(vm, word_in(copy, at->object.type), &vm->layout->code_type))
        return false;
    uint64_t offset = frame->instruction, size = INT32_MAX;
    if (at->code.bytecode) {
        offset -= bytecode_of(vm, frame, copy);
        size = word_in(copy, at->object.count) * CODE_UNIT;
    }
    *code = (struct code){.name = word_in(copy, at->code.name),
                          .file = word_in(copy, at->code.file),
                          .lines = word_in(copy, at->code.lines),
                          .first_line = int_in(copy, at->code.first_line),
                          .position = offset < size && offset < INT32_MAX ? (int32_t)offset : -1,
                          .has_begun = offset < -(uint64_t)CODE_UNIT};
    return true;
}

/* From 3.13, a frame of built-in code lies under __init__ to check its result. Python hides it. */
static bool is_trampoline(const struct vm *vm, const struct python_frame *frame,
                          const struct code *code)
{
    return code->name == code->file && frame->code >= vm->layout->module.start &&
           frame->code < vm->layout->module.end;
}

static bool ends_with(const char *text, const char *end)
{
    size_t length = strlen(text), size = strlen(end);
    return length >= size && memcmp(text + length - size, end, size) == 0;
}

/* A thread that `threading` started has its Thread as the `self` of its outermost frame. */
static void name_thread(const struct vm *vm, const struct copies *copies,
                        const struct python_frame *frame, const struct sigwalk_name *function)
{
    char *name = sigwalk_walk_thread_name(vm->walk);
    uint64_t self;
    if (name && ends_with(function->method, "_bootstrap") &&
        ends_with(function->file, "/threading.py") &&
        sigwalk_read_word(vm->walk, frame->address + vm->layout->at.frame.locals, &self) &&
        !text_read(vm, copies, attribute_of(vm, copies, self & ~(uint64_t)TAG_BITS, "_name"), name,
                   SIGWALK_THREAD_NAME_SIZE))
        *name = '\0';
}

/* An id of 0 is valid: the table of names is full. */
static bool intern_name(const struct vm *vm, const struct copies *copies,
                        const struct python_frame *frame, const struct code *code, uint32_t *id)
{
    char function[NAME_SIZE], file[FILE_SIZE];
    if (!text_read(vm, copies, code->name, function, sizeof function) ||
        !text_read(vm, copies, code->file, file, sizeof file))
        return false;
    struct sigwalk_name name = {.size = sizeof name, .method = function, .file = file};
    *id = sigwalk_name_intern(&name);
    name_thread(vm, copies, frame, &name);
    return true;
}

static uint32_t current_line(const struct vm *vm, const struct copies *copies,
                             const struct code *code)
{
    if (code->position >= 0)
        return line_of(vm, copies, code->lines, code->first_line, (uint64_t)code->position);
    return code->has_begun || code->first_line < 0 ? 0 : (uint32_t)code->first_line;
}

/* Leaves the codes' strings and tables in `copies`. Returns how many codes were sound. */
static size_t fetch_codes(const struct vm *vm, const struct python_frame *frames, size_t count,
                          struct code *codes, struct copies *copies)
{
    copies_begin(copies, vm->walk);
    for (size_t i = 0; i < count; i++)
        copies_want(copies, frames[i].code);
    copies_fetch(copies);
    size_t sound = 0;
    while (sound < count && code_read(vm, copies, &frames[sound], &codes[sound]))
        sound++;

    copies_begin(copies, vm->walk);
    for (size_t i = 0; i < sound; i++) {
        copies_want(copies, codes[i].name);
        copies_want(copies, codes[i].file);
        copies_want(copies, codes[i].lines);
    }
    copies_fetch(copies);
    return sound;
}

/* From 3.11 an instruction's address tells the code too. Before, its offset is added to the code's
 * address, in bits that addresses leave free. 0 if it does not fit. */
static uint64_t place_of(const struct vm *vm, const struct python_frame *frame)
{
    enum { ADDRESS_BITS = 48 };
    if (vm->layout->at.code.bytecode)
        return frame->instruction;
    bool fits = !(frame->code >> ADDRESS_BITS) && frame->instruction <= UINT16_MAX;
    return fits ? frame->code | frame->instruction << ADDRESS_BITS : 0;
}

static const struct shown_frame *find_shown(const struct vm *vm, const struct python_frame *frame)
{
    uint64_t place = place_of(vm, frame);
    for (size_t i = 0; place && i < SHOWN_FRAMES; i++)
        if (vm->state->shown[i].place == place)
            return &vm->state->shown[i];
    return NULL;
}

static int emit(const struct vm *vm, const struct shown_frame *shown, uint64_t pc, uint8_t *flags)
{
    struct sigwalk_frame frame = {.pc = pc,
                                  .name = shown->name,
                                  .position = shown->position,
                                  .line = shown->line,
                                  .kind = SIGWALK_FRAME_INTERPRETED,
                                  .flags = *flags};
    *flags = 0;
    return sigwalk_emit(vm->walk, &frame, sizeof frame) ? SIGWALK_CONTINUE
                                                        : SIGWALK_STOP_DEPTH_LIMIT;
}

static int emit_batch(const struct vm *vm, const struct python_frame *frames, size_t count,
                      uint64_t pc, uint8_t *flags)
{
    struct code codes[BATCH];
    struct copies copies;
    size_t sound = fetch_codes(vm, frames, count, codes, &copies);
    for (size_t i = 0; i < sound; i++) {
        if (is_trampoline(vm, &frames[i], &codes[i]))
            continue;
        const struct shown_frame *shown = find_shown(vm, &frames[i]);
        struct shown_frame fresh = {place_of(vm, &frames[i]), .position = codes[i].position};
        if (!shown) {
            if (!intern_name(vm, &copies, &frames[i], &codes[i], &fresh.name))
                return SIGWALK_STOP_BAD_METHOD;
            fresh.line = current_line(vm, &copies, &codes[i]);
            if (fresh.position >= 0)
                vm->state->shown[vm->state->shown_count++ % SHOWN_FRAMES] = fresh;
        }
        if (emit(vm, shown ? shown : &fresh, pc, flags) != SIGWALK_CONTINUE)
            return SIGWALK_STOP_DEPTH_LIMIT;
    }
    return sound == count ? SIGWALK_CONTINUE : SIGWALK_STOP_BAD_METHOD;
}

int frames_emit(const struct vm *vm, const struct python_frame *frames, size_t count, uint64_t pc,
                uint8_t *flags)
{
    int result = SIGWALK_CONTINUE;
    for (size_t i = 0, taken; i < count && result == SIGWALK_CONTINUE; i += taken) {
        const struct shown_frame *shown = find_shown(vm, &frames[i]);
        taken = shown ? 1 : count - i < BATCH ? count - i : BATCH;
        result = shown ? emit(vm, shown, pc, flags) : emit_batch(vm, frames + i, taken, pc, flags);
    }
    return result;
}
