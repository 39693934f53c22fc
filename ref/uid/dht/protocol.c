#include "ref/uid/dht/protocol.h"

#include "base/units.h"
#include "ref/uid/dht/message.h"
#include "ref/uid/dht/server.h"
#include "ref/uid/holders.h"

#include <inttypes.h>
#include <string.h>

enum {
    UIDS_MAX = 1 << 24,
    TERMS_MAX = 10000,
    REFEREE_BYTES_A_UID = 300,
    ID_BITS = 64,
};

typedef struct {
    tutti_referee referee;
    const tutti_protocol_setup *setup;
    tutti_holders *holders;
    GHashTable *ever_held; /* but for those taken from the start */
    tutti_ruling excused;
    uint64_t lookups, keys, messages, timeouts, needless_give_ups;
} race_referee;

static void see_note(race_referee *self, const tutti_note *note)
{
    const tutti_protocol_setup *setup = self->setup;
    if (note->kind == TUTTI_DHT_LOOKED_UP) {
        self->lookups++;
        self->keys += note->values[1];
    } else if (note->kind == TUTTI_CLAIM_HOLDS && note->values[0] >= setup->claim.taken) {
        g_hash_table_add(self->ever_held, GSIZE_TO_POINTER(note->values[0]));
    } else if (note->kind == TUTTI_CLAIM_GAVE_UP) {
        self->needless_give_ups +=
            setup->claim.taken + g_hash_table_size(self->ever_held) < setup->pattern->size;
    }
    self->timeouts += note->kind == TUTTI_DHT_TIMED_OUT;
}

static void see(tutti_referee *referee, const tutti_happening *happening, tutti_ruling *ruling)
{
    race_referee *self = (race_referee *)referee;
    const bool is_excused = self->setup->claim.allows_collisions &&
                            happening->kind == TUTTI_HAPPENING_NOTED &&
                            happening->note->kind == TUTTI_CLAIM_HOLDS;
    tutti_holders_see(self->holders, happening, is_excused ? &self->excused : ruling);
    self->messages += happening->kind == TUTTI_HAPPENING_SENT;
    if (happening->kind == TUTTI_HAPPENING_NOTED)
        see_note(self, happening->note);
}

static double collision_rate(const tutti_holdings *totals)
{
    return (double)totals->collisions / (double)MAX(totals->taken, 1);
}

static char *summarise(const race_referee *self, const tutti_holdings *totals)
{
    g_autofree char *mean = tutti_describe_time((uint64_t)totals->claim_ps_mean);
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "%" PRIu64 " of %" PRIu64 " uids collide (%.3g%%), %" PRIu64
                    " lookups, %" PRIu64 " messages, %s a claim",
                    totals->collisions, totals->taken, 100 * collision_rate(totals), self->lookups,
                    self->messages, mean);
    if (self->timeouts > 0)
        g_string_append_printf(text, ", %" PRIu64 " timeouts", self->timeouts);
    if (totals->short_ranks > 0 || self->needless_give_ups > 0)
        g_string_append_printf(
            text, "; %" PRIu64 " of %u ranks gave up, %" PRIu64 " though uids were free",
            totals->short_ranks, self->setup->ranks, self->needless_give_ups);
    return g_string_free(text, false);
}

static void conclude(tutti_referee *referee, bool reports, tutti_ruling *ruling)
{
    const race_referee *self = (race_referee *)referee;
    const tutti_holdings totals = tutti_holders_conclude(self->holders, ruling);
    if (!reports)
        return;
    const tutti_figure figures[TUTTI_FIGURES_MAX] = {
        {"uids", (double)totals.taken},
        {"collisions", (double)totals.collisions},
        {"collision_rate", collision_rate(&totals)},
        {"lookups", (double)self->lookups},
        {"uids_looked_up", (double)self->keys},
        {"messages", (double)self->messages},
        {"timeouts", (double)self->timeouts},
        {"claim_us_mean", tutti_in_us((uint64_t)totals.claim_ps_mean)},
        {"claim_us_max", tutti_in_us(totals.claim_ps_max)},
        {"gave_up", (double)totals.short_ranks},
        {"gave_up_with_uids_free", (double)self->needless_give_ups},
    };
    memcpy(ruling->figures, figures, sizeof figures);
    ruling->summary = summarise(self, &totals);
}

static void referee_free(tutti_referee *referee)
{
    race_referee *self = (race_referee *)referee;
    tutti_holders_free(self->holders);
    tutti_ruling_clear(&self->excused);
    g_hash_table_unref(self->ever_held);
    g_free(self);
}

