/* Drawing pages, and the fetcher in the simulator. Loading them is in pages_*.c. */
#include "formats/pages/list.h"
#include "formats/pages/outline.h"
#include "formats/pages/reply.h"
#include "ref/pages/seed.h"
#include "tests/rows_support.h"

#include <stdio.h>

const char *start_rows_server(void)
{
    g_autofree char *script = source_path("tests/rows_server.py");
    int input = -1, output = -1;
    ck_assert(g_spawn_async_with_pipes(NULL, (char *[]){"python3", script, NULL}, NULL,
                                       G_SPAWN_SEARCH_PATH | G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
                                       NULL, &input, &output, NULL, NULL));
    FILE *stream = fdopen(output, "r");
    g_assert(stream != NULL);
    char url[64];
    ck_assert_ptr_nonnull(fgets(url, sizeof url, stream));
    fclose(stream);
    return g_intern_string(g_strstrip(url));
}

int count_requests(const char *part)
{
    g_autofree char *log = read_file("requests.log");
    int count = 0;
    for (const char *at = log; (at = strstr(at, part)) != NULL; at++)
        count++;
    return count;
}

json_t *read_vectors(const char *name)
{
    g_autofree char *relative = g_strconcat("originals/vectors/", name, NULL);
    g_autofree char *path = shared_path(relative);
    if (path == NULL)
        return NULL;
    json_t *vectors = json_load_file(path, 0, NULL);
    ck_assert_ptr_nonnull(vectors);
    return vectors;
}

static uint64_t word_at(const json_t *entry, const char *key, size_t index, uint32_t base)
{
    return g_ascii_strtoull(json_string_value(json_array_get(json_object_get(entry, key), index)),
                            NULL, base);
}

static void check_draws(const json_t *entry)
{
    tutti_pcg pcg = tutti_pcg_start((uint32_t)json_integer_value(json_object_get(entry, "seed")));
    const char *delta = json_string_value(json_object_get(entry, "delta"));
    unsigned __int128 steps = 0;
    ck_assert(delta == NULL || tutti_page_steps(delta, &steps, NULL));
    tutti_pcg_advance(&pcg, steps);
    for (size_t index = 0; index < json_array_size(json_object_get(entry, "raw")); index++)
        ck_assert(tutti_pcg_next(&pcg) == word_at(entry, "raw", index, 16));
    for (size_t index = 0; index < json_array_size(json_object_get(entry, "bounds")); index++)
        ck_assert(tutti_pcg_below(&pcg, word_at(entry, "bounds", index, 10)) ==
                  word_at(entry, "values", index, 10));
}

START_TEST(draws_as_numpy_does)
{
    g_autoptr(json_t) vectors = read_vectors("random.json");
    const char *const kinds[] = {"pcg64", "advance", "bounded"};
    for (size_t kind = 0; vectors != NULL && kind < G_N_ELEMENTS(kinds); kind++) {
        const json_t *entries = json_object_get(vectors, kinds[kind]);
        ck_assert_uint_gt(json_array_size(entries), 0);
        for (size_t index = 0; index < json_array_size(entries); index++)
            check_draws(json_array_get(entries, index));
    }
}
END_TEST

START_TEST(hashes_seeds_as_python_does)
{
    /* From Python 3.11, under PYTHONHASHSEED=0. */
    const struct {
        const char *seed;
        uint32_t hash;
    } cases[] = {{"-1", 4294967294U},
                 {"-7", 4294967289U},
                 {"2305843009213693951", 0U},
                 {"-2305843009213693952", 4294967294U},
                 {"1000000000000000000000000000000", 962913922U},
                 {"-1000000000000000000000000000000", 3332053374U},
                 {"alice", 2121913921U},
                 {"eight ch", 3153227440U},
                 {"1.5", 2280632311U},
                 {"naïve", 3116322023U},
                 {"日本語の種", 94644750U},
                 {"a😀b", 3210298740U}};
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        uint32_t hash = 0;
        ck_assert(tutti_page_seed(cases[index].seed, false, &hash, NULL));
        ck_assert_msg(hash == cases[index].hash, "%s", cases[index].seed);
    }
}
END_TEST

