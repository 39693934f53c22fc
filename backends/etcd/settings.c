#include "backends/etcd/settings.h"

#include "base/limits.h"
#include "ref/uid/lease/claimer.h"

#define FIELD(name) offsetof(tutti_etcd_settings, name)
#define CLAIM_FIELD(name) offsetof(tutti_holding_settings, name)

enum {
    CLAIMED_UIDS_MAX = 1 << 20,
};

const tutti_option tutti_etcd_options[] = {
    {"store", TUTTI_OPTION_TEXT, FIELD(store),
     "etcd://HOST:PORT, or etcds:// for TLS; more members follow after commas",
     .placeholder = "URL"},
    {"namespace", TUTTI_OPTION_TEXT, FIELD(key_prefix), "What the store's keys start with",
     "/tutti/"},
    {"timeout", TUTTI_OPTION_TIME, FIELD(timeout_ps),
     "Give up once the store has not answered for this long", "10s", .min = TUTTI_PS_PER_S / 1000.0,
     .max = (double)TUTTI_TIME_PS_MAX, .counts_seconds = true},
    {"cacert", TUTTI_OPTION_TEXT, FIELD(ca_file),
     "Use TLS, and trust only these authorities; or $ETCDCTL_CACERT", .placeholder = "FILE"},
    {"cert", TUTTI_OPTION_TEXT, FIELD(cert_file),
     "Use TLS, with this certificate of the client; or $ETCDCTL_CERT", .placeholder = "FILE"},
    {"key", TUTTI_OPTION_TEXT, FIELD(key_file), "That certificate's key; or $ETCDCTL_KEY",
     .placeholder = "FILE"},
    {"insecure-skip-tls-verify", TUTTI_OPTION_SWITCH, FIELD(skips_verification),
     "Use TLS, and take any server for the store"},
    {"user", TUTTI_OPTION_TEXT, FIELD(user), "Log in as this user; or $ETCDCTL_USER",
     .placeholder = "NAME"},
    {"password-file", TUTTI_OPTION_TEXT, FIELD(password_file),
     "Holds the user's password; or $ETCDCTL_PASSWORD", .placeholder = "FILE"},
    {"insecure-password", TUTTI_OPTION_SWITCH, FIELD(allows_plain_password),
     "Send the password to another host even without verified TLS"},
    {NULL},
};

const tutti_option tutti_holding_options[] = {
    {"count", TUTTI_OPTION_NUMBER, CLAIM_FIELD(count), "How many uids to claim", "1", .min = 1,
     .max = CLAIMED_UIDS_MAX, .letter = 'n'},
    {"ttl", TUTTI_OPTION_TIME, CLAIM_FIELD(ttl_ps),
     "How long the lease lasts unless it is renewed, rounded up to seconds", "60s",
     .min = (double)TUTTI_PS_PER_S, .max = (double)TUTTI_TIME_PS_MAX, .counts_seconds = true},
    {"wait", TUTTI_OPTION_TIME, CLAIM_FIELD(wait_ps),
     "If the grid is full, wait this long for uids to become free", "0",
     .max = (double)TUTTI_TIME_PS_MAX, .counts_seconds = true},
    {"partial", TUTTI_OPTION_SWITCH, CLAIM_FIELD(takes_fewer),
     "If the grid is full, keep the uids that were free"},
    {"holder", TUTTI_OPTION_TEXT, CLAIM_FIELD(holder),
     "Stored with each uid, such as a server's address; by default the host and process"},
    {"drift", TUTTI_OPTION_REAL, CLAIM_FIELD(drift), "How far a clock's rate may be off",
     G_STRINGIFY(TUTTI_DRIFT_DEFAULT), .max = TUTTI_DRIFT_MAX},
    {"seed", TUTTI_OPTION_NUMBER, CLAIM_FIELD(seed),
     "Of the uids that it tries first; without it, every run differs", .placeholder = "S"},
    {NULL},
};
