#include "serve/extender/guard.h"

#include <string.h>

#include "serve/books/pods.h"
#include "serve/books/rivals.h"
#include "traces/loader/inventory.h"

#define JUST_STARTED                                                                               \
    "migsim has just restarted, and the scheduler may not have seen its last pod there"
#define FULL "migsim counts pods there that the scheduler may not have seen"

/* The scheduler tries each pod within six minutes, so a longer wait has had other causes. */
#define SAME_WAIT_US (UNSETTLED_US + SECONDS(360))

enum access {
    ACCESS_FREE,
    ACCESS_COUNTED, /* It has room, which is booked in case the pod goes there. */
    ACCESS_SPARE,   /* The same, but it is used only if no other is left. */
    ACCESS_DENIED,
};

static bool keep_all_but(const struct offer *offer, GHashTable *nodes, bool is_blind)
{
    const struct call *call = offer->call;
    bool any_is_kept = false;

    for (size_t i = 0; i < call->count; i++) {
        offer->kept[i] =
            !(nodes && g_hash_table_contains(nodes, call->names[i])) &&
            !(is_blind && unsettled_has_inherited(offer->books->unsettled, call->names[i]));
        any_is_kept |= offer->kept[i];
    }
    return any_is_kept;
}

static const char *guard_devices(const struct offer *offer)
{
    struct books *books = offer->books;
    g_autoptr(GHashTable) unseen = nodes_with_unseen_allocations(books, offer->pod);
    bool is_blind = !books->ledger.model || !books_know_dra(books);

    return keep_all_but(offer, unseen, is_blind) ? NULL : UNSEEN_ALLOCATION;
}

static enum access judge_room(const struct offer *offer, const char *name)
{
    const struct model *model = offer->books->ledger.model;
    uint32_t node = inventory_find(model->loader, name);
    struct mig_pod pod = offer->demand->pod;

    pod.request = offer->demand->anywhere;
    if (node == MIG_NO_NODE || !unsettled_has(offer->books->unsettled, name))
        return ACCESS_FREE;
    if (model->misfits[node])
        return ACCESS_DENIED;
    if (live_pod_is_booked_elsewhere(offer->pod, name))
        return ACCESS_COUNTED;

    enum mig_fit fit = mig_cluster_check(model->cluster, &pod, node);

    if (fit == MIG_UNFIT_DEVICES || fit == MIG_UNFIT_CPU || fit == MIG_UNFIT_MEMORY)
        return ACCESS_DENIED;
    /* If every pod were counted on every node, a few pods would use up the whole cluster. */
    return fit != MIG_FITS                ? ACCESS_FREE
           : model_has_maybe(model, node) ? ACCESS_SPARE
                                          : ACCESS_COUNTED;
}

static void keep_counted(const struct offer *offer, size_t index)
{
    offer->kept[index] = true;
    live_pod_book_maybe(offer->books, offer->pod, offer->call->names[index]);
}

/* Neither of us may know all that is on an unsettled node, unless we count every pod that we let go
 * there. */
static const char *guard_room(const struct offer *offer)
{
    const struct call *call = offer->call;
    size_t spare = call->count;
    bool any_is_kept = false;

    for (size_t i = 0; i < call->count; i++) {
        enum access access = judge_room(offer, call->names[i]);

        offer->kept[i] = access == ACCESS_FREE;
        if (access == ACCESS_COUNTED)
            keep_counted(offer, i);
        if (access == ACCESS_SPARE)
            spare = MIN(spare, i);
        any_is_kept |= offer->kept[i];
    }
    if (!any_is_kept && spare < call->count)
        keep_counted(offer, spare);
    return any_is_kept || spare < call->count ? NULL : FULL;
}

/* The books may be wrong, so they hold no pod for ever. */
static bool is_overdue(const struct offer *offer)
{
    struct live_pod *pod = offer->pod;

    if (!pod->withheld_us || offer->now_us > pod->withheld_us + SAME_WAIT_US)
        pod->withheld_us = offer->now_us;
    return offer->now_us > pod->withheld_us + UNSETTLED_US;
}

/* Without a model, a pod's demand cannot be read. */
static bool may_want_gpus(const struct live_pod *pod)
{
    return *pod->claims || strstr(pod->needs, "gpu") || strstr(pod->needs, "nvidia.com/");
}

const char *guard_nodes(const struct offer *offer)
{
    const struct books *books = offer->books;
    const struct live_pod *pod = offer->pod;
    const struct pod_demand *demand = offer->demand;

    keep_all_but(offer, NULL, false);
    if (books->is_dump || books->settings->is_shadow || !offer->call->count)
        return NULL;
    if (demand ? demand->uses_dra : *pod->claims != NULL)
        return live_pod_is_allocated(books, pod) ? NULL : guard_devices(offer);
    if (!books->ledger.model)
        return keep_all_but(offer, NULL, may_want_gpus(pod)) ? NULL : JUST_STARTED;
    return demand && demand->anywhere && !is_overdue(offer) ? guard_room(offer) : NULL;
}
