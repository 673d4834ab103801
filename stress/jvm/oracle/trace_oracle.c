/* A JVM agent that compares our Java frames with JVMTI's trace, taken at the same point: whenever a
 * class is prepared, and whenever Traces.compare() is called. It prints its counts at exit. */
#include <sigwalk/hotspot.h>
#include <sigwalk/walk.h>

#include <jvmti.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FRAMES = 2048, TEXT_SIZE = 2048, MAX_SHOWN = 5 };

static jvmtiEnv *jvmti;
static atomic_long right, wrong, truncated, of_kind[SIGWALK_FRAME_INLINED + 1];

static int line_of(jmethodID method, jlocation position)
{
    jint count, line = 0;
    jlocation best = -1;
    jvmtiLineNumberEntry *table;
    if ((*jvmti)->GetLineNumberTable(jvmti, method, &count, &table))
        return 0;
    for (jint i = 0; i < count && best != position; i++) {
        if (table[i].start_location <= position && table[i].start_location >= best) {
            best = table[i].start_location;
            line = table[i].line_number;
        }
    }
    (*jvmti)->Deallocate(jvmti, (unsigned char *)table);
    return line;
}

static void describe_theirs(JNIEnv *jni, jvmtiFrameInfo frame, char text[TEXT_SIZE])
{
    jclass holder;
    char *parts[3];
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, frame.method, &holder) ||
        (*jvmti)->GetClassSignature(jvmti, holder, &parts[0], NULL) ||
        (*jvmti)->GetMethodName(jvmti, frame.method, &parts[1], &parts[2], NULL))
        abort();
    /* Up to JDK 14, JVMTI alone adds an anonymous class's hash code to its name. */
    char *suffix = strrchr(parts[0], '/');
    if (suffix && strspn(suffix, "/0123456789;") == strlen(suffix))
        memcpy(suffix, ";", 2);
    int position = frame.location < 0 ? 0 : (int)frame.location;
    snprintf(text, TEXT_SIZE, "%s%s%s @%d line %d", parts[0], parts[1], parts[2], position,
             line_of(frame.method, position));
    for (int i = 0; i < 3; i++)
        (*jvmti)->Deallocate(jvmti, (unsigned char *)parts[i]);
    (*jni)->DeleteLocalRef(jni, holder);
}

static void describe_ours(const struct sigwalk_frame *frame, char text[TEXT_SIZE])
{
    const struct sigwalk_name *name = sigwalk_name_get(frame->name);
    snprintf(text, TEXT_SIZE, "L%s;%s%s @%d line %u", name->holder, name->method, name->signature,
             frame->position < 0 ? 0 : frame->position, frame->line);
}

/* The two spell packages and hidden classes with different separators. */
static bool same_text(const char *ours, const char *theirs)
{
    for (; *ours && *theirs; ours++, theirs++) {
        if (*ours != *theirs && !(strchr("./", *ours) && strchr("./", *theirs)))
            return false;
    }
    return *ours == *theirs;
}

/* JVMTI's trace of a virtual thread leaves out the continuation's entry and the carrier. */
static bool starts_virtual_thread(const struct sigwalk_frame *frame)
{
    const struct sigwalk_name *name = sigwalk_name_get(frame->name);
    return strcmp(name->holder, "jdk.internal.vm.Continuation") == 0 &&
           strncmp(name->method, "enter", strlen("enter")) == 0;
}

static bool agree(JNIEnv *jni, const struct sigwalk_stack *stack, const jvmtiFrameInfo *trace,
                  jint depth)
{
    jint next = 0;
    for (const struct sigwalk_frame *frame = stack->frames; frame < stack->frames + stack->count;
         frame++) {
        if (frame->kind < SIGWALK_FRAME_INTERPRETED)
            continue;
        if (next == depth && starts_virtual_thread(frame))
            break;
        char ours[TEXT_SIZE], theirs[TEXT_SIZE] = "nothing";
        describe_ours(frame, ours);
        if (next < depth)
            describe_theirs(jni, trace[next++], theirs);
        if (!same_text(ours, theirs)) {
            if (wrong < MAX_SHOWN)
                fprintf(stderr, "frame %d is %s, not %s\n", next, theirs, ours);
            return false;
        }
        of_kind[frame->kind]++;
    }
    return next == depth || stack->stop != SIGWALK_STOP_ROOT;
}

static void compare(JNIEnv *jni)
{
    struct sigwalk_frame *frames = calloc(MAX_FRAMES, sizeof *frames);
    jvmtiFrameInfo *trace = calloc(MAX_FRAMES, sizeof *trace);
    struct sigwalk_stack stack = SIGWALK_STACK_INIT(frames, MAX_FRAMES);
    jint depth;
    sigwalk_walk_self(&stack);
    if ((*jvmti)->GetStackTrace(jvmti, NULL, 0, MAX_FRAMES, trace, &depth) == JVMTI_ERROR_NONE) {
        if (!agree(jni, &stack, trace, depth))
            wrong++;
        else if (stack.stop == SIGWALK_STOP_ROOT)
            right++;
        else if (truncated++ < MAX_SHOWN)
            fprintf(stderr, "truncated: %s\n", sigwalk_stop_name(stack.stop));
    }
    free(frames);
    free(trace);
}

JNIEXPORT void JNICALL Java_Traces_compare(JNIEnv *jni, jclass class)
{
    (void)class;
    compare(jni);
}

JNIEXPORT void JNICALL Java_Traces_redefine(JNIEnv *jni, jclass class)
{
    (void)jni;
    if ((*jvmti)->RetransformClasses(jvmti, 1, &class))
        abort();
}

static void JNICALL on_class(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass class)
{
    (void)env, (void)thread, (void)class;
    compare(jni);
}

static void JNICALL on_death(jvmtiEnv *env, JNIEnv *jni)
{
    (void)env, (void)jni;
    printf("{\"right\": %ld, \"wrong\": %ld, \"truncated\": %ld, \"interpreted\": %ld, "
           "\"c1\": %ld, \"c2\": %ld, \"inlined\": %ld}\n",
           right, wrong, truncated, of_kind[SIGWALK_FRAME_INTERPRETED],
           of_kind[SIGWALK_FRAME_BASELINE], of_kind[SIGWALK_FRAME_OPTIMIZED],
           of_kind[SIGWALK_FRAME_INLINED]);
    fflush(stdout);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)options, (void)reserved;
    jvmtiCapabilities capabilities = {.can_get_line_numbers = 1, .can_retransform_classes = 1};
    jvmtiEventCallbacks callbacks = {.ClassPrepare = on_class, .VMDeath = on_death};
    return sigwalk_hotspot_attach() || (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) ||
           (*jvmti)->AddCapabilities(jvmti, &capabilities) ||
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE,
                                              NULL) ||
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL);
}
