#include "trace/java/root.h"

#include "trace/java/policy.h"
#include "trace/java/reach.h"

#include <classfile_constants.h>
#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { NEAREST_CLASSES = 3, NEAREST_METHODS = 5 };

/* Nested classes may be written with a dot. */
static char plain(char letter)
{
    return letter == '/' || letter == '$' ? '.' : letter;
}

static bool same_name(const char *a, const char *b)
{
    for (; *a && plain(*a) == plain(*b); a++)
        b++;
    return *a == *b;
}

void root_parse(struct root *root, const struct options *options)
{
    *root = (struct root){.options = options};
    char *name = root->class_name;
    size_t size = 0;
    for (const char *at = options->root; *at; at++) {
        if (isspace((unsigned char)*at) || (at[0] == ':' && at[1] == ':'))
            continue;
        name[size++] = strchr("/#:", *at) ? '.' : *at;
    }
    size_t end = strcspn(name, "(");
    memcpy(root->parameters, name + end, size - end);
    name[end] = '\0';
    char *dot = strrchr(name, '.');
    snprintf(root->method_name, sizeof root->method_name, "%s", dot ? dot + 1 : "");
    root->is_pattern = strchr(name, '*');
    *(dot ? dot : name) = '\0';
}

static void print_type(const char *type, const char *end, bool qualified, FILE *out)
{
    static const char letters[] = "BCDFIJSZ";
    static const char *const names[] = {"byte", "char", "double", "float",
                                        "int",  "long", "short",  "boolean"};
    size_t dimensions = strspn(type, "[");
    const char *start = type + dimensions + 1, *primitive = strchr(letters, type[dimensions]);
    if (primitive)
        fputs(names[primitive - letters], out);
    for (const char *at = start; !qualified && at < end; at++)
        start = plain(*at) == '.' ? at + 1 : start;
    for (; start < end - 1; start++)
        fputc(*start == '/' ? '.' : *start, out);
    while (dimensions-- > 0)
        fputs("[]", out);
}

static void print_parameters(struct text descriptor, bool qualified, FILE *out)
{
    fputc('(', out);
    for (size_t at = 0, start = 1; next_parameter(descriptor, &at); start = at) {
        fputs(start > 1 ? "," : "", out);
        print_type(descriptor.start + start, descriptor.start + at, qualified, out);
    }
    fputc(')', out);
}

void print_method(const struct java_method *method, FILE *out)
{
    fprintf(out, "%s.%s", dotted_name(method->class), method->name->text.start);
    print_parameters(method->descriptor->text, true, out);
}

static bool parameters_are(struct text descriptor, bool qualified, const char *wanted)
{
    char spelling[OPTION_TEXT_SIZE + 1] = "";
    FILE *out = fmemopen(spelling, OPTION_TEXT_SIZE, "w");
    if (!out)
        return false;
    print_parameters(descriptor, qualified, out);
    fclose(out);
    return same_name(spelling, wanted);
}

static bool has_parameters(const struct java_method *method, const char *wanted)
{
    struct text descriptor = method->descriptor->text;
    char start[OPTION_TEXT_SIZE];
    snprintf(start, strlen(wanted) + 1, "%s", descriptor.start);
    return same_name(start, wanted) || parameters_are(descriptor, true, wanted) ||
           parameters_are(descriptor, false, wanted);
}

/* Whether the class has the root's name once some packages or outer classes are left out. */
static bool ends_with_class(const struct root *root, const struct java_class *class)
{
    const char *name = class->name->text.start;
    size_t length = strlen(name), wanted = strlen(root->class_name);
    return length > wanted && plain(name[length - wanted - 1]) == '.' &&
           same_name(name + length - wanted, root->class_name);
}

static bool names_class(const struct root *root, const struct java_class *class)
{
    if (!root->is_pattern)
        return same_name(class->name->text.start, root->class_name) ||
               (!root->class_seen && !class->hidden && ends_with_class(root, class));
    const char *name = dotted_name(class);
    return !class->hidden && fnmatch(root->class_name, name, 0) == 0 &&
           class_is_shown(name, root->options->include, root->options->exclude);
}

/* A bridge only passes its call on to the method that the programmer wrote. */
static bool names_method(const struct root *root, const struct java_method *method)
{
    return !(method->access & JVM_ACC_BRIDGE) &&
           fnmatch(root->method_name, method->name->text.start, 0) == 0 &&
           has_parameters(method, root->parameters);
}

static size_t count_matches(const struct root *root, struct vm *vm, struct java_class *class)
{
    size_t matches = 0, count = names_class(root, class) ? class_methods(vm, class) : 0;
    for (size_t i = 0; i < count; i++)
        matches += names_method(root, &class->methods[i]);
    return matches;
}

void root_look_in(struct root *root, struct vm *vm, struct java_class *class)
{
    root->class_seen |=
        names_class(root, class) && (root->is_pattern || !ends_with_class(root, class));
    size_t matches = count_matches(root, vm, class);
    if (matches == 1 || (matches > 1 && root->is_pattern))
        for (size_t i = 0; i < class->method_count; i++)
            if (names_method(root, &class->methods[i]))
                reach_root(&class->methods[i]);
}

