/* Finds calls, and gives them to reach_call(). Needs the trace's lock. */
#ifndef TRACE_JAVA_CALLS_H
#define TRACE_JAVA_CALLS_H

#include "trace/java/classes.h"

/* Those in a method's bytecode. Returns whether any is indirect. */
bool note_calls(struct vm *vm, const struct java_method *method);

/* Those that the VM makes from any method, to load classes and link call sites. */
void note_vm_calls(struct vm *vm);

/* Those behind a Method, a Constructor, a Class or a MethodHandle. */
void note_indirect_calls(struct vm *vm, jobject target);

#endif
