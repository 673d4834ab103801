/* The constants that probes need, appended to a class's pool so that no old index moves. */
#include "trace/java/classfile/code.h"

#include <classfile_constants.h>
#include <string.h>

#define NODE "L" PROBE_CLASS ";"

static const char *const probe_methods[PROBE_COUNT][2] = {
    [PROBE_ENTER] = {"enter", "(I)" NODE},
    [PROBE_ENTER_ROOT] = {"enterRoot", "(I)" NODE},
    [PROBE_EXIT] = {"exit", "(" NODE ")V"},
    [PROBE_THROWN] = {"thrown", "(" NODE ")V"},
    [PROBE_RESUME] = {"resume", "(" NODE ")V"},
    [PROBE_DELEGATE] = {"delegate", "(" NODE ")V"},
    [PROBE_REACH] = {"reach", "(Ljava/lang/Object;)V"},
};

static size_t add_entry(struct class_context *context, size_t tag, size_t value, size_t width)
{
    put_number(&context->added, tag, 1);
    put_number(&context->added, value, width);
    return context->count++;
}

static size_t add_text(struct class_context *context, struct text text)
{
    size_t index = add_entry(context, JVM_CONSTANT_Utf8, text.size, 2);
    put_bytes(&context->added, text.start, text.size);
    return index;
}

static struct text whole(const char *string)
{
    return (struct text){string, strlen(string)};
}

size_t add_integer(struct class_context *context, int32_t value)
{
    return add_entry(context, JVM_CONSTANT_Integer, (uint32_t)value, 4);
}

size_t add_class(struct class_context *context, struct text name)
{
    return add_entry(context, JVM_CONSTANT_Class, add_text(context, name), 2);
}

void add_probe_constants(struct class_context *context)
{
    context->probe_class = add_class(context, whole(PROBE_CLASS));
    context->throwable_class = add_class(context, whole("java/lang/Throwable"));
    context->stack_map_name = add_text(context, whole("StackMapTable"));
    for (size_t probe = 0; probe < PROBE_COUNT; probe++) {
        size_t name = add_text(context, whole(probe_methods[probe][0]));
        size_t descriptor = add_text(context, whole(probe_methods[probe][1]));
        size_t pair = add_entry(context, JVM_CONSTANT_NameAndType, name << 16 | descriptor, 4);
        context->probes[probe] =
            add_entry(context, JVM_CONSTANT_Methodref, context->probe_class << 16 | pair, 4);
    }
}
