/* How a job that faults have broken ends. */
#pragma once

#include "model/fault.h"

typedef enum {
    TUTTI_END_FINISHED,
    TUTTI_END_CRASHED,
    TUTTI_END_ERROR, /* it survived, and was told that the job had broken down */
} tutti_end;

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

/* Whether that rank did crash, or something was in the way for the whole timeout. */
bool tutti_breakdown_is_justified(const tutti_breakdown *breakdown, const tutti_faults *faults,
                                  uint64_t timeout_ps);

/* Such as "rank 2 crashed". */
char *tutti_breakdown_describe(const tutti_breakdown *breakdown, uint64_t timeout_ps);
