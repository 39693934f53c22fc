/* Finds the rank at fault from what the ranks have said of themselves. Here a blame holds ranks. */
#pragma once

#include "backends/tcp/control.h"

typedef struct {
    bool owes_reply;
    uint64_t silent_ticks; /* for which a probe has gone unanswered */
    tutti_tcp_status status;

    GError *failure; /* its own report */
    bool has_timed_out;
    uint32_t unreached;
} tutti_tcp_account;

/* For a job in which a rank has reported a failure. One that has been silent for `overdue_ticks` is
 * taken for its cause: a member that is cut off ends its rank, which the others may see first. */
GError *tutti_tcp_blame_failure(const tutti_tcp_account *accounts, uint32_t ranks,
                                uint64_t overdue_ticks, tutti_blame *blame);

/* For a job that has stood still for its timeout. */
GError *tutti_tcp_blame_stall(const tutti_tcp_account *accounts, uint32_t ranks,
                              uint64_t timeout_ps, tutti_blame *blame);

/* TUTTI_NOBODY if all answer. */
uint32_t tutti_tcp_most_silent(const tutti_tcp_account *accounts, uint32_t ranks);

/* Whether any rank's packets do not reach a peer. */
bool tutti_tcp_has_cut(const tutti_tcp_account *accounts, uint32_t ranks);
