#pragma once

#include "formats/tokenizer/vocabulary.h"

/* Merges neighbours, the lowest rank first and then the leftmost, until none can be. Returns how
 * many ids are left. */
size_t tutti_merge_all(const tutti_vocabulary *vocabulary, uint32_t *ids, size_t count);
