#include "traces/kube/manifests/manifests.h"

#include <string.h>

#include "traces/kube/manifests/controller_labels.h"
#include "traces/kube/manifests/cron.h"
#include "traces/kube/manifests/pod_sets.h"
#include "traces/kube/manifests/queueing.h"
#include "traces/kube/manifests/validation.h"
#include "traces/kube/objects/pod_labels.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/peers/rules.h"
#include "traces/kube/pods/admission.h"
#include "traces/kube/pods/pod_groups.h"
#include "traces/kube/pods/pod_spec.h"
#include "traces/kube/pods/volumes.h"
#include "traces/loader/inventory.h"

struct expansion {
    struct loader *loader;
    const struct manifest *manifest;
    struct arena *scratch;
    uint32_t serial; /* The number of earlier pods, which tells objects of one name apart. */
};

/* False if the Job's deadline has passed by then. */
static bool begin_next_wave(struct loader *loader, struct pod *pod)
{
    struct shape shape = *shapes_get(loader->shapes, pod->shape);

    pod->arrival_ms = MIN(pod->arrival_ms + pod->duration_ms, 2 * TIME_LIMIT_MS);
    if (!shape.life.lifetime_ms)
        return true;
    shape.life.lifetime_ms -= pod->duration_ms;
    if (shape.life.lifetime_ms > 0)
        pod->shape = shapes_add(loader->shapes, &shape);
    return shape.life.lifetime_ms > 0;
}

/* How many pods the set makes in all. Pods that never finish have no successors. */
static int64_t total_of(const struct pod_set *set, int64_t duration_ms)
{
    return set->completions >= 0 && duration_ms != RUNS_TO_THE_END ? set->completions
                                                                   : set->replicas;
}

/* Pods like `pod`, called NAME-0 and so on, `replicas` at a time. */
static bool add_numbered(const struct expansion *expansion, const struct pod_set *set,
                         struct pod pod, GError **error)
{
    struct location at = expansion->manifest->object->at;
    int64_t count = total_of(set, pod.duration_ms);

    if (!pods_reserve(expansion->loader, (size_t)count, at, error))
        return false;
    if (count > set->replicas)
        kube_warn_unmodelled(
            expansion->loader, at, "a Job's waiting for one pod before it makes the next",
            "its pods arrive in waves one duration apart, even if earlier ones had to wait");
    for (int64_t i = 0; i < count; i++, pod.serial++) {
        if (i && i % set->replicas == 0 && !begin_next_wave(expansion->loader, &pod))
            break;
        g_array_append_val(expansion->manifest->file->pods, pod);
    }
    return true;
}

static bool refuse_untimed(const struct expansion *expansion, const struct pod_set *set,
                           const struct shape_draft *draft, GError **error)
{
    struct phrase problem = phrase_printf(
        "the %s \"%s\" repeats, so it needs \"duration\" beside its file, and an \"until\" of at "
        "most ten years in the scenario",
        SHOWN(expansion->manifest->kind), SHOWN(set->name));

    if (draft->request.want_count || find_device_request(set->template, NULL))
        return loader_refuse_unless_ignored(expansion->loader, set->cron->at,
                                            expansion->manifest->kind, problem.text,
                                            "such objects make no pods", error);
    kube_warn_unmodelled(expansion->loader, set->cron->at,
                         "a schedule without \"duration\" and \"until\"",
                         "its pods ask for no GPU, and their CPU and memory are left out");
    return true;
}

