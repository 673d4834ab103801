/* Which methods may carry probes, and which of them the user wants to see. */
#ifndef TRACE_JAVA_POLICY_H
#define TRACE_JAVA_POLICY_H

#include <stdbool.h>

enum treatment {
    TREAT_PROBE,
    TREAT_OPAQUE,    /* the VM's plumbing: counted, but nothing beneath it is */
    TREAT_INTRINSIC, /* on JDK 8, whose class files do not say so */
    TREAT_SKIP       /* neither probed nor looked into */
};

/* Names are dotted. */
enum treatment treatment_of(const char *class_name, const char *method_name, bool is_jdk_8);

/* Each list holds packages, classes or shell patterns, between commas, colons or spaces. */
bool class_is_shown(const char *class_name, const char *include, const char *exclude);

#endif
