#include "backends/etcd/keys.h"

#include "ref/uid/grammar.h"

enum {
    /* etcd counts the rest of a range for every page, so small pages take quadratic time. */
    PAGE_KEYS = 10000,
    SCANS_MAX = 8,
    KEYS_MAX = 1 << 26,
};

typedef struct scan scan;
struct scan {
    tutti_etcd_line *line;
    const char *prefix;
    const tutti_uid_pattern *pattern;
    bool needs_values;
    void (*visit)(const scan *self, const char *uid, const json_t *pair);
    GArray *found;
};

GString *tutti_etcd_uid_root(const tutti_etcd *etcd)
{
    return g_string_append(g_string_new(tutti_etcd_namespace(etcd)), "uids/");
}

/* Leaves in `next` the least key above the page's. */
static bool visit_page(const scan *self, const json_t *page, size_t root_bytes, GString *next,
                       GError **error)
{
    g_autoptr(GString) first = g_string_new(next->str);
    const json_t *pairs = json_object_get(page, "kvs");
    for (size_t index = 0; index < json_array_size(pairs); index++) {
        const json_t *pair = json_array_get(pairs, index);
        tutti_etcd_bytes_in(pair, "key", next);
        if (next->len > root_bytes && strlen(next->str) == next->len)
            self->visit(self, next->str + root_bytes, pair);
    }
    g_string_append_c(next, '\0');
    if (self->found->len > KEYS_MAX)
        return tutti_refuse(error, "the store holds more than %d such uids", KEYS_MAX);
    return !json_is_true(json_object_get(page, "more")) || strcmp(next->str, first->str) > 0 ||
           tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "etcd's pages of keys do not advance");
}

static bool scan_once(const scan *self, GError **error)
{
    g_autoptr(GString) next = tutti_etcd_uid_root(self->line->etcd);
    const size_t root_bytes = next->len;
    g_string_append(next, self->prefix);
    g_autoptr(GString) end = g_string_new(next->str);
    end->str[end->len - 1]++; /* a slash, a dot or a digit */

    g_array_set_size(self->found, 0);
    for (uint64_t revision = 0;;) {
        json_t *request = json_pack(
            "{so so so si sb}", "key", tutti_etcd_bytes(next->str, next->len), "range_end",
            tutti_etcd_bytes(end->str, end->len), "revision", tutti_etcd_number(revision), "limit",
            PAGE_KEYS, "keys_only", !self->needs_values);
        g_autoptr(json_t) page = tutti_etcd_call(self->line, "kv/range", request, error);
        if (page == NULL || !visit_page(self, page, root_bytes, next, error))
            return false;
        if (!json_is_true(json_object_get(page, "more")))
            return true;
        /* A later page's header has the newest revision, not the one that was read. */
        if (revision == 0)
            revision = tutti_etcd_header(page, "revision");
    }
}

/* Starts again if its revision is compacted away between two pages. */
static bool scan_whole(const scan *self, GError **error)
{
    for (uint32_t scans = 1;; scans++) {
        g_autoptr(GError) failure = NULL;
        if (scan_once(self, &failure))
            return true;
        if (self->line->verdict != TUTTI_ETCD_COMPACTED || scans == SCANS_MAX) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}

static void add_entry(const scan *self, const char *uid, const json_t *pair)
{
    /* No pattern gives such a key, and it could not be printed as one line. */
    if (!g_utf8_validate(uid, -1, NULL) || strpbrk(uid, "\r\n") != NULL ||
        !tutti_uid_check_text(uid, NULL))
        return;
    g_autoptr(GString) value = g_string_new(NULL);
    tutti_etcd_bytes_in(pair, "value", value);
    const tutti_uid_entry entry = {g_strdup(uid), g_utf8_make_valid(value->str, (gssize)value->len),
                                   tutti_etcd_number_in(pair, "create_revision")};
    g_array_append_val(self->found, entry);
}

static void entry_clear(void *data)
{
    tutti_uid_entry *entry = data;
    g_free(entry->uid);
    g_free(entry->holder);
}

static int compare_entries(const void *left, const void *right)
{
    return tutti_uid_compare(((const tutti_uid_entry *)left)->uid,
                             ((const tutti_uid_entry *)right)->uid);
}

GArray *tutti_uid_entries_new(void)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(tutti_uid_entry));
    g_array_set_clear_func(entries, entry_clear);
    return entries;
}

GArray *tutti_etcd_list(const tutti_etcd_settings *settings, const char *prefix, GError **error)
{
    g_autoptr(GError) flaw = NULL;
    if (prefix != NULL && !tutti_uid_check_prefix_text(prefix, &flaw)) {
        g_set_error_literal(error, TUTTI_ERROR, TUTTI_ERROR_INPUT, flaw->message);
        return NULL;
    }
    g_autoptr(tutti_etcd) etcd = tutti_etcd_open(settings, error);
    g_auto(tutti_etcd_line) line = {0};
    g_autoptr(GArray) entries = tutti_uid_entries_new();
    const scan self = {&line, prefix ?: "", .needs_values = true, .visit = add_entry,
                       .found = entries};
    if (etcd == NULL || !tutti_etcd_line_open(&line, etcd, error) || !scan_whole(&self, error))
        return NULL;
    g_array_sort(entries, compare_entries);
    return g_steal_pointer(&entries);
}

static void add_key(const scan *self, const char *uid, G_GNUC_UNUSED const json_t *pair)
{
    uint64_t place[TUTTI_UID_WORDS_MAX];
    if (tutti_uid_pattern_find(self->pattern, uid, place))
        g_array_append_vals(self->found, &(uint64_t){tutti_uid_pattern_key(self->pattern, place)},
                            1);
}

static char *prefix_of(const tutti_uid_pattern *pattern)
{
    const tutti_uid_range *first = pattern->ranges;
    return pattern->range_count > 0 ? g_strndup(first->lead, first->lead_bytes)
                                    : g_strdup(pattern->tail);
}

GArray *tutti_etcd_taken(tutti_etcd_line *line, const tutti_uid_pattern *pattern, GError **error)
{
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree char *prefix = prefix_of(pattern);
    const scan self = {line, prefix, pattern, .visit = add_key, .found = keys};
    return scan_whole(&self, error) ? g_steal_pointer(&keys) : NULL;
}

bool tutti_etcd_add_taken(const tutti_etcd_settings *settings, const tutti_uid_pattern *pattern,
                          tutti_set *keys, GError **error)
{
    g_autoptr(tutti_etcd) etcd = tutti_etcd_open(settings, error);
    g_auto(tutti_etcd_line) line = {0};
    if (etcd == NULL || !tutti_etcd_line_open(&line, etcd, error))
        return false;
    g_autoptr(GArray) taken = tutti_etcd_taken(&line, pattern, error);
    if (taken == NULL || !tutti_set_reserve(keys, keys->count + taken->len, error))
        return false;
    for (uint32_t index = 0; index < taken->len; index++)
        tutti_set_add(keys, g_array_index(taken, uint64_t, index));
    return true;
}