/* A Job for each time of the schedule, called NAME-MINUTE. */
static bool add_repeated(const struct expansion *expansion, const struct pod_set *set,
                         struct shape_draft *draft, struct pod pod, GError **error)
{
    enum {
        ALLOW,
        FORBID,
        REPLACE
    };
    struct loader *loader = expansion->loader;
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(int64_t));
    const struct value *schedule = NULL;
    const char *gang = draft->shape.gang;
    int64_t from_ms = 0;
    int64_t until_ms = INT64_MAX;
    int64_t late_seconds = INT32_MAX;
    int64_t free_ms = 0;
    unsigned policy = ALLOW;

    if (!value_require(set->cron, "schedule", &schedule, error) ||
        !value_get_choice(set->cron, "concurrencyPolicy", KEYS("Allow", "Forbid", "Replace"),
                          &policy, error) ||
        !value_get_integer(set->cron, "startingDeadlineSeconds", 0, INT32_MAX, &late_seconds,
                           error) ||
        !value_get_time_ms(loader->entry, "at", &from_ms, error) ||
        !value_get_time_ms(loader->scenario, "until", &until_ms, error))
        return false;
    if (pod.duration_ms == RUNS_TO_THE_END || until_ms > CRON_LIMIT_MS)
        return refuse_untimed(expansion, set, draft, error);
    if (!cron_times(value_field(schedule), from_ms, until_ms, times, error))
        return false;

    int64_t waves = (total_of(set, pod.duration_ms) + set->replicas - 1) / set->replicas;
    int64_t length_ms = (int64_t)MIN((double)waves * (double)pod.duration_ms,
                                     (double)(set->deadline_ms ? set->deadline_ms : TIME_LIMIT_MS));

    for (guint i = 0; i < times->len; i++) {
        int64_t due_ms = g_array_index(times, int64_t, i);
        int64_t next_ms = i + 1 < times->len ? g_array_index(times, int64_t, i + 1) : until_ms;
        int64_t start_ms = policy == FORBID ? MAX(due_ms, free_ms) : due_ms;
        struct pod run = pod;

        /* Of the times that were missed, only the latest is made up for. */
        if (start_ms >= next_ms || start_ms - due_ms > 1000 * late_seconds)
            continue;
        free_ms = start_ms + length_ms;
        draft->shape.life.lifetime_ms = policy == REPLACE && i + 1 < times->len && free_ms > next_ms
                                            ? next_ms - start_ms
                                            : set->deadline_ms;
        if (set->gang)
            draft->shape.gang = arena_printf(expansion->scratch, "%s-%u", gang, i);
        run.arrival_ms += start_ms - from_ms;
        run.name = arena_printf(loader->arena, "%s-%" G_GINT64_FORMAT, set->name, due_ms / 60000);
        run.shape = shape_draft_finish(draft, loader);
        if (!add_numbered(expansion, set, run, error))
            return false;
    }
    return true;
}

static void add_daemon_tolerations(struct mig_request_spec *request, bool host_network,
                                   struct arena *scratch)
{
    static const struct mig_toleration added[] = {
        {NOT_READY_TAINT, "", true, MIG_EFFECT_NO_EXECUTE},
        {UNREACHABLE_TAINT, "", true, MIG_EFFECT_NO_EXECUTE},
        {"node.kubernetes.io/disk-pressure", "", true, MIG_EFFECT_NO_SCHEDULE},
        {"node.kubernetes.io/memory-pressure", "", true, MIG_EFFECT_NO_SCHEDULE},
        {"node.kubernetes.io/pid-pressure", "", true, MIG_EFFECT_NO_SCHEDULE},
        {"node.kubernetes.io/unschedulable", "", true, MIG_EFFECT_NO_SCHEDULE},
        /* With hostNetwork only. */
        {"node.kubernetes.io/network-unavailable", "", true, MIG_EFFECT_NO_SCHEDULE}};
    for (size_t i = 0; i < G_N_ELEMENTS(added) - !host_network; i++)
        request_add_toleration(scratch, request, added[i]);
}

/* Which autoscaled nodes will exist is not known, so each is made smaller by its pod instead. */
static bool reserve_for_daemon(const struct expansion *expansion, const struct shape_draft *draft,
                               guint index, GError **error)
{
    struct mig_node_spec *node = inventory_node(expansion->loader, index);
    int64_t *const limits[] = {&node->cpu_milli, &node->memory_bytes, &node->pod_limit};
    const int64_t amounts[] = {draft->shape.cpu_milli, draft->shape.memory_bytes, 1};

    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (*limits[i] != MIG_NO_LIMIT)
            *limits[i] = MAX(*limits[i] - amounts[i], 0);
    return !draft->request.want_count ||
           loader_refuse_unless_ignored(
               expansion->loader, expansion->manifest->object->at, "autoscaled-daemons",
               "a DaemonSet asks for GPUs on the nodes of an autoscaled group",
               "it takes only CPU and memory there", error);
}

