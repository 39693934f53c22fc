/* Histograms for a million domains would dwarf the rows. So each minor domain has a rank as its
 * judge, which gets the keys of its rows, sorts them, and answers which are chosen: three words a
 * row, whatever the number of domains or ranks. The domains take turns, to bound the memory. None
 * has more than 1/65 of the rows, and they are numbered by size, so turns are about even. */
#include "base/memory.h"
#include "ref/shard/selector.h"

enum {
    PASSES = 8,
    KEY_BITS = 64,
    DOMAIN_BITS = 32,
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

static bool has_turn(const tutti_selector *self, uint64_t index)
{
    const uint32_t domain = self->part.domains[index];
    return (domain >= TUTTI_MAJOR_DOMAINS_MAX) & (domain % PASSES == self->minor_pass);
}

/* Without branches, since whose turn it is cannot be guessed. */
static bool list_turn(tutti_selector *self, GError **error)
{
    uint64_t count = 0;
    for (uint64_t index = 0; index < self->part.row_count; index++)
        count += has_turn(self, index);
    self->minor_rows = tutti_buffer_new((count + 1) * sizeof *self->minor_rows, error);
    if (self->minor_rows == NULL)
        return false;
    self->minor_count = count;
    for (uint64_t index = 0, listed = 0; index < self->part.row_count; index++) {
        self->minor_rows[listed] = (uint32_t)index;
        listed += has_turn(self, index);
    }
    return true;
}

static uint32_t judge_of(const tutti_selector *self, uint32_t index)
{
    return self->part.domains[index] / PASSES % self->stages.ranks;
}

static bool hear_verdicts(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    g_autofree uint64_t *next =
        g_memdup2(tutti_counts_received(self->counts, stages->rank), stages->ranks * sizeof *next);
    for (uint64_t listed = 0; listed < self->minor_count; listed++) {
        const uint32_t index = self->minor_rows[listed];
        self->part.scores[index].key =
            tutti_stages_output(stages)[next[judge_of(self, index)]++] != 0;
    }
    g_clear_pointer(&self->minor_rows, g_free);
    return ++self->minor_pass < PASSES ? tutti_shard_judge_minors(self, error)
                                       : tutti_shard_deal(self, error);
}

/* Of the number that has the domain above the key. */
static uint8_t digit_of(const listed_plea *listed, uint32_t shift)
{
    return (uint8_t)(shift < KEY_BITS ? listed->key >> shift
                                      : listed->domain >> (shift - KEY_BITS));
}

/* A stable radix sort, so tied pleas stay in row order. `varying` has the bits that differ between
 * some of them. Frees the list, and returns another. */
static listed_plea *sort_pleas(listed_plea *list, uint64_t count, listed_plea varying,
                               GError **error)
{
    g_autofree listed_plea *from = list;
    g_autofree listed_plea *to = tutti_buffer_new(count * sizeof *to, error);
    if (to == NULL)
        return NULL;
    for (uint32_t shift = 0; shift < KEY_BITS + DOMAIN_BITS; shift += TUTTI_DIGIT_BITS) {
        if (digit_of(&varying, shift) == 0)
            continue;
        uint64_t starts[TUTTI_DIGITS + 1] = {0};
        for (uint64_t index = 0; index < count; index++)
            starts[digit_of(&from[index], shift) + 1]++;
        for (uint32_t digit = 1; digit < TUTTI_DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (uint64_t index = 0; index < count; index++)
            to[starts[digit_of(&from[index], shift)]++] = from[index];
        listed_plea *sorted = to;
        to = from;
        from = sorted;
    }
    return g_steal_pointer(&from);
}

static listed_plea *list_pleas(const tutti_selector *self, const plea *pleas, uint64_t count,
                               GError **error)
{
    g_autofree listed_plea *list = tutti_buffer_new(count * sizeof *list, error);
    if (list == NULL)
        return NULL;
    listed_plea varying = {0};
    for (uint64_t index = 0; index < count; index++) {
        if (pleas[index].domain >= self->rules.domain_count) {
            g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_FAILED, "a row has an unknown domain");
            return NULL;
        }
        list[index] = (listed_plea){pleas[index].key, pleas[index].domain, (uint32_t)index};
        varying.key |= pleas[index].key ^ pleas[0].key;
        varying.domain |= pleas[index].domain ^ pleas[0].domain;
    }
    return sort_pleas(g_steal_pointer(&list), count, varying, error);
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
    g_autofree listed_plea *list = list_pleas(self, pleas, count, error);
    if (list == NULL || !prepare_verdicts(self, error))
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
    for (uint64_t listed = 0; next != NULL && listed < self->minor_count; listed++) {
        const uint32_t index = self->minor_rows[listed];
        const uint32_t judge = judge_of(self, index);
        const plea own = {self->part.scores[index].key, self->part.domains[index],
                          self->part.tokens[index]};
        memcpy(tutti_stages_input(stages) + next[judge], &own, sizeof own);
        next[judge] += WORDS_PER_PLEA;
    }
    return next != NULL;
}

bool tutti_shard_judge_minors(tutti_selector *self, GError **error)
{
    if (!list_turn(self, error) || !tutti_selector_count(self, send_pleas, error))
        return false;
    for (uint64_t listed = 0; listed < self->minor_count; listed++)
        tutti_stages_input(&self->stages)[judge_of(self, self->minor_rows[listed])] +=
            WORDS_PER_PLEA;
    return true;
}
