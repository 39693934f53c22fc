#pragma once

#include "tests/support.h"

/* Starts tests/rows_server.py in the test's folder, and returns its URL. It ends with the test. */
const char *start_rows_server(void);

/* How often `part` occurs in that server's log. */
int count_requests(const char *part);

/* Runs `tutti pages load` on the text of a list. */
command_result load(const char *endpoint, const char *list, const char *flags);

/* Appends what --rows prints for that server's own rows. */
void add_rows(GString *lines, const char *config, int first, int count);

/* Both clear the result. */
void assert_rows(command_result result, const GString *expected);
void assert_fails(command_result result, int status, const char *part);

/* The tests of pages_load.c, pages_service.c and pages_api.c. */
void add_load_tests(TCase *tests);
void add_service_tests(TCase *tests);
void add_api_tests(TCase *tests);

/* A file of ../shared/originals/vectors; null, and skipped, without it. */
json_t *read_vectors(const char *name);
