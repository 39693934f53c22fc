/* The cuda backend: every rank in this process, on its GPUs. */
#include "backends/cuda/machine.h"
#include "run/backend.h"
#include "run/cast.h"
#include "sim/host.h"

#include <string.h>

typedef struct {
    tutti_backend backend;
    tutti_gpu_system system;
    tutti_gpu_host *machine;
    tutti_cast cast;
} driver;

static bool host(void *backend, tutti_program *const *programs, uint64_t *time_ps, GError **error)
{
    return tutti_gpu_host_run(((driver *)backend)->machine, programs, time_ps, error);
}

/* On a faulty GPU the ranks would dispute their arguments, and never reach the check that names it.
 */
static bool host_agreement(void *backend, tutti_program *const *programs, uint64_t *time_ps,
                           GError **error)
{
    const uint32_t ranks = ((driver *)backend)->cast.count;
    g_autoptr(tutti_topology) star = tutti_topology_star(ranks);
    tutti_sim_result result;
    *time_ps = 0;
    return tutti_sim_run(&(tutti_sim_setup){star}, programs, ranks, &result, error);
}

static bool perform(tutti_backend *backend, const tutti_plan *plan, tutti_outcome *outcome,
                    GError **error)
{
    driver *self = (driver *)backend;
    if (!tutti_cast_perform(&self->cast, plan, error))
        return false;
    memcpy(outcome->by_rank, self->cast.outcomes, plan->ranks * sizeof *outcome->by_rank);
    return true;
}

static GBytes *output(tutti_backend *backend, uint32_t rank, G_GNUC_UNUSED GError **error)
{
    return g_bytes_ref(((driver *)backend)->cast.outputs[rank]);
}

static bool describe(tutti_backend *backend, tutti_station *by_rank, G_GNUC_UNUSED GError **error)
{
    const driver *self = (driver *)backend;
    for (uint32_t rank = 0; rank < self->cast.count; rank++) {
        const tutti_gpu_device *device = self->machine->mirrors[rank].table->device;
        by_rank[rank] = tutti_station_here();
        tutti_gpu_describe(&self->system, device->number, &device->identity, &by_rank[rank]);
    }
    return true;
}

static void driver_free(tutti_backend *backend)
{
    driver *self = (driver *)backend;
    tutti_cast_clear(&self->cast);
    tutti_cuda_machine_free(self->machine);
    g_free(self);
}

uint32_t tutti_gpu_count(GError **error)
{
    tutti_gpu_system system;
    tutti_gpu_identity identity;
    if (!tutti_gpu_load(&system, error) || !tutti_gpu_identify(&system, 0, &identity, error))
        return 0;
    return (uint32_t)system.device_count;
}

tutti_backend *tutti_cuda_backend_open(const tutti_site *site, const tutti_scenario *scenario,
                                       GError **error)
{
    tutti_gpu_system system;
    if (!tutti_gpu_check_ranks(scenario->ranks, error) || !tutti_gpu_load(&system, error))
        return NULL;
    const uint32_t ranks = (uint32_t)scenario->ranks;
    g_autofree uint32_t *places = g_new(uint32_t, ranks);
    for (uint32_t rank = 0; rank < ranks; rank++)
        places[rank] = tutti_site_member(site, rank);
    tutti_gpu_host *machine =
        tutti_cuda_machine_open(&system, places, ranks, scenario->timeout_ps, error);
    if (machine == NULL)
        return NULL;

    driver *self = g_new(driver, 1);
    *self = (driver){
        .backend = {TUTTI_BACKEND_CUDA, perform, output, describe, driver_free, &self->cast},
        .system = system,
        .machine = machine,
        .cast = {.count = ranks,
                 .is_real = true,
                 .host = host,
                 .host_agreement = host_agreement,
                 .backend = self},
    };
    return &self->backend;
}
