/* Characters as the `tokenizers` library sees them, whatever Unicode the machine has. */
#pragma once

#include "formats/tokenizer/utf8.h"

#include <stdbool.h>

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
