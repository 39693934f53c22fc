/* numpy's mean and std over all ranks. For each sum, rank 0 gathers the pieces and tells the total.
 */
#include "ref/shard/selector.h"

#include <math.h>

static void plain_terms(const void *context, uint64_t index, uint64_t count, double *terms)
{
    memcpy(terms, ((const tutti_selector *)context)->part.scores + index, count * sizeof *terms);
}

static void squared_terms(const void *context, uint64_t index, uint64_t count, double *terms)
{
    const tutti_selector *self = context;
    const tutti_score_type type = self->rules.scoring.type;
    for (uint64_t done = 0; done < count; done++) {
        const double offset =
            tutti_score_round(type, self->part.scores[index + done].value - self->centre);
        terms[done] = tutti_score_round(type, offset * offset);
    }
}

static bool hear_total(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    return self->take_sum(self, tutti_double_of(*tutti_stages_output(stages)), error);
}

static bool tell_total(tutti_stages *stages, GError **error)
{
    if (!tutti_stages_call(stages, (tutti_request){TUTTI_BROADCAST, "tree", 1, .then = hear_total},
                           error))
        return false;
    if (stages->rank == 0)
        *tutti_stages_input(stages) = tutti_double_result(
            tutti_sum_join(&((tutti_selector *)stages)->sum, tutti_call_output(stages->ended)));
    return true;
}

static bool add_up(tutti_selector *self, tutti_sum_terms terms, bool is_buffered,
                   bool (*take_sum)(tutti_selector *, double, GError **), GError **error)
{
    tutti_stages *stages = &self->stages;
    self->take_sum = take_sum;
    self->sum = (tutti_sum){self->rules.total_rows, stages->ranks,
                            self->rules.scoring.type <= TUTTI_SCORES_FLOAT32, is_buffered};
    const tutti_request request = {TUTTI_GATHER, "direct", tutti_sum_pieces(&self->sum),
                                   .then = tell_total};
    if (!tutti_stages_call(stages, request, error))
        return false;
    memset(tutti_stages_input(stages), 0, request.count * sizeof(double));
    tutti_sum_contribute(&self->sum, stages->rank, terms, self, tutti_call_input(stages->call));
    return true;
}

static double per_row(const tutti_selector *self, double total)
{
    return tutti_score_round(self->rules.scoring.type, total / (double)self->rules.total_rows);
}

/* numpy's std rounds its sums to the scores' type. In float16 that overflows from about 65,000 rows
 * on, and then every score would be lost; such a sum stays as it is. */
static double stored_sum(const tutti_selector *self, double total)
{
    const double rounded = tutti_score_round(self->rules.scoring.type, total);
    return isinf(rounded) ? total : rounded;
}

static bool take_squares(tutti_selector *self, double total, GError **error)
{
    self->moments.deviation =
        tutti_score_round(self->rules.scoring.type, sqrt(per_row(self, stored_sum(self, total))));
    if (!isfinite(self->moments.deviation) || !isfinite(self->moments.mean))
        return tutti_refuse(error, "the scores are too large to normalise: their variance "
                                   "overflows their type");
    return tutti_shard_search(self, error);
}

static bool take_centre(tutti_selector *self, double total, GError **error)
{
    self->centre = per_row(self, stored_sum(self, total));
    return add_up(self, squared_terms, false, take_squares, error);
}

/* For float16, numpy's std finds a mean of its own, by another tree. */
static bool take_mean(tutti_selector *self, double total, GError **error)
{
    self->moments.mean = per_row(self, total);
    if (self->rules.scoring.type == TUTTI_SCORES_FLOAT16)
        return add_up(self, plain_terms, false, take_centre, error);
    return take_centre(self, total, error);
}

bool tutti_shard_measure(tutti_selector *self, GError **error)
{
    const tutti_score_type type = self->rules.scoring.type;
    const bool is_converted = type == TUTTI_SCORES_FLOAT16 || type == TUTTI_SCORES_INTEGER;
    return add_up(self, plain_terms, is_converted, take_mean, error);
}
