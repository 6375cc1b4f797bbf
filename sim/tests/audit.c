#include "sim/tests/audit.h"

#include <string.h>

#include "migpolicy/health.h"
#include "sim/quota/admission.h"
#include "sim/tests/scanned_cause.h"
#include "sim/tests/small_month.h"
#include "traces/model/quota.h"

#define WHOLE_SHARE 1000000

#define FOR_EACH_LIVE_POD(pod, engine)                                                             \
    for (uint32_t at_ = 0; at_ < (engine)->arrived; at_++)                                         \
        for (const struct pod_record *pod = (engine)->records[at_]; (pod) != NULL; (pod) = NULL)

static void require(struct audit *audit, const struct engine *engine, bool holds, const char *fault)
{
    if (!holds && !audit->fault) {
        audit->fault = fault;
        audit->fault_ms = engine->now_ms;
    }
}

/* What pods hold of a GPU: of each memory slice, in millionths. */
struct gpu_load {
    int64_t of_slice[MIG_MAX_SLICES];
};

static bool add_device(struct gpu_load *load, const struct engine *engine,
                       const struct pod_record *pod, struct mig_device device)
{
    const struct mig_model *model = mig_node_spec(engine->cluster, pod->held.node)->model;
    uint32_t share = mig_request_spec(shape_of(engine, pod)->pod.request)->wants->share;
    bool is_whole = device.profile == MIG_WHOLE_GPU;
    unsigned first = is_whole ? 0 : device.start;
    unsigned end =
        is_whole ? MIG_MAX_SLICES : first + model->profiles[device.profile].memory_slices;
    bool fits = true;

    for (unsigned slice = first; slice < end; slice++) {
        load->of_slice[slice] +=
            share
                ? share
                : WHOLE_SHARE / mig_node_replicas(engine->cluster, pod->held.node, device.profile);
        fits &= load->of_slice[slice] <= WHOLE_SHARE;
    }
    return fits;
}

static void check_node(struct audit *audit, const struct engine *engine, uint32_t node)
{
    const struct mig_node_spec *spec = mig_node_spec(engine->cluster, node);
    struct gpu_load gpus[SMALL_MONTH_GPUS] = {0};
    int64_t cpu_milli = 0;
    int64_t memory_bytes = 0;

    FOR_EACH_POD_ON(pod, engine, node) {
        const struct mig_pod *asked = &shape_of(engine, pod)->pod;

        cpu_milli += asked->cpu_milli;
        memory_bytes += asked->memory_bytes;
        require(audit, engine, mig_node_service(engine->cluster, node) < MIG_DOWN,
                "a pod is on a node that is gone");
        require(audit, engine,
                mig_check_constraints(mig_request_spec(asked->request), spec) == MIG_FITS,
                "a pod is on a node that it or its flavor does not select");
        for (uint32_t i = 0; i < pod->held.device_count; i++)
            require(audit, engine,
                    add_device(&gpus[pod->held.devices[i].gpu], engine, pod, pod->held.devices[i]),
                    "a GPU is overfilled");
    }
    require(audit, engine, cpu_milli <= spec->cpu_milli && memory_bytes <= spec->memory_bytes,
            "a node is overfilled");
}

static const char *domain_of(const struct engine *engine, const struct pod_record *pod,
                             bool by_zone)
{
    const struct mig_node_spec *spec = mig_node_spec(engine->cluster, pod->held.node);

    return by_zone ? mig_node_label(spec, "zone") : spec->name;
}

static void check_replicas(struct audit *audit, const struct engine *engine)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) buffer = g_string_new(NULL);

    FOR_EACH_LIVE_POD(pod, engine)
    {
        const char *name = pod_name(pod_at(engine->pods, pod->number), buffer);
        bool by_zone = g_str_has_prefix(name, ONE_PER_ZONE);
        int app_length = (int)(by_zone ? strlen(ONE_PER_ZONE) : strcspn(name, "-"));

        if (pod_is_bound(pod) && (by_zone || g_str_has_prefix(name, ONE_PER_NODE)))
            require(audit, engine,
                    g_hash_table_add(taken, g_strdup_printf("%.*s %s", app_length, name,
                                                            domain_of(engine, pod, by_zone))),
                    "two replicas are together against their anti-affinity");
    }
}

