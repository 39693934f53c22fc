/* Bytes of a binary format, taken from the front. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *start;
    uint64_t length;
    bool is_overrun; /* more was asked for than it held, and nothing was given */
} tutti_byte_span;

static inline tutti_byte_span tutti_span_take(tutti_byte_span *span, uint64_t length)
{
    span->is_overrun |= length > span->length;
    if (span->is_overrun)
        return (tutti_byte_span){span->start, 0, true};
    span->start += length;
    span->length -= length;
    return (tutti_byte_span){span->start - length, length};
}

static inline tutti_byte_span tutti_span_from(tutti_byte_span span, uint64_t offset)
{
    tutti_span_take(&span, offset);
    return span;
}

/* A little-endian number of up to 8 bytes. */
static inline uint64_t tutti_span_number(tutti_byte_span *span, uint32_t bytes)
{
    const tutti_byte_span taken = tutti_span_take(span, bytes);
    uint64_t number = 0;
    for (uint64_t index = taken.length; index > 0; index--)
        number = number << 8 | taken.start[index - 1];
    return number;
}

static inline bool tutti_span_ends_with(tutti_byte_span span, const char *text)
{
    const size_t length = strlen(text);
    return span.length >= length && memcmp(span.start + span.length - length, text, length) == 0;
}
