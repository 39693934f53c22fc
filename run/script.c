#include "run/script.h"

#include "formats/scenario.h"

xmlDoc *tutti_script_new(const tutti_scenario *scenario, const char *inject, tutti_errors errors)
{
    const tutti_scenario options = {
        .format = TUTTI_SCENARIO_FORMAT,
        .seed = scenario->seed,
        .order = scenario->order,
        .errors = errors,
        .ranks = scenario->ranks,
        .timeout_ps = scenario->timeout_ps,
        .inject = inject,
    };
    return tutti_scenario_write(&options, NULL, NULL);
}

void tutti_script_add(xmlDoc *script, const tutti_plan *plan)
{
    xmlNode *task = tutti_scenario_write_task(script, &plan->task);
    for (uint32_t index = 0; index < plan->faults.count; index++)
        tutti_scenario_write_fault(task, &plan->faults.list[index], plan->scenario->topology);
}

tutti_scenario *tutti_script_read(GBytes *text, const char *name, GError **error)
{
    g_autoptr(xmlDoc) document = tutti_xml_parse(text, name, error);
    g_autoptr(tutti_scenario) scenario =
        document == NULL ? NULL : tutti_scenario_read(document, NULL, error);
    return scenario != NULL && tutti_scenario_settle(scenario, error) ? g_steal_pointer(&scenario)
                                                                      : NULL;
}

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
