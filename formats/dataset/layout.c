#include "formats/dataset/layout.h"

#include "formats/dataset/cursor.h"

#define FEATURES_KEY "huggingface"

char *tutti_json_text(const json_t *value)
{
    g_autofree char *text = json_dumps(value, JSON_INDENT(2));
    return g_strconcat(text, "\n", NULL);
}

static int32_t next_size(const char **metadata)
{
    int32_t size = 0;
    memcpy(&size, *metadata, sizeof size);
    *metadata += sizeof size;
    return size;
}

/* A file's features by column, or null. */
static json_t *features_of(const tutti_data_file *file)
{
    const char *metadata = file->schema.metadata;
    if (file->features != NULL || metadata == NULL)
        return json_incref(file->features);
    for (int32_t pairs = next_size(&metadata); pairs > 0; pairs--) {
        const int32_t key_size = next_size(&metadata);
        const bool is_ours = key_size == sizeof FEATURES_KEY - 1 &&
                             memcmp(metadata, FEATURES_KEY, sizeof FEATURES_KEY - 1) == 0;
        metadata += key_size;
        const int32_t size = next_size(&metadata);
        g_autoptr(json_t) value = is_ours ? json_loadb(metadata, (size_t)size, 0, NULL) : NULL;
        if (value != NULL)
            return json_incref(json_object_get(json_object_get(value, "info"), "features"));
        metadata += size;
    }
    return NULL;
}

/* Collects what a feature says beyond its Arrow type, such as the names of a ClassLabel. */
static void collect_meaning(json_t *feature, json_t *meaning)
{
    static const char *const plain[] = {"Value", "Sequence", "List", "LargeList", NULL};
    const char *type = json_string_value(json_object_get(feature, "_type")), *key = NULL;
    json_t *part = NULL;
    if (type != NULL && !g_strv_contains(plain, type))
        json_array_append_new(meaning,
                              json_pack("[sO?O?O?]", type, json_object_get(feature, "names"),
                                        json_object_get(feature, "shape"),
                                        json_object_get(feature, "sampling_rate")));
    json_object_foreach(feature, key, part) collect_meaning(part, meaning);
    if (json_is_array(feature))
        collect_meaning(json_array_get(feature, 0), meaning);
}

static bool is_same_type(const ArrowSchema *one, const ArrowSchema *other)
{
    if (strcmp(one->format, other->format) != 0 || one->n_children != other->n_children)
        return false;
    for (int64_t index = 0; index < one->n_children; index++)
        if (!is_same_type(one->children[index], other->children[index]) ||
            (strcmp(one->format, "+s") == 0 &&
             strcmp(one->children[index]->name, other->children[index]->name) != 0))
            return false;
    return true;
}

typedef struct {
    tutti_shard_layout *layout;

    GHashTable *columns; /* of the layout's schema, by name */
    json_t *features, *meanings;
} unifier;

/* An empty file's columns count for nothing. */
static const ArrowSchema *schema_of(const unifier *self, const tutti_data_file *file)
{
    if (file->rows == 0)
        return NULL;
    return file->format == TUTTI_DATA_LINES ? &self->layout->line_schema : &file->schema;
}

static bool unify_schemas(unifier *self, GError **error)
{
    const GPtrArray *files = self->layout->dataset->files;
    g_autofree const char **paths = g_new(const char *, files->len);
    for (guint number = 0; number < files->len; number++)
        paths[number] = ((const tutti_data_file *)files->pdata[number])->path;
    if (!tutti_json_shape_schema(self->layout->dataset->shape, paths, &self->layout->line_schema,
                                 error))
        return false;

    ArrowSchema *all = &self->layout->schema;
    for (guint number = 0; number < files->len; number++) {
        const ArrowSchema *schema = schema_of(self, files->pdata[number]);
        if (schema == NULL)
            continue;
        ArrowSchema both;
        if (!tutti_arrow_loaded()->unify(all->release != NULL ? all : schema, schema, &both,
                                         error)) {
            g_prefix_error(
                error, "%s: its columns do not fit those of the files before it: ", paths[number]);
            return false;
        }
        tutti_arrow_schema_clear(all);
        *all = both;
    }
    return true;
}

