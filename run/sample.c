#include "run/sample.h"

#include "base/memory.h"

#include <inttypes.h>

enum {
    /* Asking the kernel what is available would take longer than a small draw. */
    UNCHECKED_BYTES_MAX = 16 << 20,
};

uint64_t tutti_fresh_seed(void)
{
    g_autoptr(GRand) source = g_rand_new();
    const uint64_t high = g_rand_int(source) >> 11;
    return high << 32 | g_rand_int(source);
}

bool tutti_look_up_taken(const tutti_uid_round *round, void *context, G_GNUC_UNUSED GError **error)
{
    const tutti_taken_uids *taken = context;
    const uint64_t *place = round->candidates.places;
    for (uint64_t index = 0; index < round->candidates.count;
         index++, place += taken->pattern->words)
        round->taken[index] =
            tutti_set_has(&taken->keys, tutti_uid_pattern_key(taken->pattern, place));
    return true;
}

static bool check_size(const tutti_uid_request *request, uint64_t bytes_each, GError **error)
{
    if (request->count > TUTTI_UIDS_MAX)
        return tutti_refuse(error, "%" PRIu64 " uids pass the limit of %" PRIu64, request->count,
                            TUTTI_UIDS_MAX);
    const uint64_t bytes =
        tutti_uid_sampler_bytes(request) + MIN(request->count, request->pattern->size) * bytes_each;
    return bytes <= UNCHECKED_BYTES_MAX ||
           tutti_memory_check(bytes, tutti_memory_available(), "; draw fewer uids", error);
}

tutti_uid_sampler *tutti_sample(const tutti_uid_request *request, uint64_t bytes_each,
                                tutti_round_lookup lookup, void *context, GError **error)
{
    if (!check_size(request, bytes_each, error))
        return NULL;
    g_autoptr(tutti_uid_sampler) sampler = tutti_uid_sampler_new(request, error);
    tutti_uid_round round;
    while (sampler != NULL && tutti_uid_sampler_next(sampler, &round, error)) {
        if (round.candidates.count == 0)
            return g_steal_pointer(&sampler);
        if (lookup != NULL && !lookup(&round, context, error))
            break;
    }
    return NULL;
}
