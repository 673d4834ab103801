#include "agent/jvm/environment.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>

/* A row of the table that describes the VM to JVMCI compilers. The table is not exported. */
struct member_row {
    const char *class, *name, *type;
    int32_t is_static;
    uint64_t offset;
    volatile bool *address;
};

static volatile bool *notices_are_on; /* NULL in a VM that has no such switch */

void *jvm_function(const char *name)
{
    /* RTLD_NEXT does not search a library that the host loaded with RTLD_LOCAL. */
    void *vm = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
    return dlsym(vm ? vm : RTLD_NEXT, name);
}

static const char *find_in(const struct dl_phdr_info *module, uint32_t writable, const void *bytes,
                           size_t size)
{
    const char *found = NULL;
    /* Constants follow the code, which is most of the library. */
    for (size_t i = module->dlpi_phnum; i-- > 0 && !found;) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == (PF_R | writable))
            found = memmem((const void *)(module->dlpi_addr + segment->p_vaddr), segment->p_filesz,
                           bytes, size);
    }
    return found;
}

static int find_switch_in(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    static const char member[] = "_VTMS_notify_jvmti_events";
    const char *slash = strrchr(module->dlpi_name, '/');
    if (!slash || strcmp(slash, "/libjvm.so") != 0)
        return 0;
    const char *name = find_in(module, 0, member, sizeof member);
    const char *place = name ? find_in(module, PF_W, &name, sizeof name) : NULL;
    const struct member_row *row =
        place ? (const void *)(place - offsetof(struct member_row, name)) : NULL;
    if (row && row->is_static == 1 && row->offset == 0 && strcmp(row->type, "bool") == 0)
        notices_are_on = row->address;
    return 1;
}

static void find_switch(void)
{
    if (jvm_function("JVM_VirtualThreadMount"))
        dl_iterate_phdr(find_switch_in, NULL);
}

static bool notices_are_off(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_switch);
    return notices_are_on && !*notices_are_on;
}

/* A switch that has begun with a notice must end with one, or JVMTI would wait for it for ever. */
static bool has_carrier_threads(JNIEnv *jni)
{
    jclass (*find_loaded)(JNIEnv *, jobject, jstring) = jvm_function("JVM_FindLoadedClass");
    jstring name = (*jni)->NewStringUTF(jni, "jdk.internal.misc.CarrierThread");
    jclass class = name ? find_loaded(jni, NULL, name) : NULL;
    (*jni)->ExceptionClear(jni);
    (*jni)->DeleteLocalRef(jni, class);
    (*jni)->DeleteLocalRef(jni, name);
    return class;
}

bool jvm_environment_would_tax(JNIEnv *jni)
{
    return notices_are_off() && has_carrier_threads(jni);
}

jvmtiEnv *jvm_environment(JavaVM *vm, JNIEnv *jni)
{
    bool were_off = notices_are_off();
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
        return NULL;
    if (were_off && !(jni && has_carrier_threads(jni)))
        *notices_are_on = false;
    return jvmti;
}
