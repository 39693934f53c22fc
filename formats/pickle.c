/* The opcodes are those of Python's pickletools, protocols 2 to 5. */
#include "formats/pickle.h"

#include <inttypes.h>

enum {
    SPELLING_BYTES_MAX = 4096,
    STOP = '.',
};

typedef enum {
    UNKNOWN,
    SILENT,
    NUMBER,
    LONG_NUMBER,
    TEXT,
    GLOBAL,
    TUPLE_END,
} meaning;

static const struct {
    meaning means;
    uint32_t argument_bytes;
} opcodes[256] = {
    [0x80] = {SILENT, 1},                         /* PROTO */
    [0x95] = {SILENT, 8},                         /* FRAME */
    [0x94] = {SILENT},                            /* MEMOIZE */
    ['q'] = {SILENT, 1},                          /* BINPUT */
    ['h'] = {SILENT, 1},                          /* BINGET */
    [0x93] = {SILENT},                            /* STACK_GLOBAL, whose two texts come before it */
    ['('] = {SILENT},                             /* MARK */
    ['Q'] = {SILENT},                             /* BINPERSID */
    ['R'] = {SILENT},                             /* REDUCE */
    ['N'] = {SILENT},                             /* NONE */
    [0x88] = {SILENT},                            /* NEWTRUE */
    [0x89] = {SILENT},                            /* NEWFALSE */
    [']'] = {TUPLE_END},                          /* EMPTY_LIST, which must not pass unseen */
    ['a'] = {SILENT},                             /* APPEND */
    ['u'] = {SILENT},                             /* SETITEMS */
    ['}'] = {TUPLE_END},                          /* EMPTY_DICT */
    ['K'] = {NUMBER, 1},                          /* BININT1 */
    ['M'] = {NUMBER, 2},                          /* BININT2 */
    ['J'] = {NUMBER, 4},                          /* BININT */
    [0x8a] = {LONG_NUMBER, 1}, ['X'] = {TEXT, 4}, /* BINUNICODE */
    [0x8c] = {TEXT, 1},                           /* SHORT_BINUNICODE */
    ['U'] = {TEXT, 1},                            /* SHORT_BINSTRING */
    ['c'] = {GLOBAL},          [')'] = {TUPLE_END},  ['t'] = {TUPLE_END},
    [0x85] = {TUPLE_END},      [0x86] = {TUPLE_END}, [0x87] = {TUPLE_END},
};

static void spell_text(GString *spelling, tutti_byte_span text)
{
    for (uint64_t index = 0; index < MIN(text.length, SPELLING_BYTES_MAX); index++)
        g_string_append_c(spelling, g_ascii_isgraph(text.start[index]) ? text.start[index] : '?');
    g_string_append_c(spelling, ' ');
}

static void spell_line(GString *spelling, tutti_byte_span *bytes)
{
    const uint8_t *end = memchr(bytes->start, '\n', bytes->length);
    spell_text(spelling,
               tutti_span_take(bytes, end != NULL ? (uint64_t)(end - bytes->start) : UINT64_MAX));
    tutti_span_take(bytes, 1);
}

static void spell(GString *spelling, meaning means, uint64_t argument, tutti_byte_span *bytes)
{
    if (means == LONG_NUMBER) {
        tutti_byte_span digits = tutti_span_take(bytes, argument);
        argument = tutti_span_number(&digits, (uint32_t)MIN(digits.length, sizeof argument));
    }
    if (means == NUMBER || means == LONG_NUMBER) {
        g_string_append_printf(spelling, "%" PRIu64 " ", argument);
    } else if (means == TEXT) {
        spell_text(spelling, tutti_span_take(bytes, argument));
    } else if (means == GLOBAL) {
        spell_line(spelling, bytes);
        spell_line(spelling, bytes);
    } else if (means == TUPLE_END) {
        g_string_append(spelling, ") ");
    }
}

char *tutti_pickle_spell(tutti_byte_span *bytes)
{
    g_autoptr(GString) spelling = g_string_new(NULL);
    for (uint64_t code; (code = tutti_span_number(bytes, 1)) != STOP;) {
        if (opcodes[code].means == UNKNOWN || spelling->len > SPELLING_BYTES_MAX)
            return NULL;
        spell(spelling, opcodes[code].means, tutti_span_number(bytes, opcodes[code].argument_bytes),
              bytes);
    }
    return g_string_free(g_steal_pointer(&spelling), FALSE);
}
