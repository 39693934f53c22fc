/* Calls to an etcd cluster, which log in, try again and move on to another member as needed. */
#pragma once

#include "backends/etcd/gateway.h"
#include "backends/etcd/settings.h"

/* Holds a GMutex until the end of the block. */
#define TUTTI_LOCK_SCOPE(mutex) \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(mutex)

/* Threads may share it. */
typedef struct tutti_etcd tutti_etcd;

/* Sends nothing yet, and keeps nothing of the settings. */
tutti_etcd *tutti_etcd_open(const tutti_etcd_settings *settings, GError **error);
void tutti_etcd_close(tutti_etcd *etcd);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_etcd, tutti_etcd_close)

/* Ends with a slash. */
const char *tutti_etcd_namespace(const tutti_etcd *etcd);
uint32_t tutti_etcd_member_count(const tutti_etcd *etcd);
uint64_t tutti_etcd_timeout_ns(const tutti_etcd *etcd);

/* Why the latest try failed; null if it did not. */
char *tutti_etcd_trouble(tutti_etcd *etcd);

/* One thread's connection. */
typedef struct {
    tutti_etcd *etcd;
    tutti_http_session *session;
    uint64_t timeout_ns;  /* of a call, with all its tries; UINT64_MAX sets none */
    uint64_t patience_ns; /* with a first try */
    int bell;             /* ends a call, which then fails; or -1 */

    /* Of the last call. */
    tutti_etcd_verdict verdict;
    uint64_t asked_ns; /* when its last try began, by the leases' clock */
} tutti_etcd_line;

bool tutti_etcd_line_open(tutti_etcd_line *line, tutti_etcd *etcd, GError **error);
void tutti_etcd_line_clear(tutti_etcd_line *line);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_etcd_line, tutti_etcd_line_clear)

/* Takes over the request, which must do no harm if it is repeated. A method reads "kv/range". */
json_t *tutti_etcd_call(tutti_etcd_line *line, const char *method, json_t *request, GError **error);
