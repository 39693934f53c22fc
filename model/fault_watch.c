#include "model/fault_watch.h"

tutti_fault_watch tutti_fault_watch_start(const tutti_faults *faults)
{
    tutti_fault *copies = g_memdup2(faults->list, faults->count * sizeof *copies);
    bool *have_struck = g_new0(bool, faults->count);
    for (uint32_t index = 0; index < faults->count; index++)
        copies[index].has_struck = &have_struck[index];
    return (tutti_fault_watch){{copies, faults->count, faults->seed}, have_struck};
}

void tutti_fault_watch_clear(tutti_fault_watch *watch)
{
    g_free((void *)watch->faults.list);
    g_free(watch->have_struck);
}

char *tutti_fault_watch_idle(const tutti_fault_watch *watch, const tutti_topology *topology)
{
    g_autofree tutti_fault *list = g_new(tutti_fault, watch->faults.count);
    tutti_faults idle = {list};
    for (uint32_t index = 0; index < watch->faults.count; index++)
        if (!watch->have_struck[index])
            list[idle.count++] = watch->faults.list[index];
    return tutti_faults_describe("struck nothing: ", &idle, topology);
}
