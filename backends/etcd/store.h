/* etcd as the store of ref/uid/lease/message.h. */
#pragma once

#include "backends/etcd/survey.h"
#include "backends/etcd/tenure.h"
#include "ref/uid/lease/message.h"

/* One thread's. */
typedef struct {
    tutti_etcd_line line;
    tutti_tenure *tenure;
    const tutti_uid_pattern *pattern;
    const char *holder; /* the value of its keys */
    uint64_t held;      /* uids that the lease is known to have; with fewer it counts as gone */
    uint32_t batch_max; /* uids in a transaction; 0 until etcd has refused one as too large */
    bool expects_clash; /* the last transaction found a uid taken */
    bool must_count;    /* the keys, since they have moved */
    tutti_etcd_survey survey;
} tutti_etcd_store;

void tutti_etcd_store_clear(tutti_etcd_store *store);

/* Returns the reply, for g_free. For a GRANT or a RENEW, the line's asked_ns is then a time at or
 * after which the lease's time began. */
tutti_lease_message *tutti_etcd_store_answer(tutti_etcd_store *store,
                                             const tutti_lease_message *request, GError **error);

/* What the answers share. */

/* The key NAMESPACE/turns/LEASE, which says how far the lease's TAKEs have come. */
json_t *tutti_etcd_turn_key(const tutti_etcd *etcd, uint64_t lease);
json_t *tutti_etcd_read_turn(tutti_etcd_store *store, uint64_t lease, GError **error);

/* How many of the keys that are left go in the next transaction. */
uint32_t tutti_etcd_batch_of(const tutti_etcd_store *store, uint64_t left);

/* After one has failed: whether it was too large for etcd's limits, and the next will be smaller.
 */
bool tutti_etcd_shrink_batch(tutti_etcd_store *store, uint32_t tried);
