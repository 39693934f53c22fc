#include "backends/module.h"
#include "base/parallel.h"
#include "formats/dataset/cursor.h"

#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

/* Each thread holds a few batches, and with more the disk is the limit. */
#define DEFAULT_THREADS_MAX 8U
#define THREADS_MAX 256U

static const tutti_module arrow_module = {
    .name = "Arrow",
    .file = "tutti-arrow.so",
    .symbol = TUTTI_ARROW_MODULE_SYMBOL,
    .variable = "TUTTI_ARROW_MODULE",
    .remedy = "scripts/build makes it where it can install Apache Arrow",
};
static const tutti_arrow_module *_Atomic arrow;

const tutti_arrow_module *tutti_arrow_load(GError **error)
{
    if (arrow == NULL)
        arrow = tutti_module_load(&arrow_module, error);
    return arrow;
}

const tutti_arrow_module *tutti_arrow_loaded(void)
{
    g_assert(arrow != NULL);
    return arrow;
}

void tutti_data_file_add(tutti_data_file *file, tutti_piece piece)
{
    piece.first_row = file->rows;
    file->rows += piece.rows;
    if (piece.rows > 0)
        g_array_append_val(file->pieces, piece);
}

static bool count_parquet(tutti_data_file *file, GError **error)
{
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(tutti_arrow_source) source = arrow->open_parquet(file->path, NULL, groups, error);
    if (source == NULL)
        return false;
    for (guint group = 0; group < groups->len; group++) {
        const uint64_t rows = g_array_index(groups, uint64_t, group);
        if (rows > TUTTI_DATASET_ROWS_MAX - file->rows)
            return tutti_refuse(error, "the row count of row group %u is damaged", group);
        tutti_data_file_add(file, (tutti_piece){.rows = rows});
    }
    return arrow->describe(source, &file->schema, error);
}

static bool check_names(const ArrowSchema *schema, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (int64_t column = 0; column < schema->n_children; column++)
        if (!g_hash_table_add(names, (char *)schema->children[column]->name))
            return tutti_refuse(error, "two columns are named '%s'",
                                schema->children[column]->name);
    return true;
}

static bool count_file(tutti_data_file *file, GError **error)
{
    bool counted = true;
    if (file->format == TUTTI_DATA_MESSAGES)
        counted = tutti_messages_count(file, error);
    else if (file->format == TUTTI_DATA_PARQUET)
        counted = count_parquet(file, error);
    else if (file->pieces->len == 0)
        counted = tutti_lines_count(file, error);
    return (counted && check_names(&file->schema, error)) || tutti_blame(error, file->path);
}

static bool count_job(void *files, size_t job, uint32_t worker G_GNUC_UNUSED, GError **error)
{
    return count_file(((GPtrArray *)files)->pdata[job], error);
}

static bool list_input(tutti_dataset *self, const char *path, GError **error)
{
    g_array_set_size(self->inputs, self->inputs->len + 1);
    tutti_data_input *input = &g_array_index(self->inputs, tutti_data_input, self->inputs->len - 1);
    input->path = g_strdup(path);
    if (!tutti_input_list(input, error))
        return false;
    for (guint index = 0; index < input->files->len; index++) {
        tutti_data_file *file = &g_array_index(input->files, tutti_data_file, index);
        file->number = self->files->len;
        g_ptr_array_add(self->files, file);
        const bool is_text =
            file->format == TUTTI_DATA_LINES && !tutti_is_compressed(file->packing);
        if (!is_text && tutti_arrow_load(error) == NULL)
            return false;
    }
    return true;
}

static tutti_dataset *list_inputs(const char *const *paths, uint32_t threads, GError **error)
{
    g_autoptr(tutti_dataset) self = g_new0(tutti_dataset, 1);
    self->inputs = g_array_new(FALSE, TRUE, sizeof(tutti_data_input));
    g_array_set_clear_func(self->inputs, tutti_input_clear);
    self->files = g_ptr_array_new();
    self->threads =
        threads > 0 ? MIN(threads, THREADS_MAX) : MIN(g_get_num_processors(), DEFAULT_THREADS_MAX);
    g_mutex_init(&self->lock);
    self->shape = tutti_json_shape_new();
    self->domains = g_ptr_array_new_with_free_func(g_free);
    self->domain_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *paths != NULL; paths++)
        if (!list_input(self, *paths, error))
            return NULL;
    return g_steal_pointer(&self);
}

static bool collect_order(void *order, uint64_t first_row G_GNUC_UNUSED, size_t rows,
                          const void *const *values, GError **error G_GNUC_UNUSED)
{
    g_array_append_vals(order, values[0], (guint)rows);
    return true;
}

