/* Writes a failure as a scenario, once that is seen to fail as `tutti run` reads and runs it. */
#include "base/file.h"
#include "formats/scenario.h"
#include "formats/topology.h"
#include "studies/explore_variant.h"
#include "studies/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    NAMES_MAX = 10000,
    SPELT_LINKS_MAX = 256,
};

static void add_comment(xmlDoc *document, const tutti_target *target, const tutti_failure *failure)
{
    g_autofree char *words = g_strdup_printf(
        "\nShrunk by tutti explore from seed %" PRIu64 " of %s.\n\n%s%s: %s\n", failure->seed,
        target->title, failure->account, failure->broken, failure->how);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *valid = g_utf8_make_valid(words, -1);
    /* A comment holds no control character, and no two dashes in a row. */
    for (const char *letter = valid; *letter != '\0'; letter++) {
        if (*letter == '-' && letter[-1] == '-')
            g_string_append_c(text, ' ');
        g_string_append_c(text, g_ascii_iscntrl(*letter) && *letter != '\n' ? ' ' : *letter);
    }
    xmlAddPrevSibling(xmlDocGetRootElement(document), xmlNewComment((const xmlChar *)text->str));
}

static xmlDoc *document_of(const tutti_target *target, const tutti_variant *variant,
                           const xmlNode *topology, const tutti_failure *failure)
{
    const tutti_setting *setting = &variant->setting;
    g_autofree char *name = g_strdup_printf("%s: %s", failure->subject, failure->broken);
    tutti_scenario scenario = *target->scenario;
    scenario.name = name;
    scenario.ranks = setting->ranks;
    scenario.seed = setting->seed;
    scenario.order = variant->order == setting->seed ? TUTTI_UNSET : variant->order;
    scenario.errors = variant->faults->len > 0 ? TUTTI_ERRORS_ALLOWED : TUTTI_ERRORS_FAIL;
    scenario.is_run_twice = g_str_equal(failure->broken, TUTTI_BROKEN_DETERMINISM);
    xmlDoc *document = tutti_scenario_write(&scenario, NULL, NULL);
    xmlNode *root = xmlDocGetRootElement(document);
    if (topology != NULL)
        xmlAddChild(root, xmlDocCopyNode((xmlNode *)topology, document, 1));
    tutti_scenario_write_task(document, &setting->task);
    for (uint32_t index = 0; index < variant->faults->len; index++)
        tutti_scenario_write_fault(root, &g_array_index(variant->faults, tutti_fault, index),
                                   setting->topology);
    add_comment(document, target, failure);
    return document;
}

static bool check_fails(GBytes *text, const char *name, GError **error)
{
    g_autoptr(xmlDoc) document = tutti_xml_parse(text, name, error);
    g_autoptr(tutti_scenario) scenario =
        document == NULL ? NULL : tutti_scenario_read(document, NULL, error);
    if (scenario == NULL)
        return false;
    g_autoptr(tutti_verdict) verdict = tutti_trial(scenario, &(tutti_trial_settings){0});
    if (verdict->status == 0)
        return tutti_refuse(error, "the scenario passes when it is run on its own");
    return verdict->status == TUTTI_ERROR_FAILED ||
           tutti_refuse(error, "%s", (const char *)verdict->failures->pdata[0]);
}

static GBytes *failing_text(const tutti_target *target, const tutti_variant *variant,
                            const xmlNode *topology, const tutti_failure *failure, GError **error)
{
    const char *name = "the shrunk scenario";
    g_autoptr(xmlDoc) document = document_of(target, variant, topology, failure);
    g_autoptr(GBytes) text = tutti_xml_format_readable(document, true, name, error);
    return text != NULL && check_fails(text, name, error) ? g_steal_pointer(&text) : NULL;
}

/* The nodes and links of a topology that is in a file of its own; null if it is not, or is large.
 */
static xmlDoc *spelt_out(const xmlNode *node, const tutti_topology *topology)
{
    g_autofree char *file = node == NULL ? NULL : tutti_xml_attribute(node, "file");
    g_autoptr(GBytes) text = file != NULL && topology->links->len <= SPELT_LINKS_MAX
                                 ? tutti_topology_format(topology, NULL)
                                 : NULL;
    return text == NULL ? NULL : tutti_xml_parse(text, file, NULL);
}

static bool holds(const char *path, GBytes *text)
{
    g_autoptr(GBytes) old = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                ? tutti_file_read(path, TUTTI_XML_BYTES_MAX, NULL)
                                : NULL;
    return old != NULL && g_bytes_equal(old, text);
}

/* Takes the first name that is free or holds this very text. Other shards may be at it too. */
static char *write_new(const char *folder, const char *stem, GBytes *text, GError **error)
{
    int cause = g_mkdir_with_parents(folder, 0777) == 0 ? EEXIST : errno;
    for (uint32_t number = 1; cause == EEXIST && number <= NAMES_MAX; number++) {
        g_autofree char *name = number == 1 ? g_strconcat(stem, ".xml", NULL)
                                            : g_strdup_printf("%s-%u.xml", stem, number);
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (holds(path, text))
            return g_steal_pointer(&path);
        const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file < 0) {
            cause = errno;
            continue;
        }
        close(file);
        if (tutti_file_write(path, g_bytes_get_data(text, NULL), g_bytes_get_size(text), error))
            return g_steal_pointer(&path);
        unlink(path);
        return NULL;
    }
    (void)tutti_refuse(error, "%s: %s", folder, g_strerror(cause));
    return NULL;
}

static bool tell(const tutti_ground *ground, const tutti_variant *variant, tutti_failure *failure,
                 GError **error)
{
    g_auto(tutti_judgement) judgement = {0};
    const bool twice = g_str_equal(failure->broken, TUTTI_BROKEN_DETERMINISM);
    g_autofree char *account =
        tutti_rig_account(ground->rig, tutti_variant_take(variant, twice), &judgement, error);
    if (account == NULL)
        return false;
    if (g_strcmp0(judgement.broken, failure->broken) != 0)
        return tutti_refuse(error, "it does not fail the same way each time");
    /* The prover's objection is to another order of events than the one that ran. */
    if (g_str_equal(failure->broken, TUTTI_BROKEN_PROOF))
        *account = '\0';
    g_free(failure->how);
    failure->how = g_steal_pointer(&judgement.how);
    failure->account = g_steal_pointer(&account);
    failure->ranks = variant->setting.ranks;
    failure->faults = variant->faults->len;
    return true;
}

bool tutti_failure_save(const tutti_target *target, const tutti_variant *variant,
                        const char *folder, tutti_failure *failure, GError **error)
{
    g_autoptr(tutti_ground) ground = tutti_ground_new(target, &variant->setting, error);
    if (ground == NULL || !tell(ground, variant, failure, error))
        return false;
    g_clear_pointer(&ground, tutti_ground_free);
    g_autofree char *stem = g_strdup_printf("%s-%s", failure->subject, failure->broken);
    g_strcanon(stem, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_", '-');

    /* Spelt out, a topology may route otherwise, and the scenario must then name its file. */
    const tutti_topology *topology = variant->setting.topology;
    const xmlNode *node = topology == target->scenario->topology ? target->topology : NULL;
    g_autoptr(xmlDoc) spelt = spelt_out(node, topology);
    g_autoptr(GBytes) text = NULL;
    if (spelt != NULL)
        text = failing_text(target, variant, xmlDocGetRootElement(spelt), failure, NULL);
    if (text == NULL)
        text = failing_text(target, variant, node, failure, error);
    if (text == NULL)
        return false;
    failure->path = write_new(folder, stem, text, error);
    return failure->path != NULL;
}
