/* The part of the lease's referee that checks "full" and looks for leaks. It keeps its own account
 * of what the store has promised in its replies, and ends each lease in true time, as late as the
 * drift allows. So a store that keeps a dead holder's uids is caught when it calls the grid full.
 */
#pragma once

#include "ref/programs/protocol.h"

#define TUTTI_BROKEN_FULL "falsely full"
#define TUTTI_BROKEN_LEAK "leaked uid"

typedef struct {
    const tutti_protocol_setup *setup;
    uint64_t lease_ps;
    GHashTable *leases; /* by number */
    GQueue by_renewal;
    GHashTable *owners;     /* the lease of each uid */
    uint64_t full_below_ps; /* the grid was last full just before this */
    uint64_t *searched_ps;  /* since when each rank has been looking for its next uid */
    uint64_t requests;
} tutti_ledger;

tutti_ledger tutti_ledger_start(const tutti_protocol_setup *setup);
void tutti_ledger_clear(tutti_ledger *ledger);

/* Takes every happening. */
void tutti_ledger_see(tutti_ledger *ledger, const tutti_happening *happening, tutti_ruling *ruling);
