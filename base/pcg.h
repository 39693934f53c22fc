/* numpy's default generator: PCG64 (XSL-RR 128/64; O'Neill, 2014), seeded through SeedSequence. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    unsigned __int128 state, increment;
    uint32_t spare; /* the high half of an output whose low half was drawn */
    bool has_spare;
} tutti_pcg;

/* As default_rng(seed). */
tutti_pcg tutti_pcg_start(uint32_t seed);
uint64_t tutti_pcg_next(tutti_pcg *pcg);

/* Skips so many 64-bit outputs, and drops the spare. */
void tutti_pcg_advance(tutti_pcg *pcg, unsigned __int128 steps);

/* As integers(0, bound), for a bound above 0. */
uint64_t tutti_pcg_below(tutti_pcg *pcg, uint64_t bound);
