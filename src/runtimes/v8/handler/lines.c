/* A script has a table of its lines only once something has asked for one, so we count them. */
#include "os/handler/hash.h"
#include "runtimes/v8/handler/text.h"

#include <string.h>

enum { BLOCK = 2048, BLOCK_WORK = BLOCK / 8, CHECKPOINTS = 1 << 16, COUNT_BITS = 24 };

/* How many lines end before a block of a script's source, below the top bits of their hash. */
static _Atomic uint64_t checkpoints[CHECKPOINTS];

/* The blocks of a script are neighbours, so that few pages are touched. */
static _Atomic uint64_t *checkpoint_of(uint64_t key, uint32_t block)
{
    return &checkpoints[(key + block) % CHECKPOINTS];
}

static uint64_t tag_of(uint64_t key, uint32_t block)
{
    return hash_step(key, block) >> COUNT_BITS;
}

/* A block, and the character after it. */
union block {
    uint8_t narrow[BLOCK + 1];
    uint16_t wide[BLOCK + 1];
};

/* These loops have a fixed length and no branch, so that the compiler makes vector code. */

static uint32_t count_narrow(const uint8_t *text)
{
    int32_t count = 0;
    for (size_t i = 0; i < BLOCK; i++)
        count += (text[i] == '\n') | ((text[i] == '\r') & (text[i + 1] != '\n'));
    return (uint32_t)count;
}

static uint32_t count_wide(const uint16_t *text)
{
    enum { PARAGRAPH_SEPARATOR = 0x2029 }; /* and before it, the line separator */
    int32_t count = 0;
    for (size_t i = 0; i < BLOCK; i++)
        count += (text[i] == '\n') | ((text[i] == '\r') & (text[i + 1] != '\n')) |
                 ((text[i] | 1) == PARAGRAPH_SEPARATOR);
    return (uint32_t)count;
}

/* Adds the lines that end in a block, before `position`. */
static bool count_block(struct v8_view *view, struct v8_characters source, uint32_t block,
                        uint32_t position, uint32_t *lines)
{
    if (position == block * BLOCK)
        return true;
    union block text;
    uint32_t start = block * BLOCK;
    size_t size = (position - start > BLOCK ? BLOCK + 1 : position - start) * source.width;
    memset((char *)&text + size, 0, (BLOCK + 1) * source.width - size);
    if (!v8_spend(view, BLOCK_WORK) ||
        !sigwalk_read(view->walk, source.address + (uint64_t)start * source.width, &text, size))
        return false;
    *lines += source.width == 1 ? count_narrow(text.narrow) : count_wide(text.wide);
    return true;
}

uint32_t v8_line_at(struct v8_view *view, uint64_t script, uint32_t position)
{
    struct v8_characters source;
    uint64_t id = v8_word(view, script + SCRIPT_ID);
    int64_t first_line = (int64_t)smi_of(v8_word(view, script + SCRIPT_LINE_OFFSET)) + 1;
    if (!v8_characters_of(view, v8_word(view, script + SCRIPT_SOURCE), &source) ||
        position > source.count)
        return 0;
    /* What is noted in a walk over a copy must serve that walk alone. */
    static _Atomic uint64_t last_salt;
    if (!view->salt && !sigwalk_walk_is_live(view->walk))
        view->salt = ++last_salt;
    uint64_t key =
        hash_step(hash_step(hash_step(hash_step(0, view->salt), script), id), source.count);
    uint32_t last = position ? (position - 1) / BLOCK : 0, block = last, lines = 0;
    for (; block; block--) {
        uint64_t known = atomic_load_explicit(checkpoint_of(key, block), memory_order_relaxed);
        if (known >> COUNT_BITS == tag_of(key, block)) {
            lines = known % (1 << COUNT_BITS);
            break;
        }
    }
    for (; block <= last; block++) {
        if (block && !(lines >> COUNT_BITS))
            atomic_store_explicit(checkpoint_of(key, block),
                                  tag_of(key, block) << COUNT_BITS | lines, memory_order_relaxed);
        if (!count_block(view, source, block, position, &lines))
            return 0;
    }
    return first_line + lines > 0 ? (uint32_t)(first_line + lines) : 0;
}
