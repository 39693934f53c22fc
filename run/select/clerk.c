#include "run/select/clerk.h"

#include "run/select/choice.h"
#include "run/select/chore.h"

struct tutti_clerk {
    tutti_cast *cast;
    tutti_corpus *corpus;
    tutti_output *output;
    bool is_remote; /* it owns those two, and the job */
    GVariant *packed_job;
    tutti_select_job job;
    uint32_t ranks;

    tutti_clerk_step next_step;
    tutti_chore *chore;
    GVariant *contents, *yield; /* of the step that is under way */
    _Atomic uint64_t rows_done;

    tutti_sheet sheet;
    tutti_select_choice choice;
};

static bool read_rows(void *context, GError **error)
{
    tutti_clerk *self = context;
    g_autoptr(GVariant) index = NULL;
    g_variant_get(self->contents, "(u@*@*)", &self->ranks, &self->packed_job, &index);
    if (self->is_remote) {
        self->job = tutti_select_job_unpack(self->packed_job);
        self->corpus = tutti_corpus_reopen(&self->job, index, error);
        if (self->corpus == NULL)
            return false;
    }
    const tutti_cast *cast = self->cast;
    tutti_sheet *sheet = &self->sheet;
    *sheet = (tutti_sheet){self->corpus, .rows_done = &self->rows_done};
    uint64_t last_start = 0;
    uint64_t count = 0;
    tutti_rows_part(self->corpus->rows, self->ranks, cast->first_rank, &sheet->first_row, &count);
    tutti_rows_part(self->corpus->rows, self->ranks, cast->first_rank + cast->count - 1,
                    &last_start, &count);
    sheet->row_count = last_start + count - sheet->first_row;
    if (!tutti_sheet_read(sheet, error))
        return false;
    self->yield = tutti_census_pack(sheet->census);
    return true;
}

static bool choose_rows(void *context, GError **error)
{
    tutti_clerk *self = context;
    tutti_census_view all;
    if (!tutti_census_unpack(self->contents, &all, error))
        return false;
    g_autofree tutti_amount *chosen = g_new0(tutti_amount, all.count + 1);
    if (!tutti_select_choose(&self->sheet, &all, chosen, self->cast, self->ranks, &self->choice,
                             error))
        return false;
    self->yield = g_variant_new("(tt@a(tt))", (uint64_t)self->choice.shards->len,
                                self->choice.time_ps, tutti_tallies_pack(chosen, all.count));
    return true;
}

static bool survey_lines(void *context, GError **error)
{
    tutti_clerk *self = context;
    g_autoptr(GBytes) survey = tutti_dataset_survey(self->corpus->inputs, self->sheet.first_row,
                                                    self->sheet.row_count, error);
    if (survey != NULL)
        self->yield = g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, survey, TRUE);
    return survey != NULL;
}

static bool review_shards(void *context, GError **error)
{
    tutti_clerk *self = context;
    uint32_t shard_count = 0;
    g_autoptr(GVariant) packed = NULL;
    g_variant_get(self->contents, "(u@ay)", &shard_count, &packed);
    g_autoptr(GBytes) surveys = g_variant_get_data_as_bytes(packed);
    if (!tutti_dataset_adopt(self->corpus->inputs, surveys, error))
        return false;
    if (self->is_remote)
        self->output = tutti_output_join(&self->corpus->output, shard_count, error);
    const GArray *shards = self->choice.shards;
    if (self->output == NULL ||
        !tutti_output_review(self->output, (const tutti_output_shard *)shards->data, shards->len,
                             error))
        return false;
    self->yield = g_variant_new("(tt)", (uint64_t)tutti_output_kept(self->output),
                                (uint64_t)tutti_output_damaged(self->output));
    return true;
}

static void note_rows(void *context, uint64_t more_rows)
{
    ((tutti_clerk *)context)->rows_done += more_rows;
}

