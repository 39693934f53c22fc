/* The leader: it opens the files, holds the output folder, and takes the clerks through their
 * steps. */
#include "run/select/select.h"

#include "base/memory.h"
#include "formats/dataset/folder.h"
#include "formats/topology.h"
#include "run/select/chore.h"
#include "run/select/office.h"
#include "run/select/totals.h"

enum {
    /* A key, tokens and a domain; and then the copies of rows that are on their way. */
    BYTES_PER_ROW = 26
};

typedef struct {
    const tutti_select_job *job;
    tutti_select_summary *summary;
    tutti_office office;
    tutti_corpus *corpus;
    tutti_output *output;
    tutti_census *census;
    tutti_amount *chosen; /* by domain */
} leader;

static void leader_clear(leader *self)
{
    /* The ranks end before the folder is unlocked. */
    g_clear_pointer(&self->office.own, tutti_clerk_free);
    g_clear_pointer(&self->office.backend, tutti_backend_free);
    g_clear_pointer(&self->output, tutti_output_free);
    g_clear_pointer(&self->corpus, tutti_corpus_free);
    g_clear_pointer(&self->census, tutti_census_free);
    g_free(self->chosen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(leader, leader_clear)

static tutti_scenario *settle_ranks(const tutti_select_setting *setting, GError **error)
{
    g_autoptr(tutti_scenario) scenario = tutti_scenario_new();
    scenario->timeout_ps = setting->timeout_ps;
    scenario->ranks = setting->ranks;
    if (scenario->ranks == TUTTI_UNSET && setting->site.launched > 0)
        scenario->ranks = setting->site.launched;
    if (setting->topology != NULL) {
        scenario->topology = tutti_topology_load(setting->topology, NULL, error);
        if (scenario->topology == NULL)
            return NULL;
    } else if (scenario->ranks == TUTTI_UNSET) {
        scenario->ranks = 1;
    }
    return tutti_site_settle(&setting->site, scenario, error) &&
                   tutti_shard_select_check(0, (uint32_t)scenario->ranks, error)
               ? g_steal_pointer(&scenario)
               : NULL;
}

static bool open_corpus(void *context, GError **error)
{
    leader *self = context;
    self->corpus = tutti_corpus_open(self->job, error);
    return self->corpus != NULL;
}

/* Before the rows are read, and again once their domains are known. */
static bool check_size(const leader *self, const tutti_scenario *scenario, GError **error)
{
    const uint32_t ranks = self->office.ranks;
    const uint32_t domain_count = self->census != NULL ? self->census->names->len : 0;
    return tutti_shard_select_check(self->corpus->rows, ranks, error) &&
           tutti_memory_check(self->corpus->rows * BYTES_PER_ROW +
                                  tutti_shard_select_bytes(0, domain_count, ranks),
                              scenario->fleet_memory_bytes ?: scenario->memory_bytes, "", error);
}

static bool open_files(leader *self, const tutti_scenario *scenario, GError **error)
{
    tutti_chore *opening = tutti_chore_start(open_corpus, self, error);
    if (opening == NULL)
        return false;
    while (!tutti_chore_wait(opening))
        tutti_select_tell(self->office.watcher, "counting rows", 0, 0);
    if (!tutti_chore_end(opening, error) || !check_size(self, scenario, error))
        return false;
    const tutti_dataset *attributes = self->corpus->attributes;
    if (attributes != NULL && !tutti_shard_folder_check_apart(self->job->output, attributes, error))
        return false;
    self->output = tutti_output_claim(&self->corpus->output, error);
    if (self->output != NULL && self->office.backend->cast != NULL)
        self->office.own = tutti_clerk_new(self->office.backend->cast, self->corpus, self->output);
    return self->output != NULL;
}

static bool read_rows(leader *self, GError **error)
{
    GVariant *contents =
        g_variant_new("(u@*@*)", self->office.ranks, tutti_select_job_pack(self->job),
                      tutti_corpus_index(self->corpus));
    const tutti_office_order order = {TUTTI_CLERK_READ, contents, TUTTI_CENSUS_TYPE, "reading",
                                      self->corpus->rows};
    g_autoptr(GPtrArray) yields = tutti_office_do(&self->office, order, error);
    if (yields == NULL)
        return false;
    self->census = tutti_census_new();
    for (uint32_t clerk = 0; clerk < yields->len; clerk++)
        if (!tutti_census_merge(self->census, yields->pdata[clerk], error))
            return false;
    g_ptr_array_set_size(yields, 0);
    tutti_census_sort(self->census);
    for (uint32_t domain = 0; domain < self->census->names->len; domain++)
        tutti_amount_add(&self->summary->corpus, *tutti_census_tally(self->census, domain));
    return true;
}

static void take_choice(leader *self, GVariant *yield)
{
    tutti_select_summary *summary = self->summary;
    uint64_t shards = 0;
    uint64_t time_ps = 0;
    g_autoptr(GVariant) packed = NULL;
    g_variant_get(yield, "(tt@*)", &shards, &time_ps, &packed);
    summary->shards += shards;
    summary->exchange_ps = MAX(summary->exchange_ps, time_ps);
    size_t count = 0;
    const tutti_amount *tallies = g_variant_get_fixed_array(packed, &count, sizeof *tallies);
    for (size_t domain = 0; domain < MIN(count, self->census->names->len); domain++) {
        tutti_amount_add(&self->chosen[domain], tallies[domain]);
        tutti_amount_add(&summary->chosen, tallies[domain]);
    }
}

static bool choose_rows(leader *self, GError **error)
{
    const tutti_office_order order = {TUTTI_CLERK_CHOOSE, tutti_census_pack(self->census),
                                      TUTTI_CLERK_CHOSEN_TYPE, "choosing"};
    g_autoptr(GPtrArray) yields = tutti_office_do(&self->office, order, error);
    self->chosen = g_new0(tutti_amount, self->census->names->len + 1);
    for (uint32_t clerk = 0; yields != NULL && clerk < yields->len; clerk++)
        take_choice(self, yields->pdata[clerk]);
    return yields != NULL;
}

/* What all clerks found in the lines of JSON inputs. */
static GVariant *survey_lines(leader *self, GError **error)
{
    const tutti_office_order order = {TUTTI_CLERK_SURVEY, g_variant_new("()"), "ay",
                                      "checking lines"};
    g_autoptr(GPtrArray) yields = tutti_office_do(&self->office, order, error);
    if (yields == NULL)
        return NULL;
    for (uint32_t clerk = 0; clerk < yields->len; clerk++) {
        g_autoptr(GBytes) survey = g_variant_get_data_as_bytes(yields->pdata[clerk]);
        if (!tutti_dataset_adopt(self->corpus->inputs, survey, error))
            return NULL;
    }
    g_autoptr(GBytes) all = tutti_dataset_survey(self->corpus->inputs, 0, 0, NULL);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, all, TRUE));
}

