#include "backends/http/module.h"

#include <curl/curl.h>
#include <string.h>

enum {
    REDIRECTS_MAX = 5
};

typedef enum {
    HEADER_RETRY_AFTER,
    HEADER_DATE,
    HEADER_REVISION,
    HEADER_ERROR_CODE,
    HEADER_COUNT,
} header_kind;

static const char *const header_names[HEADER_COUNT] = {
    "Retry-After:", "Date:", "X-Revision:", "X-Error-Code:"};

typedef struct {
    CURL *easy;
    struct curl_slist *headers;
    GString *body;
    size_t body_bytes_max;
    char reason[CURL_ERROR_SIZE];
    char heard[HEADER_COUNT][TUTTI_HTTP_HEADER_BYTES];
} lane;

struct tutti_http_session {
    CURLM *multi;
    uint32_t lane_count;
    lane lanes[];
};

static size_t take_bytes(char *bytes, size_t size, size_t count, void *data)
{
    lane *self = data;
    const size_t length = size * count;
    if (length > self->body_bytes_max - self->body->len)
        return 0;
    g_string_append_len(self->body, bytes, (gssize)length);
    return length;
}

static size_t take_header(char *bytes, size_t size, size_t count, void *data)
{
    lane *self = data;
    g_autofree char *line = g_strndup(bytes, size * count);
    /* The reply that follows a redirect starts anew. */
    if (g_str_has_prefix(line, "HTTP/"))
        memset(self->heard, 0, sizeof self->heard);
    for (header_kind kind = 0; kind < HEADER_COUNT; kind++) {
        const size_t length = strlen(header_names[kind]);
        if (g_ascii_strncasecmp(line, header_names[kind], length) == 0)
            g_strlcpy(self->heard[kind], g_strstrip(line + length), sizeof self->heard[kind]);
    }
    return size * count;
}

/* Seconds or a date (RFC 9110, 10.2.3). A date is read by the server's clock, if that is told. */
static uint64_t retry_after_s(const lane *self)
{
    const char *text = self->heard[HEADER_RETRY_AFTER];
    if (text[strspn(text, "0123456789")] == '\0')
        return g_ascii_strtoull(text, NULL, 10);
    const time_t due = curl_getdate(text, NULL),
                 told = curl_getdate(self->heard[HEADER_DATE], NULL);
    const time_t now = told >= 0 ? told : time(NULL);
    return due > now ? (uint64_t)(due - now) : 0;
}

static void apply(CURL *easy, const tutti_http_settings *settings)
{
    if (settings->ca_file != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, settings->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(easy, CURLOPT_SSLCERT, settings->cert_file);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, settings->key_file);
    /* OpenSSL would ask the terminal for the phrase of an encrypted key. */
    curl_easy_setopt(easy, CURLOPT_KEYPASSWD, "");
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, settings->skips_verification ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, settings->skips_verification ? 0L : 2L);
    if (settings->ignores_proxies)
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    if (settings->is_for_downloads) {
        curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
        curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 1L);
        curl_easy_setopt(easy, CURLOPT_MAXREDIRS, (long)REDIRECTS_MAX);
    }
}

static void drop(tutti_http_session *session, uint32_t index)
{
    curl_multi_remove_handle(session->multi, session->lanes[index].easy);
    g_clear_pointer(&session->lanes[index].headers, curl_slist_free_all);
}

static void close_session(tutti_http_session *session)
{
    for (uint32_t index = 0; index < session->lane_count; index++) {
        drop(session, index);
        curl_easy_cleanup(session->lanes[index].easy);
        g_string_free(session->lanes[index].body, TRUE);
    }
    curl_multi_cleanup(session->multi);
    g_free(session);
}

/* Before 7.84 it may not run on two threads at once, and the loader sees to that. */
__attribute__((constructor)) static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static bool open_lane(lane *self, const tutti_http_settings *settings)
{
    CURL *easy = curl_easy_init();
    *self = (lane){easy, NULL, g_string_new(NULL)};
    if (easy == NULL)
        return false;
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, self->reason);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, self);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, self);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, self);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "tutti/" TUTTI_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* A dropped request then takes its connection along; HTTP/2 would use a dead one again. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Dropping a request does not wait for a name server that hangs. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    apply(easy, settings);
    return true;
}

