#include "formats/dataset/output_parts.h"

#define SUFFIX_BYTES_MAX 200
#define PLAN_NAME "plan.json"

static const struct {
    const char *name, *extension;
} formats[] = {
    [TUTTI_SHARDS_ARROW] = {"arrow", ""},
    [TUTTI_SHARDS_PARQUET] = {"parquet", ".parquet"},
    [TUTTI_SHARDS_JSONL] = {"jsonl", ".jsonl"},
};

char *tutti_output_shard_name(const tutti_output *output, uint32_t number)
{
    return g_strdup_printf("%u-%u%s%s", number, output->shard_count, output->suffix,
                           formats[output->format].extension);
}

static bool check_suffix(const char *suffix, GError **error)
{
    bool is_fit = strlen(suffix) <= SUFFIX_BYTES_MAX && g_utf8_validate(suffix, -1, NULL);
    for (const char *letter = suffix; *letter != '\0'; letter++)
        is_fit &= *letter != '/' && !g_ascii_iscntrl(*letter);
    return is_fit || tutti_refuse(error,
                                  "the shard suffix is part of a name: up to %d bytes of UTF-8, "
                                  "without '/' or a control character",
                                  SUFFIX_BYTES_MAX);
}

static tutti_output *open_output(const tutti_output_settings *settings, bool is_leader,
                                 GError **error)
{
    g_autoptr(tutti_output) self = g_new0(tutti_output, 1);
    self->dataset = settings->dataset;
    self->format = settings->format;
    self->suffix = g_strdup(settings->suffix != NULL ? settings->suffix : "");
    if (!check_suffix(self->suffix, error) ||
        (self->format != TUTTI_SHARDS_JSONL && tutti_arrow_load(error) == NULL) ||
        !tutti_shard_folder_check_apart(settings->folder, self->dataset, error))
        return NULL;
    self->folder = tutti_shard_folder_lock(settings->folder, is_leader, error);
    if (self->folder == NULL)
        return NULL;

    json_t *input_rows = json_array();
    for (guint input = 0; input < self->dataset->inputs->len; input++)
        json_array_append_new(
            input_rows, json_integer((json_int_t)tutti_dataset_input_rows(self->dataset, input)));
    self->plan = json_pack("{sO?ssssso}", "arguments", settings->arguments, "format",
                           formats[self->format].name, "shard_suffix", self->suffix, "input_rows",
                           input_rows);
    self->manifest = tutti_json_load(settings->folder, TUTTI_FOLDER_MANIFEST);
    return g_steal_pointer(&self);
}

/* Refuses the first member of `wanted` that `earlier` has otherwise. */
static bool compare_plans(const char *folder, json_t *wanted, const json_t *earlier, GError **error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(wanted, key, value)
    {
        const json_t *before = json_object_get(earlier, key);
        if (json_equal(value, before))
            continue;
        if (json_is_object(value) && !compare_plans(folder, value, before, error))
            return false;
        g_autofree char *was = json_dumps(before != NULL ? before : json_null(), JSON_ENCODE_ANY);
        g_autofree char *is = json_dumps(value, JSON_ENCODE_ANY);
        return tutti_refuse(error,
                            "%s holds the output of other arguments or changed inputs: %s was "
                            "%.100s and is now %.100s; " TUTTI_OUTPUT_ADVICE,
                            folder, key, was, is);
    }
    return true;
}

static bool is_own(const tutti_output *self, const char *name)
{
    if (strcmp(name, TUTTI_FOLDER_MANIFEST) == 0)
        return self->manifest != NULL;
    const uint64_t number = g_ascii_strtoull(name, NULL, 10);
    g_autofree char *own = tutti_output_shard_name(self, (uint32_t)number);
    return number < self->shard_count && strcmp(name, own) == 0;
}

static bool refuse_stranger(const tutti_output *self, const char *name, GError **error)
{
    return tutti_refuse(error, "%s holds %s, which this run did not write; " TUTTI_OUTPUT_ADVICE,
                        self->folder->path, name);
}

/* Whatever looks like output must be of the same plan. */
static bool check_earlier(const tutti_output *self, const GPtrArray *names, GError **error)
{
    if (names->len == 0)
        return true;
    g_autoptr(json_t) earlier = self->manifest != NULL
                                    ? json_incref(self->manifest)
                                    : tutti_json_load(self->folder->work, PLAN_NAME);
    if (json_object_get(earlier, "shard_count") == NULL)
        return refuse_stranger(self, names->pdata[self->manifest != NULL ? names->len - 1 : 0],
                               error);
    return compare_plans(self->folder->path, self->plan, earlier, error);
}

