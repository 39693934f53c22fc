/* A claimer and a store, stepped by hand on one clock that wraps early in each test. */
#include "base/random.h"
#include "ref/uid/lease/census.h"
#include "ref/uid/lease/claimer.h"
#include "ref/uid/lease/store.h"
#include "tests/support.h"

#define SECONDS(count) ((uint64_t)((count) * 1e12))
#define START_PS (UINT64_MAX - SECONDS(3))

typedef struct {
    tutti_uid_pattern *pattern;
    tutti_lease_store *store;
    tutti_program *claimer;
    uint64_t now_ps;
    uint64_t timers_ps[TUTTI_CLAIMER_TIMERS]; /* time left */
    GPtrArray *requests;                      /* every one sent */
    uint32_t served;
    bool is_cut_off, has_finished;
    uint64_t notes[TUTTI_CLAIM_NOTE_COUNT];
    GString *trace; /* of the notes but for renewals */
} rig;

static void rig_clear(rig *self)
{
    g_clear_pointer(&self->claimer, tutti_program_free);
    tutti_lease_store_free(self->store);
    tutti_uid_pattern_free(self->pattern);
    g_ptr_array_unref(self->requests);
    g_string_free(self->trace, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rig, rig_clear)

static rig rig_start(const char *text, uint64_t granted_ps)
{
    tutti_uid_pattern *pattern = tutti_uid_pattern_parse(text, NULL);
    return (rig){pattern,
                 tutti_lease_store_new(pattern->size, granted_ps, 0, START_PS),
                 .now_ps = START_PS,
                 .timers_ps = {TUTTI_NEVER, TUTTI_NEVER},
                 .requests = g_ptr_array_new_with_free_func(g_free),
                 .trace = g_string_new(NULL)};
}

static void tell(rig *self, tutti_event event)
{
    for (;; event = (tutti_event){TUTTI_EVENT_DONE}) {
        event.now_ps = self->now_ps;
        const tutti_action action = self->claimer->step(self->claimer, &event, NULL);
        if (action.kind == TUTTI_ACTION_SEND) {
            g_ptr_array_add(self->requests, g_memdup2(action.letter->bytes, action.letter->length));
        } else if (action.kind == TUTTI_ACTION_SET_TIMER) {
            self->timers_ps[action.timer] = action.delay_ps;
        } else if (action.kind != TUTTI_ACTION_NOTE) {
            self->has_finished = action.kind == TUTTI_ACTION_FINISH;
            return;
        } else if (self->notes[action.note->kind]++, action.note->kind != TUTTI_CLAIM_RENEWED) {
            tutti_claim_describe(self->pattern, action.note, self->trace);
            g_string_append(self->trace, "; ");
        }
    }
}

static const tutti_lease_message *answer(rig *self, const tutti_lease_message *request)
{
    return tutti_lease_store_answer(self->store, request, self->now_ps);
}

static void serve(rig *self)
{
    while (self->served < self->requests->len) {
        const tutti_lease_message *request = self->requests->pdata[self->served++];
        const tutti_lease_message *reply = self->is_cut_off ? NULL : answer(self, request);
        if (reply == NULL || self->has_finished)
            continue;
        const tutti_letter letter = tutti_letter_of(0, reply, tutti_lease_message_bytes(reply));
        tell(self, (tutti_event){TUTTI_EVENT_LETTER, .letter = &letter});
    }
}

static void pass(rig *self, uint64_t time_ps)
{
    for (serve(self); time_ps > 0; serve(self)) {
        const uint32_t first = self->timers_ps[1] < self->timers_ps[0];
        const uint64_t step_ps = MIN(time_ps, self->timers_ps[first]);
        time_ps -= step_ps;
        self->now_ps += step_ps;
        for (uint32_t timer = 0; timer < TUTTI_CLAIMER_TIMERS; timer++)
            self->timers_ps[timer] -= self->timers_ps[timer] == TUTTI_NEVER ? 0 : step_ps;
        if (self->timers_ps[first] == 0) {
            self->timers_ps[first] = TUTTI_NEVER;
            tell(self, (tutti_event){TUTTI_EVENT_TIMER, .timer = first});
        }
    }
}

/* It asks for 10 s, with a drift of a third, which halves what it may trust. */
static void claim(rig *self, uint64_t count, bool waits)
{
    g_clear_pointer(&self->claimer, tutti_program_free);
    self->claimer = tutti_claimer_new(&(tutti_claimer_setup){
        self->pattern, count, SECONDS(10), 1.0 / 3, .name = self->served, .waits = waits});
    g_string_truncate(self->trace, 0);
    self->timers_ps[1] = TUTTI_NEVER;
    tell(self, (tutti_event){TUTTI_EVENT_START});
    serve(self);
}

static void order(rig *self, void (*give)(tutti_program *, uint64_t))
{
    give(self->claimer, self->now_ps);
    tell(self, (tutti_event){TUTTI_EVENT_DONE});
    serve(self);
}

static uint32_t free_uids(rig *self)
{
    return answer(self, &(tutti_lease_message){TUTTI_LEASE_FIND, .wanted = 1000})->count;
}

START_TEST(trusts_the_granted_time_less_the_drift)
{
    g_auto(rig) self = rig_start(NULL, SECONDS(4));
    claim(&self, 2, false);
    self.is_cut_off = true;
    pass(&self, SECONDS(1.999));
    ck_assert_str_eq(self.trace->str,
                     "begins to claim 2 uids; holds expert.0 with fence 2 for 2 s; holds expert.1 "
                     "with fence 2 for 2 s; has completed its claim of 2 uids; ");
    pass(&self, SECONDS(0.001));
    assert_contains(self.trace->str, "loses its lease on 2 uids");
    pass(&self, SECONDS(10));
    ck_assert(self.has_finished);
}
END_TEST

START_TEST(holds_for_years)
{
    g_auto(rig) self = rig_start("e.[0:3]", SECONDS(86400));
    claim(&self, 3, false);
    for (uint32_t day = 0; day < 1000; day++) {
        pass(&self, SECONDS(86400));
        ck_assert_uint_eq(free_uids(&self), 0);
    }
    ck_assert_uint_eq(self.notes[TUTTI_CLAIM_LOST], 0);
    ck_assert_uint_eq(self.notes[TUTTI_CLAIM_RENEWED], 1000 * 8);
}
END_TEST

static void (*const orders[])(tutti_program *, uint64_t) = {
    tutti_claimer_renew, tutti_claimer_leave, tutti_claimer_release};

START_TEST(knows_after_a_pause_that_it_has_lost)
{
    g_auto(rig) self = rig_start("e.[0:3]", SECONDS(10));
    claim(&self, 1, false);
    self.now_ps += SECONDS(5);
    order(&self, orders[_i]);
    ck_assert(g_str_has_suffix(self.trace->str, "claim of 1 uid; loses its lease on 1 uid; "));
    ck_assert(self.has_finished);
    ck_assert_uint_eq(free_uids(&self), 3);
}
END_TEST

START_TEST(releases_at_once_or_leaves_for_a_whole_lease)
{
    g_auto(rig) self = rig_start("e.[0:300]", SECONDS(10));
    claim(&self, 200, false);
    order(&self, tutti_claimer_release);
    ck_assert(self.has_finished);
    ck_assert_uint_eq(free_uids(&self), 300);

    claim(&self, 200, false);
    pass(&self, SECONDS(1));
    order(&self, tutti_claimer_leave);
    ck_assert(self.has_finished);
    pass(&self, SECONDS(10) - 1);
    ck_assert_uint_eq(free_uids(&self), 100);
    pass(&self, 1);
    ck_assert_uint_eq(free_uids(&self), 300);
}
END_TEST

START_TEST(keeps_a_part_and_waits_only_if_asked)
{
    g_auto(rig) self = rig_start("e.[0:5]", SECONDS(10));
    claim(&self, 3, false);
    claim(&self, 4, _i == 1);
    pass(&self, SECONDS(9.9));
    ck_assert(g_str_has_suffix(self.trace->str, "reports a full grid, holding 2 uids; "));
    pass(&self, SECONDS(2.7));
    ck_assert_uint_eq(self.notes[TUTTI_CLAIM_FULL], 1);
    ck_assert_uint_eq(self.notes[TUTTI_CLAIM_COMPLETE], 1 + _i);
    ck_assert_uint_eq(free_uids(&self), _i == 1 ? 1 : 3);
}
END_TEST

/* The fencing number that the store reports for uid 0. */
static uint64_t take(rig *self, uint64_t lease, uint64_t turn)
{
    tutti_lease_room room = {.words = {0}};
    room.message =
        (tutti_lease_message){TUTTI_LEASE_TAKE, .count = 1, .lease = lease, .turn = turn};
    const tutti_lease_message *reply = answer(self, &room.message);
    ck_assert(!reply->is_gone);
    return reply->values[1];
}

static uint64_t grant(rig *self)
{
    const tutti_lease_message *reply = answer(self, &(tutti_lease_message){TUTTI_LEASE_GRANT});
    return reply == NULL ? 0 : reply->lease;
}

START_TEST(a_copy_of_a_take_only_reads)
{
    g_auto(rig) self = rig_start("e.[0:1]", SECONDS(10));
    const uint64_t first = grant(&self);
    const uint64_t second = grant(&self);
    const uint64_t fence = take(&self, first, 0);
    ck_assert_uint_gt(fence, 0);
    ck_assert_uint_eq(take(&self, first, 0), fence);
    ck_assert_uint_eq(take(&self, second, 0), 0);
    answer(&self, &(tutti_lease_message){TUTTI_LEASE_REVOKE, .lease = first});
    ck_assert_uint_eq(take(&self, second, 0), 0);
    ck_assert_uint_gt(take(&self, second, 1), fence);
}
END_TEST

/* Around the number of grants at which it must save again. */
START_TEST(a_restarted_store_waits_and_counts_on)
{
    g_auto(rig) self = rig_start("e.[0:1]", SECONDS(10));
    uint64_t fence = 0;
    for (uint32_t grants = 995; grants < 1005; grants++) {
        for (uint32_t index = 0; index < grants; index++)
            grant(&self);
        const uint64_t lease = grant(&self);
        ck_assert_uint_gt(lease, fence);
        fence = take(&self, lease, 0);
        ck_assert_uint_gt(fence, lease);

        g_autoptr(tutti_lease_store) crashed = self.store;
        self.store =
            tutti_lease_store_new(1, SECONDS(10), tutti_lease_store_ceiling(crashed), self.now_ps);
        self.now_ps += SECONDS(10) - 1;
        ck_assert_uint_eq(grant(&self), 0);
        ck_assert(
            answer(&self, &(tutti_lease_message){TUTTI_LEASE_RENEW, .lease = lease})->is_gone);
        self.now_ps++;
    }
}
END_TEST

START_TEST(a_census_agrees_with_a_list)
{
    enum {
        GRID_MAX = 400
    };
    tutti_random random = tutti_random_start(1, TUTTI_STREAM_CASES, 0);
    for (uint32_t trial = 0; trial < 500; trial++) {
        const uint64_t size = 1 + tutti_random_below(&random, GRID_MAX);
        const uint32_t wanted = (uint32_t)tutti_random_below(&random, GRID_MAX);
        const uint64_t skip = tutti_random_below(&random, 2) * tutti_random_next(&random);
        tutti_census census = tutti_census_start(size, size, wanted);
        uint64_t listed[GRID_MAX];
        uint64_t free_count = 0;
        for (uint64_t uid = 0; uid < size; uid++) {
            const bool is_free = tutti_random_below(&random, 1 + trial % 100) == 0;
            tutti_census_mark(&census, uid, true);
            tutti_census_mark(&census, uid, !is_free);
            if (is_free)
                listed[free_count++] = uid;
        }
        uint64_t picked[GRID_MAX];
        const uint32_t count = tutti_census_pick(&census, skip, wanted, picked);
        ck_assert_uint_eq(count, MIN(wanted, free_count));
        for (uint32_t index = 0; index < count; index++)
            if (picked[index] != listed[(skip % free_count + index) % free_count])
                ck_abort_msg("trial %u, uid %u", trial, index);
        tutti_census_clear(&census);
    }
}
END_TEST

/* With a byte or two changed, perhaps cut short, and in memory of exactly that length. */
static tutti_letter mutated(const tutti_lease_message *message, tutti_random *random)
{
    uint32_t length = tutti_lease_message_bytes(message);
    if (tutti_random_below(random, 8) == 0)
        length = 1 + (uint32_t)tutti_random_below(random, length);
    uint8_t *bytes = g_memdup2(message, length);
    for (uint64_t left = tutti_random_below(random, 3); left > 0; left--)
        bytes[tutti_random_below(random, length)] ^= 1U << tutti_random_below(random, 8);
    return tutti_letter_of(0, bytes, length);
}

/* The checksums are right, as they would be from a peer with a bug. */
START_TEST(mutated_messages_stay_within_the_grid)
{
    tutti_random random = tutti_random_start(1, TUTTI_STREAM_CASES, 0);
    uint32_t refused = 0;
    uint64_t held = 0;
    for (uint32_t trial = 0; trial < 2000; trial++) {
        g_auto(rig) self = rig_start("e.[0:5]", SECONDS(10));
        self.is_cut_off = true;
        claim(&self, 7, false);
        for (uint32_t trip = 0; trip < 8 && !self.has_finished; trip++) {
            const tutti_letter asked =
                mutated(self.requests->pdata[self.requests->len - 1], &random);
            G_GNUC_UNUSED g_autofree void *asked_bytes = (void *)asked.bytes;
            const tutti_lease_message *request = tutti_lease_message_read(&asked, 5);
            refused += request == NULL;
            if (request == NULL || request->is_reply)
                continue;
            tutti_lease_message_describe(request, self.pattern, self.trace);
            const tutti_letter reply = mutated(answer(&self, request), &random);
            G_GNUC_UNUSED g_autofree void *reply_bytes = (void *)reply.bytes;
            tell(&self, (tutti_event){TUTTI_EVENT_LETTER, .letter = &reply});
        }
        held += self.notes[TUTTI_CLAIM_HOLDS];
        ck_assert(!g_regex_match_simple("e\\.([5-9]|[0-9]{2})", self.trace->str, 0, 0));
    }
    ck_assert_uint_gt(refused, 1000);
    ck_assert_uint_gt(held, 1000);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, trusts_the_granted_time_less_the_drift);
    tcase_add_test(tests, holds_for_years);
    tcase_add_loop_test(tests, knows_after_a_pause_that_it_has_lost, 0, G_N_ELEMENTS(orders));
    tcase_add_test(tests, releases_at_once_or_leaves_for_a_whole_lease);
    tcase_add_loop_test(tests, keeps_a_part_and_waits_only_if_asked, 0, 2);
    tcase_add_test(tests, a_copy_of_a_take_only_reads);
    tcase_add_test(tests, a_restarted_store_waits_and_counts_on);
    tcase_add_test(tests, a_census_agrees_with_a_list);
    tcase_add_test(tests, mutated_messages_stay_within_the_grid);
}
