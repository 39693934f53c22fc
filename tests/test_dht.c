/* check-then-declare, against arithmetic and against what hivemind's expert_uid.py gives. */
#include "base/limits.h"
#include "ref/uid/dht/message.h"
#include "ref/uid/dht/protocol.h"
#include "run/protocol.h"
#include "tests/support.h"

#include <math.h>

#define SECONDS(count) ((count) * TUTTI_PS_PER_S)

static const tutti_claim_settings usual = {SECONDS(10), .attempts = 10, .replicas = 5,
                                           .bucket_size = 20, .reply_timeout_ps = SECONDS(3)};

typedef struct {
    const char *pattern;
    uint32_t ranks;
    uint64_t count;
    tutti_claim_settings claim;
    tutti_observer *observer;
} race;

static double figure_of(const tutti_ruling *ruling, const char *name)
{
    for (uint32_t index = 0; index < TUTTI_FIGURES_MAX; index++)
        if (g_strcmp0(ruling->figures[index].name, name) == 0)
            return ruling->figures[index].value;
    ck_abort_msg("no figure %s", name);
}

static double run_race(const race *given, uint64_t seed, const char *figure)
{
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse(given->pattern, NULL);
    g_autoptr(tutti_topology) topology = tutti_topology_star(given->ranks);
    const tutti_protocol_setup setup = {given->ranks, seed, given->count, pattern, given->claim};
    const tutti_match match = {{topology, seed, .observer = given->observer}, .reports = true};
    tutti_sim_result result;
    g_auto(tutti_ruling) ruling = {0};
    ck_assert(tutti_protocol_simulate(&tutti_check_then_declare_protocol, &setup, &match, &result,
                                      &ruling, NULL));
    ck_assert_double_eq((double)ruling.count, figure_of(&ruling, "collisions"));
    return figure_of(&ruling, figure);
}

/* In how many of the first seeds the figure is above 0. */
static int count_seeds(const race *given, uint64_t seeds, const char *figure)
{
    int count = 0;
    for (uint64_t seed = 0; seed < seeds; seed++)
        count += run_race(given, seed, figure) > 0;
    return count;
}

/* The chance is 1 - C(56, 8) / C(64, 8) = 0.679. With the ranks' seeds, the original gives 676. */
START_TEST(two_servers_share_a_uid)
{
    ck_assert_int_eq(count_seeds(&(race){"e.[0:8].[0:8]", 2, 8, usual}, 1000, "collisions"), 676);
    ck_assert_double_eq(run_race(&(race){NULL, 2, 8, usual}, 0, "collisions"), 8);
}
END_TEST

/* The chance is 0.99^10 = 0.904. With these seeds, the original gives 896. */
START_TEST(gives_up_on_the_last_free_uid)
{
    race given = {"e.[0:100]", 1, 1, usual};
    given.claim.taken = 99;
    ck_assert_int_eq(count_seeds(&given, 1000, "gave_up_with_uids_free"), 896);
    given.claim.taken = 100;
    given.ranks = 50;
    ck_assert_double_eq(run_race(&given, 0, "gave_up"), 50);
    ck_assert_double_eq(run_race(&given, 0, "gave_up_with_uids_free"), 0);
}
END_TEST

/* n draws from m uids at once hit m (1 - (1 - 1/m)^n) of them. */
START_TEST(collides_as_birthdays_do)
{
    const double expected = 400 - 400 * (1 - pow(1 - 1.0 / 400, 400));
    double sum = 0;
    for (uint64_t seed = 0; seed < 3; seed++)
        sum += run_race(&(race){"e.[0:400]", 400, 1, usual}, seed, "collisions");
    /* One run has a standard deviation of 6.2. */
    ck_assert_double_eq_tol(sum / 3, expected, 12);
}
END_TEST

/* Two starts in a span lie within a quarter of it with the chance 1 - (3/4)^2. The first server's
 * declaration would have expired many times over, had it not been repeated. */
