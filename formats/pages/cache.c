#include "formats/pages/cache.h"

#include <errno.h>
#include <string.h>
#include <xxhash.h>

/* 256 subfolders keep each of a size that shared file systems bear. */
static char *path_of(const char *folder, const char *key)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("%s/%.2s/%s", folder, digest, digest + 2);
}

static XXH128_canonical_t checksum_of(const char *key, const char *content, size_t length)
{
    XXH128_canonical_t checksum;
    XXH128_canonicalFromHash(&checksum,
                             XXH3_128bits_withSeed(content, length, XXH3_64bits(key, strlen(key))));
    return checksum;
}

GString *tutti_cache_get(const char *folder, const char *key)
{
    g_autofree char *path = path_of(folder, key);
    g_autofree char *bytes = NULL;
    size_t length = 0;
    if (!g_file_get_contents(path, &bytes, &length, NULL) || length < sizeof(XXH128_canonical_t))
        return NULL;
    length -= sizeof(XXH128_canonical_t);
    const XXH128_canonical_t checksum = checksum_of(key, bytes, length);
    return memcmp(bytes + length, &checksum, sizeof checksum) == 0
               ? g_string_new_len(bytes, (gssize)length)
               : NULL;
}

bool tutti_cache_put(const char *folder, const char *key, const GString *content, GError **error)
{
    g_autofree char *path = path_of(folder, key);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0700) != 0)
        return tutti_refuse(error, "the cache %s: %s", folder, g_strerror(errno));
    const XXH128_canonical_t checksum = checksum_of(key, content->str, content->len);
    g_autoptr(GString) entry = g_string_sized_new(content->len + sizeof checksum);
    g_string_append_len(entry, content->str, (gssize)content->len);
    g_string_append_len(entry, (const char *)&checksum, sizeof checksum);
    /* What a power cut leaves fails the checksum, so a new entry need not be synced. */
    g_autoptr(GError) cause = NULL;
    return g_file_set_contents_full(
               path, entry->str, (gssize)entry->len,
               G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, &cause) ||
           tutti_refuse(error, "the cache %s: %s", folder, cause->message);
}
