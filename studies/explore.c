/* Shares the seeds out among threads, and gathers what they find in an order of its own. */
#include "base/memory.h"
#include "studies/explore_variant.h"

enum {
    AUDITED_ONE_IN = 20,
    FIRST_AUDITED_SEEDS = 32,
    SHRUNK_FAILURES_MAX = 16,
    PROGRESS_PERIOD_US = 100000,
    RUNS_IN_MEMORY = 3, /* the expected outputs, the proof and the run in hand */
};

typedef struct {
    uint64_t seeds, failures;
    GError *error; /* of the lowest setting that could not run */
    uint64_t error_setting;
} task_tally;

/* Seed S is of task S mod T, and of that task's setting S / T / TUTTI_SEEDS_A_SETTING. A turn is
 * one setting of one task. */
typedef struct {
    const tutti_explore_settings *settings;
    const GArray *targets;
    uint64_t first_seed, end_seed, end_turn;

    GMutex lock; /* of all that follows */
    GCond ended;
    uint64_t next_turn;
    uint32_t working;
    tutti_exploration *result;
    task_tally *tallies;
} search;

typedef struct {
    search *shared;
    uint32_t target;
    tutti_ground *ground;
    const char *subject;
    tutti_variant *variant;
    tutti_coverage coverage;
} turn;

static const tutti_target *target_of(const search *self, uint32_t index)
{
    return &g_array_index(self->targets, tutti_target, index);
}

static uint64_t turn_of(const search *self, uint64_t seed)
{
    const uint64_t tasks = self->targets->len;
    return seed / tasks / TUTTI_SEEDS_A_SETTING * tasks + seed % tasks;
}

static tutti_ground *ground_of(const search *self, uint64_t number, GError **error)
{
    const tutti_target *target = target_of(self, (uint32_t)(number % self->targets->len));
    tutti_latitude latitude = self->settings->latitude;
    if (number < self->targets->len && tutti_target_is_modest(target, latitude))
        latitude.fixed |= 1U << TUTTI_VARIES_RANKS | 1U << TUTTI_VARIES_SIZE;
    return tutti_ground_draw(target, latitude, 0, number, error);
}

static void count_seed(turn *self, const tutti_judgement *judgement)
{
    tutti_coverage *coverage = &self->coverage;
    const tutti_plan *plan = tutti_rig_plan(self->ground->rig);
    coverage->seeds++;
    coverage->failures += judgement->broken != NULL;
    coverage->with_data += plan->has_data || plan->protocol != NULL;
    coverage->breakdowns += judgement->broke_down;
    coverage->messages += judgement->messages;
    uint32_t counted = 0;
    for (uint32_t index = 0; index < self->variant->faults->len; index++) {
        const tutti_fault_kind kind = g_array_index(self->variant->faults, tutti_fault, index).kind;
        coverage->faults[kind].runs += (counted & 1U << kind) == 0;
        counted |= 1U << kind;
    }
}

static bool is_to_audit(const turn *self, uint64_t seed)
{
    const tutti_explore_settings *settings = self->shared->settings;
    return tutti_mix(seed) % AUDITED_ONE_IN == 0 ||
           (seed - settings->first_seed < FIRST_AUDITED_SEEDS &&
            tutti_target_is_modest(self->ground->target, settings->latitude));
}

static bool run_seed(turn *self, uint64_t seed, GError **error)
{
    search *shared = self->shared;
    const bool is_audited = is_to_audit(self, seed);
    tutti_ground_vary(self->ground, shared->settings->latitude, seed, self->variant);
    g_auto(tutti_judgement) judgement = {0};
    const tutti_take take = tutti_variant_take(self->variant, is_audited);
    if (!tutti_rig_run(self->ground->rig, &take, &judgement, error) ||
        (is_audited && *shared->settings->stop == 0 &&
         !tutti_ground_audit(self->ground, self->variant, &self->coverage, error)))
        return false;
    count_seed(self, &judgement);
    self->coverage.reruns += is_audited;
    if (judgement.broken == NULL)
        return true;
    g_mutex_lock(&shared->lock);
    tutti_exploration_add_failure(
        shared->result, (tutti_failure){self->subject, judgement.broken, 1, seed, self->target,
                                        self->ground->setting.ranks, self->variant->faults->len,
                                        .how = g_steal_pointer(&judgement.how)});
    g_mutex_unlock(&shared->lock);
    return true;
}

