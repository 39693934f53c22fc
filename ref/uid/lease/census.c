#include "ref/uid/lease/census.h"

#include <glib.h>

enum {
    WORD_BITS = 64,
    /* Claimers that ask at once clash less if they are offered different parts of a wide span. */
    SPAN_FACTOR = 4,
};

static uint64_t words_of(uint64_t span)
{
    return (span + WORD_BITS - 1) / WORD_BITS;
}

tutti_census tutti_census_start(uint64_t grid_size, uint64_t taken, uint64_t wanted)
{
    const uint64_t span = MIN(grid_size, SPAN_FACTOR * (taken + wanted + 1));
    const tutti_census census = {span, 0, g_new0(uint64_t, words_of(span))};
    if (span % WORD_BITS != 0)
        census.words[span / WORD_BITS] = UINT64_MAX << (span % WORD_BITS);
    return census;
}

void tutti_census_clear(tutti_census *census)
{
    g_free(census->words);
    *census = (tutti_census){0};
}

bool tutti_census_serves(const tutti_census *census, uint64_t grid_size, uint64_t taken,
                         uint64_t wanted)
{
    return census->span >= MIN(grid_size, 2 * (taken + wanted));
}

void tutti_census_mark(tutti_census *census, uint64_t uid, bool is_taken)
{
    const uint64_t bit = UINT64_C(1) << (uid % WORD_BITS);
    if (uid >= census->span || ((census->words[uid / WORD_BITS] & bit) != 0) == is_taken)
        return;
    census->words[uid / WORD_BITS] ^= bit;
    census->marked += is_taken ? 1 : UINT64_MAX;
}

uint32_t tutti_census_pick(const tutti_census *census, uint64_t skip, uint32_t wanted,
                           uint64_t *uids)
{
    const uint64_t free_count = census->span - census->marked;
    const uint32_t count = (uint32_t)MIN(wanted, free_count);
    if (count == 0)
        return 0;
    skip %= free_count;
    uint32_t picked = 0;
    const uint64_t words = words_of(census->span);
    for (uint64_t word = 0; picked < count; word = word + 1 < words ? word + 1 : 0) {
        uint64_t free_bits = ~census->words[word];
        const uint64_t here = free_bits == 0 ? 0 : (uint64_t)__builtin_popcountll(free_bits);
        if (skip >= here) {
            skip -= here;
            continue;
        }
        for (; skip > 0; skip--)
            free_bits &= free_bits - 1;
        for (; free_bits != 0 && picked < count; free_bits &= free_bits - 1)
            uids[picked++] = word * WORD_BITS + (uint64_t)__builtin_ctzll(free_bits);
    }
    return count;
}
