/* Cuts a stream of token ids, in which every document ends with EOS, into batches. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TUTTI_BATCH_IDS_MAX (UINT64_C(1) << 28)

typedef struct {
    size_t sequence_length, batch_size;
    uint32_t eos;
    bool is_packed; /* otherwise each EOS gives way to as many as fill the row, or none */
} tutti_batch_shape;

typedef struct {
    tutti_batch_shape shape;
    int64_t *ids; /* the caller's, with room for a batch */
    size_t filled;
} tutti_batch;

static inline bool tutti_batch_is_full(const tutti_batch *batch)
{
    return batch->filled == batch->shape.sequence_length * batch->shape.batch_size;
}

/* Takes ids until the batch is full, and returns how many. Nothing carries over to the next. */
size_t tutti_batch_fill(tutti_batch *batch, const uint32_t *ids, size_t count);
