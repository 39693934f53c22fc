#include "tests/dataset_support.h"

char *make_lines(uint32_t rows, uint32_t text_bytes)
{
    GString *lines = g_string_new(NULL);
    for (uint32_t row = 0; row < rows; row++) {
        g_autofree char *text = g_strnfill(text_bytes, (char)('a' + row % 26));
        g_string_append_printf(lines, "{\"id\":%u,\"n\":%u,\"text\":\"%s\"}\n", row, row % 7, text);
    }
    return g_string_free(lines, FALSE);
}

void write_bytes(const char *path, const void *bytes, size_t length)
{
    FILE *file = fopen(path, "wb");
    ck_assert(file != NULL && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}

GBytes *read_bytes(const char *path)
{
    char *bytes = NULL;
    size_t length = 0;
    ck_assert_msg(g_file_get_contents(path, &bytes, &length, NULL), "cannot read %s", path);
    return g_bytes_new_take(bytes, length);
}

tutti_dataset *open_inputs(const char *inputs, uint32_t threads, GError **error)
{
    g_auto(GStrv) paths = g_strsplit(inputs, " ", -1);
    return tutti_dataset_open((const char *const *)paths, threads, error);
}

bool write_shards(sharding *job, GError **error)
{
    g_autoptr(tutti_dataset) dataset = open_inputs(job->inputs, MAX(job->threads, 1), error);
    if (dataset == NULL)
        return false;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    /* A damaged file may claim any number. */
    for (uint64_t row = 0; row < MIN(tutti_dataset_rows(dataset), 100000); row += MAX(job->step, 1))
        g_array_append_val(rows, row);
    const uint32_t count = MIN(MAX(job->shards, 1), rows->len);
    g_autofree tutti_output_shard *shards = g_new(tutti_output_shard, count);
    for (uint32_t number = 0; number < count; number++) {
        const uint32_t first = rows->len * number / count, end = rows->len * (number + 1) / count;
        shards[number] =
            (tutti_output_shard){number, &g_array_index(rows, uint64_t, first), end - first, 10};
    }

    g_autoptr(json_t) arguments = json_pack("{si}", "seed", job->argument);
    g_autoptr(json_t) totals = json_pack("{s[]}", "domains");
    const tutti_output_settings settings = {job->folder, job->format, job->suffix, arguments,
                                            dataset};
    g_autoptr(tutti_output) output = tutti_output_claim(&settings, error);
    if (output == NULL || !tutti_output_begin(output, count, error) ||
        !tutti_output_review(output, shards, count, error))
        return false;
    job->kept = tutti_output_kept(output);
    job->damaged = tutti_output_damaged(output);
    return tutti_output_write(output, NULL, NULL, error) &&
           tutti_output_finish(output, totals, error);
}

char *rows_through(const char *inputs, tutti_shard_format format, GError **error)
{
    static unsigned trips;
    g_autofree char *folder = g_strdup_printf("trip%u", trips++);
    if (!write_shards(&(sharding){inputs, folder, .format = format, .threads = 2}, error))
        return NULL;
    static const char *const names[] = {"0-1", "0-1.parquet", "0-1.jsonl"};
    g_autofree char *shard = g_build_filename(folder, names[format], NULL);
    if (format != TUTTI_SHARDS_JSONL)
        return rows_through(shard, TUTTI_SHARDS_JSONL, error);
    return g_file_test(shard, G_FILE_TEST_EXISTS) ? read_file(shard) : g_strdup("");
}

typedef struct {
    tutti_dataset *dataset;
    tutti_column_kind kind;
    GString *values;
} printer;

static bool print_values(void *context, uint64_t first_row G_GNUC_UNUSED, size_t rows,
                         const void *const *values, GError **error G_GNUC_UNUSED)
{
    const printer *self = context;
    const uint32_t *numbers = values[0];
    const tutti_cell_text *texts = values[0];
    for (size_t row = 0; row < rows; row++) {
        if (self->kind == TUTTI_COLUMN_LENGTH)
            g_string_append_printf(self->values, "%u", numbers[row]);
        else if (self->kind == TUTTI_COLUMN_SCORE)
            g_string_append_printf(self->values, "%.9g", ((const float *)values[0])[row]);
        else if (self->kind == TUTTI_COLUMN_DOMAIN)
            g_string_append(self->values, tutti_dataset_domain(self->dataset, numbers[row]));
        else
            g_string_append_len(self->values, texts[row].bytes, (gssize)texts[row].length);
        g_string_append_c(self->values, ' ');
    }
    return true;
}

char *column_of(const char *inputs, const char *field, tutti_column_kind kind, GError **error)
{
    g_autoptr(tutti_dataset) dataset = open_inputs(inputs, 1, error);
    g_autoptr(GString) values = g_string_new(NULL);
    printer self = {dataset, kind, values};
    const tutti_scan scan = {&(tutti_column){field, kind}, 1, print_values, &self};
    if (dataset == NULL ||
        !tutti_dataset_scan(dataset, &scan, 0, tutti_dataset_rows(dataset), error))
        return NULL;
    return g_strdup(values->str);
}
