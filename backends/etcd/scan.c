#include "backends/etcd/scan.h"

enum {
    /* etcd counts the rest of a range for every page, so small pages take quadratic time. */
    PAGE_KEYS = 10000,
    SCANS_MAX = 8,
    KEYS_MAX = 1 << 26,
};

/* The keys that are still to be read. */
typedef struct {
    GString *next, *end;
    size_t root_bytes;
} span;

GString *tutti_etcd_uid_root(const tutti_etcd *etcd)
{
    return g_string_append(g_string_new(tutti_etcd_namespace(etcd)), "uids/");
}

char *tutti_etcd_prefix_of(const tutti_uid_pattern *pattern)
{
    const tutti_uid_range *first = pattern->ranges;
    return pattern->range_count > 0 ? g_strndup(first->lead, first->lead_bytes)
                                    : g_strdup(pattern->tail);
}

static json_t *page_request(const tutti_etcd_scan *scan, span rest)
{
    json_t *request =
        json_pack("{so so so si sb}", "key", tutti_etcd_bytes(rest.next->str, rest.next->len),
                  "range_end", tutti_etcd_bytes(rest.end->str, rest.end->len), "revision",
                  tutti_etcd_number(scan->revision), "limit", scan->keys_max ?: PAGE_KEYS,
                  "keys_only", !scan->needs_values);
    if (scan->after_revision != 0)
        json_object_set_new(request, "min_create_revision",
                            tutti_etcd_number(scan->after_revision + 1));
    return request;
}

static bool visit_page(tutti_etcd_scan *scan, const json_t *page, span rest, GError **error)
{
    /* A later page's header has the newest revision, not the one that was read. */
    if (scan->revision == 0) {
        scan->revision = tutti_etcd_header(page, "revision");
        scan->count = tutti_etcd_number_in(page, "count");
    }
    const json_t *pairs = json_object_get(page, "kvs");
    for (size_t index = 0; index < json_array_size(pairs); index++) {
        const json_t *pair = json_array_get(pairs, index);
        tutti_etcd_bytes_in(pair, "key", rest.next);
        if (rest.next->len > rest.root_bytes && strlen(rest.next->str) == rest.next->len)
            scan->visit(scan, rest.next->str + rest.root_bytes, pair);
    }
    g_string_append_c(rest.next, '\0');
    scan->returned += json_array_size(pairs);
    if (scan->count > KEYS_MAX)
        return tutti_refuse(error, "the store holds more than %d such uids", KEYS_MAX);
    const bool is_stuck = json_is_true(json_object_get(page, "more")) &&
                          (json_array_size(pairs) == 0 || scan->returned >= scan->count);
    return !is_stuck || tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "etcd's pages do not end");
}

static bool scan_once(tutti_etcd_scan *scan, tutti_etcd_line *line, GError **error)
{
    g_autoptr(GString) next = tutti_etcd_uid_root(line->etcd);
    const size_t root_bytes = next->len;
    g_autoptr(GString) end = g_string_new(g_string_append(next, scan->prefix)->str);
    end->str[end->len - 1]++;
    if (scan->first != NULL)
        g_string_append(g_string_truncate(next, root_bytes), scan->first);
    const span rest = {next, end, root_bytes};

    scan->revision = scan->returned = 0;
    for (;;) {
        g_autoptr(json_t) page = tutti_etcd_call(line, "kv/range", page_request(scan, rest), error);
        if (page == NULL || !visit_page(scan, page, rest, error))
            return false;
        if (scan->keys_max != 0 || !json_is_true(json_object_get(page, "more")))
            return true;
    }
}

/* It starts again if its revision is compacted away between two pages. */
bool tutti_etcd_scan_run(tutti_etcd_scan *scan, tutti_etcd_line *line, GError **error)
{
    const uint32_t found_before = scan->found->len;
    for (uint32_t scans = 1;; scans++) {
        g_autoptr(GError) failure = NULL;
        if (scan_once(scan, line, &failure))
            return true;
        g_array_set_size(scan->found, found_before);
        if (line->verdict != TUTTI_ETCD_COMPACTED || scans == SCANS_MAX) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}
