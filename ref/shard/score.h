/* A row's score, and the steps that turn it into the key by which rows are ordered. Each step
 * rounds as numpy's does on an array of the score's type. */
#pragma once

#include "base/twister.h"
#include "ref/arithmetic/element.h"

typedef enum {
    TUTTI_SCORES_FLOAT16,
    TUTTI_SCORES_FLOAT32,
    TUTTI_SCORES_FLOAT64,
    TUTTI_SCORES_INTEGER, /* held as doubles; the first step makes them float64 */
    TUTTI_SCORES_ORDINAL, /* held as keys that rise with the score; they go through no step */
} tutti_score_type;

typedef union {
    double value;
    uint64_t key; /* better rows have lower keys */
} tutti_row_score;

typedef struct {
    tutti_score_type type;
    bool normalizes, samples;
    double temperature; /* 0 for no division */
} tutti_scoring;

typedef struct {
    double mean, deviation;
} tutti_moments;

/* The nearest value of the type. A double has so many more digits than the narrower types that
 * rounding its sum, product, quotient or root gives what they would have computed. */
TUTTI_ELEMENT double tutti_score_round(tutti_score_type type, double value)
{
    if (type == TUTTI_SCORES_FLOAT16)
        return tutti_widen(TUTTI_FLOAT16, tutti_narrow(TUTTI_FLOAT16, tutti_round_to_odd(value)));
    return type == TUTTI_SCORES_FLOAT32 ? (float)value : value;
}

static inline uint32_t tutti_score_key_bits(tutti_score_type type)
{
    return type <= TUTTI_SCORES_FLOAT32 ? 32 : 64;
}

/* Replaces each value by its key. The two zeros tie, and NaN comes last. `draws` stands at the
 * first row's draw. */
void tutti_scores_to_keys(const tutti_scoring *scoring, tutti_moments moments, bool lowest,
                          tutti_twister *draws, tutti_row_score *scores, uint64_t count);
