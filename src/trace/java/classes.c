#include "trace/java/classes.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct allocation {
    struct allocation *next;
    uint64_t bytes[];
};

static struct allocation *allocations;
static void *symbols;
static struct java_class *classes;

bool drop_exception(JNIEnv *jni)
{
    bool pending = (*jni)->ExceptionCheck(jni);
    (*jni)->ExceptionClear(jni);
    return pending;
}

void *trace_allocate(size_t size)
{
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    if (!allocation)
        return NULL;
    allocation->next = allocations;
    allocations = allocation;
    return allocation->bytes;
}

static int compare_symbols(const void *left, const void *right)
{
    const struct text *a = left, *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->start, b->start, a->size);
}

struct symbol *symbol_of(struct text text)
{
    struct symbol **found = tfind(&text, &symbols, compare_symbols);
    if (found)
        return *found;
    struct symbol *symbol = trace_allocate(sizeof *symbol + text.size + 1);
    if (!symbol)
        return NULL;
    symbol->text = (struct text){memcpy(symbol + 1, text.start, text.size), text.size};
    return tsearch(symbol, &symbols, compare_symbols) ? symbol : NULL;
}

struct symbol *symbol_named(const char *string)
{
    return symbol_of((struct text){string, strlen(string)});
}

/* Makes a symbol of a string from JVMTI, which it deallocates. */
static struct symbol *take_symbol(struct vm *vm, char *string)
{
    struct symbol *symbol = string ? symbol_named(string) : NULL;
    (*vm->jvmti)->Deallocate(vm->jvmti, (unsigned char *)string);
    return symbol;
}

char *vm_class_name(struct vm *vm, jclass handle)
{
    char *name = NULL;
    (*vm->jvmti)->GetClassSignature(vm->jvmti, handle, &name, NULL);
    if (name && name[0] == 'L') {
        size_t size = strlen(name) - 2;
        memmove(name, name + 1, size);
        name[size] = '\0';
    }
    return name;
}

/* Their names end in a number: "/123" on JDK 8, "/0x1f" on 11 and ".0x1f" from 15. */
static bool is_hidden(const char *name)
{
    const char *slash = strrchr(name, '/');
    return strchr(name, '.') || (slash && slash[1] >= '0' && slash[1] <= '9');
}

static void link_class(struct class_link **list, struct java_class *class)
{
    struct class_link *link = trace_allocate(sizeof *link);
    if (link) {
        *link = (struct class_link){class, *list};
        *list = link;
    }
}

static void add_ancestor(struct java_class *class, struct java_class *ancestor)
{
    for (const struct class_link *known = class->ancestors; known; known = known->next)
        if (known->class == ancestor)
            return;
    link_class(&class->ancestors, ancestor);
    link_class(&ancestor->name->descendants, class);
}

static void inherit(struct java_class *class, const struct java_class *supertype)
{
    for (struct class_link *link = supertype ? supertype->ancestors : NULL; link; link = link->next)
        add_ancestor(class, link->class);
}

struct java_class *class_find(struct vm *vm, jclass handle)
{
    jlong tag = 0;
    (*vm->jvmti)->GetTag(vm->jvmti, handle, &tag);
    return (struct java_class *)(intptr_t)tag;
}

static void add_supertypes(struct vm *vm, struct java_class *class, jclass handle,
                           void (*added)(struct vm *vm, struct java_class *class))
{
    JNIEnv *jni = vm->jni;
    if ((*jni)->PushLocalFrame(jni, 4) != JNI_OK) {
        drop_exception(jni);
        return;
    }
    jclass super = (*jni)->GetSuperclass(jni, handle), *interfaces = NULL;
    class->super = super ? class_add(vm, super, added) : NULL;
    inherit(class, class->super);
    jint count = 0;
    (*vm->jvmti)->GetImplementedInterfaces(vm->jvmti, handle, &count, &interfaces);
    for (jint i = 0; i < count; i++)
        inherit(class, class_add(vm, interfaces[i], added));
    (*vm->jvmti)->Deallocate(vm->jvmti, (unsigned char *)interfaces);
    (*jni)->PopLocalFrame(jni, NULL);
}

struct java_class *class_add(struct vm *vm, jclass handle,
                             void (*added)(struct vm *vm, struct java_class *class))
{
    struct java_class *class = class_find(vm, handle);
    if (class)
        return class;
    struct symbol *name = take_symbol(vm, vm_class_name(vm, handle));
    if (!name || !(class = trace_allocate(sizeof *class)))
        return NULL;
    class->name = name;
    class->hidden = is_hidden(name->text.start);
    class->handle = (*vm->jni)->NewWeakGlobalRef(vm->jni, handle);
    (*vm->jvmti)->SetTag(vm->jvmti, handle, (jlong)(intptr_t) class);
    class->next = classes;
    classes = class;
    add_supertypes(vm, class, handle, added);
    add_ancestor(class, class);
    added(vm, class);
    return class;
}

size_t class_methods(struct vm *vm, struct java_class *class)
{
    jvmtiEnv *jvmti = vm->jvmti;
    /* A method's handle is valid only while its class is held. */
    jclass held = class->methods ? NULL : (*vm->jni)->NewLocalRef(vm->jni, class->handle);
    if (!held)
        return class->method_count;
    jint count = 0;
    jmethodID *handles = NULL;
    (*jvmti)->GetClassMethods(jvmti, held, &count, &handles);
    class->methods = trace_allocate((size_t)count * sizeof *class->methods);
    for (jint i = 0; class->methods && i < count; i++) {
        struct java_method method = {.class = class, .handle = handles[i]};
        char *name = NULL, *descriptor = NULL;
        (*jvmti)->GetMethodName(jvmti, handles[i], &name, &descriptor, NULL);
        (*jvmti)->GetMethodModifiers(jvmti, handles[i], &method.access);
        method.name = take_symbol(vm, name);
        method.descriptor = take_symbol(vm, descriptor);
        if (method.name && method.descriptor)
            class->methods[class->method_count++] = method;
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)handles);
    (*vm->jni)->DeleteLocalRef(vm->jni, held);
    return class->method_count;
}

struct java_class *first_class(void)
{
    return classes;
}

const char *dotted_name(const struct java_class *class)
{
    static char name[UINT16_MAX + 1];
    size_t size = 0;
    for (const char *at = class->name->text.start; *at && size < UINT16_MAX; at++)
        name[size++] = *at == '/' ? '.' : *at;
    name[size] = '\0';
    return name;
}

static void keep_symbol(void *symbol)
{
    (void)symbol;
}

void classes_forget(struct vm *vm)
{
    for (; classes; classes = classes->next)
        (*vm->jni)->DeleteWeakGlobalRef(vm->jni, classes->handle);
    tdestroy(symbols, keep_symbol);
    symbols = NULL;
    while (allocations) {
        struct allocation *next = allocations->next;
        free(allocations);
        allocations = next;
    }
}
