/* One server's draw of uids that are not taken: rounds of candidates, and a lookup after each. */
#pragma once

#include "ref/uid/pattern.h"

/* The budget of hivemind's generate_uids_from_pattern, unless it is told another. */
#define TUTTI_UID_USUAL_ATTEMPTS 10U

typedef struct {
    const tutti_uid_pattern *pattern; /* outlives the sampler */
    uint64_t count;                   /* up to TUTTI_UIDS_MAX */
    uint64_t seed;                    /* as given to Python's random.seed */
    /* Draws for each uid, after which it gives up. With 0 it makes the usual number, and then goes
     * on to the uids that it has not tried. */
    uint64_t attempts;
} tutti_uid_request;

/* Uids by place; each has the pattern's `words`. */
typedef struct {
    const uint64_t *places;
    uint64_t count;
} tutti_uid_places;

/* Uids that no earlier round had. The caller sets the flags of those that are taken. */
typedef struct {
    tutti_uid_places candidates;
    bool *taken;
} tutti_uid_round;

typedef struct tutti_uid_sampler tutti_uid_sampler;

/* The memory of a sampler that finds nothing taken. */
uint64_t tutti_uid_sampler_bytes(const tutti_uid_request *request);

tutti_uid_sampler *tutti_uid_sampler_new(const tutti_uid_request *request, GError **error);
void tutti_uid_sampler_free(tutti_uid_sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_uid_sampler, tutti_uid_sampler_free)

/* Keeps the last round's free uids, and draws the next. An empty round is the end. It fails only
 * for lack of memory. */
bool tutti_uid_sampler_next(tutti_uid_sampler *sampler, tutti_uid_round *round, GError **error);

/* In the order of their draws. */
tutti_uid_places tutti_uid_sampler_found(const tutti_uid_sampler *sampler);

/* At the end: whether it found too few though it tried every uid of the grid. */
bool tutti_uid_sampler_is_full(const tutti_uid_sampler *sampler);

/* At the end: fails with TUTTI_ERROR_FAILED, and says why, if it found too few. */
bool tutti_uid_sampler_check(const tutti_uid_sampler *sampler, GError **error);
