/* What the peers of the DHT send, and note. */
#pragma once

#include "ref/uid/claim.h"
#include "ref/uid/dht/overlay.h"

typedef enum {
    TUTTI_DHT_FIND,
    TUTTI_DHT_FOUND,
    TUTTI_DHT_STORE,
    TUTTI_DHT_STORED,
} tutti_dht_kind;

/* A reply repeats its request's uid, batch and search. */
typedef struct {
    uint64_t uid;
    uint32_t batch;
    uint8_t search;
    uint8_t kind;
    uint8_t is_declared; /* FOUND has these three */
    uint8_t peer_count;
    uint32_t peers[TUTTI_BUCKET_SIZE_MAX]; /* only `peer_count` are sent */
} tutti_dht_message;

static inline uint32_t tutti_dht_message_bytes(const tutti_dht_message *message)
{
    return offsetof(tutti_dht_message, peers) + message->peer_count * sizeof *message->peers;
}

/* Null if the letter is no such message. */
static inline const tutti_dht_message *tutti_dht_message_in(const tutti_letter *letter)
{
    const tutti_dht_message *message = letter->bytes;
    return letter->length >= offsetof(tutti_dht_message, peers) &&
                   letter->length == tutti_dht_message_bytes(message) &&
                   message->kind <= TUTTI_DHT_STORED && message->peer_count <= TUTTI_BUCKET_SIZE_MAX
               ? message
               : NULL;
}

/* Beside the notes of claim.h. */
typedef enum {
    TUTTI_DHT_LOOKED_UP = TUTTI_CLAIM_NOTE_COUNT, /* a round's first uid, its size, those taken */
    TUTTI_DHT_TIMED_OUT,                          /* the uid, the silent rank */
} tutti_dht_note;
