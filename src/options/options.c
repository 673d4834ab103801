#include "options/options.h"

#include "options/event_list.h"
#include "options/file_name.h"
#include "options/option_values.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define ESCAPED ",\\" SPACES
#define MILLISECOND UINT64_C(1000000)
#define HOUR (3600000 * MILLISECOND)

/* BYTES and WAIT are the periods of events. There 0 means each one, as in async-profiler. */
enum value_type { SWITCH, TEXT, COUNT, TIME, READS, BYTES, WAIT };

struct option_row {
    struct option_info info;
    enum value_type type;
    size_t offset, size;
    uint64_t least, most;
    const char *range; /* in words */
};

#define FIELD(name) offsetof(struct options, name), sizeof(((struct options *)0)->name)
#define ANY 0, UINT64_MAX, NULL
#define POSITIVE 1, INT64_MAX, "at least 1"
#define SPAN(least, words) least, 24 * HOUR * 3650, words " to 3650d"
#define SAMPLING (FOR_RECORD | FOR_FUZZ)

/* clang-format off */
static const struct option_row rows[] = {
    {{"file", 'o', "FILE", "the capture to write (default: sigwalk.data)", FOR_RECORD | FOR_TRACE},
     TEXT, FIELD(file), ANY},
    {{"interval", 'i', "TIME", "CPU time between samples (default: 10ms)", SAMPLING},
     TIME, FIELD(interval_ns), LEAST_INTERVAL_NS, HOUR, "from 10us to 1h"},
    {{"event", 'e', "EVENTS", "cpu (the default), wall, nativemem, alloc, lock, cycles...", SAMPLING},
     TEXT, FIELD(event), ANY},
    {{"period", 'c', "N", "events between samples, for a perf event that counts", FOR_RECORD},
     COUNT, FIELD(period), POSITIVE},
    {{"wall", 0, "TIME", "also look at sleeping threads, this often", FOR_RECORD},
     TIME, FIELD(wall_ns), MILLISECOND, HOUR, "from 1ms to 1h"},
    {{"nativemem", 0, "SIZE", "sample malloc, new and mmap this often (-e: 512k)", FOR_RECORD},
     BYTES, FIELD(nativemem_bytes), 0, LONGEST_PERIOD_BYTES, "at most 1g"},
    {{"nativelock", 0, "TIME", "sample waits for pthread locks this often (-e: 1ms)", FOR_RECORD},
     WAIT, FIELD(nativelock_ns), 0, LONGEST_PERIOD_NS, "at most 1h"},
    {{"alloc", 0, "SIZE", "sample Java's allocations this often (-e: 512k)", FOR_RECORD},
     BYTES, FIELD(alloc_bytes), 0, LONGEST_PERIOD_BYTES, "at most 1g"},
    {{"live", 0, NULL, "also show which Java objects survive", FOR_RECORD},
     SWITCH, FIELD(live), ANY},
    {{"lock", 0, "TIME", "sample waits for Java's locks this often (-e: 1ms)", FOR_RECORD},
     WAIT, FIELD(lock_ns), 0, LONGEST_PERIOD_NS, "at most 1h"},
    {{"kernel", 0, NULL, "put the kernel's frames beneath each stack", FOR_RECORD},
     SWITCH, FIELD(kernel), ANY},
    {{"duration", 'd', "TIME", "stop after this long; a bare number is seconds", FOR_RECORD | FOR_TRACE},
     TIME, FIELD(duration_ns), SPAN(MILLISECOND, "from 1ms")},
    {{"delay", 0, "TIME", "wait this long before sampling", FOR_RECORD},
     TIME, FIELD(delay_ns), SPAN(0, "from 0s")},
    {{"loop", 0, "TIME", "start a new file this often; name them with %t or %n", FOR_RECORD},
     TIME, FIELD(loop_ns), SPAN(100 * MILLISECOND, "from 100ms")},
    {{"depth", 0, "N", "the most frames in a stack (default: 8192)", FOR_RECORD},
     COUNT, FIELD(depth), 1, MAX_DEPTH_OPTION, "from 1 to 65535"},
    {{"reads", 0, "HOW", "auto, or probe where seccomp kills for process_vm_readv", FOR_RECORD},
     READS, FIELD(reads), ANY},
    {{"signal", 0, "N", "the signal that timers send (default: a real-time one)", FOR_RECORD},
     COUNT, FIELD(signal), 1, 64, "from 1 to 64"},
    {{"root", 0, "NAME", "the function or pkg.Class.method to trace", FOR_TRACE},
     TEXT, FIELD(root), ANY},
    {{"calls", 0, "N", "stop after this many calls of the root", FOR_TRACE},
     COUNT, FIELD(calls), POSITIVE},
    {{"budget", 0, "N", "native: stop after this many instructions", FOR_TRACE},
     COUNT, FIELD(budget), POSITIVE},
    {{"branches", 0, NULL, "native: also record each branch taken", FOR_TRACE},
     SWITCH, FIELD(branches), ANY},
    {{"include", 0, "PATTERNS", "Java: trace only these packages", FOR_TRACE},
     TEXT, FIELD(include), ANY},
    {{"exclude", 0, "PATTERNS", "Java: leave these packages alone", FOR_TRACE},
     TEXT, FIELD(exclude), ANY},
    {{"seed", 0, "N", "the seed of the mutations", FOR_FUZZ}, COUNT, FIELD(seed), ANY},
    {{"mutations", 0, "N", "mutated walks for each signal", FOR_FUZZ},
     COUNT, FIELD(mutations), POSITIVE},
    {{"format", 0, "FORMAT", NULL, 0}, TEXT, FIELD(format), ANY},
    {{"noruntimes", 0, NULL, NULL, 0}, SWITCH, FIELD(noruntimes), ANY},
    {{"nofree", 0, NULL, NULL, 0}, SWITCH, FIELD(nofree), ANY},
    {{"stop", 0, NULL, NULL, 0}, SWITCH, FIELD(stop), ANY},
    {{"append", 0, NULL, NULL, 0}, SWITCH, FIELD(append), ANY},
    {{"owner", 0, "PID", NULL, 0}, COUNT, FIELD(owner), ANY},
    {{"since", 0, "N", NULL, 0}, COUNT, FIELD(since_ns), 0, INT64_MAX, "below 2^63"},
    {{"collector", 0, "ADDRESS", NULL, 0}, TEXT, FIELD(collector), ANY},
    {{"fuzz", 0, "FOLDER", NULL, 0}, TEXT, FIELD(fuzz), ANY},
};
/* clang-format on */