static bool write_shards(leader *self, GError **error)
{
    tutti_select_summary *summary = self->summary;
    const uint32_t shards = (uint32_t)MIN(summary->shards, UINT32_MAX);
    g_autoptr(GVariant) surveys = survey_lines(self, error);
    if (surveys == NULL || !tutti_output_begin(self->output, shards, error))
        return false;
    const tutti_office_order review = {TUTTI_CLERK_REVIEW, g_variant_new("(u@ay)", shards, surveys),
                                       "(tt)", "checking the folder"};
    g_autoptr(GPtrArray) reviews = tutti_office_do(&self->office, review, error);
    if (reviews == NULL)
        return false;
    for (uint32_t clerk = 0; clerk < reviews->len; clerk++) {
        uint64_t kept = 0;
        uint64_t damaged = 0;
        g_variant_get(reviews->pdata[clerk], "(tt)", &kept, &damaged);
        summary->kept_shards += kept;
        summary->damaged_shards += damaged;
    }
    const tutti_office_order write = {TUTTI_CLERK_WRITE, g_variant_new("()"), "()", "writing",
                                      summary->chosen.rows};
    g_autoptr(GPtrArray) yields = tutti_office_do(&self->office, write, error);
    return yields != NULL;
}

bool tutti_select_run(const tutti_select_job *job, const tutti_select_setting *setting,
                      tutti_select_summary *summary, GError **error)
{
    g_autoptr(tutti_scenario) scenario = settle_ranks(setting, error);
    if (scenario == NULL)
        return false;
    *summary = (tutti_select_summary){.ranks = (uint32_t)scenario->ranks};
    g_auto(leader) self = {job,
                           summary,
                           {tutti_backend_open(&setting->site, scenario, error), NULL,
                            summary->ranks, &setting->watcher}};
    return self.office.backend != NULL && open_files(&self, scenario, error) &&
           read_rows(&self, error) && check_size(&self, scenario, error) &&
           choose_rows(&self, error) && write_shards(&self, error) &&
           tutti_select_finish(self.output, tutti_select_job_has_domains(job) ? self.census : NULL,
                               self.chosen, summary->corpus.tokens, error);
}
