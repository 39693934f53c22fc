/* Sees only the public headers and the shared library, as a user's program does. The expected draws
 * are those of hivemind's expert_uid.py under Python 3.11. */
#include <check.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tutti/select.h>
#include <tutti/tokenizer.h>
#include <tutti/uid.h>
#include <unistd.h>

typedef struct {
    const char *taken; /* each between spaces */
    char rounds[256];
} registry;

static bool look_up(const char *const *uids, size_t count, bool *taken, void *context)
{
    registry *self = context;
    for (size_t index = 0; index < count; index++) {
        char word[32];
        snprintf(word, sizeof word, " %s ", uids[index]);
        taken[index] = strstr(self->taken, word) != NULL;
        const size_t used = strlen(self->rounds);
        snprintf(self->rounds + used, sizeof self->rounds - used, "%s%c", uids[index],
                 index + 1 < count ? ' ' : ';');
    }
    return strcmp(self->taken, "unreachable") != 0;
}

START_TEST(checks_and_splits)
{
    tutti_error error;
    ck_assert_str_eq(tutti_version(), TUTTI_VERSION);
    ck_assert_int_eq(tutti_uid_check("a.01", &error), TUTTI_FAILED);
    ck_assert_str_eq(error.message, "'a.01' is not a uid: coordinate 1 has a leading zero");
    ck_assert_int_eq(tutti_uid_check("a\n.1", &error), TUTTI_OK);
    ck_assert(error.status == TUTTI_OK && error.message[0] == '\0');
    ck_assert_int_eq(tutti_uid_check_prefix("a.1.", NULL), TUTTI_OK);
    ck_assert_int_eq(tutti_uid_check_prefix("a.1", NULL), TUTTI_FAILED);

    const char *text = "ffn.24.18446744073709551616.";
    tutti_uid_parts parts;
    ck_assert_int_eq(tutti_uid_split(text, &parts, NULL), TUTTI_OK);
    ck_assert(parts.prefix_bytes == 7 && parts.coordinate == text + 7);
    ck_assert_uint_eq(parts.coordinate_bytes, 20);
    ck_assert_int_eq(tutti_uid_split("ffn.", &parts, NULL), TUTTI_FAILED);
}
END_TEST

START_TEST(asks_once_a_round)
{
    registry known = {" e.0 e.1 e.4 "};
    const tutti_uid_sample_options options = {"e.[0:8]", 4, &(uint64_t){5}, 0, look_up, &known};
    tutti_uids uids;
    ck_assert_int_eq(tutti_uid_sample(&options, &uids, NULL), TUTTI_OK);
    ck_assert_str_eq(known.rounds, "e.4 e.5 e.0 e.7;e.3 e.2;");
    const char *const expected[] = {"e.5", "e.7", "e.3", "e.2"};
    ck_assert(uids.count == 4 && !uids.grid_is_full);
    for (size_t index = 0; index < 4; index++)
        ck_assert_str_eq(uids.texts[index], expected[index]);
    tutti_uids_clear(&uids);
    ck_assert(uids.count == 0 && uids.texts == NULL);
}
END_TEST

START_TEST(returns_what_a_full_grid_has)
{
    const tutti_uid_sample_options options = {"a\nb.[0:3]", 4, .lookup = look_up,
                                              .context = &(registry){" a\nb.0 a\nb.2 "}};
    tutti_uids uids;
    tutti_error error;
    ck_assert_int_eq(tutti_uid_sample(&options, &uids, &error), TUTTI_FAILED);
    ck_assert_ptr_nonnull(strstr(error.message, "the grid is full: found only 1 of 4"));
    ck_assert(uids.count == 1 && uids.grid_is_full);
    ck_assert_str_eq(uids.texts[0], "a\nb.1");
    tutti_uids_clear(&uids);
}
END_TEST

START_TEST(draws_anew_without_a_seed)
{
    const tutti_uid_sample_options options = {"e.[0:1000000000000000000]", 1};
    tutti_uids first, second;
    ck_assert_int_eq(tutti_uid_sample(&options, &first, NULL), TUTTI_OK);
    ck_assert_int_eq(tutti_uid_sample(&options, &second, NULL), TUTTI_OK);
    ck_assert_str_ne(first.texts[0], second.texts[0]);
    tutti_uids_clear(&first);
    tutti_uids_clear(&second);
}
END_TEST

static void assert_no_uids(const tutti_uid_sample_options *options, tutti_status status,
                           const char *part)
{
    tutti_uids uids = {7};
    tutti_error error;
    ck_assert_int_eq(tutti_uid_sample(options, &uids, &error), status);
    ck_assert_msg(strstr(error.message, part) != NULL, "%s", error.message);
    ck_assert(uids.count == 0 && !uids.grid_is_full);
    tutti_uids_clear(&uids);
}

START_TEST(returns_errors)
{
    assert_no_uids(NULL, TUTTI_BAD_INPUT, "options is null");
    assert_no_uids(&(tutti_uid_sample_options){"a.b.[0:3]", 1}, TUTTI_BAD_INPUT, "not 'b'");
    assert_no_uids(&(tutti_uid_sample_options){NULL, SIZE_MAX}, TUTTI_BAD_INPUT, "limit");
    assert_no_uids(&(tutti_uid_sample_options){NULL, 1, .lookup = look_up,
                                               .context = &(registry){"unreachable"}},
                   TUTTI_FAILED, "lookup");
    ck_assert_int_eq(tutti_uid_check(NULL, NULL), TUTTI_BAD_INPUT);
    ck_assert_int_eq(tutti_uid_split("a.1", NULL, NULL), TUTTI_BAD_INPUT);
    ck_assert_int_eq(tutti_uid_sample(&(tutti_uid_sample_options){0}, NULL, NULL), TUTTI_BAD_INPUT);
}
END_TEST