enum { ROW_COUNT = sizeof rows / sizeof rows[0] };

static const char *const read_methods[] = {[READS_AUTO] = "auto", [READS_PROBE] = "probe"};

/* async-profiler's spellings: theirs, ours, and the value that theirs implies. */
static const char *const synonyms[][3] = {
    {"jstackdepth", "depth", NULL},
    {"timeout", "duration", NULL},
    {"jfr", "format", "jfr"},
    {"flamegraph", "format", "html"},
    {"collapsed", "format", "collapsed"},
    {"output", "file", NULL},
};

/* The rest of async-profiler's, between spaces. */
static const char lacking[] =
    " resume dump check status metrics meminfo list version traces flat tree otlp samples total"
    " chunksize chunktime jfropts jfrsync trace proc"
    " all safemode features log loglevel quiet server fdtransfer filter threads sched cstack clock"
    " alluser allkernel simple dot norm sig ann lib mcache begin end nostop ttsp title minwidth"
    " reverse inverted nobatch record-cpu target-cpu memlimit ";

static bool async_profiler_has(const char *name)
{
    char word[32];
    return snprintf(word, sizeof word, " %s ", name) < (int)sizeof word && strstr(lacking, word);
}

const struct option_info *option_at(enum option_use use, size_t index)
{
    for (size_t i = 0; i < ROW_COUNT; i++)
        if ((rows[i].info.uses & use) && index-- == 0)
            return &rows[i].info;
    return NULL;
}

void options_init(struct options *options)
{
    *options = (struct options){.file = "sigwalk.data", .depth = 8192};
}

