#pragma once

#include "base/random.h"

#include <glib.h>

#define TUTTI_FEISTEL_ROUNDS 8U

/* Entry `position` of a seeded permutation of [0, size), without storing it: a Feistel network,
 * applied until it lands in range (Black and Rogaway's cycle walking). */
static inline uint64_t tutti_shuffled(tutti_random key, uint64_t size, uint64_t position)
{
    g_assert(position < size);
    const uint32_t half_bits = (g_bit_storage(size - 1) + 1) / 2;
    const uint64_t half_mask = (UINT64_C(1) << half_bits) - 1;
    do {
        for (uint64_t round = 0; round < TUTTI_FEISTEL_ROUNDS; round++) {
            const uint64_t low = position & half_mask;
            const uint64_t noise = tutti_random_at(key, low * TUTTI_FEISTEL_ROUNDS + round);
            position = (low << half_bits) | ((position >> half_bits) ^ (noise & half_mask));
        }
    } while (position >= size);
    return position;
}
