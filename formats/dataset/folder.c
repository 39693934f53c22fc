#include "formats/dataset/folder.h"

#include "formats/dataset/shard.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_NAME ".tutti-lock"
/* Locks on these bytes of it, past the stamp. NFS and Lustre know them on every host. */
enum {
    LEADER_BYTE = 64,
    MEMBERS_BYTE
};
/* The processes of a killed run take a moment to go. */
#define LOCK_TRIES 20
#define LOCK_PAUSE_US 25000

static bool lock_byte(const tutti_shard_folder *self, off_t byte, short kind)
{
    struct flock range = {.l_type = kind, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(self->lock_fd, F_OFD_SETLK, &range) == 0;
}

static bool lock_as_leader(const tutti_shard_folder *self)
{
    if (!lock_byte(self, LEADER_BYTE, F_WRLCK))
        return false;
    for (int tries = 1; !lock_byte(self, MEMBERS_BYTE, F_WRLCK); tries++) {
        if (tries == LOCK_TRIES)
            return false;
        g_usleep(LOCK_PAUSE_US);
    }
    return true;
}

static bool take_lock(tutti_shard_folder *self, GError **error)
{
    g_autofree char *path = g_build_filename(self->path, LOCK_NAME, NULL);
    self->lock_fd =
        open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC | (self->is_leader ? O_CREAT : 0), 0666);
    if (self->lock_fd < 0 && errno == ENOENT && !self->is_leader)
        return tutti_refuse(error,
                            "%s: not the folder that the first rank writes to; all ranks "
                            "need one shared file system",
                            self->path);
    if (self->lock_fd < 0)
        return tutti_blame_errno(error, self->path);
    const bool locked =
        (!self->is_leader || lock_as_leader(self)) && lock_byte(self, MEMBERS_BYTE, F_RDLCK);
    if (!locked && errno != EAGAIN && errno != EACCES)
        return tutti_refuse(error, "%s cannot be locked against a second writer: %s", self->path,
                            g_strerror(errno));
    /* A leader that gave up may have removed the file meanwhile. */
    struct stat status;
    return (locked && fstat(self->lock_fd, &status) == 0 && status.st_nlink > 0) ||
           tutti_refuse(error, "%s is locked: another run is writing to it", self->path);
}

tutti_shard_folder *tutti_shard_folder_lock(const char *path, bool is_leader, GError **error)
{
    g_autoptr(tutti_shard_folder) self = g_new0(tutti_shard_folder, 1);
    self->path = g_strdup(path);
    self->work = g_build_filename(path, TUTTI_FOLDER_WORK, NULL);
    self->lock_fd = -1;
    self->was_made = !g_file_test(path, G_FILE_TEST_EXISTS);
    if (is_leader && g_mkdir_with_parents(path, 0777) != 0) {
        (void)tutti_blame_errno(error, path);
        return NULL;
    }
    self->is_leader = is_leader;
    if (take_lock(self, error))
        return g_steal_pointer(&self);
    self->is_leader = false;
    return NULL;
}

static void remove_traces(const tutti_shard_folder *self)
{
    g_autoptr(GPtrArray) names = tutti_shard_folder_list(self, NULL);
    struct stat status;
    const bool has_begun = fstat(self->lock_fd, &status) != 0 || status.st_size > 0;
    if (names == NULL || (names->len > 0 && has_begun))
        return;
    if (names->len == 0)
        tutti_shard_folder_clear_work(self);
    g_autofree char *lock = g_build_filename(self->path, LOCK_NAME, NULL);
    unlink(lock);
}

void tutti_shard_folder_unlock(tutti_shard_folder *folder)
{
    const bool is_last = folder->is_leader && lock_byte(folder, MEMBERS_BYTE, F_WRLCK);
    if (is_last)
        remove_traces(folder);
    if (folder->lock_fd >= 0)
        close(folder->lock_fd);
    if (is_last && folder->was_made)
        rmdir(folder->path);
    g_free(folder->path);
    g_free(folder->work);
    g_free(folder);
}

