#include "programs.h"

#include <stdlib.h>

#define LIVE_MB                                                                                    \
    "sigwalk report -f collapsed --value nativelive -I OffHeap.grow -I Unsafe_AllocateMemory"      \
    " 2>/dev/null | awk '{ sum += $NF } END { print int(sum / 2^20) }'"

TEST(nativemem, works_when_preloaded_and_as_an_agent)
{
    const char *java = java_with_programs("jvm");
    RUN_OK("printf xx | sigwalk record -e nativemem,nativelock -- %s OffHeap", java);
    ASSERT_STREQ(RUN_OK(LIVE_MB), "16\n");
    RUN_OK("printf xxx | %s -agentpath:$AGENT=event=cpu,nativemem=1m,nativelock OffHeap", java);
    ASSERT_STREQ(RUN_OK(LIVE_MB), "24\n");
}

TEST(nativemem, works_by_attach_again_and_again)
{
    RUN_OK(
        "%s for round in 1 2; do rm -f sigwalk.data;"
        " sigwalk record -e nativemem,nativelock -p $pid 9>&- & recorder=$!;"
        " until (( $(" LIVE_MB ") >= 8 )); do kill -0 $recorder; printf x >&9; sleep 0.5; done;"
        " kill -INT $recorder; wait $recorder; printf x >&9; done; " STOP_SERVER,
        start_server(text_of("%s -XX:MaxDirectMemorySize=8g OffHeap", java_with_programs("jvm"))));
    ASSERT_GE(strtol(RUN_OK(LIVE_MB), NULL, 10), 8);
}
