/* The ids of tokenizer_vectors.jsonl are the `tokenizers` library's, from
 * tests/peers/tokenizer_shapes.py. */
#include "formats/tokenizer/pattern.h"
#include "formats/tokenizer/tokenizer.h"
#include "tests/support.h"

#define FILE_NAME "tokenizer.json"
/* In these documents, ` stands for a double quote. */
#define MODEL \
    "`model`: {`vocab`: {`a`: 0, `b`: 1, `aa`: 2, `aaaa`: 3, ` `: 4}, `merges`: [`a a`, `aa aa`]}"
#define SPLIT(regex) \
    "`pre_tokenizer`: {`type`: `Split`, `behavior`: `Isolated`, `pattern`: {`Regex`: `" regex "`}" \
    "}"
#define ENDS "{`type`: `RobertaProcessing`, `cls`: [`<`, 5], `sep`: [`>`, 6]}"
#define MEGABYTE (1U << 20)

static const tutti_bpe_options whole = {TUTTI_BPE_NO_LIMIT};

static void write_object(const char *path, const char *members)
{
    g_autofree char *text = g_strdelimit(g_strdup_printf("{%s}", members), "`", '"');
    write_file(path, text);
}

static tutti_bpe *load_written(void)
{
    g_autoptr(GError) error = NULL;
    tutti_bpe *bpe = tutti_bpe_load(".", &error);
    assert_no_error(error);
    return bpe;
}

static tutti_bpe *load(const char *members)
{
    write_object(FILE_NAME, members);
    return load_written();
}

/* The ids between spaces, or the error. */
static char *encoded(tutti_bpe_encoder *encoder, const char *text, size_t length,
                     tutti_bpe_options options)
{
    g_autoptr(GError) error = NULL;
    size_t count = 0;
    const uint32_t *ids = tutti_bpe_encode(encoder, text, length, options, &count, &error);
    GString *result = g_string_new(ids != NULL ? "" : error->message);
    for (size_t index = 0; ids != NULL && index < count; index++)
        g_string_append_printf(result, index > 0 ? " %u" : "%u", ids[index]);
    return g_string_free(result, false);
}

static void assert_encodes(const tutti_bpe *bpe, const char *text, size_t ids_max,
                           const char *expected)
{
    g_autoptr(tutti_bpe_encoder) encoder = tutti_bpe_encoder_new(bpe);
    g_autofree char *result = encoded(encoder, text, strlen(text), (tutti_bpe_options){ids_max});
    if (g_ascii_isdigit(expected[0]))
        ck_assert_str_eq(result, expected);
    else
        assert_contains(result, expected);
}

static GStrv read_vectors(void)
{
    g_autofree char *path = source_path("tests/tokenizer_vectors.jsonl");
    g_autofree char *text = read_file(path);
    return g_strsplit(g_strchomp(text), "\n", -1);
}

/* Each is the text, the most ids or 0, whether it is bare, and the ids. */
static void check_texts(const tutti_bpe *bpe, const json_t *texts, guint line)
{
    g_autoptr(tutti_bpe_encoder) encoder = tutti_bpe_encoder_new(bpe);
    /* The second round is served by the cache. */
    for (size_t index = 0; index < 2 * json_array_size(texts); index++) {
        const char *text = NULL;
        size_t length = 0;
        int ids_max = 0, is_bare = 0;
        json_t *ids = NULL;
        ck_assert(json_unpack(json_array_get(texts, index % json_array_size(texts)), "[s%ibo]",
                              &text, &length, &ids_max, &is_bare, &ids) == 0);
        const tutti_bpe_options options = {ids_max > 0 ? (size_t)ids_max : SIZE_MAX, is_bare};
        g_autofree char *result = encoded(encoder, text, length, options);
        g_autofree char *expected = json_dumps(ids, JSON_COMPACT | JSON_EMBED);
        ck_assert_msg(strcmp(result, g_strdelimit(expected, ",", ' ')) == 0,
                      "line %u, text %zu: %s, not %s", line, index, result, expected);
    }
}

START_TEST(gives_the_ids_of_the_library)
{
    g_auto(GStrv) lines = read_vectors();
    ck_assert_uint_gt(g_strv_length(lines), 40);
    for (guint line = 0; lines[line] != NULL; line += 2) {
        write_file(FILE_NAME, lines[line]);
        g_autoptr(tutti_bpe) bpe = load_written();
        g_autoptr(json_t) texts = json_loads(lines[line + 1], JSON_ALLOW_NUL, NULL);
        ck_assert_ptr_nonnull(texts);
        check_texts(bpe, texts, line + 2);
    }
}
END_TEST

