#include "backends/etcd/lease.h"

#include "backends/etcd/bell.h"
#include "base/limits.h"

#define TAKE_POLL_NS (2 * TUTTI_NS_PER_MS)
#define STALE_TERM_PAUSE_NS (20 * TUTTI_NS_PER_MS)

enum {
    /* At each renewal. etcd lists a lease's keys only all at once. */
    COUNTED_KEYS_MAX = 16384,
    /* A renewal waits for that count until it has taken this share of the lease time. */
    COUNTS_PER_TTL = 8,
};

static json_t *about(uint64_t lease)
{
    return json_pack("{so}", "ID", tutti_etcd_number(lease));
}

static uint64_t ttl_ps_in(const json_t *reply)
{
    const uint64_t seconds = tutti_etcd_number_in(reply, "TTL");
    return MIN(seconds, TUTTI_TIME_PS_MAX / TUTTI_PS_PER_S) * TUTTI_PS_PER_S;
}

/* Sets `ttl_ps` to what was granted. Returns 0 on failure. */
static uint64_t new_lease(tutti_etcd_line *line, uint64_t *ttl_ps, GError **error)
{
    const uint64_t seconds = (*ttl_ps + TUTTI_PS_PER_S - 1) / TUTTI_PS_PER_S;
    g_autoptr(json_t) reply = tutti_etcd_call(
        line, "lease/grant", json_pack("{so}", "TTL", tutti_etcd_number(seconds)), error);
    *ttl_ps = ttl_ps_in(reply);
    const uint64_t lease = *ttl_ps != 0 ? tutti_etcd_number_in(reply, "ID") : 0;
    if (reply != NULL && lease == 0)
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_UNAVAILABLE, "etcd granted no lease");
    return lease;
}

bool tutti_etcd_grant(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    g_autoptr(json_t) before = tutti_etcd_read_turn(store, 0, error);
    message->lease = before != NULL ? new_lease(&store->line, &message->ttl_ps, error) : 0;
    tutti_tenure_start(store->tenure, message->lease, tutti_etcd_header(before, "raft_term"));
    return message->lease != 0;
}

/* The reply's "keys" has them. */
static json_t *list_keys(tutti_etcd_line *line, uint64_t lease, GError **error)
{
    json_t *request = about(lease);
    json_object_set_new(request, "keys", json_true());
    return tutti_etcd_call(line, "lease/timetolive", request, error);
}

static json_t *move_of(json_t *key, tutti_etcd_leases leases)
{
    return json_pack("{s{s[{sO ss so}] s[{s{sO so sb}}]}}", "request_txn", "compare", "key", key,
                     "target", "LEASE", "lease", tutti_etcd_number(leases.former), "success",
                     "request_put", "key", key, "lease", tutti_etcd_number(leases.current),
                     "ignore_value", true);
}

static bool pause_for(const tutti_etcd_line *line, uint64_t pause_ns, GError **error)
{
    return !tutti_bell_wait(line->bell, tutti_lease_now_ns() + pause_ns) ||
           tutti_fail(error, TUTTI_ERROR_FAILED, "the renewal was broken off");
}

