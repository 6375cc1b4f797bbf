#include "serve/model/model.h"

#include "migpolicy/demand.h"
#include "migpolicy/parts.h"
#include "sim/compiled/compiled.h"
#include "traces/kube/dra/device_sets.h"
#include "traces/loader/inventory.h"

/* A holding in this model's terms. */
struct tenant {
    struct holding *holding;
    uint32_t node;
    bool is_handed_over;
    struct mig_pod pod; /* As committed; its request is NULL while it is a misfit. */
    struct mig_decision held;
    struct mig_pod told_pod; /* As the policy was told of it; its request is NULL if it was not. */
    struct mig_decision told;
};

static void free_tenant(gpointer data)
{
    struct tenant *tenant = data;

    holding_release(tenant->holding);
    g_free(tenant->held.devices);
    g_free(tenant->told.devices);
    g_free(tenant);
}

static void copy_decision(struct mig_decision *to, const struct mig_decision *from)
{
    struct mig_device *old = to->devices;

    *to = (struct mig_decision){from->node, from->device_count,
                                g_memdup2(from->devices, from->device_count * sizeof *old)};
    g_free(old);
}

static bool commit(struct model *model, struct tenant *tenant, struct mig_pod pod,
                   const struct mig_decision *decision)
{
    if (!pod.request || decision->node != tenant->node ||
        require_memory(mig_cluster_restore(model->cluster, &pod, decision)) != MIG_OK)
        return false;
    tenant->pod = pod;
    copy_decision(&tenant->held, decision);
    model->misfits[tenant->node]--;
    return true;
}

static void lift(struct model *model, struct tenant *tenant)
{
    if (!tenant->pod.request)
        return;
    mig_cluster_release(model->cluster, &tenant->pod, &tenant->held);
    tenant->pod.request = NULL;
    model->misfits[tenant->node]++;
}

static bool locate_names(const struct model *model, const struct tenant *tenant, GArray *devices)
{
    for (char **name = tenant->holding->names; *name; name++) {
        struct mig_device device;

        if (!device_set_locate(model->loader, mig_node_spec(model->cluster, tenant->node), *name,
                               &device))
            return false;
        g_array_append_val(devices, device);
    }
    return true;
}

static struct mig_decision decision_of(const struct tenant *tenant, const GArray *devices)
{
    return (struct mig_decision){tenant->node, devices->len, (void *)devices->data};
}

static bool settle_claim(struct model *model, struct tenant *tenant)
{
    g_autoptr(GArray) devices = g_array_new(false, false, sizeof(struct mig_device));

    if (!locate_names(model, tenant, devices))
        return false;

    struct mig_decision decision = decision_of(tenant, devices);

    return commit(model, tenant,
                  (struct mig_pod){.request = demands_of_devices(model->demands, devices->len)},
                  &decision);
}

static bool commit_as_guessed(struct model *model, struct tenant *tenant, struct mig_pod pod,
                              struct mig_scheduler *scheduler)
{
    struct mig_decision decision;

    return require_memory(mig_scheduler_decide(scheduler, &pod, &decision)) == MIG_OK &&
           commit(model, tenant, pod, &decision);
}

/* A device plugin does not say which devices a pod got, so the policy's choice stands for them. */
static bool settle_pod(struct model *model, struct tenant *tenant)
{
    const struct holding *holding = tenant->holding;
    const struct pod_demand *demand = demands_find(model->demands, holding->demand);
    struct mig_decision chosen = {tenant->node, holding->device_count, holding->devices};
    struct mig_pod pod = demand->pod;

    pod.bound = true;
    pod.node = tenant->node;
    pod.request = demand->anywhere;
    if (tenant->is_handed_over && demand->uses_dra)
        pod.request = mig_node_spec(model->cluster, tenant->node)->claims_only
                          ? demand->without_devices
                          : demand->without_claims;
    if (!pod.request)
        return false;
    if (!mig_request_device_count(pod.request))
        chosen.device_count = 0;
    /* As in a simulation, the policy is asked even about a pod without devices. */
    return ((holding->devices || tenant->is_handed_over) && commit(model, tenant, pod, &chosen)) ||
           (!holding->is_maybe && commit_as_guessed(model, tenant, pod, model->scheduler)) ||
           commit_as_guessed(model, tenant, pod, model->plain_scheduler);
}

/* Claims go first, since their devices are known. */
static void settle_misfits(struct model *model, uint32_t node)
{
    const GPtrArray *tenants = model->on_node[node];

    for (int of_pods = 0; of_pods < 2; of_pods++) {
        for (guint i = 0; model->misfits[node] && i < tenants->len; i++) {
            struct tenant *tenant = tenants->pdata[i];

            if (!tenant->pod.request && (tenant->holding->demand != NULL) == of_pods)
                (of_pods ? settle_pod : settle_claim)(model, tenant);
        }
    }
}

