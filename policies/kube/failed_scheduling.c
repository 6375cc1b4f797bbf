#include "policies/kube/failed_scheduling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "migpolicy/peers.h"
#include "migpolicy/trial.h"
#include "policies/context/context.h"

#define MOST_REASONS 48
#define REASON_SIZE 160
#define NO_VICTIMS "No preemption victims found for incoming pod"

struct reasons {
    size_t count;
    struct reason {
        char text[REASON_SIZE];
        unsigned nodes;
    } items[MOST_REASONS];
};

static void add_reason(struct reasons *reasons, const char *text, const char *resource)
{
    struct reason reason = {.nodes = 0};
    size_t at = 0;

    (void)snprintf(reason.text, sizeof reason.text, "%s%s", text, resource);
    while (at < reasons->count && strcmp(reasons->items[at].text, reason.text) != 0)
        at++;
    if (at == MOST_REASONS)
        return;
    if (at == reasons->count)
        reasons->items[reasons->count++] = reason;
    reasons->items[at].nodes++;
}

/* What one node lacks of the pod's resources. */
struct shortfall {
    struct reasons *reasons;
    bool any;
    bool beyond_allocatable;
};

static void check_amount(struct shortfall *shortfall, const char *resource, int64_t wanted,
                         int64_t left, int64_t allocatable)
{
    if (wanted <= left)
        return;
    add_reason(shortfall->reasons, "Insufficient ", resource);
    shortfall->any = true;
    shortfall->beyond_allocatable |= wanted > allocatable;
}

static bool is_claim(const struct mig_want *want)
{
    return !strchr(want->resource, '/'); /* A device class has no slash, and a resource has. */
}

static void check_resources(const struct mig_cluster *cluster, const struct mig_pod *pod,
                            uint32_t node, struct shortfall *shortfall)
{
    const struct mig_request_spec *request = &pod->request->spec;
    const struct mig_node_spec *spec = &cluster->specs[node];
    const struct mig_node_status *status = &cluster->nodes[node].status;

    if (status->pod_slots_free <= 0) {
        add_reason(shortfall->reasons, "Too many pods", "");
        shortfall->any = true;
    }
    check_amount(shortfall, "cpu", pod->cpu_milli, status->cpu_free_milli, spec->cpu_milli);
    check_amount(shortfall, "memory", pod->memory_bytes, status->memory_free_bytes,
                 spec->memory_bytes);
    for (size_t i = 0; i < request->counter_count; i++) {
        const struct mig_counter *counter = &request->counters[i];
        int at = fit_find_counter(spec, counter->resource);

        check_amount(shortfall, counter->resource, counter->amount,
                     fit_counter_left(cluster, node, counter->resource),
                     at < 0 ? 0 : spec->counters[at].amount);
    }
    for (size_t i = 0; i < request->want_count; i++) {
        const struct mig_want *want = &request->wants[i];

        if (is_claim(want) || (want->match_count && spec->claims_only))
            continue;

        struct mig_stock stock = mig_node_stock(cluster, node, want->resource);

        if (want->share) {
            stock = (struct mig_stock){
                .allocatable = mig_want_profiles(pod->request, status->type, (unsigned)i)
                                   ? spec->gpu_count
                                   : 0};
            for (unsigned gpu = 0; gpu < spec->gpu_count; gpu++)
                stock.left += mig_gpu_serves(cluster, pod->request, node, gpu, (unsigned)i);
        }
        check_amount(shortfall, want->resource, want->count, stock.left, stock.allocatable);
    }
}

/* True if evicting pods could cure it. */
static bool add_peer_reason(struct reasons *reasons, enum mig_fit fit)
{
    static const char *const texts[] = {
        [MIG_UNFIT_HOST_PORT] = "have free ports for the requested pod ports",
        [MIG_UNFIT_SPREAD_LABEL] = "match pod topology spread constraints (missing required label)",
        [MIG_UNFIT_SPREAD] = "match pod topology spread constraints",
        [MIG_UNFIT_POD_AFFINITY] = "match pod affinity rules",
        [MIG_UNFIT_ANTI_AFFINITY] = "match pod anti-affinity rules",
        [MIG_UNFIT_REPELLED] = "satisfy existing pods anti-affinity rules",
    };

    add_reason(reasons, "node(s) didn't ", texts[fit]);
    return fit != MIG_UNFIT_SPREAD_LABEL && fit != MIG_UNFIT_POD_AFFINITY;
}

