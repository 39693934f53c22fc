/* `tutti select` as a user runs it. */
#include "formats/npy.h"
#include "tests/support.h"

#include <math.h>

static const char rows_text[] = "{\"id\":0,\"input_len\":10,\"q\":1,\"r\":0,\"d\":\"a\"}\n"
                                "{\"id\":1,\"input_len\":10,\"q\":5,\"r\":9,\"d\":\"a\"}\n"
                                "{\"id\":2,\"input_len\":10,\"q\":3,\"r\":0,\"d\":\"b\"}\n"
                                "{\"id\":3,\"input_len\":10,\"q\":3,\"r\":0,\"d\":\"b\"}\n";

/* The ids in a folder of JSON Lines shards, as "1 2 | 3 | ". */
static char *ids_in(const char *folder, const char *suffix)
{
    g_autofree char *manifest_path = g_build_filename(folder, "manifest.json", NULL);
    g_autoptr(json_t) manifest = json_load_file(manifest_path, 0, NULL);
    ck_assert_ptr_nonnull(manifest);
    const size_t count = json_array_size(json_object_get(manifest, "shards"));
    GString *ids = g_string_new(NULL);
    for (size_t shard = 0; shard < count; shard++) {
        g_autofree char *path = g_strdup_printf("%s/%zu-%zu%s.jsonl", folder, shard, count, suffix);
        g_autofree char *text = read_file(path);
        g_auto(GStrv) lines = g_strsplit_set(g_strchomp(text), "\n", -1);
        for (char **line = lines; *line != NULL; line++) {
            g_autoptr(json_t) row = json_loads(*line, 0, NULL);
            g_string_append_printf(ids, "%d ", (int)json_integer_value(json_object_get(row, "id")));
        }
        g_string_append(ids, "| ");
    }
    return g_string_free(ids, FALSE);
}

static void write_numbers(const char *path, tutti_array_kind kind, uint32_t element_bytes,
                          const void *numbers, uint64_t count)
{
    g_autoptr(tutti_npy_writer) writer = tutti_npy_create(path, kind, element_bytes, NULL, 0, NULL);
    ck_assert(tutti_npy_append(writer, numbers, count, NULL) && tutti_npy_finish(writer, NULL));
}

static void write_inputs(void)
{
    write_file("in.jsonl", rows_text);
    write_numbers("bytes.npy", TUTTI_ARRAY_UNSIGNED, 1, (uint8_t[]){0, 1, 5, 2}, 4);
    write_numbers("huge.npy", TUTTI_ARRAY_SIGNED, 8, (int64_t[]){INT64_MAX - 1, -1, 0, INT64_MAX},
                  4);
    write_numbers("inf.npy", TUTTI_ARRAY_FLOAT, 4, (float[]){1, -INFINITY, INFINITY, 2}, 4);
    write_numbers("nan.npy", TUTTI_ARRAY_FLOAT, 8, (double[]){1, 2, 3, NAN}, 4);
    write_numbers("vast.npy", TUTTI_ARRAY_FLOAT, 4, (float[]){1e30F, -1e30F, 0, 0}, 4);
    write_numbers("tiny.npy", TUTTI_ARRAY_FLOAT, 2, (uint16_t[]){0x0400, 0x0800}, 2);
    write_numbers("int8.npy", TUTTI_ARRAY_SIGNED, 1, (int8_t[]){-1, -1}, 2);
    write_numbers("int16.npy", TUTTI_ARRAY_SIGNED, 2, (int16_t[]){-1, -1}, 2);
    write_numbers("zeros.npy", TUTTI_ARRAY_FLOAT, 8, (double[]){-0.0, -1}, 2);
    write_file("more.jsonl",
               "{\"n\":1,\"q\":9,\"x\":0,\"d\":0}\n{\"n\":1,\"q\":0,\"x\":0,\"d\":1}\n"
               "{\"n\":47,\"q\":1,\"x\":Infinity,\"d\":1}\n{\"n\":0,\"q\":2,\"x\":0,\"d\":1}\n");
    write_numbers("short.npy", TUTTI_ARRAY_FLOAT, 8, (double[]){1, 2, 3}, 3);
}

