/* Ranks pick the best-scoring rows up to a token budget, and deal them out as shards. */
#pragma once

#include "ref/programs/program.h"
#include "ref/shard/rows.h"
#include "ref/shard/score.h"

typedef struct {
    uint64_t shard, row, tokens;
} tutti_chosen_row;

/* Refuses more than TUTTI_ROWS_MAX rows or TUTTI_PAIR_RANKS_MAX ranks. The functions below take
 * only a request that has passed. */
bool tutti_shard_select_check(uint64_t total_rows, uint32_t ranks, GError **error);

/* A bound on the memory that all ranks need together, their own rows included. */
uint64_t tutti_shard_select_bytes(uint64_t total_rows, uint32_t domain_count, uint32_t ranks);

/* What every rank is given alike. */
typedef struct {
    tutti_selection selection;
    tutti_scoring scoring;
    uint64_t total_rows;
    /* With domains, in place of the selection's budget; here 0 takes nothing. Domains are numbered
     * by falling count of rows. It must outlive the program. */
    const uint64_t *budgets;
    uint32_t domain_count; /* 0 for none */
    bool is_terse;         /* the output has one word a row, and leaves out the shard */
} tutti_shard_rules;

typedef struct {
    uint64_t rows, tokens;
} tutti_amount;

static inline void tutti_amount_add(tutti_amount *sum, tutti_amount more)
{
    *sum = (tutti_amount){sum->rows + more.rows, sum->tokens + more.tokens};
}

/* A rank's rows, as tutti_rows_part deals them. */
typedef struct {
    uint64_t first_row, row_count;
    tutti_row_score *scores; /* which are overwritten; null on every rank takes every row */
    const uint32_t *tokens;
    const uint32_t *domains; /* null for none */
    GBytes *owner;           /* of those three; the program drops it once it has chosen */
    tutti_twister draws;     /* at the first row's */
    tutti_amount *chosen;    /* by domain, or one: the chosen rows are added to it; may be null */
} tutti_shard_part;

/* Takes over the part's reference to its owner. */
tutti_program *tutti_shard_program_new(const tutti_shard_rules *rules, const tutti_shard_part *part,
                                       uint32_t ranks, uint32_t rank);

/* The same for rows whose scores are final, and that have no domains. */
tutti_program *tutti_shard_select_new(tutti_selection selection, const tutti_row *own_rows,
                                      uint64_t first_row, uint64_t row_count, uint32_t ranks,
                                      uint32_t rank);

/* A finished rank's shards in row order, as an array of tutti_chosen_row or of terse words. Shard k
 * is on rank k mod ranks. The caller owns the reference. */
GBytes *tutti_shard_select_output(const tutti_program *program);

static inline uint64_t tutti_terse_row(uint64_t word)
{
    return word >> 32;
}

static inline uint32_t tutti_terse_tokens(uint64_t word)
{
    return (uint32_t)word;
}

/* How much of these terse words makes the shard that starts with the first. */
tutti_amount tutti_terse_shard(const uint64_t *words, uint64_t count, uint64_t tokens_per_shard);
