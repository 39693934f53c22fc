#include "backends/tcp/job.h"

#include "backends/tcp/control.h"
#include "backends/tcp/seating.h"
#include "backends/tcp/supervisor.h"

#include <sys/wait.h>

struct tutti_tcp_job {
    tutti_tcp_job_setup setup;
    uint32_t ranks; /* that were started, and 0 once they have ended */
    tutti_tcp_ending ending;
    tutti_tcp_process processes[];
};

static void end_ranks(tutti_tcp_job *job, const GError *verdict)
{
    const tutti_tcp_note note = verdict != NULL ? tutti_tcp_note_of(TUTTI_TCP_VERDICT, verdict)
                                                : (tutti_tcp_note){TUTTI_TCP_END};
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        const tutti_tcp_process *process = &job->processes[rank];
        if (!process->is_running)
            continue;
        tutti_tcp_note_send(process->notes, &note);
        tutti_tcp_process_stop(process);
    }
    const uint64_t kill_at_ns = tutti_now_ns() + TUTTI_TCP_EXIT_NS_MAX;
    for (uint32_t rank = 0; rank < job->ranks; rank++)
        tutti_tcp_process_reap(&job->processes[rank], kill_at_ns);
    job->ranks = 0;
}

/* Returns the rank's member, and adds its host to the text. */
static uint32_t locate(const tutti_tcp_job_setup *setup, uint32_t rank, GString *text)
{
    if (rank == TUTTI_NOBODY)
        return TUTTI_NOBODY;
    const uint32_t member = tutti_tcp_member_of(setup, rank);
    const char *host = setup->fleet != NULL ? tutti_fleet_member(setup->fleet, member)->host : NULL;
    if (host != NULL)
        g_string_append_printf(text, "; rank %u is on %s", rank, host);
    return member;
}

/* Takes over the verdict. */
static bool fail(tutti_tcp_job *job, GError *verdict, tutti_blame of_ranks, GError **error)
{
    g_autoptr(GString) text = g_string_new(verdict->message);
    tutti_blame blame;
    blame.member = locate(&job->setup, of_ranks.member, text);
    blame.peer = locate(&job->setup, of_ranks.peer, text);
    if (job->setup.blame != NULL)
        *job->setup.blame = blame;
    end_ranks(job, verdict);
    g_set_error_literal(error, verdict->domain, verdict->code, text->str);
    g_error_free(verdict);
    return false;
}

static bool ask_each(tutti_tcp_job *job, GBytes *const *requests, GBytes **replies, GError **error)
{
    g_assert(job->ranks > 0);
    GError *verdict = NULL;
    tutti_blame blame = {TUTTI_NOBODY, TUTTI_NOBODY};
    return tutti_tcp_supervise(job->processes, job->ranks, job->setup.timeout_ps, requests, replies,
                               &blame, &job->ending, &verdict) ||
           fail(job, verdict, blame, error);
}

bool tutti_tcp_job_ask_all(tutti_tcp_job *job, GBytes *request, GBytes **replies, GError **error)
{
    g_autofree GBytes **requests = g_new(GBytes *, job->ranks);
    for (uint32_t rank = 0; rank < job->ranks; rank++)
        requests[rank] = request;
    return ask_each(job, requests, replies, error);
}

GBytes *tutti_tcp_job_ask(tutti_tcp_job *job, uint32_t rank, GBytes *request, GError **error)
{
    g_assert(rank < job->ranks);
    g_autofree GBytes **requests = g_new0(GBytes *, job->ranks);
    g_autofree GBytes **replies = g_new(GBytes *, job->ranks);
    requests[rank] = request;
    return ask_each(job, requests, replies, error) ? replies[rank] : NULL;
}