START_TEST(refuses_by_name)
{
    static const char *const cases[][2] = {
        {"", "not a tokenizer.json"},
        {"`model`: 1,", "tokenizer.json:1: not a JSON object"},
        {"`model`: {`type`: `WordPiece`}", "model: the type 'WordPiece' is not supported"},
        {"`model`: {`vocab`: []}", "'Unigram'"},
        {"`model`: {`merges`: [], `dropout`: 0.1}", "'dropout'"},
        {"`model`: {`vocab`: {`a`: -1}, `merges`: []}", "limit of 2097152"},
        {"`model`: {`vocab`: {`a`: 0, `b`: 0}, `merges`: []}", "two tokens have the id 0"},
        {"`model`: {`vocab`: {`a`: 0}, `merges`: [[`a`, `a`]]}", "merge 1: 'aa' is not in"},
        {"`model`: {`vocab`: {`a`: 0}, `merges`: [`a a a`]}", "merge 1: it must be two"},
        {MODEL ", `version`: `2.0`", "'2.0'"},
        {MODEL ", `normalizer`: {`type`: `Lowercase`}", "normalizer: the type 'Lowercase'"},
        {MODEL ", `pre_tokenizer`: {`type`: `Whitespace`}", "'Whitespace'"},
        {MODEL ", `post_processor`: {`type`: `Other`}", "'Other'"},
        {MODEL ", `post_processor`: {`type`: `Sequence`, `processors`: [" ENDS "," ENDS "]}",
         "a second processor"},
        {MODEL ", `normalizer`: {`type`: `NFC`}, `pre_tokenizer`: {`type`: `Metaspace`,"
               "`replacement`: `_`, `prepend_scheme`: `first`}",
         "'first'"},
        {MODEL "," SPLIT("a|b*"), "may match an empty text"},
        {MODEL "," SPLIT("(a+)+b"), "not supported at '+b'"},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_autoptr(GError) error = NULL;
        write_object(FILE_NAME, cases[index][0]);
        ck_assert_ptr_null(tutti_bpe_load(FILE_NAME, &error));
        assert_error(error, TUTTI_ERROR_INPUT, cases[index][1]);
    }
}
END_TEST

/* Oniguruma gives each of these a meaning that the matcher lacks, or refuses it too. */
START_TEST(refuses_other_syntax)
{
    static const char all[] =
        "\\w \\ba ^a a+? a{1,3}+ a{,3} a{3,1} (a)\\1 (?<=a)b (?=a)a (?>a) (?i)a \\p{Han} \\p{L "
        "[[:alpha:]] [a&&b] [a[^b]] []a] [b-a] [\\s-a] [a \\x41 (a a) a\\ "
        "(?i:é) (?i:[^a]) (?i:[a-z]) (?i:\\p{Lu}) (?i:ss) (?i:s(?:s)) (?i:(?:s)t) (?i:s{1}t) "
        "(((((((((((((((((a)))))))))))))))))";
    g_auto(GStrv) patterns = g_strsplit(all, " ", -1);
    for (char **each = patterns; *each != NULL; each++) {
        g_autoptr(GError) error = NULL;
        ck_assert_msg(!tutti_pattern_parse(tutti_utf8_until_zero(*each), &error), "%s was accepted",
                      *each);
        assert_error(error, TUTTI_ERROR_INPUT, "the regular expression");
    }
}
END_TEST

static void assert_eos(const tutti_bpe *bpe, uint32_t expected)
{
    uint32_t id = 0;
    ck_assert(tutti_bpe_find_eos(bpe, &id, NULL));
    ck_assert_uint_eq(id, expected);
}

START_TEST(reads_the_files_beside_it)
{
    g_autoptr(tutti_bpe) bpe = load(MODEL ", `added_tokens`: [{`content`: `<end>`}]");
    g_autoptr(GError) error = NULL;
    uint32_t id = 0;
    write_object("config.json", "`eos_token_id`: [1, 2]");
    ck_assert(!tutti_bpe_find_eos(bpe, &id, &error));
    assert_error(error, TUTTI_ERROR_INPUT, "names one EOS token");
    write_object("config.json", "`eos_token_id`: 1");
    assert_eos(bpe, 1);
    write_object("tokenizer_config.json",
                 "`eos_token`: `<end>`, `model_max_length`: 1000000000000000019884624838656");
    assert_eos(bpe, 5);
    write_object("special_tokens_map.json", "`eos_token`: {`content`: `aa`}");
    assert_eos(bpe, 2);
    write_object("tokenizer_config.json",
                 "`eos_token`: `<end>`, `added_tokens_decoder`: {}, `truncation_side`: `left`");
    assert_eos(bpe, 5);

    g_autoptr(tutti_bpe) cutting_left = load_written();
    assert_encodes(bpe, "b<end>a", 2, "1 5");
    assert_encodes(cutting_left, "b<end>a", 2, "5 0");
}
END_TEST

