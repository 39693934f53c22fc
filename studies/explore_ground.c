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

/* A letter's length stands for its kind, which only its protocol knows. The last sample takes the
 * sorts that find no room. */
static tutti_moments *moments_like(tutti_ground *ground, const tutti_happening *happening)
{
    uint64_t sort = happening->kind;
    if (happening->kind == TUTTI_HAPPENING_NOTED)
        sort |= (uint64_t)happening->note->kind << 8;
    else if (happening->kind == TUTTI_HAPPENING_SENT)
        sort |= (uint64_t)happening->letter->length << 8;
    uint32_t index = 0;
    while (index < MIN(ground->moment_sorts, TUTTI_MOMENT_SORTS_MAX - 1) &&
           ground->moments[index].sort != sort)
        index++;
    ground->moment_sorts = MAX(ground->moment_sorts, index + 1);
    ground->moments[index].sort = sort;
    return &ground->moments[index];
}

/* Keeps an even sample (Vitter's algorithm R). */
static bool sample_moment(tutti_observer *observer, const tutti_happening *happening)
{
    tutti_ground *ground = (tutti_ground *)observer;
    const tutti_happening_kind kind = happening->kind;
    if (kind != TUTTI_HAPPENING_SENT && kind != TUTTI_HAPPENING_NOTED &&
        kind != TUTTI_HAPPENING_MOVED && kind != TUTTI_HAPPENING_FINISHED)
        return true;
    tutti_moments *moments = moments_like(ground, happening);
    const uint64_t seen = moments->seen++;
    const uint64_t place = seen < TUTTI_MOMENTS_A_SORT ? seen : tutti_mix(seen) % (seen + 1);
    if (place < TUTTI_MOMENTS_A_SORT)
        moments->kept[place] = moment_of(happening);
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

tutti_moment tutti_ground_moment(const tutti_ground *ground, tutti_random *random)
{
    const uint32_t ranks = ground->setting.ranks;
    tutti_moment moment = {0};
    if (ground->moment_sorts > 0 && tutti_one_in(random, 2)) {
        const tutti_moments *alike =
            &ground->moments[tutti_random_below(random, ground->moment_sorts)];
        moment = alike->kept[tutti_random_below(random, MIN(alike->seen, TUTTI_MOMENTS_A_SORT))];
        moment.at_ps += tutti_random_below(random, 2);
    } else {
        moment.rank = moment.peer = (uint32_t)tutti_random_below(random, ranks);
        if (!tutti_one_in(random, 8))
            moment.at_ps = tutti_random_below(random, tutti_rig_time_ps(ground->rig));
    }
    if (moment.peer == moment.rank)
        moment.peer = (moment.rank + 1 + (uint32_t)tutti_random_below(random, ranks - 1)) % ranks;
    return moment;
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
