#include "traces/kube/prometheus/prometheus.h"

#include <string.h>

#include "traces/history/old_pods.h"
#include "traces/kube/objects/pod_labels.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/pods/annotations.h"
#include "traces/kube/pods/pod_groups.h"
#include "traces/kube/pods/pod_spec.h"
#include "traces/kube/prometheus/coverage.h"
#include "traces/kube/recorded/recorded_pod.h"
#include "traces/loader/inventory.h"

/* A history does not have a pod's affinity, so the pod is kept to the pool of the node that it ran
 * on. This is what sets a pool apart from others of the cluster. Either may be NULL. */
struct node_pool {
    const struct mig_label *label;
    const struct mig_model *model;
};

/* As in gke-nodepool, agentpool, karpenter.sh/nodepool and eks.amazonaws.com/nodegroup. */
static const struct mig_label *pool_label(const struct mig_node_spec *node)
{
    for (size_t i = 0; i < node->label_count; i++)
        for (const char *const *end = KEYS("pool", "nodegroup", "node-group"); *end; end++)
            if (g_str_has_suffix(node->labels[i].key, *end))
                return &node->labels[i];
    return NULL;
}

/* One for each of the loader's nodes. */
static const struct node_pool *node_pools_find(const struct loader *loader, struct arena *arena)
{
    struct node_pool *pools = ARENA_NEW(arena, struct node_pool, loader->nodes->len + 1);
    const struct mig_model *model = NULL;
    bool labels_differ = false;
    bool models_differ = false;

    for (guint i = 0; i < loader->nodes->len; i++) {
        pools[i] = (struct node_pool){pool_label(inventory_node(loader, i)),
                                      inventory_node(loader, i)->model};
        labels_differ |= g_strcmp0(pools[i].label ? pools[i].label->value : NULL,
                                   pools[0].label ? pools[0].label->value : NULL) != 0;
        model = model ? model : pools[i].model;
        models_differ |= pools[i].model && strcmp(pools[i].model->name, model->name) != 0;
    }
    for (guint i = 0; i < loader->nodes->len; i++) {
        pools[i].label = labels_differ ? pools[i].label : NULL;
        pools[i].model = models_differ ? pools[i].model : NULL;
    }
    return pools;
}

/* Keep a pod to the pool, unless it has a selector that chooses among nodes by itself. */
static void node_pool_confine(struct node_pool pool, struct shape_draft *draft,
                              struct arena *scratch)
{
    struct mig_request_spec *request = &draft->request;

    for (size_t i = 0; i < request->selector_count; i++)
        if (!g_strv_contains(KEYS("kubernetes.io/os", "kubernetes.io/arch"),
                             request->selector[i].key))
            return;
    if (pool.label) {
        request->selector = arena_append(scratch, request->selector, request->selector_count++,
                                         pool.label, sizeof *pool.label);
    } else if (pool.model && request->want_count && !request->model_count) {
        draft->models[request->model_count++] = g_intern_string(pool.model->name);
    }
}

struct prometheus {
    struct trace *trace;
    struct series_pods *all;
    const struct node_pool *pools;
    bool shows_scheduling; /* So a pod with no sign of it was never scheduled. */
    bool is_in_cluster;    /* Some of its pods ran on nodes that the scenario has. */
    bool any_is_measured;
    bool shows_parts; /* Else the whole GPUs of KAI's reservation pods stand for them. */
};

static const char *node_of(const struct series_pods *all, const struct series_pod *pod)
{
    return all->has_exported_nodes ? pod->exported_node : pod->plain_node;
}

static bool was_scheduled(const struct series_pods *all, const struct series_pod *pod)
{
    return pod->ran || node_of(all, pod) || pod->times_ms[TIME_SCHEDULED] != NOT_RECORDED ||
           pod->times_ms[TIME_STARTED] != NOT_RECORDED ||
           pod->times_ms[TIME_COMPLETED] != NOT_RECORDED;
}

/* The taints of Kubernetes itself tell of the node's present health, and not of the pod. */
static void tolerate_taints(const struct mig_node_spec *node, struct mig_request_spec *request,
                            struct arena *scratch)
{
    for (size_t i = 0; i < node->taint_count; i++) {
        const struct mig_taint *taint = &node->taints[i];

        if (taint->effect != MIG_EFFECT_PREFER_NO_SCHEDULE &&
            !g_str_has_prefix(taint->key, "node.kubernetes.io/") && !mig_tolerates(request, taint))
            request_add_toleration(
                scratch, request,
                (struct mig_toleration){taint->key, taint->value, false, taint->effect});
    }
}

