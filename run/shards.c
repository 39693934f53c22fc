/* The task in which ranks select rows and deal them out as shards. */
#include "base/memory.h"
#include "base/random.h"
#include "formats/rows.h"
#include "ref/shard/audit.h"
#include "run/task.h"

#include <string.h>
#include <xxhash.h>

static uint64_t total_rows(const tutti_plan *plan)
{
    return plan->rows != NULL ? plan->rows->len : plan->task.rows;
}

static bool resolve(tutti_plan *plan, GError **error)
{
    const tutti_task *task = &plan->task;
    plan->has_data = true;
    plan->reduction.type = TUTTI_UINT64;
    if ((task->rows == TUTTI_UNSET) == (task->rows_path == NULL))
        return tutti_refuse(error, "<shards> needs either rows or a file");
    if (task->rows_path != NULL) {
        plan->rows = tutti_rows_load(task->rows_path, error);
        if (plan->rows == NULL)
            return false;
    }
    return tutti_shard_select_check(total_rows(plan), plan->ranks, error);
}

static uint64_t bytes(const tutti_plan *plan, bool is_real)
{
    /* Each real rank reads the whole file, and the check holds every row and its shard. */
    const uint64_t copies = 2 + (is_real && plan->rows != NULL ? plan->ranks : 0);
    return tutti_shard_select_bytes(total_rows(plan), 0, plan->ranks) +
           copies * total_rows(plan) * sizeof(tutti_row);
}

/* Rows [first, first + count), which the caller frees. */
static tutti_row *copy_rows(const tutti_plan *plan, uint64_t first, uint64_t count, GError **error)
{
    tutti_row *rows = tutti_buffer_new(count * sizeof *rows, error);
    if (rows != NULL && plan->rows != NULL)
        memcpy(rows, (const tutti_row *)plan->rows->data + first, count * sizeof *rows);
    else if (rows != NULL)
        tutti_rows_generate(plan->scenario->seed, first, count, rows);
    return rows;
}

static bool add_program(const tutti_plan *plan, uint32_t rank, GPtrArray *programs, GError **error)
{
    uint64_t first = 0;
    uint64_t count = 0;
    tutti_rows_part(total_rows(plan), plan->ranks, rank, &first, &count);
    g_autofree tutti_row *rows = copy_rows(plan, first, count, error);
    if (rows == NULL)
        return false;
    g_ptr_array_add(programs, tutti_shard_select_new(plan->task.selection, rows, first, count,
                                                     plan->ranks, rank));
    return true;
}

static bool perform(const tutti_plan *plan, tutti_cast *cast, GError **error)
{
    const tutti_selection selection = plan->task.selection;
    const uint64_t rows_digest =
        plan->rows == NULL ? 0 : XXH3_64bits(plan->rows->data, plan->rows->len * sizeof(tutti_row));
    const tutti_argument arguments[] = {
        {"count", total_rows(plan)},         {"rows", rows_digest, .is_digest = true},
        {"tokens", selection.budget_tokens}, {"tokens-per-shard", selection.tokens_per_shard},
        {"lowest", selection.lowest},
    };
    g_autoptr(GPtrArray) programs = tutti_programs_new();
    for (uint32_t index = 0; index < cast->count; index++)
        if (!add_program(plan, cast->first_rank + index, programs, error))
            return false;
    return tutti_cast_agree(cast, plan, arguments, G_N_ELEMENTS(arguments), error) &&
           tutti_cast_run(cast, programs, tutti_shard_select_output, error);
}

static bool dump(const tutti_plan *plan, const char *folder, uint32_t rank,
                 const tutti_chosen_row *rows, size_t count, GError **error)
{
    g_autoptr(GString) text = g_string_new("shard,row,tokens\n");
    for (const tutti_chosen_row *row = rows; row < rows + count; row++)
        g_string_append_printf(text, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", row->shard, row->row,
                               row->tokens);
    return tutti_dump_text(plan, folder, rank, text->str, text->len, error);
}

typedef struct {
    const tutti_row *rows;
    uint64_t *shard_of; /* by row */
    uint64_t chosen, tokens, shards;
    uint64_t digest; /* a sum over the rows, so it does not show which rank holds them */
} census;

static bool is_true_row(const tutti_plan *plan, const census *all, uint32_t rank,
                        tutti_chosen_row chosen)
{
    const uint64_t holder =
        plan->task.selection.tokens_per_shard == 0 ? chosen.shard : chosen.shard % plan->ranks;
    return holder == rank && chosen.row < total_rows(plan) &&
           all->rows[chosen.row].tokens == chosen.tokens &&
           all->shard_of[chosen.row] == TUTTI_NOT_CHOSEN;
}

static void add_rows(const tutti_plan *plan, uint32_t rank, const tutti_chosen_row *rows,
                     size_t count, census *all, tutti_outcome *outcome)
{
    for (size_t index = 0; index < count; index++) {
        const tutti_chosen_row chosen = rows[index];
        all->tokens += chosen.tokens;
        all->shards += index == 0 || chosen.shard != rows[index - 1].shard;
        all->digest += tutti_mix_in(tutti_mix_in(chosen.shard, chosen.row), chosen.tokens);
        if ((index == 0 || chosen.row > rows[index - 1].row) &&
            is_true_row(plan, all, rank, chosen))
            all->shard_of[chosen.row] = chosen.shard;
        else if (outcome->wrong++ == 0)
            outcome->first_wrong =
                g_strdup_printf("entry %zu of rank %u is not a row of its shards", index, rank);
    }
    all->chosen += count;
}

static bool inspect(const tutti_plan *plan, tutti_backend *backend, const char *dump_folder,
                    tutti_outcome *outcome, GError **error)
{
    const uint64_t total = total_rows(plan);
    g_autofree tutti_row *all_rows = copy_rows(plan, 0, total, error);
    g_autofree uint64_t *shard_of =
        all_rows == NULL ? NULL : tutti_buffer_new(total * sizeof(uint64_t), error);
    if (shard_of == NULL)
        return false;
    for (uint64_t row = 0; row < total; row++)
        shard_of[row] = TUTTI_NOT_CHOSEN;

    census all = {all_rows, shard_of};
    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        g_autoptr(GBytes) output = tutti_take_output(backend, rank, outcome, error);
        if (output == NULL)
            return false;
        const tutti_chosen_row *rows = g_bytes_get_data(output, NULL);
        const size_t count = g_bytes_get_size(output) / sizeof *rows;
        add_rows(plan, rank, rows, count, &all, outcome);
        if (dump_folder != NULL && !dump(plan, dump_folder, rank, rows, count, error))
            return false;
    }
    if (outcome->wrong == 0) {
        outcome->first_wrong = tutti_shard_audit(plan->task.selection, all_rows, shard_of, total);
        outcome->wrong = outcome->first_wrong != NULL;
    }
    outcome->digest = all.digest;
    outcome->summary = g_strdup_printf(
        "%" PRIu64 " of %" PRIu64 " rows, %" PRIu64 " tokens, in %" PRIu64 " shard%s", all.chosen,
        total, all.tokens, all.shards, all.shards == 1 ? "" : "s");
    return true;
}

const tutti_task_type tutti_shards_task = {resolve, bytes, perform, inspect, "csv"};
