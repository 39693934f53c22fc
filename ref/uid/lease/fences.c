#include "ref/uid/lease/fences.h"

#include <inttypes.h>

/* Who held a uid, in the order that they took it. */
typedef struct {
    uint64_t fence, claim;
    uint32_t rank;
    uint32_t earlier; /* its place in the list of all, from 1; 0 is none */
    bool has_written;
} hold;

static hold *hold_at(const tutti_fences *fences, uint32_t place)
{
    return place == 0 ? NULL : &g_array_index(fences->holds, hold, place - 1);
}

static uint32_t newest_of(const tutti_fences *fences, uint64_t uid)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(fences->newest_of_uid, GSIZE_TO_POINTER(uid)));
}

static void see_hold(tutti_fences *fences, uint32_t rank, const tutti_note *note,
                     tutti_ruling *ruling)
{
    const uint64_t uid = note->values[0];
    const hold begun = {note->values[1], fences->claims[rank], rank, newest_of(fences, uid)};
    const hold *last = hold_at(fences, begun.earlier);
    if (last != NULL && begun.fence <= last->fence) {
        g_autofree char *name = tutti_claim_uid_text(fences->pattern, uid);
        tutti_ruling_breach(ruling, TUTTI_BROKEN_FENCE,
                            "rank %u holds %s with fence %" PRIu64
                            ", after rank %u held it with fence %" PRIu64,
                            rank, name, begun.fence, last->rank, last->fence);
    }
    g_array_append_val(fences->holds, begun);
    g_hash_table_insert(fences->newest_of_uid, GSIZE_TO_POINTER(uid),
                        GUINT_TO_POINTER(fences->holds->len));
}

/* It goes by who wrote, and not by the fencing number, which is what is on trial. */
static void see_write(tutti_fences *fences, const tutti_note *note, tutti_ruling *ruling)
{
    const hold *later_writer = NULL;
    hold *writer = hold_at(fences, newest_of(fences, note->values[0]));
    for (; writer != NULL && (writer->rank != note->values[2] || writer->claim != note->values[3]);
         writer = hold_at(fences, writer->earlier))
        if (writer->has_written)
            later_writer = writer;
    if (writer != NULL)
        writer->has_written = true;
    if (writer != NULL && later_writer == NULL)
        return;
    g_autofree char *name = tutti_claim_uid_text(fences->pattern, note->values[0]);
    if (writer == NULL)
        tutti_ruling_breach(ruling, TUTTI_BROKEN_WRITE,
                            "%s accepts a write from rank %" PRIu64 ", whose claim never held it",
                            name, note->values[2]);
    else
        tutti_ruling_breach(ruling, TUTTI_BROKEN_WRITE,
                            "%s accepts a write from rank %u (fence %" PRIu64
                            ") after one from its later holder, rank %u (fence %" PRIu64 ")",
                            name, writer->rank, writer->fence, later_writer->rank,
                            later_writer->fence);
}

void tutti_fences_see(tutti_fences *fences, const tutti_happening *happening, tutti_ruling *ruling)
{
    const tutti_note *note = happening->note;
    if (note->kind == TUTTI_CLAIM_BEGUN)
        fences->claims[happening->rank] = note->values[1];
    else if (note->kind == TUTTI_CLAIM_HOLDS)
        see_hold(fences, happening->rank, note, ruling);
    else if (note->kind == TUTTI_CLAIM_WRITTEN)
        see_write(fences, note, ruling);
    fences->refused_writes += note->kind == TUTTI_CLAIM_FENCED;
}

tutti_fences tutti_fences_start(const tutti_protocol_setup *setup)
{
    return (tutti_fences){setup->pattern, g_new0(uint64_t, setup->ranks),
                          g_array_new(false, false, sizeof(hold)), g_hash_table_new(NULL, NULL)};
}

void tutti_fences_clear(tutti_fences *fences)
{
    g_free(fences->claims);
    g_array_unref(fences->holds);
    g_hash_table_unref(fences->newest_of_uid);
}
