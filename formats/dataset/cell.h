/* One value of a row, from JSON or from Arrow. */
#pragma once

#include "formats/arrow/abi.h"

#include <glib.h>
#include <stdbool.h>

typedef enum {
    TUTTI_CELL_MISSING,
    TUTTI_CELL_NULL,
    TUTTI_CELL_BOOL,
    TUTTI_CELL_INTEGER,
    TUTTI_CELL_UNSIGNED,
    TUTTI_CELL_REAL,
    TUTTI_CELL_HUGE, /* an integer beyond 64 bits: `real` is near it, and `text` exact */
    TUTTI_CELL_TEXT,
    TUTTI_CELL_BYTES,
    TUTTI_CELL_LIST,
    TUTTI_CELL_OBJECT,
} tutti_cell_kind;

typedef struct {
    tutti_cell_kind kind;
    int64_t integer; /* also a bool, and the bits of an unsigned */
    double real;     /* of any number */
    const char *text;
    size_t length;
} tutti_cell;

static inline bool tutti_bit_at(const void *bits, int64_t index)
{
    return (((const uint8_t *)bits)[index / 8] >> (index % 8) & 1) != 0;
}

/* For the plain types of the Arrow module. A list's items are `length` from `integer`. */
static inline tutti_cell tutti_cell_at(const ArrowSchema *type, const ArrowArray *array,
                                       int64_t row)
{
    const int64_t index = array->offset + row;
    const char format = type->format[0];
    if (format == 'n' || (array->buffers[0] != NULL && !tutti_bit_at(array->buffers[0], index)))
        return (tutti_cell){.kind = TUTTI_CELL_NULL};
    if (format == '+' && type->format[1] == 's')
        return (tutti_cell){.kind = TUTTI_CELL_OBJECT};
    const int64_t *words = array->buffers[1];
    switch (format) {
    case 'b':
        return (tutti_cell){TUTTI_CELL_BOOL, tutti_bit_at(words, index),
                            tutti_bit_at(words, index)};
    case 'l':
        return (tutti_cell){TUTTI_CELL_INTEGER, words[index], (double)words[index]};
    case 'L':
        return (tutti_cell){TUTTI_CELL_UNSIGNED, words[index], (double)(uint64_t)words[index]};
    case 'g':
        return (tutti_cell){TUTTI_CELL_REAL, .real = ((const double *)array->buffers[1])[index]};
    case '+':
        return (tutti_cell){TUTTI_CELL_LIST, words[index],
                            .length = (size_t)(words[index + 1] - words[index])};
    default:
        return (tutti_cell){format == 'U' ? TUTTI_CELL_TEXT : TUTTI_CELL_BYTES,
                            .text = (const char *)array->buffers[2] + words[index],
                            .length = (size_t)(words[index + 1] - words[index])};
    }
}

/* Appends a scalar as JSON. Bytes become base64, and NaN and infinities are spelt as in Python. */
void tutti_cell_append(GString *json, const tutti_cell *cell);

/* Appends a row of an array of plain types. */
void tutti_cell_append_row(GString *json, const ArrowSchema *type, const ArrowArray *array,
                           int64_t row);

/* The start of some bytes, fit for a message. */
char *tutti_excerpt(const char *bytes, size_t length);