static bool write_shards(void *context, GError **error)
{
    tutti_clerk *self = context;
    if (!tutti_output_write(self->output, note_rows, self, error))
        return false;
    self->yield = g_variant_new("()");
    return true;
}

static const struct {
    const char *type;
    tutti_chore_work work;
} steps[] = {
    [TUTTI_CLERK_READ] = {TUTTI_CLERK_READ_TYPE, read_rows},
    [TUTTI_CLERK_CHOOSE] = {TUTTI_CENSUS_TYPE, choose_rows},
    [TUTTI_CLERK_SURVEY] = {"()", survey_lines},
    [TUTTI_CLERK_REVIEW] = {"(uay)", review_shards},
    [TUTTI_CLERK_WRITE] = {"()", write_shards},
};

static bool begin(tutti_clerk *self, uint32_t step, GVariant *contents, GError **error)
{
    if (step != self->next_step || self->chore != NULL ||
        !g_variant_is_of_type(contents, G_VARIANT_TYPE(steps[step].type)))
        return tutti_fail(error, TUTTI_ERROR_FAILED, "the command's request is out of turn");
    self->next_step++;
    self->rows_done = 0;
    g_clear_pointer(&self->contents, g_variant_unref);
    self->contents = g_variant_ref(contents);
    /* A backend hosts programs on the thread that it knows. */
    if (step == TUTTI_CLERK_CHOOSE)
        return steps[step].work(self, error);
    self->chore = tutti_chore_start(steps[step].work, self, error);
    return self->chore != NULL;
}

GBytes *tutti_clerk_encode(GVariant *message)
{
    g_autoptr(GVariant) owned = g_variant_ref_sink(message);
    return g_variant_get_data_as_bytes(owned);
}

GBytes *tutti_clerk_answer(tutti_clerk *clerk, GBytes *request, GError **error)
{
    g_autoptr(GVariant) message =
        g_variant_new_from_bytes(G_VARIANT_TYPE(TUTTI_CLERK_REQUEST_TYPE), request, FALSE);
    uint32_t step = 0;
    g_autoptr(GVariant) contents = NULL;
    g_variant_get(message, TUTTI_CLERK_REQUEST_TYPE, &step, &contents);
    if (step != TUTTI_CLERK_GO_ON && !begin(clerk, step, contents, error))
        return NULL;

    g_autoptr(GError) failure = NULL;
    uint32_t code = 0;
    if (clerk->chore != NULL && tutti_chore_wait(clerk->chore) &&
        !tutti_chore_end(g_steal_pointer(&clerk->chore), &failure))
        code = failure->domain == TUTTI_ERROR ? (uint32_t)failure->code : TUTTI_ERROR_INPUT;
    return tutti_clerk_encode(g_variant_new(
        "(tu^aymv)", (uint64_t)clerk->rows_done, code, failure != NULL ? failure->message : "",
        clerk->chore == NULL ? g_steal_pointer(&clerk->yield) : NULL));
}

tutti_clerk *tutti_clerk_new(tutti_cast *cast, tutti_corpus *corpus, tutti_output *output)
{
    tutti_clerk *clerk = g_new(tutti_clerk, 1);
    *clerk = (tutti_clerk){cast, corpus, output, corpus == NULL};
    return clerk;
}

void tutti_clerk_free(tutti_clerk *clerk)
{
    if (clerk->chore != NULL)
        tutti_chore_end(clerk->chore, NULL);
    if (clerk->is_remote) {
        g_clear_pointer(&clerk->output, tutti_output_free);
        g_clear_pointer(&clerk->corpus, tutti_corpus_free);
        tutti_select_job_free_lists(&clerk->job);
    }
    tutti_sheet_clear(&clerk->sheet);
    tutti_select_choice_clear(&clerk->choice);
    g_clear_pointer(&clerk->packed_job, g_variant_unref);
    g_clear_pointer(&clerk->contents, g_variant_unref);
    g_clear_pointer(&clerk->yield, g_variant_unref);
    g_free(clerk);
}
