#include "backends/etcd/glance.h"

#include "backends/etcd/scan.h"
#include "base/order.h"

#include <stdlib.h>

enum {
    PAGE_KEYS = 512,
    /* etcd's order is not the grid's, so only some of these fall within the page. */
    CANDIDATES = 16 * PAGE_KEYS,
};

static void add_text(const tutti_etcd_scan *scan, const char *text,
                     G_GNUC_UNUSED const json_t *pair)
{
    char *copy = g_strdup(text);
    g_array_append_val(scan->found, copy);
}

static void text_clear(void *data)
{
    g_free(*(char **)data);
}

static bool is_free_in(const tutti_etcd_scan *page, const char *uid)
{
    const GArray *texts = page->found;
    if (strcmp(uid, page->first) < 0)
        return false;
    if (texts->len == 0 || strcmp(uid, g_array_index(texts, char *, texts->len - 1)) > 0)
        return page->returned == page->count;
    return bsearch(&uid, texts->data, texts->len, sizeof(char *), tutti_compare_texts) == NULL;
}

bool tutti_etcd_glance(tutti_etcd_line *line, const tutti_uid_pattern *pattern,
                       tutti_lease_message *message, GError **error)
{
    /* The default pattern wants the lowest, and a survey serves the others as well. */
    if (pattern->is_default || pattern->size <= PAGE_KEYS || message->wanted > PAGE_KEYS)
        return true;
    const uint64_t start = message->skip % pattern->size;
    g_autoptr(GString) first = g_string_new(NULL);
    tutti_uid_pattern_append(pattern, start, first);
    g_autofree char *prefix = tutti_etcd_prefix_of(pattern);
    g_autoptr(GArray) texts = g_array_new(FALSE, FALSE, sizeof(char *));
    g_array_set_clear_func(texts, text_clear);
    tutti_etcd_scan page = {prefix, .first = first->str, .keys_max = PAGE_KEYS, .visit = add_text,
                            .found = texts};
    if (!tutti_etcd_scan_run(&page, line, error))
        return false;

    g_autoptr(GString) uid = g_string_new(NULL);
    const uint64_t candidates = MIN(pattern->size, CANDIDATES);
    for (uint64_t step = 0; step < candidates && message->count < message->wanted; step++) {
        const uint64_t index = (start + step) % pattern->size;
        tutti_uid_pattern_append(pattern, index, g_string_truncate(uid, 0));
        if (is_free_in(&page, uid->str))
            message->values[message->count++] = index;
    }
    return true;
}
