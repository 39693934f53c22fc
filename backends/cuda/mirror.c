#include "backends/cuda/mirror.h"

#include "model/injection.h"

void tutti_gpu_mirror_place(tutti_gpu_mirror *mirror)
{
    const tutti_call *call = mirror->call;
    mirror->twin = *call;
    for (tutti_buffer buffer = 0; buffer < TUTTI_BUFFER_COUNT; buffer++) {
        const uint64_t count = buffer == TUTTI_SCRATCH ? tutti_cursor_scratch_count(call->cursor)
                                                       : call->layout.buffer_counts[buffer];
        mirror->twin.buffers[buffer] =
            tutti_gpu_take(mirror->table->device, (uint64_t)call->skew_count * call->element_bytes,
                           count * call->element_bytes);
    }
}

uint8_t *tutti_gpu_mirror_landing(const tutti_gpu_mirror *mirror, const tutti_step *step)
{
    uint8_t *destination = tutti_gpu_mirror_address(mirror, step->destination.start);
    if (tutti_step_only_receives(step))
        return destination;
    return tutti_gpu_take(mirror->table->device, (uintptr_t)destination % TUTTI_GPU_VECTOR_BYTES,
                          step->destination.count * mirror->call->element_bytes);
}

/* The fold of a step's elements from `first` up to `end`. */
static tutti_gpu_fold part_of(const tutti_gpu_mirror *mirror, const tutti_step *step,
                              const uint8_t *received, uint64_t first, uint64_t end)
{
    const uint64_t offset = first * mirror->call->element_bytes;
    const uint8_t *operands[2] = {NULL, NULL};
    for (uint32_t index = 0; index < tutti_step_operands(step); index++)
        operands[index] = offset + (step->operands[index].buffer == TUTTI_RECEIVED
                                        ? received
                                        : tutti_gpu_mirror_address(mirror, step->operands[index]));
    return (tutti_gpu_fold){
        .result = tutti_gpu_mirror_address(mirror, step->destination.start) + offset,
        .left = operands[0],
        .right = operands[1],
        .bytes = (end - first) * mirror->call->element_bytes,
        .kind = (uint8_t)step->fold,
    };
}

static uint8_t flip_at(tutti_flip flip, uint64_t element)
{
    return flip.element == element ? (uint8_t)__builtin_ffsll((long long)flip.mask) : 0;
}

static uint64_t next_flip(tutti_flip flip, uint64_t first, uint64_t end)
{
    return flip.mask != 0 && flip.element >= first ? MIN(flip.element, end) : end;
}

/* An element that a fault strikes is a fold of its own. */
void tutti_gpu_mirror_fold(const tutti_gpu_mirror *mirror, const tutti_step *step,
                           const uint8_t *received)
{
    const uint64_t count = step->fold == TUTTI_FOLD_NONE ? 0 : step->destination.count;
    const tutti_flip in_message = tutti_message_flip(mirror->call, step);
    const tutti_flip in_result = tutti_result_flip(mirror->call, step);
    for (uint64_t first = 0; first < count;) {
        const uint64_t struck = next_flip(in_message, first, next_flip(in_result, first, count));
        const uint64_t end = struck > first ? struck : first + 1;
        tutti_gpu_fold fold = part_of(mirror, step, received, first, end);
        *(step->operands[0].buffer == TUTTI_RECEIVED ? &fold.left_flip : &fold.right_flip) =
            flip_at(in_message, first);
        fold.result_flip = flip_at(in_result, first);
        tutti_gpu_table_add(mirror->table, fold);
        first = end;
    }
}

bool tutti_gpu_mirror_upload(const tutti_gpu_mirror *mirror, GError **error)
{
    const tutti_call *call = mirror->call;
    return tutti_gpu_upload(mirror->table->device, tutti_call_input(&mirror->twin),
                            tutti_call_input(call), call->layout.input.count * call->element_bytes,
                            error);
}

bool tutti_gpu_mirror_download(const tutti_gpu_mirror *mirror, GError **error)
{
    const tutti_call *call = mirror->call;
    return tutti_gpu_download(mirror->table->device, tutti_call_output(call),
                              tutti_call_output(&mirror->twin),
                              call->layout.output.count * call->element_bytes, error);
}