/* A key keeps its value, and the revision that created it. */
static bool move_keys(tutti_etcd_store *store, tutti_etcd_leases leases, GError **error)
{
    tutti_etcd_line *line = &store->line;
    while (tutti_tenure_is_filling(store->tenure, leases.former))
        if (!pause_for(line, TAKE_POLL_NS, error))
            return false;
    g_autoptr(json_t) listed = list_keys(line, leases.former, error);
    const json_t *keys = json_object_get(listed, "keys");
    for (size_t first = 0; first < json_array_size(keys);) {
        const uint32_t count = tutti_etcd_batch_of(store, json_array_size(keys) - first);
        json_t *moves = json_array();
        for (size_t index = first; index < first + count; index++)
            json_array_append_new(moves, move_of(json_array_get(keys, index), leases));
        g_autoptr(GError) failure = NULL;
        g_autoptr(json_t) reply =
            tutti_etcd_call(line, "kv/txn", json_pack("{so}", "success", moves), &failure);
        if (reply != NULL) {
            first += count;
        } else if (!tutti_etcd_shrink_batch(store, count)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return listed != NULL;
}

/* Begins a move unless one is under way, and ends it. `term` is one that etcd has reached. */
static bool change_lease(tutti_etcd_store *store, const tutti_lease_message *message, uint64_t term,
                         GError **error)
{
    tutti_etcd_leases leases = tutti_tenure_get(store->tenure, message->lease);
    if (leases.former == 0) {
        const uint64_t fresh = new_lease(&store->line, &(uint64_t){message->ttl_ps}, error);
        if (fresh == 0)
            return false;
        leases = (tutti_etcd_leases){fresh, term, leases.current};
        tutti_tenure_set(store->tenure, message->lease, leases);
    }
    store->must_count = true;
    if (!move_keys(store, leases, error))
        return false;
    leases.former = 0;
    tutti_tenure_set(store->tenure, message->lease, leases);
    return true;
}

/* The line is a copy, since its asked_ns must remain the keep-alive's. */
static bool count_keys(tutti_etcd_line line, uint64_t lease, uint64_t held,
                       tutti_lease_message *message, GError **error)
{
    g_autoptr(json_t) listed = list_keys(&line, lease, error);
    message->is_gone = listed != NULL && json_array_size(json_object_get(listed, "keys")) <= held;
    return listed != NULL;
}

/* Someone may have deleted a key, or written over it, and left the lease alone. */
static bool check_keys(tutti_etcd_store *store, uint64_t lease, const json_t *turn,
                       tutti_lease_message *message, GError **error)
{
    message->is_gone = store->held > 0 && tutti_etcd_number_in(turn, "count") == 0;
    if (message->is_gone || store->held == 0)
        return true;
    if (store->must_count) {
        store->must_count = !count_keys(store->line, lease, store->held, message, error);
        return !store->must_count;
    }
    /* The renewal stands without it, so a slow etcd does not cost the lease. */
    tutti_etcd_line hasty = store->line;
    const uint64_t budget_ns = message->ttl_ps / TUTTI_PS_PER_NS / COUNTS_PER_TTL;
    const uint64_t spent_ns = tutti_lease_now_ns() - hasty.asked_ns;
    if (store->held <= COUNTED_KEYS_MAX && spent_ns < budget_ns / 2) {
        hasty.timeout_ns = budget_ns - spent_ns;
        count_keys(hasty, lease, store->held, message, NULL);
    }
    return true;
}

/* A leader that has been deposed, and does not know it yet, still answers a keep-alive. A read
 * needs a quorum, so one that follows in the same term shows that the true leader answered. */
bool tutti_etcd_renew(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    tutti_etcd_line *line = &store->line;
    for (;;) {
        const tutti_etcd_leases leases = tutti_tenure_get(store->tenure, message->lease);
        g_autoptr(json_t) kept =
            tutti_etcd_call(line, "lease/keepalive", about(leases.current), error);
        const uint64_t asked_ns = line->asked_ns;
        g_autoptr(json_t) turn =
            kept != NULL ? tutti_etcd_read_turn(store, message->lease, error) : NULL;
        if (turn == NULL)
            return false;
        const uint64_t term = tutti_etcd_header(turn, "raft_term");
        if (tutti_etcd_header(kept, "raft_term") != term) {
            if (!pause_for(line, STALE_TERM_PAUSE_NS, error))
                return false;
            continue;
        }

        message->ttl_ps = ttl_ps_in(kept);
        message->is_gone = message->ttl_ps == 0;
        if (message->is_gone)
            return true;
        if (term <= leases.term && leases.former == 0) {
            line->asked_ns = asked_ns;
            return check_keys(store, leases.current, turn, message, error);
        }
        if (!change_lease(store, message, term, error))
            return false;
    }
}

static bool end_lease(tutti_etcd_line *line, uint64_t lease, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) reply = tutti_etcd_call(line, "lease/revoke", about(lease), &failure);
    if (reply != NULL || line->verdict == TUTTI_ETCD_NO_LEASE)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* It follows keys that a renewal is moving meanwhile. */
bool tutti_etcd_revoke(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    for (uint64_t ended = 0;;) {
        const tutti_etcd_leases leases = tutti_tenure_get(store->tenure, message->lease);
        if (leases.current == ended)
            return true;
        if ((leases.former != 0 && !end_lease(&store->line, leases.former, error)) ||
            !end_lease(&store->line, leases.current, error))
            return false;
        ended = leases.current;
    }
}
