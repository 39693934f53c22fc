#include "formats/pages/outline.h"

#include "formats/dataset/tokens.h"

#include <string.h>

/* A lifted string leaves this and its number, so every value that starts so is lifted. */
#define MARK "\\u0000"

enum {
    KEPT_BYTES_MAX = 32
};

static bool is_lifted(const tutti_json_string *string, const char *after)
{
    const bool is_key = after[strspn(after, " \t\r\n")] == ':';
    return !is_key &&
           (string->length > KEPT_BYTES_MAX || strncmp(string->text, MARK, strlen(MARK)) == 0);
}

static bool lift_strings(tutti_outline *self, size_t length, GString *rest)
{
    const char *copied = self->source->str, *end = copied + length;
    for (const char *at = copied, *quote = NULL;
         (quote = memchr(at, '"', (size_t)(end - at))) != NULL;) {
        tutti_json_string string;
        at = tutti_json_string_scan(quote, &string);
        if (at == NULL)
            return false;
        if (!is_lifted(&string, at))
            continue;
        char stand_in[32];
        g_snprintf(stand_in, sizeof stand_in, "\"" MARK "%u\"", self->lifted->len);
        g_string_append(g_string_append_len(rest, copied, quote - copied), stand_in);
        g_array_append_val(self->lifted, string);
        copied = at;
    }
    g_string_append_len(rest, copied, end - copied);
    return true;
}

tutti_outline tutti_outline_parse(const GString *json)
{
    /* The scanner reads whole words, and stops at a zero. */
    const char padding[sizeof(uint64_t)] = {0};
    tutti_outline self = {NULL, g_string_sized_new(json->len + sizeof padding), g_string_new(NULL),
                          g_array_new(false, false, sizeof(tutti_json_string))};
    g_string_append_len(self.source, json->str, (gssize)json->len);
    g_string_append_len(self.source, padding, sizeof padding);
    g_autoptr(GString) rest = g_string_new(NULL);
    if (lift_strings(&self, json->len, rest))
        self.root =
            json_loadb(rest->str, rest->len, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    return self;
}

void tutti_outline_clear(tutti_outline *outline)
{
    json_decref(outline->root);
    g_string_free(outline->source, true);
    g_string_free(outline->decoded, true);
    g_array_unref(outline->lifted);
}

tutti_cell_text tutti_outline_text(tutti_outline *outline, const json_t *value)
{
    const tutti_cell_text kept = {json_string_value(value), json_string_length(value)};
    if (kept.length == 0 || kept.bytes[0] != '\0')
        return kept;
    const uint64_t number = g_ascii_strtoull(kept.bytes + 1, NULL, 10);
    tutti_json_string_decode(&g_array_index(outline->lifted, tutti_json_string, number),
                             g_string_truncate(outline->decoded, 0));
    return (tutti_cell_text){outline->decoded->str, outline->decoded->len};
}
