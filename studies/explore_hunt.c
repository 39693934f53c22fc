/* Runs a search's seeds, and gathers what they find in an order of its own. */
#include "studies/explore_hunt.h"
#include "model/fault_watch.h"

enum {
    RERUN_ONE_IN = 20,
    FIRST_RERUN_SEEDS = 32,
};

typedef struct {
    tutti_hunt *shared;
    uint32_t target;
    tutti_ground *ground;
    const char *subject;
    tutti_variant *variant;
    tutti_coverage coverage;
} turn;

static void hunt_clear(void *data)
{
    tutti_hunt *self = data;
    for (uint32_t index = 0; index < self->targets.list->len; index++)
        g_clear_error(&self->tallies[index].error);
    g_free(self->tallies);
    tutti_targets_clear(&self->targets);
    g_cond_clear(&self->ended);
    g_mutex_clear(&self->lock);
}

void tutti_hunt_release(tutti_hunt *self)
{
    g_atomic_rc_box_release_full(self, hunt_clear);
}

tutti_ground *tutti_hunt_ground(const tutti_hunt *self, uint64_t number, GError **error)
{
    const tutti_target *target =
        tutti_hunt_target(self, (uint32_t)(number % self->targets.list->len));
    tutti_latitude latitude = self->settings.latitude;
    if (number < self->targets.list->len && tutti_target_is_modest(target, latitude))
        latitude.fixed |=
            1U << TUTTI_VARIES_RANKS | 1U << TUTTI_VARIES_SIZE | 1U << TUTTI_VARIES_TIMING;
    return tutti_ground_draw(target, latitude, 0, number, error);
}

static void count_seed(turn *self, const tutti_judgement *judgement, const tutti_fault_watch *watch)
{
    tutti_coverage *coverage = &self->coverage;
    const tutti_plan *plan = tutti_rig_plan(self->ground->rig);
    coverage->seeds++;
    coverage->ranks_min = coverage->ranks_max = plan->ranks;
    if (plan->task.kind == TUTTI_TASK_COLLECTIVE)
        coverage->bytes_max =
            tutti_shape_size(&plan->shape) * tutti_type_bytes(plan->reduction.type);
    coverage->failures += judgement->broken != NULL;
    coverage->with_data += plan->has_data || plan->protocol != NULL;
    coverage->breakdowns += judgement->broke_down;
    coverage->messages += judgement->messages;
    uint32_t had = 0, struck = 0;
    for (uint32_t index = 0; index < watch->faults.count; index++) {
        had |= 1U << watch->faults.list[index].kind;
        struck |= (uint32_t)watch->have_struck[index] << watch->faults.list[index].kind;
    }
    for (tutti_fault_kind kind = 0; kind < TUTTI_FAULT_KIND_COUNT; kind++) {
        coverage->faults[kind].runs += had >> kind & 1;
        coverage->faults[kind].struck += struck >> kind & 1;
    }
}

/* Under the lock. */
static void add_coverage(tutti_hunt *self, turn *from)
{
    const tutti_coverage part = from->coverage;
    from->coverage = (tutti_coverage){0};
    if (self->result == NULL || part.seeds == 0)
        return;
    self->tallies[from->target].seeds += part.seeds;
    self->tallies[from->target].failures += part.failures;
    tutti_coverage_add(&self->result->coverage, &part);
    tutti_exploration_count_subject(self->result, from->subject, part.seeds);
}

static bool is_to_rerun(const turn *self, uint64_t seed)
{
    const tutti_explore_settings *settings = &self->shared->settings;
    return tutti_mix(seed) % RERUN_ONE_IN == 0 ||
           (seed - settings->first_seed < FIRST_RERUN_SEEDS &&
            tutti_target_is_modest(self->ground->target, settings->latitude));
}

static bool run_seed(turn *self, uint64_t seed, GError **error)
{
    tutti_hunt *shared = self->shared;
    tutti_ground_vary(self->ground, shared->settings.latitude, seed, self->variant);
    g_auto(tutti_judgement) judgement = {0};
    tutti_take take = tutti_variant_take(self->variant, is_to_rerun(self, seed));
    g_auto(tutti_fault_watch) watch = tutti_fault_watch_start(&take.faults);
    take.faults = watch.faults;
    if (!tutti_rig_run(self->ground->rig, &take, &judgement, error))
        return false;
    count_seed(self, &judgement, &watch);
    self->coverage.reruns += take.is_run_twice;
    if (judgement.broken == NULL)
        return true;
    g_mutex_lock(&shared->lock);
    add_coverage(shared, self);
    if (shared->result != NULL)
        tutti_exploration_add_failure(
            shared->result, (tutti_failure){self->subject, judgement.broken, 1, seed, self->target,
                                            self->ground->setting.ranks, self->variant->faults->len,
                                            .how = g_steal_pointer(&judgement.how)});
    g_mutex_unlock(&shared->lock);
    return true;
}

static bool prepare_turn(turn *self, uint64_t number, GError **error)
{
    self->ground = tutti_hunt_ground(self->shared, number, error);
    if (self->ground != NULL)
        self->subject = tutti_ground_subject(self->ground);
    return self->ground != NULL;
}

static bool run_turn(turn *self, uint64_t number, GError **error)
{
    const tutti_hunt *shared = self->shared;
    const uint64_t tasks = shared->targets.list->len;
    for (uint64_t index = 0; index < TUTTI_SEEDS_A_SETTING && *shared->settings.stop == 0;
         index++) {
        const uint64_t seed =
            (number / tasks * TUTTI_SEEDS_A_SETTING + index) * tasks + self->target;
        if (seed < shared->first_seed || seed >= shared->end_seed)
            continue;
        if ((self->ground == NULL && !prepare_turn(self, number, error)) ||
            !run_seed(self, seed, error))
            return false;
    }
    return true;
}

static void add_turn(tutti_hunt *self, turn *done, uint64_t number, GError **error)
{
    add_coverage(self, done);
    tutti_task_tally *tally = &self->tallies[done->target];
    if (self->result != NULL && *error != NULL &&
        (tally->error == NULL || number < tally->error_setting)) {
        g_clear_error(&tally->error);
        tally->error = g_steal_pointer(error);
        tally->error_setting = number;
    }
}

void *tutti_hunt_work(void *data)
{
    tutti_hunt *self = data;
    g_auto(tutti_variant) variant = {.faults = g_array_new(FALSE, FALSE, sizeof(tutti_fault))};
    g_mutex_lock(&self->lock);
    while (self->next_turn < self->end_turn && *self->settings.stop == 0) {
        const uint64_t number = self->next_turn++;
        g_mutex_unlock(&self->lock);
        turn own = {self, (uint32_t)(number % self->targets.list->len), .variant = &variant};
        g_autoptr(GError) error = NULL;
        run_turn(&own, number, &error);
        g_clear_pointer(&own.ground, tutti_ground_free);
        g_mutex_lock(&self->lock);
        add_turn(self, &own, number, &error);
    }
    self->working--;
    g_cond_signal(&self->ended);
    g_mutex_unlock(&self->lock);
    tutti_hunt_release(self);
    return NULL;
}
