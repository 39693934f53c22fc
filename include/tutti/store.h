/* The etcd cluster in which uids are claimed. */
#ifndef TUTTI_STORE_H
#define TUTTI_STORE_H

#include <stdbool.h>

/* Zero is the default of every field but the address. */
typedef struct tutti_store {
    /* "etcd://HOST:PORT", or "etcds://" for TLS. More members follow after commas. */
    const char *address;
    const char *key_namespace; /* what its keys start with; "/tutti/" */
    double timeout_s;          /* after which a store that does not answer is given up; 10 */

    /* Each of the next four turns TLS on. The defaults of these three paths, and of the user and
     * the password, are $ETCDCTL_CACERT, _CERT, _KEY, _USER and _PASSWORD. */
    const char *cacert, *cert, *key;
    bool insecure_skip_tls_verify;

    const char *user, *password;
    bool insecure_password; /* sends it to another host even without verified TLS */
} tutti_store;

#endif
