#include "base/parallel.h"

typedef struct {
    tutti_parallel_job work;
    void *context;
    GMutex lock;
    size_t next_job, end_job; /* a failed job becomes the end */
    uint32_t workers;
    GError *error;
} crew;

static void *serve(void *data)
{
    crew *self = data;
    g_mutex_lock(&self->lock);
    const uint32_t worker = self->workers++;
    while (self->next_job < self->end_job) {
        const size_t job = self->next_job++;
        g_mutex_unlock(&self->lock);
        g_autoptr(GError) error = NULL;
        const bool done = self->work(self->context, job, worker, &error);
        g_mutex_lock(&self->lock);
        if (!done && job < self->end_job) {
            self->end_job = job;
            g_clear_error(&self->error);
            self->error = g_steal_pointer(&error);
        }
    }
    g_mutex_unlock(&self->lock);
    return NULL;
}

bool tutti_parallel(uint32_t threads, size_t jobs, tutti_parallel_job work, void *context,
                    GError **error)
{
    crew self = {.work = work, .context = context, .end_job = jobs};
    g_mutex_init(&self.lock);
    g_autoptr(GPtrArray) helpers = g_ptr_array_new();
    while (helpers->len + 1 < MIN(threads, jobs)) {
        GThread *helper = g_thread_try_new("worker", serve, &self, NULL);
        if (helper == NULL)
            break;
        g_ptr_array_add(helpers, helper);
    }
    serve(&self);
    for (guint index = 0; index < helpers->len; index++)
        g_thread_join(helpers->pdata[index]);
    g_mutex_clear(&self.lock);
    if (self.error != NULL)
        g_propagate_error(error, self.error);
    return self.end_job == jobs;
}
