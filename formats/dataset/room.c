#include "formats/dataset/room.h"

#define MIB (UINT64_C(1) << 20)
/* For all threads of a process together. */
#define ROOM_BYTES (144 * MIB)
#define ROOM_BYTES_PER_ROW 4
/* For each thread. */
#define SCAN_BYTES (6 * MIB)
#define WRITE_BYTES (12 * MIB)
#define PARQUET_WRITE_BYTES (32 * MIB)
/* Arrow holds a page and a dictionary of each Parquet column, both packed and unpacked. */
#define PARQUET_COLUMN_BYTES (3 * MIB)
#define PARQUET_GROWTH 4
#define BATCH_CELLS (UINT64_C(1) << 20)

static uint64_t count_leaves(const ArrowSchema *type)
{
    uint64_t leaves = 0;
    for (int64_t index = 0; index < type->n_children; index++)
        leaves += count_leaves(type->children[index]);
    return MAX(leaves, 1);
}

static uint64_t page_bytes(const tutti_data_file *file)
{
    if (file->format != TUTTI_DATA_PARQUET || file->rows == 0)
        return 0;
    uint64_t group_rows = 0;
    for (guint index = 0; index < file->pieces->len; index++)
        group_rows = MAX(group_rows, g_array_index(file->pieces, tutti_piece, index).rows);
    const uint64_t group_bytes = file->bytes / (file->rows / MAX(group_rows, 1));
    const uint64_t column_bytes = count_leaves(&file->schema) * PARQUET_COLUMN_BYTES;
    return MIN(column_bytes, PARQUET_GROWTH * group_bytes);
}

static uint32_t threads_that_fit(const tutti_dataset *dataset, uint64_t bytes_each)
{
    const uint64_t fit = (ROOM_BYTES + ROOM_BYTES_PER_ROW * dataset->rows) / bytes_each;
    return (uint32_t)CLAMP(fit, 1, dataset->threads);
}

uint32_t tutti_threads_to_scan(const tutti_dataset *dataset)
{
    return threads_that_fit(dataset, SCAN_BYTES);
}

uint32_t tutti_threads_to_write(const tutti_dataset *dataset, tutti_shard_format format)
{
    uint64_t read_bytes = 0;
    for (guint number = 0; number < dataset->files->len; number++) {
        const uint64_t bytes = page_bytes(dataset->files->pdata[number]);
        read_bytes = MAX(read_bytes, bytes);
    }
    return threads_that_fit(
        dataset, read_bytes + (format == TUTTI_SHARDS_PARQUET ? PARQUET_WRITE_BYTES : WRITE_BYTES));
}

uint64_t tutti_rows_to_convert(const ArrowSchema *line_schema)
{
    return BATCH_CELLS / count_leaves(line_schema) + 1;
}
