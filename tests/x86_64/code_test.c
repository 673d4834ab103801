/* What is read from instructions, against what objdump and the CFI say of libc's. */
#include "cpu_decode.h"
#include "shell.h"
#include "walk/modules/modules.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct module *libc;

/* Memory is readable by whole pages, and the last instruction may end the segment. */
static bool read_libc(void *unused, uint64_t address, void *buffer, size_t size)
{
    (void)unused;
    uint64_t padding = -(libc->code_start + libc->code_size) % (uint64_t)getpagesize();
    return range_holds(libc->code_start, libc->code_size + padding, address, size) &&
           memcpy(buffer, (const void *)address, size);
}

static const struct cpu_reader code = {read_libc, NULL};

/* Calls `check` for each instruction but padding, with its length. */
static void each_instruction(void (*check)(uint64_t pc, unsigned length))
{
    struct memory memory;
    memory_init(&memory, NULL);
    libc = modules_find(&memory, &(struct checked_modules){{0}, 0}, (uint64_t)qsort);
    char *at = (char *)RUN_OK(
        "objdump -d -w -j .text -j .plt '%s' | awk -F '\\t' 'NF == 3 && "
        "$3 !~ /nop|xchg +%%ax|^fst[cs]w|^fstenv/ { print $1, split($2, b, \" \") }'",
        libc->info.path);
    for (uint64_t address; (address = strtoull(at, &at, 16));)
        check(libc->info.bias + address, (unsigned)strtoul(at + 1, &at, 10));
}

static unsigned checked, certain, guessed, wrong_certain, wrong_guesses;

static void check_length(uint64_t pc, unsigned length)
{
    struct x86_instruction instruction;
    ASSERT_MSG(x86_decode_at(&code, pc, &instruction) && instruction.length == length, "at %lx",
               pc - libc->info.bias);
    checked++;
}

TEST(decoder, agrees_with_objdump_on_every_length)
{
    each_instruction(check_length);
    ASSERT_GT(checked, 100000);
}

static void check_shape(uint64_t pc, unsigned length)
{
    struct cfi_source source = {(const uint8_t *)libc->cfi_start, libc->cfi_start, libc->cfi_size,
                                NULL, 100000};
    struct cfi_entry entry;
    struct cfi_row row;
    struct cpu_frame_shape shape;
    (void)length;
    if (cfi_find_entry(&source, &libc->tables, pc, &entry) != CFI_OK ||
        cfi_decode_row(&source, &libc->tables, &entry, pc, &row) != CFI_OK || row.cfa_expression ||
        row.cfa_register != CPU_SP || row.kind[CPU_PC_COLUMN] != CFI_AT_OFFSET)
        return;
    checked++;
    if (!cpu_shape_from_code(&code, pc, false, &shape) || shape.from_fp)
        return;
    *(shape.certain ? &certain : &guessed) += 1;
    *(shape.certain ? &wrong_certain : &wrong_guesses) += shape.cfa_offset != row.cfa_offset;
}

TEST(shapes, agree_with_the_cfi)
{
    checked = 0;
    each_instruction(check_shape);
    ASSERT_GT(certain + guessed, checked * 9 / 10);
    /* In a few assembly routines, such as __mpn_addmul_1, it is the CFI that is wrong. */
    ASSERT_LT(wrong_certain, certain / 200);
    ASSERT_LT(wrong_guesses, guessed / 1000);
}
