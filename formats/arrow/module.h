/* What the Arrow module does for the core. It starts no thread, and only borrows a const schema. */
#pragma once

#include "base/error.h"
#include "formats/arrow/abi.h"

#define TUTTI_ARROW_MODULE_SYMBOL "tutti_arrow_module_1"

/* Record batches that are read forwards. */
typedef struct tutti_arrow_source tutti_arrow_source;
typedef struct tutti_arrow_writer tutti_arrow_writer;
typedef struct tutti_arrow_inflater tutti_arrow_inflater;

typedef struct {
    uint64_t offset, bytes;
} tutti_arrow_span;

/* A null-terminated list of fields, each the null-terminated names that lead to it. */
typedef char **const *tutti_arrow_fields;

typedef struct {
    /* Ascending, and after those that were taken before. The source's first row is `base`. */
    const uint64_t *rows;
    uint64_t count, base;
    /* The columns to give. Null stands for the fields that the source was opened for. */
    const ArrowSchema *schema;
    /* Gives only these types: null, bool, int64, uint64, double, large string, large binary, large
     * list and struct. Times become text, and so do the decimals of a `schema`. */
    bool plain;
} tutti_arrow_request;

typedef struct {
    bool (*write)(void *context, const void *bytes, size_t length, GError **error);
    void *context;
} tutti_arrow_sink;

typedef struct {
    /* The spans of the file hold the messages of an IPC stream. Null `fields` stands for all. */
    tutti_arrow_source *(*open_messages)(const char *path, const tutti_arrow_span *spans,
                                         size_t count, tutti_arrow_fields fields, GError **error);
    /* Appends the rows of each row group, as uint64_t, to `groups`, which may be null. */
    tutti_arrow_source *(*open_parquet)(const char *path, tutti_arrow_fields fields, GArray *groups,
                                        GError **error);
    /* The batch must outlive the source. What is taken from it is a copy. */
    tutti_arrow_source *(*open_batch)(const ArrowArray *batch, const ArrowSchema *schema,
                                      GError **error);
    bool (*describe)(tutti_arrow_source *source, ArrowSchema *schema, GError **error);
    /* The stream's batches are small and valid. The source and the rows must outlive it. */
    bool (*take)(tutti_arrow_source *source, const tutti_arrow_request *request,
                 ArrowArrayStream *stream, GError **error);
    void (*close_source)(tutti_arrow_source *source);

    /* The columns of both, where nulls may take any type. */
    bool (*unify)(const ArrowSchema *left, const ArrowSchema *right, ArrowSchema *both,
                  GError **error);

    /* Writes Parquet or an IPC stream. `info` becomes the schema's "huggingface" metadata. */
    tutti_arrow_writer *(*open_writer)(const ArrowSchema *schema, const char *info, bool parquet,
                                       tutti_arrow_sink sink, GError **error);
    /* Takes the batch over. A null one ends the file. */
    bool (*write)(tutti_arrow_writer *writer, ArrowArray *batch, GError **error);
    void (*close_writer)(tutti_arrow_writer *writer);

    tutti_arrow_inflater *(*open_inflater)(const char *path, bool zstd, GError **error);
    /* Gives fewer bytes than `*length` only at the end. */
    bool (*inflate)(tutti_arrow_inflater *inflater, void *bytes, size_t *length, GError **error);
    void (*close_inflater)(tutti_arrow_inflater *inflater);
} tutti_arrow_module;
