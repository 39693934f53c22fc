/* For bench/uids.py: prints the seconds that one draw through the shared library takes, and its
 * last uid.
 *
 *     uid_api COUNT SEED [PATTERN] */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <tutti/uid.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return TUTTI_BAD_INPUT;
    const uint64_t seed = strtoull(argv[2], NULL, 10);
    const tutti_uid_sample_options options = {argv[3], strtoull(argv[1], NULL, 10), &seed};
    tutti_uids uids;
    tutti_error error;
    const double start_s = now_s();
    if (tutti_uid_sample(&options, &uids, &error) != TUTTI_OK)
        fprintf(stderr, "%s\n", error.message);
    else if (uids.count > 0)
        printf("%f %s\n", now_s() - start_s, uids.texts[uids.count - 1]);
    tutti_uids_clear(&uids);
    return (int)error.status;
}
