/* What a selection is made of: numpy's sums and draws, domains, and the files of numbers. */
#include "base/random.h"
#include "formats/npy.h"
#include "ref/shard/gumbel.h"
#include "ref/shard/selector.h"
#include "tests/programs.h"

#include <math.h>

static json_t *load_vectors(void)
{
    g_autofree char *path = shared_path("originals/vectors/random.json");
    return path != NULL ? json_load_file(path, 0, NULL) : NULL;
}

START_TEST(draws_are_numpys_from_any_row)
{
    g_autoptr(json_t) vectors = load_vectors();
    const json_t *cases = json_object_get(vectors, "mt19937");
    for (size_t index = 0; index < json_array_size(cases); index++) {
        const json_t *vector = json_array_get(cases, index);
        const json_t *expected = json_object_get(vector, "gumbel");
        for (size_t row = 0; row < json_array_size(expected); row++) {
            tutti_twister twister;
            tutti_twister_seed_word(&twister, json_integer_value(json_object_get(vector, "seed")));
            double draws[TUTTI_GUMBEL_BATCH];
            tutti_gumbel_skip(&twister, row / 2);
            tutti_gumbel_draw(&twister, row - row / 2 + 1, draws);
            ck_assert_double_eq(draws[row - row / 2],
                                json_real_value(json_array_get(expected, row)));
        }
    }
}
END_TEST

START_TEST(draws_follow_libm_after_a_long_skip)
{
    tutti_twister skipping;
    tutti_twister_seed_word(&skipping, 7);
    tutti_twister plain = skipping;
    uint32_t unequal = 0;
    for (uint32_t rows = 0; rows < 1000; rows += 13) {
        tutti_gumbel_skip(&skipping, rows);
        for (uint32_t word = 0; word < 2 * rows; word++)
            tutti_twister_next(&plain);
        double draws[TUTTI_GUMBEL_BATCH];
        tutti_gumbel_draw(&skipping, TUTTI_GUMBEL_BATCH, draws);
        for (uint32_t index = 0; index < TUTTI_GUMBEL_BATCH; index++) {
            const double high = tutti_twister_next(&plain) >> 5;
            const double unit = (high * 0x1p26 + (tutti_twister_next(&plain) >> 6)) / 0x1p53;
            const double expected = -log(-log(1 - unit));
            unequal += draws[index] != expected;
            if (fabs(draws[index] - expected) > 0x1p-51 * MAX(fabs(expected), 1))
                ck_abort_msg("%a in place of %a", draws[index], expected);
        }
    }
    ck_assert_uint_lt(unequal, 77 * TUTTI_GUMBEL_BATCH / 100);
}
END_TEST

static void vector_terms(const void *first_row, uint64_t index, uint64_t count, double *terms)
{
    for (uint64_t done = 0; done < count; done++) {
        const uint32_t row = (uint32_t)(*(const uint64_t *)first_row + index + done);
        terms[done] = (double)(row * 2654435761U >> 8) / 0x1p20 - 3;
    }
}

static double sum_on(tutti_sum sum)
{
    g_autofree double *pieces = g_new0(double, sum.ranks *tutti_sum_pieces(&sum));
    for (uint32_t rank = 0; rank < sum.ranks; rank++) {
        uint64_t first = 0;
        tutti_rows_part(sum.total_rows, sum.ranks, rank, &first, &(uint64_t){0});
        tutti_sum_contribute(&sum, rank, vector_terms, &first,
                             pieces + rank * tutti_sum_pieces(&sum));
    }
    return tutti_sum_join(&sum, pieces);
}

static uint32_t bits_named(const json_t *vector, const char *name)
{
    return (uint32_t)g_ascii_strtoull(json_string_value(json_object_get(vector, name)), NULL, 16);
}

static tutti_moments moments_of(tutti_score_type type, tutti_row_score *scores, uint64_t rows,
                                uint32_t ranks)
{
    g_autofree uint32_t *tokens = g_new0(uint32_t, rows);
    const tutti_shard_rules rules = {{1, 1}, {type, true}, rows};
    g_autoptr(GPtrArray) programs = tutti_programs_new();
    for (uint32_t rank = 0; rank < ranks; rank++) {
        tutti_shard_part part = {.tokens = tokens};
        tutti_rows_part(rows, ranks, rank, &part.first_row, &part.row_count);
        part.scores = scores + part.first_row;
        g_ptr_array_add(programs, tutti_shard_program_new(&rules, &part, ranks, rank));
    }
    programs_run(programs);
    return ((const tutti_selector *)programs->pdata[ranks - 1])->moments;
}

