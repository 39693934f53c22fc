#include "formats/pages/reply.h"

#include "base/json.h"
#include "formats/pages/outline.h"
#include "formats/pages/texts.h"

#include <inttypes.h>

static bool add_size(const json_t *entry, GArray *sizes, GError **error)
{
    const char *config = NULL, *split = NULL;
    json_int_t rows = -1;
    if (json_unpack((json_t *)entry, "{s:s, s:s, s:I}", "config", &config, "split", &split,
                    "num_rows", &rows) != 0 ||
        rows < 0 || (uint64_t)rows > TUTTI_PAGE_OFFSET_MAX)
        return tutti_refuse(error, "needs a config, a split, and num_rows from 0 to 2^52");
    tutti_split_size size = {tutti_page_name(config, error), .rows = (uint64_t)rows};
    size.split = size.config != NULL ? tutti_page_name(split, error) : NULL;
    if (size.split == NULL)
        return false;
    g_array_append_val(sizes, size);
    return true;
}

GArray *tutti_sizes_parse(const char *json, size_t length, bool *is_partial, GError **error)
{
    json_error_t flaw;
    g_autoptr(json_t) root = json_loadb(json != NULL ? json : "", length, 0, &flaw);
    const json_t *splits = json_object_get(json_object_get(root, "size"), "splits");
    if (!json_is_array(splits)) {
        g_autofree char *cause = root == NULL ? g_strdup_printf("line %d is not JSON", flaw.line)
                                              : g_strdup("it has no size.splits");
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_INPUT, "not a reply of /size: %s", cause);
        return NULL;
    }
    *is_partial = json_is_true(json_object_get(root, "partial")) ||
                  json_array_size(json_object_get(root, "pending")) > 0 ||
                  json_array_size(json_object_get(root, "failed")) > 0;
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(tutti_split_size));
    for (size_t index = 0; index < json_array_size(splits); index++)
        if (!add_size(json_array_get(splits, index), sizes, error)) {
            g_prefix_error(error, "size.splits[%zu]: ", index);
            return NULL;
        }
    return g_steal_pointer(&sizes);
}

/* A column's own name may hold dots. Sets how much of `field` is that name. */
static const json_t *find_field(const json_t *row, const char *field, size_t *column_bytes)
{
    *column_bytes = strlen(field);
    if (json_object_get(row, field) != NULL)
        return json_object_get(row, field);
    *column_bytes = strcspn(field, ".");
    g_auto(GStrv) names = g_strsplit(field, ".", -1);
    for (char **name = names; *name != NULL; name++)
        row = json_object_get(row, *name);
    return row;
}

static bool is_truncated(tutti_outline *outline, const json_t *entry, const char *column,
                         size_t column_bytes)
{
    const json_t *cells = json_object_get(entry, "truncated_cells");
    for (size_t index = 0; index < json_array_size(cells); index++) {
        const tutti_cell_text name = tutti_outline_text(outline, json_array_get(cells, index));
        if (name.bytes != NULL && name.length == column_bytes &&
            memcmp(name.bytes, column, column_bytes) == 0)
            return true;
    }
    return false;
}

static char *take_row(tutti_outline *outline, const json_t *entry, const char *field, uint64_t row,
                      GString *texts, tutti_fetch_flaw *flaw)
{
    const json_t *number = json_object_get(entry, "row_idx");
    const json_t *cells = json_object_get(entry, "row");
    if (!json_is_object(cells) || (number != NULL && json_number_value(number) != (double)row))
        return g_strdup_printf("the reply has something else in the place of row %" PRIu64, row);
    size_t column_bytes = 0;
    const json_t *text = find_field(cells, field, &column_bytes);
    if (is_truncated(outline, entry, field, column_bytes)) {
        *flaw = TUTTI_FLAW_TOO_BIG;
        return g_strdup_printf("'%s' of row %" PRIu64 " is truncated", field, row);
    }
    if (!json_is_string(text)) {
        *flaw = TUTTI_FLAW_LASTING;
        return g_strdup_printf("row %" PRIu64 " has no %s '%s'", row,
                               text == NULL ? "field" : "text in its field", field);
    }
    const tutti_cell_text cell = tutti_outline_text(outline, text);
    tutti_texts_add(texts, cell.bytes, cell.length);
    return NULL;
}

/* Only the true end of a split may cut a page short. */
static char *explain_shortfall(const json_t *root, uint64_t offset, uint64_t next_row,
                               tutti_fetch_flaw *flaw)
{
    const json_t *total = json_object_get(root, "num_rows_total");
    /* A total below the rows that were given marks no end. */
    if (!json_is_number(total) || json_number_value(total) > (double)next_row ||
        (json_number_value(total) < (double)next_row && next_row > offset))
        return g_strdup_printf("the reply ends before row %" PRIu64, next_row);
    const bool is_partial = json_is_true(json_object_get(root, "partial"));
    *flaw = is_partial || next_row == offset ? TUTTI_FLAW_LASTING : TUTTI_FLAW_END;
    if (*flaw == TUTTI_FLAW_END)
        return NULL;
    return g_strdup_printf(is_partial ? "the service has only the first %.0f rows of the split"
                                      : "the split has only %.0f rows",
                           json_number_value(total));
}

char *tutti_rows_parse(const GString *json, const char *field, uint64_t offset, GString *texts,
                       tutti_fetch_reply *reply)
{
    g_auto(tutti_outline) outline = tutti_outline_parse(json);
    const json_t *root = outline.root;
    const json_t *rows = json_object_get(root, "rows");
    if (!json_is_array(rows))
        return g_strdup(root == NULL ? "the reply is not JSON" : "the reply has no rows");
    const uint64_t first_row = offset + reply->request.skip;
    for (; reply->rows < reply->request.rows; reply->rows++) {
        const json_t *entry = json_array_get(rows, reply->rows);
        if (entry == NULL)
            return explain_shortfall(root, offset, first_row + reply->rows, &reply->flaw);
        char *trouble =
            take_row(&outline, entry, field, first_row + reply->rows, texts, &reply->flaw);
        if (trouble != NULL)
            return trouble;
    }
    return NULL;
}

char *tutti_complaint_parse(const GString *json)
{
    g_autoptr(json_t) root = json_loadb(json->str, json->len, 0, NULL);
    return g_strdup(json_string_value(json_object_get(root, "error")));
}
