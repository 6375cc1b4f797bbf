#include "traces/kube/quotas/queues.h"

#include "traces/kube/quotas/resource_groups.h"
#include "traces/requests/labels.h"

#define MOST_COHORT_LEVELS 100
#define STOP_POLICIES KEYS("None", "Hold", "HoldAndDrain")

static struct quota_node *node_at(const struct quota_draft *draft, uint32_t index)
{
    return &g_array_index(draft->quotas->nodes, struct quota_node, index);
}

/* The versions spell it differently. Either is taken in both, since either can mean only this. */
static const struct value *parent_name(const struct quota_object *kept, bool is_cohort)
{
    const struct value *name = value_get_or(kept->spec, is_cohort ? "parentName" : "cohortName",
                                            value_get(kept->spec, is_cohort ? "parent" : "cohort"));

    return name && (name->kind != VALUE_TEXT || *name->text) ? name : NULL;
}

static bool read_weight(struct loader *loader, const struct value *sharing, double *out,
                        GError **error)
{
    const struct value *weight = value_get(sharing, "weight");
    int64_t millionths = 1000000;

    if (!quota_doubt_unknown_keys(loader, sharing, KEYS("weight"), error))
        return false;
    if (weight && !field_millionths(value_field(weight), &millionths, NULL))
        return FIELD_FAIL(value_field(weight), error, "a number of 0 or more, such as 2 or 0.5");
    *out = (double)millionths / 1e6;
    return true;
}

static bool read_fungibility(struct loader *loader, const struct value *map,
                             struct quota_node *node, GError **error)
{
    enum {
        TRY_NEXT_FLAVOR,
        MAY_STOP_SEARCH
    };
    unsigned borrow = MAY_STOP_SEARCH;
    unsigned preempt = TRY_NEXT_FLAVOR;
    unsigned prefers_preemption = 0;

    if (!quota_doubt_unknown_keys(loader, map,
                                  KEYS("whenCanBorrow", "whenCanPreempt", "preference"), error) ||
        !value_get_choice(map, "whenCanBorrow", KEYS("TryNextFlavor", "MayStopSearch", "Borrow"),
                          &borrow, error) ||
        !value_get_choice(map, "whenCanPreempt", KEYS("TryNextFlavor", "MayStopSearch", "Preempt"),
                          &preempt, error) ||
        !value_get_choice(map, "preference",
                          KEYS("BorrowingOverPreemption", "PreemptionOverBorrowing"),
                          &prefers_preemption, error))
        return false;
    node->tries_next_if_borrowing = borrow == TRY_NEXT_FLAVOR;
    node->tries_next_if_preempting = preempt == TRY_NEXT_FLAVOR;
    node->prefers_preemption = prefers_preemption;
    return !value_get(map, "preference") ||
           (node->tries_next_if_borrowing && node->tries_next_if_preempting) ||
           INPUT_FAIL(error, value_get(map, "preference")->at,
                      "preference needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor");
}

static bool read_preemption(struct loader *loader, const struct value *map, struct quota_node *node,
                            GError **error)
{
    static const enum preemption_policy reclaims[] = {PREEMPT_NEVER, PREEMPT_LOWER_PRIORITY,
                                                      PREEMPT_ANY};
    const struct value *borrow = value_get(map, "borrowWithinCohort");
    unsigned within = PREEMPT_NEVER;
    unsigned reclaim = 0;
    unsigned to_borrow = 0;
    int64_t threshold = INT32_MAX;

    if (!quota_doubt_unknown_keys(
            loader, map, KEYS("withinClusterQueue", "reclaimWithinCohort", "borrowWithinCohort"),
            error) ||
        !quota_doubt_unknown_keys(loader, borrow, KEYS("policy", "maxPriorityThreshold"), error) ||
        !value_get_choice(map, "withinClusterQueue",
                          KEYS("Never", "LowerPriority", "LowerOrNewerEqualPriority"), &within,
                          error) ||
        !value_get_choice(map, "reclaimWithinCohort", KEYS("Never", "LowerPriority", "Any"),
                          &reclaim, error) ||
        !value_get_choice(borrow, "policy", KEYS("Never", "LowerPriority"), &to_borrow, error) ||
        !value_get_integer(borrow, "maxPriorityThreshold", INT32_MIN, INT32_MAX, &threshold, error))
        return false;
    node->within_queue = within;
    node->reclaim = reclaims[reclaim];
    node->preempts_to_borrow = to_borrow;
    node->most_priority_to_borrow = (int32_t)threshold;
    return reclaim || !to_borrow ||
           INPUT_FAIL(error, borrow->at,
                      "borrowWithinCohort needs reclaimWithinCohort to be LowerPriority or Any");
}

