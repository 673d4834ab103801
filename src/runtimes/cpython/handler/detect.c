#include "runtimes/cpython/handler/detect.h"

#include "runtimes/cpython/handler/plugin.h"
#include "walk_reader.h"

#include <stdatomic.h>
#include <string.h>

enum { MAX_INTERPRETERS = 64, MAX_COLD_PARTS = 8, WARNING_SIZE = 256 };

/* A process may load several, or one several times. `module` is written last. */
static struct {
    _Atomic uint32_t module;
    struct python_layout layout;
} interpreters[MAX_INTERPRETERS];
static _Atomic uint32_t interpreter_count;

const struct python_layout *layout_of_module(uint32_t module)
{
    for (size_t i = 0; i < MAX_INTERPRETERS; i++)
        if (interpreters[i].module == module)
            return &interpreters[i].layout;
    return NULL;
}

static bool publish(uint32_t module, const struct python_layout *layout)
{
    if (layout_of_module(module))
        return true;
    uint32_t index = interpreter_count++;
    if (index >= MAX_INTERPRETERS)
        return false;
    interpreters[index].layout = *layout;
    interpreters[index].module = module;
    return true;
}

/* PY_VERSION_HEX, or 0 if it is older than 3.7. Before 3.11 exported it, each minor version is
 * known by a function that it added. */
static uint32_t find_version(struct sigwalk_walk *walk, uint32_t module)
{
    static const struct {
        char symbol[20];
        uint32_t version;
    } additions[] = {{"PyIter_Send", 0x030a0000},
                     {"PyFrame_GetBack", 0x03090000},
                     {"PyConfig_Clear", 0x03080000},
                     {"PyContext_New", 0x03070000}};
    struct sigwalk_range symbol;
    uint64_t version;
    if (sigwalk_find_symbol(walk, module, "Py_Version", &symbol) &&
        sigwalk_read_word(walk, symbol.start, &version))
        return (uint32_t)version;
    for (size_t i = 0; i < sizeof additions / sizeof *additions; i++)
        if (sigwalk_find_symbol(walk, module, additions[i].symbol, &symbol))
            return additions[i].version;
    return 0;
}

static void append(char warning[WARNING_SIZE], const char *text)
{
    size_t length = strlen(warning);
    while (*text && length < WARNING_SIZE - 1)
        warning[length++] = *text++;
    warning[length] = '\0';
}

static void append_number(char warning[WARNING_SIZE], uint8_t number)
{
    char digits[] = {(char)('0' + number / 100), (char)('0' + number / 10 % 10),
                     (char)('0' + number % 10), '\0'};
    append(warning, digits + (number < 100) + (number < 10));
}

static void warn(uint32_t module, uint32_t version, const char *problem)
{
    char warning[WARNING_SIZE] = "Python ";
    const char *path = sigwalk_module_get(module)->path;
    if (version) {
        append_number(warning, (uint8_t)(version >> 24));
        append(warning, ".");
        append_number(warning, (uint8_t)(version >> 16));
    } else {
        append(warning, "3.6 or older");
    }
    append(warning, " is shown as native code only, because ");
    append(warning, problem);
    append(warning, *path ? ": " : "");
    append(warning, path);
    sigwalk_runtime_warn(warning);
}

static bool any_holds(const struct sigwalk_range *parts, size_t count, uint64_t pc)
{
    for (size_t i = 0; i < count; i++)
        if (pc >= parts[i].start && pc < parts[i].end)
            return true;
    return false;
}

/* Compilers move the rare paths of the eval loop elsewhere, where a stripped file has no name for
 * them. Only such a part, or the PLT, is entered by a jump into its middle. */
static void watch_eval_loop(struct sigwalk_walk *walk, struct sigwalk_range named)
{
    struct cpu_reader code = reader_of_walk(walk);
    struct sigwalk_range parts[1 + MAX_COLD_PARTS] = {named}, part;
    size_t count = 1;
    struct cpu_jump jump;
    for (size_t i = 0; i < count; i++) {
        for (uint64_t pc = parts[i].start; pc < parts[i].end && cpu_decode_jump(&code, pc, &jump);
             pc += jump.length) {
            if (jump.target && count <= MAX_COLD_PARTS && !any_holds(parts, count, jump.target) &&
                sigwalk_find_code(walk, jump.target, &part) && part.start != jump.target &&
                !cpu_stub_destination(&code, jump.target))
                parts[count++] = part;
        }
    }
    for (size_t i = 0; i < count; i++)
        sigwalk_watch_code(walk, parts[i]);
}

bool cpython_inspect(void *unused, struct sigwalk_walk *walk, uint32_t module)
{
    (void)unused;
    struct sigwalk_range eval_loop;
    struct python_layout layout;
    /* Every version has this one. */
    if (!sigwalk_find_symbol(walk, module, "PyEval_EvalCode", &eval_loop))
        return true;
    uint32_t version = find_version(walk, module);
    const char *problem = layout_load(walk, module, version, &layout);
    if (!problem && !sigwalk_find_symbol(walk, module, "_PyEval_EvalFrameDefault", &eval_loop))
        problem = "it does not export _PyEval_EvalFrameDefault";
    if (!problem && !publish(module, &layout))
        problem = "the process has loaded too many interpreters";
    if (problem)
        warn(module, version, problem);
    else
        watch_eval_loop(walk, eval_loop);
    return true;
}
