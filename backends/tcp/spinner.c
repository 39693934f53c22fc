#include "backends/tcp/spinner.h"

#include "backends/tcp/clock.h"

#include <glib.h>
#include <sched.h>

/* Waking from sleep costs several times what a small message does. */
#define SPIN_NS (200 * TUTTI_NS_PER_US)
#define SLOW_YIELD_NS TUTTI_NS_PER_MS
#define PAUSE_NS_MAX (200 * TUTTI_NS_PER_MS)

enum {
    BACKOFF_MAX = 64,
    QUICK_YIELDS_TO_RECOVER = 64,
};

void tutti_tcp_spinner_begin(tutti_tcp_spinner *spinner, uint64_t until_ns)
{
    spinner->now_ns = tutti_now_ns();
    spinner->sleep_at_ns =
        MIN(spinner->now_ns + (spinner->now_ns < spinner->resume_at_ns ? 0 : SPIN_NS), until_ns);
}

/* A yield to some other busy program costs that program's whole time slice, whereas a sleeper is
 * woken at once. So each slow yield suspends spinning, for longer if they keep coming. */
static void judge_yield(tutti_tcp_spinner *spinner, uint64_t took_ns)
{
    if (took_ns < SLOW_YIELD_NS) {
        if (++spinner->quick_yields == QUICK_YIELDS_TO_RECOVER)
            spinner->backoff = 0;
        return;
    }
    spinner->resume_at_ns = spinner->now_ns + MIN(spinner->backoff * took_ns, PAUSE_NS_MAX);
    spinner->backoff = MIN(2 * spinner->backoff + 1, BACKOFF_MAX);
    spinner->quick_yields = 0;
}

bool tutti_tcp_spinner_turn(tutti_tcp_spinner *spinner)
{
    if (spinner->now_ns >= spinner->sleep_at_ns)
        return false;
    if (spinner->shares_core)
        sched_yield();
    const uint64_t before_ns = spinner->now_ns;
    spinner->now_ns = tutti_now_ns();
    if (spinner->shares_core)
        judge_yield(spinner, spinner->now_ns - before_ns);
    return true;
}
