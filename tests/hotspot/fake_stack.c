/* The made-up VM's stack. */
#include "fake_vm.h"

#include <string.h>

enum { ANCHOR_SIZE = 24, ENTRY_OFFSET_IN_THREAD = 64, ENTRY_SIZE = 64, FRAME_SLOTS = 10 };

static void push(struct fake_vm *vm, uint64_t word)
{
    *fake_word(vm->sp -= 8) = word;
}

/* Starts a frame at `pc`, with `size` bytes below the saved fp, whose address it returns. */
static uint64_t push_frame(struct fake_vm *vm, uint64_t pc, size_t size)
{
    push(vm, vm->pc);
    push(vm, vm->fp);
    vm->pc = pc;
    vm->sp -= size;
    return vm->sp + size;
}

void fake_push_entry(struct fake_vm *vm)
{
    uint64_t wrapper = vm->sp -= 64;
    memcpy((char *)wrapper + vm->layout.wrapper_anchor.offset, (void *)vm->anchor, ANCHOR_SIZE);
    memset((void *)vm->anchor, 0, ANCHOR_SIZE);
    vm->fp = push_frame(vm, vm->call_stub_return, 8 * FRAME_SLOTS);
    fake_word(vm->fp)[vm->layout.cpu.call_wrapper_slot] = wrapper;
}

static void fill_interpreted(const struct fake_vm *vm, uint64_t fp, uint64_t method,
                             unsigned position)
{
    fake_word(fp)[-3] = method;
    fake_word(fp)[vm->layout.cpu.bcp_slot] =
        fake_get(method, vm->layout.method_const) + vm->layout.const_size + position;
}

void fake_push_interpreted(struct fake_vm *vm, uint64_t method, unsigned position)
{
    uint64_t sender_sp = vm->sp;
    vm->sp -= 16; /* its locals */
    vm->fp = push_frame(vm, vm->interpreter + 8, 8 * FRAME_SLOTS);
    fake_word(vm->fp)[-1] = sender_sp;
    fill_interpreted(vm, vm->fp, method, position);
}

void fake_push_fixed(struct fake_vm *vm, uint64_t pc)
{
    push_frame(vm, pc, FAKE_FRAME_SIZE - 16);
    vm->fp = 0xbad;
}

void fake_call_native(struct fake_vm *vm)
{
    fake_put(vm->anchor, vm->layout.anchor_sp, vm->sp);
    fake_put(vm->anchor, vm->layout.anchor_fp, vm->fp);
    push_frame(vm, FAKE_NATIVE_PC, 32);
    vm->fp = 0;
}

/* Its fields lie in order, a word apart from offset 16, and an injected one follows them. */
static uint64_t class_with_fields(struct fake_vm *vm, const char *name, const char *const *fields,
                                  uint32_t count)
{
    uint64_t klass = fake_class(vm, name, fields), array = fake_allocate(vm, 64);
    fake_put(klass, vm->layout.klass_fields, array);
    fake_put(klass, vm->layout.klass_size, 16 + 8 * (count + 1));
    uint64_t end = fake_put_number(vm, array + vm->layout.bytes_data.offset, count);
    end = fake_put_number(vm, end, 1);
    for (uint32_t i = 0; i <= count; i++) {
        uint32_t numbers[] = {i + 1, 0, 16 + 8 * i, 0, 1 /* has an initial value */, 7};
        for (size_t j = 0; j < sizeof numbers / sizeof *numbers; j++)
            end = fake_put_number(vm, end, numbers[j]);
    }
    return klass;
}

static uint64_t freeze(struct fake_vm *vm, uint64_t continuation, uint64_t older, uint64_t younger)
{
    enum { PARENT = 2, SIZE, SP, BOTTOM, OWNER, STACK, WORDS = 24, FIRST = 2, FP = 20 };
    uint64_t *chunk = fake_word(fake_allocate(vm, 8 * (STACK + WORDS))), *stack = chunk + STACK;
    chunk[1] = class_with_fields(vm, "jdk/internal/vm/StackChunk",
                                 (const char *[]){"parent", "size", "sp", "bottom", NULL}, 4);
    chunk[SIZE] = chunk[BOTTOM] = WORDS;
    chunk[SP] = FIRST;
    chunk[OWNER] = continuation;
    stack[FIRST - 1] = fake_nmethod(vm, &younger, 1);
    size_t second = FIRST + FAKE_FRAME_SIZE / 8;
    stack[second - 1] = vm->interpreter + 8;
    stack[second - 2] = FP - (second - 2);
    fill_interpreted(vm, (uint64_t)&stack[FP], older, 0);
    stack[FP + vm->layout.cpu.locals_slot] = WORDS - 1 - FP;
    return (uint64_t)chunk;
}

