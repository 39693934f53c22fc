#include "tests/planted/lease_wrapper.h"

uint64_t wrapper_count(wrapper *self, uint64_t key)
{
    const uint64_t count =
        GPOINTER_TO_SIZE(g_hash_table_lookup(self->counts, GSIZE_TO_POINTER(key)));
    g_hash_table_insert(self->counts, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(count + 1));
    return count;
}

static tutti_letter copy_of(const tutti_letter *letter, void **bytes)
{
    G_GNUC_UNUSED g_autofree void *earlier = *bytes;
    *bytes = g_memdup2(letter->bytes, letter->length);
    return tutti_letter_of(letter->peer, *bytes, letter->length);
}

static void seal(tutti_letter *letter)
{
    *letter = tutti_letter_of(letter->peer, letter->bytes, letter->length);
}

void *wrapper_copy_letter(wrapper *self, tutti_event *event)
{
    self->in = copy_of(event->letter, &self->in_bytes);
    event->letter = &self->in;
    return self->in_bytes;
}

static void tamper_with_event(wrapper *self, tutti_event *event)
{
    self->now_ps = event->now_ps;
    self->has_restarted |= event->kind == TUTTI_EVENT_START && event->letter != NULL;
    if (self->flaw->on_event != NULL)
        self->flaw->on_event(self, event);
    if (self->flaw->on_arrival != NULL && event->kind == TUTTI_EVENT_LETTER &&
        tutti_letter_is_whole(event->letter)) {
        self->flaw->on_arrival(self, wrapper_copy_letter(self, event));
        seal(&self->in);
    }
}

static tutti_action step(tutti_program *program, const tutti_event *event, GError **error)
{
    wrapper *self = (wrapper *)program;
    tutti_event told = *event;
    tamper_with_event(self, &told);
    for (;; told = (tutti_event){TUTTI_EVENT_DONE, told.now_ps}) {
        tutti_action action = self->real->step(self->real, &told, error);
        if (action.kind != TUTTI_ACTION_SEND || self->flaw->on_departure == NULL)
            return action;
        self->out = copy_of(action.letter, &self->out_bytes);
        if (self->flaw->on_departure(self, self->out_bytes, self->out.peer)) {
            seal(&self->out);
            action.letter = &self->out;
            return action;
        }
    }
}

static void wrapper_free(tutti_program *program)
{
    wrapper *self = (wrapper *)program;
    tutti_program_free(self->real);
    g_hash_table_unref(self->counts);
    g_free(self->in_bytes);
    g_free(self->out_bytes);
    g_free(self);
}

tutti_program *wrapper_new(const lease_flaw *flaw, const tutti_protocol_setup *setup, uint32_t rank)
{
    wrapper *self = g_new(wrapper, 1);
    *self =
        (wrapper){{step, wrapper_free}, NULL, flaw, *setup, .counts = g_hash_table_new(NULL, NULL)};
    if (flaw->on_setup != NULL)
        flaw->on_setup(&self->setup);
    self->real = tutti_lease_rank_new(&self->setup, rank);
    return &self->program;
}
