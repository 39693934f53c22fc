/* The files of one shard. */
#pragma once

#include "formats/dataset/cursor.h"
#include "formats/dataset/durable.h"
#include "formats/dataset/layout.h"

typedef struct {
    const tutti_shard_layout *layout;
    tutti_data_cursor *cursor;
    tutti_output_progress progress; /* may be null */
    void *context;
} tutti_shard_writer;

/* Makes the folder or the file at `path`, on the disk. With a null path it gives the digest only.
 * The bytes depend on the rows alone, never on what the cursor read before. */
bool tutti_shard_write(const tutti_shard_writer *writer, const tutti_output_shard *shard,
                       const char *path, tutti_file_digest *digest, GError **error);

bool tutti_shard_is_whole(const tutti_shard_layout *layout, const char *path, const char *digest);

/* Puts a shard in the place of a damaged one, or of none. Other files in its folder stay. */
bool tutti_shard_move(tutti_shard_format format, const char *from, const char *to, GError **error);

/* Removes a file, or a folder of a shard's files. */
void tutti_shard_remove(const char *path);