static tutti_referee *referee_new(const tutti_protocol_setup *setup)
{
    race_referee *self = g_new(race_referee, 1);
    *self = (race_referee){{see, conclude, referee_free},
                           setup,
                           tutti_holders_new(setup),
                           g_hash_table_new(NULL, NULL)};
    return &self->referee;
}

static bool check(const tutti_protocol_setup *setup, GError **error)
{
    const tutti_claim_settings *claim = &setup->claim;
    if (setup->count == 0)
        return tutti_refuse(error, "each rank must claim at least one uid");
    if (setup->count > UIDS_MAX / setup->ranks)
        return tutti_refuse(error, "the ranks would claim more than the limit of %d uids",
                            UIDS_MAX);
    if (claim->replicas > claim->bucket_size)
        return tutti_refuse(error, "replicas must not pass the bucket-size of %" PRIu64,
                            claim->bucket_size);
    if (claim->taken > setup->pattern->size)
        return tutti_refuse(error, "%" PRIu64 " uids cannot be taken of '%s', which has %" PRIu64,
                            claim->taken, setup->pattern->text, setup->pattern->size);
    if ((claim->spread_ps + claim->startup_ps + claim->reply_timeout_ps) / claim->ttl_ps >
        TERMS_MAX)
        return tutti_refuse(
            error, "spread + startup + reply-timeout must not pass %d times the ttl", TERMS_MAX);
    return true;
}

static uint64_t bytes(const tutti_protocol_setup *setup)
{
    return setup->ranks * (tutti_dht_server_bytes(setup) + setup->count * REFEREE_BYTES_A_UID);
}

/* At worst every draw is searched for alone and then declared, and each peer asked is silent. Twice
 * that leaves room for slow clocks. */
static tutti_tolerance tolerance(const tutti_protocol_setup *setup)
{
    const tutti_claim_settings *claim = &setup->claim;
    const double searches = (double)setup->count * (double)(claim->attempts + 1);
    const double waits = searches * 2 * (double)MIN(setup->ranks, ID_BITS * claim->bucket_size);
    const double recovery_ps = 2 * ((double)(claim->spread_ps + claim->startup_ps) +
                                    waits * (double)claim->reply_timeout_ps);
    return (tutti_tolerance){.span_ps = MAX(claim->ttl_ps, claim->spread_ps + claim->startup_ps),
                             .recovery_ps = (uint64_t)MIN(recovery_ps, (double)TUTTI_TIME_PS_MAX),
                             .drift = claim->drift,
                             .survives_loss = true,
                             .survives_crashes = true};
}

static void describe_letter(const tutti_protocol_setup *setup, const tutti_letter *letter,
                            GString *text)
{
    static const char *const words[] = {
        [TUTTI_DHT_FIND] = "a search for ",
        [TUTTI_DHT_FOUND] = "word that it has no record of ",
        [TUTTI_DHT_STORE] = "a declaration of ",
        [TUTTI_DHT_STORED] = "a receipt for ",
    };
    const tutti_dht_message *message = tutti_dht_message_in(letter);
    if (message == NULL || message->uid >= setup->pattern->size) {
        g_string_append(text, "a malformed letter");
        return;
    }
    g_string_append(text, message->is_declared ? "its record of " : words[message->kind]);
    tutti_uid_pattern_append(setup->pattern, message->uid, text);
}

static void describe_note(const tutti_protocol_setup *setup, const tutti_note *note, GString *text)
{
    const uint64_t *values = note->values;
    if (note->kind >= TUTTI_DHT_LOOKED_UP &&
        (note->kind > TUTTI_DHT_TIMED_OUT || values[0] >= setup->pattern->size)) {
        g_string_append(text, "makes a malformed note");
    } else if (note->kind == TUTTI_DHT_TIMED_OUT) {
        g_string_append_printf(text, "stops waiting for rank %" PRIu64 " about ", values[1]);
        tutti_uid_pattern_append(setup->pattern, values[0], text);
    } else if (note->kind == TUTTI_DHT_LOOKED_UP && values[1] == 1) {
        g_string_append(text, "finds ");
        tutti_uid_pattern_append(setup->pattern, values[0], text);
        g_string_append(text, values[2] > 0 ? " taken" : " free");
    } else if (note->kind == TUTTI_DHT_LOOKED_UP) {
        g_string_append_printf(text, "finds %" PRIu64 " of %" PRIu64 " uids free",
                               values[1] - values[2], values[1]);
    } else {
        tutti_claim_describe(setup->pattern, note, text);
    }
}

const tutti_protocol tutti_check_then_declare_protocol = {
    .name = "check-then-declare",
    .check = check,
    .bytes = bytes,
    .tolerance = tolerance,
    .program_new = tutti_dht_server_new,
    .referee_new = referee_new,
    .describe_letter = describe_letter,
    .describe_note = describe_note,
};
