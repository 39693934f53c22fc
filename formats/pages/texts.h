/* Texts in one buffer, in memory as in the cache: each is its length, its bytes and a zero. */
#pragma once

#include "formats/dataset/dataset.h"

#include <string.h>

static inline void tutti_texts_add(GString *texts, const char *bytes, size_t length)
{
    const uint64_t stored = GUINT64_TO_LE(length);
    g_string_append_len(texts, (const char *)&stored, sizeof stored);
    g_string_append_len(texts, bytes, (gssize)length);
    g_string_append_c(texts, '\0');
}

/* Reads the text at `*at`, which starts as 0, and moves on. False at the end. */
static inline bool tutti_texts_next(const GString *texts, size_t *at, tutti_cell_text *text)
{
    uint64_t stored = 0;
    if (texts->len - *at <= sizeof stored)
        return false;
    memcpy(&stored, texts->str + *at, sizeof stored);
    *text = (tutti_cell_text){texts->str + *at + sizeof stored, GUINT64_FROM_LE(stored)};
    if (text->length >= texts->len - *at - sizeof stored)
        return false;
    *at += sizeof stored + text->length + 1;
    return true;
}
