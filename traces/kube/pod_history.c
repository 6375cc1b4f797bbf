#include "traces/kube/pod_history.h"

#include <string.h>

#include "traces/kube/objects.h"
#include "traces/kube/pod_spec.h"

struct record {
    const char *name;
    uint32_t shape;
    bool gone;
    bool bound;
    struct recorded_times times;
};

struct pod_history {
    struct trace *trace;
    struct arena *arena;
    GHashTable *by_identity;
    GPtrArray *records;
    int64_t latest_ms; /* Of all times seen so far. */
};

struct pod_history *pod_history_create(struct trace *trace)
{
    struct pod_history *history = g_new(struct pod_history, 1);

    *history = (struct pod_history){
        trace, arena_create(), g_hash_table_new(g_str_hash, g_str_equal), g_ptr_array_new(), 0};
    return history;
}

void pod_history_destroy(struct pod_history *history)
{
    g_ptr_array_unref(history->records);
    g_hash_table_unref(history->by_identity);
    arena_destroy(history->arena);
    g_free(history);
}

bool pod_is_recorded(const struct value *pod)
{
    return value_path(pod, "metadata creationTimestamp") && value_path(pod, "status phase");
}

static bool read_scheduling(const struct value *status, int64_t *scheduled_ms, GError **error)
{
    if (!kube_get_time(status, "startTime", scheduled_ms, error))
        return false;
    FOR_EACH_CHILD(condition, value_get(status, "conditions"))
        if (strcmp(value_text(condition, "type", ""), "PodScheduled") == 0 &&
            strcmp(value_text(condition, "status", ""), "True") == 0)
            return kube_get_time(condition, "lastTransitionTime", scheduled_ms, error);
    return true;
}

static bool keep_latest(const struct value *map, const char *key, int64_t *latest_ms,
                        GError **error)
{
    int64_t time_ms = *latest_ms;
    bool read = kube_get_time(map, key, &time_ms, error);

    *latest_ms = MAX(*latest_ms, time_ms);
    return read;
}

/* When the last container stopped; failing that, the last thing known of the pod. */
static bool read_completion(const struct value *status, struct recorded_times *times,
                            GError **error)
{
    for (const char *const *list = KEYS("initContainerStatuses", "containerStatuses"); *list;
         list++)
        FOR_EACH_CHILD(container, value_get(status, *list))
            if (!keep_latest(value_path(container, "state terminated"), "finishedAt",
                             &times->ended_ms, error))
                return false;
    if (times->ended_ms != NOT_RECORDED)
        return true;
    times->ended_ms = MAX(times->created_ms, times->scheduled_ms);
    FOR_EACH_CHILD(condition, value_get(status, "conditions"))
        if (!keep_latest(condition, "lastTransitionTime", &times->ended_ms, error))
            return false;
    return true;
}

static bool read_times(const struct value *pod, bool completed, struct recorded_times *times,
                       GError **error)
{
    const struct value *metadata = value_get(pod, "metadata");
    const struct value *status = value_get(pod, "status");

    *times = (struct recorded_times){NOT_RECORDED, NOT_RECORDED, NOT_RECORDED};
    return kube_get_time(metadata, "creationTimestamp", &times->created_ms, error) &&
           read_scheduling(status, &times->scheduled_ms, error) &&
           (completed ? read_completion(status, times, error)
                      : kube_get_time(metadata, "deletionTimestamp", &times->ended_ms, error));
}

static bool read_shape(const struct trace *trace, const struct value *pod, struct arena *scratch,
                       struct record *record, GError **error)
{
    struct shape_draft draft;
    struct lifecycle *life = &draft.shape.life;

    if (!pod_spec_read(trace->loader, pod, kube_namespace(pod), scratch, &draft, error))
        return false;

    const char *node = g_steal_pointer(&draft.shape.node);
    int64_t started_ms = life->recorded_start_ms;
    bool is_daemon = life->controller == CONTROLLER_DAEMON_SET;

    record->bound = node != NULL;
    life->controller = MAX(life->controller, CONTROLLER_NONE);
    life->recorded_start_ms = 0;
    life->deadline_ms = 0; /* The recorded duration has it in it, and a state has no clock. */
    /* In a replay the policy decides afresh, except for pods that belong to their node. */
    if (node && (trace->as_state || is_daemon)) {
        if (!is_daemon && life->controller != CONTROLLER_NONE)
            life->successor = shape_draft_finish(&draft, trace->loader) + 1;
        life->recorded_start_ms = trace->as_state ? started_ms : 0;
        draft.shape.node = node;
        draft.shape.admitted = true;
        draft.request.affinity_count =
            0; /* Else each DaemonSet pod would be a request of its own. */
    }
    record->shape = shape_draft_finish(&draft, trace->loader);
    return true;
}

bool pod_history_add(struct pod_history *history, const struct value *pod, bool deleted,
                     struct arena *scratch, GError **error)
{
    const struct value *metadata = value_get(pod, "metadata");
    const char *phase = value_text(value_get(pod, "status"), "phase", "");
    bool completed = strcmp(phase, "Succeeded") == 0 || strcmp(phase, "Failed") == 0;
    g_autofree char *key = kube_key(value_text(metadata, "creationTimestamp", ""),
                                    kube_namespace(pod), kube_name(pod));
    const char *identity = value_text(metadata, "uid", key);
    struct record *record = g_hash_table_lookup(history->by_identity, identity);

    if (record) {
        intake_skip(history->trace->intake, "a later event of a pod already seen");
    } else {
        record = ARENA_NEW(history->arena, struct record, 1);
        record->name = arena_text(history->arena, kube_name(pod));
        g_hash_table_insert(history->by_identity, arena_text(history->arena, identity), record);
        g_ptr_array_add(history->records, record);
    }
    record->gone = completed || deleted;
    if (!read_times(pod, completed, &record->times, error))
        return false;

    struct recorded_times *times = &record->times;

    history->latest_ms = MAX(history->latest_ms, MAX(times->created_ms, times->scheduled_ms));
    if (completed)
        history->latest_ms = MAX(history->latest_ms, times->ended_ms);
    if (deleted &&
        times->ended_ms == NOT_RECORDED) /* It came after all that the stream has shown. */
        times->ended_ms = history->latest_ms;
    return read_shape(history->trace, pod, scratch, record, error);
}

static int bound_then_oldest(const void *a, const void *b)
{
    const struct record *first = *(const struct record *const *)a;
    const struct record *second = *(const struct record *const *)b;

    if (first->bound != second->bound)
        return second->bound - first->bound;
    return (first->times.created_ms > second->times.created_ms) -
           (first->times.created_ms < second->times.created_ms);
}

bool pod_history_finish(struct pod_history *history, GError **error)
{
    struct trace *trace = history->trace;

    if (trace->as_state)
        g_ptr_array_sort(history->records, bound_then_oldest);
    for (guint i = 0; i < history->records->len; i++) {
        const struct record *record = history->records->pdata[i];
        struct recorded_times now = {0, NOT_RECORDED, NOT_RECORDED};

        if (trace->as_state && record->gone)
            intake_skip(trace->intake, "completed or deleted, so no part of the state");
        else if (!trace_add_recorded(trace, record->name, record->shape,
                                     trace->as_state ? now : record->times, error))
            return false;
    }
    trace->dated = !trace->as_state;
    return true;
}
