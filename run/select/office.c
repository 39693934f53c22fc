#include "run/select/office.h"

typedef struct {
    const char *yield_type;
    GVariant **replies; /* by clerk: its last, once it is done */
    uint32_t count, busy_count;
    uint64_t rows_done;
} roll;

static bool ask_all(const tutti_office *office, tutti_clerk_step step, GVariant *contents,
                    GBytes **replies, GError **error)
{
    g_autoptr(GBytes) request =
        tutti_clerk_encode(g_variant_new(TUTTI_CLERK_REQUEST_TYPE, step, contents));
    if (office->own == NULL)
        return tutti_tcp_backend_ask_clerks(office->backend, request, replies, error);
    replies[0] = tutti_clerk_answer(office->own, request, error);
    return replies[0] != NULL;
}

static void take_reply(roll *self, uint32_t clerk, GBytes *bytes)
{
    g_autoptr(GVariant) reply =
        g_variant_new_from_bytes(G_VARIANT_TYPE(TUTTI_CLERK_REPLY_TYPE), bytes, FALSE);
    uint64_t rows_done = 0;
    uint32_t code = 0;
    g_autoptr(GVariant) yield = NULL;
    g_variant_get(reply, "(tu^&aymv)", &rows_done, &code, NULL, &yield);
    self->rows_done += rows_done;
    if (self->replies[clerk] == NULL && (code != 0 || yield != NULL)) {
        self->replies[clerk] = g_steal_pointer(&reply);
        self->busy_count--;
    }
}

static bool call_roll(const tutti_office *office, tutti_office_order order, roll *self,
                      GError **error)
{
    g_autofree GBytes **replies = g_new0(GBytes *, self->count);
    for (tutti_clerk_step step = order.step; self->busy_count > 0; step = TUTTI_CLERK_GO_ON) {
        tutti_select_tell(office->watcher, order.activity, self->rows_done, order.rows);
        if (!ask_all(office, step, step == order.step ? order.contents : g_variant_new("()"),
                     replies, error))
            return false;
        self->rows_done = 0;
        for (uint32_t clerk = 0; clerk < self->count; clerk++) {
            g_autoptr(GBytes) reply = replies[clerk];
            take_reply(self, clerk, reply);
        }
    }
    return true;
}

static GPtrArray *take_yields(const roll *self, GError **error)
{
    g_autoptr(GPtrArray) yields = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    for (uint32_t clerk = 0; clerk < self->count; clerk++) {
        uint32_t code = 0;
        const char *message = NULL;
        g_autoptr(GVariant) yield = NULL;
        g_variant_get(self->replies[clerk], "(tu^&aymv)", NULL, &code, &message, &yield);
        if (code != 0) {
            g_set_error_literal(error, TUTTI_ERROR, (int)MIN(code, TUTTI_ERROR_UNAVAILABLE),
                                message);
            return NULL;
        }
        if (!g_variant_is_of_type(yield, G_VARIANT_TYPE(self->yield_type))) {
            g_set_error(error, TUTTI_ERROR, TUTTI_ERROR_FAILED, "rank %u sends a malformed reply",
                        clerk);
            return NULL;
        }
        g_ptr_array_add(yields, g_steal_pointer(&yield));
    }
    return g_steal_pointer(&yields);
}

GPtrArray *tutti_office_do(const tutti_office *office, tutti_office_order order, GError **error)
{
    const uint32_t count = office->own != NULL ? 1 : office->ranks;
    g_autofree GVariant **replies = g_new0(GVariant *, count);
    roll self = {order.yield_type, replies, count, count};
    GPtrArray *yields = call_roll(office, order, &self, error) ? take_yields(&self, error) : NULL;
    for (uint32_t clerk = 0; clerk < count; clerk++)
        g_clear_pointer(&replies[clerk], g_variant_unref);
    return yields;
}
