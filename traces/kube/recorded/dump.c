#include "traces/kube/recorded/dump.h"

#include <string.h>

#include "traces/history/old_pods.h"
#include "traces/history/recording_start.h"
#include "traces/input/timestamp.h"
#include "traces/kube/objects/pod_labels.h"
#include "traces/kube/objects/store.h"
#include "traces/kube/peers/rules.h"
#include "traces/kube/pods/pod_groups.h"
#include "traces/kube/pods/pod_spec.h"
#include "traces/kube/pods/protection.h"
#include "traces/kube/recorded/controllers.h"
#include "traces/kube/recorded/queued_pods.h"
#include "traces/kube/recorded/recorded_pod.h"
#include "traces/loader/inventory.h"
#include "traces/speed/recorded.h"

#define CONTAINER_LISTS KEYS("initContainerStatuses", "containerStatuses")

static bool pod_has_completed(const struct value *pod)
{
    return g_strv_contains(KEYS("Succeeded", "Failed"),
                           value_text(value_get(pod, "status"), "phase", ""));
}

/* The condition of this type, if its status is `truth`. */
static const struct value *find_condition(const struct value *status, const char *type,
                                          const char *truth)
{
    FOR_EACH_CHILD(condition, value_get(status, "conditions"))
        if (value_text_is(condition, "type", type) &&
            g_ascii_strcasecmp(value_text(condition, "status", ""), truth) == 0)
            return condition;
    return NULL;
}

static const struct value *scheduled_condition(const struct value *status, const char *truth)
{
    return find_condition(status, "PodScheduled", truth);
}

/* When the last container stopped. If that is not known of one that ran, as after an eviction, the
 * last change of a condition is the best that is known. */
static bool read_completion(const struct value *status, struct recorded_times *times,
                            GError **error)
{
    bool knows_all = value_first(value_get(status, "containerStatuses")) != NULL;

    times->ended_ms = MAX(times->created_ms, times->scheduled_ms);
    for (const char *const *list = CONTAINER_LISTS; *list; list++) {
        FOR_EACH_CHILD(container, value_get(status, *list)) {
            int64_t finished_ms = NOT_RECORDED;

            if (!value_get_date_ms(value_path(container, "state terminated"), "finishedAt",
                                   &finished_ms, error))
                return false;
            times->ended_ms = MAX(times->ended_ms, finished_ms);
            knows_all &= finished_ms != NOT_RECORDED;
        }
    }
    FOR_EACH_CHILD(condition, knows_all ? NULL : value_get(status, "conditions")) {
        int64_t changed_ms = NOT_RECORDED;

        if (!value_get_date_ms(condition, "lastTransitionTime", &changed_ms, error))
            return false;
        times->ended_ms = MAX(times->ended_ms, changed_ms);
    }
    return true;
}

/* A pod that has not completed ends at its deletionTimestamp, if it has one. */
static bool pod_times_read(const struct value *pod, struct recorded_times *times, GError **error)
{
    const struct value *metadata = value_get(pod, "metadata");
    const struct value *status = value_get(pod, "status");

    *times = (struct recorded_times){NOT_RECORDED, NOT_RECORDED, NOT_RECORDED};
    return value_get_date_ms(metadata, "creationTimestamp", &times->created_ms, error) &&
           value_get_date_ms(status, "startTime", &times->scheduled_ms, error) &&
           value_get_date_ms(scheduled_condition(status, "True"), "lastTransitionTime",
                             &times->scheduled_ms, error) &&
           (pod_has_completed(pod)
                ? read_completion(status, times, error)
                : value_get_date_ms(metadata, "deletionTimestamp", &times->ended_ms, error));
}

/* Is this another scheduler's way to say that the nodes have no room for the pod or its gang, or
 * that other pods keep it away? What begins "0/3 nodes are available" comes from a kube-scheduler
 * under another name. */
