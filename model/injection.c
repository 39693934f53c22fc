#include "model/injection.h"

#include "base/limits.h"
#include "model/option.h"

#include <string.h>

static bool matches(uint32_t wanted, uint32_t actual)
{
    return wanted == TUTTI_INJECT_ANY || wanted == actual;
}

bool tutti_injection_strikes(const tutti_injection *fault, const tutti_shape *shape,
                             tutti_reduction reduction)
{
    const bool reduces = tutti_op_traits_of(shape->op)->reduces;
    return matches(fault->op, shape->op) && matches(fault->type, reduction.type) &&
           matches(fault->operation, reduces ? reduction.operation : TUTTI_INJECT_ANY) &&
           tutti_shape_size(shape) * tutti_type_bytes(reduction.type) >= fault->from_bytes;
}

/* Whether what `sender` does for `receiver`, who may be nobody, passes through the faulty part. */
static bool lies_on(const tutti_injection *fault, const tutti_groups *groups, uint32_t sender,
                    uint32_t receiver)
{
    if (fault->place == TUTTI_INJECT_AT_RANK)
        return fault->ends[0] == sender;
    if (receiver == TUTTI_NOBODY)
        return false;
    const bool by_group = fault->place == TUTTI_INJECT_AT_NETWORK;
    const uint32_t from = by_group ? groups->group_of[sender] : sender;
    const uint32_t to = by_group ? groups->group_of[receiver] : receiver;
    return (fault->ends[0] == from && fault->ends[1] == to) ||
           (fault->ends[0] == to && fault->ends[1] == from);
}

static bool acts(const tutti_injection *fault, tutti_injection_kind kind, const tutti_call *call,
                 uint32_t sender, uint32_t receiver)
{
    return fault->kind == kind && lies_on(fault, call->shape.groups, sender, receiver) &&
           tutti_injection_strikes(fault, &call->shape, call->reduction);
}

/* Only the first fault counts, since a second flip of the same bit would undo it. */
static tutti_flip first_flip(const tutti_call *call, const tutti_step *step, uint32_t sender,
                             bool in_result)
{
    const uint32_t bits = 8 * call->element_bytes;
    for (uint32_t index = 0; call->injections != NULL && index < call->injections->count; index++) {
        const tutti_injection *fault = &call->injections->list[index];
        if (step->destination.count > 0 && fault->hits_results == in_result &&
            acts(fault, TUTTI_INJECT_CORRUPT, call, sender, call->rank))
            return (tutti_flip){fault->element % step->destination.count,
                                UINT64_C(1)
                                    << (fault->bit == TUTTI_UNSET ? bits - 2 : fault->bit % bits)};
    }
    return (tutti_flip){0};
}

tutti_flip tutti_message_flip(const tutti_call *call, const tutti_step *step)
{
    return step->receive_from == TUTTI_NOBODY ? (tutti_flip){0}
                                              : first_flip(call, step, step->receive_from, false);
}

tutti_flip tutti_result_flip(const tutti_call *call, const tutti_step *step)
{
    const bool computes = step->fold == TUTTI_FOLD_COMBINE || step->fold == TUTTI_FOLD_DIVIDE;
    return computes ? first_flip(call, step, call->rank, true) : (tutti_flip){0};
}

static bool lies_in(tutti_flip flip, uint64_t first, uint64_t count)
{
    return flip.mask != 0 && flip.element >= first && flip.element - first < count;
}

static uint64_t flipped(const void *element, size_t bytes, uint64_t mask)
{
    uint64_t bits = 0;
    memcpy(&bits, element, bytes);
    return bits ^ mask;
}

/* The message may be the sender's own buffer, so the flipped element is folded from a copy. */
static void fold_around(tutti_flip flip, const tutti_call *call, const tutti_step *step,
                        const uint8_t *received, uint64_t first, uint64_t count)
{
    const uint64_t before = flip.element - first;
    const uint8_t *element = received + before * call->element_bytes;
    const uint64_t bits = flipped(element, call->element_bytes, flip.mask);
    tutti_call_fold(call, step, received, first, before);
    tutti_call_fold(call, step, &bits, flip.element, 1);
    tutti_call_fold(call, step, element + call->element_bytes, flip.element + 1,
                    count - before - 1);
}

void tutti_fold_with_injections(const tutti_call *call, const tutti_step *step,
                                const void *received, uint64_t first, uint64_t count)
{
    const tutti_flip in_message = tutti_message_flip(call, step);
    if (lies_in(in_message, first, count))
        fold_around(in_message, call, step, received, first, count);
    else
        tutti_call_fold(call, step, received, first, count);

    const tutti_flip in_result = tutti_result_flip(call, step);
    if (!lies_in(in_result, first, count))
        return;
    void *element =
        tutti_call_address(call, tutti_place_after(step->destination.start, in_result.element));
    const uint64_t bits = flipped(element, call->element_bytes, in_result.mask);
    memcpy(element, &bits, call->element_bytes);
}

uint64_t tutti_step_delay_ps(const tutti_call *call, const tutti_step *step)
{
    const bool sends = step->send_to != TUTTI_NOBODY;
    if (call->injections == NULL || (!sends && step->fold == TUTTI_FOLD_NONE))
        return 0;
    const uint64_t count = sends ? step->sent.count : step->destination.count;
    double delay_ps = 0;
    for (uint32_t index = 0; index < call->injections->count; index++) {
        const tutti_injection *fault = &call->injections->list[index];
        if (!acts(fault, TUTTI_INJECT_SLOW, call, call->rank, step->send_to))
            continue;
        delay_ps += (double)fault->delay_ps;
        if (fault->bytes_per_s > 0)
            delay_ps +=
                (double)(count * call->element_bytes) / fault->bytes_per_s * (double)TUTTI_PS_PER_S;
    }
    return (uint64_t)MIN(delay_ps, (double)TUTTI_TIME_PS_MAX);
}
