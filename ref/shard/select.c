/* Put a domain's rows in order of score, ties by row: a row is chosen if the rows before it fall
 * short of the domain's budget. selector.h lists the stages. */
#include "ref/shard/selector.h"

#include <inttypes.h>
#include <string.h>

bool tutti_shard_select_check(uint64_t total_rows, uint32_t ranks, GError **error)
{
    if (total_rows > TUTTI_ROWS_MAX)
        return tutti_refuse(error, "%" PRIu64 " rows pass the limit of %" PRIu64, total_rows,
                            TUTTI_ROWS_MAX);
    if (ranks > TUTTI_PAIR_RANKS_MAX)
        return tutti_refuse(error, "selecting rows takes at most %u ranks, not %u",
                            TUTTI_PAIR_RANKS_MAX, ranks);
    return true;
}

uint64_t tutti_shard_select_bytes(uint64_t total_rows, uint32_t domain_count, uint32_t ranks)
{
    /* The row itself; and with room to spare its key, and its copies if it is chosen. */
    const uint64_t row_bytes = sizeof(tutti_row) + 4 * sizeof(tutti_chosen_row);
    /* Lists by rank, most of them the all-to-all's scratch. Then for each major domain, copies of
     * every rank's tied tokens, and the histograms of two calls. */
    const uint64_t majors = tutti_major_count(domain_count);
    const uint64_t rank_words = (29 + 3 * majors) * ranks + 8 * majors * TUTTI_DIGITS;
    return total_rows * row_bytes + ranks * rank_words * sizeof(uint64_t);
}

bool tutti_selector_count(tutti_selector *self, tutti_stage then, GError **error)
{
    tutti_stages *stages = &self->stages;
    if (!tutti_stages_call(stages, (tutti_request){TUTTI_ALL_TO_ALL, "bruck", 1, .then = then},
                           error))
        return false;
    memset(tutti_stages_input(stages), 0, stages->ranks * sizeof(uint64_t));
    return true;
}

uint64_t *tutti_selector_exchange(tutti_selector *self, const uint64_t *sent,
                                  const uint64_t *received, tutti_stage then, GError **error)
{
    tutti_stages *stages = &self->stages;
    g_clear_pointer(&self->earlier_counts, tutti_counts_free);
    self->earlier_counts = self->counts;
    self->counts = tutti_counts_of_rank(stages->ranks, sent, received);
    const tutti_request request = {TUTTI_ALL_TO_ALL_V, "pairwise", .counts = self->counts,
                                   .then = then};
    if (!tutti_stages_call(stages, request, error))
        return NULL;
    return g_memdup2(tutti_counts_sent(self->counts, stages->rank), stages->ranks * sizeof *sent);
}

static bool start(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    if (self->part.scores == NULL)
        return tutti_shard_deal(self, error);
    return self->rules.scoring.normalizes ? tutti_shard_measure(self, error)
                                          : tutti_shard_search(self, error);
}

static void selector_free(tutti_program *program)
{
    tutti_selector *self = (tutti_selector *)program;
    tutti_stages_clear(&self->stages);
    g_clear_pointer(&self->counts, tutti_counts_free);
    g_clear_pointer(&self->earlier_counts, tutti_counts_free);
    g_clear_pointer(&self->part.owner, g_bytes_unref);
    g_clear_pointer(&self->output, g_bytes_unref);
    g_free(self->minor_rows);
    g_free(self->chosen);
    g_free(self->token_starts);
    g_free(self);
}

tutti_program *tutti_shard_program_new(const tutti_shard_rules *rules, const tutti_shard_part *part,
                                       uint32_t ranks, uint32_t rank)
{
    g_assert(tutti_shard_select_check(part->first_row + part->row_count, ranks, NULL));
    tutti_selector *self = g_new(tutti_selector, 1);
    *self = (tutti_selector){tutti_stages_start(ranks, rank, start, selector_free), *rules, *part};
    if (rules->selection.budget_tokens == 0)
        self->rules.selection.budget_tokens = UINT64_MAX;
    if (rules->domain_count == 0)
        self->rules.budgets = &self->rules.selection.budget_tokens;
    return &self->stages.program;
}

tutti_program *tutti_shard_select_new(tutti_selection selection, const tutti_row *own_rows,
                                      uint64_t first_row, uint64_t row_count, uint32_t ranks,
                                      uint32_t rank)
{
    const size_t bytes = (row_count + 1) * (sizeof(tutti_row_score) + sizeof(uint32_t));
    tutti_row_score *scores = g_malloc(bytes);
    uint32_t *tokens = (uint32_t *)(scores + row_count);
    for (uint64_t index = 0; index < row_count; index++) {
        scores[index].value = own_rows[index].score;
        tokens[index] = own_rows[index].tokens;
    }
    const tutti_shard_part part = {first_row, row_count, scores, tokens,
                                   .owner = g_bytes_new_take(scores, bytes)};
    return tutti_shard_program_new(&(tutti_shard_rules){selection, {TUTTI_SCORES_FLOAT32}}, &part,
                                   ranks, rank);
}

GBytes *tutti_shard_select_output(const tutti_program *program)
{
    const tutti_selector *self = (const tutti_selector *)program;
    g_assert(self->output != NULL);
    return g_bytes_ref(self->output);
}
