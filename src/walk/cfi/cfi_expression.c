/* DWARF expressions (DWARF 5, section 2.5), and rows applied to registers. */
#include "walk/cfi/cfi_scanner.h"

enum {
    OP_ADDR = 0x03,
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST8S = 0x0f,
    OP_CONSTU,
    OP_CONSTS,
    OP_DUP,
    OP_DROP,
    OP_OVER,
    OP_PICK,
    OP_SWAP,
    OP_ROT,
    OP_ABS = 0x19,
    OP_AND,
    OP_DIV,
    OP_MINUS,
    OP_MOD,
    OP_MUL,
    OP_NEG,
    OP_NOT,
    OP_OR,
    OP_PLUS,
    OP_PLUS_UCONST,
    OP_SHL,
    OP_SHR,
    OP_SHRA,
    OP_XOR,
    OP_BRA,
    OP_EQ,
    OP_GE,
    OP_GT,
    OP_LE,
    OP_LT,
    OP_NE,
    OP_SKIP,
    OP_LIT0,
    OP_REG0 = 0x50,
    OP_BREG0 = 0x70,
    OP_REGX = 0x90,
    OP_BREGX = 0x92,
    OP_DEREF_SIZE = 0x94,
    OP_NOP = 0x96
};

enum { STACK_DEPTH = 32, MAX_OPERATIONS = 4096 };

struct machine {
    struct cfi_scanner scanner;
    uint64_t start;
    const struct cfi_frame *frame;
    enum cfi_status status;
    unsigned depth;
    uint64_t stack[STACK_DEPTH];
};

static uint64_t fail(struct machine *machine, enum cfi_status status)
{
    if (machine->status == CFI_OK)
        machine->status = status;
    return 0;
}

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth < STACK_DEPTH)
        machine->stack[machine->depth++] = value;
    else
        fail(machine, CFI_BAD);
}

static uint64_t pop(struct machine *machine)
{
    return machine->depth ? machine->stack[--machine->depth] : fail(machine, CFI_BAD);
}

static uint64_t peek(struct machine *machine, unsigned index)
{
    return index < machine->depth ? machine->stack[machine->depth - 1 - index]
                                  : fail(machine, CFI_BAD);
}

static enum cfi_status get_register(const struct cpu_registers *registers, uint64_t number,
                                    uint64_t *value)
{
    if (number == CPU_PC_COLUMN)
        *value = registers->pc;
    else if (number < CPU_REGISTER_COUNT && registers->known >> number & 1)
        *value = registers->value[number];
    else if (!cpu_read_pseudo_register(number, value))
        return CFI_UNKNOWN_REGISTER;
    return CFI_OK;
}

static enum cfi_status load(const struct cfi_frame *frame, uint64_t address, size_t size,
                            uint64_t *value)
{
    *value = 0;
    if (size < 1 || size > sizeof *value)
        return CFI_BAD;
    return frame->memory.read(frame->memory.data, address, value, size) ? CFI_OK : CFI_UNREADABLE;
}

static void push_register(struct machine *machine, uint64_t number, bool has_offset)
{
    uint64_t value = 0;
    fail(machine, get_register(machine->frame->registers, number, &value));
    push(machine, value + (has_offset ? scanner_sleb(&machine->scanner) : 0));
}

static void dereference(struct machine *machine, size_t size)
{
    uint64_t value, address = pop(machine);
    fail(machine, load(machine->frame, address, size, &value));
    push(machine, value);
}

static void jump(struct machine *machine, bool taken)
{
    struct cfi_scanner *scanner = &machine->scanner;
    uint64_t distance = scanner_signed(scanner, 2);
    scanner->at += taken ? distance : 0;
    if (scanner->at < machine->start || scanner->at > scanner->end)
        fail(machine, CFI_BAD);
}

static void rotate(struct machine *machine, bool three)
{
    uint64_t first = pop(machine), second = pop(machine), third = three ? pop(machine) : 0;
    push(machine, first);
    if (three)
        push(machine, third);
    push(machine, second);
}

static uint64_t combine(struct machine *machine, unsigned opcode)
{
    uint64_t right = pop(machine), left = pop(machine);
    int64_t signed_left = (int64_t)left, signed_right = (int64_t)right;
    switch (opcode) {
    case OP_AND:
        return left & right;
    case OP_DIV:
        if (!right)
            break;
        return signed_right == -1 ? -left : (uint64_t)(signed_left / signed_right);
    case OP_MINUS:
        return left - right;
    case OP_MOD:
        if (!right)
            break;
        return left % right;
    case OP_MUL:
        return left * right;
    case OP_OR:
        return left | right;
    case OP_PLUS:
        return left + right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_SHRA:
        return (uint64_t)(signed_left >> (right < 64 ? right : 63));
    case OP_XOR:
        return left ^ right;
    case OP_EQ:
        return left == right;
    case OP_GE:
        return signed_left >= signed_right;
    case OP_GT:
        return signed_left > signed_right;
    case OP_LE:
        return signed_left <= signed_right;
    case OP_LT:
        return signed_left < signed_right;
    case OP_NE:
        return left != right;
    default:
        break;
    }
    return fail(machine, CFI_BAD);
}

