/* What a scenario's faults do to ranks, clocks and messages. Every host asks the same questions. */
#pragma once

#include "model/fault.h"

typedef enum {
    TUTTI_RANK_UP,
    TUTTI_RANK_PAUSED,
    TUTTI_RANK_DOWN, /* it will restart */
    TUTTI_RANK_DEAD,
} tutti_rank_state;

typedef struct {
    tutti_rank_state state;
    uint32_t crashes;   /* so far; a restart that takes no time shows only here */
    uint64_t change_ps; /* when to ask again, or TUTTI_NEVER */
} tutti_rank_fate;

tutti_rank_fate tutti_fate_of_rank(const tutti_faults *faults, uint32_t rank, uint64_t now_ps);

/* What the rank's clock reads at a true time. It never runs backwards. */
uint64_t tutti_clock_at(const tutti_faults *faults, uint32_t rank, uint64_t now_ps);

/* The first true time at which it has gone on by `delay_ps` from `now_ps`, or TUTTI_NEVER. */
uint64_t tutti_clock_after(const tutti_faults *faults, uint32_t rank, uint64_t now_ps,
                           uint64_t delay_ps);

typedef struct {
    bool is_dropped, is_duplicated, is_corrupted;
    uint64_t delay_ps, copy_delay_ps; /* the copy's is on top of the original's */
    uint64_t corrupted_bit;           /* modulo the message's bits */
} tutti_message_fate;

static inline bool tutti_fault_touches_messages(const tutti_fault *fault)
{
    return tutti_fault_is_of_messages(fault) || fault->kind == TUTTI_FAULT_SLOW;
}

/* Of a message that is sent now, by the faults of messages and of slow ranks. `sequence` tells the
 * sender's messages apart. Leaving one fault out does not change what the others do. */
tutti_message_fate tutti_fate_of_message(const tutti_faults *faults, uint32_t from, uint32_t to,
                                         uint64_t sequence, uint64_t now_ps);

bool tutti_fate_parts(const tutti_faults *faults, uint32_t from, uint32_t to, uint64_t now_ps);

/* The share of its speed that the rank has. */
double tutti_fate_speed(const tutti_faults *faults, uint32_t rank, uint64_t now_ps);
