#include "run/select/census.h"

#include <stdlib.h>

enum {
    CHUNK_BYTES = 1 << 16
};

tutti_census *tutti_census_new(void)
{
    tutti_census *census = g_new(tutti_census, 1);
    *census =
        (tutti_census){g_ptr_array_new(), g_array_new(FALSE, TRUE, sizeof(tutti_amount)),
                       g_hash_table_new(g_str_hash, g_str_equal), g_string_chunk_new(CHUNK_BYTES)};
    return census;
}

static void seal(tutti_census *census)
{
    g_clear_pointer(&census->numbers, g_hash_table_unref);
}

void tutti_census_free(tutti_census *census)
{
    g_ptr_array_unref(census->names);
    g_array_unref(census->tallies);
    seal(census);
    g_string_chunk_free(census->texts);
    g_free(census);
}

bool tutti_census_find(const tutti_census *census, const char *name, uint32_t *number)
{
    void *found = NULL;
    const bool is_known = g_hash_table_lookup_extended(census->numbers, name, NULL, &found);
    *number = GPOINTER_TO_UINT(found);
    return is_known;
}

bool tutti_census_number(tutti_census *census, const char *name, uint32_t *number, GError **error)
{
    if (tutti_census_find(census, name, number))
        return true;
    *number = census->names->len;
    if (*number == TUTTI_SELECT_DOMAINS_MAX)
        return tutti_refuse(error, "the domains pass the limit of %u", TUTTI_SELECT_DOMAINS_MAX);
    char *kept = g_string_chunk_insert(census->texts, name);
    g_ptr_array_add(census->names, kept);
    g_array_set_size(census->tallies, census->names->len);
    g_hash_table_insert(census->numbers, kept, GUINT_TO_POINTER(*number));
    return true;
}

GVariant *tutti_tallies_pack(const tutti_amount *tallies, size_t count)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE("(tt)"), tallies, count, sizeof *tallies);
}

/* The names lie end to end, each with its terminator: a list of values would take far more. */
GVariant *tutti_census_pack(const tutti_census *census)
{
    GString *names = g_string_new(NULL);
    for (uint32_t number = 0; number < census->names->len; number++)
        g_string_append_len(names, census->names->pdata[number],
                            (gssize)strlen(census->names->pdata[number]) + 1);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(names);
    return g_variant_new("(@ay@a(tt))",
                         g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE),
                         tutti_tallies_pack(tutti_census_tally(census, 0), census->tallies->len));
}

bool tutti_census_unpack(GVariant *packed, tutti_census_view *view, GError **error)
{
    g_autoptr(GVariant) names = g_variant_get_child_value(packed, 0);
    g_autoptr(GVariant) tallies = g_variant_get_child_value(packed, 1);
    size_t bytes = 0;
    view->names = g_variant_get_fixed_array(names, &bytes, 1);
    view->tallies = g_variant_get_fixed_array(tallies, &view->count, sizeof *view->tallies);
    size_t ends = 0;
    for (size_t index = 0; index < bytes; index++)
        ends += view->names[index] == '\0';
    return ends == view->count ||
           tutti_fail(error, TUTTI_ERROR_FAILED, "a list of domains is malformed");
}

bool tutti_census_merge(tutti_census *census, GVariant *packed, GError **error)
{
    tutti_census_view more;
    if (!tutti_census_unpack(packed, &more, error))
        return false;
    const char *name = more.names;
    for (size_t index = 0; index < more.count; index++, name += strlen(name) + 1) {
        uint32_t number = 0;
        if (!tutti_census_number(census, name, &number, error))
            return false;
        tutti_amount_add(tutti_census_tally(census, number), more.tallies[index]);
    }
    return true;
}

typedef struct {
    char *name;
    tutti_amount tally;
} entry;

static int compare_entries(const void *left_entry, const void *right_entry)
{
    const entry *left = left_entry;
    const entry *right = right_entry;
    if (left->tally.rows != right->tally.rows)
        return left->tally.rows > right->tally.rows ? -1 : 1;
    return strcmp(left->name, right->name);
}

void tutti_census_sort(tutti_census *census)
{
    seal(census);
    const uint32_t count = census->names->len;
    g_autofree entry *entries = g_new(entry, count + 1);
    for (uint32_t number = 0; number < count; number++)
        entries[number] =
            (entry){census->names->pdata[number], *tutti_census_tally(census, number)};
    qsort(entries, count, sizeof *entries, compare_entries);
    for (uint32_t number = 0; number < count; number++) {
        census->names->pdata[number] = entries[number].name;
        *tutti_census_tally(census, number) = entries[number].tally;
    }
}
