#include "backends/tcp/pace.h"

#include "backends/tcp/clock.h"
#include "model/fate.h"

/* So that a slow rank still notices what is due, and is not taken for a stalled one. */
#define SLEEP_US_MAX 10000.0

void tutti_pace_work(tutti_pace *pace, uint64_t now_ps)
{
    const double speed = tutti_fate_speed(pace->faults, pace->rank, now_ps);
    if (speed < 1 && pace->worked_ns > 0) {
        const double worked_us =
            (double)(tutti_clock_ns(CLOCK_THREAD_CPUTIME_ID) - pace->worked_ns) / TUTTI_NS_PER_US;
        g_usleep((gulong)MIN(worked_us * (1 / speed - 1), SLEEP_US_MAX));
    }
    pace->worked_ns = speed < 1 ? tutti_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
}
