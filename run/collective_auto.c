/* Finds the fastest of several plans, and simulates no more of them than it must. */
#include "run/collective.h"

#include "base/memory.h"
#include "ref/collectives/builder.h"
#include "sim/bound.h"

#define LANES_MAX (UINT64_C(1) << 22)
#define EFFORT_MAX (UINT64_C(1) << 29) /* a few seconds of the flow solver */

/* What is known of a plan's time, from the cheapest to find out. */
typedef enum {
    BOUND_FROM_A_FEW_RANKS,
    BOUND_FROM_ALL_RANKS,
    SIMULATED, /* or given up */
} knowledge;

typedef struct {
    uint64_t time_ps;
    knowledge known;
    bool was_too_costly;
} candidate;

static candidate bounded(const tutti_plan *plan, const tutti_shape *shape, knowledge known)
{
    const uint32_t stride = known == BOUND_FROM_ALL_RANKS ? 1 : shape->ranks / 3 + 1;
    return (candidate){tutti_sim_lower_bound_ps(plan->scenario->topology, shape,
                                                tutti_type_bytes(plan->reduction.type), stride),
                       known};
}

static bool simulate(const tutti_plan *plan, const tutti_shape *shape, uint64_t deadline_ps,
                     tutti_rehearsal *rehearsal, GError **error)
{
    const uint64_t lanes = tutti_cursor_lanes_of_all(shape);
    *rehearsal = (tutti_rehearsal){{.gave_up = true, .was_too_costly = true}};
    return lanes > LANES_MAX ||
           (tutti_memory_check(lanes * TUTTI_LANE_BYTES, plan->scenario->memory_bytes,
                               "; name an algorithm", error) &&
            tutti_rehearse(plan, shape, deadline_ps, EFFORT_MAX, rehearsal, error));
}

static uint32_t least(const candidate *candidates, uint32_t count)
{
    uint32_t found = 0;
    for (uint32_t index = 1; index < count; index++)
        if (candidates[index].time_ps < candidates[found].time_ps)
            found = index;
    return found;
}

static void list_not_tried(tutti_task *task, const tutti_shape *shapes, const candidate *candidates,
                           uint32_t count)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (uint32_t index = 0; index < count; index++)
        if (candidates[index].was_too_costly)
            g_string_append_printf(list, "%s%s", list->len > 0 ? ", " : "",
                                   shapes[index].algorithm->name);
    task->not_tried = list->len > 0 ? g_intern_string(list->str) : NULL;
}

/* Few algorithms keep the fixed order, and the one that is cheap to simulate may be twenty times as
 * slow. So there, one that is too costly to simulate counts with twice its bound. */
static candidate after_run(const tutti_plan *plan, candidate before, tutti_sim_result result)
{
    const bool is_guessed =
        plan->task.is_reproducible && result.was_too_costly && before.known == BOUND_FROM_ALL_RANKS;
    const uint64_t unknown_ps = is_guessed ? 2 * before.time_ps : UINT64_MAX;
    return (candidate){result.gave_up ? unknown_ps : result.time_ps, SIMULATED,
                       result.was_too_costly};
}

static bool keep_if_faster(tutti_plan *plan, tutti_rehearsal run)
{
    const tutti_rehearsal kept = plan->rehearsal;
    const bool is_faster =
        !run.result.gave_up && (kept.by_rank == NULL || run.result.time_ps < kept.result.time_ps);
    g_free(is_faster ? kept.by_rank : run.by_rank);
    plan->rehearsal = is_faster ? run : kept;
    return is_faster;
}

/* Learns more about whichever looks fastest, until it has been simulated or is the last left. */
bool tutti_collective_take_fastest(tutti_plan *plan, const tutti_shape *shapes, uint32_t count,
                                   GError **error)
{
    g_autofree candidate *candidates = g_new0(candidate, count);
    for (uint32_t index = 0; count > 1 && index < count; index++)
        candidates[index] = bounded(plan, &shapes[index], BOUND_FROM_A_FEW_RANKS);

    for (uint32_t left = count, rehearsed = count;;) {
        const uint32_t index = least(candidates, count);
        const tutti_shape *shape = &shapes[index];
        if (left == 1 || candidates[index].known == SIMULATED) {
            plan->shape = *shape;
            candidates[index].was_too_costly = false;
            list_not_tried(&plan->task, shapes, candidates, count);
            if (rehearsed != index)
                g_clear_pointer(&plan->rehearsal.by_rank, g_free);
            return true;
        }
        if (candidates[index].known == BOUND_FROM_A_FEW_RANKS &&
            tutti_cursor_lanes_of_all(shape) <= LANES_MAX) {
            candidates[index] = bounded(plan, shape, BOUND_FROM_ALL_RANKS);
            continue;
        }
        tutti_rehearsal run;
        if (!simulate(plan, shape, rehearsed == count ? 0 : plan->rehearsal.result.time_ps + 1,
                      &run, error))
            return false;
        candidates[index] = after_run(plan, candidates[index], run.result);
        left -= candidates[index].time_ps == UINT64_MAX;
        rehearsed = keep_if_faster(plan, run) ? index : rehearsed;
    }
}