static void note_speed(struct prometheus *history, const struct series_pod *pod, uint32_t node,
                       struct shape_draft *draft)
{
    struct loader *loader = history->trace->loader;
    const struct dcgm *dcgm = history->all->dcgm;
    struct gpu_activity activity;
    bool is_measured = dcgm && dcgm_find(dcgm, pod->space, pod->name, &activity);
    const struct shape *plain = shapes_get(loader->shapes, shape_draft_finish(draft, loader));

    history->any_is_measured |= is_measured;
    recorded_speed_set(
        loader, &draft->shape, shapes_request(loader->shapes, plain->request),
        (struct recorded_place){node, history->is_in_cluster, is_measured ? &activity : NULL});
}

static bool read_draft(struct prometheus *history, const struct series_pod *pod,
                       struct arena *scratch, struct shape_draft *draft, GError **error)
{
    struct loader *loader = history->trace->loader;
    struct fact keeps_gpu = {FACT_ANNOTATION, {ANNOTATION_KEEPS_GPU, "true"}, 0, pod->facts};
    const struct value *object = facts_as_pod(history->shows_parts ? pod->facts : &keeps_gpu,
                                              pod->name, pod->space, pod->at, scratch);
    const char *node = node_of(history->all, pod);
    uint32_t index = node ? inventory_find(loader, node) : MIG_NO_NODE;

    if (!pod_spec_read(loader, object, kube_namespace_in(loader, object), scratch, draft, error))
        return false;
    pod_group_join(loader, object, &draft->shape);
    /* Not noted: the series have too few of a pod's labels for a selector to go by. */
    pod_labels_intern(loader, value_path(object, "metadata labels"));
    draft->shape.rejection = NULL;
    draft->shape.priority_class = pod->priority_class; /* Admission has put any default there. */
    if (pod->is_bare)
        draft->shape.life.controller = MAX(draft->shape.life.controller, CONTROLLER_NONE);
    if (index != MIG_NO_NODE && draft->shape.life.controller != CONTROLLER_DAEMON_SET) {
        tolerate_taints(inventory_node(loader, index), &draft->request, scratch);
        if (history->pools)
            node_pool_confine(history->pools[index], draft, scratch);
    }
    if (draft->request.want_count || draft->part.scheme || draft->shape.claims)
        note_speed(history, pod, index, draft);
    return true;
}

static void skip_pod(struct trace *trace, const struct series_pod *pod, const char *reason)
{
    for (unsigned i = 0; i < pod->series; i++)
        intake_skip(trace->intake, reason);
}

/* From a pod's name and creation to the path of the first file with it. */
DEFINE_LOADER_OBJECT(GHashTable, exported_pods, arena_table(arena, g_free))

/* A pod that lives from one piece of an export into the next would be replayed twice. */
static bool check_is_in_one_file(const struct trace *trace, const struct series_pod *pod,
                                 GError **error)
{
    GHashTable *files = exported_pods_of(trace->loader);
    g_autofree char *key = kube_key(
        FORMATTED("Pod of %" G_GINT64_FORMAT, pod->times_ms[TIME_CREATED]), pod->space, pod->name);
    const char *other = g_hash_table_lookup(files, key);

    if (!other)
        g_hash_table_insert(files, g_steal_pointer(&key), (gpointer)trace->intake->path);
    return !other || g_str_equal(other, trace->intake->path) ||
           loader_refuse_unless_ignored(trace->loader, pod->at, "repeated-pods",
                                        FORMATTED("the pod \"%s\" is in %s too; join the "
                                                  "pieces of an export into one file with cat",
                                                  SHOWN(pod->name), other),
                                        "a pod is replayed once for each file that has it", error);
}

