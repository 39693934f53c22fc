#include "backends/tcp/tray.h"

void tutti_delivery_clear(tutti_delivery *delivery)
{
    g_free(delivery->mail);
}

static void delivery_free(void *delivery)
{
    tutti_delivery_clear(delivery);
    g_free(delivery);
}

static int compare_deliveries(const void *first, const void *second, G_GNUC_UNUSED void *data)
{
    const tutti_delivery *left = first;
    const tutti_delivery *right = second;
    if (left->due_ps != right->due_ps)
        return left->due_ps < right->due_ps ? -1 : 1;
    return left->arrival < right->arrival ? -1 : 1;
}

tutti_tray tutti_tray_start(void)
{
    return (tutti_tray){g_sequence_new(delivery_free)};
}

void tutti_tray_clear(tutti_tray *tray)
{
    g_sequence_free(tray->deliveries);
}

void tutti_tray_add(tutti_tray *tray, tutti_delivery delivery)
{
    delivery.arrival = tray->arrivals++;
    tray->bytes += tutti_tcp_mail_weight(delivery.mail);
    g_sequence_insert_sorted(tray->deliveries, g_memdup2(&delivery, sizeof delivery),
                             compare_deliveries, NULL);
}

static tutti_delivery *first_of(const tutti_tray *tray)
{
    return g_sequence_get(g_sequence_get_begin_iter(tray->deliveries));
}

uint64_t tutti_tray_due_ps(const tutti_tray *tray)
{
    return tray->bytes == 0 ? UINT64_MAX : first_of(tray)->due_ps;
}

tutti_delivery tutti_tray_take(tutti_tray *tray)
{
    const tutti_delivery first = *first_of(tray);
    first_of(tray)->mail = NULL;
    g_sequence_remove(g_sequence_get_begin_iter(tray->deliveries));
    tray->bytes -= tutti_tcp_mail_weight(first.mail);
    return first;
}
