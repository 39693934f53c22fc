/* Characters as the `tokenizers` library sees them. Its regular expressions follow Unicode 16, its
 * digits Unicode 17 and its normal forms Unicode 9, so no system library can stand in. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Valid UTF-8, which may hold zeros. */
typedef struct {
    const char *start, *end;
} tutti_utf8;

/* A character's traits are its kind and two flags. The kinds are the general categories, and then
 * the parts of four of them that some rule treats differently. */
#define TUTTI_KIND_NAMES "LuLlLtLmLoMnMcMeNdNlNoPcPdPsPePiPfPoSmScSkSoZsZlZpCcCfCsCoCnCcCfSoCn"
enum {
    TUTTI_KIND_SPACE_CONTROL = 30,
    TUTTI_KIND_JOINER,
    TUTTI_KIND_LETTER_SYMBOL,
    TUTTI_KIND_NEW_NUMBER,
    TUTTI_KIND_COUNT,
    TUTTI_TRAIT_KIND = 0x3f,
    TUTTI_TRAIT_UNSTABLE = 0x40,   /* NFC may replace it, move it, or join it to an earlier one */
    TUTTI_TRAIT_DECOMPOSES = 0x80, /* NFKD replaces it */
};

/* Bits by kind. */
typedef uint64_t tutti_kinds;

/* The traits of every code point. */
const uint8_t *tutti_unicode_traits(void);

/* Of a category such as "Lu" or "L"; none for another name. */
tutti_kinds tutti_kinds_named(const char *name, size_t length);
tutti_kinds tutti_kinds_of_spaces(void);
tutti_kinds tutti_kinds_of_numbers(void);
tutti_kinds tutti_kinds_of_words(void);

static inline bool tutti_kinds_have(tutti_kinds kinds, uint8_t traits)
{
    return (kinds >> (traits & TUTTI_TRAIT_KIND) & 1) != 0;
}

static inline size_t tutti_utf8_bytes(tutti_utf8 text)
{
    return (size_t)(text.end - text.start);
}

static inline tutti_utf8 tutti_utf8_of(const GString *text)
{
    return (tutti_utf8){text->str, text->str + text->len};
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

/* The printable character by which a byte-level vocabulary spells a byte. */
static inline gunichar tutti_byte_letter(uint8_t byte)
{
    if (byte <= ' ')
        return 0x100U + byte;
    if (byte >= 0x7f && byte <= 0xa0)
        return 0x121U + byte - 0x7f;
    return byte == 0xad ? 0x143 : byte;
}

void tutti_spell_bytes(tutti_utf8 text, GString *letters);

typedef struct {
    bool is_compatible, composes;
} tutti_normal_form;

void tutti_normalize(tutti_utf8 text, tutti_normal_form form, GString *normal);
