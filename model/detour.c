#include "model/detour.h"

static bool are_coprime(uint32_t left, uint32_t right)
{
    while (right != 0) {
        const uint32_t rest = left % right;
        left = right;
        right = rest;
    }
    return left == 1;
}

tutti_rehash tutti_rehash_new(uint32_t source, uint32_t destination, uint32_t stage, uint32_t ways)
{
    g_assert(ways > 0);
    tutti_random random = {tutti_mix_in((uint64_t)source << 32 | destination, stage)};
    tutti_rehash order = {ways, (uint32_t)tutti_random_below(&random, ways)};
    do
        order.stride = (uint32_t)tutti_random_below(&random, ways);
    while (!are_coprime(order.stride, ways));
    return order;
}