static bool add_features(unifier *self, const tutti_data_file *file, GError **error)
{
    const ArrowSchema *schema = schema_of(self, file);
    g_autoptr(json_t) features = features_of(file);
    for (int64_t index = 0; schema != NULL && index < schema->n_children; index++) {
        const ArrowSchema *column = schema->children[index];
        json_t *feature = json_object_get(features, column->name);
        if (feature != NULL && json_object_get(self->features, column->name) == NULL &&
            is_same_type(column, g_hash_table_lookup(self->columns, column->name)))
            json_object_set(self->features, column->name, feature);
        if (strcmp(column->format, "n") == 0)
            continue;
        g_autoptr(json_t) meaning = json_array();
        collect_meaning(feature, meaning);
        const json_t *earlier = json_object_get(self->meanings, column->name);
        if (earlier != NULL && !json_equal(earlier, meaning))
            return tutti_refuse(error,
                                "%s: column '%s' has another feature than in the files before it, "
                                "such as a ClassLabel with other names",
                                file->path, column->name);
        json_object_set(self->meanings, column->name, meaning);
    }
    return true;
}

/* `datasets` infers what a schema's metadata leaves out, but dataset_info.json must be complete. */
static void describe(const unifier *self)
{
    tutti_shard_layout *layout = self->layout;
    g_autoptr(json_t) features = json_object();
    for (int64_t index = 0; index < layout->schema.n_children; index++) {
        const char *name = layout->schema.children[index]->name;
        json_object_set(features, name, json_object_get(self->features, name));
    }
    if (json_object_size(self->features) > 0 || layout->schema.metadata != NULL) {
        g_autoptr(json_t) metadata = json_pack("{s{sO}}", "info", "features", features);
        layout->metadata = json_dumps(metadata, 0);
    }

    const tutti_data_input *first = (void *)layout->dataset->inputs->data;
    g_autoptr(json_t) info =
        json_pack("{ssssssss}", "citation", "", "description", "", "homepage", "", "license", "");
    json_object_update(info, first->info);
    json_object_del(info, "features");
    if ((int64_t)json_object_size(features) == layout->schema.n_children)
        json_object_set(info, "features", features);
    layout->info = tutti_json_text(info);
}

/* What all inputs agree on, such as the format that set_format chose, stays. */
static json_t *common_state(const tutti_dataset *dataset)
{
    json_t *state = json_pack("{s[{ss}]snsns{}snsbsn}", "_data_files", "filename", TUTTI_SHARD_DATA,
                              "_fingerprint", "_format_columns", "_format_kwargs", "_format_type",
                              "_output_all_columns", 0, "_split");
    static const char *const kept[] = {"_format_columns", "_format_kwargs", "_format_type",
                                       "_output_all_columns", "_split"};
    const tutti_data_input *inputs = (void *)dataset->inputs->data;
    for (size_t key = 0; key < G_N_ELEMENTS(kept); key++) {
        json_t *value = json_object_get(inputs[0].state, kept[key]);
        bool is_common = true;
        for (guint input = 0; input < dataset->inputs->len; input++)
            is_common &= json_equal(value, json_object_get(inputs[input].state, kept[key])) != 0;
        if (is_common)
            json_object_set(state, kept[key], value);
    }
    return state;
}

static bool unify(tutti_shard_layout *layout, GError **error)
{
    g_autoptr(GHashTable) columns = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) features = json_object();
    g_autoptr(json_t) meanings = json_object();
    unifier self = {layout, .columns = columns, features, meanings};
    bool done = tutti_arrow_load(error) != NULL && unify_schemas(&self, error);
    for (int64_t index = 0; done && index < layout->schema.n_children; index++)
        g_hash_table_insert(columns, (char *)layout->schema.children[index]->name,
                            layout->schema.children[index]);
    for (guint number = 0; done && number < layout->dataset->files->len; number++)
        done = add_features(&self, layout->dataset->files->pdata[number], error);
    if (done)
        describe(&self);

    return done;
}

tutti_shard_layout *tutti_shard_layout_new(tutti_dataset *dataset, tutti_shard_format format,
                                           GError **error)
{
    g_autoptr(tutti_shard_layout) self = g_new0(tutti_shard_layout, 1);
    self->dataset = dataset;
    self->format = format;
    self->state = common_state(dataset);
    if (!(dataset->is_surveyed || tutti_survey_range(dataset, 0, dataset->rows, error)) ||
        (format != TUTTI_SHARDS_JSONL && !unify(self, error)))
        return NULL;
    return g_steal_pointer(&self);
}

void tutti_shard_layout_free(tutti_shard_layout *layout)
{
    tutti_arrow_schema_clear(&layout->schema);
    tutti_arrow_schema_clear(&layout->line_schema);
    g_free(layout->metadata);
    g_free(layout->info);
    json_decref(layout->state);
    g_free(layout);
}

char *tutti_shard_state(const tutti_shard_layout *layout, const char *digest)
{
    g_autoptr(json_t) state = json_deep_copy(layout->state);
    json_object_set_new(state, "_fingerprint", json_sprintf("%.16s", digest));
    return tutti_json_text(state);
}
