/* A folder of shards, which the processes of one run write side by side. In this order, and with
 * every process done with a step before any starts the next:
 *
 *     the leader     tutti_output_claim     before the long work, so that a refusal is quick
 *     the leader     tutti_output_begin     once the number of shards is known
 *     each process   tutti_output_join (but for the leader), then tutti_output_review
 *     each process   tutti_output_write
 *     the leader     tutti_output_finish
 */
#pragma once

#include "base/json.h"
#include "formats/dataset/dataset.h"

typedef enum {
    TUTTI_SHARDS_ARROW,
    TUTTI_SHARDS_PARQUET,
    TUTTI_SHARDS_JSONL,
} tutti_shard_format;

typedef struct {
    const char *folder;
    tutti_shard_format format;
    const char *suffix; /* of each shard's name */
    /* An object of all that decides the output, without paths, ranks or threads. It goes into the
     * manifest, and a folder that was begun with another is refused. */
    json_t *arguments;
    tutti_dataset *dataset; /* whose rows are written; it must outlive the output */
} tutti_output_settings;

typedef struct {
    uint32_t number;
    const uint64_t *rows; /* of the dataset, ascending */
    uint64_t row_count;   /* not 0 */
    uint64_t tokens;
} tutti_output_shard;

typedef struct tutti_output tutti_output;

/* Makes and locks the folder. Refuses one that is in use or holds other output. */
tutti_output *tutti_output_claim(const tutti_output_settings *settings, GError **error);
bool tutti_output_begin(tutti_output *output, uint32_t shard_count, GError **error);
tutti_output *tutti_output_join(const tutti_output_settings *settings, uint32_t shard_count,
                                GError **error);

/* Gives this process its shards, which must last until they are written, and finds those that an
 * earlier run finished. It changes nothing, and refuses shards of inputs that have changed. */
bool tutti_output_review(tutti_output *output, const tutti_output_shard *shards, size_t count,
                         GError **error);
/* How many of them are whole already, and how many were found damaged. */
size_t tutti_output_kept(const tutti_output *output);
size_t tutti_output_damaged(const tutti_output *output);

/* Is told of more rows that are written or kept, by one thread at a time. */
typedef void (*tutti_output_progress)(void *context, uint64_t more_rows);

/* Writes the rest. `progress` may be null. */
bool tutti_output_write(tutti_output *output, tutti_output_progress progress, void *context,
                        GError **error);

/* For the leader, before the finish: a file that goes with the manifest, unless that is there. */
bool tutti_output_attach(tutti_output *output, const char *name, const char *text, GError **error);

/* Writes manifest.json: the arguments, each shard, the total rows and tokens, and the members of
 * the object `totals`, such as "domains". */
bool tutti_output_finish(tutti_output *output, json_t *totals, GError **error);

/* Unlocks the folder. */
void tutti_output_free(tutti_output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_output, tutti_output_free)
