/* A descriptor that can be read from when it is rung until it is hushed. */
#pragma once

#include "backends/etcd/clock.h"
#include "base/error.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>

static inline bool tutti_bell_open(int *bell, GError **error)
{
    *bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return *bell >= 0 || tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "cannot open a descriptor: %s",
                                    g_strerror(errno));
}

static inline void tutti_bell_ring(int bell)
{
    eventfd_write(bell, 1);
}

static inline void tutti_bell_hush(int bell)
{
    eventfd_read(bell, &(eventfd_t){0});
}

/* False if the deadline came first. A bell of -1 never rings. */
static inline bool tutti_bell_wait(int bell, uint64_t deadline_ns)
{
    do {
        if (poll(&(struct pollfd){bell, POLLIN}, 1, tutti_lease_ms_until(deadline_ns)) > 0)
            return true;
    } while (tutti_lease_now_ns() < deadline_ns);
    return false;
}
