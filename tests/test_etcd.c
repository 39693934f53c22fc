/* What needs no server: addresses, logins and the gateway's replies. Nothing here connects. */
#include "backends/etcd/access.h"
#include "backends/etcd/gateway.h"
#include "ref/uid/grammar.h"
#include "tests/support.h"

#define SECRET "s3cret"

static char *urls_of(tutti_etcd_settings settings, GError **error)
{
    g_auto(tutti_etcd_access) access = {0};
    if (!tutti_etcd_access_read(&access, &settings, error))
        return NULL;
    g_ptr_array_add(access.urls, NULL);
    return g_strjoinv(" ", (char **)access.urls->pdata);
}

static const struct {
    tutti_etcd_settings settings;
    const char *urls;
} good[] = {
    {{"etcd://a.invalid"}, "http://a.invalid:2379"},
    {{"ETCDS://a.invalid:1/"}, "https://a.invalid:1"},
    {{"etcds://a.invalid:1, b.invalid:2,http://[::1]:3"},
     "https://a.invalid:1 https://b.invalid:2 http://[::1]:3"},
    {{"etcd://a.invalid", .ca_file = "/dev/null"}, "https://a.invalid:2379"},
    {{"etcds://a.invalid", .user = "u", .password = SECRET}, "https://a.invalid:2379"},
    {{"etcd://127.0.0.2,[::1],localhost", .user = "u", .password = SECRET},
     "http://127.0.0.2:2379 http://[::1]:2379 http://localhost:2379"},
    {{"etcd://a.invalid", .user = "u", .password = SECRET, .allows_plain_password = true},
     "http://a.invalid:2379"},
};

START_TEST(addresses_become_urls)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *urls = urls_of(good[_i].settings, &error);
    assert_no_error(error);
    ck_assert_str_eq(urls, good[_i].urls);
}

static const struct {
    tutti_etcd_settings settings;
    const char *words;
} bad[] = {
    {{NULL}, "no store is named"},
    {{""}, "no store is named"},
    {{"localhost:2379"}, "such as etcd://HOST:PORT"},
    {{"etcd://"}, "such as"},
    {{"etcd://a.invalid:0"}, "such as"},
    {{"etcd://a.invalid:65536"}, "such as"},
    {{"etcd://a.invalid/jobs"}, "such as"},
    {{"etcd://a.invalid?password=" SECRET}, "such as"},
    {{"etcd://a%2Fb.invalid"}, "such as"},
    {{"etcd://a.invalid,"}, "such as"},
    {{"redis://a.invalid"}, "kind of store"},
    {{"etcd://u:" SECRET "@a.invalid"}, "takes no login"},
    {{"http://a.invalid", .ca_file = "/dev/null"}, "has no TLS"},
    {{"etcd://a.invalid", .ca_file = "absent.pem"}, "absent.pem"},
    {{"etcd://a.invalid", .key_file = "/dev/null"}, "give --cert"},
    {{"etcds://a.invalid", .user = "u"}, "no password"},
    {{"etcds://a.invalid", .user = "u", .password_file = "/dev/null"}, "no password"},
    {{"etcds://a.invalid", .user = "u", .password_file = "/dev/zero"}, "limit"},
    {{"etcds://a.invalid", .user = "u:" SECRET}, "a name alone"},
    {{"etcds://a.invalid", .user = "u", .password = SECRET "\xff"}, "UTF-8"},
    {{"etcds://a.invalid", .password = SECRET}, "give --user"},
    {{"etcd://localhost,localhost.invalid", .user = "u", .password = SECRET}, "without verified"},
    {{"etcd://127.0.0.1.invalid", .user = "u", .password = SECRET}, "without verified"},
    {{"etcd://[2001:db8::1]", .user = "u", .password = SECRET}, "without verified"},
    {{"etcds://a.invalid", .user = "u", .password = SECRET, .skips_verification = true},
     "without verified"},
};

START_TEST(bad_settings_are_refused_without_the_password)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(urls_of(bad[_i].settings, &error));
    assert_error(error, TUTTI_ERROR_INPUT, bad[_i].words);
    ck_assert_ptr_null(strstr(error->message, SECRET));
}

START_TEST(a_password_file_wins_over_the_environment)
{
    const char *const files[] = {" a b", " a b\n", " a b\r\n\r\n", "\xef\xbb\xbf a b\n"};
    g_setenv("ETCDCTL_USER", "ann:other", true);
    for (size_t index = 0; index < G_N_ELEMENTS(files); index++) {
        write_file("password", files[index]);
        const tutti_etcd_settings settings = {"etcds://a.invalid", .password_file = "password"};
        g_auto(tutti_etcd_access) access = {0};
        ck_assert(tutti_etcd_access_read(&access, &settings, NULL));
        ck_assert_str_eq(access.user, "ann");
        ck_assert_str_eq(access.password, " a b");
    }
}

