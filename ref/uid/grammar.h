/* A uid is a name and then one or more coordinates, each after a dot: ffn.24.215. A prefix is a
 * name, any number of coordinates and a last dot: ffn.24. */
#pragma once

#include "base/error.h"

/* The length of the coordinate that starts the text: digits without a leading zero, up to a dot or
 * the end. 0 if there is none. */
size_t tutti_uid_coordinate_bytes(const char *text);

/* These fail with TUTTI_ERROR_FAILED, the text and the reason. */
bool tutti_uid_check_text(const char *text, GError **error);
bool tutti_uid_check_prefix_text(const char *text, GError **error);

/* The natural order of uids: names by their bytes, then coordinates as numbers. */
int tutti_uid_compare(const char *left, const char *right);

/* The prefix is the text's first `prefix_bytes`, and the coordinate follows it. */
typedef struct {
    size_t prefix_bytes, coordinate_bytes;
} tutti_uid_cut;

/* Cuts a uid or a prefix before its last coordinate. It fails as the checks do. */
bool tutti_uid_cut_text(const char *text, tutti_uid_cut *cut, GError **error);