static bool add_daemons(const struct expansion *expansion, const struct pod_set *set,
                        struct shape_draft *draft, struct pod pod, GError **error)
{
    const struct manifest *manifest = expansion->manifest;
    struct loader *loader = expansion->loader;
    const char *only = draft->shape.node;
    bool host_network = false;

    if (!value_get_boolean(value_get(set->template, "spec"), "hostNetwork", &host_network, error))
        return false;
    add_daemon_tolerations(&draft->request, host_network, expansion->scratch);
    if (!loader->nodes->len)
        input_warn(loader->warnings, manifest->object->at,
                   "a DaemonSet makes no pod without a cluster; convert its scenario instead");
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = inventory_node(loader, i);

        if (mig_check_constraints(&draft->request, node) != MIG_FITS ||
            (only && strcmp(only, node->name) != 0))
            continue;
        if (inventory_is_autoscaled(loader, i)) {
            if (!reserve_for_daemon(expansion, draft, i, error))
                return false;
            continue;
        }
        draft->shape.node = node->name;
        pod.arrival_ms = manifest->file->start_ms + inventory_joins_ms(loader, i);
        pod.name = arena_printf(expansion->scratch, "%s-%s", set->name, node->name);
        pod.shape = shape_draft_finish(draft, loader);
        if (!pods_add(loader, manifest->file->pods, pod, manifest->object->at, error))
            return false;
    }
    return true;
}

/* From a gang's name to the first manifest that made it. */
DEFINE_LOADER_OBJECT(GHashTable, operator_gangs, arena_table(arena, g_free))

/* A second object of one name gets a gang of its own, so that it cannot hold up the first. */
static const char *gang_name(const struct expansion *expansion, const char *name)
{
    const struct manifest *manifest = expansion->manifest;
    GHashTable *gangs = operator_gangs_of(expansion->loader);
    const char *gang =
        arena_printf(expansion->scratch, "%s/%s/%s", manifest->space, manifest->kind, name);

    if (!g_hash_table_contains(gangs, gang))
        g_hash_table_insert(gangs, g_strdup(gang), (gpointer)manifest);
    return g_hash_table_lookup(gangs, gang) == manifest
               ? gang
               : arena_printf(expansion->scratch, "%s/%u", gang, expansion->serial);
}

static bool read_template(const struct expansion *expansion, const struct pod_set *set,
                          struct shape_draft *draft, struct pod_traits *traits, GError **error)
{
    const struct manifest *manifest = expansion->manifest;
    const struct value *controller = *set->kind ? set->controller : NULL;
    const struct value *pod = controller_affinity_add(set, expansion->scratch);
    struct loader *loader = expansion->loader;
    struct shape *shape = &draft->shape;
    const char *forbidden = NULL;

    if (!manifest_check_keys(loader, controller, pod, error) ||
        !admission_apply(loader, manifest->space, expansion->scratch, &pod, &forbidden, error) ||
        !pod_spec_read(loader, pod, manifest->space, expansion->scratch, draft, error))
        return false;
    if (!shape->rejection)
        shape->rejection = manifest_objection(manifest->object, controller, pod, &draft->request);
    if (!peer_rules_read(loader, pod, expansion->scratch, &traits->rules, &shape->rejection, error))
        return false;
    if (!shape->rejection)
        shape->rejection = forbidden;
    if (value_path(set->controller, "spec volumeClaimTemplates"))
        shape->volumes = volumes_read(value_get(pod, "spec"),
                                      value_path(set->controller, "spec volumeClaimTemplates"),
                                      expansion->scratch);
    shape->life.owns_name = true;
    shape->life.lifetime_ms = set->deadline_ms;
    if (set->template != manifest->object)
        shape->life.controller = set->recreated_by;
    /* An operator's services get Deployments or StatefulSets, but it owns its other pods itself. */
    shape->life.blocks_scale_down |=
        set->template != manifest->object && !*set->kind && !set->spread;
    queueing_mark(loader, manifest, set, pod, expansion->scratch, shape);
    /* Kubernetes ends most made-up names at random, so only an exact name can be taken twice. */
    if (!value_path(manifest->object, "metadata name"))
        shape->name_scope = arena_printf(expansion->scratch, "%u", expansion->serial);
    else if (set->template != manifest->object && strcmp(set->kind, "StatefulSet") != 0)
        shape->name_scope = manifest->key;
    if (set->spread)
        shape->owner = kube_owner_number(loader, manifest->kind, manifest->space, set->name);
    if (set->gang) {
        shape->gang = gang_name(expansion, set->gang);
        shape->gang_minimum = (uint32_t)set->gang_minimum;
    } else {
        pod_group_join(loader, pod, shape);
    }
    return true;
}

