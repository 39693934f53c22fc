#include "api/pages.h"

#include "base/limits.h"
#include "formats/pages/list.h"
#include "formats/pages/texts.h"
#include "run/sample.h"

#define PS_PER_MS (1000 * TUTTI_PS_PER_US)

typedef struct {
    tutti_page_watcher watcher;
    tutti_page_source source;
    tutti_page_origin origin;
} caller;

static bool advance(tutti_page_watcher *watcher, uint64_t done, uint64_t total,
                    G_GNUC_UNUSED const char *trouble)
{
    const tutti_page_source *source = &((caller *)watcher)->source;
    return source->progress == NULL || source->progress(done, total, source->context);
}

static void warn(tutti_page_watcher *watcher, const char *text)
{
    const tutti_page_source *source = &((caller *)watcher)->source;
    if (source->warn != NULL)
        source->warn(text, source->context);
}

static bool start_caller(caller *self, const tutti_page_source *given, GError **error)
{
    *self = (caller){{advance, warn}, given != NULL ? *given : (tutti_page_source){0}};
    const tutti_page_source *source = &self->source;
    self->origin = (tutti_page_origin){
        .dataset = source->dataset,
        .field = source->field,
        .rows_per_page = source->rows_per_page,
        .endpoint = source->endpoint,
        .token = source->token,
        .sends_token = source->sends_token,
        .fetch = {source->window, source->tries, source->request_timeout_ms * PS_PER_MS,
                  source->backoff_ms * PS_PER_MS, source->patience_ms * PS_PER_MS},
        .cache_folder = source->cache_folder,
        .is_offline = source->is_offline,
        .refreshes = source->refreshes,
        .sizes_path = source->sizes_path,
        .data = source->data,
        .watcher = &self->watcher,
    };
    return tutti_origin_settle(&self->origin, error);
}

static bool list_pages(const tutti_page_source *source, const tutti_page_list_options *options,
                       tutti_page_list *list, GError **error)
{
    if (options->seed == NULL && options->ranks > 1)
        return tutti_refuse(error, "ranks need a seed, so that they divide the same pages");
    caller self;
    if (!start_caller(&self, source, error))
        return false;
    g_autofree char *seed = options->seed != NULL
                                ? g_strdup(options->seed)
                                : g_strdup_printf("%u", (uint32_t)tutti_fresh_seed());
    const tutti_page_draws draws = {seed,           options->offset, options->seed_is_text,
                                    options->count, options->config, options->split};
    g_autoptr(GArray) drawn = tutti_origin_draw(&self.origin, &draws, error);
    if (drawn == NULL ||
        !tutti_pages_keep_part(drawn, options->rank, MAX(options->ranks, 1), error))
        return false;
    tutti_page *pages = g_new(tutti_page, drawn->len);
    for (uint32_t index = 0; index < drawn->len; index++) {
        const tutti_page_place *page = &g_array_index(drawn, tutti_page_place, index);
        pages[index] = (tutti_page){page->config, page->offset, page->split};
    }
    *list = (tutti_page_list){drawn->len, pages};
    return true;
}

tutti_status tutti_pages_list(const tutti_page_source *source,
                              const tutti_page_list_options *options, tutti_page_list *list,
                              tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (list != NULL)
        *list = (tutti_page_list){0};
    if (tutti_api_require(list, &cause) && tutti_api_require(options, &cause))
        list_pages(source, options, list, &cause);
    return tutti_api_return(cause, error);
}

void tutti_page_list_clear(tutti_page_list *list)
{
    if (list == NULL)
        return;
    g_free((tutti_page *)list->pages);
    *list = (tutti_page_list){0};
}

bool tutti_api_pages_read(const tutti_page_source *source, const tutti_page *pages, size_t count,
                          tutti_page_sink sink, void *context, GError **error)
{
    caller self;
    if ((count > 0 && !tutti_api_require(pages, error)) || !start_caller(&self, source, error))
        return false;
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(tutti_page_place));
    for (size_t index = 0; index < count; index++) {
        const tutti_page_place place = {pages[index].config, pages[index].offset,
                                        pages[index].split};
        if (!tutti_page_append(places, place, error))
            return false;
    }
    return tutti_origin_read(&self.origin, places, sink, context, error);
}

typedef struct {
    tutti_row_callback take;
    void *context;
} row_taker;

static bool give_rows(void *context, G_GNUC_UNUSED const tutti_page_place *page,
                      const GString *texts, GError **error)
{
    const row_taker *taker = context;
    tutti_cell_text text;
    for (size_t at = 0; tutti_texts_next(texts, &at, &text);)
        if (!taker->take(text.bytes, text.length, taker->context))
            return tutti_fail(error, TUTTI_ERROR_FAILED, "the callback for rows failed");
    return true;
}

tutti_status tutti_pages_rows(const tutti_page_source *source, const tutti_page *pages,
                              size_t count, tutti_row_callback take, void *context,
                              tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(take, &cause))
        tutti_api_pages_read(source, pages, count, give_rows, &(row_taker){take, context}, &cause);
    return tutti_api_return(cause, error);
}
