#include "backends/etcd/take.h"

#include "backends/etcd/keys.h"

#include <inttypes.h>

/* The uids of a TAKE that go in one transaction: all, unless etcd's limits are set lower. */
typedef struct {
    const tutti_etcd_store *store;
    tutti_lease_message *message;
    uint32_t first, end;
} batch;

json_t *tutti_etcd_turn_key(const tutti_etcd *etcd, uint64_t lease)
{
    g_autofree char *key =
        g_strdup_printf("%sturns/%016" PRIx64, tutti_etcd_namespace(etcd), lease);
    return tutti_etcd_bytes(key, strlen(key));
}

static json_t *is_absent(json_t *key)
{
    return json_pack("{sO ss ss}", "key", key, "target", "CREATE", "create_revision", "0");
}

static json_t *put(json_t *key, json_t *value, json_t *lease)
{
    return json_pack("{s{sO sO sO}}", "request_put", "key", key, "value", value, "lease", lease);
}

static json_t *get(json_t *key)
{
    return json_pack("{s{sO}}", "request_range", "key", key);
}

/* A transaction that acts only while the turn key is below this batch's mark, and raises it to
 * that. So a late copy does nothing but read. etcd compares values as bytes, and finds no absent
 * one less. */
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
    return json_pack("{s[o] s[o] s[]}", "compare", guard, "success", put(key, mark, lease),
                     "failure");
}

static json_t *key_of(const batch *self, uint32_t place)
{
    g_autoptr(GString) key = tutti_etcd_uid_root(self->store->line.etcd);
    tutti_uid_pattern_append(self->store->pattern, self->message->values[place], key);
    return tutti_etcd_bytes(key->str, key->len);
}

static json_t *transaction_of(const batch *self)
{
    g_autoptr(json_t) lease = tutti_etcd_number(self->message->lease);
    g_autoptr(json_t) holder = tutti_etcd_bytes(self->store->holder, strlen(self->store->holder));
    json_t *transaction = guarded(self, lease);
    for (uint32_t place = self->first; place < self->end; place++) {
        g_autoptr(json_t) key = key_of(self, place);
        json_array_append_new(json_object_get(transaction, "success"),
                              json_pack("{s{s[o] s[o] s[o]}}", "request_txn", "compare",
                                        is_absent(key), "success", put(key, holder, lease),
                                        "failure", get(key)));
        json_array_append_new(json_object_get(transaction, "failure"), get(key));
    }
    return transaction;
}

static uint64_t fence_in(const json_t *response, uint64_t lease, uint64_t revision)
{
    const json_t *nested = json_object_get(response, "response_txn");
    if (json_is_true(json_object_get(nested, "succeeded")))
        return revision;
    if (nested != NULL)
        response = json_array_get(json_object_get(nested, "responses"), 0);
    const json_t *pair =
        json_array_get(json_object_get(json_object_get(response, "response_range"), "kvs"), 0);
    return tutti_etcd_number_in(pair, "lease") == lease
               ? tutti_etcd_number_in(pair, "create_revision")
               : 0;
}

static bool read_fences(const batch *self, const json_t *reply, GError **error)
{
    tutti_lease_message *message = self->message;
    const json_t *responses = json_object_get(reply, "responses");
    const uint32_t skipped = json_is_true(json_object_get(reply, "succeeded")) ? 1 : 0;
    if (json_array_size(responses) != skipped + self->end - self->first)
        return tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "etcd's reply does not fit the request");
    for (uint32_t place = self->first; place < self->end; place++)
        message->values[message->count + place] =
            fence_in(json_array_get(responses, skipped + place - self->first), message->lease,
                     tutti_etcd_header(reply, "revision"));
    return true;
}

bool tutti_etcd_take(tutti_etcd_store *store, tutti_lease_message *message, GError **error)
{
    for (batch self = {store, message}; self.first < message->count;) {
        self.end = MIN(self.first + (store->batch_max ?: TUTTI_TAKE_MAX), message->count);
        g_autoptr(GError) failure = NULL;
        g_autoptr(json_t) reply =
            tutti_etcd_call(&store->line, "kv/txn", transaction_of(&self), &failure);
        if (reply != NULL) {
            if (!read_fences(&self, reply, error))
                return false;
            self.first = self.end;
        } else if (store->line.verdict == TUTTI_ETCD_TOO_LARGE && self.end - self.first > 1) {
            store->batch_max = (self.end - self.first) / 2;
        } else if (store->line.verdict == TUTTI_ETCD_NO_LEASE) {
            message->is_gone = true;
            message->count = 0;
            return true;
        } else {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return true;
}