static void assert_moments(const json_t *vector, uint64_t rows)
{
    g_autofree double *values = g_new(double, rows);
    vector_terms(&(uint64_t){0}, 0, rows, values);
    const tutti_moments found =
        moments_of(TUTTI_SCORES_FLOAT32, (tutti_row_score *)values, rows, 3);
    ck_assert_uint_eq(tutti_float_bits((float)found.mean), bits_named(vector, "mean"));
    ck_assert_uint_eq(tutti_float_bits((float)found.deviation), bits_named(vector, "std"));
}

/* By numpy 2.4.6, of a third of the vectors' terms; for int64, times 2^56. */
static const struct {
    tutti_score_type type;
    uint64_t rows;
    tutti_moments moments;
} other_types[] = {
    {TUTTI_SCORES_FLOAT16, 2003, {0x1.aa4p+0, 0x1.8a4p+0}},
    {TUTTI_SCORES_FLOAT16, 9001, {0x1.aa8p+0, 0x1.8a4p+0}},
    {TUTTI_SCORES_FLOAT64, 300000, {0x1.aaaa363d19423p+0, 0x1.8a236b2817a01p+0}},
    {TUTTI_SCORES_INTEGER, 300000, {0x1.aaaa363d19423p+56, 0x1.8a236b2817a01p+56}},
    {TUTTI_SCORES_INTEGER, 1000003, {0x1.aaaa53f5a2ac5p+56, 0x1.8a23525b13855p+56}},
};

START_TEST(moments_of_other_types_are_numpys)
{
    const tutti_score_type type = other_types[_i].type;
    const uint64_t rows = other_types[_i].rows;
    g_autofree double *values = g_new(double, rows);
    vector_terms(&(uint64_t){0}, 0, rows, values);
    for (uint64_t row = 0; row < rows; row++)
        values[row] = type == TUTTI_SCORES_INTEGER ? trunc(values[row] / 3 * 0x1p56)
                                                   : tutti_score_round(type, values[row] / 3);
    const tutti_moments found = moments_of(type, (tutti_row_score *)values, rows, 5);
    ck_assert_mem_eq(&found, &other_types[_i].moments, sizeof found);
}
END_TEST

START_TEST(a_float16_sum_may_pass_the_largest_float16)
{
    tutti_row_score scores[2000];
    for (size_t row = 0; row < G_N_ELEMENTS(scores); row++)
        scores[row].value = row % 2 == 0 ? 90 : 110;
    const tutti_moments found = moments_of(TUTTI_SCORES_FLOAT16, scores, G_N_ELEMENTS(scores), 2);
    ck_assert_double_eq(found.mean, 100);
    ck_assert_double_eq(found.deviation, 10);
}
END_TEST

START_TEST(sums_are_numpys_on_any_ranks)
{
    g_autoptr(json_t) vectors = load_vectors();
    const json_t *cases = json_object_get(vectors, "mean_std");
    const uint32_t rank_counts[] = {1, 2, 3, 17, 200};
    for (size_t index = 0; index < json_array_size(cases); index++) {
        const json_t *vector = json_array_get(cases, index);
        const uint64_t rows = json_integer_value(json_object_get(vector, "n"));
        const double buffered = sum_on((tutti_sum){rows, 1, true, true});
        for (const uint32_t *ranks = rank_counts; ranks < rank_counts + 5; ranks++) {
            ck_assert_uint_eq(tutti_float_bits((float)sum_on((tutti_sum){rows, *ranks, true})),
                              bits_named(vector, "sum"));
            ck_assert_double_eq(sum_on((tutti_sum){rows, *ranks, true, true}), buffered);
        }
        assert_moments(vector, rows);
    }
}
END_TEST

enum {
    ROWS = 400,
    DOMAINS_MAX = 150,
};

typedef struct {
    tutti_row_score scores[ROWS];
    uint32_t tokens[ROWS], domains[ROWS];
    uint64_t budgets[DOMAINS_MAX];
} corpus;

