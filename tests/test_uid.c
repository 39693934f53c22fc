#include "base/random.h"
#include "ref/uid/draw.h"
#include "tests/programs.h"

/* The grammar of a uid, stated apart from the code. */
static bool is_valid_uid(const char *text)
{
    return g_regex_match_simple("\\A[^.]+(\\.(0|[1-9][0-9]*))+\\z", text, 0, 0);
}

static char *uid_at(const tutti_uid_pattern *pattern, uint64_t index)
{
    GString *text = g_string_new(NULL);
    tutti_uid_pattern_append(pattern, index, text);
    return g_string_free(text, false);
}

static void assert_uid_at(const tutti_uid_pattern *pattern, uint64_t index, const char *expected)
{
    g_autofree char *uid = uid_at(pattern, index);
    uint64_t found = 0;
    ck_assert_str_eq(uid, expected);
    ck_assert(tutti_uid_pattern_index(pattern, expected, &found));
    ck_assert_uint_eq(found, index);
}

static const struct {
    const char *text;
    uint64_t size;
    const char *second, *last;
} grids[] = {
    {"ffn.[0:32].[0:256]", 8192, "ffn.0.1", "ffn.31.255"},
    {"m.3.[10:20].[ 5 : 6 ]", 10, "m.3.11.5", "m.3.19.5"},
    {"[0:3].18446744073709551616", 3, "1.18446744073709551616", "2.18446744073709551616"},
    {"专 家.[0:4294967296].[0:2147483648]", TUTTI_UID_GRID_MAX, "专 家.0.1",
     "专 家.4294967295.2147483647"},
    {NULL, TUTTI_UID_GRID_MAX, "expert.1", "expert.9223372036854775807"},
};

START_TEST(numbers_the_grid)
{
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse(grids[_i].text, NULL);
    ck_assert_uint_eq(pattern->size, grids[_i].size);
    ck_assert_uint_eq(pattern->bytes_max, strlen(grids[_i].last));
    assert_uid_at(pattern, 1, grids[_i].second);
    assert_uid_at(pattern, pattern->size - 1, grids[_i].last);
}
END_TEST

START_TEST(knows_what_is_outside_the_grid)
{
    const char *const outside[] = {"",      "e.1",   "e.2.7.0", "f.2.7", "e.1.7",
                                   "e.5.7", "e.2.8", "e.02.7",  "e.2.7."};
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse("e.[2:5].7", NULL);
    uint64_t found = 0;
    for (size_t index = 0; index < G_N_ELEMENTS(outside); index++)
        ck_assert_msg(!tutti_uid_pattern_index(pattern, outside[index], &found), "%s",
                      outside[index]);
}
END_TEST

static const struct {
    const char *text, *cause;
} bad_patterns[] = {
    {"", "a name and coordinates"},
    {"ffn", "a name and coordinates"},
    {".[0:3]", "a name before"},
    {"a.b.[0:3]", "not 'b'"},
    {"a.01", "no leading zero"},
    {"a.[0:3].", "not ''"},
    {"e.[-3:0]", "not '[-3:0]'"},
    {"e.[", "not '['"},
    {"e.[]", "not '[]'"},
    {"e.[3:3]", "is empty"},
    {"e.[0:4294967296].[0:2147483649]", "limit of 2^63"},
    {"a\n.1", "one line"},
};

START_TEST(refuses_bad_patterns)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(tutti_uid_pattern_parse(bad_patterns[_i].text, &error));
    assert_error(error, TUTTI_ERROR_INPUT, bad_patterns[_i].cause);
}
END_TEST

START_TEST(mutated_patterns_give_only_valid_uids)
{
    static const char letters[] = "[]:.0019-+ a";
    tutti_random random = {5};
    int accepted = 0;
    for (int trial = 0; trial < 10000; trial++) {
        char text[] = "ff.10.[0:32].[7:256]";
        for (int edit = 0; edit <= trial % 3; edit++)
            text[tutti_random_below(&random, sizeof text - 1)] =
                letters[tutti_random_below(&random, sizeof letters)];
        g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse(text, NULL);
        if (pattern == NULL)
            continue;
        const uint64_t index = tutti_random_below(&random, pattern->size);
        g_autofree char *uid = uid_at(pattern, index);
        ck_assert_msg(is_valid_uid(uid), "%s gave %s", text, uid);
        assert_uid_at(pattern, index, uid);
        accepted++;
    }
    ck_assert_int_gt(accepted, 100);
}
END_TEST

/* A pattern is taken exactly if the original drew valid uids from it, and then holds them all. */
static void check_generated(const json_t *vector)
{
    const char *text = json_string_value(json_object_get(vector, "pattern"));
    const json_t *uids = json_object_get(vector, "uids");
    bool is_sound = json_is_array(uids);
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse(text, NULL);
    for (size_t index = 0; index < json_array_size(uids); index++) {
        const char *uid = json_string_value(json_array_get(uids, index));
        uint64_t found = 0;
        is_sound &= is_valid_uid(uid);
        ck_assert(pattern == NULL || tutti_uid_pattern_index(pattern, uid, &found));
    }
    ck_assert_msg((pattern != NULL) == is_sound, "%s", text);
}

START_TEST(agrees_with_the_original)
{
    g_autofree char *path = shared_path("originals/vectors/uid.json");
    if (path == NULL)
        return;
    g_autoptr(json_t) vectors = json_load_file(path, 0, NULL);
    const json_t *generated = json_object_get(vectors, "generate");
    const json_t *texts = json_object_get(vectors, "texts");
    ck_assert(json_array_size(generated) > 0 && json_array_size(texts) > 0);
    for (size_t index = 0; index < json_array_size(generated); index++)
        check_generated(json_array_get(generated, index));

    /* A uid is also the pattern of itself alone. */
    for (size_t index = 0; index < json_array_size(texts); index++) {
        const json_t *vector = json_array_get(texts, index);
        const char *text = json_string_value(json_object_get(vector, "text"));
        g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse(text, NULL);
        if (strpbrk(text, "[\n") == NULL)
            ck_assert_msg((pattern != NULL) == json_is_true(json_object_get(vector, "valid_uid")),
                          "%s", text);
    }
}
END_TEST

