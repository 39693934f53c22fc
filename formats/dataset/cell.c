#include "formats/dataset/cell.h"

#include <math.h>
#include <string.h>

#define EXCERPT_BYTES 40U

static void append_text(GString *json, const char *text, size_t length)
{
    static const char escaped[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    g_string_append_c(json, '"');
    size_t done = 0;
    for (size_t index = 0; index < length; index++) {
        const unsigned char byte = (unsigned char)text[index];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        g_string_append_len(json, text + done, (gssize)(index - done));
        done = index + 1;
        const char *found = memchr(escaped, byte, sizeof escaped - 1);
        if (found != NULL)
            g_string_append_c(g_string_append_c(json, '\\'), letters[found - escaped]);
        else
            g_string_append_printf(json, "\\u%04x", byte);
    }
    g_string_append_len(json, text + done, (gssize)(length - done));
    g_string_append_c(json, '"');
}

static void append_real(GString *json, double real)
{
    if (!isfinite(real)) {
        g_string_append(json, real < 0 ? "-" : "");
        g_string_append(json, isnan(real) ? "NaN" : "Infinity");
        return;
    }
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    for (size_t index = 0; index < G_N_ELEMENTS(formats); index++)
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[index], real), NULL) == real)
            break;
    g_string_append(json, text);
    if (strpbrk(text, ".e") == NULL)
        g_string_append(json, ".0");
}

static void append_integer(GString *json, uint64_t magnitude, bool is_negative)
{
    char digits[21], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + magnitude % 10);
    while ((magnitude /= 10) > 0);
    if (is_negative)
        *--first = '-';
    g_string_append_len(json, first, digits + sizeof digits - first);
}

void tutti_cell_append(GString *json, const tutti_cell *cell)
{
    const uint64_t bits = (uint64_t)cell->integer;
    const bool is_negative = cell->kind == TUTTI_CELL_INTEGER && cell->integer < 0;
    switch (cell->kind) {
    case TUTTI_CELL_BOOL:
        g_string_append(json, bits != 0 ? "true" : "false");
        break;
    case TUTTI_CELL_INTEGER:
    case TUTTI_CELL_UNSIGNED:
        append_integer(json, is_negative ? -bits : bits, is_negative);
        break;
    case TUTTI_CELL_REAL:
        append_real(json, cell->real);
        break;
    case TUTTI_CELL_HUGE:
        g_string_append_len(json, cell->text, (gssize)cell->length);
        break;
    case TUTTI_CELL_TEXT:
        append_text(json, cell->text, cell->length);
        break;
    case TUTTI_CELL_BYTES: {
        g_autofree char *text = g_base64_encode((const guchar *)cell->text, cell->length);
        append_text(json, text, strlen(text));
        break;
    }
    default:
        g_string_append(json, "null");
    }
}

void tutti_cell_append_row(GString *json, const ArrowSchema *type, const ArrowArray *array,
                           int64_t row)
{
    const tutti_cell cell = tutti_cell_at(type, array, row);
    if (cell.kind == TUTTI_CELL_LIST) {
        g_string_append_c(json, '[');
        for (int64_t item = 0; item < (int64_t)cell.length; item++) {
            if (item > 0)
                g_string_append_c(json, ',');
            tutti_cell_append_row(json, type->children[0], array->children[0], cell.integer + item);
        }
        g_string_append_c(json, ']');
    } else if (cell.kind == TUTTI_CELL_OBJECT) {
        g_string_append_c(json, '{');
        for (int64_t index = 0; index < type->n_children; index++) {
            const ArrowSchema *member = type->children[index];
            if (index > 0)
                g_string_append_c(json, ',');
            append_text(json, member->name, strlen(member->name));
            g_string_append_c(json, ':');
            tutti_cell_append_row(json, member, array->children[index], array->offset + row);
        }
        g_string_append_c(json, '}');
    } else {
        tutti_cell_append(json, &cell);
    }
}

char *tutti_excerpt(const char *bytes, size_t length)
{
    g_autofree char *start = g_utf8_make_valid(bytes, (gssize)MIN(length, EXCERPT_BYTES));
    for (char *letter = start; *letter != '\0'; letter++)
        if (g_ascii_iscntrl(*letter))
            *letter = ' ';
    return g_strconcat(g_strchomp(start), length > EXCERPT_BYTES ? "..." : "", NULL);
}