tutti_output *tutti_output_claim(const tutti_output_settings *settings, GError **error)
{
    g_autoptr(tutti_output) self = open_output(settings, true, error);
    g_autoptr(GPtrArray) names = self != NULL ? tutti_shard_folder_list(self->folder, error) : NULL;
    return names != NULL && check_earlier(self, names, error) ? g_steal_pointer(&self) : NULL;
}

bool tutti_output_begin(tutti_output *output, uint32_t shard_count, GError **error)
{
    output->shard_count = shard_count;
    json_object_set_new(output->plan, "shard_count", json_integer(shard_count));
    const tutti_shard_folder *folder = output->folder;
    g_autoptr(GPtrArray) names = tutti_shard_folder_list(folder, error);
    if (names == NULL || !check_earlier(output, names, error))
        return false;
    for (guint index = 0; index < names->len; index++)
        if (!is_own(output, names->pdata[index]))
            return refuse_stranger(output, names->pdata[index], error);
    if (names->len > 0)
        return true;

    /* Until a shard is finished, the folder is anyone's. */
    tutti_shard_folder_clear_work(folder);
    g_autofree char *path = g_build_filename(folder->work, PLAN_NAME, NULL);
    g_autofree char *text = tutti_json_text(output->plan);
    return tutti_shard_folder_make_work(folder, error) && tutti_durable_save(path, text, error) &&
           tutti_shard_folder_set_stamp(folder, tutti_dataset_stamp(output->dataset), error) &&
           tutti_durable_sync(folder->work, error) && tutti_durable_sync(folder->path, error);
}

tutti_output *tutti_output_join(const tutti_output_settings *settings, uint32_t shard_count,
                                GError **error)
{
    tutti_output *self = open_output(settings, false, error);
    if (self != NULL)
        self->shard_count = shard_count;
    return self;
}

static json_t *make_manifest(const tutti_output *self, json_t *totals, GError **error)
{
    g_autoptr(json_t) shards = json_array();
    json_int_t rows = 0, tokens = 0;
    for (uint32_t number = 0; number < self->shard_count; number++) {
        json_t *record = tutti_output_record(self, number);
        if (record == NULL) {
            (void)tutti_fail(error, TUTTI_ERROR_FAILED, "%s: shard %u was not written there",
                             self->folder->path, number);
            return NULL;
        }
        rows += json_integer_value(json_object_get(record, "rows"));
        tokens += json_integer_value(json_object_get(record, "tokens"));
        json_array_append_new(shards, record);
    }
    json_t *manifest = json_copy(self->plan);
    json_object_update_new(manifest, json_pack("{sIsI}", "rows", rows, "tokens", tokens));
    json_object_update(manifest, totals);
    json_object_set(manifest, "shards", shards);
    return manifest;
}

static bool publish_text(const tutti_shard_folder *folder, const char *name, const char *text,
                         GError **error)
{
    g_autofree char *draft = g_build_filename(folder->work, "manifest.part", NULL);
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    return tutti_shard_folder_make_work(folder, error) && tutti_durable_save(draft, text, error) &&
           tutti_durable_sync(folder->path, error) && tutti_durable_rename(draft, path, error);
}

static bool publish(const tutti_shard_folder *folder, const json_t *manifest, GError **error)
{
    g_autofree char *text = tutti_json_text(manifest);
    return publish_text(folder, TUTTI_FOLDER_MANIFEST, text, error);
}

bool tutti_output_attach(tutti_output *output, const char *name, const char *text, GError **error)
{
    if (output->manifest != NULL)
        return true;
    if (!tutti_folder_holds(output->folder->path, name))
        return publish_text(output->folder, name, text, error);
    return tutti_folder_has_text(output->folder->path, name, text) ||
           tutti_refuse(error, "%s holds %s, which this run did not write; move it, and run again",
                        output->folder->path, name);
}

bool tutti_output_finish(tutti_output *output, json_t *totals, GError **error)
{
    const tutti_shard_folder *folder = output->folder;
    for (guint number = 0; number < output->dataset->files->len; number++)
        if (!tutti_data_file_check(output->dataset->files->pdata[number], error))
            return false;
    g_autoptr(json_t) manifest = make_manifest(output, totals, error);
    if (manifest == NULL ||
        !(output->manifest != NULL ? compare_plans(folder->path, manifest, output->manifest, error)
                                   : publish(folder, manifest, error)) ||
        !tutti_shard_folder_set_stamp(folder, tutti_dataset_stamp(output->dataset), error) ||
        !tutti_durable_sync(folder->path, error))
        return false;
    tutti_shard_folder_clear_work(folder);
    return true;
}

void tutti_output_free(tutti_output *output)
{
    g_clear_pointer(&output->folder, tutti_shard_folder_unlock);
    g_clear_pointer(&output->layout, tutti_shard_layout_free);
    json_decref(output->plan);
    json_decref(output->manifest);
    g_free(output->suffix);
    g_free(output->findings);
    g_free(output);
}
