#include "ref/uid/lease/store.h"

#include "ref/uid/lease/census.h"

#include <string.h>

enum {
    NUMBERS_A_SAVE = 1000
};

typedef struct lease lease;

/* The uids that one TAKE won. */
typedef struct batch {
    struct batch *earlier;
    const lease *owner;
    uint64_t fence;
    uint32_t count;
    uint64_t uids[];
} batch;

struct lease {
    GList link;
    uint64_t number, renewed_ps, turn;
    batch *newest;
};

struct tutti_lease_store {
    uint64_t grid_size, ttl_ps, started_ps;
    bool grants;
    uint64_t next_number, ceiling;
    GHashTable *leases;  /* by number */
    GQueue by_renewal;   /* all last equally long, so the first ends first */
    GHashTable *batches; /* by uid */
    tutti_census census; /* empty until a FIND needs it */
    tutti_lease_message *reply;
    uint32_t reply_values_max;
};

static uint64_t draw_number(tutti_lease_store *store)
{
    if (store->next_number >= store->ceiling)
        store->ceiling += NUMBERS_A_SAVE;
    return store->next_number++;
}

static void end_lease(tutti_lease_store *store, lease *ended)
{
    for (batch *won = ended->newest; won != NULL;) {
        for (uint32_t index = 0; index < won->count; index++) {
            g_hash_table_remove(store->batches, GSIZE_TO_POINTER(won->uids[index]));
            tutti_census_mark(&store->census, won->uids[index], false);
        }
        batch *earlier = won->earlier;
        g_free(won);
        won = earlier;
    }
    g_queue_unlink(&store->by_renewal, &ended->link);
    g_hash_table_remove(store->leases, GSIZE_TO_POINTER(ended->number));
    g_free(ended);
}

static void pass_time(tutti_lease_store *store, uint64_t now_ps)
{
    store->grants |= now_ps - store->started_ps >= store->ttl_ps;
    for (lease *oldest = g_queue_peek_head(&store->by_renewal);
         oldest != NULL && now_ps - oldest->renewed_ps >= store->ttl_ps;
         oldest = g_queue_peek_head(&store->by_renewal))
        end_lease(store, oldest);
}

static void start_term(tutti_lease_store *store, lease *held, uint64_t now_ps)
{
    held->renewed_ps = now_ps;
    g_queue_push_tail_link(&store->by_renewal, &held->link);
    store->reply->ttl_ps = store->ttl_ps;
}

static void grant(tutti_lease_store *store, uint64_t now_ps)
{
    lease *granted = g_new(lease, 1);
    *granted = (lease){{granted}, draw_number(store)};
    g_hash_table_insert(store->leases, GSIZE_TO_POINTER(granted->number), granted);
    start_term(store, granted, now_ps);
    store->reply->lease = granted->number;
}

static void take_free_uids(tutti_lease_store *store, lease *owner,
                           const tutti_lease_message *request)
{
    batch *won = g_malloc(sizeof *won + request->count * sizeof(uint64_t));
    *won = (batch){owner->newest, owner};
    for (uint32_t index = 0; index < request->count; index++) {
        const uint64_t uid = request->values[index];
        if (g_hash_table_contains(store->batches, GSIZE_TO_POINTER(uid)))
            continue;
        g_hash_table_insert(store->batches, GSIZE_TO_POINTER(uid), won);
        tutti_census_mark(&store->census, uid, true);
        won->uids[won->count++] = uid;
    }
    owner->turn++;
    if (won->count == 0) {
        g_free(won);
        return;
    }
    won->fence = draw_number(store);
    owner->newest = won;
}

