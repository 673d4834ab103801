#include "java.h"

#include <math.h>
#include <stdlib.h>

enum { LONGEST_SECONDS = 90 };

const char *jdk_home(void)
{
    static const char *home;
    if (!home)
        home =
            RUN_OK("javac=$(realpath -e \"${JAVA_HOME:+$JAVA_HOME/bin/}javac\" 2>/dev/null ||"
                   " realpath -e \"$(command -v javac)\") && printf %%s \"${javac%%/bin/javac}\"");
    return home;
}

int jdk_version(void)
{
    static int version;
    if (!version)
        version = atoi(
            RUN_OK("'%s/bin/java' -fullversion 2>&1 | sed -E 's/^[^\"]*\"(1\\.)?//'", jdk_home()));
    return version;
}

const char *java_command(void)
{
    const char *out = text_of("%s/jvm/%d", BUILD_DIR, jdk_version());
    RUN_OK("mkdir -p '%s' && flock '%s' make -s -C \"$SOURCE/stress/jvm\" OUT='%s' JAVA_HOME='%s'",
           out, out, out, jdk_home());
    return text_of("'%s/bin/java' -cp '%s':/usr/share/java/h2.jar -Djava.library.path='%s'",
                   jdk_home(), out, out);
}

const char *record_workload(const char *record_options, const char *flags, const char *name,
                            double seconds)
{
    /* Workloads run by the clock, and start-up would swamp one that got little of a CPU. */
    const char *java = java_command();
    for (double duration = seconds;;) {
        struct outcome outcome =
            run("sigwalk record %s -- %s %s %s %.1f", record_options, java, flags, name, duration);
        ASSERT_MSG(outcome.status == 0, "status %d: %s%s", outcome.status, outcome.out,
                   outcome.err);
        ASSERT_CONTAINS(outcome.out, text_of("%s ok", name));
        double got = (double)outcome.cpu_ns / 1e9;
        if (got >= 0.8 * seconds || duration >= LONGEST_SECONDS)
            return RUN_OK("sigwalk report -f collapsed");
        duration = fmin(duration * 1.1 * seconds / got, LONGEST_SECONDS);
    }
}
