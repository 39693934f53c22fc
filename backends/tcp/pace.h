/* Makes a real rank as slow as its faults say. */
#pragma once

#include "model/fault.h"

typedef struct {
    const tutti_faults *faults;
    uint32_t rank;
    uint64_t worked_ns; /* the thread's processor time when it was last slow, or 0 */
    uint64_t busy_until_ps;
} tutti_pace;

/* Sleeps, so that the work since the last call has had only the rank's share of the time. */
void tutti_pace_work(tutti_pace *pace, uint64_t now_ps);

/* How long these bytes wait, behind the earlier ones, for a cap on the rank's bandwidth. */
uint64_t tutti_pace_send(tutti_pace *pace, uint64_t bytes, uint64_t now_ps);
