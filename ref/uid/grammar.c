#include "ref/uid/grammar.h"

#include <string.h>

enum {
    SHOWN_BYTES_MAX = 200,
};

static size_t leading_digits(const char *text)
{
    size_t digits = 0;
    while (g_ascii_isdigit(text[digits]))
        digits++;
    return digits;
}

static bool ends_block(char letter)
{
    return letter == '.' || letter == '\0';
}

size_t tutti_uid_coordinate_bytes(const char *text)
{
    const size_t digits = leading_digits(text);
    return ends_block(text[digits]) && (text[0] != '0' || digits == 1) ? digits : 0;
}

/* The text as one short line of UTF-8. */
static char *shown(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, SHOWN_BYTES_MAX));
    GString *line = g_string_new(NULL);
    for (const char *letter = valid; *letter != '\0'; letter++)
        if (g_ascii_iscntrl(*letter))
            g_string_append_printf(line, "\\x%02x", *letter);
        else
            g_string_append_c(line, *letter);
    g_string_append(line, strlen(text) > SHOWN_BYTES_MAX ? "..." : "");
    return g_string_free(line, FALSE);
}

static char *flaw_of_coordinate(const char *block, size_t number)
{
    const char *flaw = "may have only the digits 0 to 9";
    if (ends_block(*block))
        flaw = "is empty";
    else if (ends_block(block[leading_digits(block)]))
        flaw = "has a leading zero";
    return g_strdup_printf("coordinate %zu %s", number, flaw);
}

/* Null for a valid text. */
static char *flaw_of(const char *text, bool is_prefix)
{
    const char *rest = text + strcspn(text, ".");
    if (rest == text)
        return g_strdup("it does not start with a name");
    size_t coordinates = 0;
    while (rest[0] == '.' && rest[1] != '\0') {
        const size_t digits = tutti_uid_coordinate_bytes(++rest);
        coordinates++;
        if (digits == 0)
            return flaw_of_coordinate(rest, coordinates);
        rest += digits;
    }
    if (is_prefix)
        return *rest == '.' ? NULL : g_strdup("it does not end with a dot");
    if (*rest == '.')
        return g_strdup("it ends with a dot, as a prefix does");
    return coordinates > 0 ? NULL : g_strdup("no dot and coordinate follow its name");
}

static bool check(const char *text, bool is_prefix, GError **error)
{
    g_autofree char *flaw = flaw_of(text, is_prefix);
    if (flaw == NULL)
        return true;
    g_autofree char *line = shown(text);
    return tutti_fail(error, TUTTI_ERROR_FAILED, "'%s' is not a %s: %s", line,
                      is_prefix ? "prefix" : "uid", flaw);
}

bool tutti_uid_check_text(const char *text, GError **error)
{
    return check(text, false, error);
}

bool tutti_uid_check_prefix_text(const char *text, GError **error)
{
    return check(text, true, error);
}

bool tutti_uid_cut_text(const char *text, tutti_uid_cut *cut, GError **error)
{
    const bool is_prefix = g_str_has_suffix(text, ".");
    if (!check(text, is_prefix, error))
        return false;
    const size_t end = strlen(text) - is_prefix;
    const char *dot = memrchr(text, '.', end);
    if (dot == NULL) {
        g_autofree char *line = shown(text);
        return tutti_fail(error, TUTTI_ERROR_FAILED, "'%s' has no coordinate to split off", line);
    }
    const size_t prefix_bytes = (size_t)(dot + 1 - text);
    *cut = (tutti_uid_cut){prefix_bytes, end - prefix_bytes};
    return true;
}

int tutti_uid_compare(const char *left, const char *right)
{
    for (bool is_name = true; *left != '\0' && *right != '\0'; is_name = false) {
        const size_t left_bytes = strcspn(left, "."), right_bytes = strcspn(right, ".");
        const int by_length = (left_bytes > right_bytes) - (left_bytes < right_bytes);
        const int by_bytes = memcmp(left, right, MIN(left_bytes, right_bytes));
        const int order = is_name ? by_bytes ?: by_length : by_length ?: by_bytes;
        if (order != 0)
            return order;
        left += left_bytes + (left[left_bytes] == '.');
        right += right_bytes + (right[right_bytes] == '.');
    }
    return (*left != '\0') - (*right != '\0');
}
