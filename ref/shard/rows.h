/* Scored rows, what is asked of them, and how they are spread over ranks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* With this many rows at most, a sum of tokens cannot wrap. */
#define TUTTI_ROWS_MAX (UINT64_C(1) << 32)

typedef struct {
    float score;
    uint32_t tokens;
} tutti_row;

typedef struct {
    uint64_t budget_tokens;    /* 0 takes every row */
    uint64_t tokens_per_shard; /* 0 makes one shard a rank */
    bool lowest;
} tutti_selection;

/* A rank's run of `total` rows. Runs follow in order of rank, and differ by one row at most. */
void tutti_rows_part(uint64_t total, uint32_t ranks, uint32_t rank, uint64_t *first,
                     uint64_t *count);

/* Rows [first, first + count) of a seeded corpus. Stored digests depend on these values, so they
 * never change. */
void tutti_rows_generate(uint64_t seed, uint64_t first, uint64_t count, tutti_row *rows);
