#include "backends/etcd/courier.h"

#include "backends/etcd/bell.h"

#include <signal.h>
#include <unistd.h>

struct tutti_courier {
    tutti_etcd_store store;
    tutti_courier_end end;
    void *context;
    GThread *thread;

    GMutex lock; /* of the rest. The line's bell rings while there is a `next` or a stop. */
    tutti_lease_message *current, *next;
    uint64_t held;
    bool stops;
};

GThread *tutti_quiet_thread_new(GThreadFunc body, void *data, GError **error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThread *thread = g_thread_try_new("tutti-lease", body, data, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

static bool take_next(tutti_courier *self)
{
    tutti_bell_wait(self->store.line.bell, UINT64_MAX);
    TUTTI_LOCK_SCOPE(&self->lock);
    tutti_bell_hush(self->store.line.bell);
    self->current = g_steal_pointer(&self->next);
    self->store.held = self->held;
    return !self->stops;
}

/* False if it was broken off. */
static bool finish_current(tutti_courier *self)
{
    TUTTI_LOCK_SCOPE(&self->lock);
    g_clear_pointer(&self->current, g_free);
    return self->next == NULL && !self->stops;
}

static void *serve(void *data)
{
    tutti_courier *self = data;
    while (take_next(self)) {
        g_autoptr(GError) failure = NULL;
        g_autofree tutti_lease_message *reply =
            tutti_etcd_store_answer(&self->store, self->current, &failure);
        if (finish_current(self))
            self->end(self->context, reply, self->store.line.asked_ns, failure);
    }
    return NULL;
}

tutti_courier *tutti_courier_new(tutti_etcd_store store, tutti_courier_end end, void *context,
                                 GError **error)
{
    tutti_courier *self = g_new0(tutti_courier, 1);
    *self = (tutti_courier){store, end, context};
    g_mutex_init(&self->lock);
    if (tutti_bell_open(&self->store.line.bell, error))
        self->thread = tutti_quiet_thread_new(serve, self, error);
    if (self->thread == NULL)
        g_clear_pointer(&self, tutti_courier_free);
    return self;
}

void tutti_courier_ask(tutti_courier *courier, const tutti_lease_message *request, uint64_t held)
{
    TUTTI_LOCK_SCOPE(&courier->lock);
    const tutti_lease_message *latest = courier->next ?: courier->current;
    if (latest != NULL && latest->lease == request->lease && latest->serial >= request->serial)
        return;
    g_free(courier->next);
    courier->next = g_memdup2(request, tutti_lease_message_bytes(request));
    courier->held = held;
    tutti_bell_ring(courier->store.line.bell);
}

static void stop(tutti_courier *courier)
{
    g_mutex_lock(&courier->lock);
    courier->stops = true;
    tutti_bell_ring(courier->store.line.bell);
    g_mutex_unlock(&courier->lock);
    g_thread_join(courier->thread);
}

void tutti_courier_free(tutti_courier *courier)
{
    if (courier->thread != NULL)
        stop(courier);
    close(courier->store.line.bell);
    tutti_etcd_store_clear(&courier->store);
    g_mutex_clear(&courier->lock);
    g_free(courier->current);
    g_free(courier->next);
    g_free(courier);
}
