#include "cpu_hotspot.h"
#include "test.h"

#include <stdio.h>
#include <string.h>

/* The assembler encodes the instruction, so no test repeats the decoder's own bit fields. */
#define ASSEMBLE(text)                                                                             \
    ({                                                                                             \
        const uint32_t *word_;                                                                     \
        __asm__(".arch armv8.5-a+sve\n adr %0, 1f\n b 2f\n1: " text "\n2:" : "=r"(word_));         \
        *word_;                                                                                    \
    })
#define ASSERT_DECODES(text, expected) ASSERT_STREQ(describe(ASSEMBLE(text)), expected)

static struct instruction decode(uint32_t word)
{
    uint8_t code[MAX_INSTRUCTION_SIZE] = {0};
    struct instruction instruction;
    memcpy(code, &word, sizeof word);
    cpu_decode_instruction(code, 0x10000, &instruction);
    return instruction;
}

/* Register 31 is sp, 33 is zero and 34 is unknown. */
static const char *describe(uint32_t word)
{
    static const char *const flows[] = {"", "jump", "branch", "call", "return", "via", "", "stop"};
    static char text[256];
    struct instruction in = decode(word);
    char *at = text;
    for (const struct effect *effect = in.effects; effect < in.effects + in.effect_count; effect++)
        at += sprintf(at, "%d%s%d%+ld ", effect->reg,
                      (const char *[]){"=", "=&", "<-", "->"}[effect->kind], effect->base,
                      (long)effect->value);
    at = stpcpy(at, flows[in.flow]);
    if (in.flow == FLOW_RETURN || in.flow == FLOW_JUMP_REGISTER)
        sprintf(at, " %d", in.via);
    else if (in.flow == FLOW_JUMP || in.flow == FLOW_BRANCH)
        sprintf(at, " %+ld", (long)in.target - 0x10000);
    return text;
}

TEST(decode, arithmetic)
{
    ASSERT_DECODES("sub sp, sp, 48", "31=31-48 ");
    ASSERT_DECODES("sub x9, sp, 0x14000", "9=31-81920 ");
    ASSERT_DECODES("mov x29, sp", "29=31+0 ");
    ASSERT_DECODES("mov x13, x20", "13=20+0 ");
    ASSERT_DECODES("and sp, x20, -16", "31=&20-16 ");
    ASSERT_DECODES("and x1, x2, 0x00ff00ff00ff00ff", "1=&2+71777214294589695 ");
    ASSERT_DECODES("mov x1, 0x5555555555555555", "1=33+6148914691236517205 ");
    ASSERT_DECODES("mov x8, -32", "8=33-32 ");
    ASSERT_DECODES("mov w8, -1", "8=33+4294967295 ");
    ASSERT_DECODES("movk x8, 2, lsl 16", "8=&8-4294901761 8=8+131072 ");
    ASSERT_DECODES("adr x30, . - 6", "30=33+65530 ");
    ASSERT_DECODES("sub sp, sp, x8", "31=34+0 ");
    ASSERT_DECODES("add w29, w1, 1", "29=34+0 ");
    ASSERT_DECODES("madd x29, x1, x2, x3", "29=34+0 ");
    ASSERT_DECODES("fmov x29, d0", "29=34+0 ");
    ASSERT_DECODES("umov x29, v0.d[1]", "29=34+0 ");
    ASSERT_DECODES("addvl sp, sp, -2", "31=34+0 ");
    ASSERT_DECODES("svc 0", "0=34+0 ");
    ASSERT_DECODES("mrs x29, tpidr_el0", "29=34+0 ");
}

TEST(decode, what_writes_no_general_register)
{
    ASSERT_DECODES("cmp sp, x8", "");
    ASSERT_DECODES("cmp x1, 4", "");
    ASSERT_DECODES("tst x1, 4", "");
    ASSERT_DECODES("ccmp x1, x2, 13, ne", "");
    ASSERT_DECODES("fmov d29, x0", "");
    ASSERT_DECODES("ldr q29, [sp, 16]", "");
    ASSERT_DECODES("ldr wzr, [x8]", "");
    ASSERT_DECODES("prfm pstl1keep, [x1, 192]", "");
    ASSERT_DECODES("dmb ish", "");
    ASSERT_DECODES("autiasp", "");
}

TEST(decode, loads_and_stores)
{
    ASSERT_DECODES("stp x29, x30, [sp, -16]!", "29->31-16 30->31-8 31=31-16 ");
    ASSERT_DECODES("ldp x29, x30, [sp], 96", "29<-31+0 30<-31+8 31=31+96 ");
    ASSERT_DECODES("stp xzr, x13, [sp, 64]", "33->31+64 13->31+72 ");
    ASSERT_DECODES("ldp x29, x30, [x29]", "30<-29+8 29<-29+0 ");
    ASSERT_DECODES("ldp w1, w2, [sp], 16", "1=34+0 2=34+0 31=31+16 ");
    ASSERT_DECODES("stp q0, q1, [sp, -64]!", "31=31-64 ");
    ASSERT_DECODES("ldp d8, d9, [sp], 32", "31=31+32 ");
    ASSERT_DECODES("ldur x20, [x29, -8]", "20<-29-8 ");
    ASSERT_DECODES("str x8, [x28, 672]", "8->28+672 ");
    ASSERT_DECODES("str x0, [x20, -8]!", "0->20-8 20=20-8 ");
    ASSERT_DECODES("ldrb w8, [x22, 1]!", "8=34+0 22=22+1 ");
    ASSERT_DECODES("ldr x29, [x1, x2]", "29=34+0 ");
    ASSERT_DECODES("ldr x29, .", "29=34+0 ");
    ASSERT_DECODES("ldar x29, [x1]", "29=34+0 ");
    ASSERT_DECODES("swp x1, x29, [x2]", "29=34+0 ");
    ASSERT_DECODES("ld1 {v0.1d-v3.1d}, [sp], 32", "31=31+32 ");
    ASSERT_DECODES("st1 {v0.2d-v1.2d}, [sp], 32", "31=31+32 ");
    ASSERT_DECODES("st1 {v0.2d-v3.2d}, [sp], x8", "31=34+0 ");
}

TEST(decode, flow)
{
    ASSERT_DECODES("b . - 64", "jump -64");
    ASSERT_DECODES("b.hi . + 12", "branch +12");
    ASSERT_DECODES("cbnz w1, . - 4", "branch -4");
    ASSERT_DECODES("tbz x1, 63, . - 8", "branch -8");
    ASSERT_DECODES("bl .", "call");
    ASSERT_DECODES("blraaz x3", "call");
    ASSERT_DECODES("br x9", "via 9");
    ASSERT_DECODES("ret", "return 30");
    ASSERT_DECODES("retab", "return 30");
    ASSERT_DECODES("brk 1", "stop");
    ASSERT_DECODES("udf 0", "stop");
    ASSERT_DECODES("dcps1", "stop");
}

TEST(decode, what_needs_the_interpreters_frame)
{
    ASSERT_TRUE(decode(ASSEMBLE("ldur x20, [x29, -8]")).needs_frame);
    ASSERT_TRUE(decode(ASSEMBLE("ldr x9, [x21, w9, uxtw 3]")).needs_frame);
    ASSERT_TRUE(decode(ASSEMBLE("mov sp, x29")).needs_frame);
    ASSERT_FALSE(decode(ASSEMBLE("stp x29, x30, [sp, 80]")).needs_frame);
    ASSERT_FALSE(decode(ASSEMBLE("add x29, sp, 80")).needs_frame);
}
