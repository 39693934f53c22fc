#include "base/twister.h"

enum {
    WORDS = TUTTI_TWISTER_WORDS,
    MIDDLE = 397,
    KEYED_START = 19650218,
};

static uint32_t spread(uint32_t word, uint32_t factor)
{
    return (word ^ (word >> 30)) * factor;
}

void tutti_twister_seed_word(tutti_twister *twister, uint32_t seed)
{
    twister->state[0] = seed;
    for (uint32_t index = 1; index < WORDS; index++)
        twister->state[index] = spread(twister->state[index - 1], 1812433253U) + index;
    twister->used = WORDS;
}

/* Keyed seeding goes round words 1 to 623, so the last comes before the first. */
static uint32_t stirred(const uint32_t *state, uint32_t index, uint32_t factor)
{
    return state[index] ^ spread(state[index == 1 ? WORDS - 1 : index - 1], factor);
}

void tutti_twister_seed_python(tutti_twister *twister, uint64_t seed)
{
    const uint32_t key[] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    uint32_t *state = twister->state;
    tutti_twister_seed_word(twister, KEYED_START);
    state[1] = (state[1] ^ spread(state[0], 1664525U)) + key[0];
    for (uint32_t turn = 1; turn < 2 * WORDS - 1; turn++) {
        const uint32_t index = 1 + turn % (WORDS - 1);
        const uint32_t part = key[1] == 0 ? 0 : turn % 2;
        state[index] = turn < WORDS ? stirred(state, index, 1664525U) + key[part] + part
                                    : stirred(state, index, 1566083941U) - index;
    }
    state[0] = 0x80000000U;
}

static uint32_t twisted(uint32_t own, uint32_t next, uint32_t far)
{
    const uint32_t joined = (own & 0x80000000U) | (next & 0x7fffffffU);
    return far ^ (joined >> 1) ^ (-(joined & 1) & 0x9908b0dfU);
}

/* In three stretches without a remainder, so that the compiler makes vector code of them. */
void tutti_twister_refill(tutti_twister *twister)
{
    uint32_t *state = twister->state;
    for (int index = 0; index < WORDS - MIDDLE; index++)
        state[index] = twisted(state[index], state[index + 1], state[index + MIDDLE]);
    for (int index = WORDS - MIDDLE; index < WORDS - 1; index++)
        state[index] = twisted(state[index], state[index + 1], state[index + MIDDLE - WORDS]);
    state[WORDS - 1] = twisted(state[WORDS - 1], state[0], state[MIDDLE - 1]);
    twister->used = 0;
}
