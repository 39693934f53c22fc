#include "studies/conform_job.h"

#include "backends/tcp/job.h"
#include "formats/injections.h"
#include "ref/collectives/builder.h"
#include "run/backend.h"

struct tutti_job {
    /* The whole topology as these ranks see it. It comes first, so that its router finds the job.
     */
    tutti_topology view;
    const tutti_workplace *place;
    const GArray *ranks;
    tutti_groups *groups; /* one for each node that has some of the ranks */
    char *groups_text, *inject;
    tutti_site site;
    tutti_scenario scenario;
    tutti_backend *backend;
    tutti_blame blame;

    tutti_plan *plan; /* of the last case, like the outcome */
    tutti_outcome outcome;
};

bool tutti_workplace_init(tutti_workplace *place, const tutti_site *site,
                          const tutti_scenario *scenario, const tutti_groups *nodes, GError **error)
{
    *place = (tutti_workplace){site, scenario, nodes};
    if (!tutti_injections_parse(scenario->inject, nodes->ranks, &place->injections, error))
        return false;
    for (uint32_t index = 0; index < place->injections.count; index++)
        if (!tutti_injection_check(&place->injections.list[index], site->kind,
                                   TUTTI_TASK_COLLECTIVE, &(tutti_shape){.groups = nodes}, error))
            return false;
    return true;
}

static uint32_t route(const tutti_topology *view, uint32_t source, uint32_t destination,
                      uint32_t links[TUTTI_ROUTE_LINKS_MAX])
{
    const tutti_job *job = (const tutti_job *)view;
    const tutti_topology *whole = job->place->scenario->topology;
    return whole->route(whole, tutti_ranks_at(job->ranks, source),
                        tutti_ranks_at(job->ranks, destination), links);
}

tutti_job *tutti_job_new(const tutti_workplace *place, const GArray *ranks)
{
    const tutti_topology *whole = place->scenario->topology;
    tutti_job *job = g_new(tutti_job, 1);
    *job = (tutti_job){*whole, place, ranks, .site = *place->site, .scenario = *place->scenario};
    job->view.route = route;
    job->view.detour = NULL;
    job->view.endpoints = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree uint32_t *node_of = g_new(uint32_t, ranks->len);
    for (uint32_t index = 0; index < ranks->len; index++) {
        const uint32_t rank = tutti_ranks_at(ranks, index);
        node_of[index] = place->nodes->group_of[rank];
        g_array_append_val(job->view.endpoints, g_array_index(whole->endpoints, uint32_t, rank));
    }
    job->groups = tutti_groups_from_labels(ranks->len, node_of);
    job->groups_text = tutti_groups_format(job->groups);
    job->site.members = (const uint32_t *)ranks->data;
    job->site.rail = place->rail;
    job->site.is_quiet = true;
    job->site.blame = &job->blame;
    job->scenario.ranks = ranks->len;
    job->scenario.topology = &job->view;
    return job;
}

static void forget_case(tutti_job *job)
{
    tutti_outcome_clear(&job->outcome);
    job->outcome = (tutti_outcome){0};
    g_clear_pointer(&job->plan, tutti_plan_free);
    g_clear_pointer(&job->inject, g_free);
    job->scenario.inject = NULL;
}

void tutti_job_free(tutti_job *job)
{
    g_clear_pointer(&job->backend, tutti_backend_free);
    forget_case(job);
    g_array_unref(job->view.endpoints);
    tutti_groups_free(job->groups);
    g_free(job->groups_text);
    g_free(job);
}

static bool open_backend(tutti_job *job, GError **error)
{
    job->blame = (tutti_blame){TUTTI_NOBODY, TUTTI_NOBODY};
    if (job->backend == NULL && tutti_site_settle(&job->site, &job->scenario, error))
        job->backend = tutti_backend_open(&job->site, &job->scenario, error);
    return job->backend != NULL;
}

static gboolean append_whole_rank(const GMatchInfo *match, GString *text, void *ranks)
{
    g_autofree char *digits = g_match_info_fetch(match, 0);
    const uint64_t rank = g_ascii_strtoull(digits, NULL, 10);
    if (rank < ((const GArray *)ranks)->len)
        g_string_append_printf(text, "%u", tutti_ranks_at(ranks, (uint32_t)rank));
    else
        g_string_append(text, digits);
    return FALSE;
}

/* Ends the job's ranks, and has the error number them as the whole job does. */
static void break_down(tutti_job *job, GError *error)
{
    g_clear_pointer(&job->backend, tutti_backend_free);
    g_autoptr(GRegex) number = g_regex_new("(?<=\\brank )[0-9]+", 0, 0, NULL);
    g_autofree char *valid = g_utf8_make_valid(error->message, -1);
    g_free(error->message);
    error->message =
        g_regex_replace_eval(number, valid, -1, 0, 0, append_whole_rank, (void *)job->ranks, NULL);
}

bool tutti_job_describe(tutti_job *job, tutti_station *by_rank, GError **error)
{
    if (open_backend(job, error) && job->backend->describe(job->backend, by_rank, error))
        return true;
    break_down(job, *error);
    return false;
}

