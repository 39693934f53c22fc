#include "ref/pages/sample.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME_BYTES_MAX = 1024
};

const char *tutti_page_name(const char *name, GError **error)
{
    bool is_fit = name != NULL && *name != '\0' && strlen(name) <= NAME_BYTES_MAX &&
                  g_utf8_validate(name, -1, NULL);
    for (const char *at = name; is_fit && *at != '\0'; at = g_utf8_next_char(at))
        is_fit = !g_unichar_iscntrl(g_utf8_get_char(at));
    if (is_fit)
        return g_intern_string(name);
    g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_INPUT,
                "a config or split must be 1 to %d bytes of UTF-8, without control characters",
                NAME_BYTES_MAX);
    return NULL;
}

static bool is_wanted(const tutti_split_size *size, const char *config, const char *split)
{
    if (split != NULL && strcmp(size->split, split) != 0)
        return false;
    return config != NULL ? strcmp(size->config, config) == 0
                          : strcmp(size->config, TUTTI_DEFAULT_CONFIG) != 0;
}

static void refuse_choice(const GArray *sizes, const char *config, const char *split,
                          GError **error)
{
    g_autoptr(GString) text = g_string_new("the dataset has no config");
    if (config != NULL)
        g_string_append_printf(text, " '%s'", config);
    if (split != NULL)
        g_string_append_printf(text, " with a split '%s'", split);
    for (uint32_t index = 0; index < sizes->len && config == NULL; index++)
        if (is_wanted(&g_array_index(sizes, tutti_split_size, index), TUTTI_DEFAULT_CONFIG,
                      split)) {
            g_string_append(text, " but 'default', which is left out unless it is named as config");
            break;
        }
    g_set_error_literal(error, TUTTI_ERROR, TUTTI_ERROR_INPUT, text->str);
}

GArray *tutti_splits_choose(const GArray *sizes, const char *config, const char *split,
                            GError **error)
{
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(tutti_split_size));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL); /* in `chosen`, from 1 */
    for (uint32_t index = 0; index < sizes->len; index++) {
        const tutti_split_size *size = &g_array_index(sizes, tutti_split_size, index);
        if (!is_wanted(size, config, split))
            continue;
        const uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, size->config));
        if (number > 0) {
            g_array_index(chosen, tutti_split_size, number - 1) = *size;
        } else {
            g_array_append_vals(chosen, size, 1);
            g_hash_table_insert(numbers, (char *)size->config, GUINT_TO_POINTER(chosen->len));
        }
    }
    if (chosen->len > 0)
        return g_steal_pointer(&chosen);
    refuse_choice(sizes, config, split, error);
    return NULL;
}

bool tutti_page_draw(tutti_pcg *pcg, const GArray *splits, uint64_t rows_per_page,
                     tutti_page_place *page, GError **error)
{
    const tutti_split_size *size =
        &g_array_index(splits, tutti_split_size, tutti_pcg_below(pcg, splits->len));
    /* The bound leaves out the last two rows, but a wider one would change every page. */
    if (size->rows <= rows_per_page + 1)
        return tutti_refuse(error,
                            "config '%s' has %" PRIu64 " rows in '%s', and pages of %" PRIu64
                            " are drawn only from %" PRIu64 " or more",
                            size->config, size->rows, size->split, rows_per_page,
                            rows_per_page + 2);
    *page = (tutti_page_place){size->config, tutti_pcg_below(pcg, size->rows - 1 - rows_per_page),
                               size->split};
    return true;
}

char *tutti_page_describe(const tutti_page_place *page)
{
    return g_strdup_printf("page [%s, %" PRIu64 ", %s]", page->config, page->offset, page->split);
}
