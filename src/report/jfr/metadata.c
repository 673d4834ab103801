/* The description of the types: a tree of elements, whose names and attributes are indexes into a
 * table of strings that comes before it. */
#include "report/jfr/jfr.h"

enum { MAX_FIELDS = 8 };

enum field_form { PLAIN, POOLED, ARRAY, TICKS, SPAN, BYTES };

struct field {
    const char *name;
    enum jfr_type type;
    enum field_form form;
    const char *label;
};

enum type_form { STRUCT, SIMPLE, ANNOTATION, EVENT };

struct type {
    const char *name;
    enum type_form form;
    const char *label;
    struct field fields[MAX_FIELDS + 1];
};

#define START_TIME                                                                                 \
    {                                                                                              \
        "startTime", JFR_LONG, TICKS, "Start Time"                                                 \
    }
#define SAMPLE_FIELDS                                                                              \
    START_TIME, {"sampledThread", JFR_THREAD, POOLED, "Thread"},                                   \
        {"stackTrace", JFR_STACK_TRACE, POOLED, "Stack Trace"},                                    \
    {                                                                                              \
        "state", JFR_THREAD_STATE, POOLED, "Thread State"                                          \
    }

/* clang-format off */
#define DURATION {"duration", JFR_LONG, SPAN, "Duration"}
#define ADDRESS {"address", JFR_LONG, PLAIN, "Address"}
#define THREAD_AND_STACK                                                                           \
    {"eventThread", JFR_THREAD, POOLED, "Event Thread"},                                           \
    {"stackTrace", JFR_STACK_TRACE, POOLED, "Stack Trace"}

