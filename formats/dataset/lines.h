/* The text of a JSON Lines file, which may be compressed or in UTF-16. */
#pragma once

#include "formats/dataset/parts.h"

#include <string.h>

typedef struct tutti_line_stream tutti_line_stream;

tutti_line_stream *tutti_line_stream_open(const tutti_data_file *file, GError **error);
void tutti_line_stream_free(tutti_line_stream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_line_stream, tutti_line_stream_free)

/* Gives a piece that lies after those read before. Each line ends with a newline, and a word may
 * be read at any place of the text. */
bool tutti_line_stream_read(tutti_line_stream *stream, const tutti_piece *piece, GString *text,
                            GError **error);

/* A line that is not blank. `end` is at its newline. */
typedef struct {
    const char *start, *end;
    uint64_t number;
} tutti_record_line;

/* The place before the first line of a text. */
static inline tutti_record_line tutti_record_line_before(const char *text, uint64_t first_number)
{
    return (tutti_record_line){.start = text, .number = first_number - 1};
}

/* Moves to the next whole line before `limit` that is not blank, past its byte order mark and
 * spaces. If there is none, the line stays on the last whole one. */
bool tutti_record_line_next(tutti_record_line *line, const char *limit);
