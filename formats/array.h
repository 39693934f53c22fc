/* A list of numbers that lies in a file, such as numpy's or torch's. It holds no descriptor. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The letters are numpy's. */
typedef enum {
    TUTTI_ARRAY_BOOL = 'b',
    TUTTI_ARRAY_SIGNED = 'i',
    TUTTI_ARRAY_UNSIGNED = 'u',
    TUTTI_ARRAY_FLOAT = 'f',
} tutti_array_kind;

typedef struct {
    const char *path; /* borrowed */
    tutti_array_kind kind;
    uint32_t element_bytes;
    bool is_big_endian;
    uint64_t count;
    uint64_t start_bytes, stride_bytes;
} tutti_array;

/* Whether all its elements lie within so many bytes. */
static inline bool tutti_array_fits(const tutti_array *array, uint64_t bytes)
{
    const unsigned __int128 last = (unsigned __int128)(array->count - 1) * array->stride_bytes;
    return array->count == 0 || array->start_bytes + last + array->element_bytes <= bytes;
}

/* An element, in the widest type of its kind. A bool is `whole`, and 0 or 1. */
typedef union {
    int64_t integer;
    uint64_t whole;
    double real;
} tutti_array_value;

/* Reads the header of a .npy file or of a tensor that torch saved, whatever the file's name. */
bool tutti_array_open(const char *path, tutti_array *array, GError **error);

/* Elements [first, first + count), which must exist. */
bool tutti_array_read(const tutti_array *array, uint64_t first, uint64_t count,
                      tutti_array_value *values, GError **error);
