#include "backends/etcd/gateway.h"

#include <inttypes.h>

enum {
    HTTP_OK = 200,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERROR = 500,
};

/* Those of gRPC's status codes after which another try may do better. */
enum {
    GRPC_CANCELLED = 1,
    GRPC_UNKNOWN = 2,
    GRPC_DEADLINE_EXCEEDED = 4,
    GRPC_INTERNAL = 13,
    GRPC_UNAVAILABLE = 14,
};

/* etcd's own clients go by these words too, since many errors share a code. */
static const struct {
    const char *words;
    tutti_etcd_verdict verdict;
} known_errors[] = {
    {"invalid auth token", TUTTI_ETCD_LOGGED_OUT},
    {"user name is empty", TUTTI_ETCD_LOGGED_OUT},
    {"revision of auth store is old", TUTTI_ETCD_LOGGED_OUT},
    {"revision in header is old", TUTTI_ETCD_LOGGED_OUT},
    {"authentication is not enabled", TUTTI_ETCD_HAS_NO_USERS},
    {"authentication failed", TUTTI_ETCD_DENIED},
    {"permission denied", TUTTI_ETCD_DENIED},
    {"lease not found", TUTTI_ETCD_NO_LEASE},
    {"too many operations", TUTTI_ETCD_TOO_LARGE},
    {"request is too large", TUTTI_ETCD_TOO_LARGE},
    {"message larger than max", TUTTI_ETCD_TOO_LARGE},
    {"has been compacted", TUTTI_ETCD_COMPACTED},
    {"too many requests", TUTTI_ETCD_SILENT},
    {"not leader", TUTTI_ETCD_SILENT},
    {"not supported for learner", TUTTI_ETCD_STRANGER},
};

json_t *tutti_etcd_bytes(const char *bytes, size_t length)
{
    g_autofree char *text = g_base64_encode((const guchar *)bytes, length);
    return json_string_nocheck(text);
}

json_t *tutti_etcd_number(uint64_t number)
{
    return json_sprintf("%" PRIu64, number);
}

uint64_t tutti_etcd_number_in(const json_t *object, const char *field)
{
    const char *text = json_string_value(json_object_get(object, field));
    guint64 number = 0;
    if (text != NULL)
        g_ascii_string_to_unsigned(text, 10, 0, UINT64_MAX, &number, NULL);
    return number;
}

void tutti_etcd_bytes_in(const json_t *object, const char *field, GString *bytes)
{
    const char *text = json_string_value(json_object_get(object, field));
    gsize length = 0;
    g_string_assign(bytes, text != NULL ? text : "");
    if (bytes->len > 1)
        g_base64_decode_inplace(bytes->str, &length);
    g_string_truncate(bytes, length);
}

tutti_etcd_answer tutti_etcd_setback(tutti_etcd_verdict verdict, const char *format, ...)
{
    tutti_etcd_answer answer = {verdict};
    va_list values;
    va_start(values, format);
    g_vsnprintf(answer.reason, sizeof answer.reason, format, values);
    va_end(values);
    for (char *letter = answer.reason; *letter != '\0'; letter++)
        if (!g_ascii_isprint(*letter))
            *letter = ' ';
    return answer;
}

static tutti_etcd_verdict verdict_of(const char *message, json_int_t code)
{
    for (size_t index = 0; index < G_N_ELEMENTS(known_errors); index++)
        if (strstr(message, known_errors[index].words) != NULL)
            return known_errors[index].verdict;
    const bool passes = code == GRPC_CANCELLED || code == GRPC_UNKNOWN || code == GRPC_INTERNAL ||
                        code == GRPC_DEADLINE_EXCEEDED || code == GRPC_UNAVAILABLE;
    return passes ? TUTTI_ETCD_SILENT : TUTTI_ETCD_REFUSED;
}

static tutti_etcd_answer read_foreign(const tutti_http_reply *reply)
{
    if (reply->status >= HTTP_SERVER_ERROR || reply->status == HTTP_TOO_MANY_REQUESTS)
        return tutti_etcd_setback(TUTTI_ETCD_SILENT, "HTTP status %ld", reply->status);
    if (strstr(reply->body->str, "CommonName of client") != NULL)
        return tutti_etcd_setback(TUTTI_ETCD_DENIED,
                                  "where etcd has users, its gateway takes only a certificate "
                                  "without a common name, together with a user and a password");
    return tutti_etcd_setback(TUTTI_ETCD_STRANGER,
                              "its reply (HTTP status %ld) is not that of the JSON gateway of etcd "
                              "3.4 or newer; see etcd's --enable-grpc-gateway",
                              reply->status);
}

/* The gateway wraps each message of a stream, such as a keep-alive's, in "result" or "error". */
static tutti_etcd_answer read_body(const tutti_http_reply *reply)
{
    g_autoptr(json_t) body =
        json_loadb(reply->body->str, reply->body->len, JSON_DISABLE_EOF_CHECK, NULL);
    json_t *result = json_object_get(body, "result") ?: body;
    if (reply->status == HTTP_OK && tutti_etcd_header(result, "cluster_id") != 0)
        return (tutti_etcd_answer){TUTTI_ETCD_DONE, json_incref(result)};

    const json_t *wrapped = json_object_get(body, "error");
    const json_t *failure = json_is_object(wrapped) ? wrapped : body;
    const char *message = json_string_value(json_object_get(failure, "message"));
    const json_t *code = json_object_get(failure, "code") ?: json_object_get(failure, "grpc_code");
    if (message == NULL || !json_is_integer(code))
        return read_foreign(reply);
    return tutti_etcd_setback(verdict_of(message, json_integer_value(code)), "%s", message);
}

tutti_etcd_answer tutti_etcd_answer_of(const tutti_http_reply *reply)
{
    switch (reply->outcome) {
    case TUTTI_HTTP_ANSWERED:
        return read_body(reply);
    case TUTTI_HTTP_PENDING:
    case TUTTI_HTTP_UNREACHED:
        return tutti_etcd_setback(TUTTI_ETCD_SILENT, "%s", reply->reason);
    case TUTTI_HTTP_UNTRUSTED:
        return tutti_etcd_setback(TUTTI_ETCD_STRANGER, "%s", reply->reason);
    case TUTTI_HTTP_UNUSABLE:
        return tutti_etcd_setback(TUTTI_ETCD_DENIED, "%s", reply->reason);
    case TUTTI_HTTP_TOO_LONG:
        return tutti_etcd_setback(TUTTI_ETCD_TOO_LARGE, "its reply is too long");
    }
    g_assert_not_reached();
}
