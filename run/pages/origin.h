/* Where pages come from: the service, its cache, or local files. The command and the API share it.
 */
#pragma once

#include "ref/pages/sample.h"
#include "ref/pages/settings.h"

#define TUTTI_PAGES_ENDPOINT "https://datasets-server.huggingface.co"
#define TUTTI_PAGES_DATASET "HuggingFaceFW/fineweb-edu-score-2"
#define TUTTI_PAGES_FIELD "text"
#define TUTTI_PAGES_ROWS 100

/* The first member of its own struct. */
typedef struct tutti_page_watcher tutti_page_watcher;
struct tutti_page_watcher {
    /* After each page, and several times a second in a wait. `trouble` may be null. False cancels.
     */
    bool (*advance)(tutti_page_watcher *watcher, uint64_t done, uint64_t total,
                    const char *trouble);
    void (*warn)(tutti_page_watcher *watcher, const char *text);
};

/* Null and 0 stand for the defaults. */
typedef struct {
    const char *dataset, *field;
    uint64_t rows_per_page;

    const char *endpoint;
    const char *token; /* goes to any endpoint */
    bool sends_token;  /* the user's own goes to an endpoint that is not the official one */
    tutti_fetch_settings fetch;
    const char *cache_folder;
    bool is_offline, refreshes;

    const char *sizes_path;
    const char *const *data; /* null-terminated; each is [CONFIG[:SPLIT]=]PATH */
    tutti_page_watcher *watcher;
} tutti_page_origin;

typedef struct {
    const char *seed, *offset; /* see ref/pages/seed.h */
    bool seed_is_text;
    uint64_t count;
    const char *config, *split;
} tutti_page_draws;

/* Takes the texts of a page (formats/pages/texts.h), which last for the call. */
typedef bool (*tutti_page_sink)(void *context, const tutti_page_place *page, const GString *texts,
                                GError **error);

/* Sets the defaults and checks the rest. The functions below need that. */
bool tutti_origin_settle(tutti_page_origin *origin, GError **error);

/* The PATH within an entry of `data`. */
const char *tutti_local_path(const char *entry);

/* Of tutti_page_place. */
GArray *tutti_origin_draw(const tutti_page_origin *origin, const tutti_page_draws *draws,
                          GError **error);

/* Keeps the pages whose place in the list is `rank` modulo `ranks`. */
bool tutti_pages_keep_part(GArray *pages, uint64_t rank, uint64_t ranks, GError **error);

/* Gives every page to the sink, in order and in the caller's thread, or fails. */
bool tutti_origin_read(const tutti_page_origin *origin, const GArray *pages, tutti_page_sink sink,
                       void *context, GError **error);
