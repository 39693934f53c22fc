/* <tutti/pages.h>, against tests/rows_server.py. */
#include "tests/rows_support.h"

#include <tutti/pages.h>

/* Reads a text as decimal ids, and leaves the cutting to the loader. */
static bool read_ids(const char *text, G_GNUC_UNUSED size_t text_bytes,
                     G_GNUC_UNUSED size_t max_length, tutti_token_ids *ids, void *context)
{
    GArray *found = g_array_set_size(context, 0);
    for (char *end = NULL; *text != '\0'; text = end + 1) {
        const uint32_t id = (uint32_t)g_ascii_strtoull(text, &end, 10);
        if (*end != ' ')
            return false;
        g_array_append_val(found, id);
    }
    *ids = (tutti_token_ids){found->len, (const uint32_t *)found->data};
    return true;
}

static void write_documents(const char *name, const json_t *documents)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t row = 0; row < json_array_size(documents); row++) {
        const json_t *ids = json_array_get(documents, row);
        g_string_append(lines, "{\"text\": \"");
        for (size_t index = 0; index < json_array_size(ids); index++)
            g_string_append_printf(lines, "%lld ", json_integer_value(json_array_get(ids, index)));
        g_string_append(lines, "\"}\n");
    }
    g_autofree char *path = g_strconcat(name, ".jsonl", NULL);
    write_file(path, lines->str);
}

static void check_pass(const tutti_batches *batches, const tutti_batch_options *options,
                       const json_t *expected)
{
    const size_t length = options->sequence_length, size = length * options->batch_size;
    g_autofree int64_t *ids = g_new(int64_t, size);
    size_t index = 0;
    for (; tutti_batches_get(batches, index, ids); index++)
        for (size_t at = 0; at < size; at++) {
            const json_t *row = json_array_get(json_array_get(expected, index), at / length);
            ck_assert(ids[at] == json_integer_value(json_array_get(row, at % length)));
        }
    ck_assert_uint_eq(index, json_array_size(expected));
    ck_assert_uint_eq(index, tutti_batches_count(batches));
}

static void check_packing(const char *url, json_t *entry, bool keeps_whole_texts)
{
    tutti_page_source source = {.endpoint = url};
    json_t *documents = NULL, *expected = NULL;
    int length = 0, size = 0, eos = 0, packs = 0;
    ck_assert(json_unpack(entry, "{s:s, s:i, s:i, s:i, s:b, s:o, s:o}", "name", &source.dataset,
                          "sequence_length", &length, "batch_size", &size, "eos", &eos,
                          "pack_samples", &packs, "documents", &documents,
                          keeps_whole_texts ? "batches_untruncated" : "batches", &expected) == 0);
    write_documents(source.dataset, documents);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint32_t));
    const tutti_batch_options options = {length, size,     packs, keeps_whole_texts,
                                         NULL,   read_ids, found, &(uint32_t){eos}};
    tutti_batches *batches = NULL;
    tutti_error error;
    tutti_pages_load(&source, &(tutti_page){"a", 0, "train"}, json_array_size(documents) > 0,
                     &options, &batches, &error);
    ck_assert_str_eq(error.message, "");
    check_pass(batches, &options, expected);
    check_pass(batches, &options, expected);
    tutti_batches_free(batches);
}

START_TEST(two_passes_give_the_originals_batches)
{
    g_autoptr(json_t) vectors = read_vectors("packing.json");
    const char *url = start_rows_server();
    ck_assert(vectors == NULL || json_array_size(vectors) > 0);
    for (size_t index = 0; index < 2 * json_array_size(vectors); index++)
        check_packing(url, json_array_get(vectors, index / 2), index % 2);
}
END_TEST

static bool gather(const char *text, size_t text_bytes, void *texts)
{
    g_string_append_c(g_string_append_len(texts, text, (gssize)text_bytes), ';');
    return true;
}

static bool cancel(G_GNUC_UNUSED uint64_t done, G_GNUC_UNUSED uint64_t total,
                   G_GNUC_UNUSED void *context)
{
    return false;
}

START_TEST(lists_pages_and_gives_their_rows)
{
    write_file("size.json", "{\"size\": {\"splits\": [{\"config\": \"only\", \"split\": \"train\", "
                            "\"num_rows\": 1000}]}}");
    tutti_page_source source = {.endpoint = start_rows_server(), .rows_per_page = 2};
    tutti_page_list list;
    tutti_error error;
    /* numpy's default_rng(42).integers(0, 997) gives 88 and 771. */
    ck_assert(tutti_pages_list(&source, &(tutti_page_list_options){"42", .count = 2}, &list,
                               &error) == TUTTI_OK);
    g_autoptr(GString) texts = g_string_new(NULL);
    ck_assert(tutti_pages_rows(&source, list.pages, list.count, gather, texts, &error) == TUTTI_OK);
    ck_assert_str_eq(texts->str, "only train 88;only train 89;only train 771;only train 772;");

    g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint32_t));
    const tutti_batch_options options = {4, 1, .tokenize = read_ids, found, &(uint32_t){0}};
    tutti_batches *batches = NULL;
    ck_assert(tutti_pages_load(&source, list.pages, 1, &options, &batches, &error) == TUTTI_FAILED);
    assert_contains(error.message, "row 88: the callback for tokens failed");
    ck_assert_ptr_null(batches);
    tutti_page_list_clear(&list);

    const tutti_page hanging = {"hanging", 0, "train"};
    source.progress = cancel;
    ck_assert(tutti_pages_rows(&source, &hanging, 1, gather, texts, &error) == TUTTI_FAILED);
    ck_assert_str_eq(error.message, "cancelled");
    source.window = 1000;
    ck_assert(tutti_pages_rows(&source, &hanging, 1, gather, texts, &error) == TUTTI_BAD_INPUT);
}
END_TEST

void add_api_tests(TCase *tests)
{
    tcase_add_test(tests, two_passes_give_the_originals_batches);
    tcase_add_test(tests, lists_pages_and_gives_their_rows);
}
