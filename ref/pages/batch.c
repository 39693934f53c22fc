#include "ref/pages/batch.h"

size_t tutti_batch_fill(tutti_batch *batch, const uint32_t *ids, size_t count)
{
    const tutti_batch_shape shape = batch->shape;
    const size_t room = shape.sequence_length * shape.batch_size;
    size_t taken = 0, filled = batch->filled;
    for (; taken < count && filled < room; taken++) {
        if (shape.is_packed || ids[taken] != shape.eos) {
            batch->ids[filled++] = ids[taken];
            continue;
        }
        for (size_t pad = (room - filled) % shape.sequence_length; pad > 0; pad--)
            batch->ids[filled++] = shape.eos;
    }
    batch->filled = filled;
    return taken;
}
