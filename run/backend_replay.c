/* The outcome of a protocol's real run, from its diaries: a replay before the referee. */
#include "base/limits.h"
#include "reports/account.h"
#include "run/backend.h"
#include "run/protocol_task.h"
#include "run/replay.h"

typedef struct {
    tutti_backend backend;
    GPtrArray *diaries;
    GPtrArray *outputs;
} replayer;

typedef struct {
    tutti_observer observer;
    tutti_referee *referee;
    tutti_ruling ruling;
    tutti_account *account;
    tutti_logbook logbook;
    uint64_t time_ps;
} court;

/* The account ends with the first breach. */
static bool see(tutti_observer *observer, const tutti_happening *happening)
{
    court *self = (court *)observer;
    tutti_observer *account = tutti_account_observer(self->account);
    if (self->ruling.count == 0)
        account->see(account, happening);
    self->referee->see(self->referee, happening, &self->ruling);
    self->logbook.observer.see(&self->logbook.observer, happening);
    self->time_ps = happening->at_ps;
    return true;
}

static court court_open(const tutti_plan *plan)
{
    const tutti_account_subject subject = {plan->protocol, &plan->protocol_setup, plan->faults,
                                           plan->scenario->topology};
    return (court){{see},
                   plan->protocol->referee_new(&plan->protocol_setup),
                   .account = tutti_account_new(&subject),
                   .logbook = tutti_logbook_start(plan->ranks, NULL)};
}

static void court_clear(court *self)
{
    self->referee->free(self->referee);
    tutti_ruling_clear(&self->ruling);
    tutti_account_free(self->account);
    tutti_logbook_clear(&self->logbook);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(court, court_clear)

/* A busy machine gets the timeout on top, unless the faults leave no hope anyway. */
uint64_t tutti_real_deadline_ps(const tutti_plan *plan)
{
    const tutti_tolerance tolerance = plan->protocol->tolerance(&plan->protocol_setup);
    const uint64_t grace_ps =
        tutti_faults_bar_progress(&plan->faults, &tolerance) ? 0 : plan->scenario->timeout_ps;
    return MIN(tutti_protocol_deadline_ps(&tolerance, &plan->faults) + grace_ps, TUTTI_TIME_PS_MAX);
}

static void conclude(court *self, const tutti_plan *plan, const tutti_replay_result *result)
{
    bool is_late = false;
    for (uint32_t rank = 0; rank < plan->ranks; rank++)
        is_late |= result->ends[rank] == TUTTI_END_ERROR;
    if (result->failure != NULL)
        tutti_ruling_breach(&self->ruling, TUTTI_BROKEN_PROGRAM, "%s", result->failure);
    else if (is_late)
        tutti_rule_late(result->ends, plan->ranks, tutti_real_deadline_ps(plan), &self->ruling);
    else
        self->referee->conclude(self->referee, true, &self->ruling);
}

static void hold_trial(court *self, const tutti_plan *plan, const GPtrArray *diaries,
                       tutti_outcome *outcome)
{
    g_autofree tutti_end *ends = g_new(tutti_end, plan->ranks);
    tutti_replay_result result = {ends};
    g_autoptr(GError) divergence = NULL;
    outcome->is_replayed = tutti_replay(plan->protocol, &plan->protocol_setup, diaries,
                                        &self->observer, &result, &divergence);
    if (outcome->is_replayed) {
        conclude(self, plan, &result);
        for (uint32_t rank = 0; rank < plan->ranks; rank++)
            outcome->by_rank[rank].end = ends[rank];
    } else {
        outcome->divergence = g_strdup(divergence->message);
        court_clear(self);
        *self = court_open(plan);
        tutti_replay_notes(diaries, &self->observer);
    }
    g_free(result.failure);
}

static bool perform(tutti_backend *backend, const tutti_plan *plan, tutti_outcome *outcome,
                    G_GNUC_UNUSED GError **error)
{
    replayer *self = (replayer *)backend;
    g_auto(court) held = court_open(plan);
    hold_trial(&held, plan, self->diaries, outcome);
    tutti_outcome_take_ruling(outcome, plan, &held.ruling);
    if (outcome->wrong > 0 || !outcome->is_replayed)
        outcome->account = tutti_account_text(held.account);
    outcome->diaries = g_ptr_array_ref(self->diaries);
    g_ptr_array_set_size(self->outputs, 0);
    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        outcome->by_rank[rank].time_ps = held.time_ps;
        g_ptr_array_add(self->outputs, tutti_logbook_take(&held.logbook, rank));
    }
    return true;
}

static GBytes *output(tutti_backend *backend, uint32_t rank, G_GNUC_UNUSED GError **error)
{
    return g_bytes_ref(((replayer *)backend)->outputs->pdata[rank]);
}

static void replayer_free(tutti_backend *backend)
{
    g_ptr_array_unref(((replayer *)backend)->diaries);
    g_ptr_array_unref(((replayer *)backend)->outputs);
    g_free(backend);
}

tutti_backend *tutti_replay_backend_open(tutti_backend_kind kind, GPtrArray *diaries)
{
    replayer *self = g_new(replayer, 1);
    *self = (replayer){{kind, perform, output, NULL, replayer_free},
                       g_ptr_array_ref(diaries),
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    return &self->backend;
}
