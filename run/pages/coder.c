#include "run/pages/coder.h"

#include "formats/pages/texts.h"

#include <inttypes.h>

bool tutti_batch_shape_check(const tutti_batch_shape *shape, GError **error)
{
    return (shape->sequence_length > 0 && shape->batch_size > 0 &&
            shape->batch_size <= TUTTI_BATCH_IDS_MAX / shape->sequence_length) ||
           tutti_refuse(error, "batch size x sequence length must be from 1 to %" PRIu64,
                        TUTTI_BATCH_IDS_MAX);
}

static bool encode_row(tutti_page_coder *self, tutti_cell_text text, GError **error)
{
    const size_t ids_max = self->keeps_whole_texts ? SIZE_MAX : self->shape.sequence_length;
    const uint32_t *ids = NULL;
    size_t count = 0;
    if (!self->encode(self, text, ids_max, &ids, &count, error))
        return false;
    count = MIN(count, ids_max);
    self->rows++;
    self->tokens += count + 1;
    return (count == 0 || self->take(self, ids, count, error)) &&
           self->take(self, &self->shape.eos, 1, error);
}

bool tutti_page_encode(void *coder, const tutti_page_place *page, const GString *texts,
                       GError **error)
{
    tutti_cell_text text;
    uint64_t row = page->offset;
    for (size_t at = 0; tutti_texts_next(texts, &at, &text); row++)
        if (!encode_row(coder, text, error)) {
            g_autofree char *name = tutti_page_describe(page);
            g_prefix_error(error, "%s: row %" PRIu64 ": ", name, row);
            return false;
        }
    return true;
}
