#include "formats/golden.h"

#include "formats/scenario.h"

#include <string.h>

xmlNode *tutti_golden_write(const tutti_outcome *outcome, const char *case_label)
{
    g_autofree char *digest = g_strdup_printf(TUTTI_DIGEST_FORMAT, outcome->digest);
    /* Such outputs follow the timing, which a better model may change. */
    const bool is_fixed = outcome->breakdown == NULL && !tutti_task_is_protocol(&outcome->task);
    const tutti_golden golden = {
        .case_label = case_label,
        .choices = outcome->task.choices,
        .digest = outcome->has_data && is_fixed ? digest : NULL,
        .time_ps = outcome->backend == TUTTI_BACKEND_SIM ? outcome->time_ps : TUTTI_UNSET,
        .tolerance = outcome->task.golden.tolerance,
    };
    xmlNode *node = tutti_xml_write(&tutti_golden_element, &golden);
    /* Also at its default, to show where it can be changed. */
    g_autofree char *percent = g_strdup_printf("%.12g%%", golden.tolerance * 100);
    if (golden.time_ps != TUTTI_UNSET)
        xmlSetProp(node, (const xmlChar *)"tolerance", (const xmlChar *)percent);
    return node;
}

static void drop(xmlNode *node)
{
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

/* Adds the child on a line of its own, one step further in than its parent. */
static void append_indented(xmlNode *parent, xmlNode *child)
{
    const char *before =
        xmlIsBlankNode(parent->prev) ? strrchr((const char *)parent->prev->content, '\n') : NULL;
    const char *indent = before == NULL ? "  " : before + 1;
    g_autofree char *opening = g_strconcat("\n", indent, indent, NULL);
    g_autofree char *closing = g_strconcat("\n", indent, NULL);
    if (xmlIsBlankNode(parent->last))
        drop(parent->last);
    xmlAddChild(parent, xmlNewText((const xmlChar *)opening));
    xmlAddChild(parent, child);
    xmlAddChild(parent, xmlNewText((const xmlChar *)closing));
}

/* The task's goldens by case, once those of no case are removed. */
static GHashTable *prune_task(xmlNode *task, const tutti_matrix *matrix)
{
    GHashTable *kept = g_hash_table_new(NULL, NULL);
    for (xmlNode *child = xmlFirstElementChild(task), *next = NULL; child != NULL; child = next) {
        next = xmlNextElementSibling(child);
        if (!tutti_xml_is(child, &tutti_golden_element))
            continue;
        const char *label = tutti_golden_case(child);
        if (tutti_matrix_has_case(matrix, label)) {
            g_hash_table_insert(kept, (void *)label, child);
            continue;
        }
        if (xmlIsBlankNode(child->prev))
            drop(child->prev);
        drop(child);
    }
    return kept;
}

void tutti_goldens_update(xmlDoc *document, const tutti_matrix *matrix, const GPtrArray *verdicts)
{
    g_autofree uint32_t *next_outcomes = g_new0(uint32_t, verdicts->len);
    xmlNode *task = tutti_task_node_from(xmlFirstElementChild(xmlDocGetRootElement(document)));
    for (; task != NULL; task = tutti_task_node_from(xmlNextElementSibling(task))) {
        g_autoptr(GHashTable) old_goldens = prune_task(task, matrix);
        for (uint32_t index = 0; index < verdicts->len; index++) {
            const tutti_verdict *verdict = verdicts->pdata[index];
            const tutti_outcome *outcome = tutti_verdict_outcome(verdict, next_outcomes[index]);
            next_outcomes[index] += outcome->task.placement == TUTTI_BOTH_PLACES ? 2 : 1;
            xmlNode *golden = tutti_golden_write(outcome, verdict->case_label);
            xmlNode *old = g_hash_table_lookup(old_goldens, verdict->case_label);
            if (old == NULL)
                append_indented(task, golden);
            else
                xmlFreeNode(xmlReplaceNode(old, golden));
        }
    }
}
