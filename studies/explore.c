/* Starts the threads of a search, waits for them, and has what they find shrunk and judged. */
#include "base/memory.h"
#include "studies/explore_hunt.h"

enum {
    SHRUNK_FAILURES_MAX = 16,
    PROGRESS_PERIOD_US = 100000,
    PERIODS_TO_STOP = 5, /* after which the runs in hand are no longer waited for */
    RUNS_IN_MEMORY = 3,  /* the expected outputs, the proof and the run in hand */
};

static uint64_t turn_of(const tutti_hunt *self, uint64_t seed)
{
    const uint64_t tasks = self->targets.list->len;
    return seed / tasks / TUTTI_SEEDS_A_SETTING * tasks + seed % tasks;
}

static uint32_t count_jobs(const tutti_hunt *self)
{
    uint64_t bytes = 1;
    for (uint32_t index = 0; index < self->targets.list->len; index++)
        bytes = MAX(bytes, tutti_hunt_target(self, index)->bytes);
    const uint64_t fitting = tutti_memory_available() / RUNS_IN_MEMORY / bytes;
    return (uint32_t)CLAMP(MIN(fitting, self->end_turn - self->next_turn), 1, self->settings.jobs);
}

/* Returns whether every thread has ended. */
static bool await_threads(tutti_hunt *self)
{
    const tutti_explore_settings *settings = &self->settings;
    bool have_ended = false;
    for (uint32_t periods = 0; !have_ended && periods < PERIODS_TO_STOP;
         periods += *settings->stop != 0) {
        g_mutex_lock(&self->lock);
        if (self->working > 0)
            g_cond_wait_until(&self->ended, &self->lock,
                              g_get_monotonic_time() + PROGRESS_PERIOD_US);
        const tutti_coverage done = self->result->coverage;
        have_ended = self->working == 0;
        g_mutex_unlock(&self->lock);
        settings->on_progress(done.seeds, self->result->wanted_seeds, done.failures,
                              settings->data);
    }
    return have_ended;
}

static void run_threads(tutti_hunt *self, tutti_exploration *result)
{
    const int64_t start_us = g_get_monotonic_time();
    g_autoptr(GPtrArray) threads = g_ptr_array_new_with_free_func((GDestroyNotify)g_thread_unref);
    self->result = result;
    result->jobs = self->working = count_jobs(self);
    for (uint32_t job = 0; job < result->jobs; job++)
        g_ptr_array_add(threads,
                        g_thread_new("explore", tutti_hunt_work, g_atomic_rc_box_acquire(self)));

    const bool have_ended = await_threads(self);
    g_mutex_lock(&self->lock);
    self->result = NULL;
    g_mutex_unlock(&self->lock);
    for (uint32_t job = 0; have_ended && job < threads->len; job++)
        g_thread_join(g_thread_ref(threads->pdata[job]));
    result->seconds = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
}

static void shrink_and_save(const tutti_hunt *self, tutti_failure *failure)
{
    const tutti_explore_settings *settings = &self->settings;
    g_autoptr(GError) error = NULL;
    g_autoptr(tutti_ground) ground = tutti_hunt_ground(self, turn_of(self, failure->seed), &error);
    if (ground == NULL) {
        failure->unsaved = g_strdup(error->message);
        return;
    }
    g_auto(tutti_variant) variant = {.faults = g_array_new(FALSE, FALSE, sizeof(tutti_fault))};
    tutti_ground_vary(ground, settings->latitude, failure->seed, &variant);
    g_clear_pointer(&ground, tutti_ground_free);
    settings->on_shrink(failure, settings->data);
    const tutti_target *target = tutti_hunt_target(self, failure->target);
    g_autoptr(tutti_topology) star = tutti_topology_star((uint32_t)target->scenario->ranks);
    tutti_shrink(target, settings, failure->broken, star, &variant);
    if (!tutti_failure_save(target, &variant, settings->folder, failure, &error))
        failure->unsaved = g_strdup(error->message);
}

static void judge_task(const tutti_hunt *self, uint32_t index, tutti_exploration *result)
{
    const tutti_target *target = tutti_hunt_target(self, index);
    const tutti_task_tally *tally = &self->tallies[index];
    tutti_verdict *verdict = tutti_verdict_new(target->title, target->scenario->path);
    g_ptr_array_add(result->verdicts, verdict);
    verdict->is_skipped = tally->seeds == 0 && tally->error == NULL;
    result->unseeded_tasks += verdict->is_skipped;
    if (tally->error != NULL)
        tutti_verdict_fail(verdict, TUTTI_ERROR_INPUT, target->task.location, "%s",
                           tally->error->message);
    if (tally->failures > 0)
        tutti_verdict_fail(verdict, TUTTI_ERROR_FAILED, target->task.location,
                           "%s: %" PRIu64 " of %" PRIu64 " seeds fail", target->title,
                           tally->failures, tally->seeds);
}

static void search_targets(tutti_hunt *self, tutti_exploration *result)
{
    const uint32_t tasks = self->targets.list->len;
    self->next_turn = turn_of(self, self->first_seed) / tasks * tasks;
    self->end_turn = (turn_of(self, self->end_seed) / tasks + 1) * tasks;
    run_threads(self, result);

    for (uint32_t index = 0; index < result->failures->len; index++) {
        tutti_failure *failure = tutti_exploration_failure(result, index);
        if (index < SHRUNK_FAILURES_MAX)
            shrink_and_save(self, failure);
        else
            failure->unsaved = g_strdup_printf("only the first %d kinds are", SHRUNK_FAILURES_MAX);
    }
    for (uint32_t index = 0; index < tasks; index++)
        judge_task(self, index, result);
}

static uint64_t start_of_shard(const tutti_explore_settings *settings, uint64_t shard)
{
    return settings->first_seed +
           (uint64_t)((unsigned __int128)settings->seeds * shard / settings->shards);
}

tutti_exploration *tutti_explore(const char *const *paths, const tutti_explore_settings *settings)
{
    tutti_exploration *result = tutti_exploration_new();
    tutti_hunt *self = g_atomic_rc_box_new(tutti_hunt);
    *self = (tutti_hunt){*settings, tutti_targets_load(paths, settings, result->verdicts),
                         start_of_shard(settings, settings->shard),
                         start_of_shard(settings, settings->shard + 1)};
    g_mutex_init(&self->lock);
    g_cond_init(&self->ended);
    result->first_seed = self->first_seed;
    result->wanted_seeds = self->end_seed - self->first_seed;
    result->tasks = self->targets.list->len;
    self->tallies = g_new0(tutti_task_tally, result->tasks);
    if (result->tasks > 0)
        search_targets(self, result);
    tutti_hunt_release(self);
    return result;
}
