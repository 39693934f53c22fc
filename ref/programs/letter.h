/* A message between programs. Unlike those of a collective, it may be lost, late, repeated,
 * overtaken or damaged. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <xxhash.h>

#define TUTTI_LETTER_BYTES_MAX (1U << 20)

typedef struct {
    uint32_t peer; /* the receiver when it is sent, and the sender when it arrives */
    uint32_t length;
    const void *bytes; /* aligned to 8 bytes */
    uint64_t checksum; /* travels with it */
} tutti_letter;

static inline tutti_letter tutti_letter_of(uint32_t peer, const void *bytes, uint32_t length)
{
    return (tutti_letter){peer, length, bytes, XXH3_64bits(bytes, length)};
}

/* Flips one bit of a letter whose `bytes` are the caller's to change. */
static inline void tutti_letter_damage(tutti_letter *letter, void *bytes, uint64_t bit)
{
    if (letter->length == 0)
        letter->checksum ^= 1;
    else
        ((uint8_t *)bytes)[bit / 8 % letter->length] ^= 1U << bit % 8;
}

static inline bool tutti_letter_is_whole(const tutti_letter *letter)
{
    return XXH3_64bits(letter->bytes, letter->length) == letter->checksum;
}
