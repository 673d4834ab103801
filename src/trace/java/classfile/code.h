/* One method while it is rewritten. It becomes:
 *
 *     SigwalkProbe node = SigwalkProbe.enter(id);     // in a new, last local
 *     try { the old code, with SigwalkProbe.exit(node) before each return }
 *     catch (any) { SigwalkProbe.thrown(node); throw; }
 *
 * The verifier lets no handler cover a constructor's call to super() or this(), so that call has
 * probes around it instead, and the code on each side of it has a handler of its own. */
#ifndef TRACE_JAVA_CLASSFILE_CODE_H
#define TRACE_JAVA_CLASSFILE_CODE_H

#include "trace/java/classfile/rewrite.h"

enum probe {
    PROBE_ENTER,
    PROBE_ENTER_ROOT,
    PROBE_EXIT,
    PROBE_THROWN,
    PROBE_RESUME,
    PROBE_DELEGATE,
    PROBE_REACH,
    PROBE_COUNT
};

/* The class, and the indexes of the constants that were added to it. */
struct class_context {
    struct pool pool;
    bool has_stack_maps;
    size_t this_class;
    size_t probe_class, throwable_class, stack_map_name, probes[PROBE_COUNT];
    struct byte_writer added;
    size_t count; /* of old and added constants */
};

/* These append a constant and return its index, which may be too large for a class file. */
size_t add_integer(struct class_context *context, int32_t value);
size_t add_class(struct class_context *context, struct text name);
void add_probe_constants(struct class_context *context);

/* Where an old instruction went. Both are 0 at an offset that starts no instruction. */
struct placement {
    uint32_t start;       /* of the probes before it: where jumps go */
    uint32_t instruction; /* of the instruction itself */
    bool catches, covers_itself;
};

struct code {
    struct class_context *context;
    struct probe_choice choice;
    struct text descriptor;
    bool is_static, is_constructor;
    enum rewrite_result result;

    struct byte_reader bytecode;
    size_t node;          /* the new local */
    size_t spill_size;    /* locals after it, for the arguments of indirect calls */
    size_t delegation_pc; /* of a constructor's call to super() or this() */
    struct placement *placements;
    size_t handler, early_handler; /* new offsets; the early one is for an unbuilt `this` */
};

/* Keeps the first reason for giving up. */
void give_up(struct code *code, enum rewrite_result why);

/* The placement of the instruction at `pc`, or of the end. Gives up if there is none. */
struct placement placement_of(struct code *code, size_t pc);

/* Appends the new bytecode to an empty `out`, and sets the placements and handlers. */
void write_bytecode(struct code *code, struct byte_writer *out);

/* Appends the body of the new StackMapTable, given that of the old, which may be empty. */
void write_stack_map(struct code *code, struct byte_reader old, struct byte_writer *out);

/* Appends the body of the new Code attribute, given that of the old. */
void write_code_attribute(struct code *code, struct byte_reader old, struct byte_writer *out);

#endif
