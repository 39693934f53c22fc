/* A setting that is ready to run, and the runs of its seeds. */
#include "studies/explore_variant.h"

enum {
    DRAWS_MAX = 24, /* of settings that cannot be planned, before the ranks are left as written */
};

tutti_variant tutti_variant_copy(const tutti_variant *variant)
{
    return (tutti_variant){variant->setting, variant->order, g_array_copy(variant->faults)};
}

void tutti_variant_clear(tutti_variant *variant)
{
    g_clear_pointer(&variant->faults, g_array_unref);
}

static tutti_moment moment_of(const tutti_happening *happening)
{
    const uint32_t rank = happening->rank;
    const uint32_t peer = happening->letter == NULL ? rank : happening->letter->peer;
    return happening->kind == TUTTI_HAPPENING_MOVED ? (tutti_moment){happening->at_ps, peer, rank}
                                                    : (tutti_moment){happening->at_ps, rank, peer};
}

/* Keeps an even sample (Vitter's algorithm R). */
static bool sample_moment(tutti_observer *observer, const tutti_happening *happening)
{
    tutti_ground *ground = (tutti_ground *)observer;
    const tutti_happening_kind kind = happening->kind;
    if (kind != TUTTI_HAPPENING_SENT && kind != TUTTI_HAPPENING_NOTED &&
        kind != TUTTI_HAPPENING_MOVED && kind != TUTTI_HAPPENING_FINISHED)
        return true;
    const uint64_t seen = ground->moments_seen++;
    const uint64_t place = seen < TUTTI_MOMENTS_MAX ? seen : tutti_mix(seen) % (seen + 1);
    if (place < TUTTI_MOMENTS_MAX)
        ground->moments[place] = moment_of(happening);
    return true;
}

tutti_ground *tutti_ground_new(const tutti_target *target, const tutti_setting *setting,
                               GError **error)
{
    tutti_scenario scenario = *target->scenario;
    scenario.ranks = setting->ranks;
    scenario.seed = setting->seed;
    scenario.topology = (tutti_topology *)setting->topology;

    g_autofree tutti_ground *ground = g_new(tutti_ground, 1);
    *ground = (tutti_ground){{sample_moment}, target, *setting};
    ground->rig = tutti_rig_new(&scenario, &setting->task, &ground->observer, error);
    if (ground->rig == NULL)
        return NULL;
    ground->setting.task.choices.algorithm = tutti_rig_plan(ground->rig)->task.choices.algorithm;
    return g_steal_pointer(&ground);
}

tutti_ground *tutti_ground_draw(const tutti_target *target, tutti_latitude latitude, uint32_t ranks,
                                uint64_t number, GError **error)
{
    tutti_random random = tutti_random_start(number, TUTTI_STREAM_EXPLORER, 0);
    for (uint32_t draws = 1;; draws++) {
        if (draws > DRAWS_MAX / 2)
            latitude.fixed |= 1U << TUTTI_VARIES_RANKS;
        if (draws == DRAWS_MAX)
            latitude.fixed = UINT32_MAX;
        const tutti_setting setting = tutti_setting_draw(target, latitude, ranks, &random);
        tutti_ground *ground =
            tutti_ground_new(target, &setting, draws == DRAWS_MAX ? error : NULL);
        if (ground != NULL || draws == DRAWS_MAX)
            return ground;
    }
}

void tutti_ground_free(tutti_ground *ground)
{
    tutti_rig_free(ground->rig);
    g_free(ground);
}

const char *tutti_ground_subject(const tutti_ground *ground)
{
    const tutti_plan *plan = tutti_rig_plan(ground->rig);
    if (plan->protocol != NULL)
        return g_intern_string(plan->protocol->name);
    if (plan->task.kind != TUTTI_TASK_COLLECTIVE)
        return g_intern_string(tutti_task_elements[plan->task.kind]->name);
    g_autofree char *subject = g_strjoin(" ", tutti_choice_name(tutti_op_names, plan->task.op),
                                         plan->task.choices.algorithm, NULL);
    return g_intern_string(subject);
}

void tutti_ground_vary(const tutti_ground *ground, tutti_latitude latitude, uint64_t seed,
                       tutti_variant *variant)
{
    const tutti_target *target = ground->target;
    variant->setting = ground->setting;
    variant->order = 0;
    g_array_set_size(variant->faults, 0);
    if (tutti_rig_is_flawed(ground->rig))
        return;
    variant->order =
        tutti_varies(latitude, TUTTI_VARIES_ORDER) ? seed : tutti_scenario_order(target->scenario);
    if (tutti_faults_ranks(target->faults) <= ground->setting.ranks ||
        ground->setting.ranks == target->scenario->ranks)
        g_array_append_vals(variant->faults, target->faults->data, target->faults->len);
    tutti_random random = tutti_random_start(seed, TUTTI_STREAM_EXPLORER, 1);
    if (tutti_varies(latitude, TUTTI_VARIES_FAULTS))
        tutti_faults_draw(ground, latitude.kinds, &random, variant->faults);
}

/* A fingerprint of what the ranks do and when, which the order within an instant leaves alone. */
typedef struct {
    tutti_observer observer;
    uint64_t sum;
} deeds;

static bool add_deed(tutti_observer *observer, const tutti_happening *happening)
{
    const tutti_happening_kind kind = happening->kind;
    if (kind != TUTTI_HAPPENING_PAUSED && kind != TUTTI_HAPPENING_RESUMED)
        ((deeds *)observer)->sum += tutti_mix_in(
            happening->at_ps + (happening->letter != NULL && happening->letter->bytes != NULL &&
                                !tutti_letter_is_whole(happening->letter)),
            (uint64_t)happening->rank << 8 | kind);
    return true;
}

/* Ties are not shuffled, since a fault's own timers would change how they fall. */
static bool deeds_without(tutti_ground *ground, const tutti_variant *variant, tutti_fault_kind kind,
                          uint64_t *sum, GError **error)
{
    g_auto(tutti_variant) rest = tutti_variant_copy(variant);
    for (uint32_t index = rest.faults->len; index-- > 0;)
        if (g_array_index(rest.faults, tutti_fault, index).kind == kind)
            g_array_remove_index(rest.faults, index);
    deeds seen = {{add_deed}};
    g_auto(tutti_judgement) judgement = {0};
    const bool ran = tutti_rig_run(
        ground->rig, &(tutti_take){0, tutti_variant_take(&rest, false).faults, &seen.observer},
        &judgement, error);
    *sum = seen.sum;
    return ran;
}

bool tutti_ground_audit(tutti_ground *ground, const tutti_variant *variant,
                        tutti_coverage *coverage, GError **error)
{
    const uint32_t count = variant->faults->len;
    if (count == 0)
        return true;
    const tutti_fault_kind kind =
        g_array_index(variant->faults, tutti_fault, tutti_mix(variant->order) % count).kind;
    uint64_t with = 0, without = 0;
    if (!deeds_without(ground, variant, TUTTI_FAULT_UNNAMED, &with, error) ||
        !deeds_without(ground, variant, kind, &without, error))
        return false;
    coverage->faults[kind].audited++;
    coverage->faults[kind].struck += with != without;
    return true;
}
