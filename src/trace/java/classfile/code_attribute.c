/* Rewrites a Code attribute (JVMS 4.7.3): the bytecode, and every table that points into it. */
#include "trace/java/classfile/code.h"

#include <stdlib.h>

enum { HANDLER_SIZE = 8, INVOKESPECIAL_SIZE = 3, PROBE_STACK = 2 };

struct handler {
    size_t start, end, target, type;
};

static struct handler take_handler(struct byte_reader *table)
{
    struct handler handler;
    handler.start = take_number(table, 2);
    handler.end = take_number(table, 2);
    handler.target = take_number(table, 2);
    handler.type = take_number(table, 2);
    return handler;
}

static void put_handler(struct byte_writer *out, struct handler handler)
{
    put_number(out, handler.start, 2);
    put_number(out, handler.end, 2);
    put_number(out, handler.target, 2);
    put_number(out, handler.type, 2);
}

static void mark_handlers(struct code *code, struct byte_reader table)
{
    while (table.at < table.size) {
        struct handler old = take_handler(&table);
        if (old.target >= code->bytecode.size)
            continue;
        code->placements[old.target].catches = true;
        code->placements[old.target].covers_itself |=
            old.start <= old.target && old.target < old.end;
    }
}

/* Ours come last, so that they see only what leaves the method. */
static void write_handlers(struct code *code, struct byte_reader table, struct byte_writer *out)
{
    size_t count = table.size / HANDLER_SIZE + 1 + code->is_constructor;
    if (count > UINT16_MAX)
        give_up(code, REWRITE_TOO_LARGE);
    put_number(out, count, 2);
    while (table.at < table.size) {
        struct handler old = take_handler(&table);
        put_handler(out, (struct handler){placement_of(code, old.start).start,
                                          placement_of(code, old.end).start,
                                          placement_of(code, old.target).start, old.type});
    }
    size_t start = placement_of(code, 0).start;
    if (code->is_constructor) {
        size_t delegation = placement_of(code, code->delegation_pc).instruction;
        put_handler(out, (struct handler){start, delegation, code->early_handler, 0});
        start = delegation + INVOKESPECIAL_SIZE;
    }
    put_handler(out, (struct handler){start, code->handler, code->handler, 0});
}

/* What began with the method still does, so that the entry probe has a line and parameters. */
static size_t move_start(struct code *code, size_t pc)
{
    return pc == 0 ? 0 : placement_of(code, pc).start;
}

static void write_debug_table(struct code *code, struct byte_reader old, bool of_variables,
                              struct byte_writer *out)
{
    size_t count = take_number(&old, 2);
    put_number(out, count, 2);
    for (; count > 0 && !old.failed; count--) {
        size_t pc = take_number(&old, 2), start = move_start(code, pc);
        put_number(out, start, 2);
        if (of_variables)
            put_number(out, move_start(code, pc + take_number(&old, 2)) - start, 2);
        struct byte_reader rest = take_part(&old, of_variables ? 6 : 2);
        put_bytes(out, rest.bytes, rest.size);
    }
    if (old.failed)
        give_up(code, REWRITE_MALFORMED);
}

/* Returns where the attribute's body starts, for end_attribute(). */
static size_t begin_attribute(struct byte_writer *out, size_t name)
{
    put_number(out, name, 2);
    put_number(out, 0, 4);
    return out->size;
}

static void end_attribute(struct byte_writer *out, size_t body)
{
    patch_number(out, body - 4, out->size - body, 4);
}

/* Any other attribute, such as a type annotation, would hold stale offsets: the VM reads none. */
static void write_attributes(struct code *code, struct byte_reader *old, struct byte_writer *out)
{
    struct byte_reader stack_map = {0};
    size_t count = 0, count_at = out->size;
    put_number(out, 0, 2);
    for (size_t left = take_number(old, 2); left > 0 && !old->failed; left--) {
        size_t name_index = take_number(old, 2);
        struct text name = pool_text(&code->context->pool, name_index);
        struct byte_reader table = take_part(old, take_number(old, 4));
        bool of_variables =
            text_is(name, "LocalVariableTable") || text_is(name, "LocalVariableTypeTable");
        if (text_is(name, "StackMapTable")) {
            stack_map = table;
        } else if (of_variables || text_is(name, "LineNumberTable")) {
            size_t body = begin_attribute(out, name_index);
            write_debug_table(code, table, of_variables, out);
            end_attribute(out, body);
            count++;
        }
    }
    if (code->context->has_stack_maps) {
        size_t body = begin_attribute(out, code->context->stack_map_name);
        write_stack_map(code, stack_map, out);
        end_attribute(out, body);
        count++;
    }
    patch_number(out, count_at, count, 2);
}

void write_code_attribute(struct code *code, struct byte_reader old, struct byte_writer *out)
{
    size_t max_stack = take_number(&old, 2) + PROBE_STACK;
    code->node = take_number(&old, 2);
    code->bytecode = take_part(&old, take_number(&old, 4));
    struct byte_reader handlers = take_part(&old, take_number(&old, 2) * HANDLER_SIZE);
    if (code->bytecode.size == 0 || code->bytecode.size > UINT16_MAX ||
        !(code->placements = calloc(code->bytecode.size + 1, sizeof *code->placements))) {
        give_up(code, REWRITE_MALFORMED);
        return;
    }

    struct byte_writer bytecode = {0};
    mark_handlers(code, handlers);
    write_bytecode(code, &bytecode);
    size_t max_locals = code->node + 1 + code->spill_size;
    put_number(out, max_stack, 2);
    put_number(out, max_locals, 2);
    put_number(out, bytecode.size, 4);
    put_bytes(out, bytecode.bytes, bytecode.size);
    write_handlers(code, handlers, out);
    write_attributes(code, &old, out);
    if (old.failed)
        give_up(code, REWRITE_MALFORMED);
    if (out->failed || max_stack > UINT16_MAX || max_locals > UINT16_MAX ||
        code->context->count > UINT16_MAX)
        give_up(code, REWRITE_TOO_LARGE);
    free(bytecode.bytes);
    free(code->placements);
}
