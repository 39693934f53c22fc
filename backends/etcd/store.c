#include "backends/etcd/store.h"

#include "backends/etcd/take.h"
#include "base/limits.h"
#include "ref/uid/lease/census.h"

enum {
    /* etcd lists a lease's keys only all at once. */
    COUNTED_KEYS_MAX = 16384,
};

static json_t *about_lease(const tutti_lease_message *message)
{
    return json_pack("{so}", "ID", tutti_etcd_number(message->lease));
}

static uint64_t ttl_ps_in(const json_t *reply)
{
    const uint64_t seconds = tutti_etcd_number_in(reply, "TTL");
    return MIN(seconds, TUTTI_TIME_PS_MAX / TUTTI_PS_PER_S) * TUTTI_PS_PER_S;
}

static bool grant(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    const uint64_t seconds = (message->ttl_ps + TUTTI_PS_PER_S - 1) / TUTTI_PS_PER_S;
    g_autoptr(json_t) reply = tutti_etcd_call(
        &store->line, "lease/grant", json_pack("{so}", "TTL", tutti_etcd_number(seconds)), error);
    if (reply == NULL)
        return false;
    message->lease = tutti_etcd_number_in(reply, "ID");
    message->ttl_ps = ttl_ps_in(reply);
    return (message->lease != 0 && message->ttl_ps != 0) ||
           tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "etcd granted no lease");
}

static json_t *read_turn(tutti_etcd_store *store, const tutti_lease_message *message,
                         GError **error)
{
    json_t *key = tutti_etcd_turn_key(store->line.etcd, message->lease);
    return tutti_etcd_call(&store->line, "kv/range", json_pack("{so}", "key", key), error);
}

/* Someone may have deleted a key, or overwritten it, and left the lease alone. */
static bool count_keys(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    json_t *request = about_lease(message);
    json_object_set_new(request, "keys", json_true());
    g_autoptr(json_t) reply = tutti_etcd_call(&store->line, "lease/timetolive", request, error);
    message->is_gone = json_array_size(json_object_get(reply, "keys")) < store->held + 1;
    return reply != NULL;
}

/* A leader that has been deposed, and does not know it yet, still answers a keep-alive. A read
 * needs a quorum, so one that follows in the same term shows that the true leader answered. */
static bool renew(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    tutti_etcd_line *line = &store->line;
    for (;;) {
        g_autoptr(json_t) kept =
            tutti_etcd_call(line, "lease/keepalive", about_lease(message), error);
        if (kept == NULL)
            return false;
        const uint64_t asked_ns = line->asked_ns;
        g_autoptr(json_t) read = read_turn(store, message, error);
        if (read == NULL)
            return false;
        if (tutti_etcd_header(kept, "raft_term") != tutti_etcd_header(read, "raft_term"))
            continue;

        message->ttl_ps = ttl_ps_in(kept);
        message->is_gone =
            message->ttl_ps == 0 || (store->held > 0 && tutti_etcd_number_in(read, "count") == 0);
        const bool counts = !message->is_gone && store->held > 0 && store->held <= COUNTED_KEYS_MAX;
        if (counts && !count_keys(store, message, error))
            return false;
        line->asked_ns = asked_ns;
        return true;
    }
}

static bool revoke_lease(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) reply =
        tutti_etcd_call(&store->line, "lease/revoke", about_lease(message), &failure);
    if (reply != NULL || store->line.verdict == TUTTI_ETCD_NO_LEASE)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool find(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    /* A claimer that waits asks again and again, and most often nothing has changed. */
    g_autoptr(json_t) turn = read_turn(store, message, error);
    if (turn == NULL)
        return false;
    if ((store->survey.revision == 0 ||
         tutti_etcd_header(turn, "revision") != store->survey.revision) &&
        !tutti_etcd_survey_update(&store->survey, &store->line, store->pattern, error))
        return false;

    const GArray *taken = store->survey.taken;
    tutti_census census = tutti_census_start(store->pattern->size, taken->len, message->wanted);
    for (uint32_t index = 0; index < taken->len; index++)
        tutti_census_mark(&census, g_array_index(taken, uint64_t, index), true);
    message->count =
        tutti_census_pick(&census, message->skip, (uint32_t)message->wanted, message->values);
    tutti_census_clear(&census);
    return true;
}

tutti_lease_message *tutti_etcd_store_answer(tutti_etcd_store *store,
                                             const tutti_lease_message *request, GError **error)
{
    static bool (*const answers[])(tutti_etcd_store *, tutti_lease_message *, GError **) = {
        [TUTTI_LEASE_GRANT] = grant,         [TUTTI_LEASE_RENEW] = renew,
        [TUTTI_LEASE_REVOKE] = revoke_lease, [TUTTI_LEASE_TAKE] = tutti_etcd_take,
        [TUTTI_LEASE_FIND] = find,
    };
    g_assert(request->kind < G_N_ELEMENTS(answers));
    const uint64_t added = request->kind == TUTTI_LEASE_FIND ? request->wanted : request->count;
    const uint32_t bytes = tutti_lease_message_bytes(request);
    g_autofree tutti_lease_message *reply = g_malloc0(bytes + added * sizeof(uint64_t));
    memcpy(reply, request, bytes);
    reply->is_reply = true;
    return answers[request->kind](store, reply, error) ? g_steal_pointer(&reply) : NULL;
}

void tutti_etcd_store_clear(tutti_etcd_store *store)
{
    tutti_etcd_line_clear(&store->line);
    tutti_etcd_survey_clear(&store->survey);
}