static void doubt_unmodelled(struct loader *loader, const struct value *spec)
{
    const struct value *scope = value_get(spec, "admissionScope");

    if (value_count(value_get(spec, "admissionChecks")))
        quota_doubt_field(loader, value_get(spec, "admissionChecks"), "admission checks");
    if (value_count(value_path(spec, "admissionChecksStrategy admissionChecks")))
        quota_doubt_field(loader, value_get(spec, "admissionChecksStrategy"), "admission checks");
    if (scope && !value_text_is(scope, "admissionMode", "NoAdmissionFairSharing"))
        quota_doubt_field(loader, scope, "admission fair sharing");
    quota_doubt_field(loader, value_get(spec, "concurrentAdmissionPolicy"), "concurrent admission");
}

static bool read_cluster_queue(struct quota_draft *draft, const struct value *spec,
                               struct quota_node *node, GError **error)
{
    struct loader *loader = draft->loader;
    const struct value *namespaces = value_get(spec, "namespaceSelector");
    struct mig_term *selector = namespaces ? ARENA_NEW(loader->arena, struct mig_term, 1) : NULL;
    unsigned is_strict = 0;
    unsigned stop = 0;

    doubt_unmodelled(loader, spec);
    if (!quota_doubt_unknown_keys(
            loader, spec,
            KEYS("resourceGroups", "cohortName", "cohort", "queueingStrategy", "namespaceSelector",
                 "flavorFungibility", "preemption", "stopPolicy", "fairSharing", "admissionChecks",
                 "admissionChecksStrategy", "admissionScope", "concurrentAdmissionPolicy"),
            error) ||
        !value_get_choice(spec, "queueingStrategy", KEYS("BestEffortFIFO", "StrictFIFO"),
                          &is_strict, error) ||
        !value_get_choice(spec, "stopPolicy", STOP_POLICIES, &stop, error) ||
        (selector && !label_selector_read(loader->arena, namespaces, selector, error)) ||
        !read_fungibility(loader, value_get(spec, "flavorFungibility"), node, error) ||
        !read_preemption(loader, value_get(spec, "preemption"), node, error))
        return false;
    g_ptr_array_add(draft->selectors, selector);
    node->is_strict = is_strict;
    if (stop)
        node->inactive = arena_printf(loader->arena, "its stopPolicy is %s", STOP_POLICIES[stop]);
    return true;
}

static bool read_nodes(struct quota_draft *draft, bool is_cohort, GError **error)
{
    struct loader *loader = draft->loader;
    const GPtrArray *objects = quota_objects(loader, is_cohort ? KIND_COHORT : KIND_CLUSTER_QUEUE);

    for (guint i = 0; i < objects->len; i++) {
        const struct quota_object *kept = objects->pdata[i];
        const struct value *parent = parent_name(kept, is_cohort);
        struct quota_node node = quota_node_named(kept->name, kept->object->at, is_cohort);

        loader->entry = kept->entry;
        if (!quota_doubt_unknown_keys(loader, kept->object, KEYS(OBJECT_KEYS), error) ||
            !(is_cohort ? quota_doubt_unknown_keys(
                              loader, kept->spec,
                              KEYS("parentName", "parent", "resourceGroups", "fairSharing"), error)
                        : read_cluster_queue(draft, kept->spec, &node, error)) ||
            !value_expect(parent, VALUE_TEXT, error) ||
            !read_weight(loader, value_get(kept->spec, "fairSharing"), &node.weight, error) ||
            !resource_groups_read(draft, value_get(kept->spec, "resourceGroups"), parent != NULL,
                                  &node, error))
            return false;
        quota_draft_add_node(draft, node);
    }
    return true;
}

