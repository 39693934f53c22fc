#include "run/select/chore.h"

/* Half of the shortest timeout that a job may have. */
#define MOMENT_US 50000

struct tutti_chore {
    tutti_chore_work work;
    void *context;
    GThread *thread;
    GAsyncQueue *bell;
    bool has_rung, has_passed;
    GError *failure;
};

static void *labour(void *data)
{
    tutti_chore *chore = data;
    chore->has_passed = chore->work(chore->context, &chore->failure);
    g_async_queue_push(chore->bell, chore);
    return NULL;
}

tutti_chore *tutti_chore_start(tutti_chore_work work, void *context, GError **error)
{
    g_autofree tutti_chore *chore = g_new(tutti_chore, 1);
    *chore = (tutti_chore){work, context, .bell = g_async_queue_new()};
    chore->thread = g_thread_try_new("tutti-chore", labour, chore, error);
    if (chore->thread != NULL)
        return g_steal_pointer(&chore);
    g_async_queue_unref(chore->bell);
    return NULL;
}

bool tutti_chore_wait(tutti_chore *chore)
{
    chore->has_rung = chore->has_rung || g_async_queue_timeout_pop(chore->bell, MOMENT_US) != NULL;
    return chore->has_rung;
}

bool tutti_chore_end(tutti_chore *chore, GError **error)
{
    g_thread_join(chore->thread);
    g_async_queue_unref(chore->bell);
    const bool has_passed = chore->has_passed;
    if (!has_passed)
        g_propagate_error(error, chore->failure);
    g_free(chore);
    return has_passed;
}