static bool is_chosen_plainly(const corpus *all, uint64_t row, bool lowest)
{
    uint64_t before = 0;
    for (uint64_t other = 0; other < ROWS; other++) {
        const double own = all->scores[row].value;
        const double theirs = all->scores[other].value;
        if (all->domains[other] == all->domains[row] &&
            (own == theirs ? other < row : (theirs < own) == lowest))
            before += all->tokens[other];
    }
    return before < all->budgets[all->domains[row]];
}

START_TEST(each_domain_keeps_to_its_budget)
{
    tutti_random random = {(uint64_t)_i};
    const double values[] = {0.0, -0.0, 1, 1 + 0x1p-52, -0x1p-1074, 1e300, -INFINITY, 2.5};
    const uint32_t domain_count = (uint32_t[]){1, 5, 64, 65, DOMAINS_MAX}[_i % 5];
    const uint32_t ranks = (uint32_t[]){1, 3, 12}[_i % 3];
    corpus all;
    for (uint64_t row = 0; row < ROWS; row++) {
        all.scores[row].value = values[tutti_random_below(&random, G_N_ELEMENTS(values))];
        all.tokens[row] = (uint32_t)tutti_random_below(&random, 4);
        all.domains[row] = (uint32_t)tutti_random_below(&random, domain_count);
        all.budgets[row % DOMAINS_MAX] = tutti_random_below(&random, 2 * ROWS / domain_count);
    }
    corpus spent = all;
    const tutti_shard_rules rules = {
        {1, UINT64_MAX, _i % 2}, {TUTTI_SCORES_FLOAT64}, ROWS, all.budgets, domain_count, true};
    g_autoptr(GPtrArray) programs = tutti_programs_new();
    for (uint32_t rank = 0; rank < ranks; rank++) {
        tutti_shard_part part = {0};
        tutti_rows_part(ROWS, ranks, rank, &part.first_row, &part.row_count);
        part.scores = spent.scores + part.first_row;
        part.tokens = spent.tokens + part.first_row;
        part.domains = spent.domains + part.first_row;
        g_ptr_array_add(programs, tutti_shard_program_new(&rules, &part, ranks, rank));
    }
    programs_run(programs);

    g_autoptr(GBytes) output = tutti_shard_select_output(programs->pdata[0]);
    const uint64_t *words = g_bytes_get_data(output, NULL);
    const uint64_t *end = words + g_bytes_get_size(output) / sizeof *words;
    for (uint64_t row = 0; row < ROWS; row++) {
        const bool is_chosen = words < end && tutti_terse_row(*words) == row;
        if (is_chosen != is_chosen_plainly(&all, row, _i % 2))
            ck_abort_msg("the rows differ at row %d", (int)row);
        words += is_chosen;
    }
    ck_assert_ptr_eq(words, end);
}
END_TEST

/* The peak of `tutti select --ranks 1024` on 2,000 rows, each a domain. */
START_TEST(the_memory_bound_counts_domains)
{
    const uint64_t measured_bytes = UINT64_C(1869172) * 1024;
    ck_assert_uint_gt(tutti_shard_select_bytes(2000, 2000, 1024), measured_bytes);
    ck_assert_uint_lt(tutti_shard_select_bytes(2000, 2000, 1024), 2 * measured_bytes);
}
END_TEST

/* numpy 2.4 and torch 2.16 wrote these. Each holds -2, 0, 3 and 100. */
static const char *const sample_files[] = {"big-endian-v2.npy", "float16-v3.npy", "strided.pt",
                                           "legacy.pt"};

static char *sample_path(int index)
{
    g_autofree char *relative = g_build_filename("tests/arrays", sample_files[index], NULL);
    return source_path(relative);
}

START_TEST(reads_numpys_and_torchs_files)
{
    g_autofree char *path = sample_path(_i);
    tutti_array array;
    tutti_array_value values[4];
    ck_assert(tutti_array_open(path, &array, NULL) && array.count == 4);
    ck_assert(tutti_array_read(&array, 0, 1, values, NULL));
    ck_assert(tutti_array_read(&array, 1, 3, values + 1, NULL));
    for (int index = 0; index < 4; index++)
        ck_assert_double_eq(array.kind == TUTTI_ARRAY_FLOAT ? values[index].real
                                                            : (double)values[index].integer,
                            ((double[]){-2, 0, 3, 100})[index]);
}
END_TEST

