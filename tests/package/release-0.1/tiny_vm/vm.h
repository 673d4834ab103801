/* A small bytecode VM for x86-64, with an interpreter, a compiler and a frame anchor. */
#ifndef TINY_VM_H
#define TINY_VM_H

#include <stdbool.h>
#include <stdint.h>

enum opcode { OP_RETURN, OP_CALL, OP_NATIVE };

enum { MAX_METHODS = 16, MAX_OPS = 8 };

struct op {
    enum opcode code;
    unsigned method;      /* for OP_CALL */
    void (*native)(void); /* for OP_NATIVE; it must not call back into the VM */
};

struct method {
    const char *name;
    bool is_compiled;
    struct op ops[MAX_OPS];
};

/* Every method has METHOD_SIZE bytes of generated code. For an interpreted one it only calls the
 * interpreter, so that each activation has a frame that says which method it runs.
 *
 *   0                   push %rbp
 *   FP_PUSHED_AT        mov %rsp, %rbp
 *   FP_SET_AT           push $0; push $0      the interpreter keeps its bytecode index at -8(%rbp)
 *   BODY_AT             OP_SIZE bytes for each compiled op
 *   RETURN_AT - 1       leave
 *   RETURN_AT           ret */
enum {
    FP_PUSHED_AT = 1,
    FP_SET_AT = 4,
    BODY_AT = 8,
    OP_SIZE = 64,
    RETURN_AT = BODY_AT + MAX_OPS * OP_SIZE + 1,
    METHOD_SIZE = 1024,
    LOCALS_SIZE = 16
};

/* The last VM frame, while compiled code calls out. `fp` is set last and cleared first. */
struct anchor {
    uint64_t fp, pc;
};

/* One thread runs it. */
struct vm {
    const struct method *methods;
    unsigned method_count;
    uint8_t *code;
    int32_t tid;
    struct anchor anchor;
};

/* These return 0 or a negative errno. */
int vm_create(struct vm *vm, const struct method *methods, unsigned count);
int vm_register_plugin(struct vm *vm);

void vm_call(struct vm *vm, unsigned method);

#endif
