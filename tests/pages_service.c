/* The way to the service: certificates, the token, and what may enter a request. */
#include "run/pages/service.h"
#include "tests/rows_support.h"

START_TEST(https_needs_a_trusted_certificate_and_never_leads_to_http)
{
    int status = -1;
    g_autofree char *chatter = NULL;
    ck_assert(g_spawn_command_line_sync(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem",
        NULL, &chatter, &status, NULL));
    ck_assert_msg(status == 0, "%s", chatter);
    const char *url = start_rows_server();
    g_unsetenv("SSL_CERT_FILE");
    assert_fails(load(url, "a 0 train", "--rows"), 3, "train]: SSL certificate");
    g_setenv("SSL_CERT_FILE", "server.pem", true);
    g_autofree char *misnamed = g_strconcat("https://localhost", strrchr(url, ':'), NULL);
    assert_fails(load(misnamed, "a 0 train", "--rows"), 3, "'localhost'");
    ck_assert(!g_file_test("requests.log", G_FILE_TEST_EXISTS));

    g_autoptr(GString) expected = g_string_new(NULL);
    add_rows(expected, "a", 0, 100);
    assert_rows(load(url, "a 0 train", "--rows"), expected);
    g_autofree char *moved = g_strconcat(url, "/moved", NULL);
    assert_fails(load(moved, "a 0 train", "--rows"), 3, "\"http\"");
}
END_TEST

/* Opening a service makes no request. */
static bool gets_token(const char *endpoint)
{
    tutti_service service;
    const tutti_page_origin origin = {.dataset = "d", .endpoint = endpoint};
    const bool has_token = tutti_service_open(&service, &origin, NULL) && service.token != NULL;
    tutti_service_clear(&service);
    return has_token;
}

START_TEST(only_the_default_endpoint_of_the_usual_hub_gets_the_token_unasked)
{
    g_setenv("HF_TOKEN", "hf_right", true);
    g_unsetenv("HF_ENDPOINT");
    g_unsetenv("HF_HUB_OFFLINE");
    g_unsetenv("HF_HUB_DISABLE_IMPLICIT_TOKEN");
    ck_assert(gets_token(TUTTI_PAGES_ENDPOINT "/"));
    const char *const others[] = {TUTTI_PAGES_ENDPOINT ".invalid",
                                  TUTTI_PAGES_ENDPOINT "@a.invalid", TUTTI_PAGES_ENDPOINT ":444",
                                  "http://datasets-server.huggingface.co"};
    for (size_t index = 0; index < G_N_ELEMENTS(others); index++)
        ck_assert_msg(!gets_token(others[index]), "%s", others[index]);
    g_setenv("HF_ENDPOINT", "https://hub.invalid", true);
    ck_assert(!gets_token(TUTTI_PAGES_ENDPOINT));
    g_setenv("HF_ENDPOINT", "https://huggingface.co", true);
    ck_assert(gets_token(TUTTI_PAGES_ENDPOINT));
    g_setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "yes", true);
    ck_assert(!gets_token(TUTTI_PAGES_ENDPOINT));
}
END_TEST

START_TEST(names_and_tokens_cannot_add_to_a_request)
{
    const char *url = start_rows_server();
    assert_fails(load(url, "a 0 t&offset=9", "--rows --dataset 'd/e#f'"), 0, "");
    ck_assert_int_eq(count_requests("dataset=d%2Fe%23f&config=a&split=t%26offset%3D9&offset=0&"),
                     1);
    g_setenv("HF_TOKEN", "hf_right\r\nX-Other: 1", true);
    assert_fails(load(url, "a 0 train", "--rows --send-token"), 2, "the token holds");
    ck_assert_int_eq(count_requests("/rows"), 1);
}
END_TEST

START_TEST(the_limit_of_a_reply_holds_once_it_is_unpacked)
{
    g_autofree char *url =
        g_strconcat(start_rows_server(), "/rows?dataset=d&config=zipped&split=t&offset=0", NULL);
    g_setenv("TUTTI_HTTP_MODULE", TUTTI_COMMAND "-http.so", true);
    const tutti_http_module *http = tutti_http_load(NULL);
    ck_assert_ptr_nonnull(http);
    tutti_http_session *session =
        http->open(&(tutti_http_settings){.ignores_proxies = true, .is_for_downloads = true});
    /* It has about 11,000 bytes, and under 1,000 packed. */
    http->start(session, &(tutti_http_request){url, (const char *const[]){NULL}, NULL, 5000});
    tutti_http_reply reply = {TUTTI_HTTP_PENDING};
    while (reply.outcome == TUTTI_HTTP_PENDING)
        reply = http->advance(session, 100, -1);
    ck_assert_int_eq(reply.outcome, TUTTI_HTTP_TOO_LONG);
    http->close(session);
}
END_TEST

START_TEST(the_token_goes_only_where_the_user_says)
{
    const char *url = start_rows_server();
    g_setenv("HF_TOKEN", "hf_wrong", true);
    assert_fails(load(url, "gated 0 train", "--rows"), 2, "only with --send-token");
    ck_assert_int_eq(count_requests("Bearer"), 0);
    assert_fails(load(url, "gated 0 train", "--rows --send-token"), 2, "'Bearer (the token)'");

    g_unsetenv("HF_TOKEN");
    g_unsetenv("HUGGING_FACE_HUB_TOKEN");
    g_unsetenv("HF_TOKEN_PATH");
    g_setenv("HF_HOME", "home", true);
    write_file("home/token", "hf_right\r\n");
    assert_fails(load(url, "gated 0 train", "--rows --send-token"), 0, "");
    /* The redirect leads to another name of this host. */
    g_autofree char *moved = g_strconcat(url, "/moved/", NULL);
    assert_fails(load(moved, "gated 0 train", "--rows --send-token"), 2, "Refused ''");
}
END_TEST

void add_service_tests(TCase *tests)
{
    tcase_add_test(tests, https_needs_a_trusted_certificate_and_never_leads_to_http);
    tcase_add_test(tests, only_the_default_endpoint_of_the_usual_hub_gets_the_token_unasked);
    tcase_add_test(tests, names_and_tokens_cannot_add_to_a_request);
    tcase_add_test(tests, the_limit_of_a_reply_holds_once_it_is_unpacked);
    tcase_add_test(tests, the_token_goes_only_where_the_user_says);
}