/* Add the node's reasons; true if evicting pods could cure them. */
static bool add_node_reasons(const struct mig_cluster *cluster, const struct mig_pod *pod,
                             uint32_t node, bool has_claims, struct reasons *reasons)
{
    struct shortfall shortfall = {.reasons = reasons};
    enum mig_fit fit = mig_cluster_check(cluster, pod, node);

    if (!bitset_has(pod->request->allowed, node)) {
        add_reason(reasons,
                   fit == MIG_UNFIT_CORDONED ? "node(s) were unschedulable"
                   : fit == MIG_UNFIT_TAINT || fit == MIG_UNFIT_DOWN
                       ? "node(s) had untolerated taint(s)"
                       : "node(s) didn't match Pod's node affinity/selector",
                   "");
        return false;
    }
    fit = mig_check_peers(cluster, pod->request, node);
    if (fit != MIG_UNFIT_HOST_PORT)
        check_resources(cluster, pod, node, &shortfall);
    if (shortfall.any)
        return !shortfall.beyond_allocatable;
    if (fit != MIG_FITS)
        return add_peer_reason(reasons, fit);
    if (has_claims || cluster->specs[node].claims_only) {
        add_reason(reasons, "cannot allocate all claims", "");
        return false;
    }
    /* There is enough of each kind, but a dynamic GPU cannot give them together. */
    add_reason(reasons, "Insufficient ",
               pod->request->spec.wants[pod->request->spec.want_count - 1].resource);
    return true;
}

static int bytewise(const void *a, const void *b)
{
    return strcmp(((const struct reason *)a)->text, ((const struct reason *)b)->text);
}

static void append(char *text, size_t size, const char *lead, const char *more)
{
    size_t length = strlen(text);

    (void)snprintf(text + length, size - length, "%s%s", lead, more);
}

static void append_list(char *text, size_t size, uint32_t node_count, struct reasons *reasons)
{
    char piece[REASON_SIZE + 16];

    for (size_t i = 0; i < reasons->count; i++) {
        (void)snprintf(piece, sizeof piece, "%u %s", reasons->items[i].nodes,
                       reasons->items[i].text);
        memcpy(reasons->items[i].text, piece, REASON_SIZE - 1);
    }
    qsort(reasons->items, reasons->count, sizeof *reasons->items, bytewise);
    (void)snprintf(piece, sizeof piece, "0/%u nodes are available: ", node_count);
    for (size_t i = 0; i < reasons->count; i++)
        append(text, size, i ? ", " : piece, reasons->items[i].text);
    append(text, size, ".", "");
}

/* What would still be lacking without the pods of lower priority; false if there are none. */
static bool add_reasons_without_lower(const struct mig_tenancy *tenancy, struct mig_trial *trial,
                                      const struct mig_pod *pod, uint32_t node, bool has_claims,
                                      struct reasons *reasons)
{
    struct mig_tenant *tenants = NULL;
    size_t count = tenancy->list(tenancy->data, node, &tenants);
    size_t mark = mig_trial_begin(trial);
    bool lifted = false;

    for (size_t i = 0; i < count; i++)
        if (tenants[i].pod->priority < pod->priority)
            lifted |= mig_trial_lift(trial, tenants[i].pod, &tenants[i].held) == MIG_OK;
    if (!lifted)
        return false;
    if (fit_pod(tenancy->cluster, pod, node, false))
        add_reason(reasons, has_claims ? "cannot allocate all claims" : NO_VICTIMS, "");
    else
        add_node_reasons(tenancy->cluster, pod, node, has_claims, reasons);
    mig_trial_roll_back(trial, mark);
    return true;
}

/* `tenancy` and `trial` are both NULL if the pods of lower priority are not known. */
static void write_text(const struct mig_cluster *cluster, const struct mig_tenancy *tenancy,
                       struct mig_trial *trial, const struct mig_pod *pod, char *text, size_t size)
{
    struct reasons filters = {0};
    struct reasons preemption = {0};
    uint32_t node_count = 0;
    bool has_claims = false;

    for (size_t i = 0; i < pod->request->spec.want_count; i++)
        has_claims |= is_claim(&pod->request->spec.wants[i]);
    /* The scheduler never sees a bound pod, and has no words for one that fits. */
    if (pod->bound || (!has_claims && mig_cluster_next_fit(cluster, pod, 0) != MIG_NO_NODE))
        return;
    for (uint32_t node = 0; node < cluster->node_count; node++) {
        if (cluster->nodes[node].service == MIG_ABSENT)
            continue;
        node_count++;
        if (!add_node_reasons(cluster, pod, node, has_claims, &filters))
            add_reason(&preemption, "Preemption is not helpful for scheduling", "");
        else if (!tenancy ||
                 !add_reasons_without_lower(tenancy, trial, pod, node, has_claims, &preemption))
            add_reason(&preemption, NO_VICTIMS, "");
    }
    if (!node_count)
        return;
    append_list(text, size, node_count, &filters);
    append(text, size, has_claims ? " still not schedulable" : " no new claims to deallocate",
           ", preemption: ");
    append_list(text, size, node_count, &preemption);
}

void failed_scheduling_text(struct mig_context *context, const struct mig_pod *pod, char *text,
                            size_t size)
{
    write_text(context->cluster, NULL, NULL, pod, text, size);
}

bool failed_scheduling_with_tenants(const struct mig_tenancy *tenancy, const struct mig_pod *pod,
                                    char *text, size_t size)
{
    struct mig_trial *trial = mig_trial_create(tenancy->cluster);

    *text = '\0';
    if (trial)
        write_text(tenancy->cluster, tenancy, trial, pod, text, size);
    mig_trial_destroy(trial);
    return *text != '\0';
}
