#include "run/select/choice.h"

#include "ref/shard/gumbel.h"

/* A domain's share; UINT64_MAX if every row is taken. */
static uint64_t budget_of(const tutti_select_job *job, uint64_t tokens, uint64_t total_tokens)
{
    if (job->budget_tokens == 0 || job->budget_tokens > total_tokens)
        return UINT64_MAX;
    if (!tutti_select_job_has_domains(job))
        return job->budget_tokens;
    return (uint64_t)((double)tokens / (double)total_tokens * (double)job->budget_tokens);
}

static uint64_t *list_budgets(const tutti_select_job *job, const tutti_census_view *all)
{
    uint64_t total_tokens = 0;
    for (size_t number = 0; number < all->count; number++)
        total_tokens += all->tallies[number].tokens;
    uint64_t *budgets = g_new(uint64_t, all->count + 1);
    budgets[0] = UINT64_MAX;
    for (size_t number = 0; number < all->count; number++)
        budgets[number] = budget_of(job, all->tallies[number].tokens, total_tokens);
    return budgets;
}

/* Gives the rows the domains' numbers among all ranks, in place of the sheet's own census. */
static bool renumber(tutti_sheet *sheet, const tutti_census_view *all, GError **error)
{
    g_autoptr(tutti_census) census = g_steal_pointer(&sheet->census);
    g_autofree uint32_t *numbers = g_new0(uint32_t, census->names->len + 1);
    uint32_t found = 0;
    const char *name = all->names;
    for (uint32_t number = 0, own = 0; number < all->count; number++, name += strlen(name) + 1)
        if (tutti_census_find(census, name, &own)) {
            numbers[own] = number;
            found++;
        }
    for (uint64_t index = 0; sheet->domains != NULL && index < sheet->row_count; index++)
        sheet->domains[index] = numbers[sheet->domains[index]];
    return found == census->names->len ||
           tutti_fail(error, TUTTI_ERROR_FAILED, "the list of domains lacks some of this rank's");
}

/* One twister moves on from rank to rank, so a process passes over each draw once. */
static GPtrArray *make_programs(const tutti_sheet *sheet, const tutti_shard_rules *rules,
                                tutti_amount *chosen, const tutti_cast *cast, uint32_t ranks)
{
    const bool takes_all = rules->budgets[0] == UINT64_MAX;
    tutti_shard_part part = {.chosen = chosen};
    tutti_twister_seed_word(&part.draws, (uint32_t)sheet->corpus->job->seed);
    GPtrArray *programs = tutti_programs_new();
    for (uint32_t rank = cast->first_rank; rank < cast->first_rank + cast->count; rank++) {
        const uint64_t drawn_rows = part.first_row;
        tutti_rows_part(rules->total_rows, ranks, rank, &part.first_row, &part.row_count);
        if (rules->scoring.samples && !takes_all)
            tutti_gumbel_skip(&part.draws, part.first_row - drawn_rows);
        const uint64_t start = part.first_row - sheet->first_row;
        part.scores = takes_all ? NULL : sheet->scores + start;
        part.tokens = sheet->tokens + start;
        part.domains = sheet->domains != NULL ? sheet->domains + start : NULL;
        part.owner = g_bytes_ref(sheet->owner);
        g_ptr_array_add(programs, tutti_shard_program_new(rules, &part, ranks, rank));
    }
    return programs;
}

/* Takes over a rank's output, and turns its words into row numbers where they lie. */
static void list_shards(GBytes *output, uint64_t tokens_per_shard, uint32_t rank, uint32_t ranks,
                        tutti_select_choice *choice)
{
    g_ptr_array_add(choice->lists, output);
    uint64_t *words = (uint64_t *)g_bytes_get_data(output, NULL);
    uint64_t left = g_bytes_get_size(output) / sizeof *words;
    for (uint32_t number = rank; left > 0; number += ranks) {
        const tutti_amount size = tutti_terse_shard(words, left, tokens_per_shard);
        const tutti_output_shard shard = {number, words, size.rows, size.tokens};
        g_array_append_val(choice->shards, shard);
        for (const uint64_t *end = words + size.rows; words < end; words++)
            *words = tutti_terse_row(*words);
        left -= size.rows;
    }
}

static int compare_shards(const void *left, const void *right)
{
    const uint32_t first = ((const tutti_output_shard *)left)->number;
    const uint32_t second = ((const tutti_output_shard *)right)->number;
    return (first > second) - (first < second);
}

bool tutti_select_choose(tutti_sheet *sheet, const tutti_census_view *all, tutti_amount *chosen,
                         tutti_cast *cast, uint32_t ranks, tutti_select_choice *choice,
                         GError **error)
{
    const tutti_select_job *job = sheet->corpus->job;
    if (!renumber(sheet, all, error))
        return false;
    g_autofree uint64_t *budgets = list_budgets(job, all);
    const tutti_shard_rules rules = {
        {job->budget_tokens, job->tokens_per_shard, job->lowest},
        sheet->corpus->scoring,
        sheet->corpus->rows,
        budgets,
        (uint32_t)all->count,
        .is_terse = true,
    };
    g_autoptr(GPtrArray) programs = make_programs(sheet, &rules, chosen, cast, ranks);
    tutti_sheet_clear(sheet);
    tutti_cast_renew(cast);
    if (!tutti_cast_run(cast, programs, tutti_shard_select_output, error))
        return false;

    *choice = (tutti_select_choice){g_array_new(FALSE, FALSE, sizeof(tutti_output_shard)),
                                    g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                                    cast->outcomes->time_ps};
    for (uint32_t index = 0; index < cast->count; index++)
        list_shards(g_steal_pointer(&cast->outputs[index]), job->tokens_per_shard,
                    cast->first_rank + index, ranks, choice);
    g_array_sort(choice->shards, compare_shards);
    return true;
}

void tutti_select_choice_clear(tutti_select_choice *choice)
{
    g_clear_pointer(&choice->shards, g_array_unref);
    g_clear_pointer(&choice->lists, g_ptr_array_unref);
}
