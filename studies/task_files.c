#include "studies/task_files.h"

#include "base/file.h"
#include "base/random.h"
#include "model/result.h"
#include "run/difference.h"

/* Null if there are none. */
static char *names_of(const tutti_task *task)
{
    const char *paths[] = {task->input_folder, task->counts_path, task->rows_path};
    GString *names = g_string_new(NULL);
    for (size_t index = 0; index < G_N_ELEMENTS(paths); index++)
        if (paths[index] != NULL)
            g_string_append_printf(names, "%s%s", names->len > 0 ? " or " : "", paths[index]);
    return g_string_free(names, names->len == 0);
}

/* `path` may be null. A pipe or a device is not opened, since that could wait for ever. */
static bool add_file(uint64_t *digest, const char *path, GError **error)
{
    if (path == NULL)
        return true;
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (file == NULL)
        return tutti_refuse(error, "the recorded run read %s, which cannot be read now", path);
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    *digest = tutti_mix_in(*digest, tutti_digest_of(bytes));
    return true;
}

char *tutti_task_files_digest(const tutti_task *task, uint32_t ranks, GError **error)
{
    g_autofree char *names = names_of(task);
    uint64_t digest = 0;
    bool is_read = names != NULL && add_file(&digest, task->counts_path, error) &&
                   add_file(&digest, task->rows_path, error);
    for (uint32_t rank = 0; is_read && task->input_folder != NULL && rank < ranks; rank++) {
        g_autofree char *path = tutti_path_of_rank(task->input_folder, rank, "safetensors");
        is_read = add_file(&digest, path, error);
    }
    return is_read ? g_strdup_printf(TUTTI_DIGEST_FORMAT, digest) : NULL;
}

bool tutti_task_files_check(const tutti_task *task, uint32_t ranks, const char *digest,
                            GError **error)
{
    g_autofree char *names = names_of(task);
    if (names == NULL)
        return true;
    g_autofree char *now = tutti_task_files_digest(task, ranks, error);
    return now != NULL && (g_strcmp0(now, digest) == 0 ||
                           tutti_refuse(error, "%s has changed since the run was recorded", names));
}
