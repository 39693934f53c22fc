/* numpy's sum of all ranks' rows, bit for bit. Its tree goes by global row number: each rank adds
 * up the subtrees that lie within its rows, and one rank joins those pieces. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t total_rows;
    uint32_t ranks;
    bool is_single; /* each addition rounds to float32 */
    /* As when numpy converts the terms first: a tree for each 8,192, and those added in order. */
    bool is_buffered;
} tutti_sum;

/* Gives `count` terms, from a rank's own row `index` on. */
typedef void (*tutti_sum_terms)(const void *context, uint64_t index, uint64_t count, double *terms);

/* The room for one rank's pieces, which it need not fill. */
uint64_t tutti_sum_pieces(const tutti_sum *sum);

void tutti_sum_contribute(const tutti_sum *sum, uint32_t rank, tutti_sum_terms terms,
                          const void *context, double *pieces);

/* From each rank's room, in order. */
double tutti_sum_join(const tutti_sum *sum, const double *pieces);
