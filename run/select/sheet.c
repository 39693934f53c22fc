#include "run/select/sheet.h"

#include "base/memory.h"

#include <math.h>

const char *tutti_sheet_fault(const tutti_sheet *sheet, double score)
{
    if (isnan(score))
        return "the score is NaN";
    return isinf(score) && sheet->corpus->scoring.normalizes
               ? "the score is infinite, so the scores cannot be normalised"
               : NULL;
}

/* The columns are the length, the metrics, and then those of the reference and the domain that are
 * wanted. Without a metric, the score is a float64 1. */
static double score_of(const tutti_select_job *job, const float *const *columns, size_t metrics,
                       size_t index)
{
    const float reference = job->reference_field != NULL ? columns[metrics][index] : 0;
    if (metrics == 0)
        return 1.0 - reference;
    float score = columns[0][index];
    for (size_t metric = 1; metric < metrics; metric++)
        score += columns[metric][index];
    return score - reference;
}

static bool take_scores(const tutti_sheet *sheet, uint64_t first_row, size_t rows,
                        const float *const *columns, GError **error)
{
    const tutti_select_job *job = sheet->corpus->job;
    const size_t metrics = g_strv_length((char **)job->metric_fields);
    tutti_row_score *scores = sheet->scores + (first_row - sheet->first_row);
    for (size_t index = 0; index < rows; index++) {
        const double score = score_of(job, columns, metrics, index);
        scores[index].value = score;
        if (isfinite(score) || tutti_sheet_fault(sheet, score) == NULL)
            continue;
        g_autofree char *place =
            tutti_dataset_place(tutti_corpus_columns(sheet->corpus), first_row + index);
        return tutti_refuse(error, "%s: %s%s", place, tutti_sheet_fault(sheet, score),
                            isnan(score) ? ", since its infinite terms cancel" : "");
    }
    return true;
}

static bool take_rows(void *context, uint64_t first_row, size_t rows, const void *const *values,
                      GError **error)
{
    const tutti_sheet *sheet = context;
    const tutti_select_job *job = sheet->corpus->job;
    const uint64_t start = first_row - sheet->first_row;
    memcpy(sheet->tokens + start, values[0], rows * sizeof *sheet->tokens);
    if (job->domain_field != NULL) {
        const size_t column =
            1 + g_strv_length((char **)job->metric_fields) + (job->reference_field != NULL);
        memcpy(sheet->domains + start, values[column], rows * sizeof *sheet->domains);
    }
    *sheet->rows_done += rows;
    return sheet->scores == NULL || job->metric_files[0] != NULL ||
           take_scores(sheet, first_row, rows, (const float *const *)values + 1, error);
}

static void add_column(GArray *columns, const char *field, tutti_column_kind kind)
{
    if (field != NULL)
        g_array_append_vals(columns, &(tutti_column){field, kind}, 1);
}

static bool read_columns(tutti_sheet *sheet, GError **error)
{
    const tutti_select_job *job = sheet->corpus->job;
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(tutti_column));
    add_column(columns, job->length_field, TUTTI_COLUMN_LENGTH);
    for (const char *const *field = job->metric_fields; *field != NULL; field++)
        add_column(columns, *field, TUTTI_COLUMN_SCORE);
    add_column(columns, job->reference_field, TUTTI_COLUMN_SCORE);
    add_column(columns, job->domain_field, TUTTI_COLUMN_DOMAIN);

    tutti_dataset *dataset = tutti_corpus_columns(sheet->corpus);
    const tutti_scan scan = {(const tutti_column *)columns->data, columns->len, take_rows, sheet};
    if (!tutti_dataset_scan(dataset, &scan, sheet->first_row, sheet->row_count, error))
        return false;
    for (uint32_t number = 0; number < tutti_dataset_domain_count(dataset); number++)
        if (!tutti_census_number(sheet->census, tutti_dataset_domain(dataset, number),
                                 &(uint32_t){0}, error))
            return false;
    tutti_dataset_forget_domains(dataset);
    return true;
}

static bool allocate(tutti_sheet *sheet, GError **error)
{
    const tutti_select_job *job = sheet->corpus->job;
    const bool has_domains = tutti_select_job_has_domains(job);
    const uint64_t score_count = job->budget_tokens > 0 ? sheet->row_count : 0;
    const uint64_t bytes = score_count * sizeof *sheet->scores +
                           sheet->row_count * (has_domains ? 2 : 1) * sizeof *sheet->tokens;
    tutti_row_score *block = tutti_buffer_new(bytes, error);
    if (block == NULL)
        return false;
    sheet->owner = g_bytes_new_with_free_func(block, bytes, g_free, block);
    sheet->scores = job->budget_tokens > 0 ? block : NULL;
    sheet->tokens = (uint32_t *)(block + score_count);
    sheet->domains = has_domains ? sheet->tokens + sheet->row_count : NULL;
    return true;
}

static bool count_rows(tutti_sheet *sheet, GError **error)
{
    if (sheet->domains == NULL) {
        tutti_amount all = {sheet->row_count};
        for (uint64_t index = 0; index < sheet->row_count; index++)
            all.tokens += sheet->tokens[index];
        if (!tutti_census_number(sheet->census, "", &(uint32_t){0}, error))
            return false;
        *tutti_census_tally(sheet->census, 0) = all;
        return true;
    }
    for (uint64_t index = 0; index < sheet->row_count; index++)
        tutti_amount_add(tutti_census_tally(sheet->census, sheet->domains[index]),
                         (tutti_amount){1, sheet->tokens[index]});
    return true;
}

bool tutti_sheet_read(tutti_sheet *sheet, GError **error)
{
    sheet->census = tutti_census_new();
    return allocate(sheet, error) && read_columns(sheet, error) &&
           tutti_sheet_read_arrays(sheet, error) && count_rows(sheet, error);
}

void tutti_sheet_clear(tutti_sheet *sheet)
{
    g_clear_pointer(&sheet->owner, g_bytes_unref);
    g_clear_pointer(&sheet->census, tutti_census_free);
}
