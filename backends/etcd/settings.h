/* Where etcd is, how to reach it and what to claim there, as a user says so. */
#pragma once

#include "model/option.h"

typedef struct {
    const char *store; /* such as etcd://HOST:PORT,HOST:PORT */
    const char *key_prefix;
    uint64_t timeout_ps;

    /* Where these are null, etcdctl's variables stand in. */
    const char *ca_file, *cert_file, *key_file;
    const char *user;
    const char *password_file;
    const char *password; /* has no flag, since others can read a command line */

    bool skips_verification;
    bool allows_plain_password;
} tutti_etcd_settings;

extern const tutti_option tutti_etcd_options[];

typedef struct {
    uint64_t count, ttl_ps;
    uint64_t wait_ps; /* for uids to become free, while the grid is full */
    double drift;
    uint64_t seed;
    const char *holder; /* null stands for this host and process */
    bool takes_fewer;   /* a full grid is then no failure, unless no uid was free */
} tutti_holding_settings;

extern const tutti_option tutti_holding_options[];
