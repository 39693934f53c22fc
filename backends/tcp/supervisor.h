/* Carries one round of requests and replies, and watches the ranks meanwhile. */
#pragma once

#include "backends/tcp/job.h"
#include "backends/tcp/process.h"

/* `requests` has one a rank, or null for a rank that is not asked; `replies` gets the same. The
 * error names the ranks at fault, as does `blame`, and leaves it to the caller to end the others.
 */
bool tutti_tcp_supervise(tutti_tcp_process *processes, uint32_t ranks, uint64_t timeout_ps,
                         GBytes *const *requests, GBytes **replies, tutti_blame *blame,
                         tutti_tcp_ending *ending, GError **error);
