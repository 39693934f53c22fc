#include "backends/etcd/survey.h"

#include "backends/etcd/scan.h"

static void add_key(const tutti_etcd_scan *scan, const char *text, G_GNUC_UNUSED const json_t *pair)
{
    uint64_t place[TUTTI_UID_WORDS_MAX];
    if (!tutti_uid_pattern_find(scan->context, text, place))
        return;
    const uint64_t key = tutti_uid_pattern_key(scan->context, place);
    g_array_append_val(scan->found, key);
}

/* Claimers that race for a grid's last uids ask again and again. The keys that were created since
 * are all that has changed, if they account for the new count; otherwise it reads all again. */
bool tutti_etcd_survey_update(tutti_etcd_survey *survey, tutti_etcd_line *line,
                              const tutti_uid_pattern *pattern, GError **error)
{
    if (survey->taken == NULL)
        survey->taken = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autofree char *prefix = tutti_etcd_prefix_of(pattern);
    tutti_etcd_scan scan = {prefix, survey->revision, .visit = add_key, .context = pattern,
                            .found = survey->taken};
    if (!tutti_etcd_scan_run(&scan, line, error))
        return false;
    const bool adds_up =
        scan.revision >= survey->revision && scan.count == survey->key_count + scan.returned;
    if (survey->revision != 0 && !adds_up) {
        tutti_etcd_survey_clear(survey);
        return tutti_etcd_survey_update(survey, line, pattern, error);
    }
    survey->revision = scan.revision;
    survey->key_count = scan.count;
    return true;
}

void tutti_etcd_survey_clear(tutti_etcd_survey *survey)
{
    g_clear_pointer(&survey->taken, g_array_unref);
    *survey = (tutti_etcd_survey){0};
}

bool tutti_etcd_add_taken(const tutti_etcd_settings *settings, const tutti_uid_pattern *pattern,
                          tutti_set *keys, GError **error)
{
    g_autoptr(tutti_etcd) etcd = tutti_etcd_open(settings, error);
    g_auto(tutti_etcd_line) line = {0};
    g_auto(tutti_etcd_survey) survey = {0};
    if (etcd == NULL || !tutti_etcd_line_open(&line, etcd, error) ||
        !tutti_etcd_survey_update(&survey, &line, pattern, error) ||
        !tutti_set_reserve(keys, keys->count + survey.taken->len, error))
        return false;
    for (uint32_t index = 0; index < survey.taken->len; index++)
        tutti_set_add(keys, g_array_index(survey.taken, uint64_t, index));
    return true;
}
