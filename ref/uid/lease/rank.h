/* A rank of <claim method="lease">. It claims its uids, writes to each one's guarded resource while
 * it holds them, releases them and claims again. Rank 0 also serves the store and the resources. */
#pragma once

#include "ref/programs/protocol.h"

#define TUTTI_STORE_RANK 0U

/* What outlives a crash. */
typedef struct {
    uint64_t claims;  /* begun so far, which names the next */
    uint64_t ceiling; /* the store's */
} tutti_lease_saved;

uint64_t tutti_lease_hold_ps(const tutti_claim_settings *settings);

tutti_program *tutti_lease_rank_new(const tutti_protocol_setup *setup, uint32_t rank);
