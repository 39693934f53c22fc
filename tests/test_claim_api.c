/* The shared library against a real etcd. */
#include "tests/support.h"

#include <math.h>
#include <poll.h>
#include <sys/wait.h>
#include <tutti/claim.h>
#include <unistd.h>

enum {
    PATIENT_MS = 60000,
    PAUSE_MS = 20,
    HASTY_TRIES_MAX = 100,
};

#define assert_returns(call, expected) \
    do { \
        tutti_error error; \
        ck_assert_msg((call) == (expected), "status %d: %s", error.status, error.message); \
    } while (0)

typedef struct {
    GPid pid;
    int input;
    char address[64];
} server;

/* False if this machine's etcd is too old. */
static bool start(server *etcd)
{
    g_autofree char *install = source_path("scripts/install");
    g_autofree char *script = source_path("tests/etcd.py");
    char *command[] = {"sh",    "-c",   "\"$0\" python3=python3 && exec python3 \"$1\"",
                       install, script, NULL};
    int output = -1;
    ck_assert(g_spawn_async_with_pipes(NULL, command, NULL,
                                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                       &etcd->pid, &etcd->input, &output, NULL, NULL));
    FILE *lines = fdopen(output, "r");
    ck_assert(lines != NULL && fgets(etcd->address, sizeof etcd->address, lines) != NULL);
    fclose(lines);
    if (g_str_has_prefix(etcd->address, "SKIPPED"))
        g_printerr("%s", etcd->address);
    return g_str_has_prefix(g_strchomp(etcd->address), "etcd://");
}

static void stop(const server *etcd)
{
    close(etcd->input);
    ck_assert_int_eq(waitpid(etcd->pid, NULL, 0), etcd->pid);
}

static tutti_lease *claim(const tutti_store *store, tutti_uid_claim_options options)
{
    tutti_lease *lease = NULL;
    assert_returns(tutti_uid_claim(store, &options, &lease, &error), TUTTI_OK);
    return lease;
}

/* With a lease time or a timeout that a busy machine may miss. */
static tutti_lease *claim_in_haste(const tutti_store *store, tutti_uid_claim_options options)
{
    tutti_lease *lease = NULL;
    tutti_error error;
    for (int tries = 1; tutti_uid_claim(store, &options, &lease, &error) != TUTTI_OK; tries++)
        ck_assert_msg(tries < HASTY_TRIES_MAX, "%s", error.message);
    return lease;
}

static size_t count_under(const tutti_store *store, const char *prefix)
{
    tutti_held_uids listed;
    assert_returns(tutti_uid_list(store, prefix, &listed, &error), TUTTI_OK);
    const size_t count = listed.count;
    tutti_held_uids_clear(&listed);
    return count;
}

static void check_claim_list_and_release(const tutti_store *store)
{
    tutti_lease *lease = claim(store, (tutti_uid_claim_options){"a.[9:12]", 2, .holder = "me:1"});
    const tutti_held_uids *held = tutti_lease_uids(lease);
    ck_assert(tutti_lease_left_s(lease) > 0 && tutti_lease_left_s(lease) < 60);
    tutti_held_uids listed;
    assert_returns(tutti_uid_list(store, "a.", &listed, &error), TUTTI_OK);
    ck_assert(held->count == 2 && listed.count == 2);
    for (size_t index = 0; index < 2; index++) {
        ck_assert_str_eq(held->items[index].uid, listed.items[index].uid);
        ck_assert_uint_eq(held->items[index].fence, listed.items[index].fence);
        ck_assert_str_eq(listed.items[index].holder, "me:1");
    }

    tutti_uids drawn;
    const tutti_uid_sample_options draw = {"a.[9:12]", 3, .store = store};
    assert_returns(tutti_uid_sample(&draw, &drawn, &error), TUTTI_FAILED);
    tutti_lease *other = lease;
    assert_returns(
        tutti_uid_claim(store, &(tutti_uid_claim_options){"a.[9:12]", 2}, &other, &error),
        TUTTI_FAILED);
    ck_assert_ptr_null(other);
    other = claim(store, (tutti_uid_claim_options){"a.[9:12]", 2, .partial = true});
    ck_assert(drawn.count == 1 && tutti_lease_uids(other)->count == 1);
    ck_assert_str_eq(tutti_lease_uids(other)->items[0].uid, drawn.texts[0]);
    ck_assert_uint_gt(tutti_lease_uids(other)->items[0].fence, listed.items[1].fence);

    assert_returns(tutti_lease_leave(other, &error), TUTTI_OK);
    assert_returns(tutti_lease_release(lease, &error), TUTTI_OK);
    ck_assert_uint_eq(count_under(store, "a."), 1);
    tutti_uids_clear(&drawn);
    tutti_held_uids_clear(&listed);
}