static bool has_probes(void)
{
    const struct java_method *method;
    for (int32_t id = 1; (method = method_with_id(id)); id++)
        if (method->root && method->state == METHOD_PROBED)
            return true;
    return false;
}

bool root_is_hopeless(const struct root *root)
{
    return root->class_seen && !root->is_pattern && !has_probes();
}

static const char *why_no_probes(const struct java_method *method)
{
    if (method->problem)
        return method->problem;
    if (method->access & JVM_ACC_ABSTRACT)
        return "it is abstract; name a class that implements it";
    if (method->access & JVM_ACC_NATIVE)
        return "it is native";
    return method->intrinsic ? "it is an intrinsic" : "the JVM or the probes depend on it";
}

/* Returns false if the class has no method that the root names. */
static bool explain_matches(const struct root *root, struct vm *vm, struct java_class *class,
                            FILE *out)
{
    size_t matches = count_matches(root, vm, class), listed = 0;
    for (size_t i = 0; listed < matches; i++) {
        const struct java_method *method = &class->methods[i];
        if (!names_method(root, method))
            continue;
        if (matches == 1) {
            fprintf(out, "cannot be traced: %s", why_no_probes(method));
            return true;
        }
        fputs(listed++ ? ", " : "is ambiguous; choose one of ", out);
        print_method(method, out);
    }
    return matches > 0;
}

/* Levenshtein's, where case counts for nothing. `wanted` fits an option. */
static size_t distance(const char *wanted, const char *name)
{
    uint16_t row[OPTION_TEXT_SIZE];
    size_t size = strlen(wanted);
    for (size_t i = 0; i <= size; i++)
        row[i] = (uint16_t)i;
    for (; *name; name++) {
        int diagonal = row[0]++;
        for (size_t i = 1; i <= size; i++) {
            int best = diagonal + (tolower((unsigned char)plain(wanted[i - 1])) !=
                                   tolower((unsigned char)plain(*name)));
            diagonal = row[i];
            best = row[i] < best ? row[i] + 1 : best;
            row[i] = (uint16_t)(row[i - 1] < best ? row[i - 1] + 1 : best);
        }
    }
    return row[size];
}

struct candidate {
    void *item;
    size_t distance;
};

/* Keeps the nearest few, nearest first. */
static void rank(struct candidate *nearest, size_t count, struct candidate candidate)
{
    for (size_t i = 0; i < count && candidate.item; i++) {
        if (!nearest[i].item || candidate.distance < nearest[i].distance) {
            struct candidate displaced = nearest[i];
            nearest[i] = candidate;
            candidate = displaced;
        }
    }
}

/* A forgotten or mistaken package counts as one slip. */
static size_t class_distance(const char *wanted, const char *name)
{
    const char *dot = strrchr(wanted, '.'), *slash = strrchr(name, '/');
    size_t whole = distance(wanted, name);
    size_t simple = 1 + distance(dot ? dot + 1 : wanted, slash ? slash + 1 : name);
    return whole < simple ? whole : simple;
}

static void print_nearest(const struct root *root, struct vm *vm, FILE *out)
{
    struct candidate classes[NEAREST_CLASSES] = {0}, methods[NEAREST_METHODS] = {0};
    for (struct java_class *class = first_class(); class; class = class->next)
        if (!class->hidden)
            rank(classes, NEAREST_CLASSES,
                 (struct candidate){class,
                                    class_distance(root->class_name, class->name->text.start)});
    for (size_t i = 0; i < NEAREST_CLASSES && classes[i].item; i++) {
        for (struct java_class *class = classes[i].item; class; class = class->super) {
            for (size_t j = 0, count = class_methods(vm, class); j < count; j++) {
                struct java_method *method = &class->methods[j];
                size_t slips = distance(root->method_name, method->name->text.start);
                /* An inherited method is offered only for its exact name. */
                if (!method->root && (class == classes[i].item || slips == 0))
                    rank(methods, NEAREST_METHODS,
                         (struct candidate){method, 2 * classes[i].distance + slips});
            }
        }
    }
    for (size_t i = 0; i < NEAREST_METHODS && methods[i].item; i++) {
        fputs(i ? ", " : "; the nearest names are ", out);
        print_method(methods[i].item, out);
    }
}

void root_explain(const struct root *root, struct vm *vm, FILE *out)
{
    fprintf(out, "the root '%s' ", root->options->root);
    if (has_probes()) {
        fputs("never ran during the trace (a call already under way does not count)", out);
    } else {
        for (struct java_class *class = first_class(); class; class = class->next)
            if (!root->is_pattern && explain_matches(root, vm, class, out))
                return;
        fputs(root->class_seen ? "was not found: its class declares no such method"
                               : "was not found: no such class was loaded",
              out);
    }
    print_nearest(root, vm, out);
}
