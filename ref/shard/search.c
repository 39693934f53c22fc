/* Finds the key at which each major domain's budget ends by a radix search: one all-reduced
 * histogram of tokens for each byte of a key, so no row leaves its rank. */
#include "ref/shard/selector.h"

static uint32_t major_count(const tutti_selector *self)
{
    return tutti_major_count(self->rules.domain_count);
}

static bool choose_rows(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    const uint32_t majors = major_count(self);
    const uint64_t *tied_tokens = tutti_stages_output(stages);
    for (uint32_t index = 0; index < stages->rank * majors; index++)
        self->cutoffs[index % majors].better_tokens += tied_tokens[index];

    for (uint64_t index = 0; index < self->part.row_count; index++) {
        const uint32_t domain = tutti_selector_domain(self, index);
        if (domain >= majors)
            continue;
        tutti_cutoff *cutoff = &self->cutoffs[domain];
        uint64_t *key = &self->part.scores[index].key;
        if (*key == cutoff->key) {
            *key = cutoff->better_tokens < self->rules.budgets[domain];
            cutoff->better_tokens += self->part.tokens[index];
        } else {
            *key = *key < cutoff->key;
        }
    }
    return self->rules.domain_count > majors ? tutti_shard_judge_minors(self, error)
                                             : tutti_shard_deal(self, error);
}

static bool share_tied_tokens(tutti_selector *self, GError **error)
{
    const uint32_t majors = major_count(self);
    const tutti_request request = {TUTTI_ALL_GATHER, "bruck", majors, .then = choose_rows};
    if (!tutti_stages_call(&self->stages, request, error))
        return false;
    uint64_t *tied_tokens = tutti_stages_input(&self->stages);
    memset(tied_tokens, 0, majors * sizeof *tied_tokens);
    for (uint64_t index = 0; index < self->part.row_count; index++) {
        const uint32_t domain = tutti_selector_domain(self, index);
        if (domain < majors && self->part.scores[index].key == self->cutoffs[domain].key)
            tied_tokens[domain] += self->part.tokens[index];
    }
    return true;
}

static bool narrow_cutoffs(tutti_stages *stages, GError **error);

static bool sum_histograms(tutti_selector *self, GError **error)
{
    const uint32_t majors = major_count(self);
    const tutti_request request = {TUTTI_ALL_REDUCE, "recursive-doubling",
                                   (uint64_t)majors * TUTTI_DIGITS, TUTTI_SUM,
                                   .then = narrow_cutoffs};
    if (!tutti_stages_call(&self->stages, request, error))
        return false;

    uint64_t *restrict histograms = tutti_stages_input(&self->stages);
    memset(histograms, 0, request.count * sizeof *histograms);
    const uint32_t shift =
        tutti_score_key_bits(self->rules.scoring.type) - TUTTI_DIGIT_BITS - self->cutoff_bits;
    for (uint64_t index = 0; index < self->part.row_count; index++) {
        const uint64_t domain = tutti_selector_domain(self, index);
        const uint64_t high_bits = self->part.scores[index].key >> shift;
        if (domain < majors && high_bits >> TUTTI_DIGIT_BITS == self->cutoffs[domain].key)
            histograms[domain * TUTTI_DIGITS + high_bits % TUTTI_DIGITS] +=
                self->part.tokens[index];
    }
    return true;
}

/* If all rows fall short of the budget, the search ends at the highest key and so takes them all.
 */
static void narrow(tutti_cutoff *cutoff, const uint64_t *histogram, uint64_t budget_tokens)
{
    uint32_t digit = 0;
    while (digit + 1 < TUTTI_DIGITS && cutoff->better_tokens + histogram[digit] < budget_tokens)
        cutoff->better_tokens += histogram[digit++];
    cutoff->key = cutoff->key << TUTTI_DIGIT_BITS | digit;
}

static bool narrow_cutoffs(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    for (size_t domain = 0; domain < major_count(self); domain++)
        narrow(&self->cutoffs[domain], tutti_stages_output(stages) + domain * TUTTI_DIGITS,
               self->rules.budgets[domain]);
    self->cutoff_bits += TUTTI_DIGIT_BITS;
    return self->cutoff_bits < tutti_score_key_bits(self->rules.scoring.type)
               ? sum_histograms(self, error)
               : share_tied_tokens(self, error);
}

bool tutti_shard_search(tutti_selector *self, GError **error)
{
    tutti_scores_to_keys(&self->rules.scoring, self->moments, self->rules.selection.lowest,
                         &self->part.draws, self->part.scores, self->part.row_count);
    return sum_histograms(self, error);
}
