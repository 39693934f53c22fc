/* Runs the lease's claimer against etcd, on threads of its own. */
#pragma once

#include "backends/etcd/courier.h"
#include "ref/programs/timers.h"
#include "ref/uid/lease/claimer.h"

typedef struct {
    uint64_t uid, fence;
} tutti_won_uid;

/* What the claimer has noted. Times are those of the leases' clock. */
typedef struct {
    GArray *held; /* of tutti_won_uid */
    uint64_t valid_until_ns, grants, renewals;
    uint64_t lost_ns; /* 0 until then */
    bool is_complete, is_full, is_finished;
    bool awaits_revoke; /* the claimer finishes without, if etcd is slow */
    GError *failure;    /* of the latest request that failed, other than a renewal */
} tutti_claim_state;

typedef struct {
    tutti_etcd *etcd;
    tutti_program *claimer;
    uint64_t start_ns;
    tutti_tenure tenure;
    tutti_courier *renewing, *working;
    GThread *timer_thread;
    int timer_bell;
    int news_bell; /* rings after each step */
    int loss_bell; /* rings for good once the lease is lost */

    GMutex lock; /* of the claimer, and of the rest */
    tutti_claim_state state;
    tutti_timers timers_ns;
    bool renews_by_call; /* and so only while there are `calls` under way */
    uint32_t calls;
} tutti_etcd_host;

/* Starts the claim. What the arguments point to must outlive the host. */
tutti_etcd_host *tutti_etcd_host_new(tutti_etcd *etcd, const tutti_claimer_setup *setup,
                                     const char *holder, GError **error);

/* Sends nothing more, so a lease that was not released runs out. */
void tutti_etcd_host_free(tutti_etcd_host *host);

/* With the lock held: calls a function such as tutti_claimer_release, unless it is too late. */
void tutti_etcd_host_tell(tutti_etcd_host *host, void (*order)(tutti_program *, uint64_t now_ps));
