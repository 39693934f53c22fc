/* The JSON of etcd's gateway: bytes are base64, 64-bit numbers are strings, and a field that is
 * zero, false or empty is left out. */
#pragma once

#include "backends/http/module.h"
#include "base/json.h"

json_t *tutti_etcd_bytes(const char *bytes, size_t length);
json_t *tutti_etcd_number(uint64_t number);

/* A field that is absent, negative or malformed reads as 0, or as no bytes. */
uint64_t tutti_etcd_number_in(const json_t *object, const char *field);
void tutti_etcd_bytes_in(const json_t *object, const char *field, GString *bytes);

static inline uint64_t tutti_etcd_header(const json_t *reply, const char *field)
{
    return tutti_etcd_number_in(json_object_get(reply, "header"), field);
}

typedef enum {
    TUTTI_ETCD_DONE,
    TUTTI_ETCD_SILENT,   /* or busy; it may have acted all the same */
    TUTTI_ETCD_STRANGER, /* this member cannot be used, but another may */
    TUTTI_ETCD_LOGGED_OUT,
    TUTTI_ETCD_HAS_NO_USERS,
    TUTTI_ETCD_DENIED,
    TUTTI_ETCD_NO_LEASE,
    TUTTI_ETCD_TOO_LARGE,
    TUTTI_ETCD_COMPACTED,
    TUTTI_ETCD_REFUSED,
} tutti_etcd_verdict;

typedef struct {
    tutti_etcd_verdict verdict;
    json_t *reply;    /* if it was done */
    char reason[256]; /* if not: printable ASCII */
} tutti_etcd_answer;

tutti_etcd_answer tutti_etcd_answer_of(const tutti_http_reply *reply);
tutti_etcd_answer tutti_etcd_setback(tutti_etcd_verdict verdict, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