uint64_t fake_push_continuation(struct fake_vm *vm, uint64_t older, uint64_t younger)
{
    uint64_t *continuation = fake_word(fake_allocate(vm, 32));
    continuation[1] = fake_class(vm, "Subclass", (const char *[]){NULL});
    fake_put(
        continuation[1], vm->layout.klass_super,
        class_with_fields(vm, "jdk/internal/vm/Continuation", (const char *[]){"tail", NULL}, 1));
    continuation[2] = freeze(vm, (uint64_t)continuation, older, younger);

    /* mov rsp, [r15 + 64], or ldr x8, [x28, 64]. */
    static const uint8_t loads[2][4] = {{0x49, 0x8b, 0x67, 0x40}, {0x88, 0x23, 0x40, 0xf9}};
    uint64_t barrier = fake_blob(vm, "StubRoutines (continuation stubs)", 0);
    memcpy((void *)barrier, loads[vm->layout.cpu.link != REGISTER_UNKNOWN], sizeof loads[0]);
    push_frame(vm, barrier, ENTRY_SIZE);
    fake_word(vm->sp)[2] = (uint64_t)continuation;
    *fake_word(vm->thread + ENTRY_OFFSET_IN_THREAD) = vm->sp;
    return continuation[2];
}

void fake_push_deoptimizer(struct fake_vm *vm, const uint64_t *methods, size_t count)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t array = fake_allocate(vm, layout->deopt_size + count * layout->element_size);
    fake_put(vm->thread, layout->thread_deopt, array);
    fake_put(array, layout->deopt_count, count);
    uint64_t *caller = fake_word(array + layout->deopt_caller.offset);
    caller[0] = vm->sp;
    caller[1] = vm->pc;
    caller[layout->version >= 19 ? 5 : 4] = vm->fp;
    uint64_t element = array + layout->deopt_size - layout->element_size;
    for (size_t i = count; i-- > 0; element += layout->element_size)
        fake_put(element, layout->element_method, methods[i]);
    vm->pc = vm->interpreter + 8; /* of a frame that is not filled in yet */
    fake_push_fixed(vm, fake_blob(vm, "DeoptimizationBlob", FAKE_FRAME_SIZE) + 8);
}

void fake_push_everything(struct fake_vm *vm)
{
    uint64_t inlined[6];
    for (int i = 0; i < 6; i++)
        inlined[i] = fake_method(vm, "app/Inlined", (char[]){(char)('a' + i), 0});
    fake_push_entry(vm);
    fake_push_interpreted(vm, fake_method(vm, "app/Main", "main"), 0);
    fake_push_fixed(vm, fake_nmethod(vm, inlined, 6));
    fake_push_fixed(vm, fake_blob(vm, "resolve_static_call", FAKE_FRAME_SIZE) + 8);
    fake_call_native(vm);

    fake_push_entry(vm);
    fake_push_interpreted(vm, fake_method(vm, "app/Table", "<clinit>"), 4);
    if (vm->layout.version >= 21)
        fake_push_continuation(vm, inlined[0], inlined[1]);
    uint64_t pc = fake_nmethod(vm, inlined + 2, 1);
    fake_push_fixed(vm, pc - FAKE_CALL_OFFSET + FAKE_DEOPT_OFFSET);
    fake_word(vm->sp)[1] = pc;
    fake_push_interpreted(vm, fake_method(vm, "app/Table", "fill"), 20);
    fake_push_deoptimizer(vm, inlined + 3, 2);
    fake_call_native(vm);
}

struct sigwalk_registers fake_registers(const struct fake_vm *vm)
{
    const struct java_conventions *cpu = &vm->layout.cpu;
    struct sigwalk_registers registers = {sizeof registers, vm->pc, .tid = FAKE_TID};
    registers.value[cpu->sp] = vm->sp;
    registers.value[cpu->fp] = vm->fp;
    registers.value[cpu->thread] = vm->thread;
    registers.known = 1U << cpu->sp | 1U << cpu->fp | 1U << cpu->thread;
    return registers;
}

static bool read_image(void *data, uint64_t address, void *buffer, size_t size)
{
    const struct fake_vm *vm = data;
    uint64_t offset = address - (uint64_t)vm->memory;
    if (offset > FAKE_SIZE || size > FAKE_SIZE - offset)
        return false;
    memcpy(buffer, vm->memory + offset, size);
    return true;
}

struct sigwalk_reader fake_reader(struct fake_vm *vm)
{
    return (struct sigwalk_reader){sizeof(struct sigwalk_reader), read_image, vm};
}
