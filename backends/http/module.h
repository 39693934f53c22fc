/* The HTTP module: all that touches libcurl, which takes as long to load as a small run does. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define TUTTI_HTTP_MODULE_SYMBOL \
    "tutti_http_module_1" /* its number changes with this interface \
                           */

/* The texts are copied. */
typedef struct {
    const char *ca_file;              /* in place of the system's authorities */
    const char *cert_file, *key_file; /* the client's own, as PEM */
    bool skips_verification;
    bool ignores_proxies; /* those of $http_proxy and its like */
} tutti_http_settings;

typedef struct {
    const char *url;            /* http or https; a redirect is an answer, and is not followed */
    const char *const *headers; /* null-terminated */
    const char *body;           /* makes it a POST */
    size_t reply_bytes_max;
} tutti_http_request;

typedef enum {
    TUTTI_HTTP_PENDING,
    TUTTI_HTTP_ANSWERED,
    TUTTI_HTTP_UNREACHED, /* or cut off; another try may do better */
    TUTTI_HTTP_UNTRUSTED, /* the server's certificate does not pass */
    TUTTI_HTTP_UNUSABLE,  /* the request, or a file of the settings */
    TUTTI_HTTP_TOO_LONG,
} tutti_http_outcome;

/* What it points to lasts until the session's next request. */
typedef struct {
    tutti_http_outcome outcome;
    const char *reason; /* unless it was answered */
    long status;
    const GString *body;
} tutti_http_reply;

/* Keeps its connections open, and serves one request, and one thread, at a time. */
typedef struct tutti_http_session tutti_http_session;

typedef struct {
    tutti_http_session *(*open)(const tutti_http_settings *settings); /* null without memory */
    void (*close)(tutti_http_session *session);

    /* Copies the request, and drops one that is still pending. */
    void (*start)(tutti_http_session *session, const tutti_http_request *request);
    /* Returns within `wait_ms`, and sooner if `wake_fd` can be read. That may be -1. */
    tutti_http_reply (*advance)(tutti_http_session *session, int wait_ms, int wake_fd);
} tutti_http_module;
