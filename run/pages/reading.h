/* What the sources of pages share. */
#pragma once

#include "run/pages/origin.h"

typedef struct {
    const tutti_page_origin *origin;
    const GArray *pages;
    tutti_page_sink sink;
    void *context;
    uint64_t done;
} tutti_page_reading;

static inline const tutti_page_place *tutti_reading_page(const tutti_page_reading *reading,
                                                         uint64_t index)
{
    return &g_array_index(reading->pages, tutti_page_place, index);
}

/* Hands over the next page. */
bool tutti_reading_deliver(tutti_page_reading *reading, const GString *texts, GError **error);

/* Tells the watcher, and fails if that cancels. */
bool tutti_origin_advance(const tutti_page_origin *origin, uint64_t done, uint64_t total,
                          const char *trouble, GError **error);

/* The sizes are of tutti_split_size. */
GArray *tutti_local_sizes(const tutti_page_origin *origin, GError **error);
bool tutti_local_read(tutti_page_reading *reading, GError **error);
GArray *tutti_service_sizes(const tutti_page_origin *origin, bool *is_partial, GError **error);
bool tutti_service_read(tutti_page_reading *reading, GError **error);