static void execute_named(struct machine *machine, unsigned opcode)
{
    struct cfi_scanner *scanner = &machine->scanner;
    switch (opcode) {
    case OP_NOP:
        break;
    case OP_ADDR:
        push(machine, scanner_unsigned(scanner, 8) + machine->frame->bias);
        break;
    case OP_CONSTU:
    case OP_CONSTS:
        push(machine, opcode == OP_CONSTU ? scanner_uleb(scanner) : scanner_sleb(scanner));
        break;
    case OP_REGX:
    case OP_BREGX:
        push_register(machine, scanner_uleb(scanner), opcode == OP_BREGX);
        break;
    case OP_DEREF:
    case OP_DEREF_SIZE:
        dereference(machine, opcode == OP_DEREF ? 8 : scanner_byte(scanner));
        break;
    case OP_DUP:
    case OP_OVER:
    case OP_PICK:
        push(machine, peek(machine, opcode == OP_PICK ? scanner_byte(scanner) : opcode == OP_OVER));
        break;
    case OP_DROP:
        pop(machine);
        break;
    case OP_SWAP:
    case OP_ROT:
        rotate(machine, opcode == OP_ROT);
        break;
    case OP_ABS:
    case OP_NEG: {
        uint64_t value = pop(machine);
        push(machine, opcode == OP_NEG || (int64_t)value < 0 ? -value : value);
        break;
    }
    case OP_NOT:
        push(machine, ~pop(machine));
        break;
    case OP_PLUS_UCONST:
        push(machine, pop(machine) + scanner_uleb(scanner));
        break;
    case OP_SKIP:
    case OP_BRA:
        jump(machine, opcode == OP_SKIP || pop(machine));
        break;
    default:
        push(machine, combine(machine, opcode));
    }
}

static void execute(struct machine *machine)
{
    struct cfi_scanner *scanner = &machine->scanner;
    unsigned opcode = scanner_byte(scanner);
    if (opcode >= OP_LIT0 && opcode < OP_REG0) {
        push(machine, opcode - OP_LIT0);
    } else if (opcode >= OP_REG0 && opcode < OP_REGX) {
        push_register(machine, (opcode - OP_REG0) % 32, opcode >= OP_BREG0);
    } else if (opcode >= OP_CONST1U && opcode <= OP_CONST8S) {
        unsigned size = 1U << (opcode - OP_CONST1U) / 2;
        push(machine, opcode & 1 ? scanner_signed(scanner, size) : scanner_unsigned(scanner, size));
    } else {
        execute_named(machine, opcode);
    }
}

enum cfi_status cfi_evaluate(struct cfi_source *source, uint64_t expression,
                             const struct cfi_frame *frame, const uint64_t *cfa, uint64_t *result)
{
    struct machine machine = {.scanner = {source, expression, UINT64_MAX, false}, .frame = frame};
    struct cfi_scanner *scanner = &machine.scanner;
    uint64_t size = scanner_uleb(scanner);
    if (scanner->failed || __builtin_add_overflow(scanner->at, size, &scanner->end))
        return CFI_BAD;
    machine.start = scanner->at;
    if (cfa)
        push(&machine, *cfa);
    for (unsigned count = 0; scanner->at < scanner->end && machine.status == CFI_OK; count++) {
        if (count == MAX_OPERATIONS || !source_spend(source))
            return CFI_OVER_BUDGET;
        execute(&machine);
    }
    *result = pop(&machine);
    return scanner->failed ? CFI_BAD : machine.status;
}

static enum cfi_status recover(struct cfi_source *source, const struct cfi_row *row,
                               unsigned column, const struct cfi_frame *frame, uint64_t cfa,
                               uint64_t *value)
{
    uint64_t operand = (uint64_t)row->operand[column];
    enum cfi_status status;
    switch (row->kind[column]) {
    case CFI_UNSPECIFIED:
    case CFI_SAME_VALUE:
        return column == CPU_PC_COLUMN ? CFI_BAD : get_register(frame->registers, column, value);
    case CFI_AT_OFFSET:
        return load(frame, cfa + operand, 8, value);
    case CFI_IS_OFFSET:
        *value = cfa + operand;
        return CFI_OK;
    case CFI_IN_REGISTER:
        return get_register(frame->registers, operand, value);
    case CFI_AT_EXPRESSION:
        status = cfi_evaluate(source, operand, frame, &cfa, value);
        return status == CFI_OK ? load(frame, *value, 8, value) : status;
    case CFI_IS_EXPRESSION:
        return cfi_evaluate(source, operand, frame, &cfa, value);
    default:
        return CFI_UNKNOWN_REGISTER;
    }
}

static enum cfi_status find_cfa(struct cfi_source *source, const struct cfi_row *row,
                                const struct cfi_frame *frame, uint64_t *cfa)
{
    if (row->cfa_expression)
        return cfi_evaluate(source, row->cfa_expression, frame, NULL, cfa);
    if (row->cfa_register >= CPU_COLUMN_COUNT)
        return CFI_BAD;
    enum cfi_status status = get_register(frame->registers, row->cfa_register, cfa);
    *cfa += (uint64_t)row->cfa_offset;
    return status;
}

enum cfi_status cfi_apply_row(struct cfi_source *source, const struct cfi_entry *entry,
                              const struct cfi_row *row, const struct cfi_frame *frame,
                              struct cpu_registers *caller)
{
    uint64_t cfa = 0;
    enum cfi_status status = find_cfa(source, row, frame, &cfa);
    if (status == CFI_OK)
        status = recover(source, row, entry->return_column, frame, cfa, &caller->pc);
    if (status != CFI_OK)
        return status;
    caller->pc = cpu_strip_return_address(caller->pc);
    caller->known = 1U << CPU_SP;
    caller->value[CPU_SP] = cfa;
    /* A register that cannot be recovered ends the walk only if a later frame needs it. */
    for (unsigned number = 0; number < CPU_REGISTER_COUNT; number++) {
        if (row->kind[number] == CFI_UNSPECIFIED && !(CPU_CALLEE_SAVED >> number & 1))
            continue;
        status = recover(source, row, number, frame, cfa, &caller->value[number]);
        if (status == CFI_OK)
            caller->known |= 1U << number;
        else if (number == CPU_SP)
            return status;
    }
    return CFI_OK;
}
