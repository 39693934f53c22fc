#include "backends/tcp/blame.h"

#include "base/units.h"

/* A shorter silence may only be a busy machine's. */
enum {
    SILENT_TICKS_MIN = 4,
    NAMED_WAITS_MAX = 8,
};

typedef struct {
    const tutti_tcp_account *accounts;
    uint32_t ranks;
    GString *text;
    tutti_blame *blame;
} inquiry;

static const tutti_tcp_waits *waits_of(const inquiry *self, uint32_t rank)
{
    return &self->accounts[rank].status.waits;
}

static void describe_wait(const inquiry *self, uint32_t rank, tutti_tcp_wait wait)
{
    if (wait.peer == TUTTI_NOBODY)
        g_string_append_printf(self->text, "; rank %u waits for all others", rank);
    else if (wait.step == TUTTI_TCP_CONNECTING)
        g_string_append_printf(self->text, "; rank %u has no connection to rank %u", rank,
                               wait.peer);
    else if (wait.step == TUTTI_TCP_CUT_OFF)
        g_string_append_printf(self->text, "; rank %u's packets do not reach rank %u", rank,
                               wait.peer);
    else
        g_string_append_printf(self->text, "; rank %u waits for rank %u at step %u", rank,
                               wait.peer, wait.step);
}

static uint32_t first_waiting_for(const inquiry *self, uint32_t peer, tutti_tcp_wait *found)
{
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        if (rank == peer || self->accounts[rank].silent_ticks >= SILENT_TICKS_MIN)
            continue;
        for (uint32_t index = 0; index < waits_of(self, rank)->count; index++) {
            *found = waits_of(self, rank)->list[index];
            if (found->peer == peer || found->peer == TUTTI_NOBODY)
                return rank;
        }
    }
    return TUTTI_NOBODY;
}

static bool accuse(const inquiry *self, uint32_t culprit, const char *fault)
{
    self->blame->member = culprit;
    g_string_append_printf(self->text, "rank %u %s", culprit, fault);
    tutti_tcp_wait wait;
    const uint32_t waiter = first_waiting_for(self, culprit, &wait);
    if (waiter != TUTTI_NOBODY)
        describe_wait(self, waiter, wait);
    return true;
}

uint32_t tutti_tcp_most_silent(const tutti_tcp_account *accounts, uint32_t ranks)
{
    uint32_t longest = 0;
    for (uint32_t rank = 1; rank < ranks; rank++)
        if (accounts[rank].silent_ticks > accounts[longest].silent_ticks)
            longest = rank;
    return accounts[longest].silent_ticks >= SILENT_TICKS_MIN ? longest : TUTTI_NOBODY;
}

bool tutti_tcp_has_cut(const tutti_tcp_account *accounts, uint32_t ranks)
{
    for (const tutti_tcp_account *own = accounts; own < accounts + ranks; own++)
        for (uint32_t index = 0; index < own->status.waits.count; index++)
            if (own->status.waits.list[index].step == TUTTI_TCP_CUT_OFF)
                return true;
    return false;
}

static bool blame_silence(const inquiry *self)
{
    const uint32_t silent = tutti_tcp_most_silent(self->accounts, self->ranks);
    return silent != TUTTI_NOBODY && accuse(self, silent, "does not respond");
}

/* Keeps of the suspects only those that this broken link has as an end. */
static void narrow(uint32_t suspects[2], uint32_t rank, uint32_t peer)
{
    for (int side = 0; side < 2; side++)
        if (suspects[side] != rank && suspects[side] != peer)
            suspects[side] = TUTTI_NOBODY;
}

/* Links of one `kind` are broken. The fault lies with the ranks that they all have in common, and
 * if there are none, the first link stands for all. */
static bool blame_links(const inquiry *self, uint32_t kind)
{
    uint32_t first = TUTTI_NOBODY;
    tutti_tcp_wait example = {0};
    uint32_t suspects[2] = {TUTTI_NOBODY, TUTTI_NOBODY};
    for (uint32_t rank = 0; rank < self->ranks; rank++)
        for (uint32_t index = 0; index < waits_of(self, rank)->count; index++) {
            const tutti_tcp_wait wait = waits_of(self, rank)->list[index];
            if (wait.step != kind)
                continue;
            if (first == TUTTI_NOBODY) {
                first = suspects[0] = rank;
                suspects[1] = wait.peer;
                example = wait;
            }
            narrow(suspects, rank, wait.peer);
        }
    if (first == TUTTI_NOBODY)
        return false;
    const tutti_blame common = {MIN(suspects[0], suspects[1]), MAX(suspects[0], suspects[1])};
    *self->blame = common.member != TUTTI_NOBODY ? common : (tutti_blame){first, example.peer};
    if (common.peer != TUTTI_NOBODY)
        g_string_append_printf(self->text, "the link between rank %u and rank %u is cut",
                               common.member, common.peer);
    else if (common.member != TUTTI_NOBODY)
        g_string_append_printf(self->text, "rank %u is cut off", common.member);
    else
        g_string_append(self->text, "several links are cut");
    describe_wait(self, first, example);
    return true;
}

