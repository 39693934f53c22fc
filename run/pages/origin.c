#include "base/file.h"
#include "formats/pages/reply.h"
#include "formats/pages/texts.h"
#include "model/page_options.h"
#include "ref/pages/seed.h"
#include "run/pages/reading.h"

#include <inttypes.h>

/* Every option of the table is a number or a time. */
static bool settle_fetch(tutti_fetch_settings *fetch, GError **error)
{
    for (const tutti_option *option = tutti_fetch_options; option->name != NULL; option++) {
        const bool is_given = G_STRUCT_MEMBER(uint64_t, fetch, option->offset) != 0;
        g_autofree char *text = is_given ? tutti_option_format(option, fetch) : NULL;
        if (!tutti_option_set(option, fetch, text != NULL ? text : option->fallback, error)) {
            g_prefix_error(error, "%s: ", option->name);
            return false;
        }
    }
    return true;
}

static bool settle_text(const char **text, const char *fallback, const char *name, GError **error)
{
    *text = *text != NULL ? *text : fallback;
    return (**text != '\0' && g_utf8_validate(*text, -1, NULL)) ||
           tutti_refuse(error, "the %s is empty, or not UTF-8", name);
}

bool tutti_origin_settle(tutti_page_origin *origin, GError **error)
{
    if (origin->data != NULL && origin->data[0] == NULL)
        origin->data = NULL;
    if (origin->data != NULL && origin->endpoint != NULL)
        return tutti_refuse(error, "give either an endpoint or local data");
    if (origin->cache_folder != NULL && *origin->cache_folder == '\0')
        return tutti_refuse(error, "the name of the cache's folder is empty");
    if (origin->refreshes && origin->is_offline)
        return tutti_refuse(error, "the cache cannot be refreshed offline");
    if (origin->rows_per_page > TUTTI_PAGE_ROWS_MAX)
        return tutti_refuse(error, "a page may have at most %u rows", TUTTI_PAGE_ROWS_MAX);
    if (origin->rows_per_page == 0)
        origin->rows_per_page = TUTTI_PAGES_ROWS;
    return settle_text(&origin->dataset, TUTTI_PAGES_DATASET, "dataset's name", error) &&
           settle_text(&origin->field, TUTTI_PAGES_FIELD, "field's name", error) &&
           settle_text(&origin->endpoint, TUTTI_PAGES_ENDPOINT, "endpoint", error) &&
           settle_fetch(&origin->fetch, error);
}

static GArray *read_sizes(const char *path, bool *is_partial, GError **error)
{
    g_autoptr(GBytes) json = tutti_file_read_text(path, TUTTI_SIZES_BYTES_MAX, error);
    if (json == NULL)
        return NULL;
    GArray *sizes =
        tutti_sizes_parse(g_bytes_get_data(json, NULL), g_bytes_get_size(json), is_partial, error);
    if (sizes == NULL)
        g_prefix_error(error, "%s: ", path);
    return sizes;
}

static GArray *find_splits(const tutti_page_origin *origin, const tutti_page_draws *draws,
                           GError **error)
{
    bool is_partial = false;
    const char *config = draws->config;
    g_autoptr(GArray) sizes = NULL;
    if (origin->sizes_path != NULL) {
        sizes = read_sizes(origin->sizes_path, &is_partial, error);
    } else if (origin->data == NULL) {
        sizes = tutti_service_sizes(origin, &is_partial, error);
    } else {
        sizes = tutti_local_sizes(origin, error);
        if (config == NULL && sizes != NULL && sizes->len == 1)
            config = g_array_index(sizes, tutti_split_size, 0).config;
    }
    if (sizes == NULL)
        return NULL;
    if (is_partial)
        origin->watcher->warn(origin->watcher,
                              "the sizes are partial, so some rows are never drawn");
    return tutti_splits_choose(sizes, config, draws->split, error);
}

static bool start_draws(const tutti_page_draws *draws, tutti_pcg *pcg, GError **error)
{
    uint32_t hash = 0;
    unsigned __int128 steps = 0;
    if (draws->count > TUTTI_PAGES_MAX)
        return tutti_refuse(error, "the limit is %u pages", TUTTI_PAGES_MAX);
    if (!tutti_page_seed(draws->seed, draws->seed_is_text, &hash, error) ||
        (draws->offset != NULL && !tutti_page_steps(draws->offset, &steps, error)))
        return false;
    *pcg = tutti_pcg_start(hash);
    tutti_pcg_advance(pcg, steps);
    return true;
}

GArray *tutti_origin_draw(const tutti_page_origin *origin, const tutti_page_draws *draws,
                          GError **error)
{
    tutti_pcg pcg;
    g_autoptr(GArray) splits =
        start_draws(draws, &pcg, error) ? find_splits(origin, draws, error) : NULL;
    if (splits == NULL)
        return NULL;
    g_autoptr(GArray) pages = g_array_new(false, false, sizeof(tutti_page_place));
    g_array_set_size(pages, (guint)draws->count);
    for (uint32_t index = 0; index < pages->len; index++)
        if (!tutti_page_draw(&pcg, splits, origin->rows_per_page,
                             &g_array_index(pages, tutti_page_place, index), error))
            return NULL;
    return g_steal_pointer(&pages);
}

bool tutti_pages_keep_part(GArray *pages, uint64_t rank, uint64_t ranks, GError **error)
{
    if (rank >= ranks)
        return tutti_refuse(error, "rank %" PRIu64 " is not one of %" PRIu64, rank, ranks);
    tutti_page_place *list = (tutti_page_place *)pages->data;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < pages->len; index++)
        if (index % ranks == rank)
            list[kept++] = list[index];
    g_array_set_size(pages, kept);
    return true;
}

bool tutti_origin_advance(const tutti_page_origin *origin, uint64_t done, uint64_t total,
                          const char *trouble, GError **error)
{
    return origin->watcher->advance(origin->watcher, done, total, trouble) ||
           tutti_fail(error, TUTTI_ERROR_FAILED, "cancelled");
}

bool tutti_reading_deliver(tutti_page_reading *reading, const GString *texts, GError **error)
{
    const tutti_page_origin *origin = reading->origin;
    const tutti_page_place *page = tutti_reading_page(reading, reading->done++);
    uint64_t rows = 0;
    tutti_cell_text text;
    for (size_t at = 0; tutti_texts_next(texts, &at, &text);)
        rows++;
    if (rows < origin->rows_per_page) {
        g_autofree char *name = tutti_page_describe(page);
        g_autofree char *warning =
            g_strdup_printf("%s ends with its split, after %" PRIu64 " of %" PRIu64 " rows", name,
                            rows, origin->rows_per_page);
        origin->watcher->warn(origin->watcher, warning);
    }
    return reading->sink(reading->context, page, texts, error) &&
           tutti_origin_advance(origin, reading->done, reading->pages->len, NULL, error);
}

bool tutti_origin_read(const tutti_page_origin *origin, const GArray *pages, tutti_page_sink sink,
                       void *context, GError **error)
{
    tutti_page_reading reading = {origin, pages, sink, context};
    return (origin->data != NULL ? tutti_local_read : tutti_service_read)(&reading, error);
}
