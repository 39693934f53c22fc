/* Faults that a user injects, to see the checks catch them, and what they do to a call's steps. */
#pragma once

#include "ref/collectives/call.h"

#define TUTTI_INJECTIONS_MAX 16U
#define TUTTI_INJECT_ANY UINT32_MAX

typedef enum {
    TUTTI_INJECT_FLIP,    /* one bit of the rank's output flips */
    TUTTI_INJECT_COUNT,   /* the rank tells the others a count that is one too large */
    TUTTI_INJECT_CORRUPT, /* one bit of each message or result flips */
    TUTTI_INJECT_SLOW,
    TUTTI_INJECT_KILL,
    TUTTI_INJECT_STOP,
} tutti_injection_kind;

typedef enum {
    TUTTI_INJECT_AT_RANK,    /* ends[0] */
    TUTTI_INJECT_AT_LINK,    /* between two ranks, both ways */
    TUTTI_INJECT_AT_NETWORK, /* between the ranks of two groups, both ways */
} tutti_injection_place;

typedef struct {
    tutti_injection_kind kind;
    tutti_injection_place place;
    uint64_t ends[2];

    bool hits_results;     /* of a corrupt rank's arithmetic, and not what it sends */
    uint64_t element, bit; /* without a bit, the highest but one */
    uint64_t delay_ps;
    double bytes_per_s; /* 0 for no limit */

    /* The collectives that it strikes. The last three may be TUTTI_INJECT_ANY. */
    uint64_t from_bytes;
    uint32_t op, operation, type;
} tutti_injection;

typedef struct tutti_injections {
    uint32_t count;
    tutti_injection list[TUTTI_INJECTIONS_MAX];
} tutti_injections;

bool tutti_injection_strikes(const tutti_injection *fault, const tutti_shape *shape,
                             tutti_reduction reduction);

/* For a backend's host. These read `call->injections`, which only the calls of a task's own
 * collective have, so they leave set-up and agreement alone. */

/* The element of the step's destination, and the bits to flip in it. No flip has a mask of 0. */
typedef struct {
    uint64_t element, mask;
} tutti_flip;

/* In the step's incoming message, before it is folded. */
tutti_flip tutti_message_flip(const tutti_call *call, const tutti_step *step);

/* In what the step's fold has written. */
tutti_flip tutti_result_flip(const tutti_call *call, const tutti_step *step);

/* tutti_call_fold with both flips. */
void tutti_fold_with_injections(const tutti_call *call, const tutti_step *step,
                                const void *received, uint64_t first, uint64_t count);

/* How long the rank waits before it starts the step. */
uint64_t tutti_step_delay_ps(const tutti_call *call, const tutti_step *step);
