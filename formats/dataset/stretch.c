/* From a row of a dataset to its input, file and piece. */
#include "formats/dataset/parts.h"

/* Inputs, files and pieces all start with their first row. Empty ones are passed over. */
static void *holder_of(GArray *parts, uint64_t row)
{
    const size_t size = g_array_get_element_size(parts);
    size_t low = 0, high = parts->len;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;
        if (*(const uint64_t *)(parts->data + middle * size) <= row)
            low = middle;
        else
            high = middle;
    }
    return parts->data + low * size;
}

static uint64_t stored_row(const tutti_data_input *input, uint64_t row)
{
    row -= input->first_row;
    return input->order != NULL ? g_array_index(input->order, uint32_t, row) : row;
}

void tutti_stretch_take(const tutti_dataset *dataset, tutti_row_set *rows, tutti_stretch *stretch)
{
    const uint64_t first = rows->list != NULL ? rows->list[0] : rows->first;
    g_assert(rows->count > 0 && first < dataset->rows);
    const tutti_data_input *input = holder_of(dataset->inputs, first);
    stretch->file = holder_of(input->files, stored_row(input, first));
    const uint64_t base = stretch->file->first_row;
    stretch->piece = holder_of(stretch->file->pieces, stored_row(input, first) - base);

    const uint64_t end = base + stretch->piece->first_row + stretch->piece->rows;
    const uint64_t input_end = input->first_row + input->rows;
    const uint64_t count_max = MIN(rows->count, TUTTI_STRETCH_ROWS_MAX);
    uint32_t count = 0;
    for (uint64_t lowest = 0; count < count_max; count++) {
        const uint64_t row = rows->list != NULL ? rows->list[count] : first + count;
        const uint64_t stored = row < input_end ? stored_row(input, row) : end;
        if (stored < lowest || stored >= end)
            break;
        stretch->rows[count] = stored - base;
        lowest = stored + 1;
    }
    stretch->count = count;
    *rows = (tutti_row_set){rows->list != NULL ? rows->list + count : NULL, first + count,
                            rows->count - count};
}

uint64_t tutti_dataset_piece_end(const tutti_dataset *dataset, uint64_t row)
{
    const tutti_data_input *input = holder_of(dataset->inputs, row);
    if (input->order != NULL)
        return row + 1;
    const tutti_data_file *file = holder_of(input->files, row - input->first_row);
    const uint64_t base = input->first_row + file->first_row;
    const tutti_piece *piece = holder_of(file->pieces, row - base);
    return base + piece->first_row + piece->rows;
}

char *tutti_dataset_place(const tutti_dataset *dataset, uint64_t row)
{
    const tutti_data_input *input = holder_of(dataset->inputs, row);
    const tutti_data_file *file = holder_of(input->files, stored_row(input, row));
    const bool is_saved = input->state != NULL;
    return g_strdup_printf("%s: row %" G_GUINT64_FORMAT, is_saved ? input->path : file->path,
                           row - input->first_row - (is_saved ? 0 : file->first_row));
}
