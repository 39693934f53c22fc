/* A list of pages as `tutti pages list` prints it: JSON, or lines of config, offset and split. */
#pragma once

#include "ref/pages/sample.h"

typedef struct {
    GArray *pages; /* tutti_page_place */
    /* What a JSON list says of itself, or else null and 0. The text is interned. */
    const char *dataset;
    uint64_t rows_per_page;
} tutti_page_file;

/* "-" is standard input. The caller frees `pages`, whatever the result. */
bool tutti_page_file_read(const char *path, tutti_page_file *file, GError **error);

/* Checks a page, and appends it with interned names. */
bool tutti_page_append(GArray *pages, tutti_page_place page, GError **error);
