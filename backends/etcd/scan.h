/* A uid that is held is the key NAMESPACE/uids/UID, whose value says who holds it. A scan reads
 * such keys at one revision, page by page. */
#pragma once

#include "backends/etcd/client.h"
#include "ref/uid/pattern.h"

/* What every uid's key starts with. */
GString *tutti_etcd_uid_root(const tutti_etcd *etcd);

/* The text before the first range. */
char *tutti_etcd_prefix_of(const tutti_uid_pattern *pattern);

typedef struct tutti_etcd_scan tutti_etcd_scan;
struct tutti_etcd_scan {
    const char *prefix;      /* of the uids; it ends with a dot or a digit, or is empty */
    uint64_t after_revision; /* only the keys that were created since */
    const char *first;       /* if set, where under the prefix it starts */
    int keys_max;            /* if set, it reads one page of so many */
    bool needs_values;
    /* May append to `found`. Whoever wrote the key, the text need not be a uid. */
    void (*visit)(const tutti_etcd_scan *scan, const char *text, const json_t *pair);
    const void *context;
    GArray *found;

    /* What it learns. */
    uint64_t revision;
    uint64_t count;    /* of keys in its range */
    uint64_t returned; /* those of them that it read */
};

bool tutti_etcd_scan_run(tutti_etcd_scan *scan, tutti_etcd_line *line, GError **error);