static bool is_about_room(const char *message)
{
    return !text_contains_any(message, KEYS("quota", "queue")) &&
           text_contains_any(message, KEYS("insufficient", "enough", "resource fit",
                                           "resources were", "gang", "pod group is not ready",
                                           "podgroup", "nodes are available", "free ports",
                                           "pod affinity", "anti-affinity", "topology spread"));
}

/* Give a pending pod's shape a gate, if its scheduler's message names an obstacle that migsim does
 * not model. The shape's `scheduler` must be set. The gate's text lasts as `pod` does. */
static void pod_hold_if_unmodelled(const struct value *pod, struct shape *shape)
{
    const char *message =
        value_text(scheduled_condition(value_get(pod, "status"), "False"), "message", "");
    g_autofree char *lower = g_ascii_strdown(message, -1);
    /* The last three are said only of nodes that had room for the pod. */
    bool lacks_volume = text_contains_any(
        lower, KEYS("unbound immediate persistentvolumeclaims", "persistentvolumeclaim \"",
                    "volume node affinity conflict", "match persistentvolume's node affinity",
                    "find available persistent volumes to bind"));

    if (lacks_volume || (shape->scheduler && *message && !is_about_room(lower)))
        shape->gate = message;
}

/* Why a bound pod's containers cannot start, such as "ImagePullBackOff", or NULL. */
static const char *pod_start_trouble(const struct value *pod)
{
    for (const char *const *list = CONTAINER_LISTS; *list; list++) {
        FOR_EACH_CHILD(container, value_get(value_get(pod, "status"), *list)) {
            const char *reason = value_text(value_path(container, "state waiting"), "reason", "");

            if (!g_strv_contains(KEYS("", "ContainerCreating", "PodInitializing"), reason))
                return reason;
        }
    }
    return NULL;
}

#define DEFAULT_GRACE_SECONDS 30

struct record {
    struct recorded_pod pod;
    bool gone;
    bool is_pending;
    bool is_unschedulable;
    bool is_unready;
    const char *labels;
    const struct recorded_controller *controller;
    const struct mig_peer_spec *rules;
    struct queued_pod queued;
    int64_t started_ms;
    int64_t grace_ms; /* Of a pod that is being deleted. */
};

struct pod_dump {
    struct trace *trace;
    struct arena *arena;
    GHashTable *by_identity;
    GPtrArray *records;
    int64_t latest_ms; /* Of all times that are known to have passed. */
    bool is_watch;
};

struct pod_dump *pod_dump_create(struct trace *trace, struct arena *arena)
{
    return ARENA_MAKE(arena, struct pod_dump, .trace = trace, .arena = arena,
                      .by_identity = arena_table(arena, NULL), .records = arena_pointers(arena));
}

bool pod_is_recorded(const struct value *pod)
{
    return value_path(pod, "metadata creationTimestamp") && value_path(pod, "status phase");
}

static bool read_shape(struct pod_dump *dump, const struct value *pod, struct arena *scratch,
                       struct record *record, GError **error)
{
    struct loader *loader = dump->trace->loader;
    struct shape_draft draft;
    struct shape *shape = &draft.shape;

    if (!pod_spec_read(loader, pod, kube_namespace_in(loader, pod), scratch, &draft, error) ||
        !peer_rules_read(loader, pod, scratch, &record->rules, NULL, error))
        return false;
    record->pod.node = g_intern_string(g_steal_pointer(&shape->node));
    record->started_ms = shape->life.recorded_start_ms;
    shape->life.recorded_start_ms = 0;
    shape->life.controller = MAX(shape->life.controller, CONTROLLER_NONE);
    /* A recorded duration reflects the deadline already, and a state has no clock. */
    shape->life.deadline_ms = 0;
    shape->rejection = NULL; /* The API server did take it. */
    if (record->pod.node && shape->life.controller == CONTROLLER_DAEMON_SET)
        draft.request.affinity_count = 0; /* Else each of its pods would be a request of its own. */
    if (record->is_pending && record->pod.node && pod_start_trouble(pod))
        shape->stall = arena_printf(scratch, "bound, but stuck in %s", pod_start_trouble(pod));

