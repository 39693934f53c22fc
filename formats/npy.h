/* numpy's .npy files, versions 1 to 3 (numpy.lib.format). */
#pragma once

#include "formats/array.h"

#define TUTTI_NPY_MAGIC "\x93NUMPY"

/* For tutti_array_open, from a file that starts with the magic. Objects are refused, so no pickle
 * is ever read. */
bool tutti_npy_describe(const uint8_t *file, size_t file_bytes, tutti_array *array, GError **error);

typedef struct tutti_npy_writer tutti_npy_writer;

/* Starts an array that grows along its first axis. An item has the `axes` lengths of `item_shape`,
 * at most 4, and elements in this machine's byte order. `path` stays as it is until the finish; a
 * link there is followed. */
tutti_npy_writer *tutti_npy_create(const char *path, tutti_array_kind kind, uint32_t element_bytes,
                                   const uint64_t *item_shape, uint32_t axes, GError **error);
bool tutti_npy_append(tutti_npy_writer *writer, const void *items, uint64_t count, GError **error);
bool tutti_npy_finish(tutti_npy_writer *writer, GError **error);

/* Removes what was written, unless it was finished. */
void tutti_npy_writer_free(tutti_npy_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_npy_writer, tutti_npy_writer_free)
