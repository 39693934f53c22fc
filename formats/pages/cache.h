/* A folder of entries that any number of processes may share. An entry is named by the SHA-256 of
 * its key, and ends with a checksum of the key and the content. */
#pragma once

#include "base/error.h"

/* Null if the entry is absent, damaged, or was stored under another key. */
GString *tutti_cache_get(const char *folder, const char *key);

/* Whole or not at all, and for this user's eyes only. */
bool tutti_cache_put(const char *folder, const char *key, const GString *content, GError **error);
