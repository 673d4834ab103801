#include "trace/java/reach.h"

#include "trace/java/calls.h"
#include "trace/java/policy.h"

#include <classfile_constants.h>
#include <stdlib.h>
#include <string.h>

struct call {
    struct symbol *name, *descriptor;
    bool is_virtual;
    struct call *next;
};

static struct reach {
    const struct options *options;
    bool is_jdk_8;
    struct java_method **by_id;
    size_t id_count;
    struct java_method *queue;
    struct java_class *changed;
} reach;

void reach_reset(const struct options *options, bool is_jdk_8)
{
    free(reach.by_id);
    reach = (struct reach){.options = options, .is_jdk_8 = is_jdk_8};
}

struct java_method *method_with_id(int32_t id)
{
    return id > 0 && (size_t)id <= reach.id_count ? reach.by_id[id - 1] : NULL;
}

static void want_probes(struct java_method *method)
{
    struct java_method **grown = realloc(reach.by_id, (reach.id_count + 1) * sizeof *grown);
    if (!grown)
        return;
    reach.by_id = grown;
    grown[reach.id_count++] = method;
    method->id = (int32_t)reach.id_count;
    method->state = METHOD_WANTED;
    if (!method->class->changed) {
        method->class->changed = true;
        method->class->next_changed = reach.changed;
        reach.changed = method->class;
    }
}

void reach_callees(struct java_method *method)
{
    if (method->queued || method->opaque)
        return;
    method->queued = true;
    method->next_queued = reach.queue;
    reach.queue = method;
}

void reach_past(struct java_method *method, const char *problem)
{
    method->state = METHOD_PASSED;
    method->problem = problem;
    reach_callees(method);
}

static void reach_method(struct java_method *method)
{
    if (method->state != METHOD_UNREACHED)
        return;
    method->state = METHOD_PASSED;
    const char *class_name = dotted_name(method->class);
    enum treatment treatment = treatment_of(class_name, method->name->text.start, reach.is_jdk_8);
    if (treatment == TREAT_SKIP || method->access & (JVM_ACC_NATIVE | JVM_ACC_ABSTRACT))
        return;
    method->opaque = treatment == TREAT_OPAQUE && !method->root;
    method->intrinsic = treatment == TREAT_INTRINSIC;
    method->shown =
        method->root || class_is_shown(class_name, reach.options->include, reach.options->exclude);
    /* Reading the pool of another hidden class can crash the VM up to JDK 16: it may be patched. */
    if (method->class->hidden && !strstr(class_name, "$$Lambda"))
        method->problem = method->opaque ? NULL : "its class is hidden";
    else if (method->class->hidden || method->intrinsic || !(method->shown || method->opaque))
        reach_callees(method);
    else
        want_probes(method);
}

bool reach_root(struct java_method *method)
{
    method->root = true;
    reach_method(method);
    return method->state == METHOD_WANTED;
}

/* Returns whether the class declares the method that the call names. */
static bool reach_declared(struct vm *vm, struct java_class *class, const struct call *call)
{
    bool declared = false;
    for (size_t i = 0, count = class_methods(vm, class); i < count; i++) {
        struct java_method *method = &class->methods[i];
        if (method->name == call->name &&
            (!call->descriptor || method->descriptor == call->descriptor)) {
            reach_method(method);
            declared = true;
        }
    }
    return declared;
}

static void reach_initializers(struct vm *vm, struct java_class *class, const struct call *call)
{
    for (struct class_link *link = class->ancestors; link; link = link->next) {
        jint status = JVMTI_CLASS_STATUS_INITIALIZED;
        (*vm->jvmti)->GetClassStatus(vm->jvmti, link->class->handle, &status);
        if (!(status & JVMTI_CLASS_STATUS_INITIALIZED))
            reach_declared(vm, link->class, call);
    }
}

/* Finds what the call runs on an instance of this class. */
static void resolve(struct vm *vm, struct java_class *class, const struct call *call)
{
    if (text_is(call->name->text, "<clinit>")) {
        reach_initializers(vm, class, call);
        return;
    }
    for (struct java_class *holder = class; holder; holder = holder->super)
        if (reach_declared(vm, holder, call))
            return;
    for (struct class_link *link = class->ancestors; link; link = link->next)
        reach_declared(vm, link->class, call); /* a default method */
}

void reach_call(struct vm *vm, struct symbol *holder, struct symbol *name,
                struct symbol *descriptor, bool is_virtual)
{
    if (!holder || !name)
        return;
    for (const struct call *known = holder->calls; known; known = known->next)
        if (known->name == name && known->descriptor == descriptor &&
            known->is_virtual == is_virtual)
            return;
    struct call *call = trace_allocate(sizeof *call);
    if (!call)
        return;
    *call = (struct call){name, descriptor, is_virtual, holder->calls};
    holder->calls = call;
    for (struct class_link *link = holder->descendants; link; link = link->next)
        if (is_virtual || link->class->name == holder)
            resolve(vm, link->class, call);
}

void reach_new_class(struct vm *vm, struct java_class *class)
{
    for (struct class_link *link = class->ancestors; link; link = link->next)
        for (const struct call *call = link->class->name->calls; call; call = call->next)
            if (call->is_virtual || link->class == class)
                resolve(vm, class, call);
}

struct java_class *reach_changed_classes(struct vm *vm)
{
    while (reach.queue) {
        struct java_method *method = reach.queue;
        reach.queue = method->next_queued;
        /* Only probes can tell where an indirect call goes, even in a method that is not shown. */
        if (note_calls(vm, method) && method->id == 0 && !method->intrinsic &&
            !method->class->hidden)
            want_probes(method);
    }
    struct java_class *changed = reach.changed;
    reach.changed = NULL;
    return changed;
}
