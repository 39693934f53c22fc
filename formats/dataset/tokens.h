/* JSON's strings and numbers, in a line from a tutti_line_stream. Each function gives the place
 * after its token, or null. */
#pragma once

#include "formats/dataset/cell.h"

static inline const char *tutti_json_skip_spaces(const char *at)
{
    while (*at == ' ' || *at == '\t' || *at == '\r')
        at++;
    return at;
}

typedef struct {
    const char *text; /* between the quotes */
    size_t length;
    bool has_escapes;
    const char *problem, *problem_at;
} tutti_json_string;

const char *tutti_json_string_scan(const char *quote, tutti_json_string *string);
/* Appends. */
void tutti_json_string_decode(const tutti_json_string *string, GString *decoded);

/* Takes NaN and Infinity too, as Python writes them. Sets `real` only if `wants_real`, or if the
 * number is an integer or may be beyond a double. A number that is beyond it is huge. */
const char *tutti_json_number_scan(const char *start, bool wants_real, tutti_cell *cell);
