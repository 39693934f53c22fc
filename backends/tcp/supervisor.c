/* Time is counted in ticks, with one probe of each rank a tick. However long the whole job is
 * suspended, that makes only one tick late, so it is no stall. */
#include "backends/tcp/supervisor.h"

#include "backends/tcp/blame.h"
#include "backends/tcp/clock.h"

#include <poll.h>

enum {
    TICKS_PER_TIMEOUT_MIN = 20,
    /* A report of a lost connection can come just before the death that caused it is seen. */
    FAILURE_TICKS = 2,
};

/* Or a millisecond a rank if that is longer, so that the probes of a large job cost little. */
#define TICK_NS_MAX (100 * TUTTI_NS_PER_MS)

typedef struct {
    tutti_tcp_parcel request, reply;
    bool is_probed;
} exchange;

typedef struct {
    tutti_tcp_process *processes;
    uint32_t ranks;
    uint64_t timeout_ps;
    exchange *exchanges;
    tutti_tcp_account *accounts;
    struct pollfd *polled; /* each rank's notes, then its requests */
    tutti_blame *blame;
    tutti_tcp_ending *ending;

    uint32_t replies_owed, failures;
    uint64_t tick_ns, ticks_max;
    uint64_t still_ticks;  /* since any rank worked */
    uint64_t failed_ticks; /* since the first failure */
    GError *verdict;
} supervisor;

static void record_death(supervisor *self, uint32_t rank)
{
    *self->blame = (tutti_blame){rank, TUTTI_NOBODY};
    tutti_tcp_process_reap(&self->processes[rank], tutti_now_ns() + TUTTI_TCP_EXIT_NS_MAX);
    g_autofree char *end = tutti_tcp_process_describe_end(&self->processes[rank]);
    g_set_error(&self->verdict, TUTTI_ERROR, TUTTI_ERROR_FAILED, "rank %u %s", rank, end);
}

static void judge_failures(supervisor *self)
{
    self->verdict =
        tutti_tcp_blame_failure(self->accounts, self->ranks, self->ticks_max / 2, self->blame);
}

static void judge_stall(supervisor *self)
{
    *self->ending = (tutti_tcp_ending){true, tutti_tcp_most_silent(self->accounts, self->ranks),
                                       tutti_tcp_has_cut(self->accounts, self->ranks)};
    self->verdict =
        tutti_tcp_blame_stall(self->accounts, self->ranks, self->timeout_ps, self->blame);
}

static void record_failure(supervisor *self, tutti_tcp_account *account, const tutti_tcp_note *note)
{
    if (account->failure != NULL)
        return;
    g_set_error_literal(&account->failure, TUTTI_ERROR, (int)note->code, note->text);
    account->has_timed_out = note->kind == TUTTI_TCP_TIMEOUT;
    account->unreached = note->peer;
    if (++self->failures == self->ranks && !account->has_timed_out)
        judge_failures(self);
}

static void read_note(supervisor *self, uint32_t rank)
{
    tutti_tcp_account *account = &self->accounts[rank];
    tutti_tcp_note note;
    if (!tutti_tcp_note_receive(self->processes[rank].notes, self->ranks, &note) ||
        note.kind < TUTTI_TCP_STATUS) {
        record_death(self, rank);
    } else if (note.kind != TUTTI_TCP_STATUS) {
        record_failure(self, account, &note);
    } else {
        self->exchanges[rank].is_probed = false;
        account->silent_ticks = 0;
        account->status = note.status;
        if (note.status.has_worked)
            self->still_ticks = 0;
    }
}

static void move_parcel(supervisor *self, uint32_t rank)
{
    exchange *current = &self->exchanges[rank];
    const int socket = self->processes[rank].requests;
    const bool moved = tutti_tcp_parcel_is_whole(&current->request)
                           ? tutti_tcp_parcel_receive(&current->reply, socket, &self->verdict)
                           : tutti_tcp_parcel_send(&current->request, socket);
    if (!moved && self->verdict == NULL)
        record_death(self, rank);
    if (moved && tutti_tcp_parcel_is_whole(&current->reply)) {
        self->accounts[rank].owes_reply = false;
        self->replies_owed--;
    }
    self->still_ticks = 0;
}

