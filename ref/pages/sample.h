/* Pages of a dataset, and how they are drawn. */
#pragma once

#include "base/error.h"
#include "base/pcg.h"

#define TUTTI_PAGES_MAX 10000000U
#define TUTTI_PAGE_ROWS_MAX 100000U
#define TUTTI_PAGE_OFFSET_MAX (UINT64_C(1) << 52) /* so a JSON reader's double holds any row */
#define TUTTI_DEFAULT_CONFIG "default"

/* The names in these two are interned. */
typedef struct {
    const char *config;
    uint64_t offset;
    const char *split;
} tutti_page_place;

typedef struct {
    const char *config, *split;
    uint64_t rows;
} tutti_split_size;

/* Refuses a name of a config or split that could not be listed one a line. */
const char *tutti_page_name(const char *name, GError **error);

/* Of tutti_split_size, the one for each config that pages are drawn from, in the order of `sizes`.
 * Without `config` that is any but "default", and without `split` a config's last. */
GArray *tutti_splits_choose(const GArray *sizes, const char *config, const char *split,
                            GError **error);

/* Draws a config and then a first row. Fails if the config has too few rows. */
bool tutti_page_draw(tutti_pcg *pcg, const GArray *splits, uint64_t rows_per_page,
                     tutti_page_place *page, GError **error);

/* Such as "page [wiki, 200, train]". */
char *tutti_page_describe(const tutti_page_place *page);
