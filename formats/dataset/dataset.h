/* Users' datasets: save_to_disk folders, Arrow and Parquet files, JSON Lines (plain, gzip or zstd),
 * and folders of such files. The rows of all inputs are numbered as one run, from 0. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define TUTTI_DATASET_ROWS_MAX (UINT64_C(1) << 40) /* of one file */

typedef struct tutti_dataset tutti_dataset;

/* Counts the rows of the null-terminated `paths`, from the headers or the line ends. `threads`
 * serves all later work too; 0 stands for one a core, up to 8. No thread or descriptor outlives a
 * call, so an open dataset may cross a fork. */
tutti_dataset *tutti_dataset_open(const char *const *paths, uint32_t threads, GError **error);
void tutti_dataset_free(tutti_dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_dataset, tutti_dataset_free)

/* Where the lines of JSON files lie. With it, another process opens the same inputs unread. */
GBytes *tutti_dataset_index(const tutti_dataset *dataset);
tutti_dataset *tutti_dataset_reopen(const char *const *paths, GBytes *index, uint32_t threads,
                                    GError **error);

/* The types of JSON columns depend on every line. So that no process parses them all, each surveys
 * a range of rows, which costs nothing where it has scanned. The ranges must cover the dataset, and
 * each process must then adopt all the surveys. A survey includes those that were adopted before
 * it. */
GBytes *tutti_dataset_survey(tutti_dataset *dataset, uint64_t first_row, uint64_t rows,
                             GError **error);
bool tutti_dataset_adopt(tutti_dataset *dataset, GBytes *survey, GError **error);

uint64_t tutti_dataset_rows(const tutti_dataset *dataset);
uint64_t tutti_dataset_input_rows(const tutti_dataset *dataset, uint32_t input);

/* Names a row for a message, as in "a.parquet: row 7". */
char *tutti_dataset_place(const tutti_dataset *dataset, uint64_t row);

/* A value that does not suit its kind is an error that names the file and the row. */
typedef enum {
    TUTTI_COLUMN_LENGTH, /* uint32_t: a whole number from 0 to 2^31 - 1 */
    TUTTI_COLUMN_SCORE,  /* float, rounded from a double: never NaN, but maybe infinite */
    TUTTI_COLUMN_DOMAIN, /* uint32_t, for tutti_dataset_domain: any scalar, or null */
    TUTTI_COLUMN_TEXT,   /* tutti_cell_text: valid UTF-8 */
} tutti_column_kind;

typedef struct {
    const char *field; /* `a.b` reaches into a struct */
    tutti_column_kind kind;
} tutti_column;

typedef struct {
    const char *bytes; /* not terminated */
    size_t length;
} tutti_cell_text;

/* Takes some consecutive rows. `values[c]` is the array of column c, and lasts for the call. */
typedef bool (*tutti_rows_visitor)(void *context, uint64_t first_row, size_t rows,
                                   const void *const *values, GError **error);

typedef struct {
    const tutti_column *columns;
    size_t column_count;
    tutti_rows_visitor visit;
    void *context;
} tutti_scan;

/* Visits each row of a range once, from several threads at a time and in no order. Of several
 * errors it gives that of the earliest row. */
bool tutti_dataset_scan(tutti_dataset *dataset, const tutti_scan *scan, uint64_t first_row,
                        uint64_t rows, GError **error);

/* Domains are numbered from 0 as they are met, so the numbers differ between runs and processes.
 * Their names do not: each is its value as JSON, such as `"web"`, `7`, `true` or `null`, and equal
 * values have equal names. */
uint32_t tutti_dataset_domain_count(const tutti_dataset *dataset);
const char *tutti_dataset_domain(const tutti_dataset *dataset, uint32_t number);
/* Frees the names. No reader may be open. */
void tutti_dataset_forget_domains(tutti_dataset *dataset);

/* The same scan in the caller's thread, and in order. A reader keeps its place, so ranges in
 * ascending order cost one pass even over a compressed file. `scan` must outlive it. */
typedef struct tutti_dataset_reader tutti_dataset_reader;

tutti_dataset_reader *tutti_dataset_reader_new(tutti_dataset *dataset, const tutti_scan *scan);
bool tutti_dataset_read(tutti_dataset_reader *self, uint64_t first_row, uint64_t rows,
                        GError **error);
void tutti_dataset_reader_free(tutti_dataset_reader *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_dataset_reader, tutti_dataset_reader_free)
