#include "backends/etcd/bell.h"
#include "backends/etcd/holding.h"
#include "base/units.h"
#include "cli/uid.h"
#include "reports/holdings.h"
#include "run/sample.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    /* It gives up this share of the lease time early, so that its parent has time to act. */
    MARGINS_PER_TTL = 10,
};

typedef struct {
    bool holds, fences, json;
    tutti_holding_settings claim;
    tutti_etcd_settings store;
} settings;

static const tutti_option options[] = {
    {"hold", TUTTI_OPTION_SWITCH, offsetof(settings, holds),
     "Renew the uids until it is stopped, and then release them"},
    {"fences", TUTTI_OPTION_SWITCH, offsetof(settings, fences),
     "Add each uid's fencing number, after a tab"},
    {"json", TUTTI_OPTION_SWITCH, offsetof(settings, json),
     "Print the uids and their fencing numbers as one line of JSON"},
    {NULL},
};

typedef struct {
    tutti_holding *holding;
    uint64_t margin_ns;
    int signals;
} vigil;

/* From here on they are read from the descriptor. A closed pipe becomes an error to write. */
static bool catch_signals(int *signals, GError **error)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&caught, SIGHUP);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    *signals = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    return *signals >= 0 ||
           tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "signalfd: %s", g_strerror(errno));
}

static bool take_signal(const vigil *self)
{
    struct signalfd_siginfo signal;
    return read(self->signals, &signal, sizeof signal) > 0;
}

static bool is_lost(const vigil *self)
{
    return tutti_lease_now_ns() + self->margin_ns >= tutti_holding_valid_until_ns(self->holding);
}

typedef enum {
    WAKE_LOST,
    WAKE_SIGNAL,
    WAKE_WRITABLE,
} wake;

/* `output` may be -1. */
static wake watch(const vigil *self, int output)
{
    for (bool is_writable = false;;) {
        const uint64_t until_ns = tutti_holding_valid_until_ns(self->holding);
        if (is_lost(self))
            return WAKE_LOST;
        if (take_signal(self))
            return WAKE_SIGNAL;
        if (is_writable)
            return WAKE_WRITABLE;
        struct pollfd watched[] = {{output, POLLOUT},
                                   {self->signals, POLLIN},
                                   {tutti_holding_loss_bell(self->holding), POLLIN}};
        poll(watched, G_N_ELEMENTS(watched), tutti_lease_ms_until(until_ns - self->margin_ns));
        is_writable = watched[0].revents != 0;
    }
}

static bool refuse_output(GError **error)
{
    return tutti_refuse(error, "cannot write the uids, so none is kept: %s", g_strerror(errno));
}

/* In pieces that a pipe takes at once, so that a slow reader delays neither a signal nor a loss. */
static bool print(const vigil *self, const GString *text, GError **error)
{
    for (size_t done = 0; done < text->len;) {
        const wake cause = watch(self, STDOUT_FILENO);
        if (cause == WAKE_LOST)
            return tutti_holding_report_loss(self->holding, error);
        if (cause == WAKE_SIGNAL)
            return tutti_fail(error, TUTTI_ERROR_FAILED, "stopped by a signal");
        const ssize_t written =
            write(STDOUT_FILENO, text->str + done, MIN(text->len - done, PIPE_BUF));
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return refuse_output(error);
        done += (size_t)MAX(written, 0);
    }
    return true;
}

static GString *text_of(const GArray *entries, const settings *given)
{
    if (!given->json)
        return tutti_holdings_text(entries, given->fences, false);
    g_autoptr(json_t) report = tutti_holdings_json(entries, false);
    json_object_set_new(report, "wanted", json_integer((json_int_t)given->claim.count));
    json_object_set_new(report, "full", json_boolean(entries->len < given->claim.count));
    g_autofree char *line = json_dumps(report, 0);
    return g_string_append_c(g_string_new(line), '\n');
}

static bool hold(const vigil *self, GError **error)
{
    if (watch(self, -1) == WAKE_LOST)
        return tutti_holding_report_loss(self->holding, error);
    if (tutti_holding_release(self->holding, self->signals, error))
        return true;
    g_prefix_error(error, "the uids may stay taken until their lease runs out: ");
    return false;
}

static bool claim(const char *pattern, const settings *given, GError **error)
{
    vigil self = {.margin_ns = given->claim.ttl_ps / TUTTI_PS_PER_NS / MARGINS_PER_TTL};
    /* If it is closed, one of our own descriptors would get its number. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
        return refuse_output(error);
    if (!catch_signals(&self.signals, error))
        return false;
    g_autoptr(tutti_holding) holding =
        tutti_holding_claim(&given->store, pattern, &given->claim, self.signals, error);
    if (holding == NULL)
        return false;
    self.holding = holding;

    const GArray *entries = tutti_holding_entries(holding);
    g_autoptr(GString) text = text_of(entries, given);
    if (!print(&self, text, error)) {
        if (!is_lost(&self))
            tutti_holding_release(holding, self.signals, NULL);
        return false;
    }
    if (entries->len < given->claim.count)
        g_printerr("tutti: note: the grid is full: it had only %u free of the %" PRIu64 " wanted\n",
                   entries->len, given->claim.count);
    return given->holds ? hold(&self, error) : tutti_holding_leave(holding, self.signals, error);
}

static int run(const tutti_command *command, char **arguments, GError **error)
{
    settings given = {0};
    const tutti_flags flags[] = {{tutti_holding_options, &given.claim},
                                 {options, &given},
                                 {tutti_etcd_options, &given.store},
                                 {NULL}};
    g_auto(GStrv) operands = tutti_command_parse(command, arguments, flags, 0, 1, error);
    if (operands == NULL)
        return TUTTI_ERROR_INPUT;
    if (given.claim.seed == TUTTI_UNSET)
        given.claim.seed = tutti_fresh_seed();
    return claim(operands[0], &given, error) ? 0 : TUTTI_ERROR_FAILED;
}

const tutti_command tutti_uid_claim_command = {
    .name = "uid claim",
    .operands = "[PATTERN]",
    .summary = "Claim uids that no other holds, under a lease in etcd",
    .details =
        "It prints the uids one a line, and they are held for --ttl. With --hold it goes on\n"
        "renewing them, and exits with 1 before they can pass to another. If too few are\n"
        "free, it keeps none and exits with 1.\n\n"
        "Examples:\n"
        "  tutti uid claim 'ffn.[0:32].[0:256]' -n 4 --store etcd://localhost:2379\n"
        "  tutti uid claim -n 4 --store etcds://a:2379,b:2379 --ttl 15s --hold --fences\n",
    .run = run,
};
