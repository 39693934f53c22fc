/* Checks JSON records, notes their shape and picks out some fields, in one pass that allocates
 * nothing for a usual line. docs/datasets.md says why Arrow's reader is not used. */
#pragma once

#include "formats/dataset/lines.h"

typedef struct {
    const tutti_column *columns;
    size_t column_count;
    tutti_cell *cells;       /* of the last record; columns of one field share the first's */
    tutti_json_shape *shape; /* of the records since the start */
    GStringChunk *texts;     /* of cells that had escapes */

    GString *scratch;
    uint64_t place, objects;
    const char *line, *problem, *problem_at;
} tutti_record_parser;

void tutti_record_parser_init(tutti_record_parser *self, const tutti_column *columns, size_t count);
void tutti_record_parser_clear(tutti_record_parser *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_record_parser, tutti_record_parser_clear)

/* Forgets the shape and the texts. */
void tutti_record_parser_start(tutti_record_parser *self);

/* The line is from a tutti_line_stream. */
bool tutti_record_parse(tutti_record_parser *self, const tutti_data_file *file,
                        const tutti_record_line *line, GError **error);
