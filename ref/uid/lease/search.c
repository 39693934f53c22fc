#include "ref/uid/lease/search.h"

#include "ref/uid/shuffle.h"

enum {
    /* An offer may cost the store a pass over all that is taken, so a large grid gets more tries.
     */
    SMALL_GRID_MAX = 4096,
    POOR_DRAWS_MAX = 8,
    DOUBLINGS_MAX = 20,
};

tutti_search tutti_search_start(const tutti_uid_pattern *pattern, uint64_t seed)
{
    return (tutti_search){pattern, tutti_random_start(seed, TUTTI_STREAM_CLAIMS, 0),
                          tutti_random_start(seed, TUTTI_STREAM_CLAIMS, 1),
                          pattern->is_default ? pattern->size : 0};
}

void tutti_search_clear(tutti_search *search)
{
    g_clear_pointer(&search->offer, g_free);
    search->offered = search->tried = 0;
}

uint32_t tutti_search_next(tutti_search *search, uint64_t wanted, uint64_t *uids)
{
    const uint64_t size = search->pattern->size;
    const uint64_t most = MIN(wanted, TUTTI_TAKE_MAX);
    uint32_t count = 0;
    while (count < most && search->position < size)
        uids[count++] = tutti_shuffled(search->shuffle, size, search->position++);
    while (count < most && search->tried < search->offered)
        uids[count++] = search->offer[search->tried++];
    return count;
}

uint64_t tutti_search_skip(tutti_search *search)
{
    return search->pattern->is_default ? 0 : tutti_random_next(&search->chance);
}

void tutti_search_accept(tutti_search *search, const uint64_t *uids, uint32_t count)
{
    tutti_search_clear(search);
    search->offer = g_memdup2(uids, count * sizeof *uids);
    search->offered = count;
}

uint64_t tutti_search_judge(tutti_search *search, uint32_t tried, uint32_t won)
{
    if (4 * won >= tried) {
        search->poor_in_a_row = 0;
        return 0;
    }
    search->poor_in_a_row++;
    if (search->offer != NULL) {
        /* Another claimer was offered the same uids, and will go on to the rest of them. */
        tutti_search_clear(search);
        return UINT64_C(1) << MIN(search->poor_in_a_row, DOUBLINGS_MAX);
    }
    if (search->pattern->size <= SMALL_GRID_MAX || search->poor_in_a_row == POOR_DRAWS_MAX) {
        search->position = search->pattern->size;
        search->poor_in_a_row = 0;
    }
    return 0;
}
