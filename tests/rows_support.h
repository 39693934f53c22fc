#pragma once

#include "tests/support.h"

/* Starts tests/rows_server.py in the test's folder, and returns its URL. It ends with the test. */
const char *start_rows_server(void);

/* How often `part` occurs in that server's log. */
int count_requests(const char *part);

/* The tests of pages_load.c and pages_api.c. */
void add_load_tests(TCase *tests);
void add_api_tests(TCase *tests);

/* A file of ../shared/originals/vectors; null, and skipped, without it. */
json_t *read_vectors(const char *name);
