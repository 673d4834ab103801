/* Recognises CPython in a module. */
#ifndef RUNTIMES_CPYTHON_HANDLER_DETECT_H
#define RUNTIMES_CPYTHON_HANDLER_DETECT_H

#include "runtimes/cpython/handler/layout.h"

/* The confirmed layout of the interpreter in this module, or NULL. */
const struct python_layout *layout_of_module(uint32_t module);

#endif
