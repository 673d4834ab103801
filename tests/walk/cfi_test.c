/* The decoder alone, on CFI that is put together here. Opcodes are from DWARF 5, section 7. */
#include "test.h"
#include "walk/cfi/cfi_scanner.h"

#include <string.h>

enum { BASE = 0x10000, CODE = 0x4000, CODE_SIZE = 0x100000, RA = 16 };

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

static uint8_t image[8192];
static size_t used;
static struct cfi_source source;
static struct cfi_entry entry;
static struct cfi_row row;

static void put(const void *bytes, size_t size)
{
    memcpy(image + used, bytes, size);
    used += size;
}

static void put_number(uint64_t value, size_t size)
{
    put(&value, size);
}

static void open_image(void)
{
    source = (struct cfi_source){image, BASE, used, NULL, 100000};
}

/* Code factor 2, data factor -8; the CFA is r7 + 8, the return address at CFA - 8. */
static size_t put_frames(const uint8_t *program, size_t size)
{
    static const uint8_t cie[] = {0,    0,  0, 0,         1,    'z', 'R', 0,         2,
                                  0x78, RA, 1, PE_UDATA4, 0x0c, 7,   8,   0x80 | RA, 1};
    size_t start = used;
    put_number(sizeof cie, 4);
    put(cie, sizeof cie);
    size_t fde = used;
    put_number(13 + size, 4);
    put_number(used - start, 4);
    put_number(CODE, 4);
    put_number(CODE_SIZE, 4);
    put_number(0, 1);
    put(program, size);
    put_number(0, 4);
    return fde;
}

static enum cfi_status decode(uint64_t offset, const uint8_t *program, size_t size)
{
    static const struct cfi_tables tables = {.frames = BASE};
    used = 0;
    put_frames(program, size);
    open_image();
    enum cfi_status status = cfi_find_entry(&source, &tables, CODE + offset, &entry);
    return status ? status : cfi_decode_row(&source, &tables, &entry, CODE + offset, &row);
}

#define ASSERT_CFA(offset, number, distance, ...)                                                  \
    ASSERT_TRUE(decode(offset, BYTES(__VA_ARGS__)) == CFI_OK && !row.cfa_expression &&             \
                row.cfa_register == (number) && row.cfa_offset == (distance))

#define ASSERT_RULE(column, rule, value, ...)                                                      \
    ASSERT_TRUE(decode(0, BYTES(__VA_ARGS__)) == CFI_OK && row.kind[column] == (rule) &&           \
                row.operand[column] == (value))

TEST(cfi, defines_the_cfa_in_each_way)
{
    ASSERT_CFA(0, 7, 8, 0, 0x2e, 0x10, 0x2d, 0x2c);
    ASSERT_CFA(0, 6, 300, 0x0c, 6, 0xac, 0x02);
    ASSERT_CFA(0, 3, 8, 0x0d, 3);
    ASSERT_CFA(0, 7, 32, 0x0e, 32);
    ASSERT_CFA(0, 5, 16, 0x12, 5, 0x7e);
    ASSERT_CFA(0, 7, -24, 0x13, 3);
    ASSERT_CFA(0, 7, 8, 0x0f, 1, 0x30, 0x0d, 7);
    ASSERT_EQ(decode(0, BYTES(0x0f, 1, 0x30)), CFI_OK);
    ASSERT_EQ(image[row.cfa_expression - BASE + 1], 0x30);
}

TEST(cfi, advances_in_each_way)
{
    ASSERT_CFA(5, 7, 8, 0x43, 0x0e, 16);
    ASSERT_CFA(6, 7, 16, 0x43, 0x0e, 16);
    ASSERT_CFA(0x1fd, 7, 8, 0x02, 0xff, 0x0e, 16);
    ASSERT_CFA(0x1fe, 7, 16, 0x02, 0xff, 0x0e, 16);
    ASSERT_CFA(0x3ff, 7, 8, 0x03, 0, 2, 0x0e, 16);
    ASSERT_CFA(0x400, 7, 16, 0x03, 0, 2, 0x0e, 16);
    ASSERT_CFA(0x1ffff, 7, 8, 0x04, 0, 0, 1, 0, 0x0e, 16);
    ASSERT_CFA(0x20000, 7, 16, 0x04, 0, 0, 1, 0, 0x0e, 16);
    ASSERT_CFA(8, 7, 8, 0x01, 9, CODE >> 8, 0, 0, 0x0e, 16);
    ASSERT_CFA(9, 7, 16, 0x01, 9, CODE >> 8, 0, 0, 0x0e, 16);
    ASSERT_EQ(decode(CODE_SIZE, BYTES(0)), CFI_MISSING);
}

