#include "ref/uid/claim.h"

#include "base/units.h"

#include <inttypes.h>

static void add_time(const tutti_note *note, GString *text)
{
    if (note->lasts_ps == TUTTI_NEVER)
        return;
    g_autofree char *time = tutti_describe_time(note->lasts_ps);
    g_string_append_printf(text, " for %s", time);
}

static void add_uid(const tutti_uid_pattern *pattern, const tutti_note *note, GString *text)
{
    g_autofree char *uid = tutti_claim_uid_text(pattern, note->values[0]);
    g_string_append(text, uid);
    if (note->values[1] != 0)
        g_string_append_printf(text, " with fence %" PRIu64, note->values[1]);
}

static const char *const words_before_count[TUTTI_CLAIM_NOTE_COUNT] = {
    [TUTTI_CLAIM_BEGUN] = "begins to claim",
    [TUTTI_CLAIM_COMPLETE] = "has completed its claim of",
    [TUTTI_CLAIM_FULL] = "reports a full grid, holding",
    [TUTTI_CLAIM_GAVE_UP] = "gives up, holding",
    [TUTTI_CLAIM_LOST] = "loses its lease on",
    [TUTTI_CLAIM_RELEASED] = "releases",
};

void tutti_claim_describe(const tutti_uid_pattern *pattern, const tutti_note *note, GString *text)
{
    if (note->kind >= TUTTI_CLAIM_NOTE_COUNT) {
        g_string_append(text, "makes an unknown note");
        return;
    }
    switch (note->kind) {
    case TUTTI_CLAIM_HOLDS:
        g_string_append(text, "holds ");
        add_uid(pattern, note, text);
        add_time(note, text);
        break;
    case TUTTI_CLAIM_RENEWED:
        g_string_append(text, "has renewed what it holds");
        add_time(note, text);
        break;
    case TUTTI_CLAIM_WRITTEN:
    case TUTTI_CLAIM_FENCED:
        g_string_append_printf(text, "%s rank %" PRIu64 "'s write to ",
                               note->kind == TUTTI_CLAIM_WRITTEN ? "accepts" : "refuses",
                               note->values[2]);
        add_uid(pattern, note, text);
        break;
    default:
        g_string_append_printf(text, "%s %" PRIu64 " uid%s", words_before_count[note->kind],
                               note->values[0], note->values[0] == 1 ? "" : "s");
    }
}

char *tutti_claim_uid_text(const tutti_uid_pattern *pattern, uint64_t uid)
{
    if (uid >= pattern->size)
        return g_strdup("a uid outside the grid");
    GString *text = g_string_new(NULL);
    tutti_uid_pattern_append(pattern, uid, text);
    return g_string_free(text, false);
}
