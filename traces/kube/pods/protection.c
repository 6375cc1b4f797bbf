#include "traces/kube/pods/protection.h"

#include <string.h>

#define DO_NOT_EVICT "karpenter.sh/do-not-evict"
#define SAFE_TO_EVICT "cluster-autoscaler.kubernetes.io/safe-to-evict"
#define SAFE_VOLUMES SAFE_TO_EVICT "-local-volumes"
#define PREFER_NO_EVICTION "descheduler.alpha.kubernetes.io/prefer-no-eviction"
#define DESCHEDULER_OVERRIDE "descheduler.alpha.kubernetes.io/evict"
#define PREEMPTIBILITY "kai.scheduler/preemptibility"
#define ANNOTATED(key) "it has the annotation " key

static bool says(const struct value *map, const char *key, const char *word)
{
    return g_ascii_strcasecmp(value_text(map, key, ""), word) == 0;
}

/* An annotation may be there with an empty value. */
static bool has_key(const struct value *map, const char *key)
{
    FOR_EACH_CHILD(entry, map)
        if (g_strcmp0(entry->name, key) == 0)
            return true;
    return false;
}

static const char *annotated_reason(const struct value *annotations)
{
    if (has_key(annotations, "kubernetes.io/config.mirror"))
        return "it is a static pod";
    if (says(annotations, DO_NOT_DISRUPT, "true"))
        return ANNOTATED(DO_NOT_DISRUPT);
    if (says(annotations, DO_NOT_EVICT, "true"))
        return ANNOTATED(DO_NOT_EVICT);
    if (says(annotations, SAFE_TO_EVICT, "false") ||
        says(annotations, SAFE_TO_EVICT, "on-completion"))
        return ANNOTATED(SAFE_TO_EVICT);
    /* The descheduler looks only for the keys, and not at their values. */
    if (has_key(annotations, PREFER_NO_EVICTION) && !has_key(annotations, DESCHEDULER_OVERRIDE))
        return ANNOTATED(PREFER_NO_EVICTION);
    /* A LeaderWorkerSet recreates a whole group when it loses one pod. */
    if (strcmp(value_text(annotations, "leaderworkerset.sigs.k8s.io/size", "1"), "1") != 0)
        return STAYS_WITH_GANG;
    return NULL;
}

/* Any object may own a pod only so that the pod is deleted with it. Some controllers make a pod
 * once, and fail their work when it is evicted. */
static const char *owner_reason(const struct value *controller)
{
    const char *kind = value_text(controller, "kind", "");

    if (strcmp(kind, "Node") == 0)
        return "it is a static pod";
    if (says(controller, "controller", "false") ||
        g_strv_contains(
            KEYS("ConfigMap", "Secret", "Service", "Workflow", "TaskRun", "SparkApplication"),
            kind))
        return "its owner would not recreate it";
    return NULL;
}

static bool lists(const char *names, const char *name)
{
    g_auto(GStrv) all = g_strsplit(names, ",", -1);

    return g_strv_contains((const char *const *)all, name);
}

static void read_local_data(const struct value *spec, const struct value *annotations,
                            struct lifecycle *life)
{
    FOR_EACH_CHILD(volume, value_get(spec, "volumes")) {
        bool is_empty_dir = has_key(volume, "emptyDir");
        bool is_local = has_key(volume, "hostPath") ||
                        (is_empty_dir && !says(value_get(volume, "emptyDir"), "medium", "Memory"));

        life->has_empty_dir |= is_empty_dir;
        life->has_local_data |= is_local;
        life->blocks_scale_down |= is_local && !lists(value_text(annotations, SAFE_VOLUMES, ""),
                                                      value_text(volume, "name", ""));
    }
}

void protection_read(const struct value *pod, const struct value *controller, struct shape *shape)
{
    const struct value *metadata = value_get(pod, "metadata");
    const struct value *annotations = value_get(metadata, "annotations");
    const char *duration = value_text(annotations, DO_NOT_DISRUPT, NULL);
    int64_t duration_ms = 0;

    read_local_data(value_get(pod, "spec"), annotations, &shape->life);
    shape->life.blocks_scale_down |=
        controller &&
        !g_strv_contains(KEYS("ReplicaSet", "ReplicationController", "Job", "StatefulSet"),
                         value_text(controller, "kind", ""));
    shape->life.is_safe_to_evict = says(annotations, SAFE_TO_EVICT, "true");
    shape->stays = annotations ? annotated_reason(annotations) : NULL;
    if (!shape->stays && controller)
        shape->stays = owner_reason(controller);
    if (!shape->stays && says(value_get(metadata, "labels"), PREEMPTIBILITY, "non-preemptible"))
        shape->stays = "it has the label " PREEMPTIBILITY;
    if (!shape->stays && duration &&
        field_time_ms((struct field){.text = duration}, &duration_ms, NULL) && duration_ms) {
        shape->stays = "its annotation " DO_NOT_DISRUPT " has not run out";
        shape->life.stays_ms = duration_ms;
    }
}

void protection_age(struct shape *shape, int64_t age_ms)
{
    if (!shape->life.stays_ms)
        return;
    shape->life.stays_ms = MAX(shape->life.stays_ms - MAX(age_ms, 0), 0);
    if (!shape->life.stays_ms)
        shape->stays = NULL;
}