    bool is_schedulable = !record->pod.node && !pod_is_gated_by_kueue(pod);

    if (record->is_pending && is_schedulable && !shape->gate)
        pod_hold_if_unmodelled(pod, shape);
    /* Volcano leaves a pod without the condition until its group has been admitted. */
    record->is_unschedulable =
        is_schedulable &&
        (scheduled_condition(value_get(pod, "status"), "False") || shape->scheduler);
    record->labels = pod_labels_intern(loader, value_path(pod, "metadata labels"));
    record->controller = controllers_find(loader, pod, shape_namespace(shape));
    record->is_unready =
        !record->is_pending && (find_condition(value_get(pod, "status"), "Ready", "False") ||
                                find_condition(value_get(pod, "status"), "Ready", "Unknown"));
    pod_group_join(loader, pod, shape);
    record->pod.shape = shape_draft_finish(&draft, loader);
    return true;
}

static struct record *find_record(struct pod_dump *dump, const struct value *pod)
{
    const struct value *metadata = value_get(pod, "metadata");
    g_autofree char *key =
        kube_key(value_text(metadata, "creationTimestamp", ""),
                 value_text(metadata, "namespace", DEFAULT_NAMESPACE), kube_name(pod));
    const char *identity = value_text(metadata, "uid", key);
    struct record *record = g_hash_table_lookup(dump->by_identity, identity);

    if (record) {
        dump->is_watch = true;
        intake_skip(dump->trace->intake, "a later event of a pod already seen");
        return record;
    }
    record = ARENA_NEW(dump->arena, struct record, 1);
    record->pod.name = arena_text(dump->arena, kube_name(pod));
    g_hash_table_insert(dump->by_identity, arena_text(dump->arena, identity), record);
    g_ptr_array_add(dump->records, record);
    return record;
}

bool pod_dump_add(struct pod_dump *dump, const struct value *pod, const GPtrArray *owners,
                  bool deleted, struct arena *scratch, GError **error)
{
    struct record *record = find_record(dump, pod);
    struct recorded_times *times = &record->pod.times;
    const char *phase = value_text(value_get(pod, "status"), "phase", "");
    bool completed = pod_has_completed(pod);
    int64_t grace_seconds = DEFAULT_GRACE_SECONDS;

    dump->is_watch |= g_strcmp0(pod->name, "object") == 0; /* Of an event. */
    if (!pod_times_read(pod, times, error) ||
        !value_get_integer(value_get(pod, "metadata"), "deletionGracePeriodSeconds", 0,
                           TIME_LIMIT_MS / 1000, &grace_seconds, error))
        return false;
    record->pod.line = pod->at.line;
    record->gone = completed || deleted;
    record->is_pending = strcmp(phase, "Pending") == 0;
    record->pod.may_not_have_run = !g_strv_contains(KEYS("Running", "Succeeded"), phase);
    record->grace_ms = completed ? 0 : 1000 * grace_seconds;
    dump->latest_ms = MAX(MAX(dump->latest_ms, times->ended_ms - record->grace_ms),
                          MAX(times->created_ms, times->scheduled_ms));
    if (deleted && times->ended_ms == NOT_RECORDED)
        times->ended_ms = dump->latest_ms; /* It came after all that the watch has shown. */
    record->pod.was_deleted =
        (deleted || value_path(pod, "metadata deletionTimestamp")) && record->pod.may_not_have_run;
    record->queued = queued_pod_read(dump->trace->loader, pod, owners);
    return read_shape(dump, pod, scratch, record, error);
}

