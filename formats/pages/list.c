#include "formats/pages/list.h"

#include "base/file.h"
#include "base/json.h"
#include "formats/lines.h"

#include <string.h>

bool tutti_page_append(GArray *pages, tutti_page_place page, GError **error)
{
    if (pages->len == TUTTI_PAGES_MAX)
        return tutti_refuse(error, "the limit is %u pages", TUTTI_PAGES_MAX);
    if (page.offset > TUTTI_PAGE_OFFSET_MAX)
        return tutti_refuse(error, "a page's offset must be from 0 to 2^52");
    page.config = tutti_page_name(page.config, error);
    page.split = page.config != NULL ? tutti_page_name(page.split, error) : NULL;
    if (page.split == NULL)
        return false;
    g_array_append_val(pages, page);
    return true;
}

static bool take_entry(json_t *entry, GArray *pages, GError **error)
{
    tutti_page_place page = {0};
    json_int_t offset = 0;
    if (json_unpack(entry, "[s, I, s!]", &page.config, &offset, &page.split) != 0)
        return tutti_refuse(error, "expected [config, offset, split]");
    page.offset = (uint64_t)offset;
    return tutti_page_append(pages, page, error);
}

static bool parse_json(const char *text, tutti_page_file *file, GError **error)
{
    json_error_t flaw;
    g_autoptr(json_t) root = json_loads(text, JSON_REJECT_DUPLICATES, &flaw);
    if (root == NULL)
        return tutti_refuse(error, "line %d: %s", flaw.line, flaw.text);
    json_t *pages = root;
    const char *dataset = NULL;
    json_int_t rows = 0;
    if (json_is_object(root) && json_unpack(root, "{s:o, s?s, s?I}", "pages", &pages, "dataset",
                                            &dataset, "rows_per_page", &rows) != 0)
        return tutti_refuse(
            error,
            "expected 'pages', and perhaps the text 'dataset' and the integer 'rows_per_page'");
    if (rows < 1 && json_object_get(root, "rows_per_page") != NULL)
        return tutti_refuse(error, "'rows_per_page' must be at least 1");
    if (!json_is_array(pages))
        return tutti_refuse(error, "'pages' is not a list");
    file->dataset = g_intern_string(dataset);
    file->rows_per_page = (uint64_t)rows;
    for (size_t index = 0; index < json_array_size(pages); index++)
        if (!take_entry(json_array_get(pages, index), file->pages, error)) {
            g_prefix_error(error, "pages[%zu]: ", index);
            return false;
        }
    return true;
}

/* Only between tabs may a name hold spaces or commas. */
static bool take_line(char *line, G_GNUC_UNUSED uint64_t number, void *pages, GError **error)
{
    if (*g_strstrip(line) == '\0')
        return true;
    const char *gaps = strchr(line, '\t') != NULL ? "\t" : " ,";
    char *rest = NULL, *words[4];
    for (size_t index = 0; index < G_N_ELEMENTS(words); index++)
        words[index] = strtok_r(index == 0 ? line : NULL, gaps, &rest);
    guint64 offset = 0;
    if (words[2] == NULL || words[3] != NULL)
        return tutti_refuse(
            error, "expected a config, an offset and a split, between tabs, spaces or commas");
    if (!g_ascii_string_to_unsigned(g_strstrip(words[1]), 10, 0, UINT64_MAX, &offset, NULL))
        return tutti_refuse(
            error,
            "the offset, which comes second, must be only digits; a list has no header or quotes");
    return tutti_page_append(
        pages, (tutti_page_place){g_strstrip(words[0]), offset, g_strstrip(words[2])}, error);
}

bool tutti_page_file_read(const char *path, tutti_page_file *file, GError **error)
{
    *file = (tutti_page_file){g_array_new(false, false, sizeof(tutti_page_place))};
    const bool is_input = strcmp(path, "-") == 0;
    const char *name = is_input ? TUTTI_STANDARD_INPUT : path;
    g_autoptr(GBytes) bytes =
        tutti_file_read_text(is_input ? NULL : path, TUTTI_LINES_BYTES_MAX, error);
    if (bytes == NULL)
        return false;
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    const char *start = text != NULL ? text + strspn(text, " \t\r\n") : "";
    /* More likely a failed command's output than a choice. */
    if (*start == '\0')
        return tutti_refuse(error, "%s: lists no pages", name);
    if (*start != '[' && *start != '{')
        return tutti_lines_split(bytes, name, take_line, file->pages, error);
    if (parse_json(text, file, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}
