/* Which kinds of value each field of JSON records has held. Shapes merge in any order to the same
 * result, so a file can be surveyed in parts. */
#pragma once

#include "base/error.h"
#include "formats/arrow/abi.h"
#include "formats/dataset/cell.h"

typedef enum {
    TUTTI_SEEN_BOOL,
    TUTTI_SEEN_NUMBER,
    TUTTI_SEEN_TEXT,
    TUTTI_SEEN_LIST,
    TUTTI_SEEN_OBJECT,
    /* Kinds of number. */
    TUTTI_SEEN_REAL,
    TUTTI_SEEN_NEGATIVE,
    TUTTI_SEEN_INEXACT,  /* an integer that no double equals */
    TUTTI_SEEN_UNSIGNED, /* one beyond int64 */
    TUTTI_SEEN_HUGE,     /* beyond any type */
    TUTTI_SEEN_COUNT,
} tutti_seen;

/* Arrow reads no deeper schema than 64. */
#define TUTTI_JSON_DEPTH_MAX 60

/* A file's number and a line's, in one number that is never 0. */
#define TUTTI_PLACE_LINE_BITS 40

typedef struct tutti_json_shape tutti_json_shape;
struct tutti_json_shape {
    char *name;
    size_t name_length;
    uint64_t place, column;           /* where its key came first */
    uint64_t first[TUTTI_SEEN_COUNT]; /* places, or 0 */
    GPtrArray *members;
    GHashTable *members_by_name;
    tutti_json_shape *item;

    /* The parser's own. */
    char *path; /* null inside a list */
    guint index;
    uint64_t last_object;
    tutti_cell *cell;
};

tutti_json_shape *tutti_json_shape_new(void);
void tutti_json_shape_free(void *shape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_json_shape, tutti_json_shape_free)

/* These add what is not there yet. */
tutti_json_shape *tutti_json_shape_member(tutti_json_shape *shape, const char *name);
tutti_json_shape *tutti_json_shape_item(tutti_json_shape *shape);
void tutti_json_shape_merge(tutti_json_shape *shape, const tutti_json_shape *other);

/* Appends the `path` of each member, at any depth. */
void tutti_json_shape_paths(const tutti_json_shape *shape, GPtrArray *paths);

/* Refuses a field whose values no one type can hold unchanged. `files` are the places' paths. */
bool tutti_json_shape_schema(tutti_json_shape *shape, const char *const *files, ArrowSchema *schema,
                             GError **error);

static inline void tutti_arrow_schema_clear(ArrowSchema *schema)
{
    if (schema->release != NULL)
        schema->release(schema);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ArrowSchema, tutti_arrow_schema_clear)
