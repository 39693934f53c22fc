/* /rows, and its cache. An entry is a page's texts and then the dataset's revision. */
#include "formats/pages/cache.h"
#include "formats/pages/reply.h"
#include "formats/pages/texts.h"
#include "run/pages/service.h"

#include <inttypes.h>

#define BARRED_ABOVE_ROW 1000000

typedef struct {
    GString *texts;
    bool is_recalled;
} slot;

typedef struct {
    tutti_service service;
    tutti_page_reading *reading;
    uint32_t slot_count;
    slot *slots;
    GHashTable *revisions; /* the first that was seen, by interned config */
} download;

static slot *slot_of(const download *self, uint64_t page)
{
    return &self->slots[page % self->slot_count];
}

static char *url_of(const download *self, uint64_t index, uint64_t skip, uint64_t rows)
{
    const tutti_page_place *page = tutti_reading_page(self->reading, index);
    g_autofree char *config = g_uri_escape_string(page->config, NULL, false);
    g_autofree char *split = g_uri_escape_string(page->split, NULL, false);
    return g_strdup_printf(
        "%s/rows?dataset=%s&config=%s&split=%s&offset=%" PRIu64 "&length=%" PRIu64,
        self->service.base, self->service.dataset, config, split, page->offset + skip, rows);
}

static char *key_of(const download *self, uint64_t page)
{
    const tutti_page_origin *origin = self->service.origin;
    g_autofree char *url = url_of(self, page, 0, origin->rows_per_page);
    return g_strconcat("texts 1\n", url, "\n", origin->field, NULL);
}

/* The service updates one config at a time. Without the header, the revision is empty. */
static const char *revision_of(download *self, uint64_t page, const char *seen)
{
    const char *config = tutti_reading_page(self->reading, page)->config;
    if (!g_hash_table_contains(self->revisions, config))
        g_hash_table_insert(self->revisions, (char *)config, g_strdup(seen));
    return g_hash_table_lookup(self->revisions, config);
}

/* Null if there is none. Drops the revision from the entry, and gives it apart. */
static GString *look_up(const download *self, uint64_t page, char **revision)
{
    const char *folder = self->service.origin->cache_folder;
    g_autofree char *key = key_of(self, page);
    GString *entry = folder != NULL ? tutti_cache_get(folder, key) : NULL;
    if (entry == NULL)
        return NULL;
    const char *last_zero = memrchr(entry->str, '\0', entry->len);
    const size_t texts_bytes = last_zero != NULL ? (size_t)(last_zero + 1 - entry->str) : 0;
    *revision = g_strdup(entry->str + texts_bytes);
    return g_string_truncate(entry, texts_bytes);
}

static bool recall(download *self, uint64_t page)
{
    g_autofree char *revision = NULL;
    g_autoptr(GString) texts = look_up(self, page, &revision);
    if (texts == NULL || strcmp(revision_of(self, page, revision), revision) != 0)
        return false;
    g_string_free(slot_of(self, page)->texts, true);
    *slot_of(self, page) = (slot){g_steal_pointer(&texts), true};
    return true;
}

static char *locate(tutti_http_client *client, const tutti_fetch_request *request)
{
    download *self = (download *)client;
    if (request->skip == 0 && !self->service.origin->refreshes && recall(self, request->page))
        return NULL;
    return url_of(self, request->page, request->skip, request->rows);
}

/* The service bars most of the default dataset for good, in the words of a rate limit (its
 * routes/rows.py). Asking first keeps those rows in reach if it stops. */
static bool is_barred(const download *self, const tutti_http_reply *answer,
                      const tutti_fetch_request *request)
{
    const uint64_t row = tutti_reading_page(self->reading, request->page)->offset + request->skip;
    g_autofree char *message = tutti_complaint_parse(answer->body);
    return answer->status == TUTTI_STATUS_TOO_MANY_REQUESTS && answer->retry_after_s == 0 &&
           g_strcmp0(message, "too many requests") == 0 && row > BARRED_ABOVE_ROW &&
           strcmp(self->service.origin->dataset, TUTTI_PAGES_DATASET) == 0;
}

static char *read_refusal(const download *self, const tutti_http_reply *answer,
                          tutti_fetch_reply *reply)
{
    if (is_barred(self, answer, &reply->request)) {
        reply->flaw = TUTTI_FLAW_LASTING;
        return g_strdup_printf("status 429, which the service gives for every row of %s above %d, "
                               "however long one waits; give another --dataset, or its files as "
                               "--data",
                               TUTTI_PAGES_DATASET, BARRED_ABOVE_ROW);
    }
    if (strcmp(answer->error_code, "TooBigContentError") == 0)
        reply->flaw = TUTTI_FLAW_TOO_BIG;
    return tutti_service_complaint(&self->service, answer);
}