static void check_list(const json_t *tables, json_t *entry)
{
    json_t *seed = NULL, *pages = NULL;
    const char *table = NULL;
    json_int_t offset = 0, count = 0, rows = 0;
    ck_assert(json_unpack(entry, "{s:s, s:o, s:I, s:I, s:I, s:o}", "table", &table, "seed", &seed,
                          "offset", &offset, "n_pages", &count, "rows_per_page", &rows, "pages",
                          &pages) == 0);
    g_autoptr(json_t) sizes =
        json_pack("{s:{s:O}}", "size", "splits", json_object_get(tables, table));
    json_dump_file(sizes, "size.json", 0);
    /* The shell takes a text's quotes away. */
    g_autofree char *text = json_dumps(seed, JSON_ENCODE_ANY);
    g_auto(command_result) result =
        run_tutti("pages list --sizes size.json --json --seed %s %s --offset %lld -n %lld "
                  "--rows-per-page %lld",
                  text, json_is_string(seed) ? "--seed-is-text" : "", offset, count, rows);
    ck_assert_msg(result.status == (json_is_null(pages) ? 2 : 0), "%s", result.err);
    g_autoptr(json_t) report = json_loads(result.out, 0, NULL);
    ck_assert_msg(json_is_null(pages) || json_equal(json_object_get(report, "pages"), pages), "%s",
                  result.out);
}

START_TEST(lists_the_originals_pages)
{
    g_autoptr(json_t) vectors = read_vectors("pages.json");
    const json_t *cases = json_object_get(vectors, "cases");
    ck_assert(vectors == NULL || json_array_size(cases) > 0);
    for (size_t index = 0; index < json_array_size(cases); index++)
        check_list(json_object_get(vectors, "tables"), json_array_get(cases, index));
}
END_TEST

#define SIZES \
    "{\"size\": {\"splits\": [{\"config\": \"a\", \"split\": \"train\", \"num_rows\": 9000}," \
    "{\"config\": \"a\", \"split\": \"test\", \"num_rows\": 300}]}, \"partial\": true}"
#define LIST "pages list --sizes size.json --seed 7 -n 5 --split train"

START_TEST(ranks_take_turns_and_a_launcher_counts_only_if_asked)
{
    write_file("size.json", SIZES);
    g_setenv("RANK", "1", true);
    g_setenv("WORLD_SIZE", "2", true);
    g_auto(command_result) all = run_tutti(LIST), even = run_tutti(LIST " --rank 0 --ranks 2"),
                           odd = run_tutti(LIST " --by-rank");
    assert_contains(all.err, "partial");
    g_auto(GStrv) lines = g_strsplit(all.out, "\n", -1);
    ck_assert_uint_eq(g_strv_length(lines), 6);
    assert_contains(lines[0], "\ttrain");
    g_autofree char *evens = g_strjoin("\n", lines[0], lines[2], lines[4], "", NULL);
    g_autofree char *odds = g_strjoin("\n", lines[1], lines[3], "", NULL);
    ck_assert_str_eq(even.out, evens);
    ck_assert_str_eq(odd.out, odds);
}
END_TEST

START_TEST(reads_lists_as_they_are_saved)
{
    const char *const texts[] = {
        "\357\273\277a\t7\ttrain\r\n\r\nb\t0\ttest\r\n", "a 7 train\n  b, 0, test",
        " [[\"a\", 7, \"train\"], [\"b\", 0, \"test\"]]\n",
        "{\"pages\": [[\"a\", 7, \"train\"], [\"b\", 0, \"test\"]], \"seed\": \"1\"}"};
    for (size_t index = 0; index < G_N_ELEMENTS(texts); index++) {
        write_file("list", texts[index]);
        g_auto(command_result) result = run_tutti("pages list --pages list");
        ck_assert_str_eq(result.out, "a\t7\ttrain\nb\t0\ttest\n");
    }
    const char *const refused[][2] = {
        {"\n", "lists no pages"},
        {"a;7;train", "list:1: expected a config"},
        {"config,offset,split\na,7,train", "no header"},
        {"{\"pages\": [], \"rows_per_page\": \"7\"}", "the integer 'rows_per_page'"},
        {"{\"pages\": [], \"rows_per_page\": 0}", "at least 1"}};
    for (size_t index = 0; index < G_N_ELEMENTS(refused); index++) {
        write_file("list", refused[index][0]);
        g_auto(command_result) result = run_tutti("pages list --pages list");
        assert_contains(result.err, refused[index][1]);
    }
}
END_TEST