/* The random ones follow from numpy.random.gumbel(size=4) with seeds 42 and 3. */
static const struct {
    const char *flags, *ids, *note;
} choices[] = {
    {"-m q -T15", "1 2 | "},
    {"-m q r -T=1_1 --select_b --tokens-per-shard +1", "0 | 2 | "},
    {"--metric_field=q --r r --tokens 1 --margin 0 --json", "2 | "},
    {"-m r -m q -T 1 --temp -.5", "0 | "},
    {"-m q -T -1 --tokens_per_shard 25", "0 1 2 | 3 | "},
    {"-m q -d d -T 20 --ranks 7 --backend tcp", "1 2 | "},
    {"-m q -T 41", "0 1 2 3 | ", "every row is taken"},
    {"-m q -d d -T 1", "", "no row is selected"},
    {"-T 1", "0 | "},
    {"-T 1 --seed 3 --temperature 0", "2 | "},
    {"-T 1 --seed 3 --temperature 1e-30", "2 | "},
    {"-m q -T 1 --sample --temperature inf", "0 | "},
    {"--metrics bytes.npy --temperature 0 -T 1 -r r", "2 | ", "--reference_field has no effect"},
    {"--metrics huge.npy --temperature 0 -T 1", "3 | "},
    {"--metrics inf.npy -T 11", "2 3 | "},
    /* Beside int8 they stay float16, where both quotients are 0. Beside int16 they do not. */
    {"--metrics tiny.npy int8.npy --temperature 60000 -T 1", "0 | "},
    {"--metrics tiny.npy int16.npy --temperature 60000 -T 1", "1 | "},
    {"-m q --domains zeros.npy int8.npy -T 4", "0 1 | "},
    {"--attributes more.jsonl -n n -m q -T 2", "0 2 3 | "},
    /* In doubles, 1 / 49 * 49 is below 1. */
    {"--attributes more.jsonl -n n -m q -d d -T 49", "1 2 3 | "},
    {"-m q --domains inf.npy -T 40 --ranks 3", "0 1 2 3 | "},
};

START_TEST(takes_the_scripts_flags)
{
    write_inputs();
    g_auto(command_result) result =
        run_tutti("select in.jsonl out --format jsonl %s", choices[_i].flags);
    ck_assert_msg(result.status == 0, "%s", result.err);
    g_autofree char *ids = ids_in("out", "");
    ck_assert_str_eq(ids, choices[_i].ids);
    if (choices[_i].note != NULL)
        assert_contains(result.err, choices[_i].note);
}
END_TEST

static const char *const refusals[][2] = {
    {"--metrics nan.npy", "nan.npy: row 3: the score is NaN"},
    {"--metrics nan.npy --ranks 3 --backend tcp", "tutti: nan.npy: row 3: the score is NaN"},
    {"--metrics inf.npy --normalize --ranks 4 --backend tcp", "inf.npy: row 1: the score is inf"},
    {"--metrics short.npy", "short.npy has 3 rows, but its input in.jsonl has 4"},
    {"--metrics short.npy tiny.npy", "have 5 rows, but the inputs have 4"},
    {"--attributes more.jsonl in.jsonl", "have 8 rows, but the inputs have 4"},
    {"--attributes more.jsonl -n n -m x -r x", "more.jsonl: row 2: the score is NaN, since"},
    {"--metrics vast.npy --normalize -T 1 --ranks 2 --backend tcp", "too large to normalise"},
    {"--domains in.jsonl", "in.jsonl: neither a .npy file nor a tensor"},
    {"-m q --temperature 1e-60", "rounds to 0"},
    {"--to 5", "--to could mean"},
    {"-m --sample", "--metric_field takes a value"},
    {"--seed 4294967296", "above the limit"},
};

START_TEST(refuses_with_a_reason)
{
    write_inputs();
    g_auto(command_result) result =
        run_tutti("select in.jsonl out --format jsonl %s", refusals[_i][0]);
    ck_assert_int_eq(result.status, TUTTI_ERROR_INPUT);
    assert_contains(result.err, refusals[_i][1]);
    ck_assert(!g_file_test("out/manifest.json", G_FILE_TEST_EXISTS));
}
END_TEST

static const char *const misplaced[][2] = {
    {"in.jsonl -m q out", "so the paths go first"},
    {"in.jsonl b/out --attributes b -m q", "is the input b, or lies in it"},
};

START_TEST(writes_into_no_input)
{
    write_file("in.jsonl", rows_text);
    ck_assert_int_eq(g_mkdir_with_parents("b", 0700), 0);
    write_file("b/in.jsonl", rows_text);
    g_auto(command_result) result = run_tutti("select --format jsonl %s", misplaced[_i][0]);
    ck_assert_int_eq(result.status, TUTTI_ERROR_INPUT);
    assert_contains(result.err, misplaced[_i][1]);
    g_autoptr(GDir) folder = g_dir_open("b", 0, NULL);
    ck_assert_str_eq(g_dir_read_name(folder), "in.jsonl");
    ck_assert_ptr_null(g_dir_read_name(folder));
}
END_TEST

