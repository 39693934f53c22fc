#include "backends/etcd/holding.h"

#include "backends/etcd/bell.h"
#include "backends/etcd/host.h"
#include "base/order.h"
#include "base/units.h"

#include <inttypes.h>
#include <unistd.h>

/* For the release of a claim that was stopped, or that could not reach etcd. */
#define PARTING_NS (2 * TUTTI_NS_PER_S)

enum {
    HOLDER_BYTES_MAX = 1024,
    /* A claimer without uids replaces a lease that has run out, and would do so for ever. */
    GRANTS_MAX = 4,
};

struct tutti_holding {
    tutti_etcd *etcd;
    tutti_uid_pattern *pattern;
    char *holder;
    tutti_etcd_host *host;
    GArray *entries;
};

/* What a caller waits for. */
typedef struct {
    bool (*is_met)(const tutti_claim_state *state, uint64_t argument);
    uint64_t argument;
    uint64_t deadline_ns;
    int bell;
} goal;

static bool is_complete(const tutti_claim_state *state, G_GNUC_UNUSED uint64_t argument)
{
    return state->is_complete;
}

static bool is_settled_or_stuck(const tutti_claim_state *state, uint64_t grants_max)
{
    return state->is_complete || state->is_full || state->grants > grants_max;
}

static bool is_finished(const tutti_claim_state *state, G_GNUC_UNUSED uint64_t argument)
{
    return state->is_finished && !state->awaits_revoke;
}

static bool is_renewed(const tutti_claim_state *state, uint64_t renewals_before)
{
    return state->renewals > renewals_before;
}

static bool fail_with_trouble(const tutti_holding *self, tutti_error_code code, const char *what,
                              GError **error)
{
    g_autofree char *trouble = tutti_etcd_trouble(self->etcd);
    return tutti_fail(error, code, "%s%s%s", what, trouble != NULL ? "; " : "", trouble ?: "");
}

static bool report_loss(const tutti_holding *self, GError **error)
{
    const tutti_claim_state *state = &self->host->state;
    if (state->lost_ns != 0 && state->lost_ns < state->valid_until_ns)
        return tutti_fail(error, TUTTI_ERROR_FAILED,
                          "lost the uids: etcd no longer has their lease, or one of their keys");
    return fail_with_trouble(self, TUTTI_ERROR_FAILED,
                             "lost the uids: their lease was not renewed in time", error);
}

/* With the lock held. At the deadline it returns false without an error. */
static bool await(tutti_holding *self, goal wanted, GError **error)
{
    tutti_etcd_host *host = self->host;
    for (bool is_stopped = false;;) {
        if (host->state.lost_ns != 0)
            return report_loss(self, error);
        if (wanted.is_met(&host->state, wanted.argument))
            return true;
        if (host->state.failure != NULL) {
            g_propagate_error(error, g_steal_pointer(&host->state.failure));
            return false;
        }
        if (is_stopped)
            return tutti_fail(error, TUTTI_ERROR_FAILED, "stopped by a signal");
        if (tutti_lease_now_ns() >= wanted.deadline_ns)
            return false;

        tutti_bell_hush(host->news_bell);
        g_mutex_unlock(&host->lock);
        struct pollfd bells[] = {{wanted.bell, POLLIN}, {host->news_bell, POLLIN}};
        poll(bells, G_N_ELEMENTS(bells), tutti_lease_ms_until(wanted.deadline_ns));
        is_stopped = bells[0].revents != 0;
        g_mutex_lock(&host->lock);
    }
}

