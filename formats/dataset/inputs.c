/* From a path to its files, and from a file's first bytes to its format. */
#include "base/file.h"
#include "formats/dataset/folder.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define SIDE_FILE_BYTES_MAX (256U << 20)
#define FOLDER_DEPTH_MAX 16

static const struct {
    const char *magic;
    tutti_data_format format;
    tutti_packing packing;
    const char *refused;
} signatures[] = {
    {"PAR1", TUTTI_DATA_PARQUET},
    {"ARROW1", TUTTI_DATA_MESSAGES},
    {"\xff\xff\xff\xff", TUTTI_DATA_MESSAGES},
    {"\x1f\x8b", TUTTI_DATA_LINES, TUTTI_PACKING_GZIP},
    {"\x28\xb5\x2f\xfd", TUTTI_DATA_LINES, TUTTI_PACKING_ZSTD},
    {"\x50\x2a\x4d\x18", TUTTI_DATA_LINES, TUTTI_PACKING_ZSTD}, /* as pzstd begins */
    {"\xff\xfe", TUTTI_DATA_LINES, TUTTI_PACKING_UTF16LE},
    {"\xfe\xff", TUTTI_DATA_LINES, TUTTI_PACKING_UTF16BE},
    {"BZh", .refused = "is compressed by bzip2; unpack it, or use gzip or zstd"},
    {"\xfd\x37zXZ", .refused = "is compressed by xz; unpack it, or use gzip or zstd"},
    {"\x04\x22\x4d\x18", .refused = "is compressed by lz4; unpack it, or use gzip or zstd"},
    {"PK\x03\x04", .refused = "is a zip archive; unpack it"},
    {"version https://git-lfs", .refused = "is a Git LFS pointer; run git lfs pull"},
};