static bool add_pod(struct prometheus *history, const struct series_pod *pod, struct arena *scratch,
                    bool *guessed, GError **error)
{
    struct trace *trace = history->trace;
    struct recorded_times times = series_pod_times(history->all, pod, guessed);
    bool is_old = was_running_at(times, trace->from_ms);
    struct shape_draft draft;

    if (times.created_ms == NOT_RECORDED) {
        skip_pod(trace, pod, "of a pod without kube_pod_created");
        return !facts_have(pod->facts, FACT_CONTAINER, NULL) ||
               loader_refuse_unless_ignored(
                   trace->loader, pod->at, "pods-without-creation",
                   FORMATTED("the pod \"%s\" has requests, but no kube_pod_created with the "
                             "same namespace, pod and uid",
                             SHOWN(pod->name)),
                   "such pods are left out", error);
    }
    if (times.created_ms < trace->from_ms) {
        if (times.ended_ms != NOT_RECORDED && times.ended_ms <= trace->from_ms) {
            skip_pod(trace, pod, "of a pod that ended before the history begins");
            return true;
        }
        /* The wait of one that was scheduled before then is no part of the history. */
        times.created_ms = trace->from_ms;
        trace->begins_running = true;
    }
    if ((times.created_ms == trace->from_ms || times.ended_ms == NOT_RECORDED) &&
        !check_is_in_one_file(trace, pod, error))
        return false;
    if (!read_draft(history, pod, scratch, &draft, error))
        return false;
    return recorded_pod_add(
        trace,
        (struct recorded_pod){.name = pod->name,
                              .node = node_of(history->all, pod),
                              .shape = shape_draft_finish(&draft, trace->loader),
                              .was_deleted = history->shows_scheduling &&
                                             !was_scheduled(history->all, pod) &&
                                             times.ended_ms != NOT_RECORDED,
                              .is_old = is_old,
                              .line = pod->at.line,
                              .times = times},
        error);
}

/* Pods older than the history all arrive at its start, in the order of their scheduling. */
static int64_t place_at_start(const struct prometheus *history, const struct series_pod *pod)
{
    struct recorded_times times = series_pod_times(history->all, pod, &(bool){false});

    if (times.created_ms >= history->trace->from_ms)
        return INT64_MAX;
    if (times.scheduled_ms != NOT_RECORDED)
        return times.scheduled_ms;
    return times.created_ms + (was_scheduled(history->all, pod) ? 0 : TIME_LIMIT_MS);
}

static int by_place_at_start(const void *a, const void *b, void *history)
{
    int64_t first = place_at_start(history, *(const struct series_pod *const *)a);
    int64_t second = place_at_start(history, *(const struct series_pod *const *)b);

    return THREE_WAY(first, second);
}

bool prometheus_add_pods(struct series_pods *all, GError **error)
{
    struct trace *trace = all->trace;
    struct prometheus *history = &(struct prometheus){.trace = trace, .all = all};
    struct location at = {trace->intake->path, 0};
    g_autoptr(Arena) scratch = arena_create();
    bool guessed = false;

    if (!series_pods_check(all, error))
        return false;
    if (!trace->from_ms)
        trace->from_ms = series_pods_start_ms(all);
    if (!loader_ignores(trace->loader, "node-pools"))
        history->pools = node_pools_find(trace->loader, all->arena);
    history->shows_scheduling = all->has_other_phases;
    for (guint i = 0; i < all->pods->len; i++) {
        const struct series_pod *pod = all->pods->pdata[i];

        history->is_in_cluster |=
            node_of(all, pod) && inventory_find(trace->loader, node_of(all, pod)) != MIG_NO_NODE;
        history->shows_scheduling |= was_scheduled(all, pod);
        history->shows_parts |= facts_have(pod->facts, FACT_ANNOTATION, "gpu-fraction") ||
                                facts_have(pod->facts, FACT_ANNOTATION, "gpu-memory");
    }
    g_ptr_array_sort_with_data(all->pods, by_place_at_start, history);
    for (guint i = 0; i < all->pods->len; i++) {
        arena_empty(scratch);
        if (!add_pod(history, all->pods->pdata[i], scratch, &guessed, error))
            return false;
    }
    if (guessed)
        input_warn(trace->loader->warnings, at,
                   "there is no kube_pod_status_phase, so a pod ends with a container that exits "
                   "and is not restarted, even if another runs on; migsim-export-prometheus saves "
                   "the phases");
    if (all->dcgm && !history->any_is_measured)
        input_warn(trace->loader->warnings, at,
                   "no series of DCGM names a pod that had a GPU, so none gets its busy and demand "
                   "from them; run dcgm-exporter with DCGM_EXPORTER_KUBERNETES=true");
    trace->dated = true;
    return true;
}
