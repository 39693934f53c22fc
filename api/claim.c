#include "api/api.h"
#include "api/store.h"
#include "backends/etcd/clock.h"
#include "backends/etcd/holding.h"
#include "base/memory.h"

struct tutti_lease {
    tutti_holding *holding;
    tutti_held_uids uids;
};

static const char *place_text(char **end, const char *text)
{
    const char *start = *end;
    *end = stpcpy(*end, text) + 1;
    return start;
}

/* Into one block. */
static bool copy_entries(const GArray *entries, tutti_held_uids *uids, GError **error)
{
    const tutti_uid_entry *from = (const void *)entries->data;
    size_t bytes = entries->len * sizeof(tutti_held_uid);
    for (uint32_t index = 0; index < entries->len; index++)
        bytes += strlen(from[index].uid) + 1 + strlen(from[index].holder) + 1;
    tutti_held_uid *items = tutti_buffer_new(bytes, error);
    if (items == NULL)
        return false;
    char *end = (char *)&items[entries->len];
    for (uint32_t index = 0; index < entries->len; index++) {
        items[index].uid = place_text(&end, from[index].uid);
        items[index].holder = place_text(&end, from[index].holder);
        items[index].fence = from[index].fence;
    }
    *uids = (tutti_held_uids){entries->len, items};
    return true;
}

void tutti_held_uids_clear(tutti_held_uids *uids)
{
    if (uids == NULL)
        return;
    g_free((void *)uids->items);
    *uids = (tutti_held_uids){0};
}

static bool list(const tutti_store *store, const char *prefix, tutti_held_uids *uids,
                 GError **error)
{
    *uids = (tutti_held_uids){0};
    tutti_etcd_settings settings;
    g_autoptr(GArray) entries =
        tutti_api_store(store, &settings, error) ? tutti_etcd_list(&settings, prefix, error) : NULL;
    return entries != NULL && copy_entries(entries, uids, error);
}

tutti_status tutti_uid_list(const tutti_store *store, const char *prefix, tutti_held_uids *uids,
                            tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(uids, &cause))
        list(store, prefix, uids, &cause);
    return tutti_api_return(cause, error);
}

static tutti_lease *claim(const tutti_store *store, const tutti_uid_claim_options *options,
                          GError **error)
{
    tutti_etcd_settings where;
    tutti_holding_settings what;
    if (!tutti_api_store(store, &where, error) || !tutti_api_claim(options, &what, error))
        return NULL;
    g_autoptr(tutti_holding) holding =
        tutti_holding_claim(&where, options->pattern, &what, -1, error);
    if (holding == NULL)
        return NULL;
    tutti_held_uids uids;
    if (!copy_entries(tutti_holding_entries(holding), &uids, error)) {
        tutti_holding_release(holding, -1, NULL);
        return NULL;
    }
    if (options->renews_by_call)
        tutti_holding_renew_by_call(holding);
    tutti_lease *lease = g_new(tutti_lease, 1);
    *lease = (tutti_lease){g_steal_pointer(&holding), uids};
    return lease;
}

tutti_status tutti_uid_claim(const tutti_store *store, const tutti_uid_claim_options *options,
                             tutti_lease **lease, tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(lease, &cause))
        *lease = claim(store, options, &cause);
    return tutti_api_return(cause, error);
}

const tutti_held_uids *tutti_lease_uids(const tutti_lease *lease)
{
    static const tutti_held_uids none;
    return lease != NULL ? &lease->uids : &none;
}

double tutti_lease_left_s(tutti_lease *lease)
{
    const uint64_t until_ns = lease != NULL ? tutti_holding_valid_until_ns(lease->holding) : 0;
    const uint64_t now_ns = tutti_lease_now_ns();
    return now_ns < until_ns ? (double)(until_ns - now_ns) / (double)TUTTI_NS_PER_S : 0;
}

int tutti_lease_loss_fd(const tutti_lease *lease)
{
    return lease != NULL ? tutti_holding_loss_bell(lease->holding) : -1;
}

tutti_status tutti_lease_renew(tutti_lease *lease, tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (tutti_api_require(lease, &cause))
        tutti_holding_renew(lease->holding, &cause);
    return tutti_api_return(cause, error);
}

static tutti_status end(tutti_lease *lease, bool (*how)(tutti_holding *, int, GError **),
                        tutti_error *error)
{
    g_autoptr(GError) cause = NULL;
    if (lease != NULL) {
        how(lease->holding, -1, &cause);
        tutti_holding_free(lease->holding);
        tutti_held_uids_clear(&lease->uids);
        g_free(lease);
    }
    return tutti_api_return(cause, error);
}

tutti_status tutti_lease_release(tutti_lease *lease, tutti_error *error)
{
    return end(lease, tutti_holding_release, error);
}

tutti_status tutti_lease_leave(tutti_lease *lease, tutti_error *error)
{
    return end(lease, tutti_holding_leave, error);
}
