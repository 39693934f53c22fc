#include "formats/lines.h"

#include "base/file.h"

#include <inttypes.h>
#include <string.h>

bool tutti_lines_split(GBytes *bytes, const char *name, tutti_line_take take, void *context,
                       GError **error)
{
    size_t length = 0;
    const char *text = g_bytes_get_data(bytes, &length);
    g_autoptr(GString) line = g_string_new(NULL);
    for (uint64_t at = 0, number = 1; at < length; number++) {
        const uint64_t start = at;
        while (at < length && text[at] != '\n' && text[at] != '\r')
            at++;
        g_string_append_len(g_string_truncate(line, 0), text + start, (gssize)(at - start));
        at += at + 1 < length && text[at] == '\r' && text[at + 1] == '\n' ? 2 : 1;
        if (line->len > 0 && !take(line->str, number, context, error)) {
            g_prefix_error(error, "%s:%" PRIu64 ": ", name, number);
            return false;
        }
    }
    return true;
}

bool tutti_lines_read(const char *path, tutti_line_take take, void *context, GError **error)
{
    const bool is_input = strcmp(path, "-") == 0;
    g_autoptr(GBytes) bytes =
        tutti_file_read_text(is_input ? NULL : path, TUTTI_LINES_BYTES_MAX, error);
    return bytes != NULL &&
           tutti_lines_split(bytes, is_input ? TUTTI_STANDARD_INPUT : path, take, context, error);
}
