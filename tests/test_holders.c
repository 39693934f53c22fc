/* The claims' referee, on stories that no planted machine tells. */
#include "ref/uid/holders.h"
#include "tests/support.h"

typedef struct {
    uint64_t at_ps; /* 0 ends the story */
    uint32_t rank, kind;
    uint64_t value, until_ps;
} line;

enum {
    BEGUN = TUTTI_CLAIM_BEGUN,
    HOLDS = TUTTI_CLAIM_HOLDS,
    RENEWED = TUTTI_CLAIM_RENEWED,
    COMPLETE = TUTTI_CLAIM_COMPLETE,
    RELEASED = TUTTI_CLAIM_RELEASED,
    CRASHES = TUTTI_CLAIM_NOTE_COUNT,
};

/* Before each, three ranks start, claim one uid each and give up. */
static const struct {
    line lines[5];
    uint64_t breaches, held;
    const char *how;
} stories[] = {
    {{{1, 0, HOLDS, 7, 10}, {9, 1, HOLDS, 7, 20}}, 1, 2, "rank 1 holds e.7 at"},
    {{{1, 0, HOLDS, 7, 10}, {10, 1, HOLDS, 7, 20}}, 0, 2},
    {{{1, 0, HOLDS, 7, 10}, {2, 1, HOLDS, 8, 20}}, 0, 2},
    {{{1, 0, HOLDS, 7, 10}, {5, 0, RENEWED, 0, 15}, {12, 1, HOLDS, 7, 20}}, 1, 2, "but rank 0"},
    {{{1, 0, HOLDS, 7, 10}, {11, 1, HOLDS, 7, 20}, {12, 0, RENEWED, 0, 30}}, 1, 2, "but rank 1"},
    {{{1, 0, HOLDS, 7, 10}, {2, 0, CRASHES}, {3, 1, HOLDS, 7, 20}}, 0, 1},
    {{{1, 0, HOLDS, 7, 10}, {2, 1, HOLDS, 7, 20}, {3, 1, CRASHES}, {4, 2, HOLDS, 7, 20}},
     2,
     2,
     "but rank 0"},
    {{{1, 0, HOLDS, 7, 10}, {2, 0, RELEASED}}, 1, 0, "rank 0 ends with neither"},
    {{{1, 0, HOLDS, 9, 10}, {2, 1, HOLDS, 9, 20}}, 1, 2, "a uid outside the grid"},
    {{{1, 2, BEGUN, 1}}, 1, 0, "rank 2 ends with neither"},
    {{{1, 1, BEGUN, 2}, {2, 1, HOLDS, 7, 10}, {3, 1, COMPLETE, 2}}, 1, 1, "with 1 of 2 uids"},
};

static void tell(tutti_holders *holders, line told, tutti_ruling *ruling)
{
    const tutti_note note = {told.kind, {told.value}};
    const tutti_happening happening = {told.kind == CRASHES ? TUTTI_HAPPENING_CRASHED
                                                            : TUTTI_HAPPENING_NOTED,
                                       told.rank, told.at_ps, .note = &note, told.until_ps};
    tutti_holders_see(holders, &happening, ruling);
}

START_TEST(rules_on_a_story)
{
    g_autoptr(tutti_uid_pattern) pattern = tutti_uid_pattern_parse("e.[0:9]", NULL);
    const tutti_protocol_setup setup = {3, .pattern = pattern};
    tutti_holders *holders = tutti_holders_new(&setup);
    g_auto(tutti_ruling) ruling = {0};
    for (uint32_t rank = 0; rank < setup.ranks; rank++) {
        tutti_holders_see(holders, &(tutti_happening){TUTTI_HAPPENING_STARTED, rank}, &ruling);
        tell(holders, (line){0, rank, BEGUN, 1}, &ruling);
        tell(holders, (line){0, rank, TUTTI_CLAIM_GAVE_UP}, &ruling);
    }
    for (const line *told = stories[_i].lines; told->at_ps != 0; told++)
        tell(holders, *told, &ruling);
    const tutti_holdings totals = tutti_holders_conclude(holders, &ruling);
    ck_assert_uint_eq(ruling.count, stories[_i].breaches);
    ck_assert_uint_eq(totals.held, stories[_i].held);
    if (ruling.count > 0)
        assert_contains(ruling.how, stories[_i].how);
    tutti_holders_free(holders);
}
END_TEST

void tutti_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, rules_on_a_story, 0, G_N_ELEMENTS(stories));
}
