/* Rewrites a StackMapTable (JVMS 4.7.4). The probe's local comes last, so frames that were told as
 * a change to the previous one's locals have to be spelled out in full. */
#include "trace/java/classfile/code.h"

#include <classfile_constants.h>
#include <stdlib.h>

enum {
    FRAME_ONE_ITEM = 64,
    FRAME_RESERVED = 128,
    FRAME_ONE_ITEM_EXTENDED = 247,
    FRAME_SAME_EXTENDED = 251, /* those just below it drop locals; those above add some */
    FRAME_FULL = 255
};

struct type {
    uint32_t tag;
    size_t operand; /* a class's constant, or the offset of a `new` */
};

struct frames {
    struct code *code;
    struct byte_writer *out;
    struct type *locals; /* with room for as many as the old method had slots */
    size_t local_count;
    size_t written, next_offset;
};

static void add_local(struct frames *frames, struct type type)
{
    if (frames->local_count < frames->code->node)
        frames->locals[frames->local_count++] = type;
    else
        give_up(frames->code, REWRITE_MALFORMED);
}

static struct type parameter_type(struct code *code, char kind, struct text spelling)
{
    if (kind == 'L') {
        if (spelling.start[0] == 'L')
            spelling = (struct text){spelling.start + 1, spelling.size - 2};
        return (struct type){JVM_ITEM_Object, add_class(code->context, spelling)};
    }
    if (kind == 'J' || kind == 'D')
        return (struct type){kind == 'J' ? JVM_ITEM_Long : JVM_ITEM_Double, 0};
    return (struct type){kind == 'F' ? JVM_ITEM_Float : JVM_ITEM_Integer, 0};
}

/* The frame on entry is implied by the descriptor. */
static void add_parameters(struct frames *frames)
{
    struct code *code = frames->code;
    if (!code->is_static)
        add_local(frames,
                  (struct type){code->is_constructor ? JVM_ITEM_UninitializedThis : JVM_ITEM_Object,
                                code->context->this_class});
    size_t at = 0, start = 1;
    for (char kind; code->result == REWRITE_DONE && (kind = next_parameter(code->descriptor, &at));
         start = at) {
        struct text spelling = {code->descriptor.start + start, at - start};
        add_local(frames, parameter_type(code, kind, spelling));
    }
}

static struct type take_type(struct frames *frames, struct byte_reader *old)
{
    struct type type = {take_number(old, 1), 0};
    if (type.tag == JVM_ITEM_Object)
        type.operand = take_number(old, 2);
    else if (type.tag == JVM_ITEM_Uninitialized)
        type.operand = placement_of(frames->code, take_number(old, 2)).instruction;
    else if (type.tag > JVM_ITEM_Uninitialized)
        old->failed = true;
    return type;
}

static void put_type(struct byte_writer *out, struct type type)
{
    put_number(out, type.tag, 1);
    if (type.tag >= JVM_ITEM_Object)
        put_number(out, type.operand, 2);
}

/* Writes all of a full frame but the types on its stack. */
static void put_frame(struct frames *frames, size_t offset, size_t stack_size)
{
    struct byte_writer *out = frames->out;
    size_t slots = frames->local_count, node = frames->code->node;
    for (size_t i = 0; i < frames->local_count; i++)
        slots += frames->locals[i].tag == JVM_ITEM_Long || frames->locals[i].tag == JVM_ITEM_Double;
    if (slots > node || out->failed) {
        give_up(frames->code, out->failed ? REWRITE_TOO_LARGE : REWRITE_MALFORMED);
        return;
    }
    put_number(out, FRAME_FULL, 1);
    put_number(out, offset - frames->next_offset, 2);
    put_number(out, frames->local_count + node - slots + 1, 2);
    for (size_t i = 0; i < frames->local_count; i++)
        put_type(out, frames->locals[i]);
    for (; slots < node; slots++)
        put_number(out, JVM_ITEM_Top, 1);
    put_type(out, (struct type){JVM_ITEM_Object, frames->code->context->probe_class});
    put_number(out, stack_size, 2);
    frames->next_offset = offset + 1;
    frames->written++;
}

/* Applies a frame's change to the locals, and returns how many types its stack has. */
static size_t take_locals(struct frames *frames, uint32_t kind, struct byte_reader *old)
{
    if (kind <= FRAME_ONE_ITEM_EXTENDED) {
        old->failed |= kind >= FRAME_RESERVED && kind != FRAME_ONE_ITEM_EXTENDED;
        return kind >= FRAME_ONE_ITEM;
    }
    if (kind < FRAME_SAME_EXTENDED) {
        size_t dropped = FRAME_SAME_EXTENDED - kind;
        old->failed |= dropped > frames->local_count;
        frames->local_count -= old->failed ? 0 : dropped;
        return 0;
    }
    if (kind == FRAME_FULL)
        frames->local_count = 0;
    size_t added = kind == FRAME_FULL ? take_number(old, 2) : kind - FRAME_SAME_EXTENDED;
    for (; added > 0 && !old->failed; added--)
        add_local(frames, take_type(frames, old));
    return kind == FRAME_FULL ? take_number(old, 2) : 0;
}

static void move_frames(struct frames *frames, struct byte_reader old)
{
    struct code *code = frames->code;
    add_parameters(frames);
    size_t pc = 0;
    for (size_t left = take_number(&old, 2); left > 0 && code->result == REWRITE_DONE; left--) {
        uint32_t kind = take_number(&old, 1);
        pc += kind < FRAME_RESERVED ? kind % FRAME_ONE_ITEM : take_number(&old, 2);
        size_t stack_size = take_locals(frames, kind, &old);
        bool unbuilt = frames->local_count && frames->locals[0].tag == JVM_ITEM_UninitializedThis;
        if (code->is_constructor && unbuilt != (pc <= code->delegation_pc))
            give_up(code, REWRITE_ODD_CONSTRUCTOR);
        put_frame(frames, placement_of(code, pc++).start, stack_size);
        for (; stack_size > 0 && !old.failed; stack_size--)
            put_type(frames->out, take_type(frames, &old));
        if (old.failed)
            give_up(code, REWRITE_MALFORMED);
    }
}

static void put_handler_frame(struct frames *frames, size_t offset)
{
    put_frame(frames, offset, 1);
    put_type(frames->out, (struct type){JVM_ITEM_Object, frames->code->context->throwable_class});
}

void write_stack_map(struct code *code, struct byte_reader old, struct byte_writer *out)
{
    struct frames frames = {code, out, .locals = calloc(code->node + 1, sizeof *frames.locals)};
    if (!frames.locals) {
        give_up(code, REWRITE_TOO_LARGE);
        return;
    }
    size_t count_at = out->size;
    put_number(out, 0, 2);
    if (old.size > 0)
        move_frames(&frames, old);
    frames.local_count = 0;
    put_handler_frame(&frames, code->handler);
    if (code->is_constructor) {
        add_local(&frames, (struct type){JVM_ITEM_UninitializedThis, 0});
        put_handler_frame(&frames, code->early_handler);
    }
    patch_number(out, count_at, frames.written, 2);
    free(frames.locals);
}
