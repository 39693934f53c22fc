/* `tutti pages load`, against tests/rows_server.py. */
#include "formats/npy.h"
#include "tests/rows_support.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

command_result load(const char *endpoint, const char *list, const char *flags)
{
    write_file("list", list);
    return run_tutti("pages load --pages list --endpoint %s --backoff 1ms %s", endpoint, flags);
}

void add_rows(GString *lines, const char *config, int first, int count)
{
    for (int row = first; row < first + count; row++)
        g_string_append_printf(
            lines, "{\"config\":\"%s\",\"row\":%d,\"split\":\"train\",\"text\":\"%s train %d\"}\n",
            config, row, config, row);
}

void assert_rows(command_result result, const GString *expected)
{
    ck_assert_msg(result.status == 0, "%s", result.err);
    ck_assert_msg(strcmp(result.out, expected->str) == 0, "%.300s", result.out);
    command_result_clear(&result);
}

void assert_fails(command_result result, int status, const char *part)
{
    ck_assert_ptr_nonnull(result.err);
    assert_contains(result.err, part);
    ck_assert_int_eq(result.status, status);
    command_result_clear(&result);
}

START_TEST(pages_come_whole_and_in_order_whatever_passes)
{
    const char *const configs[] = {"late",        "busy",      "dropping",   "garbled",
                                   "misnumbered", "short",     "truncating", "big",
                                   "zipped",      "a&b=c d+é", "last"};
    g_autoptr(GString) list = g_string_new(NULL), expected = g_string_new(NULL);
    for (int index = 0; index < (int)G_N_ELEMENTS(configs); index++) {
        g_string_append_printf(list, "%s\t%d\ttrain\n", configs[index], index);
        add_rows(expected, configs[index], index, 230);
    }
    assert_rows(load(start_rows_server(), list->str, "--rows --rows-per-page 230"), expected);
    ck_assert_int_eq(count_requests("config=zipped&split=train&offset=208&length=30 "), 1);
}
END_TEST

START_TEST(waits_for_retry_after_and_drops_a_request_that_hangs)
{
    g_autoptr(GString) expected = g_string_new(NULL);
    add_rows(expected, "limited", 0, 100);
    const char *url = start_rows_server();
    const int64_t start_us = g_get_monotonic_time();
    assert_rows(load(url, "limited 0 train", "--rows"), expected);
    ck_assert_int_ge(g_get_monotonic_time() - start_us, G_USEC_PER_SEC);

    add_rows(g_string_truncate(expected, 0), "hanging", 0, 100);
    assert_rows(load(url, "hanging 0 train", "--rows --request-timeout 200ms --tries 1000"),
                expected);
}
END_TEST

START_TEST(a_page_that_cannot_be_had_is_an_error)
{
    const char *url = start_rows_server();
    assert_fails(load(url, "a 0 train\nmissing 5 train", "--rows"), 2,
                 "page [missing, 5, train]: status 404 ResponseNotFound: Not found. [2J");
    ck_assert_int_eq(count_requests("config=missing"), 1);
    assert_fails(load(url, "broken 0 train", "--rows --tries 3"), 1, "after 3 tries: status 500");
    ck_assert_int_eq(count_requests("config=broken"), 3);
    assert_fails(load(url, "truncated 0 train", "--rows"), 2, "'text' of row 0 is truncated");
    assert_fails(load(url, "banned 0 train", "--rows"), 1, "retry after 7200s");
    assert_fails(load(url, "banned-until 0 train", "--rows"), 1, "retry after 7200s");
    assert_fails(load(url, "shrinking 0 train", "--rows"), 2, "has changed");
    assert_fails(load(url, "miscounting 0 train", "--rows --tries 2"), 1, "ends before row 7");
    assert_fails(load(url, "a 1000 train", "--rows"), 2, "the split has only 1000 rows");
    assert_fails(load(url, "partial 950 train", "--rows"), 2, "only the first 1000 rows");
    assert_fails(load(url, "a 0 train", "--rows --field body"), 2, "no field 'body'");
    assert_fails(load(url, "a 0 train", "--rows --field meta"), 2, "no text in its field");
    assert_fails(load(url, "hanging 0 train", "--rows --patience 50ms"), 3, "without a new row");
    assert_fails(load(url, "a 950 train", "--rows --field meta.title"), 0, "after 50 of 100 rows");
}
END_TEST

START_TEST(the_barred_rows_of_the_default_dataset_are_not_waited_for)
{
    const char *url = start_rows_server();
    assert_fails(load(url, "barred 1000001 train", "--rows"), 2, "give another --dataset");
    ck_assert_int_eq(count_requests("/rows"), 1);
    /* These get a second try. */
    assert_fails(load(url, "barred 1000000 train", "--rows"), 2, "only 1000 rows");
    assert_fails(load(url, "barred 1000002 train", "--rows --dataset b"), 2, "only 1000 rows");
}
END_TEST

static char *only_entry(const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    char *path = g_build_filename(folder, g_dir_read_name(entries), NULL);
    ck_assert_ptr_null(g_dir_read_name(entries));
    return path;
}

#define CACHED "--rows --cache cache "