static bool set_number(const struct option_row *row, uint64_t *field, const char *value,
                       char error[OPTION_ERROR_SIZE])
{
    uint64_t number = 0;
    char problem[OPTION_ERROR_SIZE];
    bool is_time = row->type == TIME || (row->type == WAIT && !parse_count(value, &number));
    if (row->type == BYTES && !parse_size(value, &number))
        return option_error(error, "%s: '%.80s' is not a size: give one such as 4096, 512k or 2m",
                            row->info.name, value);
    if (is_time && !parse_duration(value, &number, problem))
        return option_error(error, "%s: %s", row->info.name, problem);
    if (row->type == COUNT && !parse_count(value, &number))
        return option_error(error, "%s: '%.80s' is not a whole number", row->info.name, value);
    if (number < row->least || number > row->most)
        return option_error(error, "%s must be %s, not '%.80s'", row->info.name, row->range, value);
    *field = number == 0 && (row->type == BYTES || row->type == WAIT) ? 1 : number;
    return true;
}

static bool set_row(struct options *options, const struct option_row *row, const char *value,
                    char error[OPTION_ERROR_SIZE])
{
    const char *name = row->info.name;
    void *field = (char *)options + row->offset;
    if (row->type == SWITCH) {
        *(bool *)field = true;
        return !value || option_error(error, "%s takes no value", name);
    }
    if (!value || !*value)
        return option_error(error, "%s needs a value, as in %s=%s", name, name, row->info.argument);
    if (field == options->event)
        return event_list_add(options, value, error);
    if (row->type == TEXT)
        return (size_t)snprintf(field, row->size, "%s", value) < row->size ||
               option_error(error, "%s is longer than %zu bytes", name, row->size - 1);
    if (row->type != READS)
        return set_number(row, field, value, error);
    options->reads = strcasecmp(value, read_methods[READS_PROBE]) == 0 ? READS_PROBE : READS_AUTO;
    return strcasecmp(value, read_methods[options->reads]) == 0 ||
           option_error(error, "reads must be auto or probe, not '%.80s'", value);
}

static bool refuse_unknown(const char *name, char error[OPTION_ERROR_SIZE])
{
    if (async_profiler_has(name))
        return option_error(error, "'%s' is an option of async-profiler that sigwalk lacks", name);
    return option_error(error,
                        "unknown option '%.60s'; the options are file, interval, event, period, "
                        "wall, nativemem, nativelock, alloc, live, lock, duration, delay, loop, "
                        "kernel, depth, reads, signal and format",
                        name);
}

bool options_set(struct options *options, const char *name, const char *value,
                 char error[OPTION_ERROR_SIZE])
{
    uint64_t number;
    char seconds[32];
    if (strcasecmp(name, "start") == 0 && !value)
        return true;
    /* So a list needs no escapes in a string: event=cpu,alloc,lock. */
    if (!value && is_event_name(name))
        return event_list_add(options, name, error);
    if (strcasecmp(name, "interval") == 0 && value && parse_size(value, &number)) {
        options->interval_as_bytes = number;
        if (number && !parse_count(value, &number) && !parse_duration(value, &number, error))
            return true;
    }
    /* As in async-profiler, a bare interval is in the event's own unit, and a duration in seconds.
     */
    if (strcasecmp(name, "interval") == 0 && value && parse_count(value, &number) && number > 0)
        name = "period";
    if ((strcasecmp(name, "timeout") == 0 || strcasecmp(name, "duration") == 0) && value &&
        parse_count(value, &number)) {
        snprintf(seconds, sizeof seconds, "%" PRIu64 "s", number);
        value = seconds;
    }
    for (size_t i = 0; i < sizeof synonyms / sizeof synonyms[0]; i++) {
        if (strcasecmp(name, synonyms[i][0]) == 0 && !(synonyms[i][2] && value)) {
            name = synonyms[i][1];
            value = value ? value : synonyms[i][2];
        }
    }
    for (size_t i = 0; i < ROW_COUNT; i++)
        if (strcasecmp(name, rows[i].info.name) == 0)
            return set_row(options, &rows[i], value, error);
    return refuse_unknown(name, error);
}

/* Copies up to one of `ends`, less the white space around it. NULL if it does not fit. */
static const char *copy_field(const char *text, const char *ends, char field[PATH_MAX])
{
    size_t size = 0, kept = 0;
    for (text += strspn(text, SPACES); *text && !strchr(ends, *text); text++) {
        bool is_escaped = text[0] == '\\' && text[1] && strchr(ESCAPED, text[1]);
        if (size == PATH_MAX - 1)
            return NULL;
        text += is_escaped;
        field[size++] = *text;
        if (is_escaped || !strchr(SPACES, *text))
            kept = size;
    }
    field[kept] = '\0';
    return text;
}

