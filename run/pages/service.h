/* The way to the rows service: its address, the token, and what it says of an error. */
#pragma once

#include "backends/http/fetch.h"
#include "run/pages/reading.h"

/* The first member of a client's own struct. */
typedef struct {
    tutti_http_client client;
    const tutti_page_origin *origin;
    char *base;    /* the endpoint, without a last slash */
    char *dataset; /* escaped for a query */
    char *token;
    char *headers[3];
    bool is_offline, withholds_token;
} tutti_service;

/* Sets all of the client but its functions and its pages. Clear it whatever the result. */
bool tutti_service_open(tutti_service *service, const tutti_page_origin *origin, GError **error);
void tutti_service_clear(tutti_service *service);

/* For an answer whose status is not 200. The text is fit for a terminal, and holds no token. */
char *tutti_service_complaint(const tutti_service *service, const tutti_http_reply *answer);

/* The error for what an offline run does not find in the cache. */
bool tutti_service_miss(const tutti_service *service, const char *what, GError **error);
