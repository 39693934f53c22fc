/* Makes a real rank as slow as its faults say. */
#pragma once

#include "model/fault.h"

typedef struct {
    const tutti_faults *faults;
    uint32_t rank;
    uint64_t worked_ns; /* the thread's processor time when it was last slow, or 0 */
} tutti_pace;

/* Sleeps, so that the work since the last call has had only the rank's share of the time. */
void tutti_pace_work(tutti_pace *pace, uint64_t now_ps);
