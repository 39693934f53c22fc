/* The output folder. The linker sends the product's write, fsync and rename here, so that any one
 * of them can fail or end the process. */
#include "tests/dataset_support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define SHARDS 3
#define KILLED_STATUS 9

static struct {
    int calls_left; /* until the fault; 0 for none */
    bool kills;
    GHashTable *synced; /* real paths, if they are watched */
} disk;

static bool strikes(void)
{
    if (disk.calls_left == 0)
        return false;
    if (--disk.calls_left > 0)
        return false;
    if (disk.kills)
        _exit(KILLED_STATUS);
    errno = ENOSPC;
    return true;
}

static void assert_synced(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    ck_assert_msg(g_hash_table_contains(disk.synced, real), "%s is renamed before its fsync", path);
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        assert_synced(child);
    }
}

ssize_t real_write(int fd, const void *bytes, size_t length) __asm__("__real_write");
ssize_t wrapped_write(int fd, const void *bytes, size_t length) __asm__("__wrap_write");
int wrapped_fsync(int fd) __asm__("__wrap_fsync");
int wrapped_rename(const char *from, const char *to) __asm__("__wrap_rename");

ssize_t wrapped_write(int fd, const void *bytes, size_t length)
{
    /* A short write comes first, as on a disk that fills up. */
    if (disk.calls_left > 0 && length > 300)
        length = 300;
    return strikes() ? -1 : real_write(fd, bytes, length);
}

/* The real one would only make the tests slow. */
int wrapped_fsync(int fd)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", fd);
    if (disk.synced != NULL)
        g_hash_table_add(disk.synced, g_file_read_link(link, NULL));
    return strikes() ? -1 : 0;
}

int wrapped_rename(const char *from, const char *to)
{
    if (disk.synced != NULL)
        assert_synced(from);
    return strikes() ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static void describe_into(GString *listing, const char *path, const char *name)
{
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) {
        g_autoptr(GBytes) bytes = read_bytes(path);
        g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_MD5, bytes);
        g_string_append_printf(listing, "%s %s\n", name, sum);
    }
    for (int index = 0; index < count; index++) {
        const char *entry = entries[index]->d_name;
        g_autofree char *child = g_build_filename(path, entry, NULL);
        g_autofree char *child_name = g_build_filename(name, entry, NULL);
        if (strcmp(entry, ".") != 0 && strcmp(entry, "..") != 0)
            describe_into(listing, child, child_name);
        free(entries[index]);
    }
    free(entries);
}

/* Each file's name and checksum. */
static char *describe(const char *path)
{
    GString *listing = g_string_new(NULL);
    describe_into(listing, path, "");
    return g_string_free(listing, FALSE);
}

static void assert_holds(const char *folder, const char *expected)
{
    g_autofree char *actual = describe(folder);
    ck_assert_str_eq(actual, expected);
}

/* Writes "in", and its shards to "out". */
static sharding begin(tutti_shard_format format)
{
    g_autofree char *text = make_lines(30, 10);
    write_file("in", text);
    sharding job = {"in", "out", .format = format, .shards = SHARDS};
    ck_assert(write_shards(&job, NULL));
    return job;
}

static void assert_refused(sharding job, const char *message)
{
    g_autofree char *before = describe(".");
    g_autoptr(GError) error = NULL;
    ck_assert(!write_shards(&job, &error));
    assert_error(error, TUTTI_ERROR_INPUT, message);
    assert_holds(".", before);
}

/* False if the run had fewer calls. */
static bool run_with_fault(sharding job, int call, bool kills)
{
    const pid_t child = fork();
    if (child == 0) {
        disk.calls_left = call;
        disk.kills = kills;
        GError *error = NULL;
        if (write_shards(&job, &error))
            _exit(disk.calls_left > 0 ? 0 : 1);
        _exit(strstr(error->message, g_strerror(ENOSPC)) != NULL ? KILLED_STATUS : 2);
    }
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status));
    ck_assert_msg(WEXITSTATUS(status) % KILLED_STATUS == 0, "call %d: %d", call,
                  WEXITSTATUS(status));
    return WEXITSTATUS(status) != 0;
}