static void serve_sockets(supervisor *self, uint64_t until_ns)
{
    struct pollfd *notes = self->polled;
    struct pollfd *requests = self->polled + self->ranks;
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        const tutti_tcp_process *process = &self->processes[rank];
        const bool is_sent = tutti_tcp_parcel_is_whole(&self->exchanges[rank].request);
        notes[rank] = (struct pollfd){process->notes, POLLIN};
        requests[rank] = (struct pollfd){self->accounts[rank].owes_reply ? process->requests : -1,
                                         is_sent ? POLLIN : POLLOUT};
    }
    poll(self->polled, 2 * (nfds_t)self->ranks, tutti_ms_until(until_ns));
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        if (self->verdict == NULL && notes[rank].revents != 0)
            read_note(self, rank);
        if (self->verdict == NULL && requests[rank].revents != 0)
            move_parcel(self, rank);
    }
}

static void tick(supervisor *self)
{
    uint64_t stalled_ticks = self->still_ticks++;
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        if (self->exchanges[rank].is_probed)
            self->accounts[rank].silent_ticks++;
        else
            tutti_tcp_note_send(self->processes[rank].notes, &(tutti_tcp_note){TUTTI_TCP_PROBE});
        self->exchanges[rank].is_probed = true;
        stalled_ticks = MAX(stalled_ticks, self->accounts[rank].silent_ticks);
    }
    if (self->failures > 0 && ++self->failed_ticks == FAILURE_TICKS)
        judge_failures(self);
    else if (self->failures == 0 && stalled_ticks >= self->ticks_max)
        judge_stall(self);
}

static void run_round(supervisor *self)
{
    uint64_t tick_at_ns = tutti_now_ns() + self->tick_ns;
    while (self->verdict == NULL && (self->replies_owed > 0 || self->failures > 0)) {
        if (tutti_now_ns() < tick_at_ns) {
            serve_sockets(self, tick_at_ns);
            continue;
        }
        tick(self);
        tick_at_ns = tutti_now_ns() + self->tick_ns;
    }
}

static void begin_round(supervisor *self, GBytes *const *requests)
{
    const uint64_t timeout_ns = self->timeout_ps / TUTTI_PS_PER_NS;
    const uint64_t longest_ns = MAX(TICK_NS_MAX, self->ranks * TUTTI_NS_PER_MS);
    self->tick_ns = CLAMP(timeout_ns / TICKS_PER_TIMEOUT_MIN, TUTTI_NS_PER_MS, longest_ns);
    self->ticks_max = MAX((timeout_ns + self->tick_ns - 1) / self->tick_ns, TICKS_PER_TIMEOUT_MIN);
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        if (requests[rank] == NULL)
            continue;
        self->exchanges[rank].request = tutti_tcp_parcel_of(requests[rank]);
        self->accounts[rank].owes_reply = true;
        self->replies_owed++;
    }
}

bool tutti_tcp_supervise(tutti_tcp_process *processes, uint32_t ranks, uint64_t timeout_ps,
                         GBytes *const *requests, GBytes **replies, tutti_blame *blame,
                         tutti_tcp_ending *ending, GError **error)
{
    g_autofree exchange *exchanges = g_new0(exchange, ranks);
    g_autofree tutti_tcp_account *accounts = g_new0(tutti_tcp_account, ranks);
    g_autofree struct pollfd *polled = g_new(struct pollfd, 2 * (size_t)ranks);
    supervisor self = {processes, ranks, timeout_ps, exchanges, accounts, polled, blame, ending};
    begin_round(&self, requests);
    run_round(&self);

    if (self.verdict != NULL)
        ending->replies = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const bool has_reply = requests[rank] != NULL && !accounts[rank].owes_reply;
        replies[rank] = has_reply ? tutti_tcp_parcel_take(&exchanges[rank].reply) : NULL;
        if (self.verdict != NULL)
            g_ptr_array_add(ending->replies, g_steal_pointer(&replies[rank]));
        g_free(exchanges[rank].reply.data);
        g_clear_error(&accounts[rank].failure);
    }
    if (self.verdict == NULL)
        return true;
    g_propagate_error(error, self.verdict);
    return false;
}
