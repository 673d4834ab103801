#include "figures.h"

TEST(manual, the_planted_faults_are_found)
{
    RUN_OK("sigwalk record -e nativelock --nativemem 64k -- " BIN "orders");
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed --value nativemem"), ";write_receipt$", 0.5);
    ASSERT_SHARE(RUN_OK("sigwalk report -f collapsed --value nativelive"), ";find_price;", 0.85);
    ASSERT_GT(weight_in("--value nativelock", ";audit;audit_lock$"), 0);
}