/* Whatever has its final name is whole. Gives the number of such shards. */
static size_t count_finished(const char *folder)
{
    size_t shards = 0;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name = NULL; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        if (name[0] == '.')
            continue;
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *model = g_build_filename("out", name, NULL);
        g_autofree char *expected = describe(model);
        assert_holds(path, expected);
        shards += g_ascii_isdigit(name[0]);
    }
    return shards;
}

START_TEST(resumes_after_a_fault_at_any_call)
{
    sharding job = begin((tutti_shard_format)(_i / 2));
    g_autofree char *expected = describe("out");
    int call = 1;
    for (;; call++) {
        g_autofree char *folder = g_strdup_printf("run%d", call);
        job.folder = folder;
        if (!run_with_fault(job, call, _i % 2 == 0))
            break;
        const size_t finished = count_finished(folder);
        g_autoptr(GError) error = NULL;
        write_shards(&job, &error);
        assert_no_error(error);
        ck_assert_uint_eq(job.kept, finished);
        assert_holds(folder, expected);
    }
    ck_assert_int_gt(call, 5 * SHARDS);
}
END_TEST

START_TEST(syncs_before_it_renames)
{
    g_autoptr(GHashTable) synced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    disk.synced = synced;
    begin(TUTTI_SHARDS_ARROW);
    g_autofree char *folder = realpath("out", NULL);
    ck_assert(g_hash_table_contains(synced, folder));
    disk.synced = NULL;
}
END_TEST

START_TEST(mends_a_damaged_shard_and_keeps_the_rest)
{
    sharding job = begin(TUTTI_SHARDS_ARROW);
    write_file("out/notes.txt", "mine");
    write_file("out/1-3/cache.arrow", "mine too");
    g_autofree char *expected = describe("out");
    ck_assert(write_shards(&job, NULL) && job.kept == SHARDS);

    const int fd = open("out/1-3/data-00000-of-00001.arrow", O_WRONLY);
    ck_assert(fd >= 0 && pwrite(fd, "?", 1, 600) == 1 && close(fd) == 0);
    write_file("out/2-3/state.json", "{}");
    job.threads = 3;
    ck_assert(write_shards(&job, NULL) && job.kept == 1 && job.damaged == 2);
    assert_holds("out", expected);
}
END_TEST

START_TEST(writes_through_no_link)
{
    sharding job = begin(TUTTI_SHARDS_ARROW);
    ck_assert(rename("out/1-3", "moved") == 0 && symlink("../moved", "out/1-3") == 0);
    ck_assert(write_shards(&job, NULL) && job.kept == SHARDS);
    write_file("moved/state.json", "edited");
    assert_refused(job, "out/1-3 is a link");
}
END_TEST

START_TEST(attaches_no_file_over_another)
{
    const sharding job = begin(TUTTI_SHARDS_JSONL);
    write_file("new/table", "mine");
    g_autoptr(tutti_dataset) dataset = open_inputs(job.inputs, 1, NULL);
    g_autoptr(tutti_output) output =
        tutti_output_claim(&(tutti_output_settings){"new", .dataset = dataset}, NULL);
    g_autofree char *before = describe("new");
    g_autoptr(GError) error = NULL;
    ck_assert(!tutti_output_attach(output, "table", "ours", &error));
    assert_error(error, TUTTI_ERROR_INPUT, "new holds table, which this run did not write");
    assert_holds("new", before);
    ck_assert(tutti_output_attach(output, "table", "mine", NULL));
}
END_TEST