bool options_parse(struct options *options, const char *text, char error[OPTION_ERROR_SIZE])
{
    for (; *text; text += *text == ',') {
        char name[PATH_MAX], value[PATH_MAX];
        text = copy_field(text, "=,", name);
        bool has_value = text && *text == '=';
        if (has_value)
            text = copy_field(text + 1, ",", value);
        if (!text)
            return option_error(error, "an option is longer than %d bytes", PATH_MAX - 1);
        if ((*name || has_value) && !options_set(options, name, has_value ? value : NULL, error))
            return false;
    }
    return true;
}

static bool can_be_caught_harmlessly(int signo)
{
    return signo == SIGPROF || signo == SIGVTALRM || signo == SIGALRM || signo == SIGUSR1 ||
           signo == SIGUSR2 || signo == SIGURG || signo == SIGSTKFLT || signo == SIGPWR ||
           (signo >= SIGRTMIN && signo <= SIGRTMAX);
}

bool options_check(struct options *options, char error[OPTION_ERROR_SIZE])
{
    if (!event_list_settle(options, error))
        return false;
    if (options->signal && !can_be_caught_harmlessly((int)options->signal))
        return option_error(error, "signal %d has another use; take %d (SIGPROF), or %d to %d",
                            (int)options->signal, SIGPROF, SIGRTMIN, SIGRTMAX);
    if (options->loop_ns && options->loop_ns < 1000 * MILLISECOND &&
        pattern_has(options->file, "t") && !pattern_has(options->file, "n"))
        return option_error(error,
                            "%%t counts seconds: a loop under 1s needs %%n in the file name");
    if (options->format[0] && !options_report_format(options))
        return option_error(error,
                            "format must be html, jfr, pprof, collapsed, text or tree, not '%.60s'",
                            options->format);
    return true;
}

const char *options_report_format(const struct options *options)
{
    static const char *const formats[][2] = {
        {"html", ".html"},        {"html", ".htm"},       {"jfr", ".jfr"},
        {"pprof", ".pprof"},      {"pprof", ".pb.gz"},    {"collapsed", ".collapsed"},
        {"collapsed", ".folded"}, {"pprof", ".pprof.gz"}, {"pprof", ".pb"},
        {"pprof", ".prof"},       {"text", ".txt"},       {"text", ".text"},
        {"tree", ".tree"},
    };
    size_t length = strlen(options->file);
    for (size_t i = 0; i < sizeof formats / sizeof formats[0]; i++) {
        size_t suffix = strlen(formats[i][1]);
        if (options->format[0]
                ? strcasecmp(options->format, formats[i][0]) == 0
                : length > suffix && !strcasecmp(options->file + length - suffix, formats[i][1]))
            return formats[i][0];
    }
    return NULL;
}

static char *format_row(char *out, const struct option_row *row, const void *field)
{
    out = stpcpy(out, row->info.name);
    if (row->type == TEXT) {
        *out++ = '=';
        for (const char *c = field; *c; *out++ = *c++)
            if (strchr(ESCAPED, *c))
                *out++ = '\\';
    } else if (row->type == READS) {
        out += sprintf(out, "=%s", read_methods[*(const enum read_method *)field]);
    } else if (row->type != SWITCH) {
        out +=
            sprintf(out, "=%" PRIu64 "%s", *(const uint64_t *)field, row->type == TIME ? "ns" : "");
    }
    return out;
}

_Static_assert(2 * sizeof(struct options) + ROW_COUNT * 40 < OPTIONS_STRING_SIZE,
               "every option fits, with each byte escaped");

void options_format(const struct options *options, char text[OPTIONS_STRING_SIZE])
{
    struct options defaults;
    options_init(&defaults);
    char *out = text;
    for (const struct option_row *row = rows; row < rows + ROW_COUNT; row++) {
        const char *field = (const char *)options + row->offset;
        const char *usual = (const char *)&defaults + row->offset;
        if ((row->type == TEXT ? strcmp(field, usual) : memcmp(field, usual, row->size)) == 0)
            continue;
        if (out != text)
            *out++ = ',';
        out = format_row(out, row, field);
    }
    *out = '\0';
}
