/* MT19937 (Matsumoto and Nishimura, 1998), for draws that must equal those of Python programs. */
#pragma once

#include <stdint.h>

#define TUTTI_TWISTER_WORDS 624U

typedef struct {
    uint32_t state[TUTTI_TWISTER_WORDS];
    uint32_t used;
} tutti_twister;

/* As numpy.random.seed does. */
void tutti_twister_seed_word(tutti_twister *twister, uint32_t seed);

/* As Python's random.seed does. */
void tutti_twister_seed_python(tutti_twister *twister, uint64_t seed);

/* For tutti_twister_next, once every word is used. */
void tutti_twister_refill(tutti_twister *twister);

static inline uint32_t tutti_twister_next(tutti_twister *twister)
{
    if (twister->used == TUTTI_TWISTER_WORDS)
        tutti_twister_refill(twister);
    uint32_t word = twister->state[twister->used++];
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c5680U;
    word ^= (word << 15) & 0xefc60000U;
    return word ^ (word >> 18);
}

/* Python's getrandbits, for 1 to 64 bits: the low word comes first, and the last gives its top. */
static inline uint64_t tutti_twister_bits(tutti_twister *twister, uint32_t bits)
{
    const uint32_t first = tutti_twister_next(twister);
    if (bits <= 32)
        return first >> (32 - bits);
    return (uint64_t)(tutti_twister_next(twister) >> (64 - bits)) << 32 | first;
}

/* Python's randrange(bound), for a bound above 0. */
static inline uint64_t tutti_twister_below(tutti_twister *twister, uint64_t bound)
{
    const uint32_t bits = 64 - (uint32_t)__builtin_clzll(bound);
    uint64_t value = tutti_twister_bits(twister, bits);
    while (value >= bound)
        value = tutti_twister_bits(twister, bits);
    return value;
}
