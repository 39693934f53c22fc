/* A rank's process, from the side of whoever asked for it. */
#pragma once

#include "backends/tcp/clock.h"
#include "backends/tcp/fleet.h"

/* For a rank to exit by itself once its job is over. */
#define TUTTI_TCP_EXIT_NS_MAX (3 * TUTTI_NS_PER_S)

typedef struct {
    bool is_running;     /* until it is reaped */
    int requests, notes; /* this side's ends of its sockets */
    GPid pid;            /* of a child of this process */
    tutti_fleet *fleet;  /* or else, of the member whose child it is */
    uint32_t member;
    int wait_status;
    const char *loss; /* of that member, in place of a status */
} tutti_tcp_process;

bool tutti_tcp_process_start(tutti_tcp_process *process, const char *const *command,
                             const tutti_tcp_seat *seat, GError **error);
bool tutti_tcp_process_start_on(tutti_tcp_process *process, tutti_fleet *fleet, uint32_t member,
                                const tutti_tcp_seat *seat, uint64_t timeout_ps, GError **error);

/* No request follows. */
void tutti_tcp_process_stop(const tutti_tcp_process *process);

/* Stops and reaps a process. A child is killed if it is suspended, or from `kill_at_ns` on. */
void tutti_tcp_process_reap(tutti_tcp_process *process, uint64_t kill_at_ns);

/* The same for a child, without waiting. Returns whether it is reaped. */
bool tutti_tcp_process_try_reap(tutti_tcp_process *process, uint64_t kill_at_ns);

/* "was killed by signal 9 (Killed)", for one that is reaped. */
char *tutti_tcp_process_describe_end(const tutti_tcp_process *process);
