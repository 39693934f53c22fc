#include "backends/etcd/list.h"

#include "backends/etcd/scan.h"
#include "ref/uid/grammar.h"

static void add_entry(const tutti_etcd_scan *scan, const char *uid, const json_t *pair)
{
    /* No pattern gives such a key, and it could not be printed as one line. */
    if (!g_utf8_validate(uid, -1, NULL) || strpbrk(uid, "\r\n") != NULL ||
        !tutti_uid_check_text(uid, NULL))
        return;
    g_autoptr(GString) value = g_string_new(NULL);
    tutti_etcd_bytes_in(pair, "value", value);
    const tutti_uid_entry entry = {g_strdup(uid), g_utf8_make_valid(value->str, (gssize)value->len),
                                   tutti_etcd_number_in(pair, "create_revision")};
    g_array_append_val(scan->found, entry);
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
    tutti_etcd_scan scan = {prefix ?: "", .needs_values = true, .visit = add_entry,
                            .found = entries};
    if (etcd == NULL || !tutti_etcd_line_open(&line, etcd, error) ||
        !tutti_etcd_scan_run(&scan, &line, error))
        return NULL;
    g_array_sort(entries, compare_entries);
    return g_steal_pointer(&entries);
}
