/* The loaded classes as a trace knows them. Everything here needs the trace's lock, and lives
 * until classes_forget(). Running out of memory gives NULL, and leaves methods untraced. */
#ifndef TRACE_JAVA_CLASSES_H
#define TRACE_JAVA_CLASSES_H

#include "trace/java/classfile/pool.h"

#include <jvmti.h>

struct vm {
    jvmtiEnv *jvmti;
    JNIEnv *jni; /* the calling thread's */
};

/* Returns whether there was one. Nothing that goes wrong in the tracer may reach the program. */
bool drop_exception(JNIEnv *jni);

struct class_link {
    struct java_class *class;
    struct class_link *next;
};

/* Equal text is the same symbol. Classes that share a name, in several loaders, share calls. */
struct symbol {
    struct text text;               /* also terminated */
    struct class_link *descendants; /* the classes of this name, and their subtypes */
    struct call *calls;             /* that traced code makes to this class */
};

enum method_state { METHOD_UNREACHED, METHOD_WANTED, METHOD_PROBED, METHOD_PASSED };

struct java_method {
    struct java_class *class;
    jmethodID handle;
    struct symbol *name, *descriptor;
    jint access;
    int32_t id; /* for its probes, from 1 */
    enum method_state state;
    bool root, opaque, shown;
    bool intrinsic;
    const char *problem; /* why it was left alone */
    bool queued;         /* to have its calls followed, now or earlier */
    struct java_method *next_queued;
    uint32_t frame_name;
};

struct java_class {
    struct symbol *name; /* as in a class file */
    jweak handle;
    bool hidden; /* the VM cannot retransform it */
    struct java_class *super;
    struct class_link *ancestors; /* itself too */
    struct java_method *methods;  /* see class_methods() */
    size_t method_count;
    bool changed, probed;
    struct java_class *next, *next_changed;
};

/* Zeroed memory. */
void *trace_allocate(size_t size);

struct symbol *symbol_of(struct text text);
struct symbol *symbol_named(const char *string);

/* The class's name as in a class file. The caller deallocates it through JVMTI. */
char *vm_class_name(struct vm *vm, jclass handle);

/* The class, if it has been added. */
struct java_class *class_find(struct vm *vm, jclass handle);

/* Adds a prepared class and its supertypes, and calls `added` for each that is new. */
struct java_class *class_add(struct vm *vm, jclass handle,
                             void (*added)(struct vm *vm, struct java_class *class));

/* Fills in the class's methods at the first call, and returns how many there are. */
size_t class_methods(struct vm *vm, struct java_class *class);

struct java_class *first_class(void);

/* Turns "java/util/Map" into "java.util.Map". */
const char *dotted_name(const struct java_class *class);

void classes_forget(struct vm *vm);

#endif
