/* etcd as the store of ref/uid/lease/message.h. */
#pragma once

#include "backends/etcd/survey.h"
#include "ref/uid/lease/message.h"

/* One thread's. */
typedef struct {
    tutti_etcd_line line;
    const tutti_uid_pattern *pattern;
    const char *holder; /* the value of its keys */
    uint64_t held;      /* uids that the lease is known to have; with fewer it counts as gone */
    uint32_t batch_max; /* uids in a transaction; 0 until etcd has refused one as too large */
    bool expects_clash; /* the last transaction found a uid taken */
    tutti_etcd_survey survey;
} tutti_etcd_store;

void tutti_etcd_store_clear(tutti_etcd_store *store);

/* Returns the reply, for g_free. For a GRANT or a RENEW, the line's asked_ns is then a time at or
 * after which the lease's time began. */
tutti_lease_message *tutti_etcd_store_answer(tutti_etcd_store *store,
                                             const tutti_lease_message *request, GError **error);
