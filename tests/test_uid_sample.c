/* The grammar, the generator, and `tutti uid check` and `sample`. Expected draws are those of
 * hivemind's expert_uid.py under Python 3.11. */
#include "base/twister.h"
#include "ref/uid/grammar.h"
#include "run/sample.h"
#include "tests/support.h"

#include <sys/wait.h>

static json_t *load_vectors(const char *name)
{
    g_autofree char *relative = g_build_filename("originals", "vectors", name, NULL);
    g_autofree char *path = shared_path(relative);
    json_t *vectors = path != NULL ? json_load_file(path, 0, NULL) : NULL;
    ck_assert(path == NULL || vectors != NULL);
    return vectors;
}

static uint64_t number_at(const json_t *vector, const char *key, size_t index)
{
    const json_t *value = json_object_get(vector, key);
    value = json_is_array(value) ? json_array_get(value, index) : value;
    ck_assert(json_is_integer(value));
    return (uint64_t)json_integer_value(value);
}

static uint32_t output_at(tutti_twister twister, uint32_t index)
{
    while (index-- > 0)
        tutti_twister_next(&twister);
    return tutti_twister_next(&twister);
}

START_TEST(twists_as_others_do)
{
    tutti_twister twister;
    /* The C++ standard gives this value for std::mt19937. */
    tutti_twister_seed_word(&twister, 5489);
    ck_assert_uint_eq(output_at(twister, 9999), 4123659995);
    tutti_twister_seed_python(&twister, (UINT64_C(1) << 40) + 3);
    ck_assert_uint_eq(output_at(twister, 0), 943978446);
    ck_assert_uint_eq(output_at(twister, 1999), 1104738298);
}
END_TEST

START_TEST(twists_as_the_vectors_say)
{
    g_autoptr(json_t) vectors = load_vectors("random.json");
    for (size_t index = 0; vectors != NULL && index < 5; index++) {
        tutti_twister twister;
        const json_t *vector = json_array_get(json_object_get(vectors, "mt19937"), index);
        tutti_twister_seed_word(&twister, (uint32_t)number_at(vector, "seed", 0));
        ck_assert_uint_eq(output_at(twister, 699), number_at(vector, "raw_at_699", 0));

        vector = json_array_get(json_object_get(vectors, "python_random"), index);
        tutti_twister_seed_python(&twister, number_at(vector, "seed", 0));
        for (uint32_t draw = 0; draw < 8; draw++)
            ck_assert_uint_eq(output_at(twister, draw), number_at(vector, "raw", draw));
        for (size_t draw = 0; draw < 16; draw++)
            ck_assert_uint_eq(tutti_twister_below(&twister, number_at(vector, "bounds", draw)),
                              number_at(vector, "values", draw));
    }
}
END_TEST

START_TEST(mutated_texts_follow_the_grammar)
{
    static const char letters[] = "...0019-_ a\n";
    g_autoptr(GRegex) uid = g_regex_new("\\A[^.]+(\\.(0|[1-9][0-9]*))+\\z", 0, 0, NULL);
    g_autoptr(GRegex) prefix = g_regex_new("\\A[^.]+(\\.(0|[1-9][0-9]*))*\\.\\z", 0, 0, NULL);
    tutti_random random = {3};
    for (int trial = 0; trial < 10000; trial++) {
        char text[] = "f.10.0.27";
        for (int edit = 0; edit <= trial % 4; edit++)
            text[tutti_random_below(&random, sizeof text - 1)] =
                letters[tutti_random_below(&random, sizeof letters)];
        if (tutti_uid_check_text(text, NULL) != g_regex_match(uid, text, 0, NULL) ||
            tutti_uid_check_prefix_text(text, NULL) != g_regex_match(prefix, text, 0, NULL))
            ck_abort_msg("'%s'", text);
    }
}
END_TEST

static void check_text(const json_t *vector)
{
    const char *text = json_string_value(json_object_get(vector, "text"));
    const bool is_uid = json_is_true(json_object_get(vector, "valid_uid"));
    const bool is_prefix = json_is_true(json_object_get(vector, "valid_prefix"));
    ck_assert_msg(tutti_uid_check_text(text, NULL) == is_uid, "%s", text);
    ck_assert_msg(tutti_uid_check_prefix_text(text, NULL) == is_prefix, "%s", text);

    /* The original splits some invalid texts too. */
    const json_t *split = json_object_get(vector, "split");
    tutti_uid_cut cut;
    const bool is_cut = tutti_uid_cut_text(text, &cut, NULL);
    ck_assert_msg(is_cut == ((is_uid || is_prefix) && json_is_array(split)), "%s", text);
    if (!is_cut)
        return;
    g_autoptr(json_t) parts = json_pack("[s%, s%]", text, cut.prefix_bytes, text + cut.prefix_bytes,
                                        cut.coordinate_bytes);
    ck_assert_msg(json_equal(parts, split), "%s", text);
}