/* The job's own number for a rank or a node of the whole, or TUTTI_NOBODY. */
static uint32_t own_number(const tutti_job *job, tutti_injection_place place, uint64_t end)
{
    if (place != TUTTI_INJECT_AT_NETWORK)
        return tutti_ranks_find(job->ranks, (uint32_t)end);
    for (uint32_t index = 0; index < job->ranks->len; index++)
        if (job->place->nodes->group_of[tutti_ranks_at(job->ranks, index)] == end)
            return job->groups->group_of[index];
    return TUTTI_NOBODY;
}

/* Returns whether the fault can strike this case of this job. */
static bool renumber(const tutti_job *job, tutti_injection *fault)
{
    const tutti_plan *plan = job->plan;
    for (uint32_t end = 0; end < (fault->place == TUTTI_INJECT_AT_RANK ? 1U : 2U); end++) {
        fault->ends[end] = own_number(job, fault->place, fault->ends[end]);
        if (fault->ends[end] == TUTTI_NOBODY)
            return false;
    }
    if (fault->kind != TUTTI_INJECT_FLIP)
        return tutti_injection_check(fault, job->site.kind, plan->task.kind, &plan->shape, NULL);
    const tutti_layout layout = tutti_shape_layout(&plan->shape, (uint32_t)fault->ends[0]);
    return plan->has_data && fault->element < layout.output.count &&
           fault->bit / 8 < tutti_type_bytes(plan->reduction.type);
}

static void plant_faults(tutti_job *job)
{
    tutti_injections *own = &job->plan->injections;
    for (uint32_t index = 0; index < job->place->injections.count; index++) {
        own->list[own->count] = job->place->injections.list[index];
        own->count += renumber(job, &own->list[own->count]);
    }
    job->scenario.inject = job->inject = tutti_injections_format(own);
}

static uint64_t odd_count(const tutti_task *task, uint32_t ranks)
{
    const uint64_t unit_bytes = (uint64_t)tutti_type_bytes(task->reduction.type) *
                                (tutti_op_has_blocks(task->op) ? ranks : 1);
    return (task->bytes + unit_bytes - 1) / unit_bytes | 1;
}

bool tutti_job_admits(tutti_job *job, const tutti_case *item, GError **error)
{
    forget_case(job);
    tutti_task task = item->task;
    task.count = odd_count(&task, job->ranks->len);
    task.bytes = TUTTI_UNSET;
    task.choices.groups = job->groups_text;
    job->scenario.seed = item->seed;
    if (open_backend(job, error))
        job->plan = tutti_plan_new(&job->scenario, &task, true, error);
    return job->plan != NULL && tutti_check_memory(job->plan, &job->backend, 1, error);
}

const tutti_outcome *tutti_job_run(tutti_job *job, const tutti_case *item, GError **error)
{
    if (!tutti_job_admits(job, item, error))
        return NULL;
    plant_faults(job);
    if (tutti_backend_run(job->backend, job->plan, NULL, &job->outcome, error))
        return &job->outcome;
    break_down(job, *error);
    /* A refusal is the case's own only if the ranks can start without it. */
    g_autofree tutti_station *stations = g_new(tutti_station, job->ranks->len);
    g_autoptr(GError) again = NULL;
    if ((*error)->code != TUTTI_ERROR_FAILED && !tutti_job_describe(job, stations, &again))
        (*error)->code = TUTTI_ERROR_FAILED;
    return NULL;
}

void tutti_job_blamed(const tutti_job *job, uint32_t ranks[2])
{
    ranks[0] = job->blame.member;
    ranks[1] = job->blame.peer == TUTTI_NOBODY ? job->blame.member : job->blame.peer;
}

static bool writes(const tutti_step *step, tutti_place place)
{
    const tutti_range range = step->destination;
    return step->fold != TUTTI_FOLD_NONE && range.start.buffer == place.buffer &&
           place.offset >= range.start.offset && place.offset - range.start.offset < range.count;
}

/* The step is the last that brought the element in a message, or else the last that wrote it. */
tutti_wrong_data tutti_job_wrong_data(const tutti_job *job, uint32_t rank, uint64_t *round)
{
    const tutti_rank_outcome *own = &job->outcome.by_rank[rank];
    tutti_wrong_data data = {tutti_ranks_at(job->ranks, rank),
                             own->wrong,
                             own->first_wrong,
                             own->expected_bits,
                             own->actual_bits,
                             .sender = TUTTI_NOBODY};
    const tutti_shape *shape = &job->plan->shape;
    *round = UINT64_MAX;
    if (shape->algorithm->is_library)
        return data;
    const tutti_place place =
        tutti_place_after(tutti_shape_layout(shape, rank).output.start, own->first_wrong);
    g_autoptr(tutti_cursor) cursor = tutti_cursor_new(shape, rank);
    tutti_cursor_begin(cursor);
    uint32_t lane = 0;
    for (const tutti_step *step; (step = tutti_cursor_next(cursor, &lane)) != NULL;) {
        const bool receives = step->receive_from != TUTTI_NOBODY;
        if (writes(step, place) && (receives || data.sender == TUTTI_NOBODY)) {
            data.has_step = true;
            data.lane = lane;
            data.step = tutti_cursor_position(cursor, lane);
            data.sender = receives ? tutti_ranks_at(job->ranks, step->receive_from) : TUTTI_NOBODY;
            *round = step->round;
        }
        tutti_cursor_complete(cursor, lane);
    }
    return data;
}
