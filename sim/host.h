/* Runs one program a rank on a virtual cluster. */
#pragma once

#include "model/fault.h"
#include "ref/programs/happening.h"

typedef enum {
    TUTTI_END_FINISHED,
    TUTTI_END_CRASHED,
    TUTTI_END_ERROR, /* it survived, and was told that the job had broken down */
} tutti_end;

typedef struct {
    const tutti_topology *topology;
    uint64_t seed;        /* orders the events of one instant */
    uint64_t deadline_ps; /* 0 for none; a run that would pass it stops at once, and gives up */
    uint64_t effort_max; /* 0 for none; it also gives up after this many steps of the flow solver */

    /* All that follows may be zero. */
    tutti_faults faults;
    uint64_t timeout_ps; /* how long a collective waits for a paused rank or a route; 0 for ever */
    tutti_observer *observer;
    tutti_end *ends; /* gets each rank's */

    /* Makes the program of a rank that restarts, which the host frees. Without it the ranks are one
     * job, which breaks down when a rank is lost before it has finished. */
    tutti_program *(*respawn)(const void *context, uint32_t rank);
    const void *respawn_context;
} tutti_sim_setup;

typedef enum {
    TUTTI_BREAKDOWN_NONE,
    TUTTI_BREAKDOWN_CRASH,
    TUTTI_BREAKDOWN_PAUSE,    /* for the whole timeout */
    TUTTI_BREAKDOWN_NO_ROUTE, /* likewise, from the rank to the peer */
} tutti_breakdown_kind;

/* Why the survivors that had not finished ended with an error. */
typedef struct {
    tutti_breakdown_kind kind;
    uint32_t rank, peer;
    uint64_t at_ps;
} tutti_breakdown;

typedef struct {
    uint64_t time_ps; /* the last rank's end; means nothing after giving up */
    uint64_t messages;
    uint64_t timeline; /* a fingerprint of every message's ends, size and finish, in event order */
    bool gave_up;      /* also when the observer says so */
    bool was_too_costly; /* it gave up for its effort, not at the deadline */
    tutti_breakdown breakdown;
} tutti_sim_result;

/* All programs start at time 0, rank N on endpoint N. A program's failure, a message of another
 * length than its receiver expects, and a stall are errors. A breakdown is not. */
bool tutti_sim_run(const tutti_sim_setup *setup, tutti_program *const *programs, uint32_t ranks,
                   tutti_sim_result *result, GError **error);
