#include "run/injection.h"

#include "formats/injections.h"
#include "ref/collectives/builder.h"

#include <inttypes.h>
#include <signal.h>

#define ON(backend) (1U << TUTTI_BACKEND_##backend)

static const uint32_t backends_by_kind[] = {
    [TUTTI_INJECT_FLIP] = ON(SIM) | ON(TCP) | ON(CUDA) | ON(NCCL),
    [TUTTI_INJECT_COUNT] = ON(SIM) | ON(TCP) | ON(CUDA) | ON(NCCL),
    [TUTTI_INJECT_CORRUPT] = ON(SIM) | ON(TCP) | ON(CUDA) | ON(NCCL),
    [TUTTI_INJECT_SLOW] = ON(TCP) | ON(CUDA) | ON(NCCL),
    [TUTTI_INJECT_KILL] = ON(TCP) | ON(NCCL),
    [TUTTI_INJECT_STOP] = ON(TCP) | ON(NCCL),
};

/* The faults that do the same in the simulator. */
static const char *const stand_ins[G_N_ELEMENTS(backends_by_kind)] = {
    [TUTTI_INJECT_SLOW] = "kind=slow,rank=R,speed=10%",
    [TUTTI_INJECT_KILL] = "kind=crash,rank=R",
    [TUTTI_INJECT_STOP] = "kind=pause,rank=R",
};

bool tutti_injection_check(const tutti_injection *fault, tutti_backend_kind backend,
                           tutti_task_kind task, const tutti_shape *shape, GError **error)
{
    const char *name = tutti_choice_name(tutti_injection_names, fault->kind);
    if (tutti_kind_is_protocol(task))
        return tutti_refuse(error, "inject: '%s' cannot reach into a <%s>; give it a <fault>", name,
                            tutti_task_elements[task]->name);
    if (backend == TUTTI_BACKEND_SIM && stand_ins[fault->kind] != NULL)
        return tutti_refuse(error,
                            "inject: the sim backend cannot inject '%s'; tcp can, and the nearest "
                            "for run and bench is --fault %s",
                            name, stand_ins[fault->kind]);
    if ((backends_by_kind[fault->kind] & 1U << backend) == 0)
        return tutti_refuse(error, "inject: the %s backend cannot inject '%s'; tcp can",
                            tutti_choice_name(tutti_backend_names, backend), name);
    if (fault->kind == TUTTI_INJECT_FLIP || fault->kind == TUTTI_INJECT_COUNT)
        return true;
    if (task != TUTTI_TASK_COLLECTIVE)
        return tutti_refuse(error, "inject: '%s' is only for collectives", name);
    const bool acts_on_steps =
        fault->kind == TUTTI_INJECT_CORRUPT || fault->kind == TUTTI_INJECT_SLOW;
    if (acts_on_steps && shape->algorithm != NULL && shape->algorithm->is_library)
        return tutti_refuse(
            error, "inject: '%s' cannot reach into NCCL's own collective; give an --algorithm",
            name);
    const uint64_t highest = MAX(fault->ends[0], fault->ends[1]);
    if (fault->place == TUTTI_INJECT_AT_NETWORK && highest >= shape->groups->count)
        return tutti_refuse(error, "inject: there is no group %" PRIu64, highest);
    return true;
}

static bool is_on(const tutti_injection *fault, tutti_injection_kind kind, uint32_t rank)
{
    return fault->kind == kind && fault->ends[0] == rank;
}

bool tutti_injections_miscount(const tutti_injections *faults, uint32_t rank)
{
    for (uint32_t index = 0; index < faults->count; index++)
        if (is_on(&faults->list[index], TUTTI_INJECT_COUNT, rank))
            return true;
    return false;
}

bool tutti_injections_flip_output(const tutti_injections *faults, uint32_t rank, GBytes *output,
                                  uint32_t element_bytes, GError **error)
{
    size_t length = 0;
    uint8_t *bytes = output == NULL ? NULL : (uint8_t *)g_bytes_get_data(output, &length);
    for (uint32_t index = 0; index < faults->count; index++) {
        const tutti_injection *fault = &faults->list[index];
        if (!is_on(fault, TUTTI_INJECT_FLIP, rank))
            continue;
        if (bytes == NULL || fault->element >= length / element_bytes ||
            fault->bit / 8 >= element_bytes)
            return tutti_refuse(error, "inject: rank %u's output has %zu elements of %u bits", rank,
                                length / element_bytes, 8 * element_bytes);
        bytes[fault->element * element_bytes + fault->bit / 8] ^= 1U << fault->bit % 8;
    }
    return true;
}

void tutti_injections_halt(const tutti_call *call)
{
    for (uint32_t index = 0; call->injections != NULL && index < call->injections->count; index++) {
        const tutti_injection *fault = &call->injections->list[index];
        const bool kills = is_on(fault, TUTTI_INJECT_KILL, call->rank);
        if ((kills || is_on(fault, TUTTI_INJECT_STOP, call->rank)) &&
            tutti_injection_strikes(fault, &call->shape, call->reduction))
            raise(kills ? SIGKILL : SIGSTOP);
    }
}
