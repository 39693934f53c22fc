/* Shared by output.c, which has the leader's steps, and output_shards.c. */
#pragma once

#include "formats/dataset/folder.h"
#include "formats/dataset/shard.h"

#define TUTTI_OUTPUT_ADVICE "name another folder, or remove this one"

struct tutti_output {
    tutti_shard_folder *folder;
    tutti_dataset *dataset;
    tutti_shard_format format;
    char *suffix;
    uint32_t shard_count;
    json_t *plan;     /* the start of the manifest: what must be equal to resume */
    json_t *manifest; /* of an earlier run, or null */

    const tutti_output_shard *shards;
    size_t count;
    tutti_shard_layout *layout;
    uint8_t *findings; /* of the review, for each shard */
    bool knows_inputs; /* the stamp says that they are as when the earlier shards were written */
};

char *tutti_output_shard_name(const tutti_output *output, uint32_t number);

/* What was noted when a shard was finished, as the manifest lists it; or null. */
json_t *tutti_output_record(const tutti_output *output, uint32_t number);
