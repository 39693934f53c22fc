#include "formats/tokenizer/unicode.h"

#include <pthread.h>
#include <string.h>

#define CODE_POINTS 0x110000U

/* Each is the first code point of a run, and then a byte of traits. */
static const uint32_t runs[] = {
#include "formats/tokenizer/unicode.inc"
    CODE_POINTS << 8,
};

static uint8_t all_traits[CODE_POINTS];

static void expand_runs(void)
{
    for (size_t run = 0; run + 1 < G_N_ELEMENTS(runs); run++) {
        const uint32_t first = runs[run] >> 8;
        memset(all_traits + first, (uint8_t)runs[run], (runs[run + 1] >> 8) - first);
    }
}

const uint8_t *tutti_unicode_traits(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, expand_runs);
    return all_traits;
}

static tutti_kinds only(size_t kind)
{
    return UINT64_C(1) << kind;
}

tutti_kinds tutti_kinds_named(const char *name, size_t length)
{
    tutti_kinds kinds = 0;
    for (size_t kind = 0; kind < TUTTI_KIND_COUNT && (length == 1 || length == 2); kind++)
        if (memcmp(&TUTTI_KIND_NAMES[2 * kind], name, length) == 0)
            kinds |= only(kind);
    return kinds;
}

tutti_kinds tutti_kinds_of_spaces(void)
{
    return tutti_kinds_named("Z", 1) | only(TUTTI_KIND_SPACE_CONTROL);
}

tutti_kinds tutti_kinds_of_numbers(void)
{
    return tutti_kinds_named("N", 1) | only(TUTTI_KIND_NEW_NUMBER);
}

tutti_kinds tutti_kinds_of_words(void)
{
    return tutti_kinds_named("L", 1) | tutti_kinds_named("M", 1) | tutti_kinds_named("Nd", 2) |
           tutti_kinds_named("Nl", 2) | tutti_kinds_named("Pc", 2) | only(TUTTI_KIND_JOINER) |
           only(TUTTI_KIND_LETTER_SYMBOL);
}

void tutti_spell_bytes(tutti_utf8 text, GString *letters)
{
    for (const char *at = text.start; at < text.end; at++) {
        const gunichar letter = tutti_byte_letter((uint8_t)*at);
        if (letter >= 0x80)
            g_string_append_c(letters, (char)(0xc0 | letter >> 6));
        g_string_append_c(letters, (char)(letter < 0x80 ? letter : 0x80 | (letter & 0x3f)));
    }
}
