#include "events/handler/strata.h"
#include "test.h"

#include <stdlib.h>

enum { PERIOD = 4096, SITES = 3 };

/* As malloc's hook does it: most amounts only count down what the stratum has lent. */
static uint64_t weigh(struct stratum *stratum, uint64_t *lent, uint64_t amount)
{
    if (amount <= *lent) {
        *lent -= amount;
        return 0;
    }
    stratum_take_back(stratum, *lent);
    uint64_t weight = stratum_advance(stratum, amount, PERIOD);
    *lent = stratum_lend(stratum, PERIOD - 1);
    return weight;
}

TEST(strata, weights_are_unbiased_for_any_cycle_of_amounts)
{
    const uint64_t cycles[][SITES] = {
        {1024, 3072, 0}, {512, 512, 1024}, {4095, 4096, 300}, {256, 100000, 3840}};
    strata_seed(1);
    for (size_t i = 0; i < sizeof cycles / sizeof cycles[0]; i++) {
        struct stratum stratum = {0};
        uint64_t lent = 0, weights[SITES] = {0}, rounds = 1000000;
        for (size_t call = 0; call < rounds * SITES; call++)
            weights[call % SITES] += weigh(&stratum, &lent, cycles[i][call % SITES]);
        for (size_t site = 0; site < SITES; site++)
            ASSERT_LE(llabs((long long)(weights[site] - rounds * cycles[i][site])),
                      rounds * cycles[i][site] / 50);
    }
}

TEST(strata, a_threads_first_amount_has_its_fair_chance)
{
    uint64_t weight = 0;
    strata_seed(2);
    for (int thread = 0; thread < 1000000; thread++)
        weight += stratum_advance(&(struct stratum){0}, 100, PERIOD);
    ASSERT_LE(llabs((long long)weight - 100000000), 3000000);
}