static bool read_stateful_set(struct loader *loader, const struct pod_set *set, struct pod *pod,
                              GError **error)
{
    const struct value *spec = value_get(set->controller, "spec");
    int64_t start = 0;

    if (set->replicas > 1 && !value_text_is(spec, "podManagementPolicy", "Parallel"))
        kube_warn_unmodelled(
            loader, set->controller->at, "a StatefulSet's ordered start",
            "every replica that finds no room counts as pending, and not only the first");
    if (!value_get_integer(value_get(spec, "ordinals"), "start", 0, NO_SERIAL - MAX_PODS, &start,
                           error))
        return false;
    pod->serial = SERIAL(start);
    return true;
}

static bool add_set(const struct expansion *expansion, const struct pod_set *set,
                    struct pod_traits *traits, GError **error)
{
    const struct manifest *manifest = expansion->manifest;
    struct pod pod = {.arrival_ms = manifest->file->start_ms,
                      .duration_ms = manifest->file->duration_ms,
                      .name = set->name};
    struct shape_draft draft;

    if (!read_template(expansion, set, &draft, traits, error))
        return false;
    if (set->cron && !expansion->loader->is_snapshot)
        return add_repeated(expansion, set, &draft, pod, error);
    if (set->recreated_by == CONTROLLER_DAEMON_SET)
        return add_daemons(expansion, set, &draft, pod, error);
    pod.shape = shape_draft_finish(&draft, expansion->loader);
    if (set->template == manifest->object)
        return pods_add(expansion->loader, manifest->file->pods, pod, manifest->object->at, error);
    pod.name = arena_text(expansion->loader->arena, set->name);
    return (strcmp(set->kind, "StatefulSet") != 0 ||
            read_stateful_set(expansion->loader, set, &pod, error)) &&
           add_numbered(expansion, set, pod, error);
}

bool manifest_make_pods(struct loader *loader, const struct manifest *manifest,
                        struct arena *scratch, GError **error)
{
    g_autoptr(GArray) sets = g_array_new(false, false, sizeof(struct pod_set));
    struct expansion expansion = {loader, manifest, scratch, (uint32_t)loader->pod_count};
    bool suspended = false;

    if (!pod_sets_find(loader, manifest, scratch, sets, &suspended, error))
        return false;
    for (guint i = 0; i < sets->len; i++) {
        const struct pod_set *set = &g_array_index(sets, struct pod_set, i);
        guint first = manifest->file->pods->len;
        struct pod_traits traits = {0};

        controller_labels_add(loader, manifest, set, scratch, &traits);
        if (set->replicas && !add_set(&expansion, set, &traits, error))
            return false;
        queueing_split_replicas(loader, set, manifest->file->pods, first);
        pod_labels_note(loader, manifest->file->pods, first, traits);
    }
    /* One warning for each kind, since a dump may have thousands. */
    if (suspended && loader->pod_count == expansion.serial &&
        loader_first_mention(loader, FORMATTED("an idle %s", manifest->kind)))
        input_warn(
            loader->warnings, manifest->object->at,
            "the %s %s has ended, is suspended or is paused, so it makes no pod; nor do others "
            "like it",
            SHOWN(manifest->kind), SHOWN(kube_name(manifest->object)));
    return true;
}
