/* The VM itself. It knows nothing of sigwalk. */
#define _GNU_SOURCE
#include "vm.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static uint8_t *code_of(const struct vm *vm, unsigned method)
{
    return vm->code + method * METHOD_SIZE;
}

void vm_call(struct vm *vm, unsigned method)
{
    ((void (*)(void))code_of(vm, method))();
}

static void interpret(struct vm *vm, const struct op *ops, volatile int64_t *index)
{
    for (; ops[*index].code != OP_RETURN; ++*index) {
        if (ops[*index].code == OP_CALL)
            vm_call(vm, ops[*index].method);
        else
            ops[*index].native();
    }
}

#define PUT(at, bytes) ((uint8_t *)mempcpy(at, bytes, sizeof(bytes) - 1))

enum { RAX = 0, RCX = 1, RSI = 6, RDI = 7 };

static uint8_t *put_load(uint8_t *at, unsigned reg, uintptr_t value)
{
    *at++ = 0x48;
    *at++ = (uint8_t)(0xb8 + reg);
    return mempcpy(at, &value, sizeof value);
}

static uint8_t *put_call(uint8_t *at, uintptr_t target)
{
    return PUT(put_load(at, RAX, target), "\xff\xd0");
}

static void compile_op(struct vm *vm, const struct op *op, uint8_t *at)
{
    if (op->code == OP_CALL) {
        put_call(at, (uintptr_t)code_of(vm, op->method));
        return;
    }
    at = put_load(at, RCX, (uintptr_t)&vm->anchor);
    at = PUT(at, "\x48\x8d\x05\x13\x00\x00\x00" /* lea past the call(%rip), %rax */
                 "\x48\x89\x41\x08"             /* mov %rax, anchor.pc */
                 "\x48\x89\x29");               /* mov %rbp, anchor.fp */
    at = put_load(put_call(at, (uintptr_t)op->native), RCX, (uintptr_t)&vm->anchor);
    PUT(at, "\x48\x83\x21\x00"); /* andq $0, anchor.fp */
}

static void generate(struct vm *vm, unsigned index)
{
    const struct method *method = &vm->methods[index];
    uint8_t *code = memset(code_of(vm, index), 0x90, METHOD_SIZE);
    uint8_t *at = PUT(code, "\x55\x48\x89\xe5\x6a\x00\x6a\x00");
    PUT(code + RETURN_AT - 1, "\xc9\xc3");
    if (method->is_compiled) {
        for (const struct op *op = method->ops; op->code != OP_RETURN; op++, at += OP_SIZE)
            compile_op(vm, op, at);
    } else {
        at = put_load(put_load(at, RDI, (uintptr_t)vm), RSI, (uintptr_t)method->ops);
        put_call(PUT(at, "\x48\x8d\x55\xf8" /* lea -8(%rbp), %rdx */), (uintptr_t)interpret);
    }
}

int vm_create(struct vm *vm, const struct method *methods, unsigned count)
{
    size_t size = count * METHOD_SIZE;
    if (count > MAX_METHODS)
        return -E2BIG;
    void *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (code == MAP_FAILED)
        return -errno;
    *vm = (struct vm){methods, count, code, (int32_t)syscall(SYS_gettid), {0, 0}};
    for (unsigned i = 0; i < count; i++)
        generate(vm, i);
    return mprotect(code, size, PROT_READ | PROT_EXEC) ? -errno : 0;
}
