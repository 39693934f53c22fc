#include "base/random.h"
#include "formats/counts.h"
#include "formats/csv.h"
#include "formats/rows.h"
#include "tests/support.h"

#include <stdio.h>

enum {
    NAME,
    START,
    NOTE,
};

static const tutti_csv_column columns[] = {{"name"}, {"start_us"}, {"note", true}, {NULL}};

static void write_bytes(const char *bytes, size_t length)
{
    FILE *file = fopen("a.csv", "wb");
    ck_assert(file != NULL && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}

static bool describe_row(tutti_csv_row *row, void *text, GError **error)
{
    double start_us = 0;
    if (!tutti_csv_real(row, START, &start_us, error))
        return false;
    g_string_append_printf(text, "<%s|%.10g|%s>", tutti_csv_text(row, NAME), start_us,
                           tutti_csv_text(row, NOTE));
    return true;
}

static char *describe_file(GError **error)
{
    GString *text = g_string_new(NULL);
    return g_string_free(text, !tutti_csv_read("a.csv", columns, describe_row, text, error));
}

static void assert_reads_as(const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *read = describe_file(&error);
    assert_no_error(error);
    ck_assert_str_eq(read, expected);
}

#define CLEAN_ROWS "<a|1.5|><b|20|>"

static const char *const same_files[] = {
    "name,start_us\na,1.5\nb,20\n",
    "name,start_us\na,1.5\nb,20",
    "\xef\xbb\xbfname,start_us\r\na,1.5\r\nb,20\r\n",
    "name,start_us\ra,1.5\rb,20\r",
    "Start US,NAME\n1.5,a\n20,b\n",
    ",name,\"other\nthing\",start-us,\n0,a,\"x,\n\"\"y\"\"\",1.5,\n1,b,caf\xe9,20,\n",
    " name , start_us \n a\t, 1.5\xc2\xa0\n \" b \" , \"20\"\n",
    "name;start_us\na;1,5\nb;20\n",
    "name,start_us\na,\"1,5\"\nb,2e1\n",
    "name\tstart_us\tnote\na\t1.5\t\nb\t20\t\n",
    "sep=;\nname;start_us\na;1.5\nb;20\n",
    "sep=|\nname|start_us\na|1.5\nb|20\n",
    "\n,\nname,start_us\n\na,1.5\n,\n  \nb,20\n,,,\n",
    "Flows, by name\n\"an open quote\nINFO name, start\nname,start_us\na,1.5\nb,20\n",
    "# start_us,name\nname,start_us\n# later, maybe\na,1.5\n#x,\"y\nb,20\n#end",
    "# name,start_us\na,1.5\nb,20\n",
    "name,start_us\na,1.5\nname,start_us\nb,20\n",
    "id,name,start_us\n#1,a,1.5\n#2,b,20\n",
};

START_TEST(reads_every_saved_form)
{
    write_file("a.csv", same_files[_i]);
    assert_reads_as(CLEAN_ROWS);
}
END_TEST

START_TEST(reads_utf16)
{
    const char *const encodings[] = {"UTF-16LE", "UTF-16BE"};
    size_t length = 0;
    g_autofree char *bytes = g_convert("\xef\xbb\xbfname\tstart_us\r\né\t1,5\r\n", -1,
                                       encodings[_i], "UTF-8", NULL, &length, NULL);
    write_bytes(bytes, length);
    assert_reads_as("<é|1.5|>");

    g_autoptr(GError) error = NULL;
    write_bytes(bytes, length - 1);
    ck_assert_ptr_null(describe_file(&error));
    assert_error(error, TUTTI_ERROR_INPUT, "UTF-16");
    g_clear_error(&error);
    write_bytes(bytes + 2, length - 2);
    ck_assert_ptr_null(describe_file(&error));
    assert_error(error, TUTTI_ERROR_INPUT, "save it in UTF-8");
}
END_TEST

typedef struct {
    const char *file, *expected;
} example;

static const example numbers[] = {
    {"name,start_us\na,1.234\n", "<a|1.234|>"},
    {"name;start_us\na;1,234\nb;0,500\n", "<a|1.234|><b|0.5|>"},
    {"name;start_us\na;1.234\nb;2,5\n", "<a|1234|><b|2.5|>"},
    {"name;start_us\na;1.234\nb;2.5\n", "<a|1.234|><b|2.5|>"},
    {"name;start_us\na;-1.234.567,25\nb;1,5E+3\n", "<a|-1234567.25|><b|1500|>"},
    {"name,start_us\na,\"1,024\"\nb,\"1,048,576\"\n", "<a|1024|><b|1048576|>"},
    {"name,start_us\na,1.024\nb,\"0,5\"\n", "<a|1024|><b|0.5|>"},
    {"name;start_us\na;1234,567\n", "<a|1234.567|>"},
};

START_TEST(reads_decimal_marks)
{
    write_file("a.csv", numbers[_i].file);
    assert_reads_as(numbers[_i].expected);
}
END_TEST

static const example refusals[] = {
    {"", "a.csv: the file is empty"},
    {"a,1.5\n", "a.csv: expected a header with the columns name,start_us"},
    {"title\nname,begin\n", "a.csv:2: the header lacks the column 'start_us'"},
    {"name,start_us,Name\n", "a.csv:1: the header names the column 'name' twice"},
    {"name,start_us\r\n\r\na\r\n", "a.csv:3: expected 2 cells as in the header, not 1"},
    {"name,start_us\na,1,5\n", "a.csv:2: expected 2 cells as in the header, not 3"},
    {"name,start_us\n\"a\rb\",1\rc,x\n", "a.csv:4: start_us: expected a number, not 'x'"},
    {"name,start_us\n\"a,1\nb,2\n", "a.csv:2: a quote is never closed"},
    {"name,start_us\n\"\"a,1\n", "a.csv:2: text follows a closing quote"},
    {"start_us,name\n#N/A,a\n", "a.csv:2: start_us: expected a number, not '#N/A'"},
    {"name,start_us\na,1\nTotal,1\n", "a.csv:3: a row of totals"},
    {"name;start_us\na;1,234\n", "a.csv:2: start_us: in '1,234', the ',' could be"},
    {"name\tstart_us\na\t1.234\nb\t7\n", "a.csv:2: start_us: in '1.234', the '.' could be"},
    {"name,start_us\na,\"1,234\"\n", "could be a decimal mark or a thousands separator"},
    {"name;start_us\na;1,5\nb;1.5\nc;1.500\n", "a.csv:4: start_us: in '1.500'"},
    {"name;start_us\na;1,23,4\n", "expected a number, not '1,23,4'"},
};

START_TEST(names_the_cause)
{
    g_autoptr(GError) error = NULL;
    write_file("a.csv", refusals[_i].file);
    ck_assert_ptr_null(describe_file(&error));
    assert_error(error, TUTTI_ERROR_INPUT, refusals[_i].expected);
}
END_TEST

static void append_random_cell(tutti_random *random, GString *file, GString *expected)
{
    static const char letters[] = "ab,;\t|\"\r\n #";
    g_string_append(file, "\"x");
    g_string_append_c(expected, 'x');
    for (uint64_t left = tutti_random_below(random, 6); left > 0; left--) {
        const char letter = letters[tutti_random_below(random, sizeof letters - 1)];
        g_string_append_c(expected, letter);
        g_string_append_len(file, letter == '"' ? "\"\"" : &letter, letter == '"' ? 2 : 1);
    }
    g_string_append(file, "y\"");
    g_string_append_c(expected, 'y');
}

START_TEST(quoted_cells_read_back)
{
    tutti_random random = {(uint64_t)_i};
    const char separator = ",;\t|"[_i];
    g_autoptr(GString) file = g_string_new(NULL);
    g_autoptr(GString) expected = g_string_new(NULL);
    g_string_printf(file, "name%cstart_us%cnote\n", separator, separator);
    for (int row = 0; row < 500; row++) {
        g_string_append_c(expected, '<');
        append_random_cell(&random, file, expected);
        g_string_append_printf(file, "%c%d%c", separator, row, separator);
        g_string_append_printf(expected, "|%d|", row);
        append_random_cell(&random, file, expected);
        g_string_append(file, row % 2 ? "\r\n" : "\n");
        g_string_append_c(expected, '>');
    }
    write_file("a.csv", file->str);
    assert_reads_as(expected->str);
}
END_TEST

START_TEST(mutated_files_are_read_or_refused)
{
    static const char letters[] = ",;\t\"\r\n#.0 \xc2\xa0\xff\xfe";
    tutti_random random = {7};
    int refused = 0;
    const int trials = 3000;
    for (int trial = 0; trial < trials; trial++) {
        g_autoptr(GString) file = g_string_new(same_files[trial % G_N_ELEMENTS(same_files)]);
        for (int edit = 0; edit <= trial % 3; edit++)
            file->str[tutti_random_below(&random, file->len)] =
                letters[tutti_random_below(&random, sizeof letters)];
        write_bytes(file->str, file->len - tutti_random_below(&random, 4));

        g_autoptr(GError) error = NULL;
        g_autofree char *read = describe_file(&error);
        if (read == NULL && (!g_str_has_prefix(error->message, "a.csv:") ||
                             !g_utf8_validate(error->message, -1, NULL)))
            ck_abort_msg("trial %d: %s", trial, error->message);
        refused += read == NULL;
    }
    ck_assert(refused > 0 && refused < trials);
}
END_TEST

START_TEST(loads_counts_by_rank)
{
    write_file("a.csv", "count,rank\n5,2\n1e3,0\n");
    g_autoptr(tutti_counts) named = tutti_counts_load("a.csv", false, 0, NULL);
    g_autoptr(tutti_counts) given = tutti_counts_load("a.csv", false, 4, NULL);
    const uint64_t starts[] = {0, 1000, 1000, 1005, 1005};
    ck_assert_uint_eq(named->ranks, 3);
    ck_assert_uint_eq(given->ranks, 4);
    ck_assert_mem_eq(tutti_counts_received(named, 1), starts, 4 * sizeof *starts);
    ck_assert_mem_eq(tutti_counts_received(given, 1), starts, 5 * sizeof *starts);
}
END_TEST

START_TEST(loads_counts_by_pair)
{
    write_file("a.csv", "src,dst,count\n0,2,7\n1,0,3\n0,0,1\n");
    g_autoptr(tutti_counts) counts = tutti_counts_load("a.csv", true, 0, NULL);
    const uint64_t sent[] = {0, 1, 1, 8};
    const uint64_t received[] = {0, 1, 4, 4};
    ck_assert_uint_eq(counts->ranks, 3);
    ck_assert_mem_eq(tutti_counts_sent(counts, 0), sent, sizeof sent);
    ck_assert_mem_eq(tutti_counts_received(counts, 0), received, sizeof received);
}
END_TEST

static const struct {
    const char *file;
    bool by_pair;
    uint32_t ranks;
    const char *expected;
} bad_counts[] = {
    {"rank,count\n", false, 2, "no rows"},
    {"rank,count\n0,1\n\n0,0\n", false, 0, ":4: rank: line 2 already gives this rank a count"},
    {"src,dst,count\n0,1,0\n0,1,2\n", true, 0, ":3: src: line 2 already gives this pair"},
    {"src,dst,count\n0,2,1\n", true, 2, ":2: dst: expected a rank from 0 to 1, not 2"},
    {"src,dst,count\n4096,0,1\n", true, 0, ":2: src: rank 4096 passes the limit of 4096"},
    {"src,dst,count\n0,0,1\n", true, 4097, "at most 4096 ranks"},
    {"rank,count\n262144,1\n", false, 0, "limit of 262144 ranks"},
    {"rank,count\n0,-1\n", false, 0, ":2: count: expected a whole number"},
    {"rank,count\n0,1099511627776\n1,1\n", false, 0, ":3: count: the counts add up to more"},
    {"rank,count\n0,5\n1,18446744073709551615\n", false, 0, ":3: count: the counts add up"},
};

START_TEST(refuses_bad_counts)
{
    g_autoptr(GError) error = NULL;
    write_file("a.csv", bad_counts[_i].file);
    ck_assert(!tutti_counts_load("a.csv", bad_counts[_i].by_pair, bad_counts[_i].ranks, &error));
    assert_error(error, TUTTI_ERROR_INPUT, bad_counts[_i].expected);
}
END_TEST

START_TEST(loads_rows)
{
    write_file("a.csv", "id,tokens,score\n0,226,-3.431487\n1,0,2\n");
    g_autoptr(GArray) rows = tutti_rows_load("a.csv", NULL);
    const tutti_row expected[] = {{-3.431487F, 226}, {2, 0}};
    ck_assert_uint_eq(rows->len, 2);
    ck_assert_mem_eq(rows->data, expected, sizeof expected);
}
END_TEST

static const example bad_rows[] = {
    {"score,tokens\n", "no rows"},
    {"score,tokens\n1,1\nNaN,1\n", ":3: score: expected a number"},
    {"score,tokens\n1e39,1\n", ":2: score: 1e+39 is too large"},
    {"score,tokens\n1,-1\n", ":2: tokens: expected a whole number"},
    {"score,tokens\n1,4294967296\n", ":2: tokens: a row may have at most"},
};

START_TEST(refuses_bad_rows)
{
    g_autoptr(GError) error = NULL;
    write_file("a.csv", bad_rows[_i].file);
    ck_assert_ptr_null(tutti_rows_load("a.csv", &error));
    assert_error(error, TUTTI_ERROR_INPUT, bad_rows[_i].expected);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reads_every_saved_form, 0, G_N_ELEMENTS(same_files));
    tcase_add_loop_test(tests, reads_utf16, 0, 2);
    tcase_add_loop_test(tests, reads_decimal_marks, 0, G_N_ELEMENTS(numbers));
    tcase_add_loop_test(tests, names_the_cause, 0, G_N_ELEMENTS(refusals));
    tcase_add_loop_test(tests, quoted_cells_read_back, 0, 4);
    tcase_add_test(tests, mutated_files_are_read_or_refused);
    tcase_add_test(tests, loads_counts_by_rank);
    tcase_add_test(tests, loads_counts_by_pair);
    tcase_add_loop_test(tests, refuses_bad_counts, 0, G_N_ELEMENTS(bad_counts));
    tcase_add_test(tests, loads_rows);
    tcase_add_loop_test(tests, refuses_bad_rows, 0, G_N_ELEMENTS(bad_rows));
}
