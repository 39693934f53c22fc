/* Looks for free uids in one short page of keys. Most claims then need no survey, and a crowd of
 * them does not keep etcd too busy to renew leases. */
#pragma once

#include "backends/etcd/client.h"
#include "ref/uid/lease/message.h"

/* Adds to a FIND's reply the free uids that it sees. That it sees none does not mean "full". */
bool tutti_etcd_glance(tutti_etcd_line *line, const tutti_uid_pattern *pattern,
                       tutti_lease_message *message, GError **error);
