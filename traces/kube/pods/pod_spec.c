#include "traces/kube/pods/pod_spec.h"

#include <string.h>

#include "traces/kube/objects/store.h"
#include "traces/kube/pods/protection.h"
#include "traces/kube/pods/requests.h"
#include "traces/kube/pods/volumes.h"
#include "traces/requests/labels.h"

static bool read_affinity(struct arena *arena, const struct value *affinity,
                          struct mig_request_spec *request, GError **error)
{
    static const char required[] = "requiredDuringSchedulingIgnoredDuringExecution";
    static const char preferred[] = "preferredDuringSchedulingIgnoredDuringExecution";

    return value_expect_keys(affinity, KEYS(required, preferred), error) &&
           value_expect_keys(value_get(affinity, required), KEYS("nodeSelectorTerms"), error) &&
           node_terms_read(arena, value_get(value_get(affinity, required), "nodeSelectorTerms"),
                           false, &request->affinity, &request->affinity_count, error) &&
           node_terms_read(arena, value_get(affinity, preferred), true, &request->preferences,
                           &request->preference_count, error);
}

static const char *read_claims(const struct value *pod, const char *space, struct arena *arena)
{
    g_autoptr(GString) text = g_string_new(NULL);

    FOR_EACH_CHILD(claim, value_path(pod, "spec resourceClaims")) {
        const struct value *source = value_get_or(claim, "source", claim);
        const char *shared = value_text(source, "resourceClaimName", NULL);
        g_autofree char *key = shared
                                   ? kube_key("ResourceClaim", space, shared)
                                   : kube_key("ResourceClaimTemplate", space,
                                              value_text(source, "resourceClaimTemplateName", ""));

        g_string_append(text, text->len ? "\n" : "");
        FOR_EACH_CHILD(made, value_path(pod, "status resourceClaimStatuses")) {
            g_autofree char *own =
                kube_key("ResourceClaim", space, value_text(made, "resourceClaimName", ""));

            if (value_text_is(made, "name", value_text(claim, "name", "")))
                g_string_append_printf(text, "%s\t", own);
        }
        g_string_append(text, key);
    }
    return text->len ? arena_text(arena, text->str) : NULL;
}

const struct value *pod_controller(const struct value *pod)
{
    const struct value *references = value_path(pod, "metadata ownerReferences");

    FOR_EACH_CHILD(reference, references)
        if (value_text_is(reference, "controller", "true"))
            return reference;
    return value_first(references);
}

/* Is this the kind of controller whose pods kube-scheduler spreads? */
static bool kind_is_spread(const char *kind)
{
    return g_strv_contains(KEYS("Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"),
                           kind);
}

/* How the pods of such a controller are recreated. The kind of a bare pod's is empty. */
static enum controller controller_of_kind(const char *kind)
{
    if (strcmp(kind, "DaemonSet") == 0 || strcmp(kind, "Node") == 0)
        return CONTROLLER_DAEMON_SET;
    if (kind_is_spread(kind))
        return CONTROLLER_DEPLOYMENT;
    return *kind ? CONTROLLER_JOB : CONTROLLER_UNSTATED;
}

static bool read_lifecycle(const struct value *pod, const struct value *spec,
                           struct lifecycle *life, GError **error)
{
    unsigned never = 0;
    int64_t deadline_seconds = 0;

    if (!value_get_choice(spec, "preemptionPolicy", KEYS("PreemptLowerPriority", "Never"), &never,
                          error) ||
        !value_get_integer(spec, "activeDeadlineSeconds", 1, TIME_LIMIT_MS / 1000,
                           &deadline_seconds, error))
        return false;
    life->never_preempts = never;
    life->deadline_ms = 1000 * deadline_seconds;
    return !value_get(spec, "nodeName") || value_get_date_ms(value_get(pod, "status"), "startTime",
                                                             &life->recorded_start_ms, error);
}

bool pod_is_gated_by_kueue(const struct value *pod)
{
    FOR_EACH_CHILD(gate, value_get(value_get(pod, "spec"), "schedulingGates"))
        if (value_text_is(gate, "name", "kueue.x-k8s.io/admission"))
            return true;
    return false;
}

/* Kueue's gates are a wait for quota. */
static const struct value *first_foreign_gate(const struct value *pod)
{
    FOR_EACH_CHILD(gate, value_get(value_get(pod, "spec"), "schedulingGates"))
        if (!g_str_has_prefix(value_text(gate, "name", ""), "kueue.x-k8s.io/") ||
            !pod_is_gated_by_kueue(pod))
            return gate;
    return NULL;
}

bool pod_spec_read(struct loader *loader, const struct value *pod, const char *space,
                   struct arena *scratch, struct shape_draft *draft, GError **error)
{
    const struct value *controller = pod_controller(pod);
    const char *kind = value_text(controller, "kind", "");
    const struct value *gate = first_foreign_gate(pod);
    struct mig_request_spec *request = &draft->request;
    const struct value *spec = NULL;
    int64_t priority = 0;

    *draft = (struct shape_draft){0};
    if (!value_require(pod, "spec", &spec, error) || !value_expect(spec, VALUE_MAP, error) ||
        !pod_requests_read(loader, pod, scratch, draft, error) ||
        !labels_read(scratch, value_get(spec, "nodeSelector"), &request->selector,
                     &request->selector_count, error) ||
        !tolerations_read(scratch, value_get(spec, "tolerations"), &request->tolerations,
                          &request->toleration_count, error) ||
        !value_expect_keys(value_get(spec, "affinity"),
                           KEYS("nodeAffinity", "podAffinity", "podAntiAffinity"), error) ||
        !read_affinity(scratch, value_path(spec, "affinity nodeAffinity"), request, error) ||
        !read_lifecycle(pod, spec, &draft->shape.life, error) ||
        !value_get_integer(spec, "priority", INT32_MIN, INT32_MAX, &priority, error))
        return false;
    draft->shape.life.controller = controller_of_kind(kind);
    protection_read(pod, controller, &draft->shape);
    draft->shape.space = space;
    draft->shape.scheduler = value_text(spec, "schedulerName", DEFAULT_SCHEDULER);
    if (strcmp(draft->shape.scheduler, DEFAULT_SCHEDULER) == 0)
        draft->shape.scheduler = NULL;
    if (gate)
        draft->shape.gate = arena_printf(scratch, "SchedulingGated: held by the scheduling gate %s",
                                         value_text(gate, "name", ""));
    if (loader->team_label)
        draft->shape.team =
            value_text(value_path(pod, "metadata labels"), loader->team_label, NULL);
    draft->shape.priority = (int32_t)priority;
    draft->shape.priority_class =
        value_get(spec, "priority") ? NULL : value_text(spec, "priorityClassName", "");
    if (draft->shape.priority_class && !*draft->shape.priority_class)
        draft->shape.priority_class = DEFAULT_PRIORITY_CLASS;
    draft->shape.node = unless_empty(value_text(spec, "nodeName", NULL));
    draft->shape.volumes = volumes_read(spec, NULL, scratch);
    draft->shape.claims = read_claims(pod, space, scratch);
    if (kind_is_spread(kind))
        draft->shape.owner =
            kube_owner_number(loader, kind, space, value_text(controller, "name", ""));
    return true;
}
