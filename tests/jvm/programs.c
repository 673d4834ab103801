#include "programs.h"

const char *java_with_programs(const char *area)
{
    const char *out = text_of("%s/jvm/%d-%s", BUILD_DIR, jdk_version(), area);
    RUN_OK("mkdir -p '%1$s' && cd \"$SOURCE/tests/%2$s/programs\" && exec 9<'%1$s' && flock 9 &&"
           " if [[ ! -e '%1$s/done' || -n $(find . -newer '%1$s/done') ]]; then"
           " '%3$s/bin/javac' -encoding UTF-8 -g -d '%1$s' *.java && touch '%1$s/done'; fi",
           out, area, jdk_home());
    return text_of("'%s/bin/java' -cp '%s' -Djava.library.path=\"$BUILD/tests/lib\"", jdk_home(),
                   out);
}
