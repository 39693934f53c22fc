/* The explorer finds each flaw of tests/planted/lease.c, and none in the real lease. */
#include "tests/support.h"

#define RACE "pattern='e.[0:6]' per-rank='2'"
#define FAR_APART \
    "<topology preset='cluster' nodes='2' gpus_per_node='1' nics='1' fabric_latency='1ms'/>"

/* No scenario has a fault of its own. Three suit their flaw, which shows too rarely in the race:
 * slow replies, wide drift, and uids that change hands often. */
static const struct {
    const char *machine, *broken;
    uint32_t ranks;
    const char *attributes, *topology;
} flaws[] = {
    {"lease-without-fencing", "stale write", 4, RACE, ""},
    {"lease-grants-after-restart", "two holders", 4, RACE, ""},
    {"lease-reuses-fences", "reused fence", 4, RACE, ""},
    {"lease-never-expires", "falsely full", 4, RACE, ""},
    {"lease-leaks-on-retry", "leaked uid", 4, RACE, ""},
    {"lease-never-retries", "no progress", 4, RACE, ""},
    {"lease-without-checksum", "two holders", 4, RACE, ""},
    {"lease-counts-from-reply", "two holders", 2,
     "pattern='e.[0:1]' ttl='12ms' spread='50ms' hold='100ms' drift='0'", FAR_APART},
    {"lease-ignores-drift", "two holders", 2,
     "pattern='e.[0:1]' spread='5s' hold='100s' drift='50%'", ""},
    {"lease-obeys-late-copies", "leaked uid", 4,
     "pattern='e.[0:8]' per-rank='3' rounds='10' hold='2s'", ""},
};

static void write_scenario(size_t index, const char *machine)
{
    g_autofree char *text = g_strdup_printf(
        "<scenario ranks='%u'>%s<claim method='%s' %s/></scenario>", flaws[index].ranks,
        flaws[index].topology, machine, flaws[index].attributes);
    write_file("claim.xml", text);
}

static json_int_t integer(const json_t *object, const char *key)
{
    ck_assert(json_is_integer(json_object_get(object, key)));
    return json_integer_value(json_object_get(object, key));
}

static const json_t *finding(const json_t *report, const char *broken)
{
    const json_t *found = json_object_get(report, "found");
    for (size_t index = 0; index < json_array_size(found); index++) {
        const json_t *entry = json_array_get(found, index);
        if (g_strcmp0(json_string_value(json_object_get(entry, "broken")), broken) == 0)
            return entry;
    }
    ck_abort_msg("no seed shows '%s'", broken);
}

START_TEST(finds_and_shrinks_a_flaw)
{
    write_scenario(_i, flaws[_i].machine);
    g_auto(command_result) calm = run_planted("run claim.xml");
    ck_assert_int_eq(calm.status, 0);

    g_auto(command_result) search = run_planted("explore claim.xml --seeds 1000 --json");
    ck_assert_int_eq(search.status, TUTTI_ERROR_FAILED);
    g_autoptr(json_t) report = json_loads(search.out, 0, NULL);
    const json_t *found = finding(report, flaws[_i].broken);
    ck_assert_int_le(integer(found, "ranks"), 3);
    ck_assert_int_le(integer(found, "faults"), 3);
    ck_assert_int_ge(integer(found, "faults"), 1);

    const char *path = json_string_value(json_object_get(found, "scenario"));
    g_auto(command_result) shrunk = run_planted("run %s", path);
    ck_assert_int_eq(shrunk.status, TUTTI_ERROR_FAILED);
    assert_contains(shrunk.err, flaws[_i].broken);
}
END_TEST

/* The last four scenarios are all the different ones. */
START_TEST(finds_nothing_in_the_real_lease)
{
    write_scenario(_i, "lease");
    g_autoptr(json_t) report = run_tutti_json("explore claim.xml --seeds 500");
    ck_assert_int_eq(integer(report, "seeds"), 500);
    ck_assert_int_eq(integer(report, "failures"), 0);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, finds_and_shrinks_a_flaw, 0, G_N_ELEMENTS(flaws));
    tcase_add_loop_test(tests, finds_nothing_in_the_real_lease, G_N_ELEMENTS(flaws) - 4,
                        G_N_ELEMENTS(flaws));
}
