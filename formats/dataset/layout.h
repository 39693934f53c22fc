/* What all shards of a dataset have in common. */
#pragma once

#include "formats/dataset/output.h"
#include "formats/dataset/parts.h"

typedef struct {
    tutti_dataset *dataset;
    tutti_shard_format format;
    ArrowSchema schema;      /* of all inputs; not for JSON Lines output, which needs none */
    ArrowSchema line_schema; /* of all JSON files together */
    char *metadata;          /* the features, as `datasets` keeps them in a schema; or null */
    char *info;              /* dataset_info.json */
    json_t *state;           /* state.json, but for its fingerprint */
} tutti_shard_layout;

/* Refuses inputs whose columns do not fit together. */
tutti_shard_layout *tutti_shard_layout_new(tutti_dataset *dataset, tutti_shard_format format,
                                           GError **error);
void tutti_shard_layout_free(tutti_shard_layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_shard_layout, tutti_shard_layout_free)

#define TUTTI_SHARD_DATA "data-00000-of-00001.arrow"
#define TUTTI_SHARD_INFO "dataset_info.json"
#define TUTTI_SHARD_STATE "state.json"

char *tutti_shard_state(const tutti_shard_layout *layout, const char *digest);

/* With a newline at the end. */
char *tutti_json_text(const json_t *value);