TEST(cfi, a_row_says_how_far_it_holds)
{
    /* The second change is undone at 12, by a restored state. */
    static const uint8_t program[] = {0x42, 0x0e, 16, 0x43, 0x0a, 0x0e, 8, 0x41, 0x0b};
    static const uint64_t bounds[] = {0, 4, 10, 12, CODE_SIZE};
    for (size_t i = 0; i < 4; i++) {
        for (uint64_t offset = bounds[i]; offset < bounds[i + 1] && offset < 20; offset++) {
            ASSERT_EQ(decode(offset, program, sizeof program), CFI_OK);
            ASSERT_EQ(row.start, CODE + bounds[i]);
            ASSERT_EQ(row.end, CODE + bounds[i + 1]);
        }
    }
}

TEST(cfi, gives_each_register_rule)
{
    ASSERT_RULE(3, CFI_AT_OFFSET, -16, 0x83, 2);
    ASSERT_RULE(3, CFI_AT_OFFSET, -24, 0x05, 3, 3);
    ASSERT_RULE(3, CFI_AT_OFFSET, 8, 0x11, 3, 0x7f);
    ASSERT_RULE(3, CFI_AT_OFFSET, 16, 0x2f, 3, 2);
    ASSERT_RULE(3, CFI_IS_OFFSET, -8, 0x14, 3, 1);
    ASSERT_RULE(3, CFI_IS_OFFSET, 8, 0x15, 3, 0x7f);
    ASSERT_RULE(RA, CFI_UNDEFINED, 0, 0x07, RA);
    ASSERT_RULE(3, CFI_SAME_VALUE, 0, 0x08, 3);
    ASSERT_RULE(3, CFI_IN_REGISTER, 12, 0x09, 3, 12);
    ASSERT_RULE(3, CFI_AT_EXPRESSION, BASE + 41, 0x10, 3, 1, 0x30);
    ASSERT_RULE(3, CFI_IS_EXPRESSION, BASE + 41, 0x16, 3, 1, 0x30);
    ASSERT_RULE(RA, CFI_AT_OFFSET, -8, 0x07, RA, 0xc0 | RA);
    ASSERT_RULE(3, CFI_UNSPECIFIED, 0, 0x83, 2, 0x06, 3);
    ASSERT_RULE(3, CFI_AT_OFFSET, -16, 0x05, 100, 3, 0x06, 100, 0x83, 2);
}

TEST(cfi, remembers_and_restores_nested_states)
{
    static const int64_t expected[] = {16, 24, 16, 8, 40};
    for (uint64_t i = 0; i < 5; i++)
        ASSERT_CFA(2 * i, 7, expected[i], 0x0a, 0x0e, 16, 0x41, 0x0a, 0x0e, 24, 0x41, 0x0b, 0x41,
                   0x0b, 0x41, 0x0a, 0x0e, 40);
}

TEST(cfi, refuses_damaged_programs)
{
    ASSERT_EQ(decode(0, BYTES(0x0b)), CFI_BAD);
    ASSERT_EQ(decode(0, BYTES(0x3f, 0)), CFI_BAD);
    ASSERT_EQ(decode(0, BYTES(0x0e)), CFI_BAD);
    ASSERT_EQ(decode(0, BYTES(0x0f, 0x7f)), CFI_BAD);
    static uint8_t nested[4096];
    memset(nested, 0x0a, sizeof nested);
    ASSERT_EQ(decode(0, nested, sizeof nested), CFI_OVER_BUDGET);
}