/* A rank that waits for no other, although one waits for it or, failing that, the command does. */
static bool blame_end_of_waits(const inquiry *self)
{
    uint32_t unanswering = TUTTI_NOBODY;
    tutti_tcp_wait wait;
    for (uint32_t rank = 0; rank < self->ranks; rank++) {
        const bool owes_reply = self->accounts[rank].owes_reply;
        if (waits_of(self, rank)->count > 0 || self->accounts[rank].has_timed_out)
            continue;
        if (first_waiting_for(self, rank, &wait) != TUTTI_NOBODY)
            return accuse(self, rank, owes_reply ? "hangs" : "takes no part in the collective");
        if (owes_reply)
            unanswering = MIN(unanswering, rank);
    }
    return unanswering != TUTTI_NOBODY && accuse(self, unanswering, "hangs");
}

static uint32_t first_awaited_by(const inquiry *self, uint32_t rank)
{
    return waits_of(self, rank)->count > 0 ? waits_of(self, rank)->list[0].peer : TUTTI_NOBODY;
}

/* Following the waits leads into a circle, unless a rank cannot tell whom it waits for. */
static void describe_deadlock(const inquiry *self)
{
    g_string_append(self->text, "the ranks wait for each other");
    uint32_t start = 0;
    while (start + 1 < self->ranks && waits_of(self, start)->count == 0)
        start++;
    for (uint32_t hop = 0; hop < self->ranks && start != TUTTI_NOBODY; hop++)
        start = first_awaited_by(self, start);

    uint32_t rank = start;
    for (uint32_t named = 0; rank != TUTTI_NOBODY && named < NAMED_WAITS_MAX; named++) {
        describe_wait(self, rank, waits_of(self, rank)->list[0]);
        rank = first_awaited_by(self, rank);
        if (rank == start)
            break;
    }
}

static char *explain_stall(const tutti_tcp_account *accounts, uint32_t ranks, tutti_blame *blame)
{
    const inquiry self = {accounts, ranks, g_string_new(NULL), blame};
    if (!blame_silence(&self) && !blame_links(&self, TUTTI_TCP_CUT_OFF) &&
        !blame_links(&self, TUTTI_TCP_CONNECTING) && !blame_end_of_waits(&self))
        describe_deadlock(&self);
    return g_string_free(self.text, FALSE);
}

GError *tutti_tcp_blame_stall(const tutti_tcp_account *accounts, uint32_t ranks,
                              uint64_t timeout_ps, tutti_blame *blame)
{
    g_autofree char *timeout = tutti_format_time(timeout_ps);
    g_autofree char *cause = explain_stall(accounts, ranks, blame);
    return g_error_new(TUTTI_ERROR, TUTTI_ERROR_FAILED, "timed out after %s: %s", timeout, cause);
}

/* A rank's own error comes before the timeouts that it causes. */
static uint32_t first_to_fail(const tutti_tcp_account *accounts, uint32_t ranks)
{
    uint32_t timed_out = TUTTI_NOBODY;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (accounts[rank].failure != NULL && !accounts[rank].has_timed_out)
            return rank;
        if (accounts[rank].failure != NULL)
            timed_out = MIN(timed_out, rank);
    }
    return timed_out;
}

GError *tutti_tcp_blame_failure(const tutti_tcp_account *accounts, uint32_t ranks,
                                uint64_t overdue_ticks, tutti_blame *blame)
{
    const uint32_t first = first_to_fail(accounts, ranks);
    GError *verdict = g_error_copy(accounts[first].failure);
    bool is_stall = accounts[first].has_timed_out;
    for (uint32_t rank = 0; rank < ranks; rank++)
        is_stall = is_stall || accounts[rank].silent_ticks >= overdue_ticks;
    if (is_stall) {
        g_autofree char *cause = explain_stall(accounts, ranks, blame);
        g_prefix_error(&verdict, "%s; rank %u reports: ", cause, first);
        return verdict;
    }
    bool is_unanimous = ranks > 1;
    for (uint32_t rank = 0; rank < ranks; rank++)
        is_unanimous = is_unanimous && accounts[rank].failure != NULL &&
                       strcmp(accounts[rank].failure->message, verdict->message) == 0;
    if (!is_unanimous) {
        g_prefix_error(&verdict, "rank %u reports: ", first);
        *blame = (tutti_blame){first, accounts[first].unreached};
    }
    return verdict;
}
