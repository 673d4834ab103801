/* Frames, stop reasons, and the modules and names that frames refer to. */
#ifndef SIGWALK_FRAME_H
#define SIGWALK_FRAME_H

#include <stddef.h>
#include <stdint.h>

#define SIGWALK_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Captures store these numbers. */
enum sigwalk_frame_kind {
    SIGWALK_FRAME_NATIVE = 0,      /* machine code; `module` is 0 when no ELF file holds it */
    SIGWALK_FRAME_STUB = 1,        /* code that a runtime generated for its own use */
    SIGWALK_FRAME_INTERPRETED = 2, /* a method in an interpreter */
    SIGWALK_FRAME_BASELINE = 3,    /* a method from a quick compiler, such as C1 */
    SIGWALK_FRAME_OPTIMIZED = 4,   /* a method from an optimising compiler, such as C2 */
    SIGWALK_FRAME_INLINED = 5      /* a method compiled into the next frame towards the root */
};

enum sigwalk_frame_flag {
    SIGWALK_FRAME_INTERRUPTED = 1, /* `pc` is the next instruction to run, not a return address */
    SIGWALK_FRAME_GUESSED = 2      /* found by a guess, or frames before it may be missing */
};

/* Arrays of frames travel with the size of one element, so that this can grow. */
struct sigwalk_frame {
    uint64_t pc;
    union {
        uint32_t module; /* SIGWALK_FRAME_NATIVE: see sigwalk_module_get() */
        uint32_t name;   /* other kinds: see sigwalk_name_get() */
    };
    int32_t position; /* methods: the bytecode index, or -1 */
    uint32_t line;    /* methods: the source line, or 0 */
    uint8_t kind;     /* enum sigwalk_frame_kind */
    uint8_t flags;    /* enum sigwalk_frame_flag */
    union {
        uint16_t runtime;  /* set by the walker: see sigwalk_runtime_name(). 0 in native frames */
        uint16_t reserved; /* its name in release 0.1 */
    };
};

/* The name of the runtime plug-in with this id, such as "HotSpot", or NULL. It stays valid for
 * ever. Any thread; signal-safe. */
SIGWALK_API const char *sigwalk_runtime_name(uint32_t id);

/* Why a walk ended. Every value but the first means a truncated stack. */
enum sigwalk_reason {
    SIGWALK_STOP_ROOT = 0,
    SIGWALK_STOP_DEPTH_LIMIT,
    SIGWALK_STOP_WORK_LIMIT,   /* the budget of DWARF operations or steps ran out */
    SIGWALK_STOP_UNKNOWN_CODE, /* neither a module nor a runtime owns the pc */
    SIGWALK_STOP_NO_CFI,
    SIGWALK_STOP_BAD_CFI,
    SIGWALK_STOP_UNKNOWN_REGISTER,
    SIGWALK_STOP_UNREADABLE,
    SIGWALK_STOP_NO_PROGRESS, /* the stack pointer fell, or a step changed nothing */
    SIGWALK_STOP_NO_ANCHOR,
    SIGWALK_STOP_ANCHOR_MISALIGNED,
    SIGWALK_STOP_ANCHOR_OFF_STACK,
    SIGWALK_STOP_ANCHOR_BELOW_CURSOR,
    SIGWALK_STOP_ANCHOR_BAD_PC,
    SIGWALK_STOP_ANCHOR_BAD_FRAME,
    SIGWALK_STOP_NO_RUNTIME_THREAD,
    SIGWALK_STOP_BAD_RUNTIME_CODE,
    SIGWALK_STOP_BAD_RUNTIME_FRAME,
    SIGWALK_STOP_BAD_METHOD,
    SIGWALK_STOP_UNKNOWN_STUB_FRAME,
    SIGWALK_STOP_DEOPTIMIZING,
    SIGWALK_STOP_FROZEN_FRAMES, /* older frames of a virtual thread could not be read safely */
    SIGWALK_STOP_BAD_PLUGIN     /* a runtime plug-in gave back an invalid frame or result */
};

/* A short name for a stop reason, such as "no_cfi". It is valid for ever. Any thread; signal-safe.
 */
SIGWALK_API const char *sigwalk_stop_name(enum sigwalk_reason stop);

/* An ELF file as it was loaded when a walk met it. */
struct sigwalk_module {
    size_t size;
    const char *loader_name; /* release 0.1's `path`: the same, but empty for the calling program */
    const uint8_t *build_id;
    size_t build_id_size; /* 0 when the file has none */
    uint64_t bias;        /* pc - bias is the address within the ELF file */
    uint64_t start, end;  /* the mapped range */
    const char *path; /* of the file; a library's is as the loader has it, so possibly relative */
};

/* The module with this id, or NULL. The library owns it, and it stays valid and unchanged even
 * after the module is unloaded. Any thread; signal-safe. */
SIGWALK_API const struct sigwalk_module *sigwalk_module_get(uint32_t id);

/* The name of a method or stub, shown as "holder.method", or "method" when holder is empty. */
struct sigwalk_name {
    size_t size;
    const char *holder;    /* such as "java.util.HashMap" */
    const char *method;    /* such as "get" */
    const char *signature; /* in the runtime's own notation */
    const char *file;      /* the source file */
};

/* The name with this id, or NULL. Its strings are UTF-8 and never NULL. The library owns it, and
 * it stays valid for ever. Any thread; signal-safe. */
SIGWALK_API const struct sigwalk_name *sigwalk_name_get(uint32_t id);

#ifdef __cplusplus
}
#endif

#endif
