#include "api/api.h"
#include "api/store.h"
#include "backends/etcd/survey.h"
#include "ref/uid/grammar.h"
#include "run/sample.h"

tutti_status tutti_uid_check(const char *text, tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(text, &cause))
        tutti_uid_check_text(text, &cause);
    return tutti_api_return(cause, error);
}

tutti_status tutti_uid_check_prefix(const char *text, tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(text, &cause))
        tutti_uid_check_prefix_text(text, &cause);
    return tutti_api_return(cause, error);
}

tutti_status tutti_uid_split(const char *text, tutti_uid_parts *parts, tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    tutti_uid_cut cut;
    if (tutti_api_require(text, &cause) && tutti_api_require(parts, &cause) &&
        tutti_uid_cut_text(text, &cut, &cause))
        *parts = (tutti_uid_parts){cut.prefix_bytes, text + cut.prefix_bytes, cut.coordinate_bytes};
    return tutti_api_return(cause, error);
}

void tutti_uids_clear(tutti_uids *uids)
{
    if (uids == NULL)
        return;
    g_free((void *)uids->texts);
    *uids = (tutti_uids){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tutti_uids, tutti_uids_clear)

static uint64_t bytes_each(const tutti_uid_pattern *pattern)
{
    return sizeof(char *) + pattern->bytes_max + 1;
}

static bool spell(const tutti_uid_pattern *pattern, tutti_uid_places places, tutti_uids *uids,
                  GError **error)
{
    /* It is written once, and in a virtual machine fresh huge pages can cost more than small. */
    char **texts = g_try_malloc(MAX(places.count * bytes_each(pattern), 1));
    if (texts == NULL)
        return tutti_refuse(error, "not enough memory for %zu uids", (size_t)places.count);
    *uids = (tutti_uids){places.count, (const char *const *)texts};
    char *end = (char *)&texts[places.count];
    for (uint64_t index = 0; index < places.count; index++) {
        texts[index] = end;
        end = tutti_uid_pattern_write(pattern, &places.places[index * pattern->words], end);
        *end++ = '\0';
    }
    return true;
}

typedef struct {
    const tutti_uid_sample_options *options;
    const tutti_uid_pattern *pattern;
} inquiry;

static bool ask_caller(const tutti_uid_round *round, void *context, GError **error)
{
    const inquiry *self = context;
    g_auto(tutti_uids) asked = {0};
    return spell(self->pattern, round->candidates, &asked, error) &&
           (self->options->lookup(asked.texts, asked.count, round->taken, self->options->context) ||
            tutti_fail(error, TUTTI_ERROR_FAILED, "the lookup of taken uids failed"));
}

static tutti_uid_sampler *draw(const tutti_uid_sample_options *options,
                               const tutti_uid_request *request, GError **error)
{
    const uint64_t list_bytes_each = bytes_each(request->pattern);
    if (options->store == NULL)
        return tutti_sample(request, list_bytes_each, options->lookup != NULL ? ask_caller : NULL,
                            &(inquiry){options, request->pattern}, error);

    tutti_etcd_settings store;
    tutti_taken_uids taken = {request->pattern};
    tutti_uid_sampler *sampler = NULL;
    if ((options->lookup == NULL || tutti_refuse(error, "give a lookup or a store, not both")) &&
        tutti_api_store(options->store, &store, error) &&
        tutti_etcd_add_taken(&store, taken.pattern, &taken.keys, error))
        sampler = tutti_sample(request, list_bytes_each, tutti_look_up_taken, &taken, error);
    tutti_set_clear(&taken.keys);
    return sampler;
}

static bool sample(const tutti_uid_sample_options *options, tutti_uids *uids, GError **error)
{
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse_any(options->pattern, error);
    if (pattern == NULL)
        return false;
    const tutti_uid_request request = {pattern, options->count,
                                       options->seed != NULL ? *options->seed : tutti_fresh_seed(),
                                       options->attempts};
    g_autoptr(tutti_uid_sampler) sampler = draw(options, &request, error);
    if (sampler == NULL || !spell(pattern, tutti_uid_sampler_found(sampler), uids, error))
        return false;
    uids->grid_is_full = tutti_uid_sampler_is_full(sampler);
    return tutti_uid_sampler_check(sampler, error);
}

tutti_status tutti_uid_sample(const tutti_uid_sample_options *options, tutti_uids *uids,
                              tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(uids, &cause)) {
        *uids = (tutti_uids){0};
        if (tutti_api_require(options, &cause))
            sample(options, uids, &cause);
    }
    return tutti_api_return(cause, error);
}
