#include "backends/etcd/take.h"

#include "backends/etcd/scan.h"

#include <inttypes.h>

/* The uids of a TAKE that go in one transaction: all, unless etcd's limits are set lower. */
typedef struct {
    tutti_etcd_store *store;
    tutti_lease_message *message;
    uint64_t lease; /* etcd's */
    uint32_t first, end;
} batch;

/* The defaults compare its version with 0, and etcd reads a short request sooner. */
static json_t *is_absent(json_t *key)
{
    return json_pack("{sO}", "key", key);
}

static json_t *put(json_t *key, json_t *value, json_t *lease)
{
    return json_pack("{s{sO sO sO}}", "request_put", "key", key, "value", value, "lease", lease);
}

static json_t *key_of(const batch *self, uint32_t place)
{
    g_autoptr(GString) key = tutti_etcd_uid_root(self->store->line.etcd);
    tutti_uid_pattern_append(self->store->pattern, self->message->values[place], key);
    return tutti_etcd_bytes(key->str, key->len);
}

/* A transaction that acts only while the turn key is below this batch's mark, and raises it to
 * that. So a late copy does nothing. etcd compares values as bytes, and finds no absent one less.
 */
static json_t *guarded(const batch *self, json_t *lease)
{
    const uint64_t turn = self->message->turn;
    g_autofree char *text = g_strdup_printf("%020" PRIu64 ".%03u", turn, self->end);
    g_autoptr(json_t) mark = tutti_etcd_bytes(text, strlen(text));
    g_autoptr(json_t) key = tutti_etcd_turn_key(self->store->line.etcd, self->message->lease);
    json_t *guard = turn == 0 && self->first == 0
                        ? is_absent(key)
                        : json_pack("{sO ss ss sO}", "key", key, "target", "VALUE", "result",
                                    "LESS", "value", mark);
    return json_pack("{s[o] s[o]}", "compare", guard, "success", put(key, mark, lease));
}

/* All uids or none; or else each that is free, in a nested transaction of its own. */
static json_t *write_uids(const batch *self, bool takes_each, GError **error)
{
    g_autoptr(json_t) lease = tutti_etcd_number(self->lease);
    g_autoptr(json_t) holder = tutti_etcd_bytes(self->store->holder, strlen(self->store->holder));
    json_t *transaction = guarded(self, lease);
    for (uint32_t place = self->first; place < self->end; place++) {
        g_autoptr(json_t) key = key_of(self, place);
        json_t *step = put(key, holder, lease);
        if (takes_each)
            step = json_pack("{s{s[o] s[o]}}", "request_txn", "compare", is_absent(key), "success",
                             step);
        else
            json_array_append_new(json_object_get(transaction, "compare"), is_absent(key));
        json_array_append_new(json_object_get(transaction, "success"), step);
    }
    return tutti_etcd_call(&self->store->line, "kv/txn", transaction, error);
}

static json_t *get(json_t *key)
{
    return json_pack("{s{so}}", "request_range", "key", key);
}

static json_t *read_uids(const batch *self, GError **error)
{
    tutti_etcd_line *line = &self->store->line;
    json_t *steps = json_pack("[o]", get(tutti_etcd_turn_key(line->etcd, self->message->lease)));
    for (uint32_t place = self->first; place < self->end; place++)
        json_array_append_new(steps, get(key_of(self, place)));
    return tutti_etcd_call(line, "kv/txn", json_pack("{so}", "success", steps), error);
}

static bool has_succeeded(const json_t *transaction)
{
    return json_is_true(json_object_get(transaction, "succeeded"));
}

static uint64_t fence_in(const json_t *response, uint64_t lease, uint64_t revision)
{
    if (json_object_get(response, "response_put") != NULL ||
        has_succeeded(json_object_get(response, "response_txn")))
        return revision;
    const json_t *pair =
        json_array_get(json_object_get(json_object_get(response, "response_range"), "kvs"), 0);
    return tutti_etcd_number_in(pair, "lease") == lease
               ? tutti_etcd_number_in(pair, "create_revision")
               : 0;
}

/* Each kind of transaction has a response for the turn key, and then one for each uid. */
static bool read_fences(const batch *self, const json_t *reply, GError **error)
{
    tutti_lease_message *message = self->message;
    const json_t *responses = json_object_get(reply, "responses");
    if (json_array_size(responses) != 1 + self->end - self->first)
        return tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "etcd's reply does not fit the request");
    const uint64_t revision = tutti_etcd_header(reply, "revision");
    const json_t *turn = json_object_get(json_array_get(responses, 0), "response_range");
    message->is_gone = turn != NULL && tutti_etcd_number_in(turn, "count") == 0;
    self->store->expects_clash = false;
    for (uint32_t place = self->first; place < self->end; place++) {
        const uint64_t fence =
            fence_in(json_array_get(responses, 1 + place - self->first), self->lease, revision);
        message->values[message->count + place] = fence;
        self->store->expects_clash |= fence == 0;
    }
    return true;
}

static bool take_batch(const batch *self, GError **error)
{
    /* Nesting takes etcd twice as long, so it waits until a uid has turned out to be taken. */
    const bool expects_clash = self->store->expects_clash || self->end - self->first == 1;
    g_autoptr(json_t) reply = write_uids(self, expects_clash, error);
    if (reply != NULL && !has_succeeded(reply) && !expects_clash) {
        json_decref(reply);
        reply = write_uids(self, true, error);
    }
    /* An earlier try has acted, or else the lease is gone. */
    if (reply != NULL && !has_succeeded(reply)) {
        json_decref(reply);
        reply = read_uids(self, error);
    }
    return reply != NULL && read_fences(self, reply, error);
}

static bool take_batches(batch self, GError **error)
{
    tutti_lease_message *message = self.message;
    while (self.first < message->count && !message->is_gone) {
        const uint32_t count = tutti_etcd_batch_of(self.store, message->count - self.first);
        self.end = self.first + count;
        g_autoptr(GError) failure = NULL;
        if (take_batch(&self, &failure)) {
            self.first = self.end;
        } else if (self.store->line.verdict == TUTTI_ETCD_NO_LEASE) {
            message->is_gone = true;
        } else if (!tutti_etcd_shrink_batch(self.store, count)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return true;
}

bool tutti_etcd_take(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    const uint64_t lease = tutti_tenure_begin_filling(store->tenure);
    const bool is_answered = take_batches((batch){store, message, lease}, error);
    tutti_tenure_end_filling(store->tenure);
    if (message->is_gone)
        message->count = 0;
    return is_answered;
}
