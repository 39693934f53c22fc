/* A job as the command sees it: one process a rank, started, asked, watched and reaped. */
#pragma once

#include "backends/tcp/fleet.h"

#define TUTTI_TCP_RANKS_MAX 4096U
/* Each pair of ranks has a connection, and one kernel then holds both ends of them all. */
#define TUTTI_TCP_LOCAL_RANKS_MAX 512U

/* The fleet is null for this machine alone. */
bool tutti_tcp_check_ranks(const tutti_fleet *fleet, uint64_t ranks, GError **error);

/* Who is at fault. Both are TUTTI_NOBODY if nobody stands out. */
typedef struct tutti_blame {
    uint32_t member;
    uint32_t peer; /* TUTTI_NOBODY, unless the fault lies in either or in the link between them */
} tutti_blame;

/* How a job has failed. */
typedef struct {
    bool has_stalled;
    uint32_t silent_rank; /* in a stall: the one that has longest not answered, or TUTTI_NOBODY */
    bool has_cut;         /* in a stall: a rank said that its packets do not arrive */
    GPtrArray *replies;   /* by rank, to the request that it failed in; null where none had come */
} tutti_tcp_ending;

/* The fleet, the members and the blame must outlive the job. All after the timeout may be zero. */
typedef struct {
    const char *const *command; /* it must call tutti_tcp_serve; a member executes its own */
    uint32_t ranks;
    uint64_t timeout_ps;

    tutti_fleet *fleet;
    const uint32_t *members;        /* by rank; null gives each rank the member of its own number */
    const char *const *interfaces;  /* of this machine; the members of a fleet have their own */
    uint32_t rail;                  /* which of them, if there are any */
    const char *const *environment; /* NAME=VALUE */
    const char *nccl_library;
    bool uses_gpu;
    bool is_quiet;      /* its ranks do not print why it failed; in a fleet they never do */
    tutti_blame *blame; /* is set if the job fails */
} tutti_tcp_job_setup;

typedef struct tutti_tcp_job tutti_tcp_job;

/* Returns when the ranks are connected. The kernel ends them if the calling thread ends. Jobs on
 * different members may run side by side. */
tutti_tcp_job *tutti_tcp_job_start(const tutti_tcp_job_setup *setup, GError **error);

/* Sends every rank the request and fills `replies`, one a rank. After a failure, which names the
 * rank at fault, `replies` holds nulls and the job can only be freed. */
bool tutti_tcp_job_ask_all(tutti_tcp_job *job, GBytes *request, GBytes **replies, GError **error);

/* The same for one rank, whose handler then hosts no program. */
GBytes *tutti_tcp_job_ask(tutti_tcp_job *job, uint32_t rank, GBytes *request, GError **error);

/* The same as asking all, for replies of one size, which it lays end to end. */
bool tutti_tcp_job_gather(tutti_tcp_job *job, GBytes *request, void *by_rank, size_t reply_bytes,
                          GError **error);

/* For a job that has failed. */
const tutti_tcp_ending *tutti_tcp_job_ending(const tutti_tcp_job *job);
bool tutti_tcp_job_was_killed(const tutti_tcp_job *job, uint32_t rank);

/* Ends and reaps every rank. */
void tutti_tcp_job_free(tutti_tcp_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_tcp_job, tutti_tcp_job_free)