static bool prepare_turn(turn *self, uint64_t number, GError **error)
{
    self->ground = ground_of(self->shared, number, error);
    if (self->ground == NULL)
        return false;
    const tutti_plan *plan = tutti_rig_plan(self->ground->rig);
    self->subject = tutti_ground_subject(self->ground);
    self->coverage.ranks_min = self->coverage.ranks_max = plan->ranks;
    if (plan->task.kind == TUTTI_TASK_COLLECTIVE)
        self->coverage.bytes_max =
            tutti_shape_size(&plan->shape) * tutti_type_bytes(plan->reduction.type);
    return true;
}

static bool run_turn(turn *self, uint64_t number, GError **error)
{
    const search *shared = self->shared;
    const uint64_t tasks = shared->targets->len;
    for (uint64_t index = 0; index < TUTTI_SEEDS_A_SETTING && *shared->settings->stop == 0;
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

static void add_turn(search *self, const turn *done, uint64_t number, GError **error)
{
    task_tally *tally = &self->tallies[done->target];
    tally->seeds += done->coverage.seeds;
    tally->failures += done->coverage.failures;
    if (*error != NULL && (tally->error == NULL || number < tally->error_setting)) {
        g_clear_error(&tally->error);
        tally->error = g_steal_pointer(error);
        tally->error_setting = number;
    }
    tutti_coverage_add(&self->result->coverage, &done->coverage);
    if (done->coverage.seeds > 0)
        tutti_exploration_count_subject(self->result, done->subject, done->coverage.seeds);
}

static void *work(void *data)
{
    search *self = data;
    g_auto(tutti_variant) variant = {.faults = g_array_new(FALSE, FALSE, sizeof(tutti_fault))};
    g_mutex_lock(&self->lock);
    while (self->next_turn < self->end_turn && *self->settings->stop == 0) {
        const uint64_t number = self->next_turn++;
        g_mutex_unlock(&self->lock);
        turn own = {self, (uint32_t)(number % self->targets->len), .variant = &variant};
        g_autoptr(GError) error = NULL;
        run_turn(&own, number, &error);
        g_clear_pointer(&own.ground, tutti_ground_free);
        g_mutex_lock(&self->lock);
        add_turn(self, &own, number, &error);
    }
    self->working--;
    g_cond_signal(&self->ended);
    g_mutex_unlock(&self->lock);
    return NULL;
}

static uint32_t count_jobs(const search *self)
{
    uint64_t bytes = 1;
    for (uint32_t index = 0; index < self->targets->len; index++)
        bytes = MAX(bytes, target_of(self, index)->bytes);
    const uint64_t fitting = tutti_memory_available() / RUNS_IN_MEMORY / bytes;
    return (uint32_t)CLAMP(MIN(fitting, self->end_turn - self->next_turn), 1, self->settings->jobs);
}

static void run_threads(search *self)
{
    const tutti_explore_settings *settings = self->settings;
    const int64_t start_us = g_get_monotonic_time();
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    self->result->jobs = self->working = count_jobs(self);
    for (uint32_t job = 0; job < self->result->jobs; job++)
        g_ptr_array_add(threads, g_thread_new("explore", work, self));

    for (bool is_over = false; !is_over;) {
        g_mutex_lock(&self->lock);
        if (self->working > 0)
            g_cond_wait_until(&self->ended, &self->lock,
                              g_get_monotonic_time() + PROGRESS_PERIOD_US);
        const tutti_coverage done = self->result->coverage;
        is_over = self->working == 0;
        g_mutex_unlock(&self->lock);
        settings->on_progress(done.seeds, self->result->wanted_seeds, done.failures,
                              settings->data);
    }
    for (uint32_t job = 0; job < threads->len; job++)
        g_thread_join(threads->pdata[job]);
    self->result->seconds = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
}

static void shrink_and_save(const search *self, tutti_failure *failure)
{
    const tutti_explore_settings *settings = self->settings;
    g_autoptr(GError) error = NULL;
    g_autoptr(tutti_ground) ground = ground_of(self, turn_of(self, failure->seed), &error);
    if (ground == NULL) {
        failure->unsaved = g_strdup(error->message);
        return;
    }
    g_auto(tutti_variant) variant = {.faults = g_array_new(FALSE, FALSE, sizeof(tutti_fault))};
    tutti_ground_vary(ground, settings->latitude, failure->seed, &variant);
    g_clear_pointer(&ground, tutti_ground_free);
    settings->on_shrink(failure, settings->data);
    const tutti_target *target = target_of(self, failure->target);
    g_autoptr(tutti_topology) star = tutti_topology_star((uint32_t)target->scenario->ranks);
    tutti_shrink(target, settings, failure->broken, star, &variant);
    if (!tutti_failure_save(target, &variant, settings->folder, failure, &error))
        failure->unsaved = g_strdup(error->message);
}

static void judge_task(const search *self, uint32_t index)
{
    const tutti_target *target = target_of(self, index);
    task_tally *tally = &self->tallies[index];
    tutti_verdict *verdict = tutti_verdict_new(target->title, target->scenario->path);
    g_ptr_array_add(self->result->verdicts, verdict);
    verdict->is_skipped = tally->seeds == 0 && tally->error == NULL;
    self->result->unseeded_tasks += verdict->is_skipped;
    if (tally->error != NULL)
        tutti_verdict_fail(verdict, TUTTI_ERROR_INPUT, target->task.location, "%s",
                           tally->error->message);
    g_clear_error(&tally->error);
    if (tally->failures > 0)
        tutti_verdict_fail(verdict, TUTTI_ERROR_FAILED, target->task.location,
                           "%s: %" PRIu64 " of %" PRIu64 " seeds fail", target->title,
                           tally->failures, tally->seeds);
}

static void search_targets(search *self)
{
    const uint32_t tasks = self->targets->len;
    self->next_turn = turn_of(self, self->first_seed) / tasks * tasks;
    self->end_turn = (turn_of(self, self->end_seed) / tasks + 1) * tasks;
    g_mutex_init(&self->lock);
    g_cond_init(&self->ended);
    run_threads(self);
    g_cond_clear(&self->ended);
    g_mutex_clear(&self->lock);

    for (uint32_t index = 0; index < self->result->failures->len; index++) {
        tutti_failure *failure = tutti_exploration_failure(self->result, index);
        if (index < SHRUNK_FAILURES_MAX)
            shrink_and_save(self, failure);
        else
            failure->unsaved = g_strdup_printf("only the first %d kinds are", SHRUNK_FAILURES_MAX);
    }
    for (uint32_t index = 0; index < tasks; index++)
        judge_task(self, index);
}

static uint64_t start_of_shard(const tutti_explore_settings *settings, uint64_t shard)
{
    return settings->first_seed +
           (uint64_t)((unsigned __int128)settings->seeds * shard / settings->shards);
}

tutti_exploration *tutti_explore(const char *const *paths, const tutti_explore_settings *settings)
{
    tutti_exploration *result = tutti_exploration_new();
    g_auto(tutti_targets) targets = tutti_targets_load(paths, settings, result->verdicts);
    g_autofree task_tally *tallies = g_new0(task_tally, targets.list->len);
    search self = {settings,
                   targets.list,
                   start_of_shard(settings, settings->shard),
                   start_of_shard(settings, settings->shard + 1),
                   .result = result,
                   .tallies = tallies};
    result->first_seed = self.first_seed;
    result->wanted_seeds = self.end_seed - self.first_seed;
    result->tasks = targets.list->len;
    if (result->tasks > 0)
        search_targets(&self);
    return result;
}