static void *renew_often(void *lease)
{
    bool all_passed = true;
    for (int call = 0; call < 4; call++)
        all_passed &= tutti_lease_renew(lease, NULL) == TUTTI_OK;
    return all_passed ? lease : NULL;
}

static void renew_from_threads(tutti_lease *lease)
{
    GThread *threads[4];
    for (size_t index = 0; index < G_N_ELEMENTS(threads); index++)
        threads[index] = g_thread_new("renewer", renew_often, lease);
    for (size_t index = 0; index < G_N_ELEMENTS(threads); index++)
        ck_assert_ptr_nonnull(g_thread_join(threads[index]));
}

/* The two have one lease time, and `by_call` is due first. */
static void check_renewals(tutti_lease *by_call, tutti_lease *by_thread)
{
    double left_s = tutti_lease_left_s(by_call);
    for (int waited_ms = 0; tutti_lease_left_s(by_thread) < left_s + 1; waited_ms += PAUSE_MS) {
        ck_assert_int_lt(waited_ms, PATIENT_MS);
        poll(NULL, 0, PAUSE_MS);
        left_s = tutti_lease_left_s(by_call);
    }
    assert_returns(tutti_lease_release(by_thread, &error), TUTTI_OK);
    assert_returns(tutti_lease_renew(by_call, &error), TUTTI_OK);
    assert_returns(tutti_lease_release(by_call, &error), TUTTI_OK);
}

static void check_loss(tutti_lease *lease)
{
    ck_assert_int_eq(poll(&(struct pollfd){tutti_lease_loss_fd(lease), POLLIN}, 1, PATIENT_MS), 1);
    ck_assert(tutti_lease_left_s(lease) == 0);
    assert_returns(tutti_lease_renew(lease, &error), TUTTI_FAILED);
    assert_returns(tutti_lease_release(lease, &error), TUTTI_FAILED);
}

START_TEST(a_lease_goes_through_its_life)
{
    server etcd;
    if (!start(&etcd))
        return;
    tutti_store store = {etcd.address, .timeout_s = PATIENT_MS / 1000.0};
    check_claim_list_and_release(&store);
    tutti_lease *brief =
        claim_in_haste(&store, (tutti_uid_claim_options){.ttl_s = 1, .renews_by_call = true});

    tutti_uid_claim_options options = {"r.[0:2]", .ttl_s = 8, .renews_by_call = true};
    tutti_lease *by_call = claim(&store, options);
    renew_from_threads(by_call);
    options.renews_by_call = false;
    check_renewals(by_call, claim(&store, options));
    check_loss(brief);

    store.timeout_s = 0.3;
    tutti_lease *stranded = claim_in_haste(&store, (tutti_uid_claim_options){0});
    stop(&etcd);
    assert_returns(tutti_lease_renew(stranded, &error), TUTTI_UNAVAILABLE);
    ck_assert(tutti_lease_left_s(stranded) > 0);
    assert_returns(tutti_lease_release(stranded, &error), TUTTI_UNAVAILABLE);
}

START_TEST(bad_arguments_are_refused)
{
    g_setenv("TUTTI_HTTP_MODULE", "absent.so", true);
    const tutti_store store = {"etcd://a.invalid"};
    const tutti_uid_claim_options bad[] = {
        {"ffn"},        {.count = SIZE_MAX}, {.ttl_s = -1},      {.ttl_s = NAN},
        {.ttl_s = 1e7}, {.drift = 1},        {.holder = "\xff"}, {.wait_s = INFINITY},
    };
    tutti_lease *lease = NULL;
    for (size_t index = 0; index < G_N_ELEMENTS(bad); index++)
        assert_returns(tutti_uid_claim(&store, &bad[index], &lease, &error), TUTTI_BAD_INPUT);
    assert_returns(tutti_uid_claim(&store, NULL, &lease, &error), TUTTI_BAD_INPUT);
    assert_returns(tutti_uid_claim(NULL, bad, &lease, &error), TUTTI_BAD_INPUT);
    assert_returns(tutti_uid_list(&store, NULL, NULL, &error), TUTTI_BAD_INPUT);
    assert_returns(tutti_lease_renew(NULL, &error), TUTTI_BAD_INPUT);
    assert_returns(tutti_lease_release(NULL, &error), TUTTI_OK);
}

void tutti_add_tests(TCase *tests)
{
    forget_variables("ETCDCTL_");
    tcase_add_test(tests, a_lease_goes_through_its_life);
    tcase_add_test(tests, bad_arguments_are_refused);
}
