#include "ref/uid/lease/asker.h"

#include <string.h>

uint64_t tutti_asker_patience_ps(const tutti_asker *asker, uint32_t earlier_tries)
{
    const uint64_t most_ps = asker->setup->ttl_ps / 4;
    uint64_t wait_ps = MIN(asker->setup->ttl_ps / 16, TUTTI_PS_PER_S) + 1;
    for (; earlier_tries > 0 && wait_ps < most_ps; earlier_tries--)
        wait_ps = MIN(2 * wait_ps, most_ps);
    return wait_ps;
}

void tutti_asker_post(const tutti_asker *asker, tutti_lease_message *message, uint64_t now_ps)
{
    message->claim = asker->setup->name;
    message->sent_ps = now_ps;
    tutti_machine_send(asker->machine, asker->setup->store, message,
                       tutti_lease_message_bytes(message));
}

void tutti_asker_send_again(tutti_asker *asker, uint64_t now_ps)
{
    tutti_asker_post(asker, &asker->request.message, now_ps);
    tutti_machine_set_timer(asker->machine, TUTTI_ASKER_TIMER,
                            tutti_asker_patience_ps(asker, asker->sends++));
}

void tutti_asker_open(tutti_asker *asker, const tutti_lease_message *head, uint64_t now_ps)
{
    const uint64_t serial = asker->request.message.serial + 1;
    asker->request.message = *head;
    asker->request.message.serial = serial;
    asker->is_open = true;
    asker->sends = 0;
    tutti_asker_send_again(asker, now_ps);
}

void tutti_asker_close(tutti_asker *asker, uint64_t wake_ps)
{
    asker->is_open = false;
    tutti_machine_set_timer(asker->machine, TUTTI_ASKER_TIMER, wake_ps);
}

const tutti_lease_message *tutti_asker_read(const tutti_asker *asker, const tutti_letter *letter)
{
    const tutti_claimer_setup *setup = asker->setup;
    const tutti_lease_message *reply = tutti_lease_message_read(letter, setup->pattern->size);
    const bool is_mine = reply != NULL && reply->is_reply && reply->claim == setup->name;
    return is_mine && letter->peer == setup->store ? reply : NULL;
}

bool tutti_asker_is_answered(const tutti_asker *asker, const tutti_lease_message *reply)
{
    const tutti_lease_message *request = &asker->request.message;
    if (!asker->is_open || reply->serial != request->serial || reply->kind != request->kind)
        return false;
    return request->kind != TUTTI_LEASE_TAKE ||
           (reply->count == request->count &&
            memcmp(reply->values, request->values, request->count * sizeof(uint64_t)) == 0);
}