/* Such as 3-12, or the 3 that select_subset.py has not renamed yet. */
static bool is_output(const char *folder, const char *name)
{
    if (strcmp(name, TUTTI_FOLDER_MANIFEST) == 0)
        return true;
    if (!g_ascii_isdigit(name[0]))
        return false;
    char *end = NULL;
    const uint64_t number = g_ascii_strtoull(name, &end, 10);
    if (end[0] == '-' && end[1] >= '1' && end[1] <= '9')
        return number < g_ascii_strtoull(end + 1, NULL, 10);
    g_autofree char *state = g_build_filename(folder, name, TUTTI_SHARD_STATE, NULL);
    return end[0] == '\0' && g_file_test(state, G_FILE_TEST_EXISTS);
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *tutti_shard_folder_list(const tutti_shard_folder *folder, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder->path, 0, NULL);
    if (entries == NULL) {
        (void)tutti_blame_errno(error, folder->path);
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = NULL; (name = g_dir_read_name(entries)) != NULL;)
        if (is_output(folder->path, name))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

/* Without links, as far as it exists, and with a slash at the end. */
static char *resolve(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    if (real != NULL)
        return g_build_filename(real, "/", NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (strcmp(parent, path) == 0)
        return g_strdup(path);
    g_autofree char *above = resolve(parent);
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_suffix(path, "/") ? g_steal_pointer(&above)
                                       : g_strconcat(above, name, "/", NULL);
}

/* Where the output's path was forgotten, the last input stands in its place. */
static bool looks_like_input(const char *path, const tutti_dataset *dataset)
{
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) || tutti_folder_holds(path, TUTTI_SHARD_STATE) ||
        tutti_folder_holds(path, "dataset_dict.json"))
        return true;
    const tutti_data_input *last =
        &g_array_index(dataset->inputs, tutti_data_input, dataset->inputs->len - 1);
    if (last->state != NULL || !g_file_test(last->path, G_FILE_TEST_IS_DIR) ||
        tutti_folder_holds(path, LOCK_NAME))
        return false;
    tutti_data_input other = {.path = g_strdup(path)};
    const bool is_alike =
        tutti_input_list(&other, NULL) && g_array_index(other.files, tutti_data_file, 0).format ==
                                              g_array_index(last->files, tutti_data_file, 0).format;
    tutti_input_clear(&other);
    return is_alike;
}

bool tutti_shard_folder_check_apart(const char *path, const tutti_dataset *dataset, GError **error)
{
    g_autofree char *output = resolve(path);
    for (guint number = 0; number < dataset->inputs->len; number++) {
        const tutti_data_input *input = &g_array_index(dataset->inputs, tutti_data_input, number);
        g_autofree char *source = resolve(input->path);
        if (g_str_has_prefix(output, source))
            return tutti_refuse(error,
                                "the output %s is the input %s, or lies in it; name another "
                                "folder",
                                path, input->path);
        if (!g_str_has_prefix(source, output))
            continue;
        char *name = source + strlen(output);
        name[strcspn(name, "/")] = '\0';
        if (is_output(path, name) || strcmp(name, TUTTI_FOLDER_WORK) == 0)
            return tutti_refuse(error,
                                "the input %s is a shard of the output %s; name another "
                                "folder",
                                input->path, path);
    }
    if (looks_like_input(path, dataset))
        return tutti_refuse(error,
                            "%s is a file or a dataset, but the last path must be a folder "
                            "for the output",
                            path);
    return true;
}

bool tutti_shard_folder_has_stamp(const tutti_shard_folder *folder, uint64_t stamp)
{
    uint64_t held = 0;
    return pread(folder->lock_fd, &held, sizeof held, 0) == sizeof held && held == stamp;
}

bool tutti_shard_folder_set_stamp(const tutti_shard_folder *folder, uint64_t stamp, GError **error)
{
    return tutti_shard_folder_has_stamp(folder, stamp) ||
           (pwrite(folder->lock_fd, &stamp, sizeof stamp, 0) == sizeof stamp &&
            fsync(folder->lock_fd) == 0) ||
           tutti_blame_errno(error, folder->path);
}

bool tutti_shard_folder_make_work(const tutti_shard_folder *folder, GError **error)
{
    if (mkdir(folder->work, 0777) != 0 && errno != EEXIST)
        return tutti_blame_errno(error, folder->work);
    return !g_file_test(folder->work, G_FILE_TEST_IS_SYMLINK) ||
           tutti_refuse(error, "%s must not be a link", folder->work);
}

void tutti_shard_folder_clear_work(const tutti_shard_folder *folder)
{
    g_autoptr(GDir) entries = g_file_test(folder->work, G_FILE_TEST_IS_SYMLINK)
                                  ? NULL
                                  : g_dir_open(folder->work, 0, NULL);
    for (const char *name = NULL; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *path = g_build_filename(folder->work, name, NULL);
        tutti_shard_remove(path);
    }
    rmdir(folder->work);
}

json_t *tutti_json_load(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return json_load_file(path, JSON_ALLOW_NUL, NULL);
}