START_TEST(collides_only_within_the_window)
{
    race given = {NULL, 2, 1, usual};
    given.claim.spread_ps = SECONDS(200);
    given.claim.startup_ps = SECONDS(50);
    ck_assert_double_eq_tol(count_seeds(&given, 1000, "collisions"), 437.5, 50);
}
END_TEST

typedef struct {
    tutti_observer observer;
    tutti_overlay overlay;
    uint32_t replicas, stores;
} store_watcher;

static bool watch_stores(tutti_observer *observer, const tutti_happening *happening)
{
    store_watcher *self = (store_watcher *)observer;
    const tutti_dht_message *message = happening->kind == TUTTI_HAPPENING_RECEIVED
                                           ? tutti_dht_message_in(happening->letter)
                                           : NULL;
    if (message == NULL || message->kind != TUTTI_DHT_STORE)
        return true;
    const uint64_t key = tutti_overlay_key(&self->overlay, message->uid);
    const uint32_t keeper = tutti_overlay_peer(&self->overlay, happening->rank);
    uint32_t nearer = 0;
    for (uint32_t peer = 0; peer < self->overlay.peers; peer++)
        nearer += tutti_overlay_distance(&self->overlay, peer, key) <
                  tutti_overlay_distance(&self->overlay, keeper, key);
    if (nearer >= self->replicas)
        ck_abort_msg("%u peers are nearer than the keeper", nearer);
    self->stores++;
    return true;
}

static const struct {
    uint32_t ranks, bucket_size, replicas;
    uint64_t count;
} networks[] = {{6, 20, 5, 300}, {64, 4, 3, 2}, {129, 20, 5, 1}, {300, 3, 2, 1}};

START_TEST(stores_on_the_nearest_peers)
{
    const uint32_t ranks = networks[_i].ranks;
    store_watcher watcher = {{watch_stores},
                             tutti_overlay_of(ranks, networks[_i].bucket_size, 0),
                             networks[_i].replicas};
    race given = {"e.[0:1000000000000]", ranks, networks[_i].count, usual, &watcher.observer};
    given.claim.bucket_size = networks[_i].bucket_size;
    given.claim.replicas = watcher.replicas;
    const double uids = run_race(&given, 0, "uids");
    ck_assert_double_eq(uids, ranks * (double)given.count);
    /* A rank sends no letter to store on itself. */
    ck_assert_double_le(watcher.stores, uids * watcher.replicas);
    ck_assert_double_ge(watcher.stores, uids * watcher.replicas * (1 - 3.0 / ranks));
}
END_TEST

/* With this seed and spread, rank 1 starts at 3 s and rank 0 at 87 s. */
#define TWO_IN_TURN "<scenario ranks='2' seed='4'><claim method='check-then-declare' spread='100s'"

static const struct {
    const char *scenario;
    int status;
    const char *out, *err;
} scenarios[] = {
    {"<scenario><claim method='check-then-declare'/>", 1, "1 of 2 uids collide (50%), 2 lookups",
     "two holders"},
    {"<scenario><claim method='check-then-declare'/><expect failure='two holders'/>", 0,
     "1 of 2 uids collide"},
    {"<scenario><claim method='check-then-declare' allow-collisions='true'/>", 0,
     "1 of 2 uids collide"},
    {TWO_IN_TURN "/>", 0, "0 of 2 uids collide (0%), 3 lookups"},
    /* A dead server's uid is free once its declaration has expired, and not before. */
    {TWO_IN_TURN "/><fault kind='crash' rank='1' at='30s'/>", 0, "(0%), 2 lookups"},
    {TWO_IN_TURN " ttl='100s'/><fault kind='crash' rank='1' at='30s'/>", 0, "(0%), 3 lookups"},
    /* One that only pauses as long still serves it. */
    {TWO_IN_TURN "/><fault kind='pause' rank='1' at='30s' for='70s'/>", 1, "timeouts",
     "two holders"},
    {"<scenario ranks='30'><claim method='check-then-declare' pattern='e.[0:1000000000]' "
     "per-rank='2'/><fault kind='drop' chance='20%'/><fault kind='duplicate' chance='30%' "
     "delay='4s'/>",
     0, "0 of 60 uids collide"},
    {"<scenario><claim method='check-then-declare' replicas='21'/>", 2, "", "bucket-size of 20"},
    {"<scenario><claim method='check-then-declare' pattern='e.[0:3]' taken='4'/>", 2, "", "has 3"},
    {"<scenario><claim method='check-then-declare' per-rank='1e7'/>", 2, "", "limit of 16777216"},
    {"<scenario><claim method='check-then-declare' ttl='1ms' spread='1h'/>", 2, "", "10000 times"},
};

