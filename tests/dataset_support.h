/* What the parts of test_datasets share. */
#pragma once

#include "formats/dataset/output.h"
#include "tests/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void add_line_tests(TCase *tests);
void add_output_tests(TCase *tests);

/* Lines with the fields id, n and text. */
char *make_lines(uint32_t rows, uint32_t text_bytes);
void write_bytes(const char *path, const void *bytes, size_t length);
GBytes *read_bytes(const char *path);

/* `inputs` are parted by spaces. */
tutti_dataset *open_inputs(const char *inputs, uint32_t threads, GError **error);

typedef struct {
    const char *inputs, *folder, *suffix;
    tutti_shard_format format;
    uint32_t shards, step, threads; /* 0 stands for 1; every `step`th row is written */
    int argument;
    size_t kept, damaged; /* results */
} sharding;

bool write_shards(sharding *job, GError **error);

/* All rows as JSON Lines, after a trip through `format`. Null on an error. */
char *rows_through(const char *inputs, tutti_shard_format format, GError **error);

/* A column's values, each followed by a space. Null on an error. */
char *column_of(const char *inputs, const char *field, tutti_column_kind kind, GError **error);
