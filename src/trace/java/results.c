#include "trace/java/results.h"

#include "trace/java/reach.h"
#include "trace/java/utf8.h"

#include <sigwalk/runtime.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_LISTED = 100 };

struct node {
    struct java_method *method;
    size_t parent; /* 0 is the top of the tree, which is no call */
    int64_t calls, picos;
};

struct results {
    struct vm *vm;
    const struct probe_handles *handles;
    struct encoder *encoder;
    jlong probe_picos[2]; /* that a call adds to its callee and to its caller */
    struct sigwalk_sample sample;
    struct sigwalk_frame *frames;
    uint64_t lost_calls;
};

static uint32_t frame_name(struct vm *vm, struct java_method *method)
{
    if (method->frame_name == 0) {
        char *holder = strdup(dotted_name(method->class)), *file = NULL;
        char *name = strdup(method->name->text.start);
        (*vm->jvmti)->GetSourceFileName(vm->jvmti, method->class->handle, &file);
        method->frame_name = sigwalk_name_intern(&(struct sigwalk_name){
            sizeof(struct sigwalk_name), standard_utf8(holder), standard_utf8(name),
            method->descriptor->text.start, standard_utf8(file)});
        (*vm->jvmti)->Deallocate(vm->jvmti, (unsigned char *)file);
        free(name);
        free(holder);
    }
    return method->frame_name;
}

static void add_sample(struct results *results, int64_t calls, int64_t nanos)
{
    struct sigwalk_sample *sample = &results->sample;
    sample->metric = "calls";
    sample->unit = "count";
    sample->weight = (uint64_t)calls;
    if (calls > 0)
        encoder_add_sample(results->encoder, sample, 0);
    sample->metric = "time";
    sample->unit = "nanoseconds";
    sample->weight = (uint64_t)nanos;
    if (nanos > 0)
        encoder_add_sample(results->encoder, sample, 0);
}

/* A method that is not shown gives its time to its caller. */
static void write_node(struct results *results, const struct node *nodes, size_t index)
{
    size_t depth = 0;
    for (const struct node *node = &nodes[index]; node->method; node = &nodes[node->parent])
        if (node->method->shown)
            results->frames[depth++] =
                (struct sigwalk_frame){.name = frame_name(results->vm, node->method),
                                       .position = -1,
                                       .kind = SIGWALK_FRAME_INTERPRETED};
    results->sample.kind = SIGWALK_SAMPLE_TAKEN;
    results->sample.frame_count = depth;
    if (depth > 0)
        add_sample(results, nodes[index].method->shown ? nodes[index].calls : 0,
                   nodes[index].picos / 1000);
}

/* Children come before their parents. Deletes the reference to `node`. */
static void read_nodes(struct results *results, jobject node, struct node *nodes, size_t count)
{
    JNIEnv *jni = results->vm->jni;
    const struct probe_handles *handles = results->handles;
    for (size_t i = count; --i > 0;) {
        jobject parent = (*jni)->GetObjectField(jni, node, handles->node_parent);
        jobject older = (*jni)->GetObjectField(jni, node, handles->node_older);
        nodes[i].method = method_with_id((*jni)->GetIntField(jni, node, handles->node_method));
        nodes[i].parent = (size_t)(*jni)->GetIntField(jni, parent, handles->node_index);
        nodes[i].calls = (*jni)->GetLongField(jni, node, handles->node_calls);
        nodes[i].picos += 1000 * (*jni)->GetLongField(jni, node, handles->node_nanos) -
                          nodes[i].calls * results->probe_picos[0];
        nodes[nodes[i].parent].picos -= nodes[i].calls * results->probe_picos[1];
        (*jni)->DeleteLocalRef(jni, parent);
        (*jni)->DeleteLocalRef(jni, node);
        node = older;
    }
}

