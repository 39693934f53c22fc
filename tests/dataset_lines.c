/* JSON Lines as users save them: the clean file's rows, or a message with the line and the cause.
 */
#include "tests/dataset_support.h"

#define CLEAN "{\"a\":1,\"b\":\"x\"}\n{\"a\":2,\"b\":\"y\"}\n"

static const struct {
    const char *text, *rows;
} accepted[] = {
    {"\xef\xbb\xbf{\"a\":1,\"b\":\"x\"}\r\n\xef\xbb\xbf{\"a\":2,\"b\":\"y\"}\r\n", CLEAN},
    {"\n \n{ \"a\" : 1, \"b\" : \"x\" } \n\t\r\n\n  {\"b\":\"\\u0079\",\"\\u0061\":2}", CLEAN},
    {"{\"t\":\"2024-01-02\"}\n{\"t\":\"2024-01-02T03:04:05\"}\n"},
    {"{\"a\":9007199254740993}\n{\"a\":-9223372036854775808}\n"},
    {"{\"a\":18446744073709551615}\n{\"a\":0}\n"},
    {"{\"a\":NaN}\n{\"a\":-Infinity}\n{\"a\":0.1}\n{\"a\":1e+300}\n"},
    {"{\"a\":[null,null],\"b\":[],\"c\":null}\n{\"a\":[null],\"b\":null,\"c\":null}\n"},
    {"{\"a\":[null,[null,1]],\"b\":[null,{\"c\":true}]}\n"},
    {"{\"a\":1}\n{\"a\":2.5}\n", "{\"a\":1.0}\n{\"a\":2.5}\n"},
    {"{\"m\":{\"x\":1}}\n{\"m\":{\"y\":\"\\ud83d\\ude00\\u0000\"},\"k\":[1]}\n",
     "{\"m\":{\"x\":1,\"y\":null},\"k\":null}\n{\"m\":{\"x\":null,\"y\":"
     "\"\xf0\x9f\x98\x80\\u0000\"},\"k\":[1]}\n"},
};

START_TEST(keeps_every_value)
{
    for (size_t index = 0; index < G_N_ELEMENTS(accepted); index++) {
        write_file("in", accepted[index].text);
        g_autoptr(GError) error = NULL;
        g_autofree char *rows = rows_through("in", (tutti_shard_format)_i, &error);
        assert_no_error(error);
        ck_assert_str_eq(rows, accepted[index].rows != NULL ? accepted[index].rows
                                                            : accepted[index].text);
    }
}
END_TEST

static const struct {
    const char *text, *message;
} refused[] = {
    {"Export of May\n" CLEAN, "in: line 1: 'Export of May' is not a JSON object"},
    {CLEAN "\n[INFO] done\n", "in: line 4: '[INFO] done' is not"},
    {"[\n" CLEAN "]\n", "line 1: a JSON array"},
    {"\xff\xfe{", "UTF-16 at byte 2: it is cut short"},
    {"\xff\xfe\x01\xdc\x01\x01", "UTF-16 at byte 2"},
    {"{\n  \"a\": 1\n}\n", "line 1: the record is cut short, or spread over several lines"},
    {CLEAN "{\"a\":3,\"b\":\"cut", "line 3 ends inside its record"},
    {CLEAN "{\"a\":3}{\"a\":4}\n", "line 3, at '{\"a\":4}': more follows"},
    {CLEAN "{\"a\":3,\"b\":\"\",\"a\":4}\n", "line 3, at '\"a\":4}': a duplicate key"},
    {CLEAN "{\"a\":\"3\"}\n", "in: line 3: 'a' is a string, but was a number at in: line 1"},
    {"{\"m\":{\"k\":[1,[2]]}}\n", "'m.k[]' is a list, but was a number"},
    {"{\"a\":0.5}\n{\"a\":9007199254740993}\n",
     "line 2: 'a' is an integer that a double would round"},
    {"{\"a\":-1}\n{\"a\":9223372036854775808}\n", "line 2: 'a' is an integer of 2^63 or more"},
    {"{\"a\":18446744073709551616}\n", "line 1: 'a' is a number that 64 bits cannot hold"},
    {"{\"a\":1e999}\n", "64 bits cannot hold"},
    {"{\"a\":\"caf\xe9\"}\n", "not UTF-8"},
    {"{\"a\":\"\\ud83d!\"}\n", "half of a surrogate pair"},
    {"{'a':1}\n", "expected a key in double quotes"},
    {"BZh91AY", "bzip2"},
};