static char *mutated(const char *text, GRand *random)
{
    char *copy = g_strdup(text);
    const char marks[] = "[]{}\",:\t\n -019e\xff";
    for (int edits = g_rand_int_range(random, 1, 4); edits > 0; edits--)
        copy[g_rand_int_range(random, 0, (int)strlen(text))] =
            marks[g_rand_int_range(random, 0, sizeof marks)];
    return copy;
}

START_TEST(mutated_inputs_are_read_or_refused)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int round = 0; round < 1000; round++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *json = mutated(SIZES, random);
        g_autoptr(GArray) sizes = tutti_sizes_parse(json, strlen(json), &(bool){0}, &error);
        ck_assert((sizes == NULL) == (error != NULL));
        g_clear_error(&error);

        g_autofree char *rows = mutated("{\"rows\":[{\"row_idx\":4,\"row\":{\"a\":{\"b\":\"x\"}},"
                                        "\"truncated_cells\":[\"c\"]}],\"num_rows_total\":5}",
                                        random);
        g_autoptr(GString) body = g_string_new(rows), texts = g_string_new(NULL);
        tutti_fetch_reply reply = {{.rows = 2}};
        g_autofree char *trouble = tutti_rows_parse(body, "a.b", 4, texts, &reply);
        ck_assert((trouble == NULL) == (reply.flaw == TUTTI_FLAW_END));
        ck_assert((reply.rows == 0) == (texts->len == 0));

        if (round % 5 != 0)
            continue;
        g_autofree char *list =
            mutated(round % 2 ? "a\t7\tt\nb 0 u\n" : "[[\"a\",7,\"t\"]]", random);
        write_file("list", list);
        tutti_page_file file;
        ck_assert(tutti_page_file_read("list", &file, &error) == (error == NULL));
        g_array_unref(file.pages);
    }
}
END_TEST

START_TEST(an_outline_agrees_with_jansson)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 3000; round++) {
        g_autofree char *json = mutated("[\"\\u00007\", \"\", 1, \"short\", \"é \\\"and\\\" "
                                        "\\ud83d\\ude00, longer than the rest\\n\", "
                                        "{\"a key that is as long as a lifted string\" : 1}]",
                                        random);
        g_autoptr(GString) body = g_string_new(json);
        g_auto(tutti_outline) outline = tutti_outline_parse(body);
        g_autoptr(json_t) whole = json_loads(json, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
        ck_assert_msg((whole == NULL) == (outline.root == NULL), "%s", json);
        for (size_t index = 0; index < json_array_size(whole); index++) {
            const tutti_cell_text text =
                tutti_outline_text(&outline, json_array_get(outline.root, index));
            g_autoptr(json_t) ours = json_stringn(text.bytes, text.length);
            const json_t *theirs = json_array_get(whole, index);
            ck_assert_msg(json_is_string(theirs) ? json_equal(ours, theirs) : ours == NULL, "%s",
                          json);
        }
    }
}
END_TEST

START_TEST(the_explorer_finds_arrival_order_and_nothing_in_the_fetcher)
{
    write_file("planted.xml", "<scenario><pages machine='fetch-in-arrival-order' per-rank='4' "
                              "may-give-up='true'/></scenario>");
    g_auto(command_result) planted = run_planted("explore planted.xml --seeds 300");
    ck_assert_int_eq(planted.status, 1);
    assert_contains(planted.out, "wrong page");

    g_autofree char *path = source_path("scenarios/explore/pages.xml");
    g_auto(command_result) sound = run_tutti("explore %s --seeds 300", path);
    ck_assert_msg(sound.status == 0, "%s", sound.out);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, draws_as_numpy_does);
    tcase_add_test(tests, hashes_seeds_as_python_does);
    tcase_add_test(tests, lists_the_originals_pages);
    tcase_add_test(tests, ranks_take_turns_and_a_launcher_counts_only_if_asked);
    tcase_add_test(tests, reads_lists_as_they_are_saved);
    tcase_add_test(tests, mutated_inputs_are_read_or_refused);
    tcase_add_test(tests, an_outline_agrees_with_jansson);
    tcase_add_test(tests, the_explorer_finds_arrival_order_and_nothing_in_the_fetcher);
    add_load_tests(tests);
    add_service_tests(tests);
    add_api_tests(tests);
}
