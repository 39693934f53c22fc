/* TUTTI_LEASE_TAKE as etcd's transactions. */
#pragma once

#include "backends/etcd/store.h"

/* Turns a copy of the request, with room for the fencing numbers, into the reply. */
bool tutti_etcd_take(tutti_etcd_store *store, tutti_lease_message *message, GError **error);
