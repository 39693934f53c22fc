/* While the budget lasts, the draws and rounds are those of hivemind's generate_uids_from_pattern:
 * a round draws until it has as many new candidates as are missing, and a repeat costs a draw too.
 * After that comes the search, a walk through a shuffle of the grid that stores nothing more. */
#include "ref/uid/sample.h"

#include "base/memory.h"
#include "base/set.h"
#include "base/twister.h"
#include "ref/uid/shuffle.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* The search's rounds double up to this, so that a nearly full grid takes few lookups. */
    SEARCH_ROUND_MAX = 1 << 14,
    DRAWS_AT_ONCE = 64,
};

struct tutti_uid_sampler {
    tutti_uid_request request;
    uint64_t draws_left;
    uint64_t tried; /* distinct uids */
    tutti_set drawn;
    uint64_t walked, search_round;

    uint64_t *places; /* those found, and then the round's candidates */
    uint64_t found, candidates;
    bool *taken;
    tutti_twister twister;
};

static uint64_t room_for(const tutti_uid_request *request)
{
    g_assert(request->count <= TUTTI_UIDS_MAX);
    return MIN(request->count + (request->attempts == 0 ? SEARCH_ROUND_MAX : 0),
               request->pattern->size);
}

uint64_t tutti_uid_sampler_bytes(const tutti_uid_request *request)
{
    const tutti_uid_pattern *pattern = request->pattern;
    return sizeof(tutti_uid_sampler) + room_for(request) * (pattern->words * sizeof(uint64_t) + 1) +
           (pattern->is_default ? 0 : tutti_set_bytes(MIN(request->count, pattern->size)));
}

tutti_uid_sampler *tutti_uid_sampler_new(const tutti_uid_request *request, GError **error)
{
    g_autoptr(tutti_uid_sampler) self = g_new0(tutti_uid_sampler, 1);
    self->request = *request;
    const uint64_t attempts = request->attempts > 0 ? request->attempts : TUTTI_UID_USUAL_ATTEMPTS;
    if (__builtin_mul_overflow(attempts, request->count, &self->draws_left))
        self->draws_left = UINT64_MAX;
    tutti_twister_seed_python(&self->twister, request->seed);

    const uint64_t room = room_for(request);
    self->places = tutti_buffer_new(room * request->pattern->words * sizeof(uint64_t), error);
    self->taken = self->places != NULL ? tutti_buffer_new(room, error) : NULL;
    return self->taken != NULL ? g_steal_pointer(&self) : NULL;
}

void tutti_uid_sampler_free(tutti_uid_sampler *sampler)
{
    if (sampler == NULL)
        return;
    tutti_set_clear(&sampler->drawn);
    g_free(sampler->places);
    g_free(sampler->taken);
    g_free(sampler);
}

static void keep_free_candidates(tutti_uid_sampler *self)
{
    const uint32_t words = self->request.pattern->words;
    const uint64_t first = self->found;
    uint64_t found = first;
    for (uint64_t index = 0; index < self->candidates && found < self->request.count; index++) {
        if (self->taken[index])
            continue;
        if (found < first + index)
            memcpy(&self->places[found * words], &self->places[(first + index) * words],
                   words * sizeof(uint64_t));
        found++;
    }
    self->found = found;
    self->candidates = 0;
}

static void count_up(tutti_uid_sampler *self, uint64_t wanted, uint64_t *draws_left)
{
    const uint64_t count = MIN(wanted, *draws_left);
    uint64_t *places = &self->places[self->found];
    for (uint64_t index = 0, first = self->tried; index < count; index++)
        places[index] = first + index;
    self->candidates = count;
    *draws_left -= count;
}

static void draw_place(const tutti_uid_pattern *pattern, tutti_twister *twister, uint64_t *place)
{
    uint64_t word = 0;
    place[0] = 0;
    for (uint32_t index = 0; index < pattern->range_count; index++) {
        const tutti_uid_range *range = &pattern->ranges[index];
        if (index > 0 && range->word != range[-1].word)
            word = 0;
        word += tutti_twister_below(twister, range->size) * range->stride;
        place[range->word] = word;
    }
}

