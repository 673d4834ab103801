#include "agent/jvm/class_event.h"

#include "trace/java/utf8.h"

#include <sigwalk/runtime.h>

#include <string.h>

enum { CLASS_NAME_SIZE = 1024 };

static const char *primitive_name(char letter)
{
    static const char letters[] = "ZBCSIJFD";
    static const char *const names[] = {"boolean", "byte", "char",  "short",
                                        "int",     "long", "float", "double"};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? names[found - letters] : "?";
}

/* Spells "[[Ljava/lang/String;" as "java.lang.String[][]". Before a hidden class's number, the
 * signature has a dot from JDK 15, and the name has a slash. */
static void spell_class(const char *signature, char name[CLASS_NAME_SIZE])
{
    size_t dimensions = strspn(signature, "[") % 256;
    const char *from = signature + dimensions;
    char *to = name;
    if (*from != 'L')
        to = stpcpy(to, primitive_name(*from));
    else
        for (from++; *from && *from != ';' && to < name + CLASS_NAME_SIZE - 2 * dimensions - 1;
             from++) {
            bool ends_package = *from == '/' && (from[1] < '0' || from[1] > '9');
            *to++ = (char)(ends_package ? '.' : *from == '.' ? '/' : *from);
        }
    for (*to = '\0'; dimensions > 0; dimensions--)
        to = stpcpy(to, "[]");
}

static struct sigwalk_frame class_frame(jvmtiEnv *jvmti, jclass class)
{
    char name[CLASS_NAME_SIZE], *signature;
    if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
        return sampler_named_leaf("[unknown]");
    spell_class(standard_utf8(signature), name);
    (*jvmti)->Deallocate(jvmti, (unsigned char *)signature);
    return sampler_named_leaf(name);
}

static bool is_in_library(const struct sigwalk_frame *frame, const char *name)
{
    const struct sigwalk_module *module = sigwalk_module_get(frame->module);
    const char *slash = module ? strrchr(module->path, '/') : NULL;
    return slash && strcmp(slash + 1, name) == 0;
}

/* The VM's way to our callback is the same for every event. A stack with no Java keeps it. */
static size_t count_vm_frames(const struct sigwalk_frame *frames, size_t count)
{
    size_t skipped = 0, java = 0;
    while (java < count && frames[java].kind <= SIGWALK_FRAME_STUB)
        java++;
    if (java == count)
        return 0;
    for (uint32_t vm = 0; skipped < java; skipped++) {
        const struct sigwalk_frame *frame = &frames[skipped];
        if (frame->kind == SIGWALK_FRAME_STUB || frame->module == frames[0].module ||
            (vm && frame->module == vm))
            continue;
        if (!is_in_library(frame, "libjvm.so"))
            break;
        vm = frame->module;
    }
    return skipped;
}

uint64_t record_class_event(jvmtiEnv *jvmti, jclass class, struct called_event event)
{
    event.leaf = class_frame(jvmti, class);
    event.count_skipped = count_vm_frames;
    return sampler_record(&event);
}
