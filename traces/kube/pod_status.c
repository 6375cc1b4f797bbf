#include "traces/kube/pod_status.h"

#include <string.h>

#include "traces/kube/objects.h"

#define CONTAINER_LISTS KEYS("initContainerStatuses", "containerStatuses")

bool pod_has_completed(const struct value *pod)
{
    return g_strv_contains(KEYS("Succeeded", "Failed"),
                           value_text(value_get(pod, "status"), "phase", ""));
}

/* The condition PodScheduled, if its status is `truth`. */
static const struct value *scheduling(const struct value *status, const char *truth)
{
    FOR_EACH_CHILD(condition, value_get(status, "conditions"))
        if (strcmp(value_text(condition, "type", ""), "PodScheduled") == 0 &&
            g_ascii_strcasecmp(value_text(condition, "status", ""), truth) == 0)
            return condition;
    return NULL;
}

static bool keep_latest(const struct value *map, const char *key, int64_t *latest_ms,
                        GError **error)
{
    int64_t time_ms = *latest_ms;
    bool read = kube_get_time(map, key, &time_ms, error);

    *latest_ms = MAX(*latest_ms, time_ms);
    return read;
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

            if (!kube_get_time(value_path(container, "state terminated"), "finishedAt",
                               &finished_ms, error))
                return false;
            times->ended_ms = MAX(times->ended_ms, finished_ms);
            knows_all &= finished_ms != NOT_RECORDED;
        }
    }
    FOR_EACH_CHILD(condition, knows_all ? NULL : value_get(status, "conditions"))
        if (!keep_latest(condition, "lastTransitionTime", &times->ended_ms, error))
            return false;
    return true;
}

bool pod_times_read(const struct value *pod, struct recorded_times *times, GError **error)
{
    const struct value *metadata = value_get(pod, "metadata");
    const struct value *status = value_get(pod, "status");

    *times = (struct recorded_times){NOT_RECORDED, NOT_RECORDED, NOT_RECORDED};
    return kube_get_time(metadata, "creationTimestamp", &times->created_ms, error) &&
           kube_get_time(status, "startTime", &times->scheduled_ms, error) &&
           kube_get_time(scheduling(status, "True"), "lastTransitionTime", &times->scheduled_ms,
                         error) &&
           (pod_has_completed(pod)
                ? read_completion(status, times, error)
                : kube_get_time(metadata, "deletionTimestamp", &times->ended_ms, error));
}

bool pod_is_unschedulable(const struct value *pod)
{
    return scheduling(value_get(pod, "status"), "False") != NULL;
}

static bool mentions_any(const char *text, const char *const *phrases)
{
    for (; *phrases; phrases++)
        if (strstr(text, *phrases))
            return true;
    return false;
}

/* Is this another scheduler's way to say that the nodes have no room for the pod or its gang? What
 * begins "0/3 nodes are available" comes from a kube-scheduler under another name. */
static bool is_about_room(const char *message)
{
    return !mentions_any(message, KEYS("quota", "queue")) &&
           mentions_any(message,
                        KEYS("insufficient", "enough", "resource fit", "resources were", "gang",
                             "pod group is not ready", "podgroup", "nodes are available"));
}

void pod_hold_if_unmodelled(const struct value *pod, struct shape *shape)
{
    const char *message = value_text(scheduling(value_get(pod, "status"), "False"), "message", "");
    g_autofree char *lower = g_ascii_strdown(message, -1);
    /* The last three are said only of nodes that had room for the pod. */
    bool lacks_volume = mentions_any(
        lower, KEYS("unbound immediate persistentvolumeclaims", "persistentvolumeclaim \"",
                    "volume node affinity conflict", "match persistentvolume's node affinity",
                    "find available persistent volumes to bind"));

    shape->gate_is_constraint =
        !lacks_volume &&
        mentions_any(lower, KEYS("free ports", "pod affinity", "anti-affinity", "topology spread"));
    if (lacks_volume || shape->gate_is_constraint ||
        (shape->scheduler && *message && !is_about_room(lower)))
        shape->gate = message;
}

const char *pod_start_trouble(const struct value *pod)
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
