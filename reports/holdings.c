#include "reports/holdings.h"

#include "backends/etcd/list.h"

#include <inttypes.h>

/* Anyone may have written the holder, and it must not add a line or steer a terminal. */
static void append_plainly(GString *text, const char *holder)
{
    for (; *holder != '\0'; holder = g_utf8_next_char(holder)) {
        const gunichar letter = g_utf8_get_char(holder);
        g_string_append_unichar(text, g_unichar_iscntrl(letter) ? ' ' : letter);
    }
}

GString *tutti_holdings_text(const GArray *entries, bool with_fences, bool with_holders)
{
    GString *text = g_string_new(NULL);
    for (uint32_t index = 0; index < entries->len; index++) {
        const tutti_uid_entry *entry = &g_array_index(entries, tutti_uid_entry, index);
        g_string_append(text, entry->uid);
        if (with_fences)
            g_string_append_printf(text, "\t%" PRIu64, entry->fence);
        if (with_holders)
            append_plainly(g_string_append_c(text, '\t'), entry->holder);
        g_string_append_c(text, '\n');
    }
    return text;
}

json_t *tutti_holdings_json(const GArray *entries, bool with_holders)
{
    json_t *uids = json_array(), *fences = json_array();
    json_t *holders = with_holders ? json_array() : NULL;
    for (uint32_t index = 0; index < entries->len; index++) {
        const tutti_uid_entry *entry = &g_array_index(entries, tutti_uid_entry, index);
        json_array_append_new(uids, json_string(entry->uid));
        json_array_append_new(fences, json_integer((json_int_t)entry->fence));
        if (with_holders)
            json_array_append_new(holders, json_string(entry->holder));
    }
    return json_pack("{so so so*}", "uids", uids, "fences", fences, "holders", holders);
}