/* All ranks' uids, in order of rank. */
static GStrv draw(const tutti_uid_pattern *pattern, uint64_t per_rank, uint64_t seed,
                  uint32_t ranks)
{
    g_autoptr(GPtrArray) programs = tutti_programs_new();
    for (uint32_t rank = 0; rank < ranks; rank++)
        g_ptr_array_add(programs, tutti_uid_draw_new(pattern, per_rank, seed, ranks, rank));
    programs_run(programs);

    GStrv uids = g_new0(char *, ranks *per_rank + 1);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        g_autoptr(GBytes) output = tutti_uid_draw_output(g_ptr_array_index(programs, rank));
        g_autofree char *text = g_strndup(g_bytes_get_data(output, NULL), g_bytes_get_size(output));
        g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
        ck_assert_uint_eq(g_strv_length(lines), per_rank + (per_rank > 0));
        for (uint64_t index = 0; index < per_rank; index++)
            uids[rank * per_rank + index] = g_strdup(lines[index]);
    }
    return uids;
}

static const struct {
    const char *text;
    uint64_t per_rank;
    uint32_t ranks;
} requests[] = {
    {"a.1.2", 1, 1},
    {"e.[0:8]", 0, 3},
    {"e.[0:33]", 1, 33},
    {"e.[0:7].[3:8]", 5, 7},
    {"e.[0:100]", 33, 3},
    {"ffn.[0:32].[0:256]", 16, 12},
    {"ffn.[0:32].[0:256]", 1024, 8},
    {"e.[0:4294967296].[0:2147483648]", 50, 5},
};

START_TEST(draws_disjoint_uids)
{
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse(requests[_i].text, NULL);
    for (uint64_t seed = 0; seed < 3; seed++) {
        g_auto(GStrv) uids = draw(pattern, requests[_i].per_rank, seed, requests[_i].ranks);
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        uint64_t index = 0;
        for (char **uid = uids; *uid != NULL; uid++)
            if (!tutti_uid_pattern_index(pattern, *uid, &index) || !g_hash_table_add(seen, *uid))
                ck_abort_msg("%s is drawn twice, or is outside the grid", *uid);
    }
}
END_TEST

START_TEST(the_default_counts_up)
{
    const char *const expected[] = {"expert.0", "expert.1", "expert.2", "expert.3",
                                    "expert.4", "expert.5", NULL};
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse(NULL, NULL);
    g_auto(GStrv) uids = draw(pattern, 2, 9, 3);
    ck_assert(g_strv_equal((const char *const *)uids, expected));
}
END_TEST

START_TEST(rank_0_wins_every_clash)
{
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse("e.[0:40]", NULL);
    g_auto(GStrv) alone = draw(pattern, 10, 1, 1);
    g_auto(GStrv) crowded = draw(pattern, 10, 1, 4);
    for (int index = 0; index < 10; index++)
        ck_assert_str_eq(alone[index], crowded[index]);
}
END_TEST

/* The last rank mostly loses its first draw, so this covers the second. */
START_TEST(every_uid_is_as_likely)
{
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse("e.[0:5]", NULL);
    int hits[4][5] = {0};
    for (uint64_t seed = 0; seed < 1000; seed++) {
        g_auto(GStrv) uids = draw(pattern, 1, seed, 4);
        for (int rank = 0; rank < 4; rank++)
            hits[rank][uids[rank][2] - '0']++;
    }
    /* 200 are expected, with a standard deviation of 12.6. */
    for (int cell = 0; cell < 4 * 5; cell++)
        ck_assert_int_lt(ABS(hits[cell / 5][cell % 5] - 200), 55);
}
END_TEST

START_TEST(refuses_what_cannot_fit)
{
    g_autoptr(tutti_uid_pattern) small = tutti_uid_pattern_parse("e.[0:8]", NULL);
    g_autoptr(tutti_uid_pattern) endless = tutti_uid_pattern_parse(NULL, NULL);
    g_autoptr(GError) error = NULL;
    ck_assert(tutti_uid_draw_check(small, 2, 4, NULL));
    ck_assert(!tutti_uid_draw_check(small, 3, 3, &error));
    assert_error(error, TUTTI_ERROR_INPUT, "from 'e.[0:8]', which has 8");
    g_clear_error(&error);
    ck_assert(!tutti_uid_draw_check(endless, UINT64_C(1) << 63, 2, &error));
    assert_error(error, TUTTI_ERROR_INPUT, "limit of 4294967296");
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, numbers_the_grid, 0, G_N_ELEMENTS(grids));
    tcase_add_test(tests, knows_what_is_outside_the_grid);
    tcase_add_loop_test(tests, refuses_bad_patterns, 0, G_N_ELEMENTS(bad_patterns));
    tcase_add_test(tests, mutated_patterns_give_only_valid_uids);
    tcase_add_test(tests, agrees_with_the_original);
    tcase_add_loop_test(tests, draws_disjoint_uids, 0, G_N_ELEMENTS(requests));
    tcase_add_test(tests, the_default_counts_up);
    tcase_add_test(tests, rank_0_wins_every_clash);
    tcase_add_test(tests, every_uid_is_as_likely);
    tcase_add_test(tests, refuses_what_cannot_fit);
}