static enum cfi_status search_header(uint8_t encoding, size_t size, uint64_t base, uint64_t pc)
{
    used = 0;
    uint64_t fde = BASE + put_frames(BYTES(0));
    struct cfi_tables tables = {.header = BASE + used};
    base = base ? tables.header : 0;
    put((const uint8_t[]){1, PE_UDATA4, PE_UDATA2, encoding}, 4);
    put_number(BASE, 4);
    put_number(3, 2);
    const uint64_t items[] = {CODE - 16, 0, CODE, fde, CODE + 2 * CODE_SIZE, 0};
    for (size_t i = 0; i < 6; i++)
        put_number(items[i] - base, size);
    open_image();
    return cfi_find_entry(&source, &tables, pc, &entry);
}

TEST(cfi, searches_a_header_in_any_encoding)
{
    ASSERT_EQ(search_header(PE_DATAREL | PE_SDATA4, 4, 1, CODE), CFI_OK);
    ASSERT_EQ(search_header(PE_DATAREL | PE_SDATA8, 8, 1, CODE + CODE_SIZE - 1), CFI_OK);
    ASSERT_EQ(search_header(PE_UDATA4, 4, 0, CODE + 5), CFI_OK);
    ASSERT_EQ(search_header(PE_OMIT, 0, 0, CODE + 5), CFI_OK);
    ASSERT_EQ(search_header(PE_UDATA4, 4, 0, CODE + CODE_SIZE), CFI_MISSING);
    ASSERT_EQ(search_header(PE_UDATA4, 4, 0, CODE - 1), CFI_BAD);
}

TEST(cfi, reads_a_long_cie_with_every_augmentation)
{
    static const uint8_t cie[] = {
        0,   0,   0,       0,         4, 'z', 'P',  'L', 'S', 'B',
        'R', 'X', 0,       8,         0, 1,   0x78, RA,  6,   PE_INDIRECT | PE_UDATA2,
        1,   1,   PE_OMIT, PE_UDATA2, 99};
    used = 0;
    put_number(UINT32_MAX, 4);
    put_number(sizeof cie, 8);
    put(cie, sizeof cie);
    put_number(11, 4);
    put_number(used, 4);
    put(BYTES(0, CODE >> 8, 16, 0, 2, 0xff, 0xff));
    open_image();
    ASSERT_EQ(cfi_find_entry(&source, &(struct cfi_tables){.frames = BASE}, CODE, &entry), CFI_OK);
    ASSERT_TRUE(entry.signal_frame && entry.end == CODE + 16 && entry.program == entry.program_end);
}

static int64_t pointer(unsigned encoding, const uint8_t *bytes, size_t size)
{
    static const struct pointer_bases bases = {0x100, 0x200, 0x300};
    used = 0;
    put_number(77, 1);
    put(bytes, size);
    open_image();
    struct cfi_scanner scanner = {&source, BASE + 1, BASE + used, false};
    int64_t value = (int64_t)scanner_pointer(&scanner, encoding, &bases);
    return scanner.failed ? INT64_MIN : value;
}

