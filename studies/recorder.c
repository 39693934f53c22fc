#include "studies/recorder.h"

#include "formats/recording.h"
#include "run/script.h"
#include "studies/task_files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

struct tutti_recorder {
    const char *path;
    GString *text;
    bool has_cases;
    GError *failure; /* the first case that cannot be recorded */

    /* Of the case that is running. */
    xmlDoc *script;
    GString *outcomes;
};

static bool check_path(const char *path, GError **error)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (*path == '\0' || (exists && S_ISDIR(status.st_mode)))
        return tutti_refuse(error, "--record needs a file's name, not '%s'", path);
    if (exists && S_ISREG(status.st_mode) && status.st_size > 0 && !tutti_is_recording_file(path))
        return tutti_refuse(error, "%s: is not a recording, so --record does not replace it", path);
    g_autofree char *folder = g_path_get_dirname(path);
    return access(exists ? path : folder, W_OK) == 0 ||
           tutti_refuse(error, "%s: %s", path, g_strerror(errno));
}

tutti_recorder *tutti_recorder_new(const char *path, GError **error)
{
    if (!check_path(path, error))
        return NULL;
    tutti_recorder *self = g_new(tutti_recorder, 1);
    *self = (tutti_recorder){path, tutti_recording_start(), .outcomes = g_string_new(NULL)};
    return self;
}

void tutti_recorder_free(tutti_recorder *recorder)
{
    g_string_free(recorder->text, TRUE);
    g_string_free(recorder->outcomes, TRUE);
    g_clear_pointer(&recorder->script, xmlFreeDoc);
    g_clear_error(&recorder->failure);
    g_free(recorder);
}

void tutti_recorder_add(tutti_recorder *recorder, const tutti_plan *plan, tutti_errors errors,
                        const tutti_outcome *outcome)
{
    if (recorder->script == NULL)
        recorder->script = tutti_script_new(plan->scenario, NULL, errors);
    tutti_script_add(recorder->script, plan);
    g_autofree char *files_digest = tutti_task_files_digest(&plan->task, plan->ranks, NULL);
    tutti_outcome recorded = *outcome;
    recorded.files_digest = files_digest;
    if (plan->shape.order != NULL)
        recorded.not_replayed = (char *)"the order in which NCCL folded is not recorded";
    tutti_recording_add_outcome(recorder->outcomes, &recorded);
}

void tutti_recorder_end_case(tutti_recorder *recorder, const tutti_verdict *verdict,
                             tutti_backend_kind backend, const GError *failure)
{
    g_autoptr(xmlDoc) script = g_steal_pointer(&recorder->script);
    if (script == NULL && !g_error_matches(failure, TUTTI_ERROR, TUTTI_ERROR_FAILED))
        return;
    g_autoptr(GBytes) xml =
        script == NULL ? NULL
                       : tutti_xml_format_readable(script, false, recorder->path,
                                                   recorder->failure ? NULL : &recorder->failure);
    g_autofree char *scenario =
        xml == NULL ? NULL : g_strndup(g_bytes_get_data(xml, NULL), g_bytes_get_size(xml));
    const tutti_recorded_case recorded = {verdict->title, backend, scenario,
                                          failure == NULL ? NULL : failure->message,
                                          verdict->expected_failure};
    tutti_recording_add_case(recorder->text, &recorded);
    if (recorder->text->len <= TUTTI_RECORDING_BYTES_MAX)
        g_string_append_len(recorder->text, recorder->outcomes->str,
                            (gssize)recorder->outcomes->len);
    g_string_truncate(recorder->outcomes, 0);
    recorder->has_cases = true;
}

bool tutti_recorder_save(tutti_recorder *recorder, GError **error)
{
    if (recorder->failure == NULL)
        return !recorder->has_cases || tutti_recording_save(recorder->text, recorder->path, error);
    g_propagate_error(error, g_steal_pointer(&recorder->failure));
    return false;
}