static void make_way_for_claim(struct model *model, uint32_t node)
{
    for (guint i = 0; i < model->on_node[node]->len; i++) {
        struct tenant *tenant = model->on_node[node]->pdata[i];

        if (tenant->holding->demand && tenant->held.device_count)
            lift(model, tenant);
    }
    settle_misfits(model, node);
}

/* Give each device of the pod's claims to the first want that lacks one of its kind. */
static bool assign_wants(const struct mig_request *request, uint32_t type, GArray *devices,
                         guint first)
{
    uint32_t given[MIG_MAX_WANTS] = {0};
    size_t want_count = mig_request_spec(request)->want_count;

    for (guint i = 0; i < devices->len; i++) {
        struct mig_device *device = &g_array_index(devices, struct mig_device, i);

        while (i >= first && device->want < want_count &&
               (given[device->want] == mig_want_count(request, type, device->want) ||
                !(mig_want_profiles(request, type, device->want) >> device->profile & 1)))
            device->want++;
        if (device->want >= want_count)
            return false;
        given[device->want]++;
    }
    return devices->len == mig_request_device_count(request);
}

/* The policy is told of the pod with the devices of its claims, as in a simulation. */
static void tell_policy(struct model *model, struct tenant *tenant)
{
    const struct holding *holding = tenant->holding;
    const struct pod_demand *demand = demands_find(model->demands, holding->demand);
    g_autoptr(GArray) devices = g_array_new(false, false, sizeof(struct mig_device));

    g_array_append_vals(devices, tenant->held.devices, tenant->held.device_count);
    if (holding->names &&
        (!locate_names(model, tenant, devices) ||
         !assign_wants(demand->pod.request, mig_node_status(model->cluster, tenant->node)->type,
                       devices, tenant->held.device_count)))
        return;

    struct mig_decision whole = decision_of(tenant, devices);

    tenant->told_pod = demand->pod;
    copy_decision(&tenant->told, &whole);
    mig_scheduler_observe(model->scheduler, MIG_POD_PLACED, &tenant->told_pod, &tenant->told);
}

static void take(struct model *model, struct holding *holding)
{
    uint32_t node = inventory_find(model->loader, holding->node);

    if (node == MIG_NO_NODE)
        return;

    struct tenant *tenant = g_new0(struct tenant, 1);

    *tenant = (struct tenant){holding_acquire(holding), node, .is_handed_over = holding->names};
    g_hash_table_insert(model->tenants, holding, tenant);
    g_ptr_array_add(model->on_node[node], tenant);
    model->misfits[node]++;
    if (!holding->demand && !settle_claim(model, tenant))
        make_way_for_claim(model, node);
    if (holding->demand && settle_pod(model, tenant) && !holding->is_maybe)
        tell_policy(model, tenant);
}

static void end(struct model *model, struct tenant *tenant)
{
    lift(model, tenant);
    if (tenant->told_pod.request)
        mig_scheduler_observe(model->scheduler, MIG_POD_RELEASED, &tenant->told_pod, &tenant->told);
    model->misfits[tenant->node]--;
    g_ptr_array_remove(model->on_node[tenant->node], tenant);
    g_hash_table_remove(model->tenants, tenant->holding);
}

void model_apply(struct model *model, struct holding_change change)
{
    struct tenant *tenant = g_hash_table_lookup(model->tenants, change.holding);

    if (change.step == HOLDING_TAKEN)
        take(model, change.holding);
    if (!tenant)
        return;

    uint32_t node = tenant->node;

    if (change.step == HOLDING_ENDED) {
        end(model, tenant);
    } else if (demands_find(model->demands, change.holding->demand)->uses_dra) {
        tenant->is_handed_over = true;
        lift(model, tenant);
    }
    settle_misfits(model, node);
}

bool model_has_clash(const struct model *model, const char *name)
{
    uint32_t node = inventory_find(model->loader, name);

    for (guint i = 0; node != MIG_NO_NODE && model->misfits[node] && i < model->on_node[node]->len;
         i++) {
        const struct tenant *tenant = model->on_node[node]->pdata[i];

        if (!tenant->holding->demand && !tenant->pod.request)
            return true;
    }
    return false;
}

bool model_has_maybe(const struct model *model, uint32_t node)
{
    for (guint i = 0; i < model->on_node[node]->len; i++)
        if (((const struct tenant *)model->on_node[node]->pdata[i])->holding->is_maybe)
            return true;
    return false;
}

enum mig_status model_decide(struct model *model, const struct mig_pod *pod, const bool *open,
                             struct mig_decision *decision)
{
    for (uint32_t node = 0; open && node < model->node_count; node++)
        mig_scheduler_avoid(model->scheduler, node, !open[node]);

    enum mig_status status = mig_scheduler_decide(model->scheduler, pod, decision);