START_TEST(runs_as_a_scenario)
{
    g_autofree char *text = g_strconcat(scenarios[_i].scenario, "</scenario>", NULL);
    write_file("s.xml", text);
    g_auto(command_result) result = run_tutti("run s.xml");
    ck_assert_msg(result.status == scenarios[_i].status, "%s%s", result.out, result.err);
    assert_contains(result.out, scenarios[_i].out);
    if (scenarios[_i].err != NULL)
        assert_contains(result.err, scenarios[_i].err);
}
END_TEST

START_TEST(the_explorer_finds_the_duplicate)
{
    write_file("s.xml", "<scenario ranks='8'><claim method='check-then-declare' "
                        "pattern='ffn.[0:32].[0:256]' per-rank='4'/></scenario>");
    g_auto(command_result) result = run_tutti("explore s.xml --seeds 100 --json");
    g_autoptr(json_t) report = json_loads(result.out, 0, NULL);
    const char *broken = NULL, *path = NULL;
    int ranks = 0, faults = 0;
    ck_assert_int_eq(json_unpack(report, "{s:[{s:s, s:s, s:i, s:i}!]}", "found", "broken", &broken,
                                 "scenario", &path, "ranks", &ranks, "faults", &faults),
                     0);
    ck_assert_str_eq(broken, "two holders");
    ck_assert(ranks <= 3 && faults <= 3);
    g_auto(command_result) again = run_tutti("run %s", path);
    ck_assert_int_eq(again.status, 1);
    assert_contains(again.err, "two holders");
}
END_TEST

START_TEST(every_claim_ends_whatever_the_faults)
{
    write_file("s.xml", "<scenario ranks='12'><claim method='check-then-declare' spread='10s' "
                        "pattern='e.[0:20]' per-rank='2' bucket-size='4' replicas='2' "
                        "allow-collisions='true'/></scenario>");
    json_decref(run_tutti_json("explore s.xml --seeds 300"));
}
END_TEST

START_TEST(an_expected_collision_keeps_its_figures)
{
    write_file("s.xml", "<scenario><claim method='check-then-declare'/>"
                        "<expect failure='two holders'/></scenario>");
    g_autoptr(json_t) report = run_tutti_json("run s.xml");
    double rate = 0;
    ck_assert_int_eq(
        json_unpack(report, "{s:[{s:[{s:F}]}]}", "scenarios", "results", "collision_rate", &rate),
        0);
    ck_assert_double_eq(rate, 0.5);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_test(tests, two_servers_share_a_uid);
    tcase_add_test(tests, gives_up_on_the_last_free_uid);
    tcase_add_test(tests, collides_as_birthdays_do);
    tcase_add_test(tests, collides_only_within_the_window);
    tcase_add_loop_test(tests, stores_on_the_nearest_peers, 0, G_N_ELEMENTS(networks));
    tcase_add_loop_test(tests, runs_as_a_scenario, 0, G_N_ELEMENTS(scenarios));
    tcase_add_test(tests, the_explorer_finds_the_duplicate);
    tcase_add_test(tests, every_claim_ends_whatever_the_faults);
    tcase_add_test(tests, an_expected_collision_keeps_its_figures);
}
