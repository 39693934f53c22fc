/* Draws uids that are not yet in use, and splits them. With tutti installed:
 *
 *     cc uids.c $(pkg-config --cflags --libs tutti) -o uids
 *     ./uids 'ffn.[0:4].[0:4]' */
#include <stdio.h>
#include <string.h>
#include <tutti/uid.h>

/* A real program would ask its registry here. In this one, all under the prefix are in use. */
static bool look_up(const char *const *uids, size_t count, bool *taken, void *prefix)
{
    for (size_t index = 0; index < count; index++)
        taken[index] = strncmp(uids[index], prefix, strlen(prefix)) == 0;
    return true;
}

int main(int argc, char **argv)
{
    const uint64_t seed = 1;
    const tutti_uid_sample_options options = {
        .pattern = argc > 1 ? argv[1] : "ffn.[0:4].[0:4]",
        .count = 3,
        .seed = &seed,
        .lookup = look_up,
        .context = "ffn.1.",
    };
    tutti_uids uids;
    tutti_error error;
    if (tutti_uid_sample(&options, &uids, &error) != TUTTI_OK)
        fprintf(stderr, "uids: %s\n", error.message);

    for (size_t index = 0; index < uids.count; index++) {
        const char *uid = uids.texts[index];
        tutti_uid_parts parts;
        if (tutti_uid_split(uid, &parts, NULL) == TUTTI_OK)
            printf("%s is number %s under %.*s\n", uid, parts.coordinate, (int)parts.prefix_bytes,
                   uid);
    }
    tutti_uids_clear(&uids);
    return (int)error.status;
}
