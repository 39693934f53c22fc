/* A JSON document whose long strings Jansson never sees: it reads one a byte at a time, which takes
 * longer than tokenising it does. */
#pragma once

#include "formats/dataset/dataset.h"

#include <jansson.h>

typedef struct {
    json_t *root; /* null if the text is not JSON; its integers are reals, so none is too large */
    GString *source, *decoded;
    GArray *lifted; /* tutti_json_string */
} tutti_outline;

tutti_outline tutti_outline_parse(const GString *json);
void tutti_outline_clear(tutti_outline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_outline, tutti_outline_clear)

/* The true text of a string below the root, until the next call. Null bytes for any other value. */
tutti_cell_text tutti_outline_text(tutti_outline *outline, const json_t *value);