static tutti_http_session *open_session(const tutti_http_settings *settings)
{
    const uint32_t lanes = 1 + settings->extra_lanes;
    tutti_http_session *session = g_malloc0(sizeof *session + lanes * sizeof(lane));
    session->multi = curl_multi_init();
    bool is_open = session->multi != NULL;
    while (is_open && session->lane_count < lanes)
        is_open = open_lane(&session->lanes[session->lane_count++], settings);
    if (is_open)
        return session;
    close_session(session);
    return NULL;
}

static void bound_redirects(CURL *easy, bool is_secure)
{
#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(easy, CURLOPT_REDIR_PROTOCOLS_STR, is_secure ? "https" : "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_REDIR_PROTOCOLS,
                     (long)(CURLPROTO_HTTPS | (is_secure ? 0 : CURLPROTO_HTTP)));
#endif
}

static void start(tutti_http_session *session, const tutti_http_request *request)
{
    lane *self = &session->lanes[request->lane];
    drop(session, request->lane);
    g_string_truncate(self->body, 0);
    self->body_bytes_max = request->reply_bytes_max;
    self->reason[0] = '\0';
    memset(self->heard, 0, sizeof self->heard);

    /* Saves the round trip of "100 Continue". */
    self->headers = curl_slist_append(NULL, "Expect:");
    for (const char *const *header = request->headers; *header != NULL; header++)
        self->headers = curl_slist_append(self->headers, *header);
    curl_easy_setopt(self->easy, CURLOPT_HTTPHEADER, self->headers);
    curl_easy_setopt(self->easy, CURLOPT_URL, request->url);
    curl_easy_setopt(self->easy, CURLOPT_COPYPOSTFIELDS, request->body);
    curl_easy_setopt(self->easy, CURLOPT_POST, request->body != NULL ? 1L : 0L);
    bound_redirects(self->easy, g_ascii_strncasecmp(request->url, "https:", strlen("https:")) == 0);
    curl_multi_add_handle(session->multi, self->easy);
}

static tutti_http_outcome outcome_of(CURLcode code)
{
    switch (code) {
    case CURLE_OK:
        return TUTTI_HTTP_ANSWERED;
    case CURLE_PEER_FAILED_VERIFICATION:
        return TUTTI_HTTP_UNTRUSTED;
    case CURLE_URL_MALFORMAT:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_TOO_MANY_REDIRECTS:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return TUTTI_HTTP_UNUSABLE;
    case CURLE_WRITE_ERROR:
        return TUTTI_HTTP_TOO_LONG;
    default:
        return TUTTI_HTTP_UNREACHED;
    }
}

static tutti_http_reply take_reply(tutti_http_session *session)
{
    const CURLMsg *end = curl_multi_info_read(session->multi, &(int){0});
    if (end == NULL)
        return (tutti_http_reply){TUTTI_HTTP_PENDING, "no answer"};

    char *owner = NULL;
    curl_easy_getinfo(end->easy_handle, CURLINFO_PRIVATE, &owner);
    const lane *self = (const lane *)owner;
    const CURLcode code = end->data.result;
    tutti_http_reply reply = {
        .outcome = outcome_of(code),
        .reason = self->reason[0] != '\0' ? self->reason : curl_easy_strerror(code),
        .body = self->body,
        .lane = (uint32_t)(self - session->lanes),
        .retry_after_s = retry_after_s(self),
        .revision = self->heard[HEADER_REVISION],
        .error_code = self->heard[HEADER_ERROR_CODE],
    };
    curl_easy_getinfo(self->easy, CURLINFO_RESPONSE_CODE, &reply.status);
    return reply;
}

static tutti_http_reply advance(tutti_http_session *session, int wait_ms, int wake_fd)
{
    const tutti_http_reply earlier = take_reply(session);
    if (earlier.outcome != TUTTI_HTTP_PENDING)
        return earlier;
    struct curl_waitfd wake = {.fd = wake_fd, .events = CURL_WAIT_POLLIN};
    curl_multi_poll(session->multi, &wake, wake_fd >= 0 ? 1 : 0, wait_ms, NULL);
    const CURLMcode trouble = curl_multi_perform(session->multi, &(int){0});
    if (trouble != CURLM_OK)
        return (tutti_http_reply){TUTTI_HTTP_UNREACHED, curl_multi_strerror(trouble)};
    return take_reply(session);
}

__attribute__((visibility("default")))
const tutti_http_module tutti_http_module_2 = {open_session, close_session, start, drop, advance};
