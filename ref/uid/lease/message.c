#include "ref/uid/lease/message.h"

#include <inttypes.h>

enum {
    NAMED_UIDS_MAX = 3
};

static bool has_fences(const tutti_lease_message *message)
{
    return message->kind == TUTTI_LEASE_WRITE ||
           (message->kind == TUTTI_LEASE_TAKE && message->is_reply);
}

uint32_t tutti_lease_message_bytes(const tutti_lease_message *message)
{
    return sizeof *message + sizeof(uint64_t) * message->count * (has_fences(message) ? 2 : 1);
}

static bool is_within_limits(const tutti_lease_message *message)
{
    switch (message->kind) {
    case TUTTI_LEASE_GRANT:
    case TUTTI_LEASE_RENEW:
    case TUTTI_LEASE_REVOKE:
        return message->count == 0 && message->ttl_ps <= TUTTI_LEASE_TTL_PS_MAX;
    case TUTTI_LEASE_TAKE:
    case TUTTI_LEASE_WRITE:
        return message->count <= TUTTI_TAKE_MAX;
    case TUTTI_LEASE_FIND:
        return message->wanted <= TUTTI_FIND_MAX &&
               message->count <= (message->is_reply ? message->wanted : 0);
    default:
        return false;
    }
}

const tutti_lease_message *tutti_lease_message_read(const tutti_letter *letter, uint64_t grid_size)
{
    const tutti_lease_message *message = letter->bytes;
    if (letter->length < sizeof *message || !is_within_limits(message) ||
        letter->length != tutti_lease_message_bytes(message))
        return NULL;
    for (uint32_t index = 0; index < message->count; index++)
        if (message->values[index] >= grid_size)
            return NULL;
    return message;
}

static void add_uids(const tutti_lease_message *message, const tutti_uid_pattern *pattern,
                     GString *text)
{
    for (uint32_t index = 0; index < MIN(message->count, NAMED_UIDS_MAX); index++) {
        g_string_append(text, index == 0 ? " " : ", ");
        tutti_uid_pattern_append(pattern, message->values[index], text);
        if (!has_fences(message))
            continue;
        const uint64_t fence = message->values[message->count + index];
        if (fence == 0)
            g_string_append(text, " (taken)");
        else
            g_string_append_printf(text, " (fence %" PRIu64 ")", fence);
    }
    if (message->count > NAMED_UIDS_MAX)
        g_string_append_printf(text, " and %u more", message->count - NAMED_UIDS_MAX);
}

/* Of a request and of its reply. The lease or the uids follow. */
static const char *const nouns[TUTTI_LEASE_KIND_COUNT][2] = {
    [TUTTI_LEASE_GRANT] = {"a request for a lease", "the grant of lease"},
    [TUTTI_LEASE_RENEW] = {"a request to renew lease", "the renewal of lease"},
    [TUTTI_LEASE_REVOKE] = {"a request to revoke lease", "the end of lease"},
    [TUTTI_LEASE_TAKE] = {"a request for", "the answer for"},
    [TUTTI_LEASE_FIND] = {"a search for free uids", "an offer of"},
    [TUTTI_LEASE_WRITE] = {"a write to", "a write to"},
};

void tutti_lease_message_describe(const tutti_lease_message *message,
                                  const tutti_uid_pattern *pattern, GString *text)
{
    if (message->is_gone) {
        g_string_append_printf(text, "word that lease %" PRIu64 " is gone", message->lease);
        return;
    }
    if (message->kind == TUTTI_LEASE_FIND && message->is_reply && message->count == 0) {
        g_string_append(text, "word that the grid is full");
        return;
    }
    g_string_append(text, nouns[message->kind][message->is_reply != 0]);
    if (message->kind <= TUTTI_LEASE_REVOKE && message->lease != 0)
        g_string_append_printf(text, " %" PRIu64, message->lease);
    add_uids(message, pattern, text);
}
