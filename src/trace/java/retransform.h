/* Has the VM swap classes' bytecode. Needs the trace's lock. */
#ifndef TRACE_JAVA_RETRANSFORM_H
#define TRACE_JAVA_RETRANSFORM_H

#include "trace/java/classes.h"

/* Gives probes to every method that wants them. */
void plant_probes(struct vm *vm);

/* For the ClassFileLoadHook event, which starts from the original class each time. */
void rewrite_for_vm(struct vm *vm, jclass handle, const unsigned char *bytes, jint size,
                    unsigned char **new_bytes, jint *new_size);

/* Brings back the original classes. The event must be off. */
void remove_probes(struct vm *vm);

#endif