static void check_gang(struct audit *audit, const struct engine *engine,
                       const struct pod_record *pod)
{
    require(audit, engine, pod_is_bound(pod) == pod_is_bound(pod_leader(engine, pod)),
            "a gang is bound in part");
}

/* Every queue lists the same flavors and resources. */
struct quota_use {
    int64_t of[SMALL_MONTH_QUOTA_NODES][SMALL_MONTH_FLAVORS][SMALL_MONTH_RESOURCES];
};

static void check_quota(struct audit *audit, const struct engine *engine,
                        const struct quota_use *use, uint32_t flavor, uint32_t resource)
{
    const struct quotas *quotas = engine->scenario->loader->quotas;
    int64_t left[SMALL_MONTH_QUOTA_NODES] = {0}; /* By cohort. */

    for (uint32_t queue = 0; queue < quotas->nodes->len; queue++) {
        const struct quota_node *node = quota_node_at(quotas, queue);
        struct quota_balance balance = kueue_balance(quota_kueue(engine), queue, flavor, resource);
        int64_t used = use->of[queue][flavor][resource];

        if (!node->group_count)
            continue;
        require(audit, engine, used <= balance.used, "pods hold more quota than Kueue has booked");
        require(audit, engine, balance.used <= balance.most, "a queue passes its borrowing limit");
        left[node->parent] += balance.nominal - balance.used;
    }
    for (uint32_t cohort = 0; cohort < quotas->nodes->len; cohort++)
        require(audit, engine, left[cohort] >= 0, "a cohort uses more than its quota");
}

static void check_quotas(struct audit *audit, const struct engine *engine)
{
    struct quota_use use = {0};

    FOR_EACH_LIVE_POD(pod, engine)
    {
        const struct quota_holding *held = NULL;

        require(audit, engine,
                audit->holds_quota[pod->number] || pod->phase == PHASE_SUBMITTED ||
                    !g_strcmp0(shape_of(engine, pod)->source->space, OUTSIDE_KUEUE),
                "a pod has passed Kueue without quota");
        for (size_t i = audit->holds_quota[pod->number] ? quota_holdings(engine, pod, &held) : 0;
             i-- > 0;)
            use.of[held[i].queue][held[i].flavor][held[i].resource] += held[i].amount;
    }
    for (uint32_t flavor = 0; flavor < SMALL_MONTH_FLAVORS; flavor++)
        for (uint32_t resource = 0; resource < engine->scenario->loader->quotas->resources->len;
             resource++)
            check_quota(audit, engine, &use, flavor, resource);
}

static void count_wait(struct audit *audit, const struct engine *engine,
                       const struct pod_record *pod, int64_t elapsed_ms)
{
    enum cause cause = pod->cause;

    if (pod->phase == PHASE_QUEUED) {
        cause = scanned_cause(engine, shape_of(engine, pod));
        require(audit, engine, cause != CAUSE_QUEUE || !queue_of(engine->scenario)->passes_over,
                "a pod waits while it fits");
    }
    if (!pod->has_started)
        audit->waits.ms[cause] += (double)elapsed_ms;
}

static void look(void *audit, const struct engine *engine, int64_t to_ms)
{
    if (to_ms == engine->now_ms)
        return;
    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++)
        check_node(audit, engine, node);
    check_replicas(audit, engine);
    check_quotas(audit, engine);
    FOR_EACH_LIVE_POD(pod, engine)
    {
        check_gang(audit, engine, pod);
        count_wait(audit, engine, pod, to_ms - engine->now_ms);
    }
}

static void take_quota(void *audit, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    ((struct audit *)audit)->holds_quota[pod->number] = true;
}

static void free_quota(void *audit, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    ((struct audit *)audit)->holds_quota[pod->number] = false;
}

void audit_watch(struct audit *audit, struct engine *engine)
{
    static const struct observer observer = {
        .on = {[STEP_TAKES_QUOTA] = take_quota, [STEP_FREES_QUOTA] = free_quota}, .on_clock = look};

    audit->holds_quota = ARENA_NEW(engine->arena, bool, engine->pods->len);
    engine_watch(engine, &observer, audit);
}
