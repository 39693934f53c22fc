/* Every rank draws its candidates, the ranks exchange them, and a clash goes to the lower rank.
 * All then know which uids are free and how many each rank lost. The losers draw again, each from
 * its own stretch of one shared shuffle of the free uids. That draw cannot clash, so one exchange
 * is enough however full the grid is. */
#include "ref/uid/draw.h"

#include "base/memory.h"
#include "base/order.h"
#include "ref/programs/stages.h"
#include "ref/uid/shuffle.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* The all-gather's input, output and scratch, the sorted copy, qsort's own, and a flag. */
    BYTES_PER_CANDIDATE = 5 * sizeof(uint64_t) + 1,
    FIXED_BYTES = 4096,
};

typedef struct {
    tutti_stages stages;
    const tutti_uid_pattern *pattern;
    uint64_t per_rank, seed;
    GBytes *output;
} draw;

/* The distinct candidates of all ranks, in ascending order. */
typedef struct {
    const uint64_t *indices;
    uint64_t count;
} taken_uids;

/* A rank's own shuffle, or with TUTTI_NOBODY the one that all share. */
static uint64_t drawn(const draw *self, uint32_t owner, uint64_t size, uint64_t position)
{
    if (self->pattern->is_default)
        return position;
    return tutti_shuffled(tutti_random_start(self->seed, TUTTI_STREAM_UIDS, owner), size, position);
}

static taken_uids sort_distinct(uint64_t *indices, uint64_t count)
{
    qsort(indices, count, sizeof *indices, tutti_compare_numbers);
    uint64_t distinct = 0;
    for (uint64_t index = 0; index < count; index++)
        if (distinct == 0 || indices[index] != indices[distinct - 1])
            indices[distinct++] = indices[index];
    return (taken_uids){indices, distinct};
}

/* The free uid that has `before` free ones below it. */
static uint64_t free_uid(taken_uids taken, uint64_t before)
{
    uint64_t low = 0;
    uint64_t high = taken.count;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (taken.indices[middle] - middle <= before)
            low = middle + 1;
        else
            high = middle;
    }
    return before + low;
}

/* Goes through the candidates in order of rank, up to this rank's last. */
static GBytes *settle_clashes(const draw *self, const uint64_t *candidates, taken_uids taken,
                              bool *is_claimed)
{
    const uint64_t own_first = self->stages.rank * self->per_rank;
    const uint64_t free_count = self->pattern->size - taken.count;
    GString *text = g_string_new(NULL);
    uint64_t losses = 0;
    for (uint64_t index = 0; index < own_first + self->per_rank; index++) {
        uint64_t uid = candidates[index];
        const uint64_t *place =
            bsearch(&uid, taken.indices, taken.count, sizeof uid, tutti_compare_numbers);
        const bool is_lost = is_claimed[place - taken.indices];
        is_claimed[place - taken.indices] = true;
        if (index >= own_first) {
            if (is_lost)
                uid = free_uid(taken, drawn(self, TUTTI_NOBODY, free_count, losses));
            tutti_uid_pattern_append(self->pattern, uid, text);
            g_string_append_c(text, '\n');
        }
        losses += is_lost;
    }
    return g_string_free_to_bytes(text);
}

static bool keep_or_draw_again(tutti_stages *stages, GError **error)
{
    draw *self = (draw *)stages;
    const uint64_t *candidates = tutti_stages_output(stages);
    const uint64_t count = stages->ranks * self->per_rank;
    g_autofree uint64_t *sorted = tutti_buffer_new(count * sizeof *sorted, error);
    g_autofree bool *is_claimed = sorted != NULL ? tutti_buffer_new(count, error) : NULL;
    if (is_claimed == NULL)
        return false;
    memcpy(sorted, candidates, count * sizeof *sorted);
    memset(is_claimed, false, count);
    self->output = settle_clashes(self, candidates, sort_distinct(sorted, count), is_claimed);
    return true;
}

static bool exchange_candidates(tutti_stages *stages, GError **error)
{
    const draw *self = (draw *)stages;
    const tutti_request request = {TUTTI_ALL_GATHER, "bruck", self->per_rank,
                                   .then = keep_or_draw_again};
    if (!tutti_stages_call(stages, request, error))
        return false;
    uint64_t *candidates = tutti_stages_input(stages);
    for (uint64_t index = 0; index < self->per_rank; index++)
        candidates[index] = drawn(self, stages->rank, self->pattern->size, index);
    return true;
}

bool tutti_uid_draw_check(const tutti_uid_pattern *pattern, uint64_t per_rank, uint32_t ranks,
                          GError **error)
{
    if (!pattern->is_default && per_rank > pattern->size / ranks)
        return tutti_refuse(
            error, "%u ranks cannot draw %" PRIu64 " uids each from '%s', which has %" PRIu64,
            ranks, per_rank, pattern->text, pattern->size);
    if (per_rank > TUTTI_UIDS_MAX / ranks)
        return tutti_refuse(
            error, "%u ranks with %" PRIu64 " uids each pass the limit of %" PRIu64 " uids", ranks,
            per_rank, TUTTI_UIDS_MAX);
    return true;
}

uint64_t tutti_uid_draw_bytes(const tutti_uid_pattern *pattern, uint64_t per_rank, uint32_t ranks)
{
    /* A GString grows by doubling. */
    const uint64_t text_bytes = 2 * per_rank * (pattern->bytes_max + 1);
    return FIXED_BYTES + per_rank * ranks * BYTES_PER_CANDIDATE + text_bytes;
}

static void draw_free(tutti_program *program)
{
    draw *self = (draw *)program;
    tutti_stages_clear(&self->stages);
    g_clear_pointer(&self->output, g_bytes_unref);
    g_free(self);
}

tutti_program *tutti_uid_draw_new(const tutti_uid_pattern *pattern, uint64_t per_rank,
                                  uint64_t seed, uint32_t ranks, uint32_t rank)
{
    g_assert(tutti_uid_draw_check(pattern, per_rank, ranks, NULL));
    draw *self = g_new(draw, 1);
    *self = (draw){tutti_stages_start(ranks, rank, exchange_candidates, draw_free), pattern,
                   per_rank, seed};
    return &self->stages.program;
}

GBytes *tutti_uid_draw_output(const tutti_program *program)
{
    const draw *self = (const draw *)program;
    g_assert(self->output != NULL);
    return g_bytes_ref(self->output);
}
