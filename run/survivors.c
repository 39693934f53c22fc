#include "run/survivors.h"

#include "base/random.h"
#include "run/task.h"

static bool check_finished(const tutti_plan *plan, tutti_backend *backend, tutti_outcome *outcome,
                           GError **error)
{
    tutti_plan healthy = *plan;
    healthy.faults.count = healthy.injections.count = 0;
    healthy.observer = NULL;
    g_autoptr(tutti_backend) simulator = tutti_sim_backend_open(plan->scenario);
    g_auto(tutti_outcome) right = {0};
    if (!tutti_backend_run(simulator, &healthy, NULL, &right, error))
        return false;
    outcome->wrong = right.wrong;
    outcome->first_wrong = g_steal_pointer(&right.first_wrong);

    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        if (outcome->by_rank[rank].end != TUTTI_END_FINISHED)
            continue;
        /* A real job that has broken down has left only its digests. */
        if (backend->kind == TUTTI_BACKEND_SIM)
            g_bytes_unref(tutti_take_output(backend, rank, outcome, error));
        else
            outcome->digest = tutti_mix_in(outcome->digest, outcome->by_rank[rank].digest);
        if (outcome->by_rank[rank].digest != right.by_rank[rank].digest && outcome->wrong++ == 0)
            outcome->first_wrong =
                g_strdup_printf("rank %u finished with other bits than without faults", rank);
    }
    return true;
}

bool tutti_inspect_survivors(const tutti_plan *plan, tutti_backend *backend, tutti_outcome *outcome,
                             GError **error)
{
    uint32_t counts[TUTTI_END_ERROR + 1] = {0};
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        counts[outcome->by_rank[rank].end]++;
    g_autofree char *cause = outcome->breakdown;
    const uint32_t survivors = counts[TUTTI_END_FINISHED] + counts[TUTTI_END_ERROR];
    outcome->breakdown = g_strdup_printf(
        "%s; of %u survivor%s, %u finished and %u ended with an error", cause, survivors,
        survivors == 1 ? "" : "s", counts[TUTTI_END_FINISHED], counts[TUTTI_END_ERROR]);
    return !plan->has_data || counts[TUTTI_END_FINISHED] == 0 ||
           check_finished(plan, backend, outcome, error);
}
