/* A dataset has inputs, an input has files, and a file has pieces, which can be read apart. */
#pragma once

#include "base/json.h"
#include "formats/arrow/module.h"
#include "formats/dataset/dataset.h"
#include "formats/dataset/shape.h"

#include <errno.h>

#define TUTTI_STRETCH_ROWS_MAX 16384U

typedef enum {
    TUTTI_DATA_MESSAGES, /* Arrow's IPC format */
    TUTTI_DATA_PARQUET,
    TUTTI_DATA_LINES,
} tutti_data_format;

typedef enum {
    TUTTI_PACKING_NONE,
    TUTTI_PACKING_GZIP,
    TUTTI_PACKING_ZSTD,
    TUTTI_PACKING_UTF16LE,
    TUTTI_PACKING_UTF16BE,
} tutti_packing;

static inline bool tutti_is_compressed(tutti_packing packing)
{
    return packing == TUTTI_PACKING_GZIP || packing == TUTTI_PACKING_ZSTD;
}

/* Some record batches, a row group, or some lines. It is never empty. */
typedef struct {
    uint64_t first_row, rows; /* in its file */
    tutti_arrow_span span;    /* of a packed file: in its UTF-8 text */
    uint64_t first_line;      /* from 1 */
    uint32_t first_preamble, preamble_count;
    bool surveyed; /* its lines are part of the dataset's shape */
} tutti_piece;

typedef struct {
    uint64_t first_row, rows; /* among its input's files */
    char *path;
    uint32_t number; /* among all files */
    tutti_data_format format;
    tutti_packing packing;
    uint64_t bytes, stamp;
    GArray *pieces;
    GArray *preambles;  /* spans of the schema and dictionary messages that pieces need */
    ArrowSchema schema; /* unless it has lines */
    json_t *features;   /* from dataset_info.json */
    GPtrArray *fields;  /* that are known to be in some line */
} tutti_data_file;

typedef struct {
    uint64_t first_row, rows;
    char *path;
    GArray *files;
    GArray *order;        /* the files' row for each row, if a mapping was saved */
    json_t *state, *info; /* of a save_to_disk folder */
    uint64_t stamp;       /* of those */
} tutti_data_input;

struct tutti_dataset {
    GArray *inputs;
    GPtrArray *files; /* of all inputs */
    uint64_t rows;
    uint32_t threads;
    bool is_surveyed; /* other processes have completed its shape */

    GMutex lock; /* of what follows, and of the files' `fields` */
    tutti_json_shape *shape;
    GPtrArray *domains;
    GHashTable *domain_numbers;
};

/* Loads the module. After one success, tutti_arrow_loaded gives it too. */
const tutti_arrow_module *tutti_arrow_load(GError **error);
const tutti_arrow_module *tutti_arrow_loaded(void);

/* These yield false. */
#define tutti_blame(error, path) (g_prefix_error(error, "%s: ", path), false)
#define tutti_blame_errno(error, path) tutti_refuse(error, "%s: %s", path, g_strerror(errno))

/* inputs.c: finds an input's files, and tells their formats. */
bool tutti_input_list(tutti_data_input *input, GError **error);
void tutti_input_clear(void *input);
/* Of an entry in one of the lists of files in state.json. */
char *tutti_input_saved_path(const tutti_data_input *input, const json_t *entry, GError **error);
bool tutti_folder_holds(const char *folder, const char *name);
/* Refuses a file whose stamp is no longer the one that it was listed with. */
bool tutti_data_file_check(const tutti_data_file *file, GError **error);

/* Each appends the file's pieces. */
bool tutti_messages_count(tutti_data_file *file, GError **error);
bool tutti_lines_count(tutti_data_file *file, GError **error);
void tutti_data_file_add(tutti_data_file *file, tutti_piece piece);

/* Changes whenever an input is written to, touched or replaced. */
uint64_t tutti_dataset_stamp(const tutti_dataset *dataset);

/* Ascending rows of a dataset: a list, or a range if `list` is null. */
typedef struct {
    const uint64_t *list;
    uint64_t first, count;
} tutti_row_set;

/* Ascending rows of one piece, as its file numbers them. */
typedef struct {
    tutti_data_file *file;
    tutti_piece *piece;
    uint32_t count;
    uint64_t rows[TUTTI_STRETCH_ROWS_MAX];
} tutti_stretch;

/* Moves the first rows of a set, which is not empty, into a stretch. */
void tutti_stretch_take(const tutti_dataset *dataset, tutti_row_set *rows, tutti_stretch *stretch);

/* The row after the piece that holds `row`: a good place to part work. */
uint64_t tutti_dataset_piece_end(const tutti_dataset *dataset, uint64_t row);