START_TEST(refuses_bad_requests)
{
    g_autoptr(tutti_bpe) bpe = load(MODEL ", `post_processor`: " ENDS);
    assert_encodes(bpe, "ab", 1, "no room for the 2 special tokens");
    static const char *const broken[] = {"ab\xff", "ab\xc3", "ab\xc0\x80", "ab\xed\xa0\x80"};
    for (size_t index = 0; index < G_N_ELEMENTS(broken); index++)
        assert_encodes(bpe, broken[index], 3, "not UTF-8 at byte 2");

    g_autoptr(tutti_bpe) lacking = load("`model`: {`vocab`: {}, `merges`: [], `unk_token`: `?`}");
    assert_encodes(lacking, "a", 9, "neither U+0061 nor its unk_token");
}
END_TEST

static size_t count_repeated(const char *members, const char *piece, size_t bytes, GError **error)
{
    g_autoptr(tutti_bpe) bpe = load(members);
    g_autoptr(tutti_bpe_encoder) encoder = tutti_bpe_encoder_new(bpe);
    g_autoptr(GString) text = g_string_new(piece);
    while (text->len < bytes)
        g_string_append_len(text, text->str, (gssize)text->len);
    size_t count = 0;
    tutti_bpe_encode(encoder, text->str, text->len, whole, &count, error);
    return count;
}

/* In quadratic time, none of these would end. */
START_TEST(bounds_its_work)
{
    ck_assert_uint_eq(count_repeated(MODEL, "a", MEGABYTE / 2, NULL), MEGABYTE / 8);
    ck_assert_uint_eq(
        count_repeated(MODEL "," SPLIT("\\\\s*[\\\\r\\\\n]+|\\\\s+(?!\\\\S)"), " ", MEGABYTE, NULL),
        MEGABYTE);
    ck_assert_uint_eq(
        count_repeated(MODEL ", `normalizer`: {`type`: `NFC`}", "\u0301\u0323", MEGABYTE, NULL), 0);
    ck_assert_uint_eq(count_repeated(MODEL "," SPLIT(" +a$"), " ", MEGABYTE, NULL), MEGABYTE);
    g_autoptr(GError) error = NULL;
    count_repeated(MODEL "," SPLIT("a*a*a*a*a*a*b"), "a", 1024, &error);
    assert_error(error, TUTTI_ERROR_INPUT, "limit of 128 steps");
}
END_TEST

/* Twice as many distinct words as the cache can store. A word's ids are its binary digits. */
static void *encodes_many_words(void *bpe)
{
    g_autoptr(tutti_bpe_encoder) encoder = tutti_bpe_encoder_new(bpe);
    char word[256];
    uint32_t expected[sizeof word];
    bool is_right = true;
    for (unsigned round = 0; round < 20000; round++) {
        const unsigned number = round % 3 == 0 ? round % 5 : round;
        for (size_t place = 0; place < sizeof word; place++) {
            expected[place] = number >> place % 16 & 1;
            word[place] = (char)('0' + expected[place]);
        }
        size_t count = 0;
        const uint32_t *ids = tutti_bpe_encode(encoder, word, sizeof word, whole, &count, NULL);
        is_right &= count == sizeof word && memcmp(ids, expected, sizeof expected) == 0;
    }
    return GINT_TO_POINTER(is_right);
}

START_TEST(outgrows_its_cache_in_two_threads)
{
    g_autoptr(tutti_bpe) bpe =
        load("`model`: {`vocab`: {`0`: 0, `1`: 1}, `merges`: [], `ignore_merges`: true}");
    GThread *other = g_thread_new(NULL, encodes_many_words, bpe);
    ck_assert(encodes_many_words(bpe));
    ck_assert(g_thread_join(other));
}
END_TEST

