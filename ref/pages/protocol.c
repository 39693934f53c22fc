#include "ref/pages/protocol.h"

#include "base/units.h"
#include "ref/pages/rank.h"
#include "ref/pages/referee.h"
#include "ref/pages/sample.h"
#include "ref/pages/server.h"

#include <inttypes.h>

enum {
    BYTES_A_RANK = 4096,
    BYTES_A_SLOT = 512,
    BYTES_A_PAGE = 100, /* its note */
};

static bool check(const tutti_protocol_setup *setup, GError **error)
{
    if (setup->paging.fetch.window == 0)
        return tutti_refuse(error, "this machine runs in <pages>");
    return setup->count * setup->ranks <= TUTTI_PAGES_MAX ||
           tutti_refuse(error, "the ranks would fetch more than %u pages", TUTTI_PAGES_MAX);
}

static uint64_t bytes(const tutti_protocol_setup *setup)
{
    return setup->ranks *
           (BYTES_A_RANK + (uint64_t)tutti_fetch_slots(&setup->paging.fetch) * BYTES_A_SLOT +
            setup->count * BYTES_A_PAGE);
}

/* Within its patience a rank gains a row or gives up. */
static tutti_tolerance tolerance(const tutti_protocol_setup *setup)
{
    const tutti_paging *paging = &setup->paging;
    const double rows = (double)setup->count * (double)paging->rows_per_page;
    const double recovery_ps = (rows + 1) * (double)paging->fetch.patience_ps;
    return (tutti_tolerance){.span_ps = paging->fetch.timeout_ps,
                             .recovery_ps = (uint64_t)MIN(recovery_ps, 2.0 * TUTTI_TIME_PS_MAX),
                             .survives_loss = true,
                             .vital_ranks = TUTTI_PAGE_SERVER_RANK + 1};
}

static void describe_letter(G_GNUC_UNUSED const tutti_protocol_setup *setup,
                            const tutti_letter *letter, GString *text)
{
    const tutti_page_message *message = tutti_page_message_read(letter);
    if (message == NULL) {
        g_string_append(text, "a malformed letter");
        return;
    }
    const tutti_fetch_request *request = &message->request;
    if (!message->is_reply)
        g_string_append_printf(text, "a request for %u rows from row %u of", request->rows,
                               request->skip);
    else if (message->status == TUTTI_STATUS_OK)
        g_string_append_printf(text, "%u rows%s of", message->rows,
                               message->flaw == TUTTI_FLAW_TOO_BIG ? " and a truncated one" : "");
    else
        g_string_append_printf(text, "status %u for", message->status);
    g_string_append_printf(text, " page %" PRIu64, request->page);
}

static void describe_note(const tutti_protocol_setup *setup, const tutti_note *note, GString *text)
{
    if (note->kind == TUTTI_NOTE_PAGE) {
        g_string_append_printf(text, "delivers page %" PRIu64, note->values[0]);
        return;
    }
    g_autofree char *cause =
        tutti_fetch_describe_cause(&setup->paging.fetch, (tutti_fetch_cause)note->values[1]);
    g_string_append_printf(text, "gives up on page %" PRIu64 " %s", note->values[0], cause);
}

const tutti_protocol tutti_page_protocol = {
    "fetch",         check,        bytes, tolerance, tutti_page_rank_new, tutti_page_referee_new,
    describe_letter, describe_note};