static const struct type types[JFR_TYPE_END] = {
    [JFR_BOOLEAN] = {.name = "boolean"},
    [JFR_SHORT] = {.name = "short"},
    [JFR_FLOAT] = {.name = "float"},
    [JFR_INT] = {.name = "int"},
    [JFR_LONG] = {.name = "long"},
    [JFR_STRING] = {.name = "java.lang.String"},
    [JFR_CLASS] = {"java.lang.Class", STRUCT, "Java Class", {
        {"classLoader", JFR_CLASS_LOADER, POOLED, "Class Loader"},
        {"name", JFR_SYMBOL, POOLED, "Name"},
        {"package", JFR_PACKAGE, POOLED, "Package"},
        {"modifiers", JFR_INT, PLAIN, "Access Modifiers"}}},
    [JFR_THREAD] = {"java.lang.Thread", STRUCT, "Thread", {
        {"osName", JFR_STRING, PLAIN, "OS Thread Name"},
        {"osThreadId", JFR_LONG, PLAIN, "OS Thread Id"},
        {"javaName", JFR_STRING, PLAIN, "Java Thread Name"},
        {"javaThreadId", JFR_LONG, PLAIN, "Java Thread Id"}}},
    [JFR_CLASS_LOADER] = {"jdk.types.ClassLoader", STRUCT, "Java Class Loader", {
        {"type", JFR_CLASS, POOLED, "Type"},
        {"name", JFR_SYMBOL, POOLED, "Name"}}},
    [JFR_PACKAGE] = {"jdk.types.Package", STRUCT, "Package", {
        {"name", JFR_SYMBOL, POOLED, "Name"}}},
    [JFR_SYMBOL] = {"jdk.types.Symbol", SIMPLE, "Symbol", {
        {"string", JFR_STRING, PLAIN, "String"}}},
    [JFR_METHOD] = {"jdk.types.Method", STRUCT, "Java Method", {
        {"type", JFR_CLASS, POOLED, "Type"},
        {"name", JFR_SYMBOL, POOLED, "Name"},
        {"descriptor", JFR_SYMBOL, POOLED, "Descriptor"},
        {"modifiers", JFR_INT, PLAIN, "Access Modifiers"},
        {"hidden", JFR_BOOLEAN, PLAIN, "Hidden"}}},
    [JFR_FRAME_TYPE] = {"jdk.types.FrameType", SIMPLE, "Frame Type", {
        {"description", JFR_STRING, PLAIN, "Description"}}},
    [JFR_THREAD_STATE] = {"jdk.types.ThreadState", SIMPLE, "Thread State", {
        {"name", JFR_STRING, PLAIN, "Name"}}},
    [JFR_STACK_FRAME] = {"jdk.types.StackFrame", STRUCT, NULL, {
        {"method", JFR_METHOD, POOLED, "Java Method"},
        {"lineNumber", JFR_INT, PLAIN, "Line Number"},
        {"bytecodeIndex", JFR_INT, PLAIN, "Bytecode Index"},
        {"type", JFR_FRAME_TYPE, POOLED, "Frame Type"}}},
    [JFR_STACK_TRACE] = {"jdk.types.StackTrace", STRUCT, "Stack Trace", {
        {"truncated", JFR_BOOLEAN, PLAIN, "Truncated"},
        {"frames", JFR_STACK_FRAME, ARRAY, "Stack Frames"}}},
    [JFR_LABEL] = {"jdk.jfr.Label", ANNOTATION, NULL, {{"value", JFR_STRING, PLAIN, NULL}}},
    [JFR_CATEGORY] = {"jdk.jfr.Category", ANNOTATION, NULL, {{"value", JFR_STRING, ARRAY, NULL}}},
    [JFR_CONTENT_TYPE] = {.name = "jdk.jfr.ContentType", .form = ANNOTATION},
    [JFR_TIMESTAMP] = {"jdk.jfr.Timestamp", ANNOTATION, NULL, {{"value", JFR_STRING, PLAIN, NULL}}},
    [JFR_TIMESPAN] = {"jdk.jfr.Timespan", ANNOTATION, NULL, {{"value", JFR_STRING, PLAIN, NULL}}},
    [JFR_DATA_AMOUNT] = {"jdk.jfr.DataAmount", ANNOTATION, NULL, {
        {"value", JFR_STRING, PLAIN, NULL}}},
    [JFR_EXECUTION_SAMPLE] = {"jdk.ExecutionSample", EVENT, "Method Profiling Sample", {
        SAMPLE_FIELDS}},
    [JFR_WALL_CLOCK_SAMPLE] = {"profiler.WallClockSample", EVENT, "Wall Clock Sample", {
        SAMPLE_FIELDS,
        {"samples", JFR_INT, PLAIN, "Samples"}}},
    [JFR_UNSAMPLED] = {"sigwalk.Unsampled", EVENT, "Weight Without a Sample", {
        SAMPLE_FIELDS,
        {"weight", JFR_LONG, PLAIN, "Weight"}}},
    [JFR_NOTE] = {"sigwalk.Note", EVENT, "Profiler Warning", {
        START_TIME,
        {"text", JFR_STRING, PLAIN, "Text"}}},
    [JFR_SETTING] = {"jdk.ActiveSetting", EVENT, "Recording Setting", {
        START_TIME,
        {"id", JFR_LONG, PLAIN, "Event Id"},
        {"name", JFR_STRING, PLAIN, "Setting Name"},
        {"value", JFR_STRING, PLAIN, "Setting Value"}}},
    [JFR_ALLOCATION_SAMPLE] = {"jdk.ObjectAllocationSample", EVENT, "Object Allocation Sample", {
        START_TIME, THREAD_AND_STACK,
        {"objectClass", JFR_CLASS, POOLED, "Object Class"},
        {"weight", JFR_LONG, BYTES, "Sample Weight"}}},
    [JFR_LIVE_OBJECT] = {"profiler.LiveObject", EVENT, "Live Object", {
        START_TIME, THREAD_AND_STACK,
        {"objectClass", JFR_CLASS, POOLED, "Object Class"},
        {"allocationSize", JFR_LONG, BYTES, "Allocation Size"},
        {"allocationTime", JFR_LONG, TICKS, "Allocation Time"}}},
    [JFR_MONITOR_ENTER] = {"jdk.JavaMonitorEnter", EVENT, "Java Monitor Blocked", {
        START_TIME, DURATION, THREAD_AND_STACK,
        {"monitorClass", JFR_CLASS, POOLED, "Monitor Class"},
        {"previousOwner", JFR_THREAD, POOLED, "Previous Monitor Owner"},
        ADDRESS}},
    [JFR_THREAD_PARK] = {"jdk.ThreadPark", EVENT, "Java Thread Park", {
        START_TIME, DURATION, THREAD_AND_STACK,
        {"parkedClass", JFR_CLASS, POOLED, "Class Parked On"},
        {"timeout", JFR_LONG, PLAIN, "Park Timeout"},
        {"until", JFR_LONG, PLAIN, "Park Until"},
        ADDRESS}},
    [JFR_MALLOC] = {"profiler.Malloc", EVENT, "malloc", {
        START_TIME, THREAD_AND_STACK, ADDRESS,
        {"size", JFR_LONG, BYTES, "Size"}}},
    [JFR_FREE] = {"profiler.Free", EVENT, "free", {START_TIME, THREAD_AND_STACK, ADDRESS}},
    [JFR_NATIVE_LOCK] = {"profiler.NativeLock", EVENT, "Native Lock", {
        START_TIME, DURATION, THREAD_AND_STACK, ADDRESS}},
    [JFR_WEIGHTED_SAMPLE] = {"sigwalk.Sample", EVENT, "Sample of Another Metric", {
        START_TIME, THREAD_AND_STACK,
        {"metric", JFR_STRING, PLAIN, "Metric"},
        {"weight", JFR_LONG, PLAIN, "Weight"}}},
};
/* clang-format on */

