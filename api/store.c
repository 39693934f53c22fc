#include "api/store.h"

#include "api/api.h"
#include "run/sample.h"

/* Zero leaves the default. */
static bool set_number(const tutti_option *options, const char *name, double value, void *target,
                       GError **error)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return value == 0 || tutti_option_set(tutti_option_find(options, "option", name, NULL), target,
                                          g_ascii_formatd(text, sizeof text, "%.9g", value), error);
}

bool tutti_api_store(const tutti_store *store, tutti_etcd_settings *settings, GError **error)
{
    if (!tutti_api_require(store, error) || !tutti_api_require(store->address, error))
        return false;
    tutti_options_reset(tutti_etcd_options, settings);
    settings->store = store->address;
    settings->key_prefix = store->key_namespace ?: settings->key_prefix;
    settings->ca_file = store->cacert;
    settings->cert_file = store->cert;
    settings->key_file = store->key;
    settings->user = store->user;
    settings->password = store->password;
    settings->skips_verification = store->insecure_skip_tls_verify;
    settings->allows_plain_password = store->insecure_password;
    return set_number(tutti_etcd_options, "timeout", store->timeout_s, settings, error);
}

bool tutti_api_claim(const tutti_uid_claim_options *options, tutti_holding_settings *settings,
                     GError **error)
{
    if (!tutti_api_require(options, error))
        return false;
    const tutti_option *table = tutti_holding_options;
    tutti_options_reset(table, settings);
    settings->seed = tutti_fresh_seed();
    settings->holder = options->holder;
    settings->takes_fewer = options->partial;
    return set_number(table, "count", (double)options->count, settings, error) &&
           set_number(table, "ttl", options->ttl_s, settings, error) &&
           set_number(table, "wait", options->wait_s, settings, error) &&
           set_number(table, "drift", options->drift, settings, error);
}
