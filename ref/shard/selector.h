/* The state that the program's stages share. They run in the order of the functions below. */
#pragma once

#include "ref/programs/stages.h"
#include "ref/shard/pairwise.h"
#include "ref/shard/select.h"

enum {
    TUTTI_DIGIT_BITS = 8,
    TUTTI_DIGITS = 1 << TUTTI_DIGIT_BITS,
    /* The domains with the most rows are searched by histograms; the others are minor. */
    TUTTI_MAJOR_DOMAINS_MAX = 64,
};

static inline uint32_t tutti_major_count(uint32_t domain_count)
{
    return CLAMP(domain_count, 1, TUTTI_MAJOR_DOMAINS_MAX);
}

typedef struct {
    uint64_t key;           /* its high bits, as far as they are known */
    uint64_t better_tokens; /* on all ranks, in rows whose keys lie below those bits */
} tutti_cutoff;

/* The first shard that the rows so far have not closed. */
typedef struct {
    uint64_t number;
    uint64_t start_tokens; /* the chosen tokens before it */
} tutti_open_shard;

typedef struct tutti_selector tutti_selector;
struct tutti_selector {
    tutti_stages stages;
    tutti_shard_rules rules;
    tutti_shard_part part;

    tutti_sum sum; /* that is under way */
    bool (*take_sum)(tutti_selector *self, double total, GError **error);
    double centre; /* from which deviations are taken */
    tutti_moments moments;

    tutti_cutoff cutoffs[TUTTI_MAJOR_DOMAINS_MAX];
    uint32_t cutoff_bits;
    uint32_t minor_pass;
    uint32_t *minor_rows; /* those of this pass */
    uint64_t minor_count;

    uint64_t *chosen; /* of this rank's own rows, as terse words */
    uint64_t chosen_count;
    uint64_t *token_starts;     /* the chosen tokens before each rank, and then their total */
    tutti_open_shard own_first; /* the shard that is open at this rank's first row */
    tutti_counts *counts, *earlier_counts; /* of the last two exchanges */
    GBytes *output;
};

/* Finds the mean and the deviation of all scores. */
bool tutti_shard_measure(tutti_selector *self, GError **error);

/* These two replace the key of each row, of major and of minor domains, by whether it is chosen. */
bool tutti_shard_search(tutti_selector *self, GError **error);
bool tutti_shard_judge_minors(tutti_selector *self, GError **error);

bool tutti_shard_deal(tutti_selector *self, GError **error);

static inline uint32_t tutti_selector_domain(const tutti_selector *self, uint64_t index)
{
    return self->part.domains != NULL ? self->part.domains[index] : 0;
}

/* Prepares to tell each rank how many words it is to get. The counts start at 0. */
bool tutti_selector_count(tutti_selector *self, tutti_stage then, GError **error);

/* Prepares to exchange so many words with each rank. Returns where each rank's start in the input,
 * which the caller frees. */
uint64_t *tutti_selector_exchange(tutti_selector *self, const uint64_t *sent,
                                  const uint64_t *received, tutti_stage then, GError **error);
