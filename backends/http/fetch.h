/* Hosts the fetcher of ref/pages on libcurl. What a request or a reply says is its client's matter.
 */
#pragma once

#include "backends/http/module.h"
#include "base/error.h"
#include "ref/pages/fetch.h"

#define TUTTI_REPLY_BYTES_MAX (UINT64_C(256) << 20)

/* The first member of its own struct. */
typedef struct tutti_http_client tutti_http_client;
struct tutti_http_client {
    const tutti_fetch_settings *settings;
    uint64_t pages;
    uint32_t rows_per_page;
    const char *const *headers;
    const char *ca_file; /* null for the system's authorities */
    bool ignores_proxies;

    /* The URL, or null if the client has come by the whole page in another way. */
    char *(*locate)(tutti_http_client *client, const tutti_fetch_request *request);
    /* Keeps the good rows of an answer, and sets `rows` and `flaw`. Returns what is amiss, if any.
     */
    char *(*read)(tutti_http_client *client, const tutti_http_reply *answer,
                  tutti_fetch_reply *reply);
    bool (*deliver)(tutti_http_client *client, uint64_t page, GError **error);
    /* Called several times a second, with the latest trouble or null. False ends the fetch. */
    bool (*wait)(tutti_http_client *client, const char *trouble, GError **error);
    char *(*describe)(tutti_http_client *client, uint64_t page);
};

bool tutti_http_fetch(tutti_http_client *client, GError **error);