/* A cohort that is only named exists, with no quota and no parent. */
static void link_parents(struct quota_draft *draft)
{
    for (uint32_t i = 0, count = draft->quotas->nodes->len; i < count; i++) {
        bool is_cohort = node_at(draft, i)->is_cohort;
        const struct value *name = parent_name(
            quota_object_find(draft->loader, is_cohort ? KIND_COHORT : KIND_CLUSTER_QUEUE, "",
                              node_at(draft, i)->name),
            is_cohort);
        uint32_t parent = name ? index_named(draft->cohorts, name->text) : NO_QUOTA_NODE;

        if (name && parent == NO_INDEX)
            parent = quota_draft_add_node(draft, quota_node_named(name->text, name->at, true));
        node_at(draft, i)->parent = parent;
    }
}

static bool check_levels(const struct quota_draft *draft, GError **error)
{
    for (uint32_t i = 0; i < draft->quotas->nodes->len; i++) {
        unsigned levels = 0;

        for (uint32_t above = i; above != NO_QUOTA_NODE; above = node_at(draft, above)->parent)
            if (levels++ > MOST_COHORT_LEVELS)
                return INPUT_FAIL(error, node_at(draft, above)->at,
                                  "the parents of the Cohort %s form a circle, or more than %d "
                                  "levels; cohorts must form a tree",
                                  SHOWN(node_at(draft, above)->name), MOST_COHORT_LEVELS);
    }
    return true;
}

/* Its fairSharing counts only under a ClusterQueue's admissionScope. */
static bool check_local_queue(struct loader *loader, const struct quota_object *kept,
                              GError **error)
{
    const struct value *found = NULL;

    loader->entry = kept->entry;
    return quota_doubt_unknown_keys(loader, kept->object, KEYS(OBJECT_KEYS), error) &&
           quota_doubt_unknown_keys(loader, kept->spec,
                                    KEYS("clusterQueue", "stopPolicy", "fairSharing"), error) &&
           value_require(kept->object, "spec", &found, error) &&
           value_require(kept->spec, "clusterQueue", &found, error) &&
           value_expect(found, VALUE_TEXT, error) &&
           value_get_choice(kept->spec, "stopPolicy", STOP_POLICIES, &(unsigned){0}, error);
}

static bool check_class(const struct quota_object *kept, GError **error)
{
    const struct value *value = NULL;

    return value_require(kept->object, "value", &value, error) &&
           field_integer(value_field(value), INT32_MIN, INT32_MAX, &(int64_t){0}, error);
}

static void warn_of_idle_weights(const struct quota_draft *draft)
{
    for (uint32_t i = 0; !draft->settings.is_stated && i < draft->quotas->nodes->len; i++) {
        if (node_at(draft, i)->weight != 1) {
            input_warn(draft->loader->warnings, node_at(draft, i)->at,
                       "%s has a weight, but fair sharing is off, since Kueue's Configuration is "
                       "in no file; add its ConfigMap",
                       SHOWN(node_at(draft, i)->name));
            return;
        }
    }
}

bool kueue_queues_read(struct quota_draft *draft, GError **error)
{
    const GPtrArray *local = quota_objects(draft->loader, KIND_LOCAL_QUEUE);
    const GPtrArray *classes = quota_objects(draft->loader, KIND_WORKLOAD_CLASS);

    if (!read_nodes(draft, false, error) || !read_nodes(draft, true, error))
        return false;
    for (guint i = 0; i < local->len; i++)
        if (!check_local_queue(draft->loader, local->pdata[i], error))
            return false;
    for (guint i = 0; i < classes->len; i++)
        if (!check_class(classes->pdata[i], error))
            return false;
    link_parents(draft);
    warn_of_idle_weights(draft);
    return check_levels(draft, error);
}