static void take(tutti_lease_store *store, lease *owner, const tutti_lease_message *request)
{
    if (request->turn == owner->turn)
        take_free_uids(store, owner, request);
    store->reply->count = request->count;
    for (uint32_t index = 0; index < request->count; index++) {
        const uint64_t uid = request->values[index];
        const batch *won = g_hash_table_lookup(store->batches, GSIZE_TO_POINTER(uid));
        store->reply->values[index] = uid;
        store->reply->values[request->count + index] =
            won != NULL && won->owner == owner ? won->fence : 0;
    }
}

static void find(tutti_lease_store *store, const tutti_lease_message *request)
{
    const uint64_t taken = g_hash_table_size(store->batches);
    if (!tutti_census_serves(&store->census, store->grid_size, taken, request->wanted)) {
        tutti_census_clear(&store->census);
        store->census = tutti_census_start(store->grid_size, taken, request->wanted);
        GHashTableIter uids;
        g_hash_table_iter_init(&uids, store->batches);
        for (gpointer uid = NULL; g_hash_table_iter_next(&uids, &uid, NULL);)
            tutti_census_mark(&store->census, GPOINTER_TO_SIZE(uid), true);
    }
    store->reply->count = tutti_census_pick(&store->census, request->skip,
                                            (uint32_t)request->wanted, store->reply->values);
}

static void begin_reply(tutti_lease_store *store, const tutti_lease_message *request)
{
    const uint32_t values =
        request->kind == TUTTI_LEASE_FIND ? (uint32_t)request->wanted : 2 * request->count;
    if (store->reply == NULL || values > store->reply_values_max) {
        store->reply = g_realloc(store->reply, sizeof *request + values * sizeof(uint64_t));
        store->reply_values_max = values;
    }
    *store->reply = *request;
    store->reply->is_reply = true;
    store->reply->is_gone = false;
    store->reply->count = 0;
}

const tutti_lease_message *tutti_lease_store_answer(tutti_lease_store *store,
                                                    const tutti_lease_message *request,
                                                    uint64_t now_ps)
{
    pass_time(store, now_ps);
    if (request->kind == TUTTI_LEASE_GRANT && !store->grants)
        return NULL;
    begin_reply(store, request);
    lease *named = g_hash_table_lookup(store->leases, GSIZE_TO_POINTER(request->lease));
    if (request->kind == TUTTI_LEASE_GRANT) {
        grant(store, now_ps);
    } else if (request->kind == TUTTI_LEASE_FIND) {
        find(store, request);
    } else if (named == NULL) {
        store->reply->is_gone = request->kind != TUTTI_LEASE_REVOKE;
    } else if (request->kind == TUTTI_LEASE_TAKE) {
        take(store, named, request);
    } else if (request->kind == TUTTI_LEASE_RENEW) {
        g_queue_unlink(&store->by_renewal, &named->link);
        start_term(store, named, now_ps);
    } else if (request->kind == TUTTI_LEASE_REVOKE) {
        end_lease(store, named);
    }
    return store->reply;
}

uint64_t tutti_lease_store_ceiling(const tutti_lease_store *store)
{
    return store->ceiling;
}

tutti_lease_store *tutti_lease_store_new(uint64_t grid_size, uint64_t ttl_ps, uint64_t ceiling,
                                         uint64_t now_ps)
{
    tutti_lease_store *store = g_new(tutti_lease_store, 1);
    *store = (tutti_lease_store){grid_size,
                                 ttl_ps,
                                 now_ps,
                                 .grants = ceiling == 0,
                                 .next_number = MAX(ceiling, 1),
                                 .ceiling = ceiling,
                                 .leases = g_hash_table_new(NULL, NULL),
                                 .batches = g_hash_table_new(NULL, NULL)};
    return store;
}

void tutti_lease_store_free(tutti_lease_store *store)
{
    while (!g_queue_is_empty(&store->by_renewal))
        end_lease(store, g_queue_peek_head(&store->by_renewal));
    g_hash_table_unref(store->leases);
    g_hash_table_unref(store->batches);
    tutti_census_clear(&store->census);
    g_free(store->reply);
    g_free(store);
}
