/* The uids that are held, by prefix. */
#pragma once

#include "backends/etcd/settings.h"

typedef struct {
    char *uid;
    char *holder;   /* UTF-8 */
    uint64_t fence; /* the revision that created the key */
} tutti_uid_entry;

/* An array of them that frees their texts. */
GArray *tutti_uid_entries_new(void);

/* The entry of each uid under the prefix, or with null of all, in natural order. */
GArray *tutti_etcd_list(const tutti_etcd_settings *settings, const char *prefix, GError **error);
