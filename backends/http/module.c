#include "backends/http/module.h"

#include <curl/curl.h>

struct tutti_http_session {
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    GString *body;
    size_t body_bytes_max;
    char reason[CURL_ERROR_SIZE];
};

static size_t take_bytes(char *bytes, size_t size, size_t count, void *data)
{
    tutti_http_session *session = data;
    const size_t length = size * count;
    if (length > session->body_bytes_max - session->body->len)
        return 0;
    g_string_append_len(session->body, bytes, (gssize)length);
    return length;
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
}

static void drop_request(tutti_http_session *session)
{
    curl_multi_remove_handle(session->multi, session->easy);
    g_clear_pointer(&session->headers, curl_slist_free_all);
}

static void close_session(tutti_http_session *session)
{
    drop_request(session);
    curl_easy_cleanup(session->easy);
    curl_multi_cleanup(session->multi);
    g_string_free(session->body, TRUE);
    g_free(session);
}

/* Before 7.84 it may not run on two threads at once, and the loader sees to that. */
__attribute__((constructor)) static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static tutti_http_session *open_session(const tutti_http_settings *settings)
{
    tutti_http_session *session = g_new0(tutti_http_session, 1);
    *session = (tutti_http_session){curl_multi_init(), curl_easy_init(), NULL, g_string_new(NULL)};
    if (session->multi == NULL || session->easy == NULL) {
        close_session(session);
        return NULL;
    }
    CURL *easy = session->easy;
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, session->reason);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, session);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "tutti/" TUTTI_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    /* A dropped request then takes its connection along; HTTP/2 would use a dead one again. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Dropping a request does not wait for a name server that hangs. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    apply(easy, settings);
    return session;
}

static void start(tutti_http_session *session, const tutti_http_request *request)
{
    drop_request(session);
    g_string_truncate(session->body, 0);
    session->body_bytes_max = request->reply_bytes_max;
    session->reason[0] = '\0';

    /* Saves the round trip of "100 Continue". */
    session->headers = curl_slist_append(NULL, "Expect:");
    for (const char *const *header = request->headers; *header != NULL; header++)
        session->headers = curl_slist_append(session->headers, *header);
    curl_easy_setopt(session->easy, CURLOPT_HTTPHEADER, session->headers);
    curl_easy_setopt(session->easy, CURLOPT_URL, request->url);
    curl_easy_setopt(session->easy, CURLOPT_COPYPOSTFIELDS, request->body);
    curl_easy_setopt(session->easy, CURLOPT_POST, request->body != NULL ? 1L : 0L);
    curl_multi_add_handle(session->multi, session->easy);
}

static tutti_http_outcome outcome_of(CURLcode code)
{
    switch (code) {
    case CURLE_OK:
        return TUTTI_HTTP_ANSWERED;
    case CURLE_PEER_FAILED_VERIFICATION:
        return TUTTI_HTTP_UNTRUSTED;
    case CURLE_URL_MALFORMAT:
    case CURLE_SSL_CERTPROBLEM:
    case CURLE_SSL_CACERT_BADFILE:
        return TUTTI_HTTP_UNUSABLE;
    case CURLE_WRITE_ERROR:
        return TUTTI_HTTP_TOO_LONG;
    default:
        return TUTTI_HTTP_UNREACHED;
    }
}

static tutti_http_reply perform(tutti_http_session *session)
{
    int count = 0;
    const CURLMcode trouble = curl_multi_perform(session->multi, &count);
    if (trouble != CURLM_OK)
        return (tutti_http_reply){TUTTI_HTTP_UNREACHED, curl_multi_strerror(trouble)};
    const CURLMsg *end = curl_multi_info_read(session->multi, &count);
    if (end == NULL)
        return (tutti_http_reply){TUTTI_HTTP_PENDING, "no answer"};

    const CURLcode code = end->data.result;
    tutti_http_reply reply = {
        .outcome = outcome_of(code),
        .reason = session->reason[0] != '\0' ? session->reason : curl_easy_strerror(code),
        .body = session->body,
    };
    curl_easy_getinfo(session->easy, CURLINFO_RESPONSE_CODE, &reply.status);
    return reply;
}

static tutti_http_reply advance(tutti_http_session *session, int wait_ms, int wake_fd)
{
    struct curl_waitfd wake = {.fd = wake_fd, .events = CURL_WAIT_POLLIN};
    curl_multi_poll(session->multi, &wake, wake_fd >= 0 ? 1 : 0, wait_ms, NULL);
    return perform(session);
}

__attribute__((visibility("default")))
const tutti_http_module tutti_http_module_1 = {open_session, close_session, start, advance};