START_TEST(the_cache_serves_only_the_page_that_was_asked_for)
{
    const char *url = start_rows_server();
    g_autoptr(GString) expected = g_string_new(NULL);
    add_rows(expected, "a", 3, 100);
    write_file("revision", "1");
    assert_rows(load(url, "a 3 train", CACHED), expected);
    assert_rows(load(url, "a 3 train", CACHED), expected);
    assert_rows(load(url, "a 3 train", CACHED "--offline"), expected);
    const char *const others[] = {CACHED "--offline --dataset b", CACHED "--offline --field b",
                                  CACHED "--offline --rows-per-page 99"};
    for (size_t index = 0; index < G_N_ELEMENTS(others); index++)
        assert_fails(load(url, "a 3 train", others[index]), 3, "not in the cache");
    assert_fails(load(url, "a 3 test", CACHED "--offline"), 3, "not in the cache");
    ck_assert_int_eq(count_requests("/rows"), 1);

    g_autofree char *subfolder = only_entry("cache"), *entry = only_entry(subfolder);
    GStatBuf status;
    ck_assert(g_stat(entry, &status) == 0 && (status.st_mode & 077) == 0);
    ck_assert(truncate(entry, status.st_size - 1) == 0);
    assert_fails(load(url, "a 3 train", CACHED "--offline"), 3, "damaged");
    assert_rows(load(url, "a 3 train", CACHED), expected);

    write_file("revision", "2");
    assert_fails(load(url, "a 3 train\na 103 train", CACHED), 2, "has changed");
    assert_fails(load(url, "a 103 train", CACHED), 0, "");
    assert_fails(load(url, "a 3 train\na 103 train", CACHED "--offline"), 2, "another revision");
    add_rows(expected, "a", 103, 100);
    assert_rows(load(url, "a 3 train\na 103 train", CACHED "--refresh"), expected);
}
END_TEST

START_TEST(a_seed_gives_the_same_rows_online_offline_and_from_a_file)
{
    g_autoptr(GString) corpus = g_string_new(NULL);
    add_rows(corpus, "dump", 0, 60);
    write_file("corpus.jsonl", corpus->str);
    write_file("size.json", "{\"size\": {\"splits\": [{\"config\": \"dump\", \"split\": \"train\", "
                            "\"num_rows\": 60}]}}");
    const char *url = start_rows_server();
#define DRAW "pages load --seed 3 -n 9 --rows-per-page 20 --dataset corpus " CACHED
    g_auto(command_result) online = run_tutti(DRAW "--endpoint %s", url);
    g_autoptr(GString) expected = g_string_new(online.out);
    assert_contains(online.out, "dump train 3");
    assert_rows(run_tutti(DRAW "--endpoint %s --offline", url), expected);
    assert_rows(run_tutti(DRAW "--data dump=corpus.jsonl"), expected);
    ck_assert_int_eq(count_requests("/size"), 1);
}
END_TEST

#define BATCHES "--tokenizer tokenizer.json --eos '<e>' --sequence-length 4 -o out.npy --dataset d "

START_TEST(batches_are_written_whole_or_not_at_all)
{
    write_file(
        "tokenizer.json",
        "{\"pre_tokenizer\": {\"type\": \"ByteLevel\", \"add_prefix_space\": false},"
        "\"model\": {\"type\": \"BPE\", \"vocab\": {\"<e>\": 0, \"a\": 1, \"b\": 2, \"ab\": 3},"
        "\"merges\": [[\"a\", \"b\"]]}}");
    write_file("d.jsonl", "{\"text\": \"aab\"}\n{\"text\": \"\"}\n{\"text\": \"bbbbbb\"}\n");
    const char *url = start_rows_server();
    assert_fails(load(url, "a 0 train\nmissing 0 train", BATCHES), 2, "404");
    ck_assert(!g_file_test("out.npy", G_FILE_TEST_EXISTS));
    assert_fails(load(url, "a 0 train", BATCHES "-o ./list"), 2, "would replace an input");
    assert_fails(run_tutti("pages load --data a=d.jsonl " BATCHES "-o d.jsonl"), 2, "an input");
    write_file("out.npy", "old");
    ck_assert(symlink("out.npy", "link.npy") == 0);
    assert_fails(load(url, "a 0 train", BATCHES "-o link.npy --batch-size 2 --eos 9"), 0,
                 "3 of 100 rows");

    const int64_t ids[] = {1, 3, 9, 9, 2, 2, 2, 2};
    g_autofree char *file = NULL;
    size_t length = 0;
    ck_assert(g_file_get_contents("out.npy", &file, &length, NULL) && length > sizeof ids);
    assert_contains(file + strlen("\x93NUMPY1010"), "'shape': (1, 2, 4)");
    ck_assert_mem_eq(file + length - sizeof ids, ids, sizeof ids);
}
END_TEST

START_TEST(a_killed_writer_leaves_no_draft)
{
    const int probe = open(".", O_TMPFILE | O_WRONLY, 0600);
    if (probe < 0) {
        g_printerr("SKIPPED %s: this file system has no O_TMPFILE\n", tcase_name());
        return;
    }
    close(probe);
    write_file("out/old", "");
    const pid_t child = fork();
    if (child == 0)
        _exit(tutti_npy_create("out/a.npy", TUTTI_ARRAY_SIGNED, 8, NULL, 0, NULL) == NULL ||
              raise(SIGKILL));
    int status = 0;
    ck_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    g_autofree char *left = only_entry("out");
    ck_assert_str_eq(left, "out/old");
}
END_TEST

void add_load_tests(TCase *tests)
{
    tcase_add_test(tests, pages_come_whole_and_in_order_whatever_passes);
    tcase_add_test(tests, waits_for_retry_after_and_drops_a_request_that_hangs);
    tcase_add_test(tests, a_page_that_cannot_be_had_is_an_error);
    tcase_add_test(tests, the_barred_rows_of_the_default_dataset_are_not_waited_for);
    tcase_add_test(tests, the_cache_serves_only_the_page_that_was_asked_for);
    tcase_add_test(tests, a_seed_gives_the_same_rows_online_offline_and_from_a_file);
    tcase_add_test(tests, batches_are_written_whole_or_not_at_all);
    tcase_add_test(tests, a_killed_writer_leaves_no_draft);
}
