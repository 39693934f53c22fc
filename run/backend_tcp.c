/* The command's end of the backends that have one process a rank. */
#include "backends/tcp/job.h"
#include "formats/scenario.h"
#include "run/backend.h"
#include "run/question.h"

const char *const tutti_rank_program[] = {"/proc/self/exe", TUTTI_RANK_COMMAND, NULL};

typedef struct {
    tutti_backend backend;
    tutti_tcp_job_setup setup;
    tutti_tcp_job *job; /* null until the first question, so that a refused run starts no process */
} launcher;

static GBytes *text_of(const tutti_plan *plan, GError **error)
{
    const tutti_scenario scenario = {
        .format = TUTTI_SCENARIO_FORMAT,
        .seed = plan->scenario->seed,
        .order = plan->scenario->order,
        .ranks = plan->ranks,
        .timeout_ps = plan->scenario->timeout_ps,
        .inject = plan->scenario->inject,
    };
    tutti_task task = plan->task;
    task.name = NULL;
    g_autoptr(xmlDoc) document = tutti_scenario_write(&scenario, NULL, NULL);
    tutti_scenario_write_task(document, &task);
    return tutti_xml_format_readable(document, false, "the plan for the ranks", error);
}

/* `text` may be null. */
static GBytes *request_of(const launcher *self, tutti_question question, GBytes *text)
{
    question.backend = self->backend.kind;
    GByteArray *request = g_byte_array_new();
    g_byte_array_append(request, (const uint8_t *)&question, sizeof question);
    if (text != NULL)
        g_byte_array_append(request, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    return g_byte_array_free_to_bytes(request);
}

static bool ask_all(launcher *self, GBytes *request, void *by_rank, size_t reply_bytes,
                    GError **error)
{
    if (self->job == NULL)
        self->job = tutti_tcp_job_start(&self->setup, error);
    return self->job != NULL &&
           tutti_tcp_job_gather(self->job, request, by_rank, reply_bytes, error);
}

static bool perform(tutti_backend *backend, const tutti_plan *plan, tutti_outcome *outcome,
                    GError **error)
{
    launcher *self = (launcher *)backend;
    g_autoptr(GBytes) text = text_of(plan, error);
    if (text == NULL)
        return false;
    g_autoptr(GBytes) request =
        request_of(self, (tutti_question){TUTTI_ASK_PERFORM, .probes = plan->probes}, text);
    return ask_all(self, request, outcome->by_rank, sizeof *outcome->by_rank, error);
}

static GBytes *output(tutti_backend *backend, uint32_t rank, GError **error)
{
    const launcher *self = (launcher *)backend;
    g_autoptr(GBytes) request = request_of(self, (tutti_question){TUTTI_ASK_OUTPUT}, NULL);
    return tutti_tcp_job_ask(self->job, rank, request, error);
}

static bool describe(tutti_backend *backend, tutti_station *by_rank, GError **error)
{
    launcher *self = (launcher *)backend;
    g_autoptr(GBytes) request = request_of(self, (tutti_question){TUTTI_ASK_STATION}, NULL);
    if (!ask_all(self, request, by_rank, sizeof *by_rank, error))
        return false;
    for (uint32_t rank = 0; rank < self->setup.ranks; rank++)
        tutti_station_check(&by_rank[rank]);
    return true;
}

static void launcher_free(tutti_backend *backend)
{
    g_clear_pointer(&((launcher *)backend)->job, tutti_tcp_job_free);
    g_free(backend);
}

tutti_backend *tutti_tcp_backend_open(const tutti_site *site, const tutti_scenario *scenario,
                                      GError **error)
{
    if (!tutti_tcp_check_ranks(site->fleet, scenario->ranks, error))
        return NULL;
    launcher *self = g_new0(launcher, 1);
    self->backend = (tutti_backend){site->kind, perform, output, describe, launcher_free};
    self->setup = (tutti_tcp_job_setup){
        tutti_rank_program,
        (uint32_t)scenario->ranks,
        scenario->timeout_ps,
        site->fleet,
        site->members,
        site->interfaces,
        site->rail,
        site->environment,
        site->nccl_library,
        .uses_gpu = site->kind == TUTTI_BACKEND_NCCL,
        .is_quiet = site->is_quiet,
        .blame = site->blame,
    };
    return &self->backend;
}