START_TEST(cuts_a_long_message_between_characters)
{
    char pattern[2002] = "x";
    for (size_t at = 1; at + 1 < sizeof pattern; at += 2)
        memcpy(pattern + at, "é", sizeof "é");
    tutti_uids uids;
    tutti_error error;
    tutti_uid_sample(&(tutti_uid_sample_options){pattern}, &uids, &error);
    ck_assert_str_eq(error.message + TUTTI_ERROR_MESSAGE_BYTES - 4, "é");
}
END_TEST

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

START_TEST(selects_rows)
{
    char folder[] = "/tmp/tutti-api-XXXXXX";
    ck_assert(mkdtemp(folder) != NULL && chdir(folder) == 0);
    FILE *input = fopen("in.jsonl", "w");
    for (int row = 0; row < 10; row++)
        fprintf(input, "{\"input_len\":%d,\"q\":%d}\n", row + 1, row);
    fclose(input);

    tutti_select_options options = tutti_select_defaults();
    tutti_select_result result;
    tutti_error error;
    ck_assert_int_eq(tutti_select(&options, &result, &error), TUTTI_BAD_INPUT);
    options.inputs = (const char *[]){"in.jsonl", NULL};
    options.output = "out";
    options.metric_field = (const char *[]){"q", NULL};
    options.format = "jsonl";
    options.tokens = 20;
    options.tokens_per_shard = 0;
    ck_assert_int_eq(tutti_select(&options, NULL, NULL), TUTTI_BAD_INPUT);
    options.tokens_per_shard = 15;
    for (options.ranks = 1; options.ranks < 3; options.ranks++) {
        ck_assert_msg(tutti_select(&options, &result, &error) == TUTTI_OK, "%s", error.message);
        ck_assert(result.rows == 3 && result.tokens == 27 && result.input_tokens == 55);
        ck_assert(result.shards == 2 && result.kept_shards == (options.ranks == 1 ? 0 : 2));
    }
    ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}
END_TEST

static tutti_tokenizer *load_small_tokenizer(void)
{
    FILE *file = tmpfile();
    ck_assert_ptr_nonnull(file);
    fputs("{\"model\": {\"vocab\": {\"a\": 0, \"b\": 1, \"ab\": 2}, \"merges\": [\"a b\"]},"
          "\"post_processor\": {\"type\": \"BertProcessing\","
          "\"cls\": [\"[\", 3], \"sep\": [\"]\", 4]}}",
          file);
    fflush(file);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    tutti_tokenizer *tokenizer = NULL;
    ck_assert_int_eq(tutti_tokenizer_load(path, &tokenizer, NULL), TUTTI_OK);
    fclose(file);
    return tokenizer;
}

START_TEST(tokenises)
{
    tutti_tokenizer *tokenizer = load_small_tokenizer();
    uint32_t id = 0;
    ck_assert(tutti_tokenizer_find_token(tokenizer, "ab", &id, NULL) == TUTTI_OK && id == 2);
    ck_assert_int_eq(tutti_tokenizer_find_eos(tokenizer, &id, NULL), TUTTI_BAD_INPUT);
    ck_assert_uint_eq(tutti_tokenizer_id_count(tokenizer), 5);

    tutti_encoder *encoder = NULL;
    tutti_token_ids ids;
    ck_assert_int_eq(tutti_encoder_new(tokenizer, &encoder, NULL), TUTTI_OK);
    ck_assert_int_eq(tutti_encode(encoder, "bab", 3, NULL, &ids, NULL), TUTTI_OK);
    ck_assert(ids.count == 4 && memcmp(ids.ids, (uint32_t[]){3, 1, 2, 4}, 16) == 0);
    tutti_encode(encoder, "bab", 3, &(tutti_encode_options){1, true}, &ids, NULL);
    ck_assert(ids.count == 1 && ids.ids[0] == 1);
    ck_assert(tutti_encode(encoder, NULL, 0, NULL, &ids, NULL) == TUTTI_OK && ids.count == 2);
    ck_assert(tutti_encode(encoder, NULL, 1, NULL, &ids, NULL) == TUTTI_BAD_INPUT &&
              ids.count == 0);
    tutti_encoder_free(encoder);
    tutti_tokenizer_free(tokenizer);
    ck_assert(tutti_tokenizer_load(NULL, &tokenizer, NULL) == TUTTI_BAD_INPUT && tokenizer == NULL);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("api");
    tcase_set_timeout(tests, 240);
    tcase_add_test(tests, checks_and_splits);
    tcase_add_test(tests, asks_once_a_round);
    tcase_add_test(tests, returns_what_a_full_grid_has);
    tcase_add_test(tests, draws_anew_without_a_seed);
    tcase_add_test(tests, returns_errors);
    tcase_add_test(tests, selects_rows);
    tcase_add_test(tests, cuts_a_long_message_between_characters);
    tcase_add_test(tests, tokenises);
    Suite *suite = suite_create("test_api");
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