/* Replaces or removes one value, at any depth. */
static void mutate(GRand *random, json_t *parent)
{
    static const char *const values[] = {"null",  "true",        "-1",           "7",
                                         "1e99",  "[]",          "{}",           "\"\"",
                                         "\"a\"", "\"\\u0000\"", "\"Sequence\"", "[[]]"};
    const size_t size = json_object_size(parent) + json_array_size(parent);
    const size_t place = (size_t)g_rand_int_range(random, 0, (gint32)size);
    void *member = json_object_iter(parent);
    for (size_t skipped = 0; skipped < place; skipped++)
        member = json_object_iter_next(parent, member);
    json_t *child = member != NULL ? json_object_iter_value(member) : json_array_get(parent, place);
    if (json_object_size(child) + json_array_size(child) > 0 && g_rand_double(random) < 0.85) {
        mutate(random, child);
        return;
    }
    json_t *value = json_loads(values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))],
                               JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (member != NULL)
        json_object_iter_set_new(parent, member, value);
    else
        json_array_set_new(parent, place, value);
}

static char *damaged(GRand *random, const char *document)
{
    /* Jansson does not take every key, so some files have only their bytes changed. */
    g_autoptr(json_t) root = json_loads(document, JSON_ALLOW_NUL, NULL);
    if (root != NULL) {
        mutate(random, root);
        return json_dumps(root, JSON_COMPACT);
    }
    char *text = g_strdup(document);
    static const char bytes[] = "\\\"0 a\xff";
    text[g_rand_int_range(random, 0, (gint32)strlen(text))] =
        bytes[g_rand_int_range(random, 0, sizeof bytes)];
    return text;
}

START_TEST(survives_damaged_files)
{
    static const char text[] = "<s> The  cat's\n12 e\u0301\u4e2d<|endoftext|> ";
    g_auto(GStrv) lines = read_vectors();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned refused = 0, loaded = 0;
    for (guint round = 0; round < 400; round++) {
        g_autofree char *document = damaged(random, lines[2 * round % g_strv_length(lines)]);
        write_file(FILE_NAME, document);
        g_autoptr(GError) error = NULL;
        g_autoptr(tutti_bpe) bpe = tutti_bpe_load(FILE_NAME, &error);
        if (bpe == NULL) {
            assert_error(error, TUTTI_ERROR_INPUT, FILE_NAME);
            ck_assert(g_utf8_validate(error->message, -1, NULL));
            refused++;
            continue;
        }
        g_autoptr(tutti_bpe_encoder) encoder = tutti_bpe_encoder_new(bpe);
        size_t count = 0;
        const uint32_t *ids = tutti_bpe_encode(encoder, text, strlen(text), whole, &count, NULL);
        for (size_t index = 0; index < count; index++)
            ck_assert_uint_lt(ids[index], tutti_bpe_id_count(bpe));
        loaded++;
    }
    ck_assert(refused > 50 && loaded > 50);
}
END_TEST

START_TEST(survives_random_patterns)
{
    static const char text[] = "ab \u4e2d-a1\n";
    g_auto(GStrv) parts = g_strsplit(
        "a b \u4e2d . ( ) (?: (?i: (?! | [ ] ^ - \\ \\s \\p{L} { } , 1 ? * + $", " ", -1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned found = 0;
    for (unsigned round = 0; round < 10000; round++) {
        g_autoptr(GString) expression = g_string_new(NULL);
        for (unsigned part = 0; part <= round % 7; part++)
            g_string_append(expression,
                            parts[g_rand_int_range(random, 0, (gint32)g_strv_length(parts))]);
        g_autoptr(tutti_pattern) pattern = tutti_pattern_parse(tutti_utf8_of(expression), NULL);
        if (pattern == NULL)
            continue;
        int64_t steps_left = 10000;
        const tutti_utf8 all = tutti_utf8_until_zero(text);
        const tutti_utf8 match = tutti_pattern_find(pattern, all, &steps_left);
        found += match.start < match.end;
        ck_assert(match.start < match.end || match.start == all.end);
        ck_assert(g_utf8_validate_len(match.start, tutti_utf8_bytes(match), NULL));
    }
    ck_assert_uint_gt(found, 500);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, gives_the_ids_of_the_library);
    tcase_add_test(tests, refuses_by_name);
    tcase_add_test(tests, refuses_other_syntax);
    tcase_add_test(tests, reads_the_files_beside_it);
    tcase_add_test(tests, refuses_bad_requests);
    tcase_add_test(tests, bounds_its_work);
    tcase_add_test(tests, outgrows_its_cache_in_two_threads);
    tcase_add_test(tests, survives_damaged_files);
    tcase_add_test(tests, survives_random_patterns);
}
