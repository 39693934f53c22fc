/* The HTTP module: all that touches libcurl, which takes as long to load as a small run does. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Its number changes with this interface. */
#define TUTTI_HTTP_MODULE_SYMBOL "tutti_http_module_2"
#define TUTTI_HTTP_HEADER_BYTES 128

/* The texts are copied. */
typedef struct {
    const char *ca_file;              /* in place of the system's authorities */
    const char *cert_file, *key_file; /* the client's own, as PEM */
    bool skips_verification;
    bool ignores_proxies; /* those of $http_proxy and its like */
    uint32_t extra_lanes; /* each carries one more request at a time */
    /* Replies may be compressed, and redirects are followed, but never from https to http. Another
     * host gets no Authorization. */
    bool is_for_downloads;
} tutti_http_settings;

typedef struct {
    const char *url;            /* http or https */
    const char *const *headers; /* null-terminated */
    const char *body;           /* makes it a POST */
    size_t reply_bytes_max;     /* once it is unpacked */
    uint32_t lane;
} tutti_http_request;

typedef enum {
    TUTTI_HTTP_PENDING,
    TUTTI_HTTP_ANSWERED,
    TUTTI_HTTP_UNREACHED, /* or cut off; another try may do better */
    TUTTI_HTTP_UNTRUSTED, /* the server's certificate does not pass */
    TUTTI_HTTP_UNUSABLE,  /* the request, or a file of the settings */
    TUTTI_HTTP_TOO_LONG,
} tutti_http_outcome;

/* What it points to lasts until its lane's next request. */
typedef struct {
    tutti_http_outcome outcome;
    const char *reason; /* unless it was answered */
    long status;
    const GString *body;
    uint32_t lane;
    uint64_t retry_after_s;            /* 0 without that header */
    const char *revision, *error_code; /* X-Revision and X-Error-Code, or empty */
} tutti_http_reply;

/* Keeps its connections open, and serves one thread at a time. */
typedef struct tutti_http_session tutti_http_session;

typedef struct {
    tutti_http_session *(*open)(const tutti_http_settings *settings); /* null without memory */
    void (*close)(tutti_http_session *session);

    /* Copies the request, and drops one that is still pending in its lane. */
    void (*start)(tutti_http_session *session, const tutti_http_request *request);
    void (*drop)(tutti_http_session *session, uint32_t lane);
    /* Returns within `wait_ms`, and sooner if `wake_fd` can be read. That may be -1. */
    tutti_http_reply (*advance)(tutti_http_session *session, int wait_ms, int wake_fd);
} tutti_http_module;

/* In the core. Fails as TUTTI_ERROR_UNAVAILABLE. */
const tutti_http_module *tutti_http_load(GError **error);
