#include "trace/java/policy.h"

#include "options/options.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

struct rule {
    const char *class_pattern, *method_names; /* names have a space on each side; NULL for all */
    enum treatment treatment;
};

/* The first that matches counts. */
static const struct rule rules[] = {
    /* The probes, and what they call. */
    {"java.lang.Sigwalk*", NULL, TREAT_SKIP},
    {"java.lang.Thread", " getId threadId ", TREAT_SKIP},
    {"java.lang.Object", " <init> finalize ", TREAT_SKIP},
    /* An indirect call's target is shown as the callee of the method that made it. */
    {"java.lang.reflect.Method", " invoke ", TREAT_SKIP},
    {"java.lang.reflect.Constructor", " newInstance ", TREAT_SKIP},
    {"java.lang.Class", " newInstance ", TREAT_SKIP},
    {"java.lang.invoke.MethodHandle", " invokeWithArguments ", TREAT_SKIP},
    /* The current thread changes inside these. */
    {"jdk.internal.vm.Continuation*", NULL, TREAT_SKIP},
    {"java.lang.VirtualThread*", NULL, TREAT_OPAQUE},
    /* Loading and linking run thousands of methods, once. */
    {"java.lang.ClassLoader", " loadClass addClass checkPackageAccess findNative ", TREAT_OPAQUE},
    {"java.lang.invoke.*", NULL, TREAT_OPAQUE},
    {"java.lang.reflect.*", " acquireMethodAccessor acquireConstructorAccessor ", TREAT_OPAQUE},
    {"*.reflect.MethodAccessorGenerator", NULL, TREAT_OPAQUE},
};

/* JDK 8's intrinsics that have bytecode. */
static const struct rule jdk_8_rules[] = {
    {"java.lang.Math",
     " abs sin cos tan atan2 sqrt log log10 pow exp min max addExact decrementExact"
     " incrementExact multiplyExact negateExact subtractExact ",
     TREAT_INTRINSIC},
    {"java.lang.[BCDFILS]*",
     " valueOf booleanValue byteValue charValue shortValue intValue longValue floatValue"
     " doubleValue floatToIntBits doubleToLongBits numberOfLeadingZeros numberOfTrailingZeros"
     " bitCount reverseBytes ",
     TREAT_INTRINSIC},
    {"java.lang.Integer", " toString ", TREAT_INTRINSIC},
    {"java.lang.String", " compareTo indexOf equals ", TREAT_INTRINSIC},
    {"java.lang.StringBu*er", " <init> append toString ", TREAT_INTRINSIC},
    {"java.lang.Class", " cast ", TREAT_INTRINSIC},
    {"java.lang.ref.Reference", " get ", TREAT_INTRINSIC},
    {"java.math.BigInteger",
     " multiplyToLen implSquareToLen implMulAdd implMontgomeryMultiply implMontgomerySquare ",
     TREAT_INTRINSIC},
    {"java.nio.Buffer", " checkIndex ", TREAT_INTRINSIC},
    {"java.util.Arrays", " copyOf copyOfRange equals ", TREAT_INTRINSIC},
    {"sun.misc.Unsafe", NULL, TREAT_INTRINSIC},
    {"sun.nio.cs.ISO_8859_1$Encoder", " encodeISOArray ", TREAT_INTRINSIC},
    {"sun.security.provider.*", " implCompress0 implCompressMultiBlock0 ", TREAT_INTRINSIC},
    {"com.sun.crypto.provider.*",
     " implEncryptBlock implDecryptBlock implEncrypt implDecrypt processBlocks ", TREAT_INTRINSIC},
};

static bool is_listed(const char *names, const char *name)
{
    for (const char *at = names + 1; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[strlen(name)] == ' ')
            return true;
    return false;
}

static enum treatment apply(const struct rule *list, size_t count, const char *class_name,
                            const char *method_name)
{
    for (const struct rule *rule = list; rule < list + count; rule++)
        if (fnmatch(rule->class_pattern, class_name, 0) == 0 &&
            (!rule->method_names || is_listed(rule->method_names, method_name)))
            return rule->treatment;
    return TREAT_PROBE;
}

enum treatment treatment_of(const char *class_name, const char *method_name, bool is_jdk_8)
{
    enum treatment treatment = apply(rules, sizeof rules / sizeof *rules, class_name, method_name);
    if (treatment != TREAT_PROBE || !is_jdk_8)
        return treatment;
    return apply(jdk_8_rules, sizeof jdk_8_rules / sizeof *jdk_8_rules, class_name, method_name);
}

static bool list_covers(const char *list, const char *class_name)
{
    char patterns[OPTION_TEXT_SIZE], inside[OPTION_TEXT_SIZE + 8], *rest;
    snprintf(patterns, sizeof patterns, "%s", list);
    for (char *slash = patterns; (slash = strchr(slash, '/'));)
        *slash = '.';
    for (char *at = patterns, *pattern; (pattern = strtok_r(at, ",:; \t", &rest)); at = NULL) {
        bool ends_in_dot = pattern[strlen(pattern) - 1] == '.';
        snprintf(inside, sizeof inside, "%s%s*", pattern, ends_in_dot ? "" : "[.$]");
        if (fnmatch(pattern, class_name, 0) == 0 || fnmatch(inside, class_name, 0) == 0)
            return true;
    }
    return false;
}

bool class_is_shown(const char *class_name, const char *include, const char *exclude)
{
    return (!include[0] || list_covers(include, class_name)) && !list_covers(exclude, class_name);
}
