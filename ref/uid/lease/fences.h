/* The part of the lease's referee that checks fencing numbers and fenced writes, by notes alone. */
#pragma once

#include "ref/programs/protocol.h"

#define TUTTI_BROKEN_FENCE "reused fence"
#define TUTTI_BROKEN_WRITE "stale write"

typedef struct {
    const tutti_uid_pattern *pattern;
    uint64_t *claims; /* the name of each rank's newest */
    GArray *holds;
    GHashTable *newest_of_uid;
    uint64_t refused_writes;
} tutti_fences;

tutti_fences tutti_fences_start(const tutti_protocol_setup *setup);
void tutti_fences_clear(tutti_fences *fences);

/* Takes each NOTED happening. */
void tutti_fences_see(tutti_fences *fences, const tutti_happening *happening, tutti_ruling *ruling);
