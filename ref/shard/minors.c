/* Histograms for a million domains would dwarf the rows. So each minor domain has a rank as its
 * judge, which gets the keys of its rows, sorts them, and answers which are chosen: three words a
 * row, whatever the number of domains or ranks. The domains take turns, to bound the memory. None
 * has more than 1/65 of the rows, and they are numbered by size, so turns are about even. */
#include "base/memory.h"
#include "ref/shard/selector.h"

#include <stdlib.h>

enum {
    PASSES = 8
};

typedef struct {
    uint64_t key;
    uint32_t domain, tokens;
} plea;

typedef struct {
    uint64_t key;
    uint32_t domain, arrival; /* pleas arrive in row order */
} listed_plea;

enum {
    WORDS_PER_PLEA = sizeof(plea) / sizeof(uint64_t)
};

/* TUTTI_NOBODY if it is not the row's turn. */
static uint32_t judge_of(const tutti_selector *self, uint64_t index)
{
    const uint32_t domain = self->part.domains[index];
    return domain >= TUTTI_MAJOR_DOMAINS_MAX && domain % PASSES == self->minor_pass
               ? domain / PASSES % self->stages.ranks
               : TUTTI_NOBODY;
}

static bool hear_verdicts(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    g_autofree uint64_t *next =
        g_memdup2(tutti_counts_received(self->counts, stages->rank), stages->ranks * sizeof *next);
    for (uint64_t index = 0; index < self->part.row_count; index++) {
        const uint32_t judge = judge_of(self, index);
        if (judge != TUTTI_NOBODY)
            self->part.scores[index].key = tutti_stages_output(stages)[next[judge]++] != 0;
    }
    return ++self->minor_pass < PASSES ? tutti_shard_judge_minors(self, error)
                                       : tutti_shard_deal(self, error);
}

static int compare_pleas(const void *left_plea, const void *right_plea)
{
    const listed_plea *left = left_plea;
    const listed_plea *right = right_plea;
    if (left->domain != right->domain)
        return left->domain < right->domain ? -1 : 1;
    if (left->key != right->key)
        return left->key < right->key ? -1 : 1;
    return (left->arrival > right->arrival) - (left->arrival < right->arrival);
}

/* One word goes back for each plea that came. */
static bool prepare_verdicts(tutti_selector *self, GError **error)
{
    const uint32_t ranks = self->stages.ranks;
    const uint64_t *came = tutti_counts_received(self->counts, self->stages.rank);
    const uint64_t *went = tutti_counts_sent(self->counts, self->stages.rank);
    g_autofree uint64_t *counts = g_new(uint64_t, 2 * (size_t)ranks);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        counts[rank] = (came[rank + 1] - came[rank]) / WORDS_PER_PLEA;
        counts[ranks + rank] = (went[rank + 1] - went[rank]) / WORDS_PER_PLEA;
    }
    g_autofree uint64_t *starts =
        tutti_selector_exchange(self, counts, counts + ranks, hear_verdicts, error);
    return starts != NULL;
}

static bool judge_pleas(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    const plea *pleas = tutti_call_output(stages->ended);
    const uint64_t count = stages->ended->layout.output.count / WORDS_PER_PLEA;
    g_autofree listed_plea *list = tutti_buffer_new(count * sizeof *list, error);
    if (list == NULL)
        return false;
    for (uint64_t index = 0; index < count; index++) {
        if (pleas[index].domain >= self->rules.domain_count)
            return tutti_fail(error, TUTTI_ERROR_FAILED, "a row arrived with an unknown domain");
        list[index] = (listed_plea){pleas[index].key, pleas[index].domain, (uint32_t)index};
    }
    qsort(list, count, sizeof *list, compare_pleas);
    if (!prepare_verdicts(self, error))
        return false;

    uint64_t tokens_before = 0;
    for (const listed_plea *next = list; next < list + count; next++) {
        if (next > list && next->domain != next[-1].domain)
            tokens_before = 0;
        tutti_stages_input(stages)[next->arrival] =
            tokens_before < self->rules.budgets[next->domain];
        tokens_before += pleas[next->arrival].tokens;
    }
    return true;
}

static bool send_pleas(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    g_autofree uint64_t *next = tutti_selector_exchange(
        self, tutti_call_input(stages->ended), tutti_stages_output(stages), judge_pleas, error);
    for (uint64_t index = 0; next != NULL && index < self->part.row_count; index++) {
        const uint32_t judge = judge_of(self, index);
        if (judge == TUTTI_NOBODY)
            continue;
        const plea own = {self->part.scores[index].key, self->part.domains[index],
                          self->part.tokens[index]};
        memcpy(tutti_stages_input(stages) + next[judge], &own, sizeof own);
        next[judge] += WORDS_PER_PLEA;
    }
    return next != NULL;
}

bool tutti_shard_judge_minors(tutti_selector *self, GError **error)
{
    if (!tutti_selector_count(self, send_pleas, error))
        return false;
    for (uint64_t index = 0; index < self->part.row_count; index++) {
        const uint32_t judge = judge_of(self, index);
        if (judge != TUTTI_NOBODY)
            tutti_stages_input(&self->stages)[judge] += WORDS_PER_PLEA;
    }
    return true;
}
