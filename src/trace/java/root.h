/* The root that the user named: which methods it means, and what to say when there are none. */
#ifndef TRACE_JAVA_ROOT_H
#define TRACE_JAVA_ROOT_H

#include "options/options.h"
#include "trace/java/classes.h"

#include <stdio.h>

struct root {
    const struct options *options;
    char class_name[OPTION_TEXT_SIZE], method_name[OPTION_TEXT_SIZE];
    char parameters[OPTION_TEXT_SIZE]; /* from "(" on, with no spaces; or empty */
    bool is_pattern;
    bool class_seen; /* by its whole name. Until then, that may be the end of another's */
};

/* Reads "pkg.Class.method", perhaps with "(int, String)" or "(ILjava/lang/String;)V" after it.
 * `options` must outlive the root. */
void root_parse(struct root *root, const struct options *options);

/* Asks for probes in the class's methods that the root names. Needs the trace's lock, as below. */
void root_look_in(struct root *root, struct vm *vm, struct java_class *class);

/* Whether the root's class is loaded, and yet no method has the root's probes. */
bool root_is_hopeless(const struct root *root);

/* Says why no call was recorded. */
void root_explain(const struct root *root, struct vm *vm, FILE *out);

/* Prints "pkg.Class.method(int,java.lang.String)". */
void print_method(const struct java_method *method, FILE *out);

#endif
