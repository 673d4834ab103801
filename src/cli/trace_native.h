/* The command's half of a native trace. */
#ifndef CLI_TRACE_NATIVE_H
#define CLI_TRACE_NATIVE_H

#include "options/options.h"

bool root_names_file(const char *root);

/* Turns `options->root`, which is FUNCTION, FILE:FUNCTION or FILE:0xADDRESS, into the form that the
 * agent takes. With no FILE it searches the program and the libraries that it links. A name that
 * `java` lacks is taken for a method. Complains, or returns true. */
bool resolve_native_root(const char *program, struct options *options);

/* Turns a bare method name into the pattern for that method of any Java class. Complains, or
 * returns true. */
bool set_method_of_any_class(struct options *options);

#endif