TEST(cfi, reads_every_pointer_encoding)
{
    ASSERT_EQ(pointer(PE_ABSPTR, BYTES(1, 0, 0, 0, 0, 0, 0, 1)), (1LL << 56) + 1);
    ASSERT_EQ(pointer(PE_UDATA8, BYTES(2, 0, 0, 0, 1, 0, 0, 0)), (1LL << 32) + 2);
    ASSERT_EQ(pointer(PE_SDATA8, BYTES(0xfe, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff)), -2);
    ASSERT_EQ(pointer(PE_ULEB128, BYTES(0xe5, 0x8e, 0x26)), 624485);
    ASSERT_EQ(pointer(PE_SLEB128, BYTES(0xc0, 0xbb, 0x78)), -123456);
    ASSERT_EQ(pointer(PE_UDATA2, BYTES(0xfe, 0xff)), 0xfffe);
    ASSERT_EQ(pointer(PE_SDATA2, BYTES(0xfe, 0xff)), -2);
    ASSERT_EQ(pointer(PE_UDATA4, BYTES(0xfe, 0xff, 0xff, 0xff)), 0xfffffffe);
    ASSERT_EQ(pointer(PE_PCREL | PE_SDATA4, BYTES(0xfe, 0xff, 0xff, 0xff)), BASE - 1);
    ASSERT_EQ(pointer(PE_TEXTREL | PE_ULEB128, BYTES(1)), 0x101);
    ASSERT_EQ(pointer(PE_DATAREL | PE_ULEB128, BYTES(1)), 0x201);
    ASSERT_EQ(pointer(PE_FUNCREL | PE_ULEB128, BYTES(1)), 0x301);
    ASSERT_EQ(pointer(PE_ALIGNED, BYTES(9, 9, 9, 9, 9, 9, 9, 5, 0, 0, 0, 0, 0, 0, 0)), 5);
    ASSERT_EQ(pointer(PE_INDIRECT | PE_PCREL | PE_ULEB128, BYTES(1, 6, 0, 0, 0, 0, 0, 0, 0)), 6);
    ASSERT_EQ(pointer(PE_INDIRECT | PE_ULEB128, BYTES(1)), INT64_MIN);
    ASSERT_EQ(pointer(0x07, BYTES(1)), INT64_MIN);
    ASSERT_EQ(pointer(0x61, BYTES(1)), INT64_MIN);
    ASSERT_EQ(pointer(PE_UDATA4, BYTES(1, 2)), INT64_MIN);
}

static bool read_pattern(void *unused, uint64_t address, void *buffer, size_t size)
{
    (void)unused;
    memset(buffer, (int)address, size);
    return address != 0;
}

/* The value, or the status times -1000. The CFA is 500, and r3 is 30. */
static int64_t evaluate(const uint8_t *bytes, size_t size)
{
    static const struct cpu_registers registers = {.pc = 99, .known = 1 << 3, .value[3] = 30};
    static const struct cfi_frame frame = {&registers, {read_pattern, NULL}, 0x100};
    uint64_t cfa = 500, result;
    used = 0;
    put_number(size, 1);
    put(bytes, size);
    open_image();
    enum cfi_status status = cfi_evaluate(&source, BASE, &frame, &cfa, &result);
    return status ? -1000 * (int64_t)status : (int64_t)result;
}

#define ASSERT_VALUE(value, ...) ASSERT_EQ(evaluate(BYTES(__VA_ARGS__)), value)
#define ASSERT_STATUS(status, ...) ASSERT_VALUE(-1000 * (status), __VA_ARGS__)
#define MINUS(n) 0x09, 256 - (n)
#define LIT(n) (0x30 + (n))

TEST(expression, pushes_constants_registers_and_memory)
{
    ASSERT_VALUE(500, 0x96);
    ASSERT_VALUE(31, LIT(31));
    ASSERT_VALUE(0x105, 0x03, 5, 0, 0, 0, 0, 0, 0, 0);
    ASSERT_VALUE(255, 0x08, 0xff);
    ASSERT_VALUE(-1, 0x09, 0xff);
    ASSERT_VALUE(0xff01, 0x0a, 1, 0xff);
    ASSERT_VALUE(-255, 0x0b, 1, 0xff);
    ASSERT_VALUE(0x80000000, 0x0c, 0, 0, 0, 0x80);
    ASSERT_VALUE(INT32_MIN, 0x0d, 0, 0, 0, 0x80);
    ASSERT_VALUE(1LL << 40, 0x0e, 0, 0, 0, 0, 0, 1, 0, 0);
    ASSERT_VALUE(INT64_MIN, 0x0f, 0, 0, 0, 0, 0, 0, 0, 0x80);
    ASSERT_VALUE(127, 0x10, 0x7f);
    ASSERT_VALUE(-1, 0x11, 0x7f);
    ASSERT_VALUE(30, 0x53);
    ASSERT_VALUE(30, 0x90, 3);
    ASSERT_VALUE(28, 0x73, 0x7e);
    ASSERT_VALUE(100, 0x92, CPU_PC_COLUMN, 1);
    ASSERT_VALUE(0x0202020202020202, LIT(2), 0x06);
    ASSERT_VALUE(0x030303, LIT(3), 0x94, 3);
}

