/* When each of a program's timers is due, for a host that has no queue of events. */
#pragma once

#include "ref/programs/program.h"

typedef struct {
    uint64_t due[TUTTI_TIMERS_MAX]; /* in the host's unit; TUTTI_NEVER if it is not set */
} tutti_timers;

static inline void tutti_timers_cancel(tutti_timers *timers)
{
    for (uint32_t timer = 0; timer < TUTTI_TIMERS_MAX; timer++)
        timers->due[timer] = TUTTI_NEVER;
}

static inline uint32_t tutti_timers_first(const tutti_timers *timers)
{
    uint32_t first = 0;
    for (uint32_t timer = 1; timer < TUTTI_TIMERS_MAX; timer++)
        if (timers->due[timer] < timers->due[first])
            first = timer;
    return first;
}
