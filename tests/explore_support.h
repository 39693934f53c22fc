/* Reading the explorer's JSON, and interrupting it. */
#pragma once

#include "tests/support.h"

#include <signal.h>
#include <sys/wait.h>

/* Clears the result. */
static inline json_t *report_of(command_result result, int status)
{
    ck_assert_msg(result.status == status, "status %d: %.1500s", result.status, result.err);
    json_t *report = json_loads(result.out, 0, NULL);
    ck_assert_ptr_nonnull(report);
    command_result_clear(&result);
    return report;
}

static inline json_int_t number_at(const json_t *object, const char *key)
{
    ck_assert_msg(json_is_integer(json_object_get(object, key)), "no number '%s'", key);
    return json_integer_value(json_object_get(object, key));
}

static inline const char *text_at(const json_t *object, const char *key)
{
    ck_assert_msg(json_is_string(json_object_get(object, key)), "no text '%s'", key);
    return json_string_value(json_object_get(object, key));
}

static inline const json_t *only_finding(const json_t *report)
{
    ck_assert_int_eq(json_array_size(json_object_get(report, "found")), 1);
    return json_array_get(json_object_get(report, "found"), 0);
}

/* `start` is a script that leaves the command, its $0, running and writing to out.txt. */
static inline char *interrupted_output(const char *command, const char *start)
{
    g_autofree char *script = g_strconcat(start, "; kill $!; wait $!", NULL);
    int status = 0;
    ck_assert(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", script, (char *)command, NULL}, NULL,
                           0, NULL, NULL, NULL, NULL, &status, NULL));
    ck_assert_int_eq(WEXITSTATUS(status), 128 + SIGTERM);
    return read_file("out.txt");
}