bool tutti_tcp_job_gather(tutti_tcp_job *job, GBytes *request, void *by_rank, size_t reply_bytes,
                          GError **error)
{
    g_autofree GBytes **replies = g_new0(GBytes *, job->ranks);
    if (!tutti_tcp_job_ask_all(job, request, replies, error))
        return false;
    uint32_t odd = TUTTI_NOBODY;
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        g_autoptr(GBytes) reply = replies[rank];
        if (g_bytes_get_size(reply) != reply_bytes)
            odd = MIN(odd, rank);
        else if (reply_bytes > 0)
            memcpy((uint8_t *)by_rank + rank * reply_bytes, g_bytes_get_data(reply, NULL),
                   reply_bytes);
    }
    if (odd == TUTTI_NOBODY)
        return true;
    GError *verdict = g_error_new(TUTTI_ERROR, TUTTI_ERROR_FAILED,
                                  "rank %u sends a reply of the wrong size", odd);
    return fail(job, verdict, (tutti_blame){odd, TUTTI_NOBODY}, error);
}

static bool connect_ranks(tutti_tcp_job *job, GError **error)
{
    g_autoptr(GBytes) nothing = g_bytes_new(NULL, 0);
    g_autofree tutti_tcp_address *addresses = g_new(tutti_tcp_address, job->ranks);
    if (!tutti_tcp_job_gather(job, nothing, addresses, sizeof *addresses, error))
        return false;
    g_autoptr(GBytes) list = g_bytes_new(addresses, job->ranks * sizeof *addresses);
    return tutti_tcp_job_gather(job, list, NULL, 0, error);
}

bool tutti_tcp_check_ranks(const tutti_fleet *fleet, uint64_t ranks, GError **error)
{
    if (fleet != NULL)
        return (ranks > 0 && ranks <= tutti_fleet_size(fleet)) ||
               tutti_refuse(error, "this takes %" G_GUINT64_FORMAT " ranks, but %u were launched",
                            ranks, tutti_fleet_size(fleet));
    return (ranks > 0 && ranks <= TUTTI_TCP_LOCAL_RANKS_MAX) ||
           tutti_refuse(error,
                        "without a launcher tutti starts 1 to %u ranks, not %" G_GUINT64_FORMAT,
                        TUTTI_TCP_LOCAL_RANKS_MAX, ranks);
}

static bool start_rank(tutti_tcp_job *job, uint32_t rank, tutti_tcp_seat seat, GError **error)
{
    const tutti_tcp_job_setup *setup = &job->setup;
    const uint32_t member = tutti_tcp_member_of(setup, rank);
    tutti_tcp_seat_rank(setup, rank, &seat);
    if (setup->fleet != NULL && member > 0)
        return tutti_tcp_process_start_on(&job->processes[rank], setup->fleet, member, &seat,
                                          setup->timeout_ps, error);
    if (setup->fleet != NULL)
        tutti_fleet_derive_secret(setup->fleet, seat.identity.secret);
    return tutti_tcp_process_start(&job->processes[rank], setup->command, &seat, error);
}

static bool start_ranks(tutti_tcp_job *job, GError **error)
{
    tutti_tcp_seat common;
    if (!tutti_tcp_seat_common(&job->setup, &common, error))
        return false;
    tutti_tcp_raise_file_limit();
    for (; job->ranks < job->setup.ranks; job->ranks++)
        if (!start_rank(job, job->ranks, common, error)) {
            g_prefix_error(error, "cannot start rank %u: ", job->ranks);
            return false;
        }
    return true;
}

tutti_tcp_job *tutti_tcp_job_start(const tutti_tcp_job_setup *setup, GError **error)
{
    if (!tutti_tcp_check_ranks(setup->fleet, setup->ranks, error))
        return NULL;
    g_autoptr(tutti_tcp_job) job =
        g_malloc0(sizeof(tutti_tcp_job) + setup->ranks * sizeof(tutti_tcp_process));
    job->setup = *setup;
    if (!start_ranks(job, error) || !connect_ranks(job, error))
        return NULL;
    return g_steal_pointer(&job);
}

const tutti_tcp_ending *tutti_tcp_job_ending(const tutti_tcp_job *job)
{
    return &job->ending;
}

bool tutti_tcp_job_was_killed(const tutti_tcp_job *job, uint32_t rank)
{
    const int status = job->processes[rank].wait_status;
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

void tutti_tcp_job_free(tutti_tcp_job *job)
{
    end_ranks(job, NULL);
    g_clear_pointer(&job->ending.replies, g_ptr_array_unref);
    g_free(job);
}
