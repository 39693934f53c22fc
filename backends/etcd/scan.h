/* A uid that is held is the key NAMESPACE/uids/UID, whose value says who holds it. A scan reads
 * such keys at one revision, page by page. */
#pragma once

#include "backends/etcd/client.h"

/* What every uid's key starts with. */
GString *tutti_etcd_uid_root(const tutti_etcd *etcd);

typedef struct tutti_etcd_scan tutti_etcd_scan;
struct tutti_etcd_scan {
    const char *prefix;      /* of the uids; it ends with a dot or a digit, or is empty */
    uint64_t after_revision; /* only the keys that were created since */
    bool needs_values;
    /* May append to `found`. Whoever wrote the key, the text need not be a uid. */
    void (*visit)(const tutti_etcd_scan *scan, const char *text, const json_t *pair);
    const void *context;
    GArray *found;

    /* What it learns. */
    uint64_t revision;
    uint64_t count;    /* of keys under the prefix */
    uint64_t returned; /* those of them that were created since */
};

bool tutti_etcd_scan_run(tutti_etcd_scan *scan, tutti_etcd_line *line, GError **error);