/* Gives the claimer an order, and waits until it is carried out. */
static bool command(tutti_holding *self, void (*order)(tutti_program *, uint64_t), goal wanted,
                    GError **error)
{
    tutti_etcd_host *host = self->host;
    TUTTI_LOCK_SCOPE(&host->lock);
    host->calls++;
    g_clear_error(&host->state.failure);
    wanted.argument = host->state.renewals;
    tutti_etcd_host_tell(host, order);

    g_autoptr(GError) failure = NULL;
    const bool is_done = await(self, wanted, &failure);
    host->calls--;
    if (failure == NULL)
        return is_done || fail_with_trouble(self, TUTTI_ERROR_UNAVAILABLE,
                                            "etcd did not answer in time", error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static uint64_t after_timeout_ns(const tutti_holding *self)
{
    return tutti_lease_now_ns() + tutti_etcd_timeout_ns(self->etcd);
}

bool tutti_holding_renew(tutti_holding *holding, GError **error)
{
    return command(holding, tutti_claimer_renew,
                   (goal){is_renewed, 0, after_timeout_ns(holding), -1}, error);
}

bool tutti_holding_release(tutti_holding *holding, int bell, GError **error)
{
    return command(holding, tutti_claimer_release,
                   (goal){is_finished, 0, after_timeout_ns(holding), bell}, error);
}

bool tutti_holding_leave(tutti_holding *holding, int bell, GError **error)
{
    return command(holding, tutti_claimer_leave,
                   (goal){is_finished, 0, after_timeout_ns(holding), bell}, error);
}

void tutti_holding_renew_by_call(tutti_holding *holding)
{
    TUTTI_LOCK_SCOPE(&holding->host->lock);
    holding->host->renews_by_call = true;
}

/* Without the lock, which renewals need: the claimer has stopped taking uids. */
static GArray *entries_of(const tutti_holding *self)
{
    GArray *held = self->host->state.held, *entries = tutti_uid_entries_new();
    g_array_sort(held, tutti_compare_numbers);
    for (uint32_t index = 0; index < held->len; index++) {
        const tutti_won_uid *one = &g_array_index(held, tutti_won_uid, index);
        g_autoptr(GString) uid = g_string_new(NULL);
        tutti_uid_pattern_append(self->pattern, one->uid, uid);
        const tutti_uid_entry entry = {g_strdup(uid->str), g_strdup(self->holder), one->fence};
        g_array_append_val(entries, entry);
    }
    return entries;
}

static bool gather(tutti_holding *self, const tutti_holding_settings *settings, int bell,
                   GError **error)
{
    const uint64_t wait_end_ns = tutti_lease_now_ns() + settings->wait_ps / TUTTI_PS_PER_NS;
    const tutti_claim_state *state = &self->host->state;
    TUTTI_LOCK_SCOPE(&self->host->lock);
    if (!await(self, (goal){is_settled_or_stuck, GRANTS_MAX, UINT64_MAX, bell}, error))
        return false;
    if (!state->is_complete && !state->is_full)
        return fail_with_trouble(self, TUTTI_ERROR_UNAVAILABLE,
                                 "etcd is too slow for this lease time: leases ran out before a "
                                 "uid was taken",
                                 error);
    g_autoptr(GError) failure = NULL;
    await(self, (goal){is_complete, 0, wait_end_ns, bell}, &failure);
    if (failure != NULL) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (state->held->len == 0)
        return tutti_fail(error, TUTTI_ERROR_FAILED, "the grid is full: no uid is free");
    if (!state->is_complete && !settings->takes_fewer)
        return tutti_fail(error, TUTTI_ERROR_FAILED,
                          "the grid is full: it had only %u free of the %" PRIu64
                          " wanted, so none is kept",
                          state->held->len, settings->count);
    return true;
}

static bool check_request(const tutti_holding *self, const tutti_holding_settings *settings,
                          GError **error)
{
    if (strlen(self->holder) > HOLDER_BYTES_MAX || !g_utf8_validate(self->holder, -1, NULL))
        return tutti_refuse(error, "the holder is UTF-8 of up to %d bytes", HOLDER_BYTES_MAX);
    if (settings->takes_fewer && settings->wait_ps > 0)
        return tutti_refuse(error, "a claim may wait for uids, or be partial, but not both");
    return settings->count <= self->pattern->size || settings->takes_fewer ||
           tutti_fail(error, TUTTI_ERROR_FAILED,
                      "the grid is full after %" PRIu64 " uids, and %" PRIu64 " are wanted",
                      self->pattern->size, settings->count);
}

tutti_holding *tutti_holding_claim(const tutti_etcd_settings *store, const char *pattern,
                                   const tutti_holding_settings *settings, int bell, GError **error)
{
    g_autoptr(tutti_holding) self = g_new0(tutti_holding, 1);
    self->holder = settings->holder != NULL
                       ? g_strdup(settings->holder)
                       : g_strdup_printf("%s pid %d", g_get_host_name(), (int)getpid());
    self->pattern = tutti_uid_pattern_parse(pattern, error);
    if (self->pattern == NULL || !check_request(self, settings, error))
        return NULL;
    self->etcd = tutti_etcd_open(store, error);
    if (self->etcd == NULL)
        return NULL;

    const tutti_claimer_setup setup = {
        .pattern = self->pattern,
        .count = settings->count,
        .ttl_ps = settings->ttl_ps,
        .drift = settings->drift,
        .seed = settings->seed,
        .waits = settings->wait_ps > 0,
    };
    self->host = tutti_etcd_host_new(self->etcd, &setup, self->holder, error);
    if (self->host == NULL)
        return NULL;
    g_autoptr(GError) failure = NULL;
    if (gather(self, settings, bell, &failure)) {
        self->entries = entries_of(self);
        return g_steal_pointer(&self);
    }
    const bool hurries = failure->code == TUTTI_ERROR_UNAVAILABLE || tutti_bell_wait(bell, 0);
    const uint64_t deadline_ns =
        hurries ? tutti_lease_now_ns() + PARTING_NS : after_timeout_ns(self);
    command(self, tutti_claimer_release, (goal){is_finished, 0, deadline_ns, -1}, NULL);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

void tutti_holding_free(tutti_holding *holding)
{
    g_clear_pointer(&holding->host, tutti_etcd_host_free);
    g_clear_pointer(&holding->etcd, tutti_etcd_close);
    g_clear_pointer(&holding->pattern, tutti_uid_pattern_free);
    g_clear_pointer(&holding->entries, g_array_unref);
    g_free(holding->holder);
    g_free(holding);
}

const GArray *tutti_holding_entries(const tutti_holding *holding)
{
    return holding->entries;
}

uint64_t tutti_holding_valid_until_ns(tutti_holding *holding)
{
    TUTTI_LOCK_SCOPE(&holding->host->lock);
    const tutti_claim_state *state = &holding->host->state;
    return state->lost_ns == 0 ? state->valid_until_ns : 0;
}

int tutti_holding_loss_bell(const tutti_holding *holding)
{
    return holding->host->loss_bell;
}

bool tutti_holding_report_loss(tutti_holding *holding, GError **error)
{
    TUTTI_LOCK_SCOPE(&holding->host->lock);
    return report_loss(holding, error);
}
