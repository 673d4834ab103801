/* Decides which methods get probes: those that a method which has run can call. Needs the trace's
 * lock. The decisions take effect in plant_probes(). */
#ifndef TRACE_JAVA_REACH_H
#define TRACE_JAVA_REACH_H

#include "options/options.h"
#include "trace/java/classes.h"

/* Starts afresh. `options` must outlive the trace. */
void reach_reset(const struct options *options, bool is_jdk_8);

/* Returns false for a method that can have no probes. */
bool reach_root(struct java_method *method);

/* Notes a call, to classes loaded now or later. A null descriptor stands for every overload. */
void reach_call(struct vm *vm, struct symbol *holder, struct symbol *name,
                struct symbol *descriptor, bool is_virtual);

/* Applies the calls noted so far to a new class. */
void reach_new_class(struct vm *vm, struct java_class *class);

/* Has the method's own calls noted, once. */
void reach_callees(struct java_method *method);

/* Gives up on probes in a method, so its callees are reached without waiting for it to run. */
void reach_past(struct java_method *method, const char *problem);

/* Does the queued work, and hands over the list of classes with methods that want probes. */
struct java_class *reach_changed_classes(struct vm *vm);

/* NULL for an id that no method has. */
struct java_method *method_with_id(int32_t id);

#endif
