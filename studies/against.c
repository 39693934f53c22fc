#include "studies/against.h"

#include "base/order.h"
#include "base/random.h"
#include "ref/collectives/builder.h"
#include "reports/verdicts.h"
#include "run/orders.h"

/* Where all ranks must end alike: whether they do, and else one that is not with the most. */
static void append_agreement(GString *text, const tutti_dumps *dumps)
{
    const uint32_t ranks = dumps->plan->ranks;
    if (!tutti_op_traits_of(dumps->plan->shape.op)->same_everywhere || ranks == 1)
        return;
    const tutti_dissent dissent = tutti_find_dissent(dumps->digests, ranks);
    if (dissent.odd == ranks)
        g_string_append(text, "\n  The ranks agree with each other.");
    else
        g_string_append_printf(
            text, "\n  The ranks do not agree with each other: rank %u differs from rank %u.",
            dissent.odd, dissent.usual);
}

static void append_names(GString *text, const GPtrArray *names)
{
    for (uint32_t index = 0; index < names->len; index++)
        g_string_append_printf(text, "%s%s", index == 0 ? "" : ", ",
                               (const char *)names->pdata[index]);
}

static void append_advice(GString *text, const tutti_order_search *search)
{
    g_autofree char *closest = tutti_choices_text(&search->closest);
    g_string_append_printf(text, "\n  Those figures are for the fold order of %s", closest);
    if (search->tried->len > 1) {
        g_string_append(text, ", the closest of: ");
        append_names(text, search->tried);
    }
    g_string_append(
        text, ".\n  A program that folds in another order rounds differently, unless the inputs "
              "are those of --values exact (values=\"exact\").");
}

static void fail(const tutti_dumps *dumps, const tutti_order_search *search, const char *folder,
                 tutti_verdict *verdict)
{
    const tutti_task *task = &dumps->plan->task;
    const tutti_mismatch *mismatch = &search->mismatch;
    g_autoptr(GString) notes = g_string_new(NULL);
    append_agreement(notes, dumps);
    if (tutti_order_matters(dumps->plan))
        append_advice(notes, search);
    tutti_verdict_fail(verdict, TUTTI_ERROR_FAILED, task->location,
                       "%s: mismatch at rank %u, element %" PRIu64
                       ": the reference has %s, %s has %s (%" PRIu64 " wrong in all)%s",
                       tutti_task_title(task), mismatch->rank, mismatch->difference.first,
                       mismatch->difference.expected, folder, mismatch->difference.actual,
                       mismatch->elements, notes->str);
}

/* Null unless the order matters and one gives the bits. */
static char *describe_match(const tutti_plan *plan, const tutti_order_search *search)
{
    if (!tutti_order_matters(plan) || search->matched->len == 0)
        return NULL;
    if (search->tried->len > 1 && search->matched->len == search->tried->len)
        return g_strdup("in every known order");
    GString *text = g_string_new("in the order of ");
    append_names(text, search->matched);
    return g_string_free(text, FALSE);
}

static tutti_outcome outcome_of(const tutti_dumps *dumps, const tutti_order_search *search)
{
    const tutti_plan *plan = dumps->plan;
    tutti_outcome outcome = {
        .task = plan->task,
        .bytes = tutti_shape_size(&plan->shape) * tutti_type_bytes(plan->reduction.type),
        .ranks = plan->ranks,
        .by_rank = g_new0(tutti_rank_outcome, plan->ranks),
        .has_data = true,
        .wrong = search->mismatch.elements,
        .summary = describe_match(plan, search),
    };
    const bool suits_any = !tutti_order_matters(plan) ||
                           (search->tried->len > 1 && search->matched->len == search->tried->len);
    outcome.task.choices = suits_any ? (tutti_choices){"any algorithm", 1} : search->closest;
    outcome.task.not_tried = NULL;
    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        outcome.by_rank[rank].digest = dumps->digests[rank];
        outcome.digest = tutti_mix_in(outcome.digest, dumps->digests[rank]);
    }
    return outcome;
}

static bool judge_task(const tutti_scenario *scenario, uint32_t index, const char *folder,
                       tutti_verdict *verdict, GError **error)
{
    /* No rank runs, so the memory of all of them together is no limit. */
    tutti_task task = *tutti_scenario_task(scenario, index);
    task.data = TUTTI_DATA_NONE;
    g_autoptr(tutti_plan) plan = tutti_plan_new(scenario, &task, false, error);
    if (plan == NULL)
        return false;
    if (plan->shape.algorithm->is_library)
        return tutti_refuse(
            error,
            "NCCL's order cannot be found from dumps; name no algorithm, and use --values exact");

    g_autoptr(tutti_dumps) dumps = tutti_dumps_open(plan, folder, error);
    g_auto(tutti_order_search) search = {0};
    if (dumps == NULL || !tutti_search_orders(dumps, &task, &search, error))
        return false;
    tutti_outcome outcome = outcome_of(dumps, &search);
    outcome.task_index = index;
    outcome.against = g_intern_string(folder);
    g_array_append_val(verdict->outcomes, outcome);
    if (outcome.wrong > 0)
        fail(dumps, &search, folder, verdict);
    return true;
}

static bool judge_tasks(tutti_scenario *scenario, const char *folder, tutti_verdict *verdict,
                        GError **error)
{
    /* A fault is for a backend to plant. */
    scenario->inject = NULL;
    if (!tutti_scenario_settle(scenario, error) || !tutti_prove_check_ranks(scenario->ranks, error))
        return false;
    verdict->ranks = (uint32_t)scenario->ranks;
    verdict->topology = g_utf8_make_valid(scenario->topology->name, -1);
    for (uint32_t index = 0; index < scenario->tasks->len; index++) {
        const tutti_task *task = tutti_scenario_task(scenario, index);
        g_autofree char *own_folder = tutti_task_folder(scenario, index, folder);
        if (task->kind != TUTTI_TASK_COLLECTIVE || task->op == TUTTI_BARRIER ||
            judge_task(scenario, index, own_folder, verdict, error))
            continue;
        tutti_task_blame(scenario, task, error);
        return false;
    }
    return verdict->outcomes->len > 0 ||
           tutti_refuse(error, "%s: no collective has an output to compare", verdict->title);
}

tutti_verdict *tutti_against(tutti_scenario *scenario, const char *folder)
{
    const int64_t start_us = g_get_monotonic_time();
    g_autofree char *title = tutti_scenario_title(scenario);
    tutti_verdict *verdict = tutti_verdict_new(title, scenario->path);
    verdict->case_label = scenario->case_label;
    verdict->is_skipped = scenario->is_sim_only;
    g_autoptr(GError) error = NULL;
    if (!verdict->is_skipped && !judge_tasks(scenario, folder, verdict, &error))
        tutti_verdict_add_error(verdict, error);
    verdict->seconds = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    return verdict;
}
