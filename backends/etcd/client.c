#include "backends/etcd/client.h"

#include "backends/etcd/access.h"
#include "backends/etcd/bell.h"
#include "base/units.h"

#include <stdlib.h>

#define REPLY_BYTES_MAX ((size_t)256 << 20)
#define PAUSE_NS_FIRST (5 * TUTTI_NS_PER_MS)
#define PAUSE_NS_MAX (200 * TUTTI_NS_PER_MS)

enum {
    NAMESPACE_BYTES_MAX = 1024,
    TOKEN_BYTES_MAX = 16384,
    LOGINS_MAX = 4, /* in one call */
    TRIES_PER_TIMEOUT = 3,
};

struct tutti_etcd {
    const tutti_http_module *http;
    tutti_etcd_access access;
    char *key_prefix;
    uint64_t timeout_ns;

    GMutex lock; /* of the rest */
    uint32_t member;
    uint64_t cluster; /* as the first reply names it */
    char *login;      /* a header; empty where etcd has no users, and null until that is known */
    char *trouble;
};

tutti_etcd *tutti_etcd_open(const tutti_etcd_settings *settings, GError **error)
{
    g_autoptr(tutti_etcd) etcd = g_new0(tutti_etcd, 1);
    g_mutex_init(&etcd->lock);
    const char *prefix = settings->key_prefix;
    if (prefix[0] == '\0' || strlen(prefix) > NAMESPACE_BYTES_MAX) {
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_INPUT, "a namespace has 1 to %d bytes",
                    NAMESPACE_BYTES_MAX);
        return NULL;
    }
    etcd->key_prefix = g_strconcat(prefix, g_str_has_suffix(prefix, "/") ? "" : "/", NULL);
    etcd->timeout_ns = settings->timeout_ps / TUTTI_PS_PER_NS;
    if (!tutti_etcd_access_read(&etcd->access, settings, error))
        return NULL;
    etcd->http = tutti_http_load(error);
    return etcd->http != NULL ? g_steal_pointer(&etcd) : NULL;
}

void tutti_etcd_close(tutti_etcd *etcd)
{
    tutti_etcd_access_clear(&etcd->access);
    g_mutex_clear(&etcd->lock);
    g_free(etcd->key_prefix);
    g_free(etcd->login);
    g_free(etcd->trouble);
    g_free(etcd);
}

const char *tutti_etcd_namespace(const tutti_etcd *etcd)
{
    return etcd->key_prefix;
}

uint32_t tutti_etcd_member_count(const tutti_etcd *etcd)
{
    return etcd->access.urls->len;
}

uint64_t tutti_etcd_timeout_ns(const tutti_etcd *etcd)
{
    return etcd->timeout_ns;
}

char *tutti_etcd_trouble(tutti_etcd *etcd)
{
    TUTTI_LOCK_SCOPE(&etcd->lock);
    return g_strdup(etcd->trouble);
}

bool tutti_etcd_line_open(tutti_etcd_line *line, tutti_etcd *etcd, GError **error)
{
    *line = (tutti_etcd_line){
        .etcd = etcd,
        .session = etcd->http->open(&etcd->access.http),
        .timeout_ns = etcd->timeout_ns,
        .patience_ns = etcd->timeout_ns / TRIES_PER_TIMEOUT,
        .bell = -1,
    };
    return line->session != NULL ||
           tutti_fail(error, TUTTI_ERROR_UNAVAILABLE, "libcurl could not start");
}

void tutti_etcd_line_clear(tutti_etcd_line *line)
{
    if (line->session != NULL)
        line->etcd->http->close(g_steal_pointer(&line->session));
}

/* One try, at one member. */
typedef struct {
    tutti_etcd_line *line;
    uint32_t member;
    char *login;
    uint64_t deadline_ns;
} attempt;

static tutti_etcd_answer post(const attempt *self, const char *method, const json_t *request)
{
    tutti_etcd_line *line = self->line;
    const tutti_etcd *etcd = line->etcd;
    g_autofree char *url =
        g_strconcat(etcd->access.urls->pdata[self->member], "/v3/", method, NULL);
    char *body = json_dumps(request, JSON_COMPACT);
    /* A member that is cut off from its leader then says so at once. */
    const char *const headers[] = {
        "Content-Type: application/json", "Grpc-Metadata-Hasleader: true",
        self->login != NULL && self->login[0] != '\0' ? self->login : NULL, NULL};
    line->asked_ns = tutti_lease_now_ns();
    etcd->http->start(line->session, &(tutti_http_request){url, headers, body, REPLY_BYTES_MAX});
    free(body);

    tutti_http_reply reply;
    do
        reply =
            etcd->http->advance(line->session, tutti_lease_ms_until(self->deadline_ns), line->bell);
    while (reply.outcome == TUTTI_HTTP_PENDING && tutti_lease_now_ns() < self->deadline_ns &&
           !tutti_bell_wait(line->bell, 0));
    return tutti_etcd_answer_of(&reply);
}

static bool is_token(const char *text)
{
    size_t length = 0;
    while (text != NULL && g_ascii_isgraph(text[length]))
        length++;
    return length > 0 && length <= TOKEN_BYTES_MAX && text[length] == '\0';
}

