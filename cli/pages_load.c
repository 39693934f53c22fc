#include "base/file.h"
#include "base/json.h"
#include "cli/pages.h"
#include "formats/npy.h"
#include "formats/pages/texts.h"
#include "formats/tokenizer/tokenizer.h"
#include "run/pages/coder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define RANK_MARK "{rank}"

typedef struct {
    const char *field, *tokenizer_path, *output_path, *eos;
    uint64_t sequence_length, batch_size;
    bool is_packed, keeps_whole_texts, prints_rows;
} settings;

#define SETTING(field) offsetof(settings, field)
static const tutti_option options[] = {
    {"field", TUTTI_OPTION_TEXT, SETTING(field), "The column of texts; a.b reaches into a struct",
     TUTTI_PAGES_FIELD, .alias = "text-field", .placeholder = "NAME"},
    {"rows", TUTTI_OPTION_SWITCH, SETTING(prints_rows),
     "In place of batches: print the texts as JSON Lines"},
    {"tokenizer", TUTTI_OPTION_TEXT, SETTING(tokenizer_path),
     "A tokenizer.json, or a model's folder", .placeholder = "PATH"},
    {"sequence-length", TUTTI_OPTION_NUMBER, SETTING(sequence_length),
     "Tokens in a row of a batch; a text is cut to as many", NULL, 1, TUTTI_BATCH_IDS_MAX,
     .alias = "sequence_length"},
    {"batch-size", TUTTI_OPTION_NUMBER, SETTING(batch_size), "Rows in a batch", "1", 1,
     TUTTI_BATCH_IDS_MAX, .alias = "batch_size"},
    {"pack-samples", TUTTI_OPTION_SWITCH, SETTING(is_packed),
     "Join the texts with one EOS, in place of padding each to whole rows", .alias = "pack"},
    {"no-truncate", TUTTI_OPTION_SWITCH, SETTING(keeps_whole_texts), "Do not cut the texts"},
    {"eos", TUTTI_OPTION_TEXT, SETTING(eos),
     "The EOS token, or its id; by default that of the model's files", .alias = "eos-id",
     .placeholder = "TOKEN"},
    {"output", TUTTI_OPTION_TEXT, SETTING(output_path),
     "The .npy file of the batches; " RANK_MARK " stands for the rank", .letter = 'o',
     .placeholder = "FILE"},
    {NULL},
};

/* With --json the texts are gathered, and otherwise printed at once. */
static bool take_rows(void *gathered, const tutti_page_place *page, const GString *texts,
                      GError **error)
{
    tutti_cell_text text;
    json_int_t row = (json_int_t)page->offset;
    for (size_t at = 0; tutti_texts_next(texts, &at, &text); row++) {
        g_autoptr(json_t) entry =
            json_pack("{s:s, s:I, s:s, s:s%}", "config", page->config, "row", row, "split",
                      page->split, "text", text.bytes, text.length);
        if (gathered != NULL)
            json_array_append(gathered, entry);
        else if (json_dumpf(entry, stdout, JSON_COMPACT) != 0 || putchar('\n') == EOF)
            return tutti_refuse(error, "cannot write the results: %s", g_strerror(errno));
    }
    return true;
}

static bool load_rows(tutti_page_job *job, const settings *given, GError **error)
{
    if (given->tokenizer_path != NULL || given->output_path != NULL)
        return tutti_refuse(error, "--rows prints texts, so it takes no --tokenizer or --output");
    g_autoptr(json_t) rows = job->json ? json_array() : NULL;
    if (!tutti_page_job_find_pages(job, error) ||
        !tutti_origin_read(&job->origin, job->pages, take_rows, rows, error))
        return false;
    tutti_progress_erase(&job->progress);
    if (job->json) {
        json_t *report = tutti_page_job_json(job);
        json_object_set(report, "rows", rows);
        tutti_print_json(report);
    }
    return true;
}

typedef struct {
    tutti_page_coder coder;
    tutti_bpe_encoder *encoder;
    tutti_npy_writer *writer;
    tutti_batch batch;
    uint64_t batches;
} packer;

static bool encode(tutti_page_coder *coder, tutti_cell_text text, size_t ids_max,
                   const uint32_t **ids, size_t *count, GError **error)
{
    *ids = tutti_bpe_encode(((packer *)coder)->encoder, text.bytes, text.length,
                            (tutti_bpe_options){ids_max}, count, error);
    return *ids != NULL;
}

static bool take_ids(tutti_page_coder *coder, const uint32_t *ids, size_t count, GError **error)
{
    packer *self = (packer *)coder;
    for (size_t taken = 0; taken < count;) {
        taken += tutti_batch_fill(&self->batch, ids + taken, count - taken);
        if (!tutti_batch_is_full(&self->batch))
            continue;
        if (!tutti_npy_append(self->writer, self->batch.ids, 1, error))
            return false;
        self->batch.filled = 0;
        self->batches++;
    }
    return true;
}

static bool find_eos(const tutti_bpe *bpe, const char *given, uint32_t *eos, GError **error)
{
    guint64 id = 0;
    if (given != NULL && g_ascii_string_to_unsigned(given, 10, 0, UINT32_MAX, &id, NULL)) {
        *eos = (uint32_t)id;
        return true;
    }
    if (given != NULL)
        return tutti_bpe_find_token(bpe, given, eos, error);
    if (tutti_bpe_find_eos(bpe, eos, error))
        return true;
    g_prefix_error(error, "give --eos: ");
    return false;
}

