#include "run/acted_faults.h"

static bool acts_out(tutti_backend_kind backend, const tutti_plan *plan, const tutti_fault *fault)
{
    const bool is_on_mesh = backend == TUTTI_BACKEND_TCP || plan->protocol != NULL;
    const bool is_of_links = fault->kind == TUTTI_FAULT_DEGRADE || fault->kind == TUTTI_FAULT_CUT ||
                             fault->kind == TUTTI_FAULT_FLAP;
    return backend == TUTTI_BACKEND_SIM || (is_on_mesh && !is_of_links);
}

tutti_faults tutti_faults_acted_out(const tutti_plan *plan, tutti_backend_kind backend, char **rest)
{
    tutti_fault *list = g_new(tutti_fault, plan->faults.count);
    tutti_faults acted = {list, 0, plan->faults.seed};
    g_autofree tutti_fault *others = g_new(tutti_fault, plan->faults.count);
    tutti_faults left = {others};
    for (uint32_t index = 0; index < plan->faults.count; index++) {
        const tutti_fault *fault = &plan->faults.list[index];
        if (acts_out(backend, plan, fault))
            list[acted.count++] = *fault;
        else
            others[left.count++] = *fault;
    }
    *rest =
        tutti_faults_describe("only the simulator acts out that ", &left, plan->scenario->topology);
    return acted;
}