START_TEST(names_the_line_and_the_cause)
{
    for (size_t index = 0; index < G_N_ELEMENTS(refused); index++) {
        write_file("in", refused[index].text);
        g_autoptr(GError) error = NULL;
        ck_assert(!write_shards(&(sharding){"in", "out"}, &error));
        assert_error(error, TUTTI_ERROR_INPUT, refused[index].message);
        ck_assert(!g_file_test("out", G_FILE_TEST_EXISTS));
    }
}
END_TEST

START_TEST(copies_lines_that_no_schema_can_hold)
{
    const char *text = "{\"a\": 1e999}\n{\"a\": \"x\"}\n";
    write_file("in", text);
    g_autofree char *rows = rows_through("in", TUTTI_SHARDS_JSONL, NULL);
    ck_assert_pstr_eq(rows, text);
}
END_TEST

START_TEST(finds_what_comes_late_and_takes_long_lines)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int row = 0; row < 17000; row++)
        g_string_append(text, "{\"a\":1,\"b\":null}\n");
    g_autofree char *long_text = g_strnfill(3 << 20, 'x');
    g_autofree char *last = g_strdup_printf("{\"a\":0.5,\"b\":[true],\"c\":\"%s\"}\n", long_text);
    write_file("in", g_string_append(text, last)->str);
    g_autofree char *rows = rows_through("in", TUTTI_SHARDS_ARROW, NULL);
    ck_assert(g_str_has_prefix(rows, "{\"a\":1.0,\"b\":null,\"c\":null}\n"));
    ck_assert(g_str_has_suffix(rows, last));
    g_autofree char *domains = column_of("in", "c", TUTTI_COLUMN_DOMAIN, NULL);
    ck_assert(g_str_has_prefix(domains, "null null ") && g_str_has_suffix(domains, "xx\" "));
}
END_TEST

START_TEST(ranks_share_what_their_lines_held)
{
    g_autofree char *text = make_lines(40000, 1);
    g_autofree char *late = g_strconcat(text, "{\"n\":1,\"id\":0.5,\"m\":{\"l\":[true]}}\n", NULL);
    write_file("in", late);
    g_auto(command_result) result = run_tutti("select in out -n n -T 0 --ranks 3 --backend tcp");
    ck_assert_msg(result.status == 0, "%s", result.err);
    g_autofree char *rows = rows_through("out/0-1", TUTTI_SHARDS_JSONL, NULL);
    ck_assert(g_str_has_prefix(rows, "{\"id\":0.0,\"n\":0,\"text\":\"a\",\"m\":null}\n"));
    ck_assert(g_str_has_suffix(rows, "{\"id\":0.5,\"n\":1,\"text\":null,\"m\":{\"l\":[true]}}\n"));
}
END_TEST

/* Frames of one raw block each, from RFC 8878. */
static void write_zstd(const char *path, const char *text)
{
    g_autoptr(GString) frames = g_string_new(NULL);
    for (size_t left = strlen(text), size = 0; left > 0; left -= size, text += size) {
        size = MIN(left, 100000);
        const uint32_t block = GUINT32_TO_LE((uint32_t)size << 3 | 1);
        g_string_append_len(frames, "\x28\xb5\x2f\xfd\x00\x38", 6);
        g_string_append_len(frames, (const char *)&block, 3);
        g_string_append_len(frames, text, (gssize)size);
    }
    write_bytes(path, frames->str, frames->len);
}

START_TEST(unpacks_gzip_and_zstd)
{
    g_autofree char *text = make_lines(2500, 1000);
    write_file("plain", text);
    if (_i == 0)
        ck_assert(g_spawn_command_line_sync("sh -c 'gzip -1 <plain >in'", NULL, NULL, NULL, NULL));
    else
        write_zstd("in", text);
    g_autofree char *rows = rows_through("in", TUTTI_SHARDS_JSONL, NULL);
    ck_assert(g_strcmp0(rows, text) == 0);
    ck_assert(write_shards(&(sharding){"in", "a", .shards = 5, .step = 9, .threads = 3}, NULL));
    g_autofree char *ids = column_of("a/4-5", "id", TUTTI_COLUMN_LENGTH, NULL);
    ck_assert(g_str_has_suffix(ids, " 2484 2493 "));

    g_autoptr(GBytes) packed = read_bytes("in");
    write_bytes("in", g_bytes_get_data(packed, NULL), g_bytes_get_size(packed) - 3);
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(open_inputs("in", 1, &error));
    assert_error(error, TUTTI_ERROR_INPUT, "damaged or cut short");
}
END_TEST

