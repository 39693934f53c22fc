#include "backends/etcd/store.h"

#include "backends/etcd/glance.h"
#include "backends/etcd/lease.h"
#include "backends/etcd/take.h"
#include "ref/uid/lease/census.h"

#include <inttypes.h>

json_t *tutti_etcd_turn_key(const tutti_etcd *etcd, uint64_t lease)
{
    g_autofree char *key =
        g_strdup_printf("%sturns/%016" PRIx64, tutti_etcd_namespace(etcd), lease);
    return tutti_etcd_bytes(key, strlen(key));
}

json_t *tutti_etcd_read_turn(tutti_etcd_store *store, uint64_t lease, GError **error)
{
    json_t *key = tutti_etcd_turn_key(store->line.etcd, lease);
    return tutti_etcd_call(&store->line, "kv/range", json_pack("{so}", "key", key), error);
}

uint32_t tutti_etcd_batch_of(const tutti_etcd_store *store, uint64_t left)
{
    return (uint32_t)MIN(left, store->batch_max ?: TUTTI_TAKE_MAX);
}

bool tutti_etcd_shrink_batch(tutti_etcd_store *store, uint32_t tried)
{
    if (store->line.verdict != TUTTI_ETCD_TOO_LARGE || tried == 1)
        return false;
    store->batch_max = tried / 2;
    return true;
}

static bool find(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    /* A claimer that waits asks again and again, and most often nothing has changed. */
    g_autoptr(json_t) turn = tutti_etcd_read_turn(store, message->lease, error);
    if (turn == NULL)
        return false;
    if (store->survey.revision == 0 ||
        tutti_etcd_header(turn, "revision") != store->survey.revision) {
        if (!tutti_etcd_glance(&store->line, store->pattern, message, error))
            return false;
        if (message->count > 0)
            return true;
        if (!tutti_etcd_survey_update(&store->survey, &store->line, store->pattern, error))
            return false;
    }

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
        [TUTTI_LEASE_GRANT] = tutti_etcd_grant,
        [TUTTI_LEASE_RENEW] = tutti_etcd_renew,
        [TUTTI_LEASE_REVOKE] = tutti_etcd_revoke,
        [TUTTI_LEASE_TAKE] = tutti_etcd_take,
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
