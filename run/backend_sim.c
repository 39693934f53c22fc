#include "run/backend.h"
#include "run/cast.h"
#include "sim/host.h"

#include <string.h>

typedef struct {
    tutti_backend backend;
    tutti_sim_setup setup;
    tutti_sim_result result; /* of the last program, which is the task's own */
    tutti_cast cast;
} simulator;

static bool host(void *backend, tutti_program *const *programs, uint64_t *time_ps, GError **error)
{
    simulator *self = backend;
    const bool ended =
        tutti_sim_run(&self->setup, programs, self->cast.count, &self->result, error);
    *time_ps = self->result.time_ps;
    return ended;
}

static bool perform(tutti_backend *backend, const tutti_plan *plan, tutti_outcome *outcome,
                    GError **error)
{
    simulator *self = (simulator *)backend;
    tutti_rehearsal done = plan->rehearsal;
    if (done.by_rank == NULL || plan->has_data || plan->shape.in_place ||
        plan->injections.count > 0) {
        if (!tutti_cast_perform(&self->cast, plan, error))
            return false;
        done = (tutti_rehearsal){self->result, self->cast.outcomes};
    }
    memcpy(outcome->by_rank, done.by_rank, plan->ranks * sizeof *outcome->by_rank);
    outcome->messages = done.result.messages;
    outcome->timeline = done.result.timeline;
    return true;
}

static GBytes *output(tutti_backend *backend, uint32_t rank, G_GNUC_UNUSED GError **error)
{
    return g_bytes_ref(((simulator *)backend)->cast.outputs[rank]);
}

static bool describe(tutti_backend *backend, tutti_station *by_rank, G_GNUC_UNUSED GError **error)
{
    for (uint32_t rank = 0; rank < ((simulator *)backend)->cast.count; rank++)
        by_rank[rank] = tutti_station_here();
    return true;
}

static void simulator_free(tutti_backend *backend)
{
    tutti_cast_clear(&((simulator *)backend)->cast);
    g_free(backend);
}

tutti_backend *tutti_sim_backend_open(const tutti_scenario *scenario)
{
    simulator *self = g_new(simulator, 1);
    *self = (simulator){
        .backend = {TUTTI_BACKEND_SIM, perform, output, describe, simulator_free},
        .setup = {scenario->topology, scenario->seed},
        .cast = {.count = (uint32_t)scenario->ranks, .host = host, .backend = self},
    };
    return &self->backend;
}

bool tutti_rehearse(const tutti_plan *plan, const tutti_shape *shape, uint64_t deadline_ps,
                    uint64_t effort_max, tutti_rehearsal *rehearsal, GError **error)
{
    tutti_plan sizes = *plan;
    sizes.shape = *shape;
    sizes.has_data = false;
    sizes.injections.count = 0;

    g_autoptr(tutti_backend) backend = tutti_sim_backend_open(plan->scenario);
    simulator *self = (simulator *)backend;
    self->setup.deadline_ps = deadline_ps;
    self->setup.effort_max = effort_max;
    if (!tutti_cast_perform(&self->cast, &sizes, error))
        return false;
    *rehearsal = (tutti_rehearsal){self->result, g_steal_pointer(&self->cast.outcomes)};
    return true;
}
