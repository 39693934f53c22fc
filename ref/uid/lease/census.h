/* Which uids are free, for a store that answers FIND: a bit for each of the lowest uids of a grid.
 * It covers a few times as many as are taken, so its size does not depend on the grid's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t span, marked;
    uint64_t *words;
} tutti_census;

/* With every uid free. It serves while at most `taken` uids are taken and `wanted` are asked for.
 */
tutti_census tutti_census_start(uint64_t grid_size, uint64_t taken, uint64_t wanted);
void tutti_census_clear(tutti_census *census);

bool tutti_census_serves(const tutti_census *census, uint64_t grid_size, uint64_t taken,
                         uint64_t wanted);

/* In any order. */
void tutti_census_mark(tutti_census *census, uint64_t uid, bool is_taken);

/* Writes up to `wanted` free uids, going up and round from the one that has `skip` free ones below
 * it, modulo their number. Returns how many; it is fewer only if the grid has no more. */
uint32_t tutti_census_pick(const tutti_census *census, uint64_t skip, uint32_t wanted,
                           uint64_t *uids);
