#include "ref/shard/score.h"

#include "ref/shard/gumbel.h"

#include <glib.h>
#include <math.h>

TUTTI_ELEMENT uint64_t key_of(tutti_score_type type, tutti_row_score score, bool lowest)
{
    const bool is_narrow = tutti_score_key_bits(type) == 32;
    const uint64_t all = is_narrow ? UINT32_MAX : UINT64_MAX;
    const uint64_t flip = lowest ? 0 : all;
    if (type == TUTTI_SCORES_ORDINAL)
        return score.key ^ flip;
    /* Adding 0 makes +0 of -0. */
    const tutti_row_score signed_once = {score.value + 0.0};
    const uint64_t rising =
        is_narrow ? tutti_sort_key(TUTTI_FLOAT32, tutti_float_bits((float)signed_once.value))
                  : tutti_sort_key(TUTTI_FLOAT64, signed_once.key);
    return isnan(score.value) ? all : rising ^ flip;
}

/* Inlined once for each type, which takes the choice of type out of the loop. */
TUTTI_ELEMENT void convert(tutti_score_type type, tutti_scoring scoring, tutti_moments moments,
                           bool lowest, const double *draws, tutti_row_score *scores,
                           uint32_t count)
{
    const double divisor = tutti_score_round(type, scoring.temperature);
    for (uint32_t index = 0; index < count; index++) {
        tutti_row_score score = scores[index];
        if (scoring.normalizes) {
            const double offset = tutti_score_round(type, score.value - moments.mean);
            score.value =
                moments.deviation == 0 ? 0 : tutti_score_round(type, offset / moments.deviation);
        }
        if (scoring.temperature != 0)
            score.value = tutti_score_round(type, score.value / divisor);
        if (scoring.samples)
            score.value = tutti_score_round(type, score.value + draws[index]);
        scores[index].key = key_of(type, score, lowest);
    }
}

void tutti_scores_to_keys(const tutti_scoring *scoring, tutti_moments moments, bool lowest,
                          tutti_twister *draws, tutti_row_score *scores, uint64_t count)
{
    double noise[TUTTI_GUMBEL_BATCH] = {0};
    for (uint64_t first = 0; first < count; first += TUTTI_GUMBEL_BATCH) {
        const uint32_t batch = (uint32_t)MIN(count - first, TUTTI_GUMBEL_BATCH);
        if (scoring->samples)
            tutti_gumbel_draw(draws, batch, noise);
        if (scoring->type == TUTTI_SCORES_FLOAT32)
            convert(TUTTI_SCORES_FLOAT32, *scoring, moments, lowest, noise, scores + first, batch);
        else
            convert(scoring->type, *scoring, moments, lowest, noise, scores + first, batch);
    }
}
