/* Adds calls to SigwalkProbe to chosen methods of a class file. It trusts nothing in the file. */
#ifndef TRACE_JAVA_CLASSFILE_REWRITE_H
#define TRACE_JAVA_CLASSFILE_REWRITE_H

#include "trace/java/classfile/pool.h"

#define PROBE_CLASS "java/lang/SigwalkProbe"

enum rewrite_result {
    REWRITE_DONE,
    REWRITE_INTRINSIC, /* the compilers would replace the method, probes and all */
    REWRITE_TOO_LARGE,
    REWRITE_ODD_CONSTRUCTOR, /* more than one path through it calls super() or this() */
    REWRITE_MALFORMED
};

struct probe_choice {
    int32_t id; /* what the method passes to its entry probe; 0 to leave it alone */
    bool root;
};

struct rewrite_plan {
    struct probe_choice (*choose)(void *data, struct text name, struct text descriptor);
    /* Called for each chosen method that has to be left as it is. */
    void (*refuse)(void *data, int32_t id, enum rewrite_result why);
    void *data;
};

/* Appends the new class to `out`, which is worthless unless this returns REWRITE_DONE. */
enum rewrite_result rewrite_class(const uint8_t *bytes, size_t size,
                                  const struct rewrite_plan *plan, struct byte_writer *out);

#endif