START_TEST(reads_utf16)
{
    /* Surrogate pairs lie across the ends of the blocks that are read. */
    g_autoptr(GString) text = g_string_new("\xef\xbb\xbf");
    for (int row = 0; row < 1300; row++) {
        g_string_append_printf(text, "{\"id\":%d,\"t\":\"", row);
        for (int letter = 0; letter < 250; letter++)
            g_string_append(text, "\xf0\x9f\x98\x80");
        g_string_append(text, "\"}\n");
    }
    glong count = 0;
    g_autofree gunichar2 *units = g_utf8_to_utf16(text->str, -1, NULL, &count, NULL);
    for (glong index = 0; index < count; index++)
        units[index] = _i == 0 ? GUINT16_TO_LE(units[index]) : GUINT16_TO_BE(units[index]);
    write_file("in/README.txt", "\xff\xfehi");
    write_bytes("in/a.jsonl", units, (size_t)count * sizeof *units);
    g_autofree char *rows = rows_through("in", TUTTI_SHARDS_ARROW, NULL);
    ck_assert(g_strcmp0(rows, text->str + 3) == 0);
    ck_assert(write_shards(&(sharding){"in", "a", .shards = 2, .step = 1299, .threads = 2}, NULL));
    g_autofree char *ids = column_of("a/1-2", "id", TUTTI_COLUMN_LENGTH, NULL);
    ck_assert_pstr_eq(ids, "1299 ");
}
END_TEST

START_TEST(keeps_the_rows_of_lines_with_many_different_keys)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int row = 0; row < 2500; row++) {
        g_string_append_printf(text, "{\"id\":%d,\"m\":{\"k%d\":true}}\n", row, row % 500);
        g_string_append_printf(expected, "%d ", row);
    }
    write_file("in", text->str);
    ck_assert(write_shards(&(sharding){"in", "out"}, NULL));
    g_autofree char *ids = column_of("out/0-1", "id", TUTTI_COLUMN_LENGTH, NULL);
    ck_assert(g_strcmp0(ids, expected->str) == 0);
}
END_TEST

static bool jansson_takes(const char *line)
{
    g_autoptr(json_t) value =
        json_loads(line, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    return json_is_object(value);
}

START_TEST(agrees_with_jansson_on_mutated_lines)
{
    static const char letters[] = "{}[]\",:\\u019.-+e tfn\t\xc3\xa9\x01";
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    int taken = 0;
    for (int trial = 0; trial < 1500; trial++) {
        char line[] = "{\"s\":-12.5,\"t\":\"a\\n\\u00e9\xc3\xa9\\ud83d\\ude00\",\"f\":[1e2,{\"n\":"
                      "null},true]}";
        for (int edits = g_rand_int_range(random, 1, 3); edits > 0; edits--)
            line[g_rand_int_range(random, 0, sizeof line - 1)] =
                letters[g_rand_int_range(random, 0, sizeof letters - 1)];
        g_autofree char *text = g_strdup_printf("{\"s\":0}\n%s\n", line);
        unlink("in");
        write_bytes("in", text, strlen(text));
        g_autoptr(GError) error = NULL;
        g_autofree char *values = column_of("in", "s", TUTTI_COLUMN_DOMAIN, &error);
        const bool is_json = values != NULL || strstr(error->message, "a domain must be") != NULL;
        ck_assert_msg(is_json == jansson_takes(line), "%s", line);
        taken += is_json;
    }
    ck_assert_int_gt(taken, 100);
}
END_TEST

START_TEST(rounds_scores_as_strtod_does)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int row = 0; row < 2000; row++) {
        g_autofree char *number = g_strdup_printf(row % 3 == 0 ? "%.*e" : "%.*f", row % 19 + 1,
                                                  g_rand_double_range(random, -300, 300));
        g_string_append_printf(text, "{\"s\":%s}\n", number);
        g_string_append_printf(expected, "%.9g ", (float)strtod(number, NULL));
    }
    write_file("in", text->str);
    g_autofree char *scores = column_of("in", "s", TUTTI_COLUMN_SCORE, NULL);
    ck_assert(g_strcmp0(scores, expected->str) == 0);
}
END_TEST

void add_line_tests(TCase *tests)
{
    tcase_add_loop_test(tests, keeps_every_value, TUTTI_SHARDS_ARROW, TUTTI_SHARDS_JSONL);
    tcase_add_test(tests, names_the_line_and_the_cause);
    tcase_add_test(tests, copies_lines_that_no_schema_can_hold);
    tcase_add_test(tests, finds_what_comes_late_and_takes_long_lines);
    tcase_add_test(tests, ranks_share_what_their_lines_held);
    tcase_add_loop_test(tests, unpacks_gzip_and_zstd, 0, 2);
    tcase_add_loop_test(tests, reads_utf16, 0, 2);
    tcase_add_test(tests, keeps_the_rows_of_lines_with_many_different_keys);
    tcase_add_test(tests, agrees_with_jansson_on_mutated_lines);
    tcase_add_test(tests, rounds_scores_as_strtod_does);
}
