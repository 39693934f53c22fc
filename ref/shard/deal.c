/* Numbers the shards of the chosen rows, and sends shard k to rank k mod ranks.
 *
 * Where a shard ends depends on where the one before it ended. But every rank knows how many tokens
 * each holds, and so which rank closes the open shard. That rank closes all it can and broadcasts
 * what is left open: one broadcast for each rank on which a shard ends. */
#include "base/memory.h"
#include "ref/shard/selector.h"

enum {
    WORDS_PER_OPEN_SHARD = sizeof(tutti_open_shard) / sizeof(uint64_t)
};

/* In the run of all chosen rows. */
typedef struct {
    tutti_open_shard open;
    uint64_t tokens_before;
} position;

static position first_position(const tutti_selector *self)
{
    return (position){self->own_first, self->token_starts[self->stages.rank]};
}

/* Passes a row, and returns its shard. Without a size for shards, the tokens are cut into equal
 * spans, and a row goes to the span that holds its middle. */
static uint64_t next_shard(const tutti_selector *self, position *at, uint64_t word)
{
    const uint32_t ranks = self->stages.ranks;
    const unsigned __int128 middle = at->tokens_before + tutti_terse_tokens(word) / 2;
    at->tokens_before += tutti_terse_tokens(word);
    if (self->rules.selection.tokens_per_shard == 0)
        return MIN((uint64_t)(middle * ranks / MAX(self->token_starts[ranks], 1)), ranks - 1);
    const uint64_t shard = at->open.number;
    if (at->tokens_before - at->open.start_tokens >= self->rules.selection.tokens_per_shard)
        at->open = (tutti_open_shard){shard + 1, at->tokens_before};
    return shard;
}

tutti_amount tutti_terse_shard(const uint64_t *words, uint64_t count, uint64_t tokens_per_shard)
{
    tutti_amount shard = {0};
    while (shard.rows < count && shard.tokens < tokens_per_shard)
        shard.tokens += tutti_terse_tokens(words[shard.rows++]);
    return shard;
}

static uint64_t words_per_row(const tutti_selector *self)
{
    return self->rules.is_terse ? 1 : sizeof(tutti_chosen_row) / sizeof(uint64_t);
}

static bool keep_rows(tutti_stages *stages, G_GNUC_UNUSED GError **error)
{
    ((tutti_selector *)stages)->output = tutti_call_take_output(stages->ended);
    return true;
}

static bool exchange_rows(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    g_autofree uint64_t *next = tutti_selector_exchange(
        self, tutti_call_input(stages->ended), tutti_stages_output(stages), keep_rows, error);
    if (next == NULL)
        return false;
    uint64_t *input = tutti_stages_input(stages);
    position at = first_position(self);
    for (const uint64_t *word = self->chosen; word < self->chosen + self->chosen_count; word++) {
        const tutti_chosen_row row = {next_shard(self, &at, *word), tutti_terse_row(*word),
                                      tutti_terse_tokens(*word)};
        uint64_t *place = &next[(uint32_t)row.shard % stages->ranks];
        if (self->rules.is_terse)
            input[*place] = *word;
        else
            memcpy(input + *place, &row, sizeof row);
        *place += words_per_row(self);
    }
    g_clear_pointer(&self->chosen, g_free);
    return true;
}

static bool exchange_counts(tutti_selector *self, GError **error)
{
    if (!tutti_selector_count(self, exchange_rows, error))
        return false;
    uint64_t *words = tutti_stages_input(&self->stages);
    position at = first_position(self);
    for (uint64_t index = 0; index < self->chosen_count; index++)
        words[(uint32_t)next_shard(self, &at, self->chosen[index]) % self->stages.ranks] +=
            words_per_row(self);
    return true;
}

static bool hear_open_shard(tutti_stages *stages, GError **error);

/* No rank before `closer` closes the open shard. */
static bool pass_on(tutti_selector *self, tutti_open_shard open, uint32_t closer, GError **error)
{
    tutti_stages *stages = &self->stages;
    while (closer < stages->ranks && self->token_starts[closer + 1] - open.start_tokens <
                                         self->rules.selection.tokens_per_shard)
        closer++;
    /* What the last rank leaves open concerns nobody. */
    if (closer + 1 >= stages->ranks)
        return exchange_counts(self, error);

    const tutti_request request = {TUTTI_BROADCAST, "tree", WORDS_PER_OPEN_SHARD, .root = closer,
                                   .then = hear_open_shard};
    if (!tutti_stages_call(stages, request, error))
        return false;
    if (closer == stages->rank) {
        position at = first_position(self);
        for (uint64_t index = 0; index < self->chosen_count; index++)
            next_shard(self, &at, self->chosen[index]);
        memcpy(tutti_stages_input(stages), &at.open, sizeof at.open);
    }
    return true;
}

static bool hear_open_shard(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    const uint32_t closer = stages->ended->shape.root;
    tutti_open_shard open;
    memcpy(&open, tutti_stages_output(stages), sizeof open);
    if (closer < stages->rank)
        self->own_first = open;
    return pass_on(self, open, closer + 1, error);
}

static bool place_ranks(tutti_stages *stages, GError **error)
{
    tutti_selector *self = (tutti_selector *)stages;
    const uint64_t *tokens = tutti_stages_output(stages);
    self->token_starts = g_new0(uint64_t, stages->ranks + 1);
    for (uint32_t rank = 0; rank < stages->ranks; rank++)
        self->token_starts[rank + 1] = self->token_starts[rank] + tokens[rank];
    return self->rules.selection.tokens_per_shard > 0
               ? pass_on(self, (tutti_open_shard){0}, 0, error)
               : exchange_counts(self, error);
}

/* With no branch on whether a row is chosen, which no processor could predict. */
static void list_chosen(tutti_selector *self)
{
    const tutti_shard_part *part = &self->part;
    uint64_t *restrict next = self->chosen;
    for (uint64_t index = 0; index < part->row_count; index++) {
        *next = (part->first_row + index) << 32 | part->tokens[index];
        next += part->scores != NULL ? part->scores[index].key : 1;
    }
    self->chosen_count = (uint64_t)(next - self->chosen);
}

bool tutti_shard_deal(tutti_selector *self, GError **error)
{
    self->chosen = tutti_buffer_new(self->part.row_count * sizeof *self->chosen, error);
    if (self->chosen == NULL)
        return false;
    list_chosen(self);
    uint64_t tokens = 0;
    for (const uint64_t *word = self->chosen; word < self->chosen + self->chosen_count; word++) {
        tokens += tutti_terse_tokens(*word);
        if (self->part.chosen == NULL)
            continue;
        const uint64_t index = tutti_terse_row(*word) - self->part.first_row;
        tutti_amount_add(&self->part.chosen[tutti_selector_domain(self, index)],
                         (tutti_amount){1, tutti_terse_tokens(*word)});
    }
    g_clear_pointer(&self->part.owner, g_bytes_unref);
    return tutti_stages_share(&self->stages, tokens, place_ranks, error);
}