static void write_nodes(struct results *results, jobject tree)
{
    JNIEnv *jni = results->vm->jni;
    const struct probe_handles *handles = results->handles;
    jobject newest = (*jni)->GetObjectField(jni, tree, handles->tree_newest);
    size_t count = 1 + (size_t)(*jni)->GetIntField(jni, newest, handles->node_index);
    struct node *nodes = calloc(count, sizeof *nodes);
    results->sample.frames = results->frames = calloc(count, sizeof *results->frames);
    if (nodes && results->frames) {
        read_nodes(results, newest, nodes, count);
        for (size_t i = 1; i < count; i++)
            write_node(results, nodes, i);
    }
    jobject overflow = (*jni)->GetObjectField(jni, tree, handles->tree_overflow);
    jlong lost_calls = (*jni)->GetLongField(jni, overflow, handles->node_calls);
    results->lost_calls += (uint64_t)lost_calls;
    results->sample.kind = SIGWALK_SAMPLE_DROPPED;
    results->sample.frame_count = 0;
    add_sample(results, lost_calls, (*jni)->GetLongField(jni, overflow, handles->node_nanos));
    free(results->frames);
    free(nodes);
}

static void write_tree(struct results *results, jobject tree)
{
    jvmtiEnv *jvmti = results->vm->jvmti;
    JNIEnv *jni = results->vm->jni;
    jthread thread = (*jni)->GetObjectField(jni, tree, results->handles->tree_thread);
    jvmtiThreadInfo info = {0};
    results->sample.tid = (*jni)->GetIntField(jni, tree, results->handles->tree_tid);
    if (results->sample.tid != 0)
        (*jvmti)->GetThreadInfo(jvmti, thread, &info);
    results->sample.thread_name = info.name ? standard_utf8(info.name) : "virtual threads";
    write_nodes(results, tree);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)info.name);
}

static void calibrate(struct results *results, jobject trees)
{
    JNIEnv *jni = results->vm->jni;
    jlongArray picos = (*jni)->CallStaticObjectMethod(jni, results->handles->cost,
                                                      results->handles->measure, trees);
    drop_exception(jni);
    if (picos)
        (*jni)->GetLongArrayRegion(jni, picos, 0, 2, results->probe_picos);
}

static void describe_probes(const struct results *results, FILE *out)
{
    size_t methods = 0, left_alone = 0;
    for (const struct java_class *class = first_class(); class; class = class->next) {
        for (size_t i = 0; i < class->method_count; i++) {
            const struct java_method *method = &class->methods[i];
            methods += method->state == METHOD_PROBED;
            if (!method->problem || left_alone++ >= MAX_LISTED)
                continue;
            fputs("left alone, as part of its caller: ", out);
            print_method(method, out);
            fprintf(out, ", because %s\n", method->problem);
        }
    }
    if (left_alone > MAX_LISTED)
        fprintf(out, "%zu more methods were left alone\n", left_alone - MAX_LISTED);
    if (results->lost_calls > 0)
        fprintf(out,
                "%llu calls, with their callees, were past the limit of depth or of calling "
                "contexts, and are shown as [dropped]\n",
                (unsigned long long)results->lost_calls);
    fprintf(out,
            "note: %zu methods were instrumented; times leave out %.0f ns a call for the probes",
            methods, (double)(results->probe_picos[0] + results->probe_picos[1]) / 1000);
}

static void write_notes(const struct results *results, const struct root *root, bool ran)
{
    char *text, *rest;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    if (ran)
        describe_probes(results, out);
    else
        root_explain(root, results->vm, out);
    fclose(out);
    for (char *at = text, *line; (line = strtok_r(at, "\n", &rest)); at = NULL)
        encoder_add_note(results->encoder, line);
    free(text);
}

void write_results(struct vm *vm, const struct probe_handles *handles, jobject trees,
                   const struct root *root, struct encoder *encoder)
{
    JNIEnv *jni = vm->jni;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct results results = {
        vm, handles, encoder,
        .sample = {.size = sizeof results.sample,
                   .time_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
                   .frame_size = sizeof *results.frames}};
    if (trees)
        calibrate(&results, trees);
    for (jobject tree = trees; tree && (*jni)->PushLocalFrame(jni, 16) == JNI_OK;) {
        write_tree(&results, tree);
        jobject older =
            (*jni)->PopLocalFrame(jni, (*jni)->GetObjectField(jni, tree, handles->tree_older));
        (*jni)->DeleteLocalRef(jni, tree);
        tree = older;
    }
    drop_exception(jni);
    write_notes(&results, root, trees != NULL);
}