    for (uint32_t node = 0; open && node < model->node_count; node++)
        mig_scheduler_avoid(model->scheduler, node, false);
    if (status == MIG_OK)
        status = mig_cluster_commit(model->cluster, pod, decision);
    if (status == MIG_OK)
        mig_cluster_release(model->cluster, pod, decision);
    return require_memory(status);
}

/* A policy may learn as it decides, so it is asked again about each pod. One that has ended goes
 * where the policy puts it now, since its node may be gone. */
static void replay(struct model *model, struct holding_change past)
{
    const struct holding *holding = past.holding;
    const struct mig_pod *pod = &demands_find(model->demands, holding->demand)->pod;
    struct mig_decision decision;
    bool has_place = (holding->devices || past.step == HOLDING_ENDED) && pod->request &&
                     model_decide(model, pod, NULL, &decision) == MIG_OK;

    if (past.step != HOLDING_ENDED) {
        take(model, past.holding);
    } else if (has_place) {
        mig_cluster_commit(model->cluster, pod, &decision);
        mig_scheduler_observe(model->scheduler, MIG_POD_PLACED, pod, &decision);
        mig_cluster_release(model->cluster, pod, &decision);
        mig_scheduler_observe(model->scheduler, MIG_POD_RELEASED, pod, &decision);
    }
    if (past.step == HOLDING_HANDED_OVER)
        model_apply(model, past);
}

/* fgd needs the mix of pods to come. It gets those that came. */
static void tell_mix(struct model *model, const GArray *history)
{
    struct mig_demand *mix = ARENA_NEW(model->loader->arena, struct mig_demand, history->len + 1);
    size_t count = 0;

    for (guint i = 0; i < history->len; i++) {
        const struct holding *holding = g_array_index(history, struct holding_change, i).holding;
        GRefString *key = holding->is_maybe ? NULL : holding->demand;
        const struct pod_demand *demand = key ? demands_find(model->demands, key) : NULL;

        if (demand && demand->pod.request)
            mix[count++] = (struct mig_demand){demand->pod, 1};
    }
    mig_scheduler_tell_mix(model->scheduler, mig_builtin_find("fgd"), mix, count);
}

static enum mig_status create_cluster(struct model *model)
{
    const struct policy_choice *policy = &model->settings->policy;
    struct loader *loader = model->loader;
    struct mig_node_spec *nodes =
        arena_copy(loader->arena, loader->nodes->data, model->node_count * sizeof *nodes);

    /* A claim's holding counts as a pod. The scheduler minds the real limit. */
    for (uint32_t i = 0; i < model->node_count; i++)
        nodes[i].pod_limit = nodes[i].slices ? MIG_NO_LIMIT : nodes[i].pod_limit;

    enum mig_status status = mig_cluster_create(nodes, model->node_count, &model->cluster);

    if (status == MIG_OK)
        status = mig_scheduler_create(model->cluster,
                                      &(struct mig_scheduler_spec){.placement = policy->placement,
                                                                   .allocation = policy->allocation,
                                                                   .seed = model->settings->seed},
                                      &model->scheduler);
    if (status == MIG_OK)
        status = mig_scheduler_create(
            model->cluster, &(struct mig_scheduler_spec){.placement = mig_builtin_find("best-fit")},
            &model->plain_scheduler);
    return status;
}

struct model *model_create(const struct node_excerpts *excerpts, const GArray *history,
                           const struct serve_settings *settings, GError **error)
{
    struct loader *loader = nodes_read(excerpts, settings);
    struct arena *arena = loader->arena;
    guint count = loader->nodes->len;
    struct model *model = ARENA_MAKE(
        arena, struct model, settings, loader, .node_count = count,
        .tenants = arena_own_table(arena, g_hash_table_new_full(NULL, NULL, NULL, free_tenant)),
        .on_node = ARENA_NEW(arena, GPtrArray *, count + 1),
        .misfits = ARENA_NEW(arena, uint32_t, count + 1));
    enum mig_status status = create_cluster(model);

    if (status != MIG_OK) {
        input_set_error(error, (struct location){0}, "cannot set up the policy %s: %s",
                        settings->policy.name, mig_status_text(status));
        model_destroy(model);
        return NULL;
    }
    for (guint node = 0; node < count; node++)
        model->on_node[node] = arena_pointers(arena);
    model->demands = demands_create(loader, model->cluster);
    tell_mix(model, history);
    for (guint i = 0; i < history->len; i++) {
        struct holding_change past = g_array_index(history, struct holding_change, i);

        if (past.holding->demand)
            replay(model, past);
        else
            take(model, past.holding);
    }
    return model;
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    mig_scheduler_destroy(model->scheduler);
    mig_scheduler_destroy(model->plain_scheduler);
    mig_cluster_destroy(model->cluster);
    loader_destroy(model->loader);
}
