/* libsigwalk-reader: opens a capture and iterates over its named stacks. It needs nothing from
 * libsigwalk, and is meant for tools, not for the profiled process: it uses elfutils and GLib,
 * and ends the process if memory runs out.
 *
 * No call is signal-safe. A reader may be used by one thread at a time; separate readers are
 * independent. The reader owns all that it returns. Strings are never NULL, are valid UTF-8 with
 * no control characters, and last until sigwalk_reader_close(). */
#ifndef SIGWALK_READER_H
#define SIGWALK_READER_H

#include <sigwalk/sampler.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sigwalk_capture_reader;

struct sigwalk_named_frame {
    size_t size;
    const char *function; /* main, ns::Type::method, java.util.HashMap.get or libz.so.1+0x3a10 */
    const char *module;   /* the ELF file's path, or empty */
    const char *file;     /* the source file, or empty */
    uint64_t address;     /* in the ELF file, within the running instruction or the call; or 0 */
    uint32_t line;        /* or 0 */
    int32_t position;     /* a method's bytecode index, or -1 */
    enum sigwalk_frame_kind kind; /* SIGWALK_FRAME_INLINED for inlined native functions too */
    uint32_t flags;               /* SIGWALK_FRAME_GUESSED or 0 */
    /* The plug-in that named the frame, such as "HotSpot"; empty for native code and for a method
     * with no name. Release 0.1 lacks this field: check `size`. */
    const char *runtime;
};

/* All the samples that have the same frames, addresses, thread, labels and metric. */
struct sigwalk_named_stack {
    size_t size;
    enum sigwalk_sample_kind kind;
    const char *metric; /* "cpu", "off-cpu", a perf event's name, "calls", "instructions", "time" */
    const char *unit;   /* "nanoseconds", "count", "bytes", or any other that the capture names */
    uint64_t weight;
    uint64_t samples;
    int32_t pid, tid;
    const char *process_name, *thread_name;
    const char *const *labels;                       /* key, value, key, value... */
    size_t label_count;                              /* of pairs */
    const struct sigwalk_named_frame *const *frames; /* leaf first */
    size_t frame_count;
    const char *truncation; /* why the walk stopped early, such as "no_cfi"; else empty */
};

/* Reads a capture and names its frames. Returns 0, -EINVAL for a null argument, -EBADMSG for a
 * file that is empty, foreign or too new, or the error from opening it. On failure, *reader is
 * NULL and `error`, unless it is NULL, holds a line for the user. */
SIGWALK_API int sigwalk_reader_open(const char *path, struct sigwalk_capture_reader **reader,
                                    char *error, size_t error_size);

/* The next stack, or NULL past the last. It and its frames last until the next call. */
SIGWALK_API const struct sigwalk_named_stack *
sigwalk_reader_next(struct sigwalk_capture_reader *reader);

/* Goes back to the first stack. */
SIGWALK_API void sigwalk_reader_rewind(struct sigwalk_capture_reader *reader);

/* The warning at `index`, such as that a part was damaged or a binary is missing; NULL past the
 * last. */
SIGWALK_API const char *sigwalk_reader_warning(const struct sigwalk_capture_reader *reader,
                                               size_t index);

/* Frees the reader. NULL is allowed, as it is in every call that takes an open reader. */
SIGWALK_API void sigwalk_reader_close(struct sigwalk_capture_reader *reader);

#ifdef __cplusplus
}
#endif

#endif
