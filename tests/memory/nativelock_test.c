#include "figures.h"

TEST(nativelock, each_wait_is_within_five_percent_and_names_its_lock)
{
    assert_figures(RUN_OK("sigwalk record -e nativelock -- " BIN "waits"));
    const char *stacks = RUN_OK("sigwalk report -f collapsed");
    ASSERT_CONTAINS(stacks, ";main;for_mutex;ledger_lock ");
    ASSERT_CONTAINS(stacks, ";main;with_deadline;pthread_mutex_t ");
    ASSERT_CONTAINS(stacks, ";main;to_read;index_lock ");
    ASSERT_CONTAINS(stacks, ";main;to_write;index_lock ");
}

TEST(nativelock, works_beside_the_other_events_under_plain_preloading)
{
    assert_figures(RUN_OK(
        "SIGWALK_OPTIONS=event=cpu,wall,nativemem,nativelock=0 LD_PRELOAD=$AGENT " BIN "waits"));
}

TEST(nativelock, a_program_that_never_waits_has_an_empty_profile)
{
    RUN_OK("sigwalk record -e cpu,nativelock -- true");
    ASSERT_STREQ(RUN_OK("sigwalk report -f collapsed --value nativelock"), "");
}