START_TEST(a_file_without_its_last_byte_is_refused)
{
    g_autofree char *path = sample_path(_i);
    g_autofree char *bytes = NULL;
    size_t length = 0;
    ck_assert(g_file_get_contents(path, &bytes, &length, NULL));
    ck_assert(g_file_set_contents_full("cut", bytes, (gssize)length - 1, 0, 0600, NULL));
    g_autoptr(GError) error = NULL;
    tutti_array array;
    ck_assert(!tutti_array_open("cut", &array, &error));
    assert_error(error, TUTTI_ERROR_INPUT, "short");
}
END_TEST

START_TEST(a_mutated_file_is_read_or_refused)
{
    g_autofree char *path = sample_path(_i);
    g_autofree char *sound = NULL;
    size_t length = 0;
    ck_assert(g_file_get_contents(path, &sound, &length, NULL));
    tutti_random random = {(uint64_t)_i};
    uint32_t refused = 0;
    for (int trial = 0; trial < 300; trial++) {
        g_autofree char *bytes = g_memdup2(sound, length);
        for (int change = 0; change <= trial % 4; change++)
            bytes[tutti_random_below(&random, length)] = (char)tutti_random_next(&random);
        const size_t kept = trial % 5 == 0 ? tutti_random_below(&random, length) : length;
        ck_assert(g_file_set_contents_full("mutant", bytes, (gssize)kept, 0, 0600, NULL));
        g_autoptr(GError) error = NULL;
        tutti_array array;
        if (!tutti_array_open("mutant", &array, &error)) {
            assert_error(error, TUTTI_ERROR_INPUT, "mutant: ");
            refused++;
        } else if (array.count > 0) {
            ck_assert(tutti_array_read(&array, array.count - 1, 1, &(tutti_array_value){0}, NULL));
        }
    }
    ck_assert(refused > 0 && refused < 300);
}
END_TEST

START_TEST(writes_an_array_whole_or_not_at_all)
{
    const int64_t items[] = {5, -6, 7};
    for (int finishes = 0; finishes < 2; finishes++) {
        g_autoptr(tutti_npy_writer) writer =
            tutti_npy_create("a.npy", TUTTI_ARRAY_SIGNED, 8, (uint64_t[]){1}, 1, NULL);
        ck_assert(tutti_npy_append(writer, items, 2, NULL));
        ck_assert(tutti_npy_append(writer, items + 2, 1, NULL));
        ck_assert(!g_file_test("a.npy", G_FILE_TEST_EXISTS));
        ck_assert(!finishes || tutti_npy_finish(writer, NULL));
    }
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    ck_assert_str_eq(g_dir_read_name(folder), "a.npy");
    ck_assert_ptr_null(g_dir_read_name(folder));
    tutti_array array;
    tutti_array_value values[3];
    ck_assert(tutti_array_open("a.npy", &array, NULL) && array.count == 3);
    ck_assert(tutti_array_read(&array, 0, 3, values, NULL));
    ck_assert_mem_eq(values, items, sizeof items);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, draws_are_numpys_from_any_row);
    tcase_add_test(tests, draws_follow_libm_after_a_long_skip);
    tcase_add_test(tests, sums_are_numpys_on_any_ranks);
    tcase_add_loop_test(tests, moments_of_other_types_are_numpys, 0, G_N_ELEMENTS(other_types));
    tcase_add_test(tests, a_float16_sum_may_pass_the_largest_float16);
    tcase_add_loop_test(tests, each_domain_keeps_to_its_budget, 0, 15);
    tcase_add_test(tests, the_memory_bound_counts_domains);
    tcase_add_loop_test(tests, reads_numpys_and_torchs_files, 0, G_N_ELEMENTS(sample_files));
    tcase_add_loop_test(tests, a_file_without_its_last_byte_is_refused, 0,
                        G_N_ELEMENTS(sample_files));
    tcase_add_loop_test(tests, a_mutated_file_is_read_or_refused, 0, G_N_ELEMENTS(sample_files));
    tcase_add_test(tests, writes_an_array_whole_or_not_at_all);
}
