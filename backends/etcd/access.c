#include "backends/etcd/access.h"

#include "backends/tcp/address.h"
#include "base/file.h"

#include <arpa/inet.h>
#include <errno.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    DEFAULT_PORT = 2379,
    PASSWORD_BYTES_MAX = 4096,
    QUOTE_BYTES_MAX = 200,
};

typedef enum {
    SCHEME_ETCD, /* with TLS if any of its settings is given, as etcdctl takes a bare address */
    SCHEME_PLAIN,
    SCHEME_TLS,
} scheme;

static const tutti_choice schemes[] = {
    {"etcd", SCHEME_ETCD},
    {"etcds", SCHEME_TLS},
    {"http", SCHEME_PLAIN},
    {"https", SCHEME_TLS},
    {NULL},
};

static const char *given_or(const char *given, const char *variable)
{
    const char *value = given != NULL ? given : g_getenv(variable);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static bool check_readable(const char *path, GError **error)
{
    return path == NULL || access(path, R_OK) == 0 ||
           tutti_refuse(error, "%s: %s", path, g_strerror(errno));
}

static bool read_tls(tutti_http_settings *http, const tutti_etcd_settings *settings, GError **error)
{
    *http = (tutti_http_settings){
        .ca_file = given_or(settings->ca_file, "ETCDCTL_CACERT"),
        .cert_file = given_or(settings->cert_file, "ETCDCTL_CERT"),
        .key_file = given_or(settings->key_file, "ETCDCTL_KEY"),
        .skips_verification = settings->skips_verification,
        /* They are set for the way out of a cluster, and would see the password. */
        .ignores_proxies = true,
    };
    if (http->key_file != NULL && http->cert_file == NULL)
        return tutti_refuse(error, "a key needs its certificate: give --cert too");
    return check_readable(http->ca_file, error) && check_readable(http->cert_file, error) &&
           check_readable(http->key_file, error);
}

/* The file's first line, as an editor may have saved it. */
static char *read_password(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = tutti_file_read(path, PASSWORD_BYTES_MAX, error);
    if (bytes == NULL)
        return NULL;
    g_autofree char *text = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    const char *line =
        text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    return g_strndup(line, strcspn(line, "\r\n"));
}

static bool read_login(tutti_etcd_access *self, const tutti_etcd_settings *settings, GError **error)
{
    const char *user = given_or(settings->user, "ETCDCTL_USER");
    if (user == NULL)
        return (settings->password == NULL && settings->password_file == NULL) ||
               tutti_refuse(error, "a password needs its user: give --user too");
    self->user = g_strdup(user);
    self->password = settings->password_file != NULL
                         ? read_password(settings->password_file, error)
                         : g_strdup(given_or(settings->password, "ETCDCTL_PASSWORD"));
    if (settings->password_file != NULL && self->password == NULL)
        return false;

    char *colon = strchr(self->user, ':');
    if (colon != NULL && settings->user != NULL)
        return tutti_refuse(error, "the user is a name alone; the password goes in "
                                   "--password-file or $ETCDCTL_PASSWORD");
    if (colon != NULL) {
        *colon = '\0';
        if (self->password == NULL)
            self->password = g_strdup(colon + 1);
    }
    if (self->password == NULL || self->password[0] == '\0')
        return tutti_refuse(error, "the user has no password: give --password-file or "
                                   "$ETCDCTL_PASSWORD");
    return (g_utf8_validate(self->user, -1, NULL) && g_utf8_validate(self->password, -1, NULL)) ||
           tutti_refuse(error, "the user and the password must be UTF-8");
}

static bool is_this_host(const char *host)
{
    tutti_tcp_address address = {.v6 = {0}};
    if (inet_pton(AF_INET, host, &address.v4.sin_addr) == 1)
        address.any.sa_family = AF_INET;
    else if (inet_pton(AF_INET6, host, &address.v6.sin6_addr) != 1)
        return g_ascii_strcasecmp(host, "localhost") == 0;
    return tutti_tcp_address_is_loopback(&address);
}

static bool is_bare_address(GUri *uri)
{
    return uri != NULL && g_uri_get_host(uri) != NULL &&
           g_regex_match_simple("^[\\w.:%-]+\\z", g_uri_get_host(uri), 0, 0) &&
           g_uri_get_port(uri) != 0 && g_uri_get_query(uri) == NULL &&
           g_uri_get_fragment(uri) == NULL && strlen(g_uri_get_path(uri)) <= 1;
}

static bool asks_for_tls(const tutti_http_settings *http)
{
    return http->ca_file != NULL || http->cert_file != NULL || http->skips_verification;
}

static bool add_member(tutti_etcd_access *self, const tutti_etcd_settings *settings, GUri *uri,
                       GError **error)
{
    uint32_t kind = 0;
    if (!tutti_choice_parse(schemes, "kind of store", g_uri_get_scheme(uri), &kind, error))
        return false;
    if (kind == SCHEME_PLAIN && (settings->ca_file != NULL || settings->cert_file != NULL))
        return tutti_refuse(error, "http:// has no TLS, yet a certificate is given");
    const bool has_tls = kind == SCHEME_TLS || (kind == SCHEME_ETCD && asks_for_tls(&self->http));
    const char *host = g_uri_get_host(uri);
    if (self->password != NULL && (!has_tls || settings->skips_verification) &&
        !is_this_host(host) && !settings->allows_plain_password)
        return tutti_refuse(error,
                            "the password would go to %s without verified TLS: use etcds:// or "
                            "--cacert, or allow it with --insecure-password",
                            host);
    const int port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : DEFAULT_PORT;
    g_ptr_array_add(self->urls, g_uri_join(G_URI_FLAGS_NONE, has_tls ? "https" : "http", NULL, host,
                                           port, "", NULL, NULL));
    return true;
}

static bool read_members(tutti_etcd_access *self, const tutti_etcd_settings *settings,
                         GError **error)
{
    if (settings->store == NULL || settings->store[0] == '\0')
        return tutti_refuse(error, "no store is named: give --store etcd://HOST:PORT");
    if (strchr(settings->store, '@') != NULL)
        return tutti_refuse(error, "the store's address takes no login: give --user, and "
                                   "--password-file or $ETCDCTL_PASSWORD");
    g_auto(GStrv) members = g_strsplit(settings->store, ",", TUTTI_ETCD_MEMBERS_MAX + 1);
    if (g_strv_length(members) > TUTTI_ETCD_MEMBERS_MAX)
        return tutti_refuse(error, "the store has more than %u members", TUTTI_ETCD_MEMBERS_MAX);

    g_autoptr(GUri) last = NULL;
    for (char **member = members; *member != NULL; member++) {
        g_strstrip(*member);
        g_autofree char *text = last == NULL || strstr(*member, "://") != NULL
                                    ? g_strdup(*member)
                                    : g_strconcat(g_uri_get_scheme(last), "://", *member, NULL);
        g_clear_pointer(&last, g_uri_unref);
        last = g_utf8_validate(text, -1, NULL) ? g_uri_parse(text, G_URI_FLAGS_NONE, NULL) : NULL;
        if (!is_bare_address(last))
            return tutti_refuse(error, "'%.*s' is not a store's address such as etcd://HOST:PORT",
                                (int)MIN(strcspn(*member, "?"), QUOTE_BYTES_MAX), *member);
        if (!add_member(self, settings, last, error))
            return false;
    }
    return true;
}

bool tutti_etcd_access_read(tutti_etcd_access *access, const tutti_etcd_settings *settings,
                            GError **error)
{
    *access = (tutti_etcd_access){.urls = g_ptr_array_new_with_free_func(g_free)};
    return read_tls(&access->http, settings, error) && read_login(access, settings, error) &&
           read_members(access, settings, error);
}

void tutti_etcd_access_clear(tutti_etcd_access *access)
{
    g_clear_pointer(&access->urls, g_ptr_array_unref);
    g_clear_pointer(&access->user, g_free);
    g_clear_pointer(&access->password, g_free);
}
