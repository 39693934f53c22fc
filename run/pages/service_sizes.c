/* /size, which is fetched as one page of one row. */
#include "formats/pages/cache.h"
#include "formats/pages/reply.h"
#include "run/pages/service.h"

typedef struct {
    tutti_service service;
    char *url;
    GString *json;
    GArray *sizes;
    bool is_partial;
} inquiry;

static char *locate(tutti_http_client *client, G_GNUC_UNUSED const tutti_fetch_request *request)
{
    return g_strdup(((inquiry *)client)->url);
}

static char *read_answer(tutti_http_client *client, const tutti_http_reply *answer,
                         tutti_fetch_reply *reply)
{
    inquiry *self = (inquiry *)client;
    if (answer->status != TUTTI_STATUS_OK)
        return tutti_service_complaint(&self->service, answer);
    g_autoptr(GError) flaw = NULL;
    self->sizes = tutti_sizes_parse(answer->body->str, answer->body->len, &self->is_partial, &flaw);
    if (self->sizes == NULL)
        return g_strdup(flaw->message);
    self->json = g_string_new_len(answer->body->str, (gssize)answer->body->len);
    reply->rows = 1;
    return NULL;
}

static bool store(tutti_http_client *client, G_GNUC_UNUSED uint64_t page, GError **error)
{
    const inquiry *self = (inquiry *)client;
    const char *folder = self->service.origin->cache_folder;
    return folder == NULL || tutti_cache_put(folder, self->url, self->json, error);
}

static bool keep_waiting(tutti_http_client *client, const char *trouble, GError **error)
{
    return tutti_origin_advance(((inquiry *)client)->service.origin, 0, 1, trouble, error);
}

static char *describe(tutti_http_client *client, G_GNUC_UNUSED uint64_t page)
{
    return g_strdup_printf("the size of %s", ((inquiry *)client)->service.origin->dataset);
}

static bool recall(inquiry *self, GError **error)
{
    const char *folder = self->service.origin->cache_folder;
    self->json = folder != NULL ? tutti_cache_get(folder, self->url) : NULL;
    if (self->json == NULL) {
        g_autofree char *what = describe(&self->service.client, 0);
        return tutti_service_miss(&self->service, what, error);
    }
    self->sizes = tutti_sizes_parse(self->json->str, self->json->len, &self->is_partial, error);
    return self->sizes != NULL;
}

static bool inquire(inquiry *self, GError **error)
{
    self->url = g_strdup_printf("%s/size?dataset=%s", self->service.base, self->service.dataset);
    if (self->service.is_offline)
        return recall(self, error);
    tutti_http_client *client = &self->service.client;
    client->pages = client->rows_per_page = 1;
    client->locate = locate;
    client->read = read_answer;
    client->deliver = store;
    client->wait = keep_waiting;
    client->describe = describe;
    return tutti_http_fetch(client, error);
}

GArray *tutti_service_sizes(const tutti_page_origin *origin, bool *is_partial, GError **error)
{
    inquiry self = {0};
    if (!tutti_service_open(&self.service, origin, error) || !inquire(&self, error))
        g_clear_pointer(&self.sizes, g_array_unref);
    *is_partial = self.is_partial;
    if (self.json != NULL)
        g_string_free(self.json, true);
    g_free(self.url);
    tutti_service_clear(&self.service);
    return self.sizes;
}