static GString *lines_of(const json_t *texts, bool *are_uids)
{
    GString *lines = g_string_new(NULL);
    for (size_t index = 0; index < json_array_size(texts); index++) {
        const char *text = json_string_value(json_array_get(texts, index));
        *are_uids &= tutti_uid_check_text(text, NULL);
        g_string_append_printf(lines, "%s\n", text);
    }
    return lines;
}

static void check_draw(const json_t *vector)
{
    const json_t *uids = json_object_get(vector, "uids");
    bool is_sound = json_is_array(uids);
    g_autoptr(GString) taken = lines_of(json_object_get(vector, "taken"), &is_sound);
    g_autoptr(GString) expected = lines_of(uids, &is_sound);
    write_file("taken", taken->str);
    const char *pattern = json_string_value(json_object_get(vector, "pattern"));
    g_autofree char *operand = pattern != NULL ? g_shell_quote(pattern) : g_strdup("");
    const uint64_t count = number_at(vector, "num_experts", 0);
    g_auto(command_result) result = run_tutti(
        "uid sample %s -n %d --seed %d --attempts %d --taken taken", operand, (int)count,
        (int)number_at(vector, "seed", 0), (int)number_at(vector, "attempts_per_expert", 0));
    ck_assert_str_eq(result.out, is_sound ? expected->str : "");
    ck_assert_int_eq(result.status, is_sound ? json_array_size(uids) < count : TUTTI_ERROR_INPUT);
}

START_TEST(agrees_with_the_vectors)
{
    g_autoptr(json_t) vectors = load_vectors("uid.json");
    const json_t *texts = json_object_get(vectors, "texts");
    const json_t *draws = json_object_get(vectors, "generate");
    ck_assert(vectors == NULL || (json_array_size(texts) > 0 && json_array_size(draws) > 0));
    for (size_t index = 0; index < json_array_size(texts); index++)
        check_text(json_array_get(texts, index));
    for (size_t index = 0; index < json_array_size(draws); index++)
        check_draw(json_array_get(draws, index));
}
END_TEST

#define FULL_BUT_ONE "e.0\ne.1\ne.2\ne.3\ne.4\ne.5\ne.7\n"

static const struct {
    const char *arguments, *input;
    int status;
    const char *out, *err;
} commands[] = {
    {"sample ffn.[0:32].[0:256] -n 3 --seed 0", "", 0, "ffn.24.215\nffn.2.132\nffn.31.207\n"},
    {"sample e.[0:4_294_967_296] -n2 --seed 4294967296", "", 0, "e.485306839\ne.71624475\n"},
    {"sample e.[5:1000000000000000000].7 -n 2 --seed 18446744073709551615", "", 0,
     "e.286822116598636163.7\ne.713371602343782981.7\n"},
    {"sample e.[0:18446744073709551615].[0:10].[0:4294967297] --seed 12345678901234 --taken -",
     "e.10322521461556321409.2.3544851618", 0, "e.7472959668128801026.7.4168684340\n"},
    {"sample 'a b.[0:1].[0:4]' -n 4294967296 --seed 3", "", 1,
     "a b.0.1\na b.0.3\na b.0.0\na b.0.2\n", "the grid is full: found only 4 of 4294967296"},
    {"sample -n 3 --taken -",
     "\xef\xbb\xbf"
     "expert.0\r\n\r\n  expert.2 \rother.1",
     0, "expert.1\nexpert.3\nexpert.4\n"},
    {"sample e.[0:8] --seed 5 --attempts 2 --taken -", FULL_BUT_ONE, 1, "", "gave up"},
    {"sample e.[0:8] -n 2 --taken -", FULL_BUT_ONE, 1, "e.6\n", "the grid is full"},
    {"sample -n 0", "", 0, ""},
    {"sample --taken -", "e.1\r\ne.2,host\r\n", 2, "", "standard input:2: 'e.2,host' is not a uid"},
    {"sample --taken missing", "", 2, "", "missing: No such file"},
    {"sample 'a\nb.[0:2]'", "", 2, "", "use --json"},
    {"sample e.[0:1__0]", "", 2, "", "expected a range"},
    {"sample e.[0:18446744073709551616]", "", 2, "", "2^64 - 1"},
    {"sample --attempts 0", "", 2, "", "below the limit"},
    {"check a.1 'a\n.18446744073709551616'", "", 0, ""},
    {"check a.1 'a.1\n'", "", 1, "", "'a.1\\x0a' is not a uid: coordinate 1 may have only"},
    {"check ''", "", 1, "", "does not start with a name"},
    {"check --prefix a. a.0.", "", 0, ""},
    {"check --prefix a.0", "", 1, "", "does not end with a dot"},
    {"check --split", "a.1.2\r\nb..3\nc d.0", 1, "a.1.\t2\nc d.\t0\n", "line 2: 'b..3'"},
    {"check --split --prefix a.5. a.", "", 1, "a.\t5\n", "'a.' has no coordinate"},
    {"check", "\n", 2, "", "expected a TEXT"},
    {"smaple", "", 2, "", "sample"},
};

