#include "trace/java/retransform.h"

#include "trace/java/classfile/rewrite.h"
#include "trace/java/reach.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH_SIZE = 256 };

static const char *const problems[] = {
    [REWRITE_TOO_LARGE] = "it would be too large",
    [REWRITE_ODD_CONSTRUCTOR] = "it has several paths to super()",
    [REWRITE_MALFORMED] = "its bytecode is not understood",
};

static struct probe_choice choose(void *data, struct text name, struct text descriptor)
{
    const struct java_class *class = data;
    for (size_t i = 0; i < class->method_count; i++) {
        const struct java_method *method = &class->methods[i];
        if ((method->state == METHOD_WANTED || method->state == METHOD_PROBED) &&
            text_is(name, method->name->text.start) &&
            text_is(descriptor, method->descriptor->text.start))
            return (struct probe_choice){method->id, method->root};
    }
    return (struct probe_choice){0};
}

static void refuse(void *data, int32_t id, enum rewrite_result why)
{
    (void)data;
    struct java_method *method = method_with_id(id);
    method->intrinsic = why == REWRITE_INTRINSIC;
    reach_past(method, problems[why]);
}

/* Settles the methods that were waiting for probes. */
static void settle(struct java_class *class, const char *problem)
{
    for (size_t i = 0; i < class->method_count; i++) {
        if (class->methods[i].state != METHOD_WANTED)
            continue;
        if (problem)
            reach_past(&class->methods[i], problem);
        else
            class->methods[i].state = METHOD_PROBED;
    }
}

void rewrite_for_vm(struct vm *vm, jclass handle, const unsigned char *bytes, jint size,
                    unsigned char **new_bytes, jint *new_size)
{
    struct java_class *class = class_find(vm, handle);
    if (!class || !class->probed)
        return;
    struct byte_writer out = {0};
    enum rewrite_result result =
        rewrite_class(bytes, (size_t)size, &(struct rewrite_plan){choose, refuse, class}, &out);
    if (result != REWRITE_DONE) {
        settle(class, problems[result]);
    } else if ((*vm->jvmti)->Allocate(vm->jvmti, (jlong)out.size, new_bytes) == JVMTI_ERROR_NONE) {
        memcpy(*new_bytes, out.bytes, out.size);
        *new_size = (jint)out.size;
    }
    free(out.bytes);
}

/* Each call stops the VM, so classes go in batches. One bad class fails its whole batch. */
static void retransform_batch(struct vm *vm, struct java_class **classes, const jclass *handles,
                              size_t count)
{
    jvmtiError error = (*vm->jvmti)->RetransformClasses(vm->jvmti, (jint)count, handles);
    for (size_t i = 0; i < count; i++) {
        if (error != JVMTI_ERROR_NONE && count > 1)
            retransform_batch(vm, &classes[i], &handles[i], 1);
        else if (!classes[i]->changed)
            settle(classes[i], error == JVMTI_ERROR_NONE ? NULL : "the JVM refused its class");
    }
}

static void retransform(struct vm *vm, struct java_class *list)
{
    JNIEnv *jni = vm->jni;
    struct java_class *classes[BATCH_SIZE];
    jclass handles[BATCH_SIZE];
    while (list && (*jni)->PushLocalFrame(jni, BATCH_SIZE) == JNI_OK) {
        size_t count = 0;
        for (; list && count < BATCH_SIZE; list = list->next_changed) {
            list->changed = false;
            list->probed = true;
            if ((handles[count] = (*jni)->NewLocalRef(jni, list->handle)))
                classes[count++] = list;
        }
        retransform_batch(vm, classes, handles, count);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    drop_exception(jni);
}

void plant_probes(struct vm *vm)
{
    /* The verifier may load classes and run their loaders, which brings this thread back here. */
    static bool planting;
    if (planting)
        return;
    planting = true;
    for (struct java_class *changed; (changed = reach_changed_classes(vm));)
        retransform(vm, changed);
    planting = false;
}

void remove_probes(struct vm *vm)
{
    struct java_class *probed = NULL;
    for (struct java_class *class = first_class(); class; class = class->next) {
        if (class->probed) {
            class->next_changed = probed;
            probed = class;
        }
    }
    retransform(vm, probed);
}