static tutti_etcd_answer log_in(attempt *self)
{
    const tutti_etcd_access *access = &self->line->etcd->access;
    g_autoptr(json_t) request =
        json_pack("{ss ss}", "name", access->user, "password", access->password);
    const tutti_etcd_answer answer = post(self, "auth/authenticate", request);
    g_autoptr(json_t) reply = answer.reply;
    const char *token = json_string_value(json_object_get(reply, "token"));
    if (answer.verdict == TUTTI_ETCD_HAS_NO_USERS)
        self->login = g_strdup("");
    else if (answer.verdict != TUTTI_ETCD_DONE)
        return answer;
    else if (!is_token(token))
        return tutti_etcd_setback(TUTTI_ETCD_STRANGER, "its reply to the login has no token");
    else
        self->login = g_strconcat("Authorization: ", token, NULL);
    return (tutti_etcd_answer){TUTTI_ETCD_DONE};
}

static bool blames_member(tutti_etcd_verdict verdict)
{
    return verdict == TUTTI_ETCD_SILENT || verdict == TUTTI_ETCD_STRANGER;
}

/* Two clusters would each give out the same uids. */
static void check_cluster(tutti_etcd *etcd, tutti_etcd_answer *answer)
{
    const uint64_t cluster = tutti_etcd_header(answer->reply, "cluster_id");
    if (etcd->cluster == 0)
        etcd->cluster = cluster;
    if (cluster == etcd->cluster)
        return;
    json_decref(answer->reply);
    *answer = tutti_etcd_setback(TUTTI_ETCD_STRANGER, "it belongs to another cluster");
}

static void learn(const attempt *self, tutti_etcd_answer *answer)
{
    tutti_etcd *etcd = self->line->etcd;
    TUTTI_LOCK_SCOPE(&etcd->lock);
    if (answer->verdict == TUTTI_ETCD_DONE)
        check_cluster(etcd, answer);
    if (blames_member(answer->verdict) && etcd->member == self->member)
        etcd->member = (self->member + 1) % etcd->access.urls->len;
    g_free(etcd->login);
    etcd->login = answer->verdict == TUTTI_ETCD_LOGGED_OUT ? NULL : g_strdup(self->login);
    g_clear_pointer(&etcd->trouble, g_free);
    if (answer->verdict != TUTTI_ETCD_DONE)
        etcd->trouble = g_strdup_printf(
            "etcd at %s: %s", (char *)etcd->access.urls->pdata[self->member], answer->reason);
}

static tutti_etcd_answer try_once(attempt *self, const char *method, const json_t *request)
{
    tutti_etcd *etcd = self->line->etcd;
    g_mutex_lock(&etcd->lock);
    self->member = etcd->member;
    self->login = g_strdup(etcd->login);
    g_mutex_unlock(&etcd->lock);

    tutti_etcd_answer answer = {TUTTI_ETCD_DONE};
    if (etcd->access.user != NULL && self->login == NULL)
        answer = log_in(self);
    if (answer.verdict == TUTTI_ETCD_DONE)
        answer = post(self, method, request);
    if (answer.verdict == TUTTI_ETCD_LOGGED_OUT && etcd->access.user == NULL)
        answer = tutti_etcd_setback(TUTTI_ETCD_DENIED, "it wants a login: give --user");
    if (answer.verdict != TUTTI_ETCD_SILENT || !tutti_bell_wait(self->line->bell, 0))
        learn(self, &answer);
    g_clear_pointer(&self->login, g_free);
    return answer;
}

static void explain(const attempt *last, const tutti_etcd_answer *answer, GError **error)
{
    const char *url = last->line->etcd->access.urls->pdata[last->member];
    if (answer->verdict == TUTTI_ETCD_SILENT) {
        g_autofree char *timeout =
            tutti_describe_time(last->line->etcd->timeout_ns * TUTTI_PS_PER_NS);
        g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_UNAVAILABLE,
                    "etcd did not answer within %s: %s: %s", timeout, url, answer->reason);
    } else {
        g_set_error(error, TUTTI_ERROR,
                    answer->verdict == TUTTI_ETCD_DENIED ? TUTTI_ERROR_INPUT
                                                         : TUTTI_ERROR_UNAVAILABLE,
                    "etcd at %s: %s", url, answer->reason);
    }
}

json_t *tutti_etcd_call(tutti_etcd_line *line, const char *method, json_t *request, GError **error)
{
    g_autoptr(json_t) owned = request;
    const uint32_t members = tutti_etcd_member_count(line->etcd);
    const uint64_t end_ns =
        line->timeout_ns == UINT64_MAX ? UINT64_MAX : tutti_lease_now_ns() + line->timeout_ns;
    uint64_t patience_ns = line->patience_ns, pause_ns = PAUSE_NS_FIRST;
    for (uint32_t tries = 1, strangers = 0, logins = 0;; tries++) {
        attempt self = {line, .deadline_ns = MIN(tutti_lease_now_ns() + patience_ns, end_ns)};
        const tutti_etcd_answer answer = try_once(&self, method, owned);
        line->verdict = answer.verdict;
        if (answer.verdict == TUTTI_ETCD_DONE)
            return answer.reply;

        strangers = answer.verdict == TUTTI_ETCD_STRANGER ? strangers + 1 : 0;
        const bool has_hope = answer.verdict == TUTTI_ETCD_LOGGED_OUT
                                  ? ++logins < LOGINS_MAX
                                  : blames_member(answer.verdict) && strangers < members;
        /* After a round of all members: a slow cluster gets longer, and an absent one a pause. */
        uint64_t resume_ns = 0;
        if (tries % members == 0) {
            patience_ns *= tutti_lease_now_ns() >= self.deadline_ns ? 2 : 1;
            resume_ns = MIN(tutti_lease_now_ns() + pause_ns, end_ns);
            pause_ns = MIN(2 * pause_ns, PAUSE_NS_MAX);
        }
        if (!has_hope || tutti_bell_wait(line->bell, resume_ns) || tutti_lease_now_ns() >= end_ns) {
            explain(&self, &answer, error);
            return NULL;
        }
    }
}
