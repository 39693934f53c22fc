#include "backends/tcp/transfer.h"

#include "model/injection.h"

uint8_t *tutti_tcp_transfer_landing(const tutti_tcp_transfer *receive)
{
    if (!tutti_step_only_receives(receive->step) ||
        tutti_message_flip(receive->call, receive->step).mask != 0)
        return NULL;
    uint8_t *start = tutti_call_address(receive->call, receive->step->destination.start);
    return start + receive->arrived_bytes;
}

static void fold_elements(tutti_tcp_transfer *receive, const uint8_t *data, size_t bytes)
{
    const size_t width = receive->call->element_bytes;
    uint64_t first = receive->arrived_bytes / width;
    const size_t held = receive->arrived_bytes % width;
    if (held > 0) {
        const size_t taken = MIN(width - held, bytes);
        memcpy(receive->partial + held, data, taken);
        if (held + taken < width)
            return;
        tutti_fold_with_injections(receive->call, receive->step, receive->partial, first++, 1);
        data += taken;
        bytes -= taken;
    }
    const size_t count = bytes / width;
    tutti_fold_with_injections(receive->call, receive->step, data, first, count);
    memcpy(receive->partial, data + count * width, bytes % width);
}

void tutti_tcp_transfer_fold(tutti_tcp_transfer *receive, const uint8_t *data, size_t bytes)
{
    if (bytes == 0)
        return;
    uint8_t *landing = tutti_tcp_transfer_landing(receive);
    if (landing != NULL)
        memcpy(landing, data, bytes);
    else
        fold_elements(receive, data, bytes);
    receive->arrived_bytes += bytes;
}
