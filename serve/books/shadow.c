#include "serve/books/shadow.h"

#include "traces/kube/dra/device_sets.h"

static bool has_device(const struct model *model, const struct mig_decision *decision,
                       const char *name)
{
    struct mig_device wanted;

    if (!device_set_locate(model->loader, mig_node_spec(model->cluster, decision->node), name,
                           &wanted))
        return false;
    for (const struct mig_device *own = decision->devices;
         own < decision->devices + decision->device_count; own++)
        if (own->gpu == wanted.gpu && own->profile == wanted.profile && own->start == wanted.start)
            return true;
    return false;
}

void shadow_judge(struct books *books, struct live_pod *pod, const char *node, char *const *devices)
{
    g_autofree bool *offer = g_steal_pointer(&pod->shadow_offer);
    struct model *model = books->ledger.model;
    struct mig_decision decision;

    if (!offer || books_doubt(books) || pod->shadow_model != books->ledger.model_count)
        return;

    const struct pod_demand *demand = demands_find(model->demands, pod->asked);
    bool has_place = model_decide(model, &demand->pod, offer, &decision) == MIG_OK;
    const char *own = has_place ? mig_node_spec(model->cluster, decision.node)->name : "no node";
    enum shadow_outcome outcome = g_str_equal(own, node) ? SHADOW_SAME : SHADOW_OTHER_NODE;

    for (char *const *name = devices; outcome == SHADOW_SAME && name && *name; name++)
        if (!has_device(model, &decision, *name))
            outcome = SHADOW_OTHER_DEVICES;
    books->shadow_counts[outcome]++;
    SERVE_LOG(books->settings, "%s: went to %s; %s would have chosen %s", SHOWN(pod->name),
              SHOWN(node), books->settings->policy.name,
              outcome == SHADOW_SAME         ? "the same"
              : outcome == SHADOW_OTHER_NODE ? SHOWN(own)
                                             : "other devices there");
}