/* Old versions of `datasets` saved a shuffle or a filter as a file of row numbers. */
static bool read_order(tutti_data_input *input, GError **error)
{
    const json_t *files = json_object_get(input->state, "_indices_data_files");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t index = 0; index < json_array_size(files); index++) {
        g_autofree char *path = tutti_input_saved_path(input, json_array_get(files, index), error);
        if (path == NULL)
            return false;
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return tutti_refuse(error, "%s: the file of indices is missing", path);
        g_strv_builder_add(builder, path);
    }
    g_auto(GStrv) paths = g_strv_builder_end(builder);
    if (paths[0] == NULL)
        return true;

    g_autoptr(tutti_dataset) indices = tutti_dataset_open((const char *const *)paths, 1, error);
    input->order = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const tutti_column column = {"indices", TUTTI_COLUMN_LENGTH};
    const tutti_scan scan = {&column, 1, collect_order, input->order};
    if (indices == NULL || !tutti_dataset_scan(indices, &scan, 0, indices->rows, error))
        return false;
    for (guint row = 0; row < input->order->len; row++)
        if (g_array_index(input->order, uint32_t, row) >= input->rows)
            return tutti_refuse(error, "%s: index %u lies past the last row", input->path, row);
    input->rows = input->order->len;
    input->stamp += tutti_dataset_stamp(indices);
    return true;
}

static bool count_rows(tutti_dataset *self, GError **error)
{
    if (!tutti_parallel(self->threads, self->files->len, count_job, self->files, error))
        return false;
    for (guint number = 0; number < self->inputs->len; number++) {
        tutti_data_input *input = &g_array_index(self->inputs, tutti_data_input, number);
        for (guint index = 0; index < input->files->len; index++) {
            tutti_data_file *file = &g_array_index(input->files, tutti_data_file, index);
            file->first_row = input->rows;
            input->rows += file->rows;
        }
        if (!read_order(input, error))
            return false;
        input->first_row = self->rows;
        self->rows += input->rows;
    }
    return true;
}

tutti_dataset *tutti_dataset_open(const char *const *paths, uint32_t threads, GError **error)
{
    g_autoptr(tutti_dataset) self = list_inputs(paths, threads, error);
    return self != NULL && count_rows(self, error) ? g_steal_pointer(&self) : NULL;
}

/* An index is this for each file of lines, in order, and after each its pieces. */
typedef struct {
    uint64_t bytes, pieces;
} index_entry;

GBytes *tutti_dataset_index(const tutti_dataset *dataset)
{
    GString *index = g_string_new(NULL);
    for (guint number = 0; number < dataset->files->len; number++) {
        const tutti_data_file *file = dataset->files->pdata[number];
        const index_entry entry = {file->bytes, file->pieces->len};
        if (file->format != TUTTI_DATA_LINES)
            continue;
        g_string_append_len(index, (const char *)&entry, sizeof entry);
        if (entry.pieces > 0)
            g_string_append_len(index, file->pieces->data,
                                (gssize)(entry.pieces * sizeof(tutti_piece)));
    }
    return g_string_free_to_bytes(index);
}

static bool adopt_pieces(tutti_data_file *file, const char **index, size_t *left)
{
    index_entry entry;
    if (*left < sizeof entry)
        return false;
    memcpy(&entry, *index, sizeof entry);
    if (entry.bytes != file->bytes || entry.pieces > (*left - sizeof entry) / sizeof(tutti_piece))
        return false;
    *index += sizeof entry;
    *left -= sizeof entry + entry.pieces * sizeof(tutti_piece);
    for (tutti_piece piece; entry.pieces-- > 0; *index += sizeof piece) {
        memcpy(&piece, *index, sizeof piece);
        piece.surveyed = false;
        tutti_data_file_add(file, piece);
    }
    return true;
}

tutti_dataset *tutti_dataset_reopen(const char *const *paths, GBytes *index, uint32_t threads,
                                    GError **error)
{
    g_autoptr(tutti_dataset) self = list_inputs(paths, threads, error);
    size_t left = 0;
    const char *next = g_bytes_get_data(index, &left);
    for (guint number = 0; self != NULL && number < self->files->len; number++) {
        tutti_data_file *file = self->files->pdata[number];
        if (file->format == TUTTI_DATA_LINES && !adopt_pieces(file, &next, &left)) {
            (void)tutti_refuse(error, "%s: not the file that the first rank sees", file->path);
            return NULL;
        }
    }
    return self != NULL && count_rows(self, error) ? g_steal_pointer(&self) : NULL;
}

void tutti_dataset_free(tutti_dataset *dataset)
{
    g_array_unref(dataset->inputs);
    g_ptr_array_unref(dataset->files);
    g_mutex_clear(&dataset->lock);
    tutti_json_shape_free(dataset->shape);
    g_ptr_array_unref(dataset->domains);
    g_hash_table_unref(dataset->domain_numbers);
    g_free(dataset);
}

uint64_t tutti_dataset_rows(const tutti_dataset *dataset)
{
    return dataset->rows;
}

uint64_t tutti_dataset_input_rows(const tutti_dataset *dataset, uint32_t input)
{
    return g_array_index(dataset->inputs, tutti_data_input, input).rows;
}

uint64_t tutti_dataset_stamp(const tutti_dataset *dataset)
{
    uint64_t stamp = 0;
    for (guint number = 0; number < dataset->inputs->len; number++)
        stamp = XXH3_64bits_withSeed(
            &g_array_index(dataset->inputs, tutti_data_input, number).stamp, sizeof stamp, stamp);
    return stamp;
}
