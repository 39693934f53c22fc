/* Seeds and offsets as Python and numpy read them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The low 32 bits of Python's hash(seed). Digits, with or without a sign, are an integer of any
 * size unless `is_text`. A text is hashed as by Python 3.11 under PYTHONHASHSEED=0. */
bool tutti_page_seed(const char *seed, bool is_text, uint32_t *hash, GError **error);

/* An integer of any size and sign, modulo 2^128. */
bool tutti_page_steps(const char *offset, unsigned __int128 *steps, GError **error);
