/* GRANT, RENEW and REVOKE on etcd's leases. Each turns a copy of the request into the reply. */
#pragma once

#include "backends/etcd/store.h"

bool tutti_etcd_grant(tutti_etcd_store *store, tutti_lease_message *message, GError **error);
bool tutti_etcd_renew(tutti_etcd_store *store, tutti_lease_message *message, GError **error);
bool tutti_etcd_revoke(tutti_etcd_store *store, tutti_lease_message *message, GError **error);
