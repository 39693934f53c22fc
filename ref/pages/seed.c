#include "ref/pages/seed.h"

#include <string.h>

#define HASH_MODULUS ((UINT64_C(1) << 61) - 1)

/* Null unless the text is an integer. */
static const char *digits_of(const char *text)
{
    text += *text == '-' || *text == '+';
    return *text != '\0' && text[strspn(text, "0123456789")] == '\0' ? text : NULL;
}

static uint64_t hash_integer(const char *digits, bool is_negative)
{
    uint64_t hash = 0;
    for (; *digits != '\0'; digits++)
        hash = (uint64_t)(((unsigned __int128)hash * 10 + (*digits - '0')) % HASH_MODULUS);
    return is_negative ? -hash : hash;
}

static uint64_t turned(uint64_t word, uint32_t bits)
{
    return word << bits | word >> (64 - bits);
}

static void sip_round(uint64_t *state)
{
    state[0] += state[1];
    state[2] += state[3];
    state[1] = turned(state[1], 13) ^ state[0];
    state[3] = turned(state[3], 16) ^ state[2];
    state[0] = turned(state[0], 32) + state[3];
    state[2] += state[1];
    state[1] = turned(state[1], 17) ^ state[2];
    state[3] = turned(state[3], 21) ^ state[0];
    state[2] = turned(state[2], 32);
}

static void sip_absorb(uint64_t *state, uint64_t word)
{
    state[3] ^= word;
    sip_round(state);
    state[0] ^= word;
}

/* Python keeps every character of a text in as many bytes as its widest needs. */
static uint32_t character_bytes(const char *text)
{
    gunichar widest = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text))
        widest = MAX(widest, g_utf8_get_char(text));
    if (widest > UINT16_MAX)
        return 4;
    return widest > UINT8_MAX ? 2 : 1;
}

/* SipHash-1-3 (Aumasson and Bernstein, 2012) with a key of zeros. */
static uint64_t hash_text(const char *text)
{
    uint64_t state[] = {UINT64_C(0x736f6d6570736575), UINT64_C(0x646f72616e646f6d),
                        UINT64_C(0x6c7967656e657261), UINT64_C(0x7465646279746573)};
    const uint32_t width = character_bytes(text);
    uint64_t word = 0, bytes = 0;
    for (; *text != '\0'; text = g_utf8_next_char(text)) {
        word |= (uint64_t)g_utf8_get_char(text) << bytes % 8 * 8;
        bytes += width;
        if (bytes % 8 == 0) {
            sip_absorb(state, word);
            word = 0;
        }
    }
    sip_absorb(state, word | bytes << 56);
    state[2] ^= 0xff;
    for (uint32_t round = 0; round < 3; round++)
        sip_round(state);
    return state[0] ^ state[1] ^ state[2] ^ state[3];
}

bool tutti_page_seed(const char *seed, bool is_text, uint32_t *hash, GError **error)
{
    /* More likely a variable that was never set than a choice. */
    if (*seed == '\0')
        return tutti_refuse(error, "the seed is empty");
    if (!g_utf8_validate(seed, -1, NULL))
        return tutti_refuse(error, "the seed is not UTF-8");
    const char *digits = is_text ? NULL : digits_of(seed);
    const uint64_t whole = digits != NULL ? hash_integer(digits, *seed == '-') : hash_text(seed);
    /* Python keeps -1 for errors. */
    *hash = (uint32_t)(whole == UINT64_MAX ? whole - 1 : whole);
    return true;
}

bool tutti_page_steps(const char *offset, unsigned __int128 *steps, GError **error)
{
    const char *digits = digits_of(offset);
    if (digits == NULL)
        return tutti_refuse(error, "the offset '%s' is not an integer", offset);
    for (*steps = 0; *digits != '\0'; digits++)
        *steps = *steps * 10 + (*digits - '0');
    if (*offset == '-')
        *steps = -*steps;
    return true;
}
