/* Turns JSON records into an Arrow batch. */
#pragma once

#include "formats/dataset/lines.h"

typedef struct tutti_batch_builder tutti_batch_builder;

/* The schema is from tutti_json_shape_schema, and outlives the builder. */
tutti_batch_builder *tutti_batch_builder_new(const ArrowSchema *type);
void tutti_batch_builder_free(tutti_batch_builder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_batch_builder, tutti_batch_builder_free)

/* False for a line that is not one of those that gave the schema. */
bool tutti_batch_builder_add(tutti_batch_builder *self, const tutti_record_line *line);

/* The builder keeps its buffers. */
const ArrowArray *tutti_batch_builder_view(tutti_batch_builder *self);
