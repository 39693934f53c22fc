/* Reading the explorer's JSON. */
#pragma once

#include "tests/support.h"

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
