#include "formats/dataset/tokens.h"

#include <math.h>
#include <string.h>

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define IS_DIGIT(letter) ((unsigned)((letter) - '0') < 10)
/* Up to this many digits are exact in a double, as are the powers of ten below. */
#define EXACT_DIGITS 15

static const char escapes[] = "\"\\/bfnrt", escaped[] = "\"\\/\b\f\n\r\t";

/* Finds the next quote, backslash or control character, a word at a time. */
static const char *skip_plain(const char *at, uint64_t *seen_bits)
{
    for (uint64_t word = 0;; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        word = GUINT64_FROM_LE(word);
        *seen_bits |= word;
        /* A borrow can mark a wrong byte, but only above a right one. */
        const uint64_t borrows = ((word ^ EACH_BYTE('"')) - EACH_BYTE(1)) |
                                 ((word ^ EACH_BYTE('\\')) - EACH_BYTE(1)) |
                                 (word - EACH_BYTE(' '));
        const uint64_t stops = borrows & ~word & EACH_BYTE(0x80);
        if (stops != 0)
            return at + __builtin_ctzll(stops) / 8;
    }
}

/* Of \uXXXX, or -1. */
static int32_t code_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int digit = 2; digit < 6; digit++) {
        if (!g_ascii_isxdigit(at[digit]))
            return -1;
        unit = unit * 16 + (at[digit] & 15) + (at[digit] > '9' ? 9 : 0);
    }
    return unit;
}

static const char *read_escape(const char *at, gunichar *letter)
{
    if (at[1] != 'u') {
        const char *found = memchr(escapes, at[1], sizeof escapes - 1);
        *letter = found != NULL ? (gunichar)escaped[found - escapes] : 0;
        return found != NULL ? at + 2 : NULL;
    }
    const int32_t unit = code_unit(at);
    *letter = (gunichar)unit;
    if (unit < 0xd800 || unit > 0xdfff)
        return unit >= 0 ? at + 6 : NULL;
    const int32_t low = code_unit(at + 6);
    if (unit > 0xdbff || low < 0xdc00 || low > 0xdfff)
        return NULL;
    *letter = (gunichar)(0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00));
    return at + 12;
}

static const char *refuse_string(tutti_json_string *string, const char *at, const char *problem)
{
    string->problem = problem;
    string->problem_at = at;
    return NULL;
}

const char *tutti_json_string_scan(const char *quote, tutti_json_string *string)
{
    string->text = quote + 1;
    string->has_escapes = false;
    uint64_t seen_bits = 0;
    const char *at = skip_plain(string->text, &seen_bits);
    while (*at == '\\') {
        gunichar letter = 0;
        const char *next = read_escape(at, &letter);
        if (next == NULL)
            return refuse_string(string, at,
                                 code_unit(at) >= 0
                                     ? "half of a surrogate pair, which is no character"
                                     : "an escape that JSON does not have");
        string->has_escapes = true;
        at = skip_plain(next, &seen_bits);
    }
    if (*at != '"')
        return refuse_string(string, at, "a control character in a string, which needs an escape");
    string->length = (size_t)(at - string->text);
    const char *invalid = NULL;
    if ((seen_bits & EACH_BYTE(0x80)) != 0 &&
        !g_utf8_validate_len(string->text, string->length, &invalid))
        return refuse_string(string, invalid, "text that is not UTF-8; save the file as UTF-8");
    return at + 1;
}

void tutti_json_string_decode(const tutti_json_string *string, GString *decoded)
{
    const char *at = string->text, *end = at + string->length;
    for (const char *escape = NULL; (escape = memchr(at, '\\', (size_t)(end - at))) != NULL;) {
        gunichar letter = 0;
        g_string_append_len(decoded, at, escape - at);
        at = read_escape(escape, &letter);
        g_assert(at != NULL);
        g_string_append_unichar(decoded, letter);
    }
    g_string_append_len(decoded, at, end - at);
}

/* The value wraps if there are too many. */
static const char *read_digits(const char *at, uint64_t *value)
{
    uint64_t sum = *value;
    for (; IS_DIGIT(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *value = sum;
    return at;
}

static void set_integer(tutti_cell *cell, uint64_t magnitude, size_t digits, bool is_negative)
{
    const char *first = cell->text + is_negative;
    const bool wrapped =
        digits > 20 || (digits == 20 && memcmp(first, "18446744073709551615", 20) > 0);
    if (wrapped || (is_negative && magnitude > UINT64_C(1) << 63)) {
        cell->kind = TUTTI_CELL_HUGE;
        cell->real = g_ascii_strtod(cell->text, NULL);
        return;
    }
    cell->kind = !is_negative && magnitude > INT64_MAX ? TUTTI_CELL_UNSIGNED : TUTTI_CELL_INTEGER;
    cell->integer = (int64_t)(is_negative ? -magnitude : magnitude);
    cell->real = is_negative ? (double)cell->integer : (double)magnitude;
}

static const char *scan_word(const char *at, bool is_negative, tutti_cell *cell)
{
    const bool is_nan = !is_negative && strncmp(at, "NaN", 3) == 0;
    if (!is_nan && strncmp(at, "Infinity", 8) != 0)
        return NULL;
    cell->kind = TUTTI_CELL_REAL;
    cell->real = is_nan ? NAN : copysign(INFINITY, is_negative ? -1 : 1);
    return at + (is_nan ? 3 : 8);
}

const char *tutti_json_number_scan(const char *start, bool wants_real, tutti_cell *cell)
{
    static const double tens[EXACT_DIGITS] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                              1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    const bool is_negative = *start == '-';
    const char *first = start + is_negative;
    uint64_t digits = 0, exponent = 0;
    const char *point = read_digits(first, &digits);
    if (point == first || (*first == '0' && point > first + 1))
        return scan_word(first, is_negative, cell);
    const char *mantissa_end = *point == '.' ? read_digits(point + 1, &digits) : point;
    const char *end = mantissa_end;
    if (*end == 'e' || *end == 'E')
        end = read_digits(end + 1 + (end[1] == '+' || end[1] == '-'), &exponent);
    if (!IS_DIGIT(mantissa_end[-1]) || !IS_DIGIT(end[-1]))
        return NULL;

    *cell = (tutti_cell){.kind = TUTTI_CELL_REAL, .text = start, .length = (size_t)(end - start)};
    if (end == point) {
        set_integer(cell, digits, (size_t)(end - first), is_negative);
    } else if (end == mantissa_end && end - first <= EXACT_DIGITS + 1) {
        cell->real = (is_negative ? -(double)digits : (double)digits) / tens[end - point - 1];
    } else if (wants_real || exponent > 200 || cell->length > 100) {
        cell->real = g_ascii_strtod(start, NULL);
        cell->kind = isinf(cell->real) ? TUTTI_CELL_HUGE : TUTTI_CELL_REAL;
    }
    return end;
}
