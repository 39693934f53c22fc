/* A text file of one item a line. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define TUTTI_LINES_BYTES_MAX (UINT64_C(1) << 31)

/* The line has no line break. It lasts for the call, which may change it. */
typedef bool (*tutti_line_take)(char *line, uint64_t number, void *context, GError **error);

/* "-" is standard input. Empty lines are passed over. An error gets the file's name and line. */
bool tutti_lines_read(const char *path, tutti_line_take take, void *context, GError **error);

/* The same for a text that was read already. */
bool tutti_lines_split(GBytes *bytes, const char *name, tutti_line_take take, void *context,
                       GError **error);
