/* The native methods of programs/Bytecode.java. */
#include "trace/java/classfile/rewrite.h"

#include <jvmti.h>
#include <stdlib.h>

static struct probe_choice choose_all(void *data, struct text name, struct text descriptor)
{
    (void)descriptor;
    /* A VM cannot start if Object's is not empty. */
    if (text_is(name, "finalize"))
        return (struct probe_choice){0};
    jint *results = data;
    results[REWRITE_DONE]++;
    return (struct probe_choice){results[REWRITE_DONE], results[REWRITE_DONE] % 2};
}

static void count_refusal(void *data, int32_t id, enum rewrite_result why)
{
    (void)id;
    jint *results = data;
    results[REWRITE_DONE]--;
    results[why]++;
}

JNIEXPORT jbyteArray Java_Bytecode_rewrite(JNIEnv *jni, jclass class, jbyteArray old,
                                           jintArray counts)
{
    (void)class;
    jbyte *bytes = (*jni)->GetByteArrayElements(jni, old, NULL);
    jint *results = (*jni)->GetIntArrayElements(jni, counts, NULL);
    struct byte_writer out = {0};
    jbyteArray fresh = NULL;
    if (rewrite_class((uint8_t *)bytes, (size_t)(*jni)->GetArrayLength(jni, old),
                      &(struct rewrite_plan){choose_all, count_refusal, results},
                      &out) == REWRITE_DONE) {
        fresh = (*jni)->NewByteArray(jni, (jsize)out.size);
        (*jni)->SetByteArrayRegion(jni, fresh, 0, (jsize)out.size, (jbyte *)out.bytes);
    }
    free(out.bytes);
    (*jni)->ReleaseIntArrayElements(jni, counts, results, 0);
    (*jni)->ReleaseByteArrayElements(jni, old, bytes, JNI_ABORT);
    return fresh;
}

JNIEXPORT jint Java_Bytecode_size(JNIEnv *jni, jclass class, jobject method)
{
    (void)class;
    JavaVM *vm;
    jvmtiEnv *jvmti;
    jint size = -1;
    unsigned char *code = NULL;
    (*jni)->GetJavaVM(jni, &vm);
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0);
    (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_get_bytecodes = 1});
    (*jvmti)->GetBytecodes(jvmti, (*jni)->FromReflectedMethod(jni, method), &size, &code);
    (*jvmti)->Deallocate(jvmti, code);
    (*jvmti)->DisposeEnvironment(jvmti);
    return size;
}
