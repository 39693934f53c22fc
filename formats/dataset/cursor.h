/* One thread's place in a dataset. It keeps a file open while the rows go forwards. */
#pragma once

#include "formats/dataset/record.h"

static inline void tutti_arrow_source_close(tutti_arrow_source *source)
{
    tutti_arrow_loaded()->close_source(source);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_arrow_source, tutti_arrow_source_close)

typedef struct {
    tutti_stretch stretch; /* the rows to read next */

    const tutti_data_file *file;
    const tutti_piece *piece;
    uint64_t next_row;
    tutti_arrow_source *source;
    GPtrArray *fields; /* of the file, for the module */
    tutti_line_stream *stream;
    GString *text; /* of the piece */
} tutti_data_cursor;

tutti_data_cursor *tutti_data_cursor_new(void);
void tutti_data_cursor_free(tutti_data_cursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_data_cursor, tutti_data_cursor_free)

/* May take the batch over. */
typedef bool (*tutti_batch_visitor)(void *context, const ArrowSchema *type, ArrowArray *batch,
                                    GError **error);

typedef struct {
    const tutti_scan *scan;    /* whose columns to read; the same for all of a cursor's life */
    const ArrowSchema *schema; /* or else all of these */
    const ArrowSchema *line_schema;
    bool plain;
    tutti_batch_visitor visit;
    void *context;
} tutti_batch_reading;

/* Reads the stretch as batches. Lines need both schemas. */
bool tutti_data_cursor_batches(tutti_data_cursor *cursor, const tutti_batch_reading *reading,
                               GError **error);

typedef bool (*tutti_line_visitor)(void *context, const tutti_record_line *line, GError **error);

/* Reads the stretch as lines, which last until the next call. */
bool tutti_data_cursor_lines(tutti_data_cursor *cursor, tutti_line_visitor visit, void *context,
                             GError **error);

/* Refuses a field that is not among the `known` paths, and names the nearest. */
bool tutti_field_refuse(const char *place, const char *field, GPtrArray *known, GError **error);

/* survey.c: makes what a parser saw of a whole piece part of the dataset's shape. */
void tutti_survey_note(tutti_dataset *dataset, tutti_piece *piece, const tutti_json_shape *shape);
/* Parses the pieces that start in a range, unless a scan has. */
bool tutti_survey_range(tutti_dataset *dataset, uint64_t first_row, uint64_t rows, GError **error);
/* Refuses a field that no line of the file has. */
bool tutti_survey_find(tutti_dataset *dataset, tutti_data_file *file, const char *field,
                       GError **error);