static void report(tutti_page_job *job, const packer *self, const char *path)
{
    const tutti_page_coder *coder = &self->coder;
    tutti_progress_erase(&job->progress);
    if (self->batches == 0)
        job->watcher.warn(&job->watcher, "the pages do not fill one batch");
    if (!job->json) {
        printf("%s: %" PRIu64 " batches of %zu x %zu, from %u pages, %" PRIu64 " rows and %" PRIu64
               " tokens\n",
               path, self->batches, coder->shape.batch_size, coder->shape.sequence_length,
               job->pages->len, coder->rows, coder->tokens);
        return;
    }
    g_autofree char *shown = g_utf8_make_valid(path, -1);
    json_t *result = tutti_page_job_json(job);
    json_object_update_new(result,
                           json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:I}", "output", shown,
                                     "batches", (json_int_t)self->batches, "batch_size",
                                     (json_int_t)coder->shape.batch_size, "sequence_length",
                                     (json_int_t)coder->shape.sequence_length, "eos",
                                     (json_int_t)coder->shape.eos, "texts", (json_int_t)coder->rows,
                                     "tokens", (json_int_t)coder->tokens));
    tutti_print_json(result);
}

static bool write_batches(tutti_page_job *job, const tutti_bpe *bpe, tutti_page_coder coder,
                          const char *path, GError **error)
{
    const uint64_t shape[] = {coder.shape.batch_size, coder.shape.sequence_length};
    g_autofree int64_t *ids = g_try_new(int64_t, shape[0] * shape[1]);
    if (ids == NULL)
        return tutti_refuse(error, "too little memory for a batch");
    g_autoptr(tutti_npy_writer) writer =
        tutti_npy_create(path, TUTTI_ARRAY_SIGNED, sizeof *ids, shape, 2, error);
    g_autoptr(tutti_bpe_encoder) encoder = tutti_bpe_encoder_new(bpe);
    packer self = {coder, encoder, writer, {coder.shape, ids}};
    if (writer == NULL || !tutti_page_job_find_pages(job, error) ||
        !tutti_origin_read(&job->origin, job->pages, tutti_page_encode, &self, error) ||
        !tutti_npy_finish(writer, error))
        return false;
    report(job, &self, path);
    return true;
}

static bool is_input(const tutti_page_job *job, const settings *given, const char *path)
{
    const char *const inputs[] = {job->list_path, job->origin.sizes_path, given->tokenizer_path};
    for (size_t index = 0; index < G_N_ELEMENTS(inputs); index++)
        if (inputs[index] != NULL && tutti_file_is_same(inputs[index], path))
            return true;
    for (char **entry = job->data_entries; entry != NULL && *entry != NULL; entry++)
        if (tutti_file_is_same(tutti_local_path(*entry), path))
            return true;
    return false;
}

static bool load_batches(tutti_page_job *job, const settings *given, GError **error)
{
    if (given->tokenizer_path == NULL || given->output_path == NULL ||
        given->sequence_length == TUTTI_UNSET)
        return tutti_refuse(error, "give --tokenizer, --sequence-length and --output, or --rows");
    g_autofree char *rank = g_strdup_printf("%" PRIu64, job->rank);
    g_autoptr(GString) path = g_string_new(given->output_path);
    if (g_string_replace(path, RANK_MARK, rank, 0) == 0 && job->follows_launcher && job->ranks > 1)
        return tutti_refuse(error, "all ranks would write %s; put " RANK_MARK " in it", path->str);
    if (is_input(job, given, path->str))
        return tutti_refuse(error, "%s: the output would replace an input", path->str);
    tutti_page_coder coder = {
        {given->sequence_length, given->batch_size, .is_packed = given->is_packed},
        given->keeps_whole_texts,
        encode,
        take_ids};
    if (!tutti_batch_shape_check(&coder.shape, error))
        return false;
    g_autoptr(tutti_bpe) bpe = tutti_bpe_load(given->tokenizer_path, error);
    return bpe != NULL && find_eos(bpe, given->eos, &coder.shape.eos, error) &&
           write_batches(job, bpe, coder, path->str, error);
}

static int run(const tutti_command *command, char **arguments, GError **error)
{
    g_auto(tutti_page_job) job = {0};
    settings given = {0};
    if (!tutti_page_job_parse(&job, command, arguments, (tutti_flags){options, &given}, error))
        return TUTTI_ERROR_INPUT;
    job.origin.field = given.field;
    return (given.prints_rows ? load_rows : load_batches)(&job, &given, error) ? 0
                                                                               : TUTTI_ERROR_FAILED;
}

const tutti_command tutti_pages_load_command = {
    .name = "pages load",
    .summary = "Fetch pages, and write their tokens as batches or print their texts",
    .details = "The output is one array of int64: batches x batch size x sequence length. It is\n"
               "written whole or not at all, in the order of the pages.\n\n"
               "Examples:\n"
               "  tutti pages load --dataset HuggingFaceFW/fineweb-edu --seed 42 -n 8 \\\n"
               "      --tokenizer gpt2 --sequence-length 1024 -o batches.npy\n"
               "  tutti pages load --pages pages.txt --cache cache --offline --rows\n"
               "  tutti pages load --seed 1 -n 2 --data corpus.parquet --field content --rows\n",
    .run = run,
};
