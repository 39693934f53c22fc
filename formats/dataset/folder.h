/* What an output folder holds beside its shards:
 *
 *     manifest.json    written last
 *     .tutti-lock      locked while a run lasts; holds the stamp of the inputs
 *     .tutti-work/     until then: the plan, a record of each finished shard, and unfinished ones
 */
#pragma once

#include "formats/dataset/parts.h"

#define TUTTI_FOLDER_MANIFEST "manifest.json"
#define TUTTI_FOLDER_WORK ".tutti-work"

typedef struct {
    char *path, *work;
    int lock_fd;
    bool is_leader, was_made;
} tutti_shard_folder;

/* The leader makes the folder if need be, and refuses one that any process of a run still holds. */
tutti_shard_folder *tutti_shard_folder_lock(const char *path, bool is_leader, GError **error);
/* A leader that wrote no shard leaves no trace. */
void tutti_shard_folder_unlock(tutti_shard_folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tutti_shard_folder, tutti_shard_folder_unlock)

/* Refuses a folder whose shards would become part of an input, or take the place of one. */
bool tutti_shard_folder_check_apart(const char *path, const tutti_dataset *dataset, GError **error);

/* The sorted names that are, or could be taken for, a run's output. */
GPtrArray *tutti_shard_folder_list(const tutti_shard_folder *folder, GError **error);

bool tutti_shard_folder_has_stamp(const tutti_shard_folder *folder, uint64_t stamp);
/* 0 stands for inputs that are not known. */
bool tutti_shard_folder_set_stamp(const tutti_shard_folder *folder, uint64_t stamp, GError **error);

bool tutti_shard_folder_make_work(const tutti_shard_folder *folder, GError **error);
void tutti_shard_folder_clear_work(const tutti_shard_folder *folder);

/* Null if the file is absent, or is no JSON. */
json_t *tutti_json_load(const char *folder, const char *name);