/* A list has only the pods that still exist, so it is read as a state and not as a history. */
static bool shows_a_state(const struct pod_dump *dump)
{
    const struct loader *loader = dump->trace->loader;

    if (dump->is_watch || !loader->nodes->len || value_get(loader->entry, "as") ||
        value_get(loader->entry, "from"))
        return dump->trace->as_state;
    for (guint i = 0; i < dump->records->len; i++)
        if (!((const struct record *)dump->records->pdata[i])->gone)
            return true;
    return false;
}

static int bound_then_oldest(const void *a, const void *b)
{
    const struct recorded_pod *first = &(*(const struct record *const *)a)->pod;
    const struct recorded_pod *second = &(*(const struct record *const *)b)->pod;

    if (!first->node != !second->node)
        return first->node ? -1 : 1;
    return THREE_WAY(first->times.created_ms, second->times.created_ms);
}

static bool is_on_a_listed_node(const struct loader *loader, const struct record *record)
{
    return record->pod.node &&
           (!loader->nodes->len || inventory_find(loader, record->pod.node) != MIG_NO_NODE);
}

static bool skip_unlisted(struct trace *trace, const struct record *record, GError **error)
{
    const struct shape *shape = shapes_get(trace->loader->shapes, record->pod.shape);

    intake_skip(trace->intake, "on a node that the cluster lacks");
    return shape->life.controller == CONTROLLER_DAEMON_SET ||
           (!shape->claims && !shapes_request(trace->loader->shapes, shape->request)->want_count) ||
           loader_refuse_unless_ignored(
               trace->loader, (struct location){trace->intake->path, record->pod.line},
               "unlisted-nodes",
               FORMATTED("the pod %s holds devices on the node %s, which is not in the cluster; "
                         "list all nodes, at the same time as the pods",
                         SHOWN(record->pod.name), SHOWN(record->pod.node)),
               "the pods of such nodes are left out", error);
}

/* On another cluster than the dump's, the policy finds the bound pods new places. */
static bool add_to_state(const struct pod_dump *dump, const struct record *record,
                         bool is_same_cluster, GError **error)
{
    struct trace *trace = dump->trace;
    struct shape shape = *shapes_get(trace->loader->shapes, record->pod.shape);
    struct recorded_times times = {0, NOT_RECORDED, NOT_RECORDED};

    bool keeps_all = trace->loader->is_snapshot;

    if (record->gone || (record->pod.was_deleted && !record->pod.node && !keeps_all)) {
        intake_skip(trace->intake, "completed or deleted, so no part of the state");
        return true;
    }

    bool is_listed = is_on_a_listed_node(trace->loader, record);
    bool stays = is_listed;

    if (is_listed && trace->loader->nodes->len &&
        !recorded_pod_hold(trace, record->pod, &stays, error))
        return false;
    if (keeps_all && record->pod.node && !is_listed) {
        if (!record->is_pending)
            return skip_unlisted(trace, record, error);
        stays = true;
    }
    if (!is_same_cluster && record->pod.node)
        shape.volumes = NULL;
    shape.life.was_unschedulable = record->is_unschedulable && !shape.gate;
    if (stays) {
        shape = shape_on_node(trace->loader, record->pod.shape, record->pod.node);
        shape.life.recorded_start_ms = record->started_ms;
        shape.life.is_starting = record->is_pending;
        shape.life.is_unready = record->is_unready;
        if (record->started_ms)
            protection_age(&shape, dump->latest_ms - record->started_ms);
    } else if (record->pod.node && !is_listed &&
               (is_same_cluster || shape.life.controller == CONTROLLER_DAEMON_SET)) {
        return skip_unlisted(trace, record, error);
    }
    if (record->pod.times.ended_ms != NOT_RECORDED) {
        times.ended_ms =
            CLAMP(record->pod.times.ended_ms - dump->latest_ms, 1, MAX(record->grace_ms, 1));
        shape.life.controller = CONTROLLER_NONE; /* Its replacement has been made already. */
        shape.life.successor = 0;
        shape.owner = 0; /* Nor is it counted when replicas are spread. */
        shape.life.is_unready = true;
        shape_stay(&shape, "it is being deleted");
    }
    return trace_add_recorded(trace, record->pod.name, shapes_add(trace->loader->shapes, &shape),
                              times, error);
}

