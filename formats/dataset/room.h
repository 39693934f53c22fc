/* How much work fits in memory at a time. */
#pragma once

#include "formats/dataset/output.h"
#include "formats/dataset/parts.h"

/* From 1 to the dataset's threads. */
uint32_t tutti_threads_to_scan(const tutti_dataset *dataset);
uint32_t tutti_threads_to_write(const tutti_dataset *dataset, tutti_shard_format format);

/* Of JSON lines. In a batch, a row takes room in every column, even if its line lacks the key. */
uint64_t tutti_rows_to_convert(const ArrowSchema *line_schema);
