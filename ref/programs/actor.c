#include "ref/programs/actor.h"

#include "base/random.h"

/* In a digest, in place of the kinds' own numbers, which may change. */
static const char marks[] = {
    [TUTTI_ACTION_WAIT] = 'w',      [TUTTI_ACTION_CALL] = 'c', [TUTTI_ACTION_FINISH] = 'f',
    [TUTTI_ACTION_FAIL] = 'x',      [TUTTI_ACTION_REST] = 'r', [TUTTI_ACTION_SEND] = 's',
    [TUTTI_ACTION_SET_TIMER] = 't', [TUTTI_ACTION_SAVE] = 'k', [TUTTI_ACTION_NOTE] = 'n',
};

static uint64_t with_action(uint64_t digest, const tutti_action *action)
{
    digest = tutti_mix_in(digest, (uint64_t)marks[action->kind]);
    if (action->kind == TUTTI_ACTION_SEND)
        return tutti_mix_in(tutti_mix_in(digest, action->letter->peer), action->letter->checksum);
    if (action->kind == TUTTI_ACTION_SAVE)
        return tutti_mix_in(digest, action->letter->checksum);
    if (action->kind == TUTTI_ACTION_SET_TIMER)
        return tutti_mix_in(tutti_mix_in(digest, action->timer), action->delay_ps);
    if (action->kind != TUTTI_ACTION_NOTE)
        return digest;
    for (size_t index = 0; index < G_N_ELEMENTS(action->note->values); index++)
        digest = tutti_mix_in(digest, action->note->values[index]);
    return tutti_mix_in(tutti_mix_in(digest, action->note->kind), action->note->lasts_ps);
}

static bool check_action(const tutti_actor *actor, const tutti_action *action, GError **error)
{
    if (action->kind == TUTTI_ACTION_CALL)
        return tutti_fail(error, TUTTI_ERROR_FAILED, "a protocol starts a collective");
    if (action->kind == TUTTI_ACTION_SEND && action->letter->peer >= actor->setup->ranks)
        return tutti_fail(error, TUTTI_ERROR_FAILED, "there is no rank %u to send a letter to",
                          action->letter->peer);
    return action->kind != TUTTI_ACTION_FAIL;
}

static bool take_actions(tutti_actor *actor, tutti_event event, GError **error)
{
    for (;; event = (tutti_event){TUTTI_EVENT_DONE, event.now_ps}) {
        const tutti_action action = actor->program->step(actor->program, &event, error);
        actor->digest = with_action(actor->digest, &action);
        actor->then = check_action(actor, &action, error) ? action.kind : TUTTI_ACTION_FAIL;
        if (actor->then == TUTTI_ACTION_SAVE) {
            g_bytes_unref(actor->saved);
            actor->saved = g_bytes_new(action.letter->bytes, action.letter->length);
        } else if (actor->then == TUTTI_ACTION_SEND || actor->then == TUTTI_ACTION_SET_TIMER ||
                   actor->then == TUTTI_ACTION_NOTE) {
            actor->act(actor, &action);
            actor->sent += action.kind == TUTTI_ACTION_SEND;
        } else {
            return actor->then != TUTTI_ACTION_FAIL;
        }
    }
}

bool tutti_actor_feed(tutti_actor *actor, tutti_event event, GError **error)
{
    actor->digest = 0;
    if (event.kind != TUTTI_EVENT_START)
        return take_actions(actor, event, error);

    tutti_actor_crash(actor);
    actor->program = actor->protocol->program_new(actor->setup, actor->rank);
    if (actor->saved == NULL)
        return take_actions(actor, event, error);
    g_autoptr(GBytes) saved = g_bytes_ref(actor->saved);
    const tutti_letter letter = tutti_letter_of(actor->rank, g_bytes_get_data(saved, NULL),
                                                (uint32_t)g_bytes_get_size(saved));
    event.letter = &letter;
    return take_actions(actor, event, error);
}

void tutti_actor_crash(tutti_actor *actor)
{
    g_clear_pointer(&actor->program, tutti_program_free);
}

void tutti_actor_clear(tutti_actor *actor)
{
    tutti_actor_crash(actor);
    g_clear_pointer(&actor->saved, g_bytes_unref);
}
