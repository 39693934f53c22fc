#include "run/pages/service.h"

#include "base/file.h"
#include "formats/pages/reply.h"

#include <string.h>

#define HUB "https://huggingface.co"

enum {
    TOKEN_BYTES_MAX = 16384,
    COMPLAINT_CHARACTERS_MAX = 300,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
};

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value != NULL && *value != '\0' ? value : NULL;
}

/* As huggingface_hub reads its switches. */
static bool is_switched_on(const char *name)
{
    g_autofree char *value = g_ascii_strup(variable(name) != NULL ? variable(name) : "", -1);
    return g_strv_contains((const char *const[]){"1", "ON", "YES", "TRUE", NULL}, value);
}

static char *token_path(void)
{
    g_autofree char *path = g_strdup(variable("HF_TOKEN_PATH"));
    if (path == NULL && variable("HF_HOME") != NULL)
        path = g_build_filename(variable("HF_HOME"), "token", NULL);
    if (path == NULL)
        path = g_build_filename(g_get_user_cache_dir(), "huggingface", "token", NULL);
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 1, NULL)
                                        : g_steal_pointer(&path);
}

/* Leaves it null if the user has none. */
static bool find_token(char **token, GError **error)
{
    *token = g_strdup(variable("HF_TOKEN") != NULL ? variable("HF_TOKEN")
                                                   : variable("HUGGING_FACE_HUB_TOKEN"));
    g_autofree char *path = token_path();
    if (*token != NULL || !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GBytes) text = tutti_file_read_text(path, TOKEN_BYTES_MAX, error);
    if (text != NULL)
        *token = g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
    return text != NULL;
}

/* With another hub, the user's token is that hub's. */
static bool uses_official_hub(void)
{
    const char *hub = variable("HF_ENDPOINT");
    return hub == NULL || g_strv_contains((const char *const[]){HUB, HUB "/", NULL}, hub);
}

static bool authorize(tutti_service *service, bool is_official, GError **error)
{
    const tutti_page_origin *origin = service->origin;
    const bool is_implied =
        is_official && uses_official_hub() && !is_switched_on("HF_HUB_DISABLE_IMPLICIT_TOKEN");
    service->token = g_strdup(origin->token);
    service->withholds_token = origin->token == NULL && !origin->sends_token && !is_implied;
    if (origin->token == NULL && !service->withholds_token && !find_token(&service->token, error))
        return false;
    if (service->token == NULL || *g_strstrip(service->token) == '\0') {
        g_clear_pointer(&service->token, g_free);
        return !origin->sends_token ||
               tutti_refuse(error, "there is no token to send; set HF_TOKEN");
    }
    for (const char *at = service->token; *at != '\0'; at++)
        if (!g_ascii_isgraph(*at))
            return tutti_refuse(error, "the token holds a space or a character beyond ASCII");
    service->headers[1] = g_strconcat("Authorization: Bearer ", service->token, NULL);
    return true;
}

static bool parse_endpoint(tutti_service *service, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(service->origin->endpoint,
                                      G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    if (uri == NULL || g_uri_get_host(uri) == NULL || *g_uri_get_host(uri) == '\0' ||
        !g_strv_contains((const char *const[]){"http", "https", NULL}, g_uri_get_scheme(uri)) ||
        g_uri_get_userinfo(uri) != NULL || g_uri_get_query(uri) != NULL ||
        g_uri_get_fragment(uri) != NULL)
        return tutti_refuse(error, "the endpoint must be http://HOST[:PORT][/PATH], or https");
    service->base = g_uri_to_string(uri);
    for (char *last = strchr(service->base, '\0') - 1; *last == '/'; last--)
        *last = '\0';
    service->client.ignores_proxies = g_strv_contains(
        (const char *const[]){"localhost", "127.0.0.1", "::1", NULL}, g_uri_get_host(uri));
    return true;
}

bool tutti_service_open(tutti_service *service, const tutti_page_origin *origin, GError **error)
{
    *service = (tutti_service){
        .client = {&origin->fetch, .headers = (const char *const *)service->headers,
                   .ca_file = variable("SSL_CERT_FILE")},
        .origin = origin,
        .dataset = g_uri_escape_string(origin->dataset, NULL, false),
        .headers = {g_strdup("Accept: application/json")},
    };
    if (!parse_endpoint(service, error))
        return false;
    const bool is_official = g_ascii_strcasecmp(service->base, TUTTI_PAGES_ENDPOINT) == 0;
    service->is_offline = origin->is_offline || (is_official && is_switched_on("HF_HUB_OFFLINE"));
    return service->is_offline || authorize(service, is_official, error);
}

void tutti_service_clear(tutti_service *service)
{
    g_free(service->base);
    g_free(service->dataset);
    g_free(service->token);
    g_free(service->headers[0]);
    g_free(service->headers[1]);
}

static char *printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *shown = g_string_new(NULL);
    const char *at = valid;
    for (uint32_t count = 0; *at != '\0' && count < COMPLAINT_CHARACTERS_MAX; count++) {
        const gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(shown, g_unichar_isprint(character) ? character : ' ');
        at = g_utf8_next_char(at);
    }
    return g_string_free(shown, false);
}

char *tutti_service_complaint(const tutti_service *service, const tutti_http_reply *answer)
{
    g_autofree char *message = tutti_complaint_parse(answer->body);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "status %ld", answer->status);
    if (*answer->error_code != '\0')
        g_string_append_printf(text, " %s", answer->error_code);
    if (answer->retry_after_s > 0)
        g_string_append_printf(text, ", retry after %" G_GUINT64_FORMAT "s", answer->retry_after_s);
    if (message != NULL)
        g_string_append_printf(text, ": %s", message);
    if (service->token != NULL)
        g_string_replace(text, service->token, "(the token)", 0);
    g_autofree char *shown = printable(text->str);
    const char *hint = "";
    if (service->token == NULL &&
        (answer->status == STATUS_UNAUTHORIZED || answer->status == STATUS_FORBIDDEN))
        hint = service->withholds_token ? " (HF_TOKEN goes to this endpoint only with --send-token)"
                                        : " (no token was found; set HF_TOKEN)";
    return g_strconcat(shown, hint, NULL);
}

bool tutti_service_miss(const tutti_service *service, const char *what, GError **error)
{
    if (service->origin->cache_folder == NULL)
        return tutti_fail(error, TUTTI_ERROR_UNAVAILABLE,
                          "%s: cannot be had offline without a cache or local data", what);
    return tutti_fail(error, TUTTI_ERROR_UNAVAILABLE,
                      "%s: not in the cache %s, or damaged there; fetch it online with the same "
                      "endpoint, dataset, field and rows per page",
                      what, service->origin->cache_folder);
}
