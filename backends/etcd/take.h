/* TUTTI_LEASE_TAKE as etcd's transactions. */
#pragma once

#include "backends/etcd/store.h"

/* The key NAMESPACE/turns/LEASE, which says how far the lease's TAKEs have come. */
json_t *tutti_etcd_turn_key(const tutti_etcd *etcd, uint64_t lease);

/* Turns a copy of the request, with room for the fencing numbers, into the reply. */
bool tutti_etcd_take(tutti_etcd_store *store, tutti_lease_message *message, GError **error);