START_TEST(refuses_to_mix_outputs)
{
    sharding job = begin(TUTTI_SHARDS_ARROW);
    assert_refused((sharding){"in", "out", .shards = SHARDS, .argument = 1},
                   "seed was 0 and is now 1");
    assert_refused((sharding){"in", "out", .shards = 2}, "shard_count was 3");
    assert_refused((sharding){"in", "out", .shards = SHARDS, .step = 2}, "from other inputs");
    assert_refused((sharding){"in", "out", "x", .shards = SHARDS}, "shard_suffix");
    assert_refused((sharding){"in", "new", "/../../x"}, "without '/'");
    assert_refused((sharding){"out/0-3", "out"}, "is a shard of the output");
    assert_refused((sharding){"out/0-3", "out/0-3/sub"}, "or lies in it");
    assert_refused((sharding){"in", "out/0-3"}, "the last path must be a folder");
    write_file("a/part.jsonl", "{}");
    write_file("b/part.jsonl", "{}");
    assert_refused((sharding){"a", "b"}, "the last path must be a folder");
    write_file("splits/dataset_dict.json", "{}");
    assert_refused((sharding){"in", "splits"}, "the last path must be a folder");
    write_file("old/0/state.json", "{}");
    assert_refused((sharding){"in", "old"}, "old holds 0, which this run did not write");
    write_file("theirs/manifest.json", "[]");
    assert_refused((sharding){"in", "theirs"}, "theirs holds manifest.json");

    /* One letter of a text changes, and the size and the time are as before. */
    struct stat status;
    ck_assert_int_eq(stat("in", &status), 0);
    for (const char *letter = "za"; *letter != '\0'; letter++) {
        g_usleep(20000);
        const int fd = open("in", O_WRONLY);
        ck_assert(fd >= 0 && pwrite(fd, letter, 1, 24) == 1);
        ck_assert(futimens(fd, (struct timespec[]){status.st_atim, status.st_mtim}) == 0 &&
                  close(fd) == 0);
        if (*letter == 'z')
            assert_refused(job, "out/0-3 was written from other inputs");
    }
    ck_assert(write_shards(&job, NULL) && job.kept == SHARDS);
}
END_TEST

START_TEST(lets_only_one_runs_ranks_write)
{
    sharding job = begin(TUTTI_SHARDS_ARROW);
    job.folder = "shared";
    g_autoptr(tutti_dataset) dataset = open_inputs("in", 1, NULL);
    g_autoptr(json_t) arguments = json_pack("{si}", "seed", 0);
    const tutti_output_settings settings = {"shared", .arguments = arguments, dataset};
    tutti_output *leader = tutti_output_claim(&settings, NULL);
    assert_refused(job, "another run is writing");
    ck_assert(tutti_output_begin(leader, SHARDS, NULL));
    tutti_output *member = tutti_output_join(&settings, SHARDS, NULL);
    const uint64_t rows[] = {10, 11, 12, 13, 14, 15, 16, 17, 18, 19};
    const tutti_output_shard shard = {1, rows, G_N_ELEMENTS(rows), 10};
    ck_assert(tutti_output_review(member, &shard, 1, NULL) &&
              tutti_output_write(member, NULL, NULL, NULL));
    tutti_output_free(leader);
    assert_refused(job, "another run is writing");
    tutti_output_free(member);

    ck_assert(write_shards(&job, NULL) && job.kept == 1);
    g_autofree char *expected = describe("out");
    assert_holds("shared", expected);
}
END_TEST

void add_output_tests(TCase *tests)
{
    tcase_add_loop_test(tests, resumes_after_a_fault_at_any_call, 0, 6);
    tcase_add_test(tests, syncs_before_it_renames);
    tcase_add_test(tests, mends_a_damaged_shard_and_keeps_the_rest);
    tcase_add_test(tests, writes_through_no_link);
    tcase_add_test(tests, attaches_no_file_over_another);
    tcase_add_test(tests, refuses_to_mix_outputs);
    tcase_add_test(tests, lets_only_one_runs_ranks_write);
}