struct tree {
    GPtrArray *strings;
    GByteArray *elements;
};

static void put_name(struct tree *tree, const char *text)
{
    guint index;
    if (!g_ptr_array_find_with_equal_func(tree->strings, text, g_str_equal, &index)) {
        index = tree->strings->len;
        g_ptr_array_add(tree->strings, g_strdup(text));
    }
    jfr_put_number(tree->elements, index);
}

struct attribute {
    const char *key, *value; /* left out when the value is NULL */
};

/* The element's children must follow. `attributes` ends with a NULL key. */
static void put_element(struct tree *tree, const char *name, const struct attribute *attributes,
                        unsigned children)
{
    unsigned count = 0;
    for (const struct attribute *each = attributes; each->key; each++)
        count += each->value != NULL;
    put_name(tree, name);
    jfr_put_number(tree->elements, count);
    for (const struct attribute *each = attributes; each->key; each++) {
        if (each->value) {
            put_name(tree, each->key);
            put_name(tree, each->value);
        }
    }
    jfr_put_number(tree->elements, children);
}

#define ATTRIBUTES(...) ((const struct attribute[]){__VA_ARGS__, {NULL, NULL}})

static void put_annotation(struct tree *tree, enum jfr_type type, const char *value)
{
    g_autofree char *id = g_strdup_printf("%d", type);
    const char *key = type == JFR_CATEGORY ? "value-0" : "value";
    put_element(tree, "annotation", ATTRIBUTES({"class", id}, {key, value}), 0);
}

static void put_field(struct tree *tree, const struct field *field)
{
    g_autofree char *type = g_strdup_printf("%d", field->type);
    put_element(tree, "field",
                ATTRIBUTES({"name", field->name}, {"class", type},
                           {"constantPool", field->form == POOLED ? "true" : NULL},
                           {"dimension", field->form == ARRAY ? "1" : NULL}),
                (field->label ? 1U : 0U) + (field->form >= TICKS));
    if (field->label)
        put_annotation(tree, JFR_LABEL, field->label);
    if (field->form == TICKS || field->form == SPAN)
        put_annotation(tree, field->form == TICKS ? JFR_TIMESTAMP : JFR_TIMESPAN, "TICKS");
    if (field->form == BYTES)
        put_annotation(tree, JFR_DATA_AMOUNT, "BYTES");
}

static void put_type(struct tree *tree, enum jfr_type index)
{
    static const char *const supertypes[] = {
        [ANNOTATION] = "java.lang.annotation.Annotation", [EVENT] = "jdk.jfr.Event"};
    const struct type *type = &types[index];
    bool is_content_type = index >= JFR_TIMESTAMP && index <= JFR_DATA_AMOUNT;
    unsigned fields = 0;
    while (type->fields[fields].name)
        fields++;
    g_autofree char *id = g_strdup_printf("%d", index);
    put_element(tree, "class",
                ATTRIBUTES({"name", type->name}, {"id", id}, {"superType", supertypes[type->form]},
                           {"simpleType", type->form == SIMPLE ? "true" : NULL}),
                fields + (type->label != NULL) + (type->form == EVENT) + is_content_type);
    for (unsigned i = 0; i < fields; i++)
        put_field(tree, &type->fields[i]);
    if (type->label)
        put_annotation(tree, JFR_LABEL, type->label);
    if (type->form == EVENT)
        put_annotation(tree, JFR_CATEGORY, "Profiling");
    if (is_content_type)
        put_annotation(tree, JFR_CONTENT_TYPE, NULL);
}

void jfr_put_metadata(GByteArray *out)
{
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GByteArray) elements = g_byte_array_new();
    struct tree tree = {strings, elements};
    const struct attribute none = {NULL, NULL};
    put_element(&tree, "root", &none, 2);
    put_element(&tree, "metadata", &none, JFR_TYPE_END - JFR_BOOLEAN);
    for (enum jfr_type type = JFR_BOOLEAN; type < JFR_TYPE_END; type++)
        put_type(&tree, type);
    put_element(&tree, "region", ATTRIBUTES({"locale", "en_US"}, {"gmtOffset", "0"}), 0);

    g_autoptr(GByteArray) body = g_byte_array_new();
    const uint64_t start = 0, duration = 0, revision = 1;
    JFR_PUT_NUMBERS(body, JFR_METADATA, start, duration, revision, strings->len);
    for (guint i = 0; i < strings->len; i++)
        jfr_put_string(body, strings->pdata[i]);
    g_byte_array_append(body, elements->data, elements->len);
    jfr_put_event(out, body);
}
