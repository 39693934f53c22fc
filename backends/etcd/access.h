/* Settings, checked and completed from the environment: the members, TLS and the login. */
#pragma once

#include "backends/etcd/settings.h"
#include "backends/http/module.h"

#define TUTTI_ETCD_MEMBERS_MAX 64U

typedef struct {
    GPtrArray *urls; /* such as https://host:2379 */
    tutti_http_settings http;
    char *user, *password; /* both, or neither */
} tutti_etcd_access;

/* No error quotes a password. `http` points into the settings and the environment. */
bool tutti_etcd_access_read(tutti_etcd_access *access, const tutti_etcd_settings *settings,
                            GError **error);
void tutti_etcd_access_clear(tutti_etcd_access *access);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_etcd_access, tutti_etcd_access_clear)
