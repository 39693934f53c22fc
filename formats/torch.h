/* A plain tensor as torch.save writes it: in a zip archive, or in the format before version 1.6. */
#pragma once

#include "formats/array.h"

/* For tutti_array_open. The pickle is matched against that of a plain tensor, and never run. */
bool tutti_torch_describe(const uint8_t *file, size_t file_bytes, tutti_array *array,
                          GError **error);
