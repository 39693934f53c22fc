#include "base/pcg.h"

#define WIDE(high, low) ((unsigned __int128)(high) << 64 | (low))
#define MULTIPLIER WIDE(UINT64_C(0x2360ed051fc65da4), UINT64_C(0x4385df649fccf645))

enum {
    POOL_WORDS = 4
};

typedef struct {
    uint32_t constant, factor;
} scrambler;

static uint32_t scramble(scrambler *self, uint32_t value)
{
    value ^= self->constant;
    self->constant *= self->factor;
    value *= self->constant;
    return value ^ value >> 16;
}

static void spread_seed(uint32_t seed, uint64_t *words)
{
    scrambler inward = {0x43b0d7e5, 0x931e8875}, outward = {0x8b51f9dd, 0x58f38ded};
    uint32_t pool[POOL_WORDS];
    for (uint32_t index = 0; index < POOL_WORDS; index++)
        pool[index] = scramble(&inward, index == 0 ? seed : 0);
    for (uint32_t source = 0; source < POOL_WORDS; source++)
        for (uint32_t target = 0; target < POOL_WORDS; target++)
            if (target != source) {
                pool[target] =
                    0xca01f9ddU * pool[target] - 0x4973f715U * scramble(&inward, pool[source]);
                pool[target] ^= pool[target] >> 16;
            }
    for (uint32_t index = 0; index < POOL_WORDS; index++) {
        words[index] = scramble(&outward, pool[2 * index % POOL_WORDS]);
        words[index] |= (uint64_t)scramble(&outward, pool[(2 * index + 1) % POOL_WORDS]) << 32;
    }
}

tutti_pcg tutti_pcg_start(uint32_t seed)
{
    uint64_t words[POOL_WORDS];
    spread_seed(seed, words);
    const unsigned __int128 increment = WIDE(words[2], words[3]) << 1 | 1;
    return (tutti_pcg){(increment + WIDE(words[0], words[1])) * MULTIPLIER + increment, increment};
}

uint64_t tutti_pcg_next(tutti_pcg *pcg)
{
    pcg->state = pcg->state * MULTIPLIER + pcg->increment;
    const uint64_t folded = (uint64_t)(pcg->state >> 64) ^ (uint64_t)pcg->state;
    const uint32_t turn = (uint32_t)(pcg->state >> 122);
    return folded >> turn | folded << (-turn & 63);
}

/* Squares the step once for each bit (Brown, 1994). */
void tutti_pcg_advance(tutti_pcg *pcg, unsigned __int128 steps)
{
    unsigned __int128 multiplier = MULTIPLIER, increment = pcg->increment;
    for (; steps > 0; steps >>= 1) {
        if (steps & 1)
            pcg->state = pcg->state * multiplier + increment;
        increment *= multiplier + 1;
        multiplier *= multiplier;
    }
    pcg->has_spare = false;
}

static uint32_t next_half(tutti_pcg *pcg)
{
    pcg->has_spare = !pcg->has_spare;
    if (!pcg->has_spare)
        return pcg->spare;
    const uint64_t output = tutti_pcg_next(pcg);
    pcg->spare = (uint32_t)(output >> 32);
    return (uint32_t)output;
}

/* Lemire, 2019. */
uint64_t tutti_pcg_below(tutti_pcg *pcg, uint64_t bound)
{
    if (bound == 1)
        return 0;
    const uint32_t bits = bound <= UINT64_C(1) << 32 ? 32 : 64;
    const unsigned __int128 range = (unsigned __int128)1 << bits, least = range % bound;
    for (;;) {
        const unsigned __int128 product =
            (unsigned __int128)(bits == 32 ? next_half(pcg) : tutti_pcg_next(pcg)) * bound;
        if ((product & (range - 1)) >= least)
            return (uint64_t)(product >> bits);
    }
}
