/* The symboliser in libsigwalk-reader: from a module and an address to functions, source lines and
 * inlined frames. It finds files and debug files as `sigwalk report` does, but never uses the
 * network.
 *
 * It may be used in the profiled process, as in the sample callback, but not in a signal handler:
 * it allocates, reads files, and ends the process if memory runs out. A symboliser may be used by
 * one thread at a time; separate ones are independent. It owns all that it returns, which lasts
 * until sigwalk_symbolizer_close(). Strings are never NULL, and are valid UTF-8 with no control
 * characters. */
#ifndef SIGWALK_SYMBOLIZER_H
#define SIGWALK_SYMBOLIZER_H

#include <sigwalk/reader.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sigwalk_symbolizer;

/* Makes a symboliser. It keeps each file that it has read open, and remembers each answer. */
SIGWALK_API struct sigwalk_symbolizer *sigwalk_symbolizer_open(void);

/* Names the code at an address. `module` is what sigwalk_module_get() gives for a native frame, and
 * `pc` and `flags` are that frame's. The pc is taken for a return address unless the flags have
 * SIGWALK_FRAME_INTERRUPTED.
 *
 * Sets *frames to the functions there: any inlined ones, innermost first, and then the one that
 * holds them. Code with no name, or whose file is gone or has another build id by now, is called
 * FILE+0xOFFSET. Returns how many there are, which is at least 1; -EINVAL for a null or too small
 * argument; or -ERANGE for a pc outside the module. */
SIGWALK_API int sigwalk_symbolize(struct sigwalk_symbolizer *symbolizer,
                                  const struct sigwalk_module *module, uint64_t pc, uint32_t flags,
                                  const struct sigwalk_named_frame *const **frames);

/* Gives the warning at `index`, such as that a file is missing, or NULL past the last. */
SIGWALK_API const char *sigwalk_symbolizer_warning(const struct sigwalk_symbolizer *symbolizer,
                                                   size_t index);

/* Frees a symboliser, and closes its files. NULL is allowed. */
SIGWALK_API void sigwalk_symbolizer_close(struct sigwalk_symbolizer *symbolizer);

#ifdef __cplusplus
}
#endif

#endif
