/* Shrinks a failure by edits that keep its broken promise. Timing is brittle, so edits alone often
 * stop short; it then searches afresh among fewer ranks, and edits what it finds there. */
#include "studies/explore_variant.h"

enum {
    /* Effort counts messages, so that the outcome depends on no machine. */
    EFFORT_MAX = 20000000,
    EFFORT_A_RUN = 16,
    BYTES_AN_EFFORT = 1024,

    ORDERS_TRIED = 3,
    SEEDS_A_SEARCH = 4096,
    SEEDS_A_SEARCH_OF_TWO = 256, /* most failures need more ranks, so this is mostly in vain */
    FINDS_A_SEARCH = 4,
    FEW_FAULTS = 2,
};

typedef struct {
    const tutti_target *target;
    const tutti_explore_settings *settings;
    const char *broken;
    uint64_t effort;
} shrinker;

static bool may_go_on(const shrinker *self)
{
    return self->effort < EFFORT_MAX && *self->settings->stop == 0;
}

static bool fails(shrinker *self, tutti_ground *ground, const tutti_variant *variant)
{
    const tutti_plan *plan = tutti_rig_plan(ground->rig);
    const bool twice = g_str_equal(self->broken, TUTTI_BROKEN_DETERMINISM);
    g_auto(tutti_judgement) judgement = {0};
    const tutti_take take = tutti_variant_take(variant, twice);
    const bool ran = tutti_rig_run(ground->rig, &take, &judgement, NULL);
    self->effort += EFFORT_A_RUN + judgement.messages;
    if (plan->task.kind == TUTTI_TASK_COLLECTIVE && plan->has_data)
        self->effort += tutti_shape_size(&plan->shape) * plan->ranks / BYTES_AN_EFFORT;
    return ran && g_strcmp0(judgement.broken, self->broken) == 0;
}

/* Makes the faults what a reader makes of them on the variant's topology, if it takes them. */
static bool reread_faults(tutti_variant *variant, const tutti_topology *drawn_on)
{
    for (uint32_t index = 0; index < variant->faults->len; index++) {
        tutti_fault *fault = &g_array_index(variant->faults, tutti_fault, index);
        tutti_fault_name(fault, drawn_on);
        if (!tutti_fault_resolve(fault, variant->setting.topology, variant->setting.ranks, NULL))
            return false;
    }
    return true;
}

/* Takes the candidate in place of the best if it fails, with its own order or a few others. */
static bool take_if_failing(shrinker *self, tutti_variant *candidate, tutti_variant *best)
{
    g_autoptr(tutti_ground) ground = reread_faults(candidate, best->setting.topology)
                                         ? tutti_ground_new(self->target, &candidate->setting, NULL)
                                         : NULL;
    if (ground == NULL)
        return false;
    if (tutti_rig_is_flawed(ground->rig)) {
        candidate->order = 0;
        g_array_set_size(candidate->faults, 0);
    }
    const uint32_t orders = candidate->order == best->order && best->order != 0 ? ORDERS_TRIED : 1;
    for (uint32_t tried = 1; !fails(self, ground, candidate); candidate->order = tried++)
        if (tried == orders)
            return false;
    tutti_variant_clear(best);
    *best = tutti_variant_copy(candidate);
    return true;
}

static bool apply_edit(shrinker *self, tutti_edit edit, tutti_variant *best)
{
    bool has_shrunk = false;
    for (uint32_t way = 0; may_go_on(self);) {
        g_auto(tutti_variant) candidate = tutti_variant_copy(best);
        const tutti_edit_result result = edit(&candidate, way, self->target->vital_ranks);
        if (result == TUTTI_EDIT_NO_MORE)
            break;
        if (result == TUTTI_EDIT_MADE && take_if_failing(self, &candidate, best))
            has_shrunk = true;
        else
            way++;
    }
    return has_shrunk;
}

static void apply_edits(shrinker *self, tutti_variant *best)
{
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        for (const tutti_edit *edit = tutti_edits; *edit != NULL; edit++)
            has_shrunk |= apply_edit(self, *edit, best);
    }
}

static bool is_smaller(const tutti_variant *variant, const tutti_variant *other)
{
    return variant->setting.ranks != other->setting.ranks
               ? variant->setting.ranks < other->setting.ranks
               : variant->faults->len < other->faults->len;
}

/* Among variants of so many ranks, with the best's algorithm. */
static void search(shrinker *self, uint32_t ranks, tutti_variant *best)
{
    tutti_target target = *self->target;
    target.task.choices.algorithm = best->setting.task.choices.algorithm;
    target.task.root = 0;
    const tutti_latitude latitude = {0, self->settings->latitude.kinds};
    const uint64_t seeds = ranks <= 2 ? SEEDS_A_SEARCH_OF_TWO : SEEDS_A_SEARCH;
    g_autoptr(tutti_ground) ground = NULL;
    g_auto(tutti_variant) found = tutti_variant_copy(best);
    for (uint64_t seed = 0, finds = 0; seed < seeds && finds < FINDS_A_SEARCH; seed++) {
        if (!may_go_on(self) || (best->setting.ranks <= ranks && best->faults->len <= FEW_FAULTS))
            return;
        if (seed % TUTTI_SEEDS_A_SETTING == 0) {
            g_clear_pointer(&ground, tutti_ground_free);
            ground = tutti_ground_draw(&target, latitude, ranks, seed, NULL);
        }
        if (ground == NULL)
            return;
        tutti_ground_vary(ground, latitude, seed, &found);
        if (!fails(self, ground, &found))
            continue;
        finds++;
        apply_edits(self, &found);
        if (is_smaller(&found, best)) {
            tutti_variant_clear(best);
            *best = tutti_variant_copy(&found);
        }
    }
}

void tutti_shrink(const tutti_target *target, const tutti_explore_settings *settings,
                  const char *broken, const tutti_topology *star, tutti_variant *variant)
{
    shrinker self = {target, settings, broken};
    apply_edits(&self, variant);
    for (uint32_t ranks = 2; ranks <= variant->setting.ranks; ranks += ranks / 2)
        search(&self, ranks, variant);

    g_auto(tutti_variant) plain = tutti_variant_copy(variant);
    plain.setting.topology = star;
    if (target->topology != NULL && may_go_on(&self) && take_if_failing(&self, &plain, variant))
        apply_edits(&self, variant);
}
