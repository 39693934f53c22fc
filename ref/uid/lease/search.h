/* Which uids a claimer tries next: its own shuffle of the grid while that pays, and after that what
 * the store offers. For the default pattern it takes only offers, of the lowest free uids. */
#pragma once

#include "base/random.h"
#include "ref/uid/lease/message.h"

typedef struct {
    const tutti_uid_pattern *pattern;
    tutti_random shuffle, chance;
    uint64_t position;      /* in the shuffle; the grid's size once it is given up */
    uint32_t poor_in_a_row; /* batches that won little */
    uint64_t *offer;
    uint32_t offered, tried;
} tutti_search;

tutti_search tutti_search_start(const tutti_uid_pattern *pattern, uint64_t seed);
void tutti_search_clear(tutti_search *search);

/* Writes the next batch, of at most TUTTI_TAKE_MAX uids. With none, it needs an offer. */
uint32_t tutti_search_next(tutti_search *search, uint64_t wanted, uint64_t *uids);

/* The `skip` of the next FIND. */
uint64_t tutti_search_skip(tutti_search *search);

void tutti_search_accept(tutti_search *search, const uint64_t *uids, uint32_t count);

/* Takes a batch's outcome. Returns up to how many round trips to keep out of the others' way. */
uint64_t tutti_search_judge(tutti_search *search, uint32_t tried, uint32_t won);