START_TEST(the_commands_print_and_exit)
{
    write_file("input", commands[_i].input);
    g_autofree char *tutti = g_shell_quote(TUTTI_COMMAND);
    g_autofree char *line =
        g_strdup_printf("set -f; %s uid %s <input", tutti, commands[_i].arguments);
    g_auto(command_result) result = {0};
    ck_assert(g_spawn_sync(NULL, (char *[]){"/bin/sh", "-c", line, NULL}, NULL, 0, NULL, NULL,
                           &result.out, &result.err, &result.status, NULL));
    ck_assert_msg(WIFEXITED(result.status) && WEXITSTATUS(result.status) == commands[_i].status,
                  "%s", result.err);
    ck_assert_str_eq(result.out, commands[_i].out);
    if (commands[_i].err == NULL)
        ck_assert_str_eq(result.err, "");
    else
        assert_contains(result.err, commands[_i].err);
}
END_TEST

START_TEST(an_unseeded_draw_names_its_seed)
{
    const char *command = "uid sample 'a\n\".[0:1000000000000000000]' -n 2";
    g_autoptr(json_t) first = run_tutti_json("%s", command);
    g_autoptr(json_t) second = run_tutti_json("%s", command);
    g_autoptr(json_t) again =
        run_tutti_json("%s --seed %s", command, json_string_value(json_object_get(first, "seed")));
    ck_assert(!json_equal(json_object_get(first, "uids"), json_object_get(second, "uids")));
    ck_assert(json_equal(first, again));
}
END_TEST

/* All are taken but every `step`th. */
typedef struct {
    uint64_t step, rounds;
    GHashTable *asked;
} sieve;

static bool sift(const tutti_uid_round *round, void *context, G_GNUC_UNUSED GError **error)
{
    sieve *self = context;
    self->rounds++;
    for (uint64_t index = 0; index < round->candidates.count; index++) {
        const uint64_t uid = round->candidates.places[index];
        round->taken[index] = (uid + 1) % self->step != 0;
        if (!g_hash_table_add(self->asked, GSIZE_TO_POINTER(uid)))
            ck_abort_msg("a uid is looked up twice");
    }
    return true;
}

/* Returns the rounds. */
static uint64_t check_finds_the_free(const char *text, uint64_t step, uint64_t count, uint64_t seed)
{
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse(text, NULL);
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    sieve lookup = {step, 0, asked};
    g_autoptr(tutti_uid_sampler) sampler =
        tutti_sample(&(tutti_uid_request){pattern, count, seed}, 0, sift, &lookup, NULL);
    const tutti_uid_places found = tutti_uid_sampler_found(sampler);
    ck_assert_uint_eq(found.count, MIN(count, pattern->size / step));
    ck_assert(tutti_uid_sampler_is_full(sampler) == (count > pattern->size / step));
    for (uint64_t index = 0; index < found.count; index++)
        ck_assert((found.places[index] + 1) % step == 0 &&
                  g_hash_table_remove(asked, GSIZE_TO_POINTER(found.places[index])));
    return lookup.rounds;
}

START_TEST(finds_a_uid_whenever_one_is_free)
{
    tutti_random random = {1};
    for (uint64_t seed = 0; seed < 300; seed++) {
        g_autofree char *text =
            g_strdup_printf("e.[0:%d].[3:%d]", 1 + (int)(seed % 17), 4 + (int)(seed % 23));
        const uint64_t step = 1 + tutti_random_below(&random, 100);
        check_finds_the_free(text, step, 1 + tutti_random_below(&random, 6), seed);
    }
    ck_assert_uint_lt(check_finds_the_free("e.[0:100000]", 100000, 2, 0), 50);
    ck_assert_uint_lt(check_finds_the_free(NULL, 50000, 1, 0), 50);
    ck_assert_uint_lt(check_finds_the_free("e.[0:1000000000000000000]", 1000, 3, 0), 50);
}
END_TEST

START_TEST(taken_uids_may_have_the_columns_of_a_listing)
{
    write_file("taken", "e.0\t17\thost.a:1\nf.1\t18\ne.2\t19\n");
    g_auto(command_result) result = run_tutti("uid sample 'e.[0:3]' -n 2 --taken taken");
    assert_status(result, 1);
    ck_assert_str_eq(result.out, "e.1\n");
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, taken_uids_may_have_the_columns_of_a_listing);
    tcase_add_test(tests, twists_as_others_do);
    tcase_add_test(tests, twists_as_the_vectors_say);
    tcase_add_test(tests, mutated_texts_follow_the_grammar);
    tcase_add_test(tests, agrees_with_the_vectors);
    tcase_add_loop_test(tests, the_commands_print_and_exit, 0, G_N_ELEMENTS(commands));
    tcase_add_test(tests, an_unseeded_draw_names_its_seed);
    tcase_add_test(tests, finds_a_uid_whenever_one_is_free);
}
