#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Valid UTF-8, which may hold zeros. */
typedef struct {
    const char *start, *end;
} tutti_utf8;

static inline size_t tutti_utf8_bytes(tutti_utf8 text)
{
    return (size_t)(text.end - text.start);
}

static inline tutti_utf8 tutti_utf8_of(const GString *text)
{
    return (tutti_utf8){text->str, text->str + text->len};
}

static inline tutti_utf8 tutti_utf8_until_zero(const char *text)
{
    return (tutti_utf8){text, text + strlen(text)};
}

/* The text must not lie in `to`. */
static inline void tutti_utf8_append(GString *to, tutti_utf8 text)
{
    /* Before version 2.76, GLib takes several calls for this. */
    const size_t length = to->len, more = tutti_utf8_bytes(text);
    if (length + more >= to->allocated_len)
        g_string_set_size(to, length + more);
    to->len = length + more;
    to->str[to->len] = '\0';
    memcpy(to->str + length, text.start, more);
}

/* Reads a character and moves past it. */
static inline gunichar tutti_utf8_take(const char **at)
{
    const uint8_t *bytes = (const uint8_t *)*at;
    if (bytes[0] < 0x80) {
        *at += 1;
        return bytes[0];
    }
    const gunichar two = (bytes[0] & 0x1fU) << 6 | (bytes[1] & 0x3fU);
    if (bytes[0] < 0xe0) {
        *at += 2;
        return two;
    }
    const gunichar three = two << 6 | (bytes[2] & 0x3fU);
    if (bytes[0] < 0xf0) {
        *at += 3;
        return three;
    }
    *at += 4;
    return (three & 0x7fffU) << 6 | (bytes[3] & 0x3fU);
}

static inline const char *tutti_utf8_previous(const char *at)
{
    do
        at--;
    while ((*at & 0xc0) == 0x80);
    return at;
}
