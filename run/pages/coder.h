/* Turns pages into a stream of token ids, in which every document ends with EOS. */
#pragma once

#include "formats/dataset/dataset.h"
#include "ref/pages/batch.h"
#include "run/pages/origin.h"

/* The first member of its own struct. */
typedef struct tutti_page_coder tutti_page_coder;
struct tutti_page_coder {
    tutti_batch_shape shape;
    bool keeps_whole_texts;
    /* The ids last until the next call. It need not heed `ids_max`, which SIZE_MAX lifts. */
    bool (*encode)(tutti_page_coder *coder, tutti_cell_text text, size_t ids_max,
                   const uint32_t **ids, size_t *count, GError **error);
    bool (*take)(tutti_page_coder *coder, const uint32_t *ids, size_t count, GError **error);
    uint64_t rows, tokens; /* so far; tokens with each EOS, and without padding */
};

bool tutti_batch_shape_check(const tutti_batch_shape *shape, GError **error);

/* A tutti_page_sink, whose context is the coder. */
bool tutti_page_encode(void *coder, const tutti_page_place *page, const GString *texts,
                       GError **error);
