/* embedder LIBJVM [CLASS_PATH]: runs Brief in a JVM that it loads with RTLD_LOCAL. With no class
 * path it makes no JVM, and waits with a SIGQUIT handler of its own until its input ends. */
#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void quit(int signo)
{
    _exit(signo);
}

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return 1;
    if (argc < 3) {
        signal(SIGQUIT, quit);
        puts("ready");
        fflush(stdout);
        return getchar() != EOF;
    }
    jint (*create)(JavaVM **, JNIEnv **, void *) = dlsym(library, "JNI_CreateJavaVM");
    char class_path[4096];
    snprintf(class_path, sizeof class_path, "-Djava.class.path=%s", argv[2]);
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, 1, &(JavaVMOption){class_path, NULL}, JNI_FALSE};
    JavaVM *vm;
    JNIEnv *jni;
    if (create(&vm, &jni, &arguments) != JNI_OK)
        return 1;
    jclass brief = (*jni)->FindClass(jni, "Brief");
    (*jni)->CallStaticVoidMethod(jni, brief, (*jni)->GetStaticMethodID(jni, brief, "burn", "()V"));
    return (*vm)->DestroyJavaVM(vm);
}