static char *read_answer(tutti_http_client *client, const tutti_http_reply *answer,
                         tutti_fetch_reply *reply)
{
    download *self = (download *)client;
    const uint64_t page = reply->request.page;
    if (answer->status != TUTTI_STATUS_OK)
        return read_refusal(self, answer, reply);
    GString *texts = slot_of(self, page)->texts;
    char *trouble = tutti_rows_parse(answer->body, self->service.origin->field,
                                     tutti_reading_page(self->reading, page)->offset, texts, reply);
    if ((reply->rows == 0 && reply->flaw != TUTTI_FLAW_END) ||
        strcmp(revision_of(self, page, answer->revision), answer->revision) == 0)
        return trouble;
    g_free(trouble);
    *reply = (tutti_fetch_reply){reply->request, reply->status, .flaw = TUTTI_FLAW_LASTING};
    return g_strdup("the dataset has changed since other pages were fetched; load them again, "
                    "with --refresh if there is a cache");
}

static bool store(download *self, uint64_t page, GError **error)
{
    GString *texts = slot_of(self, page)->texts;
    const size_t texts_bytes = texts->len;
    g_autofree char *key = key_of(self, page);
    g_string_append(texts, revision_of(self, page, ""));
    const bool is_stored = tutti_cache_put(self->service.origin->cache_folder, key, texts, error);
    g_string_truncate(texts, texts_bytes);
    return is_stored;
}

static bool deliver(tutti_http_client *client, uint64_t page, GError **error)
{
    download *self = (download *)client;
    slot *place = slot_of(self, page);
    const bool is_new = !place->is_recalled && self->service.origin->cache_folder != NULL;
    if ((is_new && !store(self, page, error)) ||
        !tutti_reading_deliver(self->reading, place->texts, error))
        return false;
    *place = (slot){g_string_truncate(place->texts, 0)};
    return true;
}

static bool keep_waiting(tutti_http_client *client, const char *trouble, GError **error)
{
    const tutti_page_reading *reading = ((download *)client)->reading;
    return tutti_origin_advance(reading->origin, reading->done, client->pages, trouble, error);
}

static char *describe(tutti_http_client *client, uint64_t page)
{
    return tutti_page_describe(tutti_reading_page(((download *)client)->reading, page));
}

static bool read_offline(download *self, GError **error)
{
    tutti_http_client *client = &self->service.client;
    for (uint64_t page = 0; page < client->pages; page++) {
        if (recall(self, page)) {
            if (!deliver(client, page, error))
                return false;
            continue;
        }
        g_autofree char *what = describe(client, page), *revision = NULL;
        g_autoptr(GString) other = look_up(self, page, &revision);
        if (other == NULL)
            return tutti_service_miss(&self->service, what, error);
        return tutti_refuse(error,
                            "%s: cached from another revision of the dataset than earlier pages; "
                            "load them online with --refresh",
                            what);
    }
    return true;
}

static bool read_all(download *self, GError **error)
{
    tutti_http_client *client = &self->service.client;
    client->pages = self->reading->pages->len;
    client->rows_per_page = (uint32_t)self->service.origin->rows_per_page;
    client->locate = locate;
    client->read = read_answer;
    client->deliver = deliver;
    client->wait = keep_waiting;
    client->describe = describe;
    return self->service.is_offline ? read_offline(self, error) : tutti_http_fetch(client, error);
}

bool tutti_service_read(tutti_page_reading *reading, GError **error)
{
    download self = {.reading = reading,
                     .slot_count = tutti_fetch_slots(&reading->origin->fetch),
                     .revisions = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    self.slots = g_new(slot, self.slot_count);
    for (uint32_t index = 0; index < self.slot_count; index++)
        self.slots[index] = (slot){g_string_new(NULL)};
    const bool is_read =
        tutti_service_open(&self.service, reading->origin, error) && read_all(&self, error);
    for (uint32_t index = 0; index < self.slot_count; index++)
        g_string_free(self.slots[index].texts, true);
    g_free(self.slots);
    g_hash_table_unref(self.revisions);
    tutti_service_clear(&self.service);
    return is_read;
}