/* The time of the last change of status is one that no tool can set back. */
static uint64_t stamp_of(const struct stat *status)
{
    const int64_t facts[] = {status->st_size,        (int64_t)status->st_ino,
                             status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                             status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    return XXH3_64bits(facts, sizeof facts);
}

bool tutti_data_file_check(const tutti_data_file *file, GError **error)
{
    struct stat status;
    if (stat(file->path, &status) != 0)
        return tutti_blame_errno(error, file->path);
    return stamp_of(&status) == file->stamp ||
           tutti_refuse(error, "%s: it changed while it was being read", file->path);
}

static bool stamp_path(tutti_data_input *input, const char *path, struct stat *status,
                       GError **error)
{
    if (stat(path, status) != 0)
        return tutti_blame_errno(error, path);
    if (!S_ISREG(status->st_mode))
        return tutti_refuse(error, "%s: not a regular file; a dataset is read more than once",
                            path);
    input->stamp = XXH3_64bits_withSeed(&input->stamp, sizeof input->stamp, stamp_of(status));
    return true;
}

static bool recognise(tutti_data_file *file, GError **error)
{
    char start[32] = "";
    FILE *stream = fopen(file->path, "rbe");
    if (stream == NULL)
        return tutti_blame_errno(error, file->path);
    start[fread(start, 1, sizeof start - 1, stream)] = '\0';
    fclose(stream);
    for (size_t index = 0; index < G_N_ELEMENTS(signatures); index++) {
        if (!g_str_has_prefix(start, signatures[index].magic))
            continue;
        if (signatures[index].refused != NULL)
            return tutti_refuse(error, "%s %s", file->path, signatures[index].refused);
        file->format = signatures[index].format;
        file->packing = signatures[index].packing;
        return true;
    }
    /* An empty one would pass for JSON Lines without rows. */
    if (start[0] != '{' && g_regex_match_simple("\\.(arrow|parquet)$", file->path, G_REGEX_RAW, 0))
        return tutti_refuse(error, "%s: damaged: it starts as neither Arrow nor Parquet",
                            file->path);
    file->format = TUTTI_DATA_LINES;
    return true;
}

static bool add_file(tutti_data_input *input, const char *path, GError **error)
{
    struct stat status;
    if (!stamp_path(input, path, &status, error))
        return false;
    json_t *features = json_object_get(input->info, "features");
    const tutti_data_file file = {
        .path = g_strdup(path),
        .bytes = (uint64_t)status.st_size,
        .stamp = stamp_of(&status),
        .pieces = g_array_new(FALSE, FALSE, sizeof(tutti_piece)),
        .preambles = g_array_new(FALSE, FALSE, sizeof(tutti_arrow_span)),
        .features = json_is_object(features) ? features : NULL,
        .fields = g_ptr_array_new_with_free_func(g_free),
    };
    g_array_append_val(input->files, file);
    return recognise(&g_array_index(input->files, tutti_data_file, input->files->len - 1), error);
}

bool tutti_folder_holds(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool read_side_file(tutti_data_input *input, const char *name, json_t **object,
                           GError **error)
{
    g_autofree char *path = g_build_filename(input->path, name, NULL);
    struct stat status;
    if (!stamp_path(input, path, &status, error))
        return false;
    g_autoptr(GBytes) text = tutti_file_read_text(path, SIDE_FILE_BYTES_MAX, error);
    if (text == NULL)
        return false;
    json_error_t problem = {.line = 1, .text = "not a JSON object"};
    size_t length = 0;
    const char *data = g_bytes_get_data(text, &length);
    *object = json_loadb(length > 0 ? data : "", length, JSON_ALLOW_NUL, &problem);
    return json_is_object(*object) ||
           tutti_refuse(error, "%s: line %d: %s", path, problem.line,
                        *object == NULL ? problem.text : "not a JSON object");
}

char *tutti_input_saved_path(const tutti_data_input *input, const json_t *entry, GError **error)
{
    const char *name = json_string_value(json_object_get(entry, "filename"));
    if (name == NULL)
        (void)tutti_refuse(error, "%s: a file in state.json has no filename", input->path);
    else if (g_regex_match_simple("(^|/)\\.\\.(/|$)", name, G_REGEX_RAW, 0))
        (void)tutti_refuse(error, "%s: state.json names a file outside the folder", input->path);
    else
        return g_build_filename(input->path, name, NULL);
    return NULL;
}

static bool list_saved(tutti_data_input *input, GError **error)
{
    if (!read_side_file(input, "state.json", &input->state, error) ||
        (tutti_folder_holds(input->path, "dataset_info.json") &&
         !read_side_file(input, "dataset_info.json", &input->info, error)))
        return false;
    const json_t *files = json_object_get(input->state, "_data_files");
    if (!json_is_array(files))
        return tutti_refuse(error, "%s: state.json lists no _data_files", input->path);
    for (size_t index = 0; index < json_array_size(files); index++) {
        g_autofree char *path = tutti_input_saved_path(input, json_array_get(files, index), error);
        if (path == NULL || !add_file(input, path, error))
            return false;
    }
    return true;
}

static bool refuse_splits(tutti_data_input *input, GError **error)
{
    if (!read_side_file(input, "dataset_dict.json", &input->state, error))
        return false;
    const char *split =
        json_string_value(json_array_get(json_object_get(input->state, "splits"), 0));
    g_autofree char *example = g_build_filename(input->path, split != NULL ? split : "train", NULL);
    return tutti_refuse(error, "%s is a DatasetDict; name one of its splits, such as %s",
                        input->path, example);
}

/* Hidden names, and those like _SUCCESS, are other tools' own. */
static bool walk(const char *folder, int depth, GPtrArray *paths, GError **error)
{
    if (depth > FOLDER_DEPTH_MAX)
        return tutti_refuse(error, "%s: more than %d folders deep", folder, FOLDER_DEPTH_MAX);
    if (tutti_folder_holds(folder, "state.json"))
        return tutti_refuse(error, "%s is a dataset of its own; name each such folder as an input",
                            folder);
    if (tutti_folder_holds(folder, TUTTI_FOLDER_WORK) &&
        !tutti_folder_holds(folder, TUTTI_FOLDER_MANIFEST))
        return tutti_refuse(error, "%s lacks some shards: the run that writes it has not finished",
                            folder);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    if (entries == NULL)
        return tutti_blame_errno(error, folder);
    for (const char *name = NULL; (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (name[0] == '.' || name[0] == '_')
            continue;
        if (!g_file_test(path, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (!walk(path, depth + 1, paths, error))
            return false;
    }
    return true;
}

static bool is_data(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    if (g_regex_match_simple("^(manifest|dataset_infos?|metadata)\\.json$", name, G_REGEX_RAW, 0))
        return false;
    if (g_regex_match_simple("\\.(parquet|parq|pq|arrow|feather|jsonl?|ndjson)(\\.\\w+)?$", name,
                             G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return !g_regex_match_simple("\\.(crc|md5|sha\\d+|lock|bak|old|orig|tmp)$", name,
                                     G_REGEX_RAW, 0);
    tutti_data_file file = {.path = (char *)path};
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && recognise(&file, NULL) &&
           (file.format != TUTTI_DATA_LINES || tutti_is_compressed(file.packing));
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* zstd and gunzip -k leave a file in both forms, and its rows would count twice. */
static bool check_twins(const GArray *files, GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) ending =
        g_regex_new("\\.(gz|gzip|zstd?)$", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    for (guint index = 0; index < files->len; index++) {
        char *path = g_array_index(files, tutti_data_file, index).path;
        char *stem = g_regex_replace_literal(ending, path, -1, 0, "", 0, NULL);
        const char *twin = g_hash_table_lookup(paths, stem);
        g_hash_table_insert(paths, stem, path);
        if (twin != NULL)
            return tutti_refuse(error,
                                "%s and %s look like two forms of one file; name the files that "
                                "you mean",
                                twin, path);
    }
    return true;
}

static bool list_folder(tutti_data_input *input, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!walk(input->path, 0, paths, error))
        return false;
    g_ptr_array_sort(paths, compare_paths);
    for (guint index = 0; index < paths->len; index++)
        if (is_data(paths->pdata[index]) && !add_file(input, paths->pdata[index], error))
            return false;
    const tutti_data_file *files = (void *)input->files->data;
    for (guint index = 1; index < input->files->len; index++)
        if (files[index].format != files[0].format)
            return tutti_refuse(error, "%s and %s differ in format; name the files that you mean",
                                files[0].path, files[index].path);
    if (input->files->len == 0)
        return tutti_refuse(
            error, "%s holds no state.json, and no Parquet, Arrow or JSON Lines file", input->path);
    return check_twins(input->files, error);
}

static void clear_file(void *data)
{
    tutti_data_file *file = data;
    g_free(file->path);
    g_array_unref(file->pieces);
    g_array_unref(file->preambles);
    g_ptr_array_unref(file->fields);
    tutti_arrow_schema_clear(&file->schema);
}

bool tutti_input_list(tutti_data_input *input, GError **error)
{
    input->files = g_array_new(FALSE, FALSE, sizeof(tutti_data_file));
    g_array_set_clear_func(input->files, clear_file);
    if (!g_file_test(input->path, G_FILE_TEST_IS_DIR))
        return add_file(input, input->path, error);
    if (tutti_folder_holds(input->path, "state.json"))
        return list_saved(input, error);
    if (tutti_folder_holds(input->path, "dataset_dict.json"))
        return refuse_splits(input, error);
    return list_folder(input, error);
}

void tutti_input_clear(void *input)
{
    tutti_data_input *self = input;
    g_free(self->path);
    g_array_unref(self->files);
    g_clear_pointer(&self->order, g_array_unref);
    json_decref(self->state);
    json_decref(self->info);
}
