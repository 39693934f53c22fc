/* Pages of a dataset: drawn from a seed, and loaded as texts or as batches of tokens. They come
 * from Hugging Face's datasets-server, from a cache of it, or from local files. Callbacks run in
 * the caller's thread. */
#ifndef TUTTI_PAGES_H
#define TUTTI_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <tutti/base.h>
#include <tutti/tokenizer.h>

typedef struct tutti_page {
    const char *config;
    uint64_t offset; /* its first row */
    const char *split;
} tutti_page;

/* Zero is the default of every field, and null that of the whole. */
typedef struct tutti_page_source {
    const char *dataset;    /* "HuggingFaceFW/fineweb-edu-score-2" */
    const char *field;      /* "text"; "a.b" reaches into a struct */
    uint64_t rows_per_page; /* 100 */

    const char *endpoint; /* the official one, which alone gets HF_TOKEN or the saved token */
    bool sends_token;     /* any other endpoint gets that too */
    const char *token;    /* in its place, for any endpoint */
    uint32_t window;      /* requests in flight: 16 */
    uint32_t tries;       /* failures in a row after which a page is an error: 10 */
    uint32_t request_timeout_ms, backoff_ms, patience_ms; /* 60 s, 250 ms and 600 s */

    const char *cache_folder;
    bool is_offline; /* what is not in the cache is TUTTI_UNAVAILABLE */
    bool refreshes;  /* cached pages are fetched again */

    const char *sizes_path;  /* a saved reply of /size, to draw from */
    const char *const *data; /* local datasets, each [CONFIG[:SPLIT]=]PATH, up to a null */

    /* Called after each page, and several times a second in a wait. Returning false ends the call
     * with TUTTI_FAILED. */
    bool (*progress)(uint64_t done, uint64_t total, void *context);
    /* Told of partial sizes, and of a page that the end of its split cuts short. */
    void (*warn)(const char *text, void *context);
    void *context;
} tutti_page_source;

/* Zero is the default of every field. */
typedef struct tutti_page_list_options {
    /* Digits are an integer of any size and sign, unless `seed_is_text`. With null, every call
     * draws differently. */
    const char *seed;
    bool seed_is_text;
    const char *offset;   /* outputs of the generator to skip, as an integer of any size */
    size_t count;         /* over all ranks */
    const char *config;   /* with null, all but "default" */
    const char *split;    /* with null, each config's last */
    uint32_t rank, ranks; /* keeps the pages whose place is `rank` modulo `ranks` */
} tutti_page_list_options;

/* Pages that the library has allocated. */
typedef struct tutti_page_list {
    size_t count;
    const tutti_page *pages;
} tutti_page_list;

/* Whatever the status, `list` is set, and the caller clears it. */
TUTTI_API tutti_status tutti_pages_list(const tutti_page_source *source,
                                        const tutti_page_list_options *options,
                                        tutti_page_list *list, tutti_error *error);
TUTTI_API void tutti_page_list_clear(tutti_page_list *list);

/* The text is UTF-8, may hold zeros, is followed by one, and lasts for the call. Returning false
 * ends the load with TUTTI_FAILED. */
typedef bool (*tutti_row_callback)(const char *text, size_t text_bytes, void *context);

/* Gives the text of every row, in the order of the pages, and keeps none. */
TUTTI_API tutti_status tutti_pages_rows(const tutti_page_source *source, const tutti_page *pages,
                                        size_t count, tutti_row_callback take, void *context,
                                        tutti_error *error);

/* Takes a text as above, and sets its ids, which must last until the next call. Those beyond
 * `max_length` are dropped, unless that is 0. */
typedef bool (*tutti_tokenize_callback)(const char *text, size_t text_bytes, size_t max_length,
                                        tutti_token_ids *ids, void *context);

typedef struct tutti_batch_options {
    size_t sequence_length, batch_size;
    bool packs_samples;     /* one EOS after each text, in place of padding to whole rows */
    bool keeps_whole_texts; /* in place of cutting each to the sequence length */

    const tutti_tokenizer *tokenizer; /* either this, or the callback */
    tutti_tokenize_callback tokenize;
    void *context;
    const uint32_t *eos; /* with null, that of `tokenizer` */
} tutti_batch_options;

/* The tokens of some pages, at 4 bytes each. They never change, so threads may share them. */
typedef struct tutti_batches tutti_batches;

/* Loads every page, or fails and sets `*batches` to null. */
TUTTI_API tutti_status tutti_pages_load(const tutti_page_source *source, const tutti_page *pages,
                                        size_t count, const tutti_batch_options *options,
                                        tutti_batches **batches, tutti_error *error);
/* These three take null for no batches. */
TUTTI_API void tutti_batches_free(tutti_batches *batches);
TUTTI_API size_t tutti_batches_count(const tutti_batches *batches);

/* Writes batch number `index` as batch_size x sequence_length ids. False if there is none. Batches
 * may be read in any order, and any number of times. */
TUTTI_API bool tutti_batches_get(const tutti_batches *batches, size_t index, int64_t *ids);

#endif