TEST(expression, rearranges_its_stack)
{
    ASSERT_VALUE(6, LIT(3), 0x12, 0x22);
    ASSERT_VALUE(500, LIT(3), 0x13);
    ASSERT_VALUE(1, LIT(1), LIT(2), 0x14);
    ASSERT_VALUE(500, LIT(1), LIT(2), 0x15, 2);
    ASSERT_VALUE(1, LIT(1), LIT(2), 0x16);
    ASSERT_VALUE(2, LIT(1), LIT(2), LIT(3), 0x17);
    ASSERT_VALUE(1, LIT(1), LIT(2), LIT(3), 0x17, 0x13);
    ASSERT_VALUE(3, LIT(1), LIT(2), LIT(3), 0x17, 0x13, 0x13);
}

TEST(expression, does_arithmetic)
{
    ASSERT_VALUE(7, MINUS(7), 0x19);
    ASSERT_VALUE(4, LIT(12), LIT(6), 0x1a);
    ASSERT_VALUE(-3, MINUS(7), LIT(2), 0x1b);
    ASSERT_VALUE(INT64_MIN, 0x0f, 0, 0, 0, 0, 0, 0, 0, 0x80, MINUS(1), 0x1b);
    ASSERT_VALUE(497, LIT(3), 0x1c);
    ASSERT_VALUE(3, LIT(7), 0x1d);
    ASSERT_VALUE(1500, LIT(3), 0x1e);
    ASSERT_VALUE(-500, 0x1f);
    ASSERT_VALUE(-501, 0x20);
    ASSERT_VALUE(14, LIT(12), LIT(6), 0x21);
    ASSERT_VALUE(628, 0x23, 0x80, 1);
    ASSERT_VALUE(2000, LIT(2), 0x24);
    ASSERT_VALUE(0, 0x08, 64, 0x24);
    ASSERT_VALUE(INT64_MAX, MINUS(1), LIT(1), 0x25);
    ASSERT_VALUE(-2, MINUS(8), LIT(2), 0x26);
    ASSERT_VALUE(10, LIT(12), LIT(6), 0x27);
}

TEST(expression, compares_signed_values_and_branches)
{
    static const char truth[][4] = {"010", "011", "001",
                                    "110", "100", "101"}; /* eq ge gt le lt ne */
    for (uint8_t op = 0; op < 6; op++)
        for (uint8_t left = 0; left < 3; left++)
            ASSERT_VALUE(truth[op][left] - '0', 0x09, (uint8_t)(left - 1), LIT(0), 0x29 + op);
    ASSERT_VALUE(500, 0x2f, 1, 0, LIT(1));
    ASSERT_VALUE(500, LIT(1), 0x28, 1, 0, LIT(1));
    ASSERT_VALUE(1, LIT(0), 0x28, 1, 0, LIT(1));
}

TEST(expression, fails_with_a_reason)
{
    ASSERT_STATUS(CFI_UNKNOWN_REGISTER, 0x74, 0);
    ASSERT_STATUS(CFI_UNREADABLE, LIT(0), 0x06);
    ASSERT_STATUS(CFI_OVER_BUDGET, 0x2f, 0xfd, 0xff);
    ASSERT_STATUS(CFI_BAD, 0x12, 0x2f, 0xfc, 0xff);
    ASSERT_STATUS(CFI_BAD, 0x2f, 9, 0);
    ASSERT_STATUS(CFI_BAD, LIT(0), 0x1b);
    ASSERT_STATUS(CFI_BAD, LIT(0), 0x1d);
    ASSERT_STATUS(CFI_BAD, 0x13);
    ASSERT_STATUS(CFI_BAD, 0x15, 1);
    ASSERT_STATUS(CFI_BAD, 0x94, 9);
    ASSERT_STATUS(CFI_BAD, 0x12, 0xe0);
    ASSERT_STATUS(CFI_BAD, 0x0c, 1);
}
