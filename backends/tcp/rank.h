/* A job as one of its processes sees it. */
#pragma once

#include "backends/tcp/seat.h"
#include "backends/tcp/transport.h"
#include "ref/programs/program.h"

typedef struct tutti_tcp_rank tutti_tcp_rank;

/* Returns the reply, or null with the error set, which ends the job. */
typedef GBytes *(*tutti_tcp_handler)(tutti_tcp_rank *rank, GBytes *request, void *data,
                                     GError **error);

/* Joins the job that started this process, and answers requests until the job ends. When a job
 * fails, each of its ranks prints why and exits with 1 instead of returning. */
bool tutti_tcp_serve(tutti_tcp_handler handler, void *data, GError **error);

uint32_t tutti_tcp_rank_number(const tutti_tcp_rank *rank);

/* Its interface is the one that it listens on, whether or not that was named. */
const tutti_tcp_seat *tutti_tcp_rank_seat(const tutti_tcp_rank *rank);

tutti_tcp_transport *tutti_tcp_rank_transport(const tutti_tcp_rank *rank);

/* For a rank that waits outside tutti_tcp_host, as on a GPU: says what for, in place of what it
 * said before. With a count of 0 it waits no more. */
void tutti_tcp_rank_waits(tutti_tcp_rank *rank, const tutti_tcp_wait *waits, uint32_t count);

/* The error that the handler is about to return is that it gave up those waits. The job then names
 * the rank that is stopped or at the end of the waits, not this one. */
void tutti_tcp_rank_times_out(tutti_tcp_rank *rank);

/* If the job fails, another thread calls this before the process exits, whatever the rank's own is
 * doing. The process is killed if that takes seconds. */
void tutti_tcp_rank_before_exit(tutti_tcp_rank *rank, void (*act)(void *), void *data);

/* Runs a program to its end. For a handler to call, any number of times. */
bool tutti_tcp_host(tutti_tcp_rank *rank, tutti_program *program, GError **error);
