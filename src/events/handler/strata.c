#include "events/handler/strata.h"

#include "os/handler/hash.h"
#include "os/handler/kernel.h"

#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define STORE(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

static _Atomic uint64_t draws;

void strata_seed(uint64_t seed)
{
    atomic_store(&draws, seed);
}

static uint64_t draw_point(uint64_t period)
{
    uint64_t bits = hash_step(hash_step(hash_step(0, atomic_fetch_add(&draws, 1)), 0), 0);
    return 1 + (uint64_t)((__uint128_t)bits * period >> 64);
}

uint64_t stratum_advance(struct stratum *stratum, uint64_t amount, uint64_t period)
{
    if (amount >= period)
        return amount;
    uint64_t length = LOAD(stratum->period), left = LOAD(stratum->left);
    uint64_t point = LOAD(stratum->point), weight = 0;
    while (amount > 0) {
        if (left == 0) {
            STORE(stratum->period, left = length = period);
            STORE(stratum->point, point = draw_point(period));
        }
        uint64_t taken = least_of(amount, left);
        if (point <= left && point > left - taken)
            weight += length;
        left -= taken;
        amount -= taken;
    }
    STORE(stratum->left, left);
    return weight;
}

uint64_t stratum_lend(struct stratum *stratum, uint64_t most)
{
    uint64_t left = LOAD(stratum->left), point = LOAD(stratum->point);
    uint64_t run = least_of(point <= left ? left - point : left, most);
    STORE(stratum->left, left - run);
    return run;
}

void stratum_take_back(struct stratum *stratum, uint64_t unspent)
{
    STORE(stratum->left, least_of(LOAD(stratum->left) + unspent, LOAD(stratum->period)));
}