/* For the pod that has just been added, before which the intake had so many `waits`. */
static void note_for_quotas(struct trace *trace, const struct record *record, guint waits)
{
    struct queued_pod queued = record->queued;

    queued.trace = trace;
    queued.times = record->pod.times;
    queued.index = trace->pods->len - 1;
    queued.wait = trace->intake->waits_ms->len > waits ? waits + 1 : 0;
    queued_pods_note(trace->loader, &queued);
}

static void note_speed(struct loader *loader, struct recorded_pod *pod, bool is_same_cluster)
{
    struct shape shape = *shapes_get(loader->shapes, pod->shape);
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape.request);

    if (loader->is_snapshot || (!request->want_count && !shape.claims))
        return;
    recorded_speed_set(
        loader, &shape, request,
        (struct recorded_place){.node = pod->node ? inventory_find(loader, pod->node) : MIG_NO_NODE,
                                .is_in_cluster = is_same_cluster});
    pod->shape = shapes_add(loader->shapes, &shape);
}

/* Without `from` the start is an estimate, so only a pod that is older by a day is surely old. */
static void find_old_pods(const struct pod_dump *dump)
{
    int64_t start_ms = dump->trace->from_ms;
    int64_t margin_ms = start_ms ? 0 : DAY_MS;
    g_autoptr(GArray) pods = g_array_new(false, false, sizeof(struct pod));

    for (guint i = 0; !start_ms && i < dump->records->len; i++) {
        struct pod pod = {.duration_ms = RUNS_TO_THE_END};

        recorded_times_apply(((const struct record *)dump->records->pdata[i])->pod.times, 0, &pod);
        g_array_append_val(pods, pod);
    }
    if (!start_ms)
        start_ms = recording_start_estimate(pods);
    for (guint i = 0; i < dump->records->len; i++) {
        struct recorded_pod *pod = &((struct record *)dump->records->pdata[i])->pod;

        pod->is_old = was_running_at(pod->times, start_ms) &&
                      was_running_at(pod->times, start_ms - margin_ms);
    }
}

bool pod_dump_finish(struct pod_dump *dump, GError **error)
{
    struct trace *trace = dump->trace;
    bool is_same_cluster = false;

    trace->as_state = shows_a_state(dump);
    trace->dated = !trace->as_state;
    if (trace->as_state)
        g_ptr_array_sort(dump->records, bound_then_oldest);
    else
        find_old_pods(dump);
    for (guint i = 0; i < dump->records->len && !is_same_cluster; i++)
        is_same_cluster = is_on_a_listed_node(trace->loader, dump->records->pdata[i]);
    for (guint i = 0; i < dump->records->len; i++) {
        struct record *record = dump->records->pdata[i];
        guint first = trace->pods->len;
        guint waits = trace->intake->waits_ms->len;

        if (shapes_get(trace->loader->shapes, record->pod.shape)->gate &&
            loader_ignores(trace->loader, "gated-pods")) {
            intake_skip(trace->intake, "gated, and gated-pods is ignored");
            continue;
        }
        note_speed(trace->loader, &record->pod, is_same_cluster);
        if (!(trace->as_state ? add_to_state(dump, record, is_same_cluster, error)
                              : recorded_pod_add(trace, record->pod, error)))
            return false;
        pod_labels_note(
            trace->loader, trace->pods, first,
            (struct pod_traits){.labels = record->labels,
                                .rules = record->rules,
                                .terminating =
                                    trace->as_state && record->pod.times.ended_ms != NOT_RECORDED});
        if (trace->pods->len > first)
            note_for_quotas(trace, record, waits);
        if (trace->as_state && trace->pods->len > first)
            controllers_note(trace->loader, record->controller, trace->pods, first);
    }
    return true;
}