/* In the shapes of etcd 3.4 and 3.5, and of the newer gateway of 3.6. */
static const struct {
    long status;
    const char *body;
    tutti_etcd_verdict verdict;
} replies[] = {
    {200, "{\"header\":{\"cluster_id\":\"14841639068965178418\"},\"key\":\"YQ==\"}",
     TUTTI_ETCD_DONE},
    {200, "{\"result\":{\"header\":{\"cluster_id\":\"1\"}}}\n{\"error\":{}}", TUTTI_ETCD_DONE},
    {503, "{\"error\":{\"grpc_code\":14,\"message\":\"etcdserver: no leader\"}}",
     TUTTI_ETCD_SILENT},
    {503, "{\"error\":{\"code\":14,\"message\":\"etcdserver: no leader\"}}", TUTTI_ETCD_SILENT},
    {401, "{\"code\":16,\"message\":\"etcdserver: invalid auth token\"}", TUTTI_ETCD_LOGGED_OUT},
    {429, "{\"error\":\"\",\"code\":8,\"message\":\"database space exceeded\"}",
     TUTTI_ETCD_REFUSED},
    {502, "<html>", TUTTI_ETCD_SILENT},
    {404, "404 page not found", TUTTI_ETCD_STRANGER},
    {200, "{}", TUTTI_ETCD_STRANGER},
};

static tutti_etcd_verdict read_reply(long status, const GString *body)
{
    const tutti_etcd_answer answer =
        tutti_etcd_answer_of(&(tutti_http_reply){TUTTI_HTTP_ANSWERED, NULL, status, body});
    g_autoptr(json_t) reply = answer.reply;
    ck_assert((answer.verdict == TUTTI_ETCD_DONE) == (reply != NULL));
    ck_assert(g_str_is_ascii(answer.reason) && strchr(answer.reason, '\n') == NULL);
    g_autoptr(GString) key = g_string_new(NULL);
    tutti_etcd_bytes_in(reply, "key", key);
    ck_assert_uint_lt(key->len, body->len + 1);
    return answer.verdict;
}

START_TEST(replies_are_judged)
{
    g_autoptr(GString) body = g_string_new(replies[_i].body);
    ck_assert_int_eq(read_reply(replies[_i].status, body), replies[_i].verdict);
}

static GString *mutant_of(const char *text, GRand *random)
{
    const char letters[] = ":/,[]%@.\"\\{}=0a \n\xc3";
    GString *mutant = g_string_new(text);
    for (int edits = g_rand_int_range(random, 1, 4); edits > 0 && mutant->len > 0; edits--) {
        const gssize at = g_rand_int_range(random, 0, (int)mutant->len);
        if (g_rand_boolean(random))
            g_string_erase(mutant, at, 1);
        if (g_rand_boolean(random))
            g_string_insert_c(mutant, at, letters[g_rand_int_range(random, 0, sizeof letters - 1)]);
    }
    return mutant;
}

START_TEST(damaged_input_is_read_or_refused)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 3000; round++) {
        const size_t which = round % G_N_ELEMENTS(replies);
        g_autoptr(GString) body = mutant_of(replies[which].body, random);
        read_reply(replies[which].status, body);

        g_autoptr(GString) store = mutant_of(good[round % 3].settings.store, random);
        g_autoptr(GError) error = NULL;
        g_autofree char *urls = urls_of((tutti_etcd_settings){store->str}, &error);
        ck_assert((urls == NULL) == (error != NULL));
        ck_assert_msg(urls == NULL ||
                          g_regex_match_simple("^(https?://[^/@\\s]+:\\d+( |$))+$", urls, 0, 0),
                      "%s", urls);
    }
}

START_TEST(uids_have_a_natural_order)
{
    const char *const rising[] = {"a.0", "a.2", "a.2.0", "a.2.9", "a.2.10", "a.10", "a-.0", "b.0"};
    for (int left = 0; left < (int)G_N_ELEMENTS(rising); left++)
        for (int right = 0; right < (int)G_N_ELEMENTS(rising); right++)
            ck_assert_int_eq(CLAMP(tutti_uid_compare(rising[left], rising[right]), -1, 1),
                             CLAMP(left - right, -1, 1));
}

START_TEST(the_command_refuses_before_it_connects)
{
    g_setenv("TUTTI_HTTP_MODULE", "absent.so", true);
    const struct {
        const char *arguments, *words;
        int status;
    } cases[] = {
        {"claim", "no store is named", 2},
        {"list", "no store is named", 2},
        {"claim --store etcd://a.invalid -n 0", "count", 2},
        {"claim --store etcd://a.invalid --ttl 0.5", "ttl", 2},
        {"claim --store etcd://a.invalid --wait 1 --partial", "not both", 2},
        {"claim --store etcd://a.invalid --namespace ''", "namespace", 2},
        {"claim --store etcd://a.invalid 'e.[0:4]' -n 5", "full", 1},
        {"claim --store etcd://a.invalid", "the HTTP module", 3},
    };
    for (size_t index = 0; index < G_N_ELEMENTS(cases); index++) {
        g_auto(command_result) result = run_tutti("uid %s", cases[index].arguments);
        assert_contains(result.err, cases[index].words);
        ck_assert_int_eq(result.status, cases[index].status);
    }
}

void tutti_add_tests(TCase *tests)
{
    forget_variables("ETCDCTL_");
    tcase_add_loop_test(tests, addresses_become_urls, 0, G_N_ELEMENTS(good));
    tcase_add_loop_test(tests, bad_settings_are_refused_without_the_password, 0, G_N_ELEMENTS(bad));
    tcase_add_test(tests, a_password_file_wins_over_the_environment);
    tcase_add_loop_test(tests, replies_are_judged, 0, G_N_ELEMENTS(replies));
    tcase_add_test(tests, damaged_input_is_read_or_refused);
    tcase_add_test(tests, uids_have_a_natural_order);
    tcase_add_test(tests, the_command_refuses_before_it_connects);
}