/* A case with no defect has one shard, and a case with one has the `right` answer. */
static char *expected_ids(const json_t *vector)
{
    const json_t *right = json_object_get(vector, "right");
    const json_t *shards = json_object_get(right ?: json_object_get(vector, "original"), "shards");
    const json_t *ids = json_object_get(right ?: json_array_get(shards, 0), "ids");
    GString *text = g_string_new(NULL);
    for (size_t shard = 0, next = 0; shard < json_array_size(shards); shard++) {
        const json_t *rows = json_object_get(json_array_get(shards, shard), "rows");
        const size_t end = right != NULL ? next + json_integer_value(rows) : json_array_size(ids);
        for (; next < end; next++)
            g_string_append_printf(text, "%d ", (int)json_integer_value(json_array_get(ids, next)));
        g_string_append(text, "| ");
    }
    return g_string_free(text, FALSE);
}

static void add_inputs(GString *command, const json_t *ranges, char **lines)
{
    for (size_t input = 0; input < json_array_size(ranges); input++) {
        const json_t *range = json_array_get(ranges, input);
        g_autoptr(GString) text = g_string_new(NULL);
        for (json_int_t row = json_integer_value(json_array_get(range, 0));
             row < json_integer_value(json_array_get(range, 1)); row++)
            g_string_append_printf(text, "%s\n", lines[row]);
        g_autofree char *path = g_strdup_printf("in%zu.jsonl", input);
        write_file(path, text->str);
        g_string_append_printf(command, " %s", path);
    }
}

static void run_case(const json_t *vector, char **lines, const char *ranks)
{
    const char *name = json_string_value(json_object_get(vector, "name"));
    g_autoptr(GString) command = g_string_new("select");
    add_inputs(command, json_object_get(vector, "inputs"), lines);
    g_string_append_printf(command, " %s --format jsonl %s", name, ranks);
    const json_t *flags = json_object_get(vector, "args");
    for (size_t index = 0; index < json_array_size(flags); index++)
        g_string_append_printf(command, " %s", json_string_value(json_array_get(flags, index)));
    g_auto(command_result) result = run_tutti("%s", command->str);
    ck_assert_msg(result.status == 0, "%s: %s", name, result.err);
    g_autofree char *ids = ids_in(name, strstr(command->str, "_top") != NULL ? "_top" : "");
    g_autofree char *expected = expected_ids(vector);
    ck_assert_msg(strcmp(ids, expected) == 0, "%s has other rows", command->str);
}

START_TEST(agrees_with_the_original)
{
    g_autofree char *corpus_path = shared_path("originals/vectors/select/corpus.jsonl");
    g_autofree char *cases_path = shared_path("originals/vectors/select/cases.json");
    if (corpus_path == NULL)
        return;
    g_autofree char *corpus = read_file(corpus_path);
    g_auto(GStrv) lines = g_strsplit_set(corpus, "\n", -1);
    g_autoptr(json_t) cases = json_load_file(cases_path, 0, NULL);
    ck_assert_uint_gt(json_array_size(cases), 0);
    const char *const ranks[] = {"", "--ranks 5", "--ranks 3 --backend tcp", "--ranks 33"};
    for (size_t index = 0; index < json_array_size(cases); index++)
        run_case(json_array_get(cases, index), lines, ranks[index % G_N_ELEMENTS(ranks)]);
}
END_TEST

START_TEST(predicts_the_exchange_and_writes_the_same)
{
    write_inputs();
    const char *flags = "-m q -d d --normalize --sample -T 30 --tokens_per_shard 9 --format jsonl";
    g_auto(command_result) one = run_tutti("select in.jsonl one %s", flags);
    g_auto(command_result) many =
        run_tutti("select in.jsonl many %s --topology dgx-h100:nodes=2", flags);
    assert_contains(many.out, "predicted time of the exchange among 16 ranks on dgx-h100");
    g_autofree char *first = read_file("one/manifest.json");
    g_autofree char *second = read_file("many/manifest.json");
    ck_assert_str_eq(first, second);
    assert_contains(first, "\"domain\": \"b\"");
}
END_TEST

START_TEST(lists_many_domains_beside_the_manifest)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    for (int row = 0; row < 20002; row++)
        g_string_append_printf(rows, "{\"input_len\":2,\"d\":%d}\n", row / 2);
    write_file("in.jsonl", rows->str);
    g_auto(command_result) result =
        run_tutti("select in.jsonl out -d d -T 20002 --format jsonl --ranks 2 --backend tcp");
    assert_contains(result.out, "10001 of 20002 rows");
    g_autofree char *table = read_file("out/domains.tsv");
    ck_assert(g_str_has_suffix(table, "\n9999\t1\t2\t2\t4\n"));
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, takes_the_scripts_flags, 0, G_N_ELEMENTS(choices));
    tcase_add_loop_test(tests, refuses_with_a_reason, 0, G_N_ELEMENTS(refusals));
    tcase_add_loop_test(tests, writes_into_no_input, 0, G_N_ELEMENTS(misplaced));
    tcase_add_test(tests, lists_many_domains_beside_the_manifest);
    tcase_add_test(tests, agrees_with_the_original);
    tcase_add_test(tests, predicts_the_exchange_and_writes_the_same);
}
