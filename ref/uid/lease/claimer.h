/* Claims uids from a store under one lease, and renews it. docs/leases.md has the protocol.
 *
 * It only sends the letters of message.h to the store, sets timers and makes the notes of claim.h:
 *   BEGUN, then HOLDS for each uid as it is taken, and COMPLETE or FULL; RENEWED now and then;
 *   LOST or RELEASED at the end, after which it revokes the lease if it can, and finishes.
 * After FULL it keeps what it has. It never fails, and never gives up on a silent store: the host
 * sets that deadline. A renewal must not wait behind another request. A host that frees it early
 * leaves the lease to run out. */
#pragma once

#include "ref/uid/claim.h"

#define TUTTI_CLAIMER_TIMERS 2U /* it uses the lowest */

typedef struct {
    const tutti_uid_pattern *pattern; /* outlives the claimer */
    uint64_t count;                   /* at least 1; it may pass the grid's size */
    uint64_t ttl_ps;                  /* to ask for; at most TUTTI_TIME_PS_MAX */
    double drift;
    uint64_t seed;  /* of the uids that it tries; claimers with one seed get in each other's way */
    uint64_t name;  /* no earlier claimer whose replies could reach this one had the same */
    uint32_t store; /* the rank */
    bool waits;     /* after FULL it takes uids as they become free, until it is COMPLETE */
} tutti_claimer_setup;

tutti_program *tutti_claimer_new(const tutti_claimer_setup *setup);

/* Call these while it waits. Then step it with TUTTI_EVENT_DONE to take its actions. */

/* Renews now, and not only when that is due. */
void tutti_claimer_renew(tutti_program *program, uint64_t now_ps);

/* Gives its uids back. */
void tutti_claimer_release(tutti_program *program, uint64_t now_ps);

/* After COMPLETE or FULL: renews once more, and finishes without a release, or notes LOST. */
void tutti_claimer_leave(tutti_program *program, uint64_t now_ps);
