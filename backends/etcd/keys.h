/* A uid that is held is the key NAMESPACE/uids/UID, whose value says who holds it. */
#pragma once

#include "backends/etcd/client.h"
#include "base/set.h"
#include "ref/uid/pattern.h"

/* What every uid's key starts with. */
GString *tutti_etcd_uid_root(const tutti_etcd *etcd);

typedef struct {
    char *uid;
    char *holder;   /* UTF-8 */
    uint64_t fence; /* the revision that created the key */
} tutti_uid_entry;

/* An array of them that frees their texts. */
GArray *tutti_uid_entries_new(void);

/* These read one revision, page by page. */

/* The entry of each uid under the prefix, or with null of all, in natural order. */
GArray *tutti_etcd_list(const tutti_etcd_settings *settings, const char *prefix, GError **error);

/* Adds to the set what tutti_etcd_taken finds. */
bool tutti_etcd_add_taken(const tutti_etcd_settings *settings, const tutti_uid_pattern *pattern,
                          tutti_set *keys, GError **error);

/* The tutti_uid_pattern_key, a uint64_t, of each uid of the grid that is held. */
GArray *tutti_etcd_taken(tutti_etcd_line *line, const tutti_uid_pattern *pattern, GError **error);