/* Draws a few at a time before it drops repeats, so that the set's cache misses overlap. */
static void draw_at_random(tutti_uid_sampler *self, uint64_t wanted, uint64_t *draws_left)
{
    const tutti_uid_pattern *pattern = self->request.pattern;
    const uint32_t words = pattern->words;
    uint64_t *places = &self->places[self->found * words];
    uint64_t kept = 0;
    while (kept < wanted && *draws_left > 0) {
        const uint64_t end = kept + MIN(MIN(wanted - kept, DRAWS_AT_ONCE), *draws_left);
        *draws_left -= end - kept;
        for (uint64_t index = kept; index < end; index++) {
            uint64_t *place = &places[index * words];
            draw_place(pattern, &self->twister, place);
            tutti_set_prefetch(&self->drawn, tutti_uid_pattern_key(pattern, place));
        }
        for (uint64_t index = kept; index < end; index++) {
            const uint64_t *place = &places[index * words];
            for (uint32_t word = 0; word < words; word++)
                places[kept * words + word] = place[word];
            kept += tutti_set_add(&self->drawn, tutti_uid_pattern_key(pattern, place));
        }
    }
    self->candidates = kept;
}

static bool draw(tutti_uid_sampler *self, uint64_t wanted, uint64_t *draws_left, GError **error)
{
    if (self->request.pattern->is_default)
        count_up(self, wanted, draws_left);
    else if (tutti_set_reserve(&self->drawn, self->drawn.count + wanted, error))
        draw_at_random(self, wanted, draws_left);
    else
        return false;
    return true;
}

static bool search(tutti_uid_sampler *self, uint64_t missing, uint64_t untried, GError **error)
{
    const tutti_uid_pattern *pattern = self->request.pattern;
    self->search_round = MIN(2 * self->search_round + 1, SEARCH_ROUND_MAX);
    const uint64_t wanted = MIN(MAX(missing, self->search_round), untried);
    /* In these grids one more draw all but never repeats an earlier one. */
    if (pattern->is_default || pattern->size > TUTTI_UID_GRID_MAX)
        return draw(self, wanted, &(uint64_t){UINT64_MAX}, error);

    const tutti_random key = tutti_random_start(self->request.seed, TUTTI_STREAM_UIDS, 0);
    while (self->candidates < wanted) {
        const uint64_t index = tutti_shuffled(key, pattern->size, self->walked++);
        if (!tutti_set_has(&self->drawn, index))
            self->places[self->found + self->candidates++] = index;
    }
    return true;
}

bool tutti_uid_sampler_next(tutti_uid_sampler *sampler, tutti_uid_round *round, GError **error)
{
    const tutti_uid_request *request = &sampler->request;
    keep_free_candidates(sampler);
    const uint64_t untried = MIN(request->pattern->size, TUTTI_UIDS_MAX) - sampler->tried;
    const uint64_t missing = MIN(request->count - sampler->found, untried);
    if (missing > 0 && !draw(sampler, missing, &sampler->draws_left, error))
        return false;
    if (missing > 0 && sampler->candidates == 0 && request->attempts == 0 &&
        !search(sampler, missing, untried, error))
        return false;
    sampler->tried += sampler->candidates;
    memset(sampler->taken, false, sampler->candidates);
    *round = (tutti_uid_round){
        {&sampler->places[sampler->found * request->pattern->words], sampler->candidates},
        sampler->taken};
    return true;
}

tutti_uid_places tutti_uid_sampler_found(const tutti_uid_sampler *sampler)
{
    return (tutti_uid_places){sampler->places, sampler->found};
}

bool tutti_uid_sampler_is_full(const tutti_uid_sampler *sampler)
{
    return sampler->found < sampler->request.count &&
           sampler->tried == sampler->request.pattern->size;
}

bool tutti_uid_sampler_check(const tutti_uid_sampler *sampler, GError **error)
{
    const tutti_uid_request *request = &sampler->request;
    if (sampler->found == request->count)
        return true;
    g_autofree char *found = g_strdup_printf("found only %" PRIu64 " of %" PRIu64 " uids",
                                             sampler->found, request->count);
    if (tutti_uid_sampler_is_full(sampler))
        return tutti_fail(error, TUTTI_ERROR_FAILED,
                          "the grid is full: %s among the %" PRIu64 " of '%s'", found,
                          request->pattern->size, request->pattern->text);
    if (sampler->tried == TUTTI_UIDS_MAX)
        return tutti_fail(error, TUTTI_ERROR_FAILED,
                          "gave up: %s within the limit of %" PRIu64 " candidates", found,
                          TUTTI_UIDS_MAX);
    return tutti_fail(error, TUTTI_ERROR_FAILED,
                      "gave up: %s in %" PRIu64 " attempts, though more may be free", found,
                      request->attempts * request->count);
}
