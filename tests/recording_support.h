/* Recordings as text, for tests that change them. */
#pragma once

#include "tests/support.h"

#include <inttypes.h>
#include <xxhash.h>

/* Gives the lines a fresh last one, by the rule in docs/recording.md. */
static inline char *resealed(const char *recording)
{
    g_auto(GStrv) lines = g_strsplit(recording, "\n", -1);
    GString *text = g_string_new(NULL);
    uint64_t checksum = 0;
    for (char **line = lines; *line != NULL; line++) {
        if (*g_strchomp(*line) == '\0' || g_str_has_prefix(*line, "{\"checksum\""))
            continue;
        checksum = XXH3_64bits_withSeed(*line, strlen(*line), checksum);
        g_string_append_printf(text, "%s\n", *line);
    }
    g_string_append_printf(text, "{\"checksum\":\"%016" PRIx64 "\"}\n", checksum);
    return g_string_free(text, FALSE);
}

static inline char *stored_recording(void)
{
    g_autofree char *path = source_path("tests/recordings/version-1.jsonl");
    return read_file(path);
}
