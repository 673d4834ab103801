/* Finds the methods behind reflection objects and method handles. It only reads fields: asking
 * JNI for a reflected method would initialise its class early. */
#include "trace/java/calls.h"
#include "trace/java/reach.h"

#include <classfile_constants.h>
#include <string.h>

#define HANDLES "java/lang/invoke/"

enum { MAX_OBJECTS = 1024 };

/* The objects that make up one handle, in the order found. */
struct search {
    struct vm *vm;
    jobject *objects;
    size_t count;
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void note_method(struct vm *vm, jclass holder, const char *name)
{
    char *holder_name = holder ? vm_class_name(vm, holder) : NULL;
    /* Probes in a handle's own helpers would hide what they go on to call. */
    if (holder_name && !starts_with(holder_name, HANDLES)) {
        struct symbol *symbol = symbol_named(holder_name);
        reach_call(vm, symbol, symbol_named(name), NULL, name[0] != '<');
        reach_call(vm, symbol, symbol_named("<clinit>"), NULL, false);
    }
    (*vm->jvmti)->Deallocate(vm->jvmti, (unsigned char *)holder_name);
}

static jobject field_value(JNIEnv *jni, jobject object, jclass class, const char *name,
                           const char *type)
{
    jfieldID field = (*jni)->GetFieldID(jni, class, name, type);
    drop_exception(jni);
    return field ? (*jni)->GetObjectField(jni, object, field) : NULL;
}

static void note_member(struct vm *vm, jobject member, jclass class, bool has_name)
{
    JNIEnv *jni = vm->jni;
    jclass holder = field_value(jni, member, class, "clazz", "Ljava/lang/Class;");
    jstring name = has_name ? field_value(jni, member, class, "name", "Ljava/lang/String;") : NULL;
    const char *text = name ? (*jni)->GetStringUTFChars(jni, name, NULL) : NULL;
    note_method(vm, holder, text ? text : "<init>");
    if (text)
        (*jni)->ReleaseStringUTFChars(jni, name, text);
}

static void add_object(struct search *search, jobject object)
{
    JNIEnv *jni = search->vm->jni;
    bool wanted = object && search->count < MAX_OBJECTS;
    for (size_t i = 0; wanted && i < search->count; i++)
        wanted = !(*jni)->IsSameObject(jni, object, search->objects[i]);
    if (wanted)
        search->objects[search->count++] = object;
    else
        (*jni)->DeleteLocalRef(jni, object);
}

static void add_fields(struct search *search, jobject object, jclass class)
{
    jvmtiEnv *jvmti = search->vm->jvmti;
    JNIEnv *jni = search->vm->jni;
    jint count = 0;
    jfieldID *fields = NULL;
    (*jvmti)->GetClassFields(jvmti, class, &count, &fields);
    for (jint i = 0; i < count; i++) {
        jint access = JVM_ACC_STATIC;
        char *type = NULL;
        (*jvmti)->GetFieldModifiers(jvmti, class, fields[i], &access);
        (*jvmti)->GetFieldName(jvmti, class, fields[i], NULL, &type, NULL);
        if (!(access & JVM_ACC_STATIC) && type && (type[0] == 'L' || type[0] == '['))
            add_object(search, (*jni)->GetObjectField(jni, object, fields[i]));
        (*jvmti)->Deallocate(jvmti, (unsigned char *)type);
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)fields);
}

/* A combined handle holds the handles that it combines. Its type and form lead only to caches. */
static void search_object(struct search *search, jobject object, jclass class, const char *name)
{
    JNIEnv *jni = search->vm->jni;
    if (!strcmp(name, HANDLES "MemberName") || !strcmp(name, "java/lang/reflect/Method")) {
        note_member(search->vm, object, class, true);
    } else if (!strcmp(name, "java/lang/reflect/Constructor")) {
        note_member(search->vm, object, class, false);
    } else if (!strcmp(name, "java/lang/Class") && object == search->objects[0]) {
        note_method(search->vm, object, "<init>");
    } else if (name[0] == '[' && strstr(name, "L" HANDLES "MethodHandle;")) {
        for (jsize i = 0, size = (*jni)->GetArrayLength(jni, object); i < size; i++)
            add_object(search, (*jni)->GetObjectArrayElement(jni, object, i));
    } else if (starts_with(name, HANDLES) && !starts_with(name, HANDLES "MethodType") &&
               !starts_with(name, HANDLES "LambdaForm")) {
        for (; class; class = (*jni)->GetSuperclass(jni, class))
            add_fields(search, object, class);
    }
}

void note_indirect_calls(struct vm *vm, jobject target)
{
    static jobject objects[MAX_OBJECTS] = {0};
    struct search search = {vm, objects, 1};
    objects[0] = target;
    (*vm->jni)->EnsureLocalCapacity(vm->jni, 4 * MAX_OBJECTS); /* or -Xcheck:jni warns */
    for (size_t i = 0; i < search.count; i++) {
        jclass class = (*vm->jni)->GetObjectClass(vm->jni, objects[i]);
        char *name = vm_class_name(vm, class);
        if (name)
            search_object(&search, objects[i], class, name);
        (*vm->jvmti)->Deallocate(vm->jvmti, (unsigned char *)name);
    }
}
