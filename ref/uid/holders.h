/* The part of a referee that every way to claim shares: who holds which uid, in true time, by the
 * notes of claim.h alone. A rank holds nothing after it crashes, or notes LOST or RELEASED. */
#pragma once

#include "ref/programs/protocol.h"

#define TUTTI_BROKEN_TWO_HOLDERS "two holders"
#define TUTTI_BROKEN_UNSETTLED "unfinished claim"

typedef struct tutti_holders tutti_holders;

typedef struct {
    uint64_t held;        /* by the ranks that live, now */
    uint64_t taken;       /* HOLDS notes */
    uint64_t collisions;  /* those of a uid that another rank held */
    uint64_t short_ranks; /* that live, and whose last word was FULL or GAVE_UP */
    uint64_t losses;
    uint64_t claims; /* that came from BEGUN to COMPLETE, FULL or GAVE_UP, and how long that took */
    double claim_ps_mean;
    uint64_t claim_ps_max;
} tutti_holdings;

/* The setup outlives it. */
tutti_holders *tutti_holders_new(const tutti_protocol_setup *setup);
void tutti_holders_free(tutti_holders *holders);

/* Takes every happening. Each collision is a breach. */
void tutti_holders_see(tutti_holders *holders, const tutti_happening *happening,
                       tutti_ruling *ruling);

/* A rank that lives must have ended its last claim with COMPLETE, FULL or GAVE_UP. */
tutti_holdings tutti_holders_conclude(const tutti_holders *holders, tutti_ruling *ruling);
