/* One process's shards. A shard is written in the work folder, then gets its record, and only then
 * its name. */
#include "base/parallel.h"
#include "formats/dataset/output_parts.h"
#include "formats/dataset/room.h"

enum {
    FOUND_NOTHING,
    FOUND_WHOLE,
    FOUND_DAMAGED
};

typedef struct {
    tutti_output *output;
    GPtrArray *cursors; /* one for each thread */
    GMutex lock;
    tutti_output_progress progress;
    void *context;
} crew;

static char *record_name(uint32_t number)
{
    return g_strdup_printf("%u.json", number);
}

json_t *tutti_output_record(const tutti_output *output, uint32_t number)
{
    g_autofree char *name = record_name(number);
    g_autoptr(json_t) record =
        json_deep_copy(json_array_get(json_object_get(output->manifest, "shards"), number));
    if (record == NULL)
        record = tutti_json_load(output->folder->work, name);
    return json_is_string(json_object_get(record, "digest")) ? g_steal_pointer(&record) : NULL;
}

static char *path_of(const tutti_output *self, const tutti_output_shard *shard)
{
    g_autofree char *name = tutti_output_shard_name(self, shard->number);
    return g_build_filename(self->folder->path, name, NULL);
}

static json_t *make_record(const tutti_output *self, const tutti_output_shard *shard,
                           const tutti_file_digest *digest)
{
    g_autofree char *name = tutti_output_shard_name(self, shard->number);
    const tutti_file_digest rows =
        tutti_digest_of_bytes(shard->rows, shard->row_count * sizeof *shard->rows);
    return json_pack("{sssIsIsIssss}", "name", name, "rows", (json_int_t)shard->row_count, "tokens",
                     (json_int_t)shard->tokens, "bytes", (json_int_t)digest->bytes, "digest",
                     digest->hex, "row_numbers_digest", rows.hex);
}

static bool refuse_change(const char *path, GError **error)
{
    return tutti_refuse(error,
                        "%s was written from other inputs, or they have changed since; name "
                        "another output folder, or remove that one",
                        path);
}

static bool examine_shard(void *context, size_t job, uint32_t worker, GError **error)
{
    const crew *team = context;
    tutti_output *self = team->output;
    const tutti_output_shard *shard = &self->shards[job];
    g_autofree char *path = path_of(self, shard);
    if (self->manifest == NULL && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    self->findings[job] = FOUND_DAMAGED;
    g_autoptr(json_t) record = tutti_output_record(self, shard->number);
    if (record == NULL)
        return true;

    tutti_file_digest digest = {.bytes =
                                    (uint64_t)json_integer_value(json_object_get(record, "bytes"))};
    g_strlcpy(digest.hex, json_string_value(json_object_get(record, "digest")), sizeof digest.hex);
    /* Inputs that were touched or copied may still give the same bytes. */
    const tutti_shard_writer writer = {self->layout, team->cursors->pdata[worker]};
    if (!self->knows_inputs && !tutti_shard_write(&writer, shard, NULL, &digest, error))
        return false;
    g_autoptr(json_t) expected = make_record(self, shard, &digest);
    if (!json_equal(record, expected))
        return refuse_change(path, error);
    if (tutti_shard_is_whole(self->layout, path, digest.hex))
        self->findings[job] = FOUND_WHOLE;
    return true;
}

static bool review_shard(void *context, size_t job, uint32_t worker, GError **error)
{
    const tutti_output *self = ((const crew *)context)->output;
    g_autofree char *path = path_of(self, &self->shards[job]);
    return examine_shard(context, job, worker, error) &&
           (self->findings[job] == FOUND_WHOLE || !g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
            tutti_refuse(error, "%s is a link to something else than that shard; remove the link",
                         path));
}

static void report(void *context, uint64_t more_rows)
{
    crew *team = context;
    g_mutex_lock(&team->lock);
    if (team->progress != NULL)
        team->progress(team->context, more_rows);
    g_mutex_unlock(&team->lock);
}

static bool save_record(const tutti_output *self, const tutti_output_shard *shard,
                        const tutti_file_digest *digest, const char *shard_path, GError **error)
{
    g_autoptr(json_t) record = make_record(self, shard, digest);
    if (self->manifest != NULL) {
        g_autoptr(json_t) listed = tutti_output_record(self, shard->number);
        return json_equal(record, listed) || refuse_change(shard_path, error);
    }
    g_autofree char *name = record_name(shard->number);
    g_autofree char *path = g_build_filename(self->folder->work, name, NULL);
    g_autofree char *text = tutti_json_text(record);
    return tutti_durable_save(path, text, error);
}

static bool write_shard(void *context, size_t job, uint32_t worker, GError **error)
{
    crew *team = context;
    const tutti_output *self = team->output;
    const tutti_output_shard *shard = &self->shards[job];
    if (self->findings[job] == FOUND_WHOLE) {
        report(team, shard->row_count);
        return true;
    }
    g_autofree char *draft = g_strdup_printf("%s/%u.part", self->folder->work, shard->number);
    g_autofree char *path = path_of(self, shard);
    const tutti_shard_writer writer = {self->layout, team->cursors->pdata[worker], report, team};
    tutti_file_digest digest;
    tutti_shard_remove(draft);
    const bool done = tutti_shard_write(&writer, shard, draft, &digest, error) &&
                      save_record(self, shard, &digest, path, error) &&
                      tutti_shard_move(self->format, draft, path, error);
    tutti_shard_remove(draft);
    return done;
}

static bool for_each_shard(crew *team, tutti_parallel_job work, GError **error)
{
    const tutti_output *self = team->output;
    g_autoptr(GPtrArray) cursors =
        g_ptr_array_new_with_free_func((GDestroyNotify)tutti_data_cursor_free);
    const uint32_t threads = tutti_threads_to_write(self->dataset, self->format);
    while (cursors->len < threads)
        g_ptr_array_add(cursors, tutti_data_cursor_new());
    team->cursors = cursors;
    g_mutex_init(&team->lock);
    const bool done = tutti_parallel(cursors->len, self->count, work, team, error);
    g_mutex_clear(&team->lock);
    return done;
}

bool tutti_output_review(tutti_output *output, const tutti_output_shard *shards, size_t count,
                         GError **error)
{
    output->shards = shards;
    output->count = count;
    output->findings = g_new0(uint8_t, count);
    output->knows_inputs =
        tutti_shard_folder_has_stamp(output->folder, tutti_dataset_stamp(output->dataset));
    if (count == 0)
        return true;
    output->layout = tutti_shard_layout_new(output->dataset, output->format, error);
    return output->layout != NULL && for_each_shard(&(crew){output}, review_shard, error);
}

static size_t count_findings(const tutti_output *self, uint8_t finding)
{
    size_t count = 0;
    for (size_t index = 0; index < self->count; index++)
        count += self->findings[index] == finding;
    return count;
}

size_t tutti_output_kept(const tutti_output *output)
{
    return count_findings(output, FOUND_WHOLE);
}

size_t tutti_output_damaged(const tutti_output *output)
{
    return count_findings(output, FOUND_DAMAGED);
}

bool tutti_output_write(tutti_output *output, tutti_output_progress progress, void *context,
                        GError **error)
{
    /* From here on, the old stamp would vouch for shards of other inputs. */
    if (tutti_output_kept(output) < output->count &&
        ((!output->knows_inputs && !tutti_shard_folder_set_stamp(output->folder, 0, error)) ||
         !tutti_shard_folder_make_work(output->folder, error)))
        return false;
    crew team = {output, .progress = progress, .context = context};
    return for_each_shard(&team, write_shard, error);
}
