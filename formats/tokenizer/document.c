#include "formats/tokenizer/document.h"

#include "base/file.h"

#include <string.h>

#define FILE_BYTES_MAX (128U << 20)
#define QUOTED_CHARACTERS 60

/* Jansson refuses a key with a zero, which a vocabulary may hold. So in keys U+0000 and U+0001
 * become U+0001 and a digit. JSON has only one way to spell them. */
#define LOW_ESCAPE "\\u000"
#define MARKED_ESCAPE "\\u0001"

static const char *end_of_string(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at < end ? at + 1 : end;
}

static bool is_before_colon(const char *at, const char *end)
{
    while (at < end && g_ascii_isspace(*at))
        at++;
    return at < end && *at == ':';
}

static void append_marked(GString *to, const char *at, const char *end)
{
    const size_t digit = strlen(LOW_ESCAPE);
    for (; at < end; at++) {
        if ((size_t)(end - at) > digit && memcmp(at, LOW_ESCAPE, digit) == 0 &&
            (at[digit] == '0' || at[digit] == '1')) {
            g_string_append(to, MARKED_ESCAPE);
            at += digit;
        } else if (*at == '\\' && at + 1 < end) {
            g_string_append_c(to, *at++);
        }
        g_string_append_c(to, *at);
    }
}

static GBytes *mark_low_keys(GBytes *text)
{
    size_t length = 0;
    const char *at = g_bytes_get_data(text, &length);
    if (length == 0 || memmem(at, length, LOW_ESCAPE, strlen(LOW_ESCAPE)) == NULL)
        return g_bytes_ref(text);
    GString *marked = g_string_sized_new(length);
    for (const char *end = at + length, *next = NULL; at < end; at = next) {
        next = *at == '"' ? end_of_string(at, end) : at + 1;
        if (*at == '"' && is_before_colon(next, end))
            append_marked(marked, at, next);
        else
            g_string_append_len(marked, at, next - at);
    }
    return g_string_free_to_bytes(marked);
}

void tutti_document_append_key(GString *to, const char *key)
{
    for (; *key != '\0'; key++)
        g_string_append_c(to, (char)(*key == 1 ? *++key - '0' : *key));
}

json_t *tutti_document_load(const char *path, size_t flags, GError **error)
{
    g_autoptr(GBytes) text = tutti_file_read_text(path, FILE_BYTES_MAX, error);
    if (text == NULL)
        return NULL;
    g_autoptr(GBytes) marked = mark_low_keys(text);
    size_t length = 0;
    const char *data = g_bytes_get_data(marked, &length);
    json_error_t cause;
    g_autoptr(json_t) root =
        json_loadb(length > 0 ? data : "", length, flags | JSON_ALLOW_NUL, &cause);
    if (json_is_object(root))
        return g_steal_pointer(&root);
    g_autofree char *why = g_utf8_make_valid(root != NULL ? "'{' expected" : cause.text, -1);
    (void)tutti_refuse(error, "%s:%d: not a JSON object: %s", path, MAX(cause.line, 1), why);
    return NULL;
}

json_t *tutti_document_get(const json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

tutti_utf8 tutti_document_string(const json_t *string)
{
    const char *start = json_is_string(string) ? json_string_value(string) : "";
    return (tutti_utf8){start, start + json_string_length(string)};
}

bool tutti_document_text(const json_t *object, const char *key, tutti_utf8 *text, GError **error)
{
    const json_t *member = json_object_get(object, key);
    *text = tutti_document_string(member);
    return json_is_string(member) || tutti_refuse(error, "'%s' must be a text", key);
}

bool tutti_document_flag(const json_t *object, const char *key, bool *flag, GError **error)
{
    const json_t *member = tutti_document_get(object, key);
    if (member == NULL)
        return true;
    *flag = json_is_true(member);
    return json_is_boolean(member) || tutti_refuse(error, "'%s' must be true or false", key);
}

static bool is_text(tutti_utf8 text, const char *name)
{
    return tutti_utf8_bytes(text) == strlen(name) && strcmp(text.start, name) == 0;
}

bool tutti_document_choice(const json_t *object, const char *key, const char *const *names,
                           unsigned *choice, GError **error)
{
    tutti_utf8 text;
    if (!tutti_document_text(object, key, &text, error))
        return false;
    for (*choice = 0; names[*choice] != NULL; ++*choice)
        if (is_text(text, names[*choice]))
            return true;
    g_autofree char *quoted = tutti_document_quote(text);
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return tutti_refuse(error, "the %s %s is not supported, only %s", key, quoted, known);
}

bool tutti_document_id(const json_t *number, uint32_t *id, GError **error)
{
    const json_int_t value = json_integer_value(number);
    *id = (uint32_t)value;
    return (json_is_integer(number) && value >= 0 && value < TUTTI_TOKEN_IDS_MAX) ||
           tutti_refuse(error, "an id must be a whole number below the limit of %u",
                        TUTTI_TOKEN_IDS_MAX);
}

bool tutti_document_read_parts(const json_t *part, const char *list_key,
                               tutti_document_reader *read, void *context, GError **error)
{
    if (!is_text(tutti_document_string(json_object_get(part, "type")), "Sequence"))
        return part == NULL || read(part, context, error);
    const json_t *list = json_object_get(part, list_key);
    for (size_t index = 0; index < json_array_size(list); index++)
        if (!tutti_document_read_parts(json_array_get(list, index), list_key, read, context, error))
            return false;
    return json_is_array(list) || tutti_refuse(error, "'%s' must be a list", list_key);
}

char *tutti_document_quote(tutti_utf8 text)
{
    GString *quoted = g_string_new("'");
    for (int count = 0; count < QUOTED_CHARACTERS && text.start < text.end; count++) {
        const gunichar point = tutti_utf8_take(&text.start);
        if (g_unichar_iscntrl(point))
            g_string_append_printf(quoted, "\\u%04x", point);
        else
            g_string_append_unichar(quoted, point);
    }
    g_string_append(quoted, text.start < text.end ? "...'" : "'");
    return g_string_free(quoted, false);
}
