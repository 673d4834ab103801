/* The name, file and line of a function. */
#include "os/handler/hash.h"
#include "runtimes/v8/handler/site.h"
#include "runtimes/v8/handler/text.h"

#include <string.h>

enum { NAME_SIZE = 256, FILE_SIZE = 512 };

uint64_t v8_shared_of(const struct v8_view *view, uint64_t function)
{
    uint64_t field = untagged(function) + view->layout->function_shared;
    return is_pointer(function) ? v8_typed(view, v8_word(view, field), view->types->shared) : 0;
}

uint64_t v8_script_of(const struct v8_view *view, uint64_t shared)
{
    enum { DEBUG_INFO_SCRIPT = 24, TYPE_WASM = 3 };
    struct v8_object held = v8_object_of(view, v8_field(view, shared, view->layout->shared_script));
    /* In Node 20, a debugger or a coverage tool puts its own record in between. */
    if (held.type == view->types->debug_info)
        held = v8_object_of(view, v8_word(view, held.address + DEBUG_INFO_SCRIPT));
    return held.type == view->types->script &&
                   smi_of(v8_word(view, held.address + SCRIPT_TYPE)) != TYPE_WASM
               ? held.address
               : 0;
}

struct declaration {
    uint64_t name, inferred_name; /* values, which need not be strings */
    int32_t position;
};

static struct declaration declaration_of(const struct v8_view *view, uint64_t shared)
{
    enum { LOCAL_COUNT = 2, LOCALS_WITH_A_TABLE = 75 };
    const struct v8_layout *layout = view->layout;
    uint64_t name = v8_word(view, shared + layout->shared_name);
    uint64_t scope = v8_typed(view, name, view->types->scope_info), slots = scope + V8_WORD;
    if (!scope)
        return (struct declaration){name, 0, NO_POSITION};
    /* Each local has a name and a description, but with many, one table holds all the names. */
    uint64_t locals = v8_word(view, slots + LOCAL_COUNT * V8_WORD) >> 32;
    uint64_t names = slots + V8_WORD * (layout->scope_first_local + locals +
                                        (locals < LOCALS_WITH_A_TABLE ? locals : 1));
    uint64_t inferred = v8_word(view, names + 2 * V8_WORD);
    uint64_t start = layout->scope_start_position
                         ? v8_word(view, slots + layout->scope_start_position * V8_WORD)
                     : is_smi(inferred) ? inferred
                                        : v8_word(view, names + 3 * V8_WORD);
    return (struct declaration){v8_word(view, names), inferred,
                                is_smi(start) ? smi_of(start) : NO_POSITION};
}

/* Gives empty text for a value that is no string. */
static bool read_if_string(struct v8_view *view, uint64_t value, char *text, size_t size)
{
    struct v8_object object = v8_object_of(view, value);
    *text = '\0';
    return is_string(object) ? v8_text_read(view, value, text, size)
                             : is_smi(value) || object.address;
}

/* The line tells those of one file apart. */
static void name_by_line(char *text, uint32_t line)
{
    static const char start[] = "<anonymous:";
    size_t end = sizeof start - 2;
    memcpy(text, start, sizeof start);
    for (uint32_t rest = line; rest; rest /= 10)
        end += rest == line ? 2 : 1;
    memcpy(text + end, ">", sizeof ">");
    for (; line; line /= 10)
        text[--end] = (char)('0' + line % 10);
}

static int hex_digit(char digit)
{
    char lower = (char)(digit | 0x20);
    return digit >= '0' && digit <= '9'   ? digit - '0'
           : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10
                                          : -1;
}

/* An ES module is named by its URL. */
static void path_from_url(char *file)
{
    static const char scheme[] = "file://";
    for (size_t i = 0; i < sizeof scheme - 1; i++)
        if (file[i] != scheme[i])
            return;
    const char *next = file + sizeof scheme - 1;
    for (; *next && *next != '?' && *next != '#'; file++) {
        bool is_escape = *next == '%' && hex_digit(next[1]) >= 0 && hex_digit(next[2]) >= 0;
        *file = (char)(is_escape ? hex_digit(next[1]) * 16 + hex_digit(next[2]) : *next);
        next += is_escape ? 3 : 1;
    }
    *file = '\0';
}

static bool read_name(struct v8_view *view, uint64_t shared, uint64_t script, uint32_t *id)
{
    char method[NAME_SIZE], file[FILE_SIZE];
    struct declaration declared = declaration_of(view, shared);
    if (!read_if_string(view, declared.name, method, sizeof method) ||
        (!*method && !read_if_string(view, declared.inferred_name, method, sizeof method)) ||
        !read_if_string(view, v8_word(view, script + SCRIPT_NAME), file, sizeof file))
        return false;
    if (!*method)
        name_by_line(method, v8_line_at(view, script, (uint32_t)declared.position));
    path_from_url(file);
    struct sigwalk_name name = {.size = sizeof name, .method = method, .file = file};
    *id = sigwalk_name_intern(&name);
    return v8_spend(view, 0);
}

bool v8_scope_read(struct v8_view *view, uint64_t shared, int32_t position, struct v8_scope *scope)
{
    enum { SCOPE_WORK = 512, NAME_KEY = 100, LINE_KEY };
    struct shared_tail tail;
    if (!shared || !v8_spend(view, SCOPE_WORK) ||
        !sigwalk_read(view->walk, shared + view->layout->shared_script, &tail, sizeof tail))
        return false;
    uint64_t script = v8_script_of(view, shared);
    if (!script)
        return false;
    uint64_t identity = v8_identity(&tail, v8_word(view, script + SCRIPT_ID));
    uint64_t name_key = hash_step(identity, NAME_KEY);
    uint64_t line_key = hash_step(hash_step(identity, LINE_KEY), (uint64_t)position);
    struct v8_site site;
    if (!v8_cache_load(view, line_key, &site)) {
        if (!v8_cache_load(view, name_key, &site)) {
            site.kind = site.scopes[0].line = 0;
            site.count = 1;
            if (!read_name(view, shared, script, &site.scopes[0].name))
                return false;
            v8_cache_store(view, name_key, &site);
        }
        site.scopes[0].line = position < 0 ? 0 : v8_line_at(view, script, (uint32_t)position);
        if (!v8_spend(view, 0))
            return false;
        v8_cache_store(view, line_key, &site);
    }
    *scope = site.scopes[0];
    return true;
}
