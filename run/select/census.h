/* The domains of some rows, and how many rows and tokens each has. */
#pragma once

#include "ref/shard/select.h"

#define TUTTI_SELECT_DOMAINS_MAX (1U << 22)

/* Domains are numbered as they are added. A name is the domain's value as JSON. */
typedef struct {
    GPtrArray *names;
    GArray *tallies; /* tutti_amount */
    GHashTable *numbers;
    GStringChunk *texts;
} tutti_census;

tutti_census *tutti_census_new(void);
void tutti_census_free(tutti_census *census);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_census, tutti_census_free)

bool tutti_census_find(const tutti_census *census, const char *name, uint32_t *number);

/* Adds the domain if it is new. */
bool tutti_census_number(tutti_census *census, const char *name, uint32_t *number, GError **error);

static inline tutti_amount *tutti_census_tally(const tutti_census *census, uint32_t number)
{
    return &g_array_index(census->tallies, tutti_amount, number);
}

#define TUTTI_CENSUS_TYPE "(aya(tt))"

GVariant *tutti_census_pack(const tutti_census *census);
GVariant *tutti_tallies_pack(const tutti_amount *tallies, size_t count);

/* It borrows from a packed census. */
typedef struct {
    const char *names; /* end to end, each with its terminator */
    const tutti_amount *tallies;
    size_t count;
} tutti_census_view;

bool tutti_census_unpack(GVariant *packed, tutti_census_view *view, GError **error);

/* Adds the domains and tallies of a packed one. */
bool tutti_census_merge(tutti_census *census, GVariant *packed, GError **error);

/* Numbers the domains anew: by falling count of rows, and then by name. None can be found or added
 * afterwards. */
void tutti_census_sort(tutti_census *census);
