#include "traces/kube/quotas/configuration.h"

#include "traces/requests/labels.h"

#define MINUTE_MS INT64_C(60000)

/* The feature gates that change admission, by how they stand in the Kueue that is modelled. */
#define GATES_ON                                                                                   \
    "FlavorFungibility", "PrioritySortingWithinCohort", "FairSharingPreemptWithinNominal",         \
        "FairSharingPrioritizeNonBorrowing", "LendingLimit", "HierarchicalCohorts",                \
        "LocalQueueDefaulting", "ReclaimablePods", "SchedulingEquivalenceHashing",                 \
        "QuotaCheckStrategy", "ConfigurableResourceTransformations", "MultiplePreemptions",        \
        "ManagedJobsNamespaceSelectorAlwaysRespected"
#define GATES_OFF                                                                                  \
    "FlavorFungibilityImplicitPreferenceDefault", "PriorityBoost", "PrioritizePreemptorWorkloads", \
        "WorkloadPriorityClassDefaulting"

static bool read_gates(struct quota_draft *draft, const struct value *gates, GError **error)
{
    if (!value_expect(gates, VALUE_MAP, error))
        return false;
    FOR_EACH_CHILD(gate, gates) {
        bool is_on = false;

        if (!field_boolean(value_field(gate), &is_on, error))
            return false;
        if (g_strv_contains(is_on ? KEYS(GATES_OFF) : KEYS(GATES_ON), gate->name))
            quota_doubt_field(draft->loader, gate, "other rules than those of Kueue 0.19");
        if (is_on && g_str_equal(gate->name, "DisableWaitForPodsReady"))
            draft->quotas->pods_ready = (struct wait_for_pods_ready){0};
    }
    return true;
}

static bool read_requeuing(struct loader *loader, const struct value *strategy,
                           struct wait_for_pods_ready *out, GError **error)
{
    unsigned by_creation = 0;
    int64_t base_seconds = 60;
    int64_t max_seconds = 3600;

    out->most_retries = NO_LIMIT;
    if (!quota_doubt_unknown_keys(
            loader, strategy,
            KEYS("timestamp", "backoffLimitCount", "backoffBaseSeconds", "backoffMaxSeconds"),
            error) ||
        !value_get_choice(strategy, "timestamp", KEYS("Eviction", "Creation"), &by_creation,
                          error) ||
        !value_get_integer(strategy, "backoffLimitCount", 0, INT32_MAX, &out->most_retries,
                           error) ||
        !value_get_integer(strategy, "backoffBaseSeconds", 0, INT32_MAX, &base_seconds, error) ||
        !value_get_integer(strategy, "backoffMaxSeconds", 0, INT32_MAX, &max_seconds, error))
        return false;
    out->requeues_by_creation = by_creation;
    out->backoff_base_ms = 1000 * base_seconds;
    out->backoff_max_ms = 1000 * max_seconds;
    return true;
}

/* The two versions have different defaults, and Kueue applies those of the version written. */
static bool read_pods_ready(struct quota_draft *draft, const struct value *map, bool is_v1beta1,
                            GError **error)
{
    struct wait_for_pods_ready ready = {.blocks_admission = is_v1beta1};
    bool is_on = !is_v1beta1;

    if (!quota_doubt_unknown_keys(
            draft->loader, map,
            KEYS("enable", "timeout", "blockAdmission", "requeuingStrategy", "recoveryTimeout"),
            error) ||
        !value_get_boolean(map, "enable", &is_on, error) ||
        !value_get_time_ms(map, "timeout", &ready.timeout_ms, error))
        return false;
    if (!ready.timeout_ms)
        ready.timeout_ms = (is_v1beta1 ? 5 : 30) * MINUTE_MS;
    ready.recovery_timeout_ms = is_v1beta1 ? 0 : ready.timeout_ms;
    if (!value_get_time_ms(map, "recoveryTimeout", &ready.recovery_timeout_ms, error) ||
        !value_get_boolean(map, "blockAdmission", &ready.blocks_admission, error) ||
        !read_requeuing(draft->loader, value_get(map, "requeuingStrategy"), &ready, error))
        return false;
    if (is_on)
        draft->quotas->pods_ready = ready;
    return true;
}

static bool read_fair_sharing(struct quota_draft *draft, const struct value *map, bool is_v1beta1,
                              GError **error)
{
    const struct value *list = value_get(map, "preemptionStrategies");
    bool is_on = map && !is_v1beta1;
    unsigned strategies = 0;

    if (!quota_doubt_unknown_keys(draft->loader, map, KEYS("enable", "preemptionStrategies"),
                                  error) ||
        !value_get_boolean(map, "enable", &is_on, error) || !value_expect(list, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(name, list) {
        unsigned index = 0;

        if (!field_choice(value_field(name),
                          KEYS("LessThanOrEqualToFinalShare", "LessThanInitialShare"), &index,
                          error))
            return false;
        if (strategies >= 1U << index)
            return INPUT_FAIL(error, name->at,
                              "preemptionStrategies takes one strategy, or else "
                              "LessThanOrEqualToFinalShare and then LessThanInitialShare");
        strategies |= 1U << index;
    }
    if (map && is_on && !strategies && !is_v1beta1)
        return INPUT_FAIL(error, map->at,
                          "fairSharing needs preemptionStrategies, such as "
                          "[LessThanOrEqualToFinalShare, LessThanInitialShare]");
    if (is_on)
        draft->quotas->fair_strategies =
            strategies ? strategies : AT_MOST_FINAL_SHARE | BELOW_INITIAL_SHARE;
    return true;
}

static bool read_factor(const struct value *output, double *out, GError **error)
{
    struct field field = value_field(output);
    bool is_negative = *field.text == '-';
    int64_t amount = 0;

    field.text += is_negative;
    if (field_millionths(field, &amount, NULL))
        *out = (double)amount / 1e6;
    else if (field_quantity(field, &amount, error))
        *out = (double)amount;
    else
        return false;
    *out = is_negative ? -*out : *out;
    return true;
}

static bool read_transformation(struct quota_draft *draft, const struct value *rule,
                                GHashTable *inputs, GError **error)
{
    const struct value *input = NULL;
    unsigned strategy = 0;

    if (!quota_doubt_unknown_keys(draft->loader, rule,
                                  KEYS("input", "strategy", "multiplyBy", "outputs"), error) ||
        !value_require(rule, "input", &input, error) || !value_expect(input, VALUE_TEXT, error) ||
        !value_get_choice(rule, "strategy", KEYS("Retain", "Replace"), &strategy, error) ||
        !value_expect(value_get(rule, "multiplyBy"), VALUE_TEXT, error) ||
        !value_expect(value_get(rule, "outputs"), VALUE_MAP, error))
        return false;
    if (!g_hash_table_add(inputs, (gpointer)input->text))
        return INPUT_FAIL(error, input->at, "%s is the input of two transformations; keep one",
                          SHOWN(input->text));
    FOR_EACH_CHILD(output, value_get(rule, "outputs")) {
        struct transformation transformation = {input->text, output->name, 0};

        if (!read_factor(output, &transformation.amount, error))
            return false;
        g_array_append_val(draft->quotas->transformations, transformation);
    }
    return true;
}

static bool check_texts(const struct value *list, GError **error)
{
    FOR_EACH_CHILD(text, list)
        if (!value_expect(text, VALUE_TEXT, error))
            return false;
    return value_expect(list, VALUE_LIST, error);
}

/* deviceClassMappings bears only on pods with claims, which are doubted by themselves. */
static bool read_resources(struct quota_draft *draft, const struct value *map, GError **error)
{
    g_autoptr(GHashTable) inputs = g_hash_table_new(g_str_hash, g_str_equal);
    struct kueue_settings *settings = &draft->settings;
    unsigned ignores = 0;

    settings->excluded = value_get(map, "excludeResourcePrefixes");
    settings->transformations = value_get(map, "transformations");
    if (!quota_doubt_unknown_keys(draft->loader, map,
                                  KEYS("quotaCheckStrategy", "excludeResourcePrefixes",
                                       "transformations", "deviceClassMappings"),
                                  error) ||
        !value_get_choice(map, "quotaCheckStrategy", KEYS("BlockUndeclared", "IgnoreUndeclared"),
                          &ignores, error) ||
        !check_texts(settings->excluded, error) ||
        !value_expect(settings->transformations, VALUE_LIST, error))
        return false;
    settings->ignores_undeclared = ignores;
    FOR_EACH_CHILD(rule, settings->transformations)
        if (!read_transformation(draft, rule, inputs, error))
            return false;
    return !ignores || !value_count(settings->excluded) ||
           INPUT_FAIL(error, settings->excluded->at,
                      "Kueue takes no excludeResourcePrefixes with IgnoreUndeclared; keep one");
}

static bool read_reach(struct quota_draft *draft, const struct value *config, GError **error)
{
    struct arena *arena = draft->loader->arena;
    struct kueue_settings *settings = &draft->settings;
    const struct value *integrations = value_get(config, "integrations");
    const struct value *selector = value_get(config, "managedJobsNamespaceSelector");
    const char *spared[] = {"kube-system", value_text(config, "namespace", "kueue-system")};

    settings->integrations = value_get(integrations, "frameworks");
    settings->namespaces = (struct mig_term){
        .expressions = ARENA_MAKE(arena, struct mig_expression, "kubernetes.io/metadata.name",
                                  MIG_NOT_IN, arena_copy(arena, spared, sizeof spared), 2),
        .expression_count = 1};
    quota_doubt_field(draft->loader, value_get(integrations, "podOptions"),
                      "a choice among plain pods");
    return quota_doubt_unknown_keys(
               draft->loader, integrations,
               KEYS("frameworks", "externalFrameworks", "labelKeysToCopy", "podOptions"), error) &&
           check_texts(settings->integrations, error) &&
           value_get_boolean(config, "manageJobsWithoutQueueName", &settings->manages_unlabelled,
                             error) &&
           (!selector || label_selector_read(arena, selector, &settings->namespaces, error));
}

bool kueue_configuration_read(struct quota_draft *draft, GError **error)
{
    const struct quota_object *kept = quota_object_find(draft->loader, KIND_CONFIGURATION, "", "");
    const struct value *config = kept ? kept->object : NULL;
    bool is_v1beta1 = kept && kept->is_v1beta1;

    draft->loader->entry = kept ? kept->entry : NULL;
    draft->settings.is_stated = kept != NULL;
    /* multiKueue and admissionFairSharing act only through fields of a ClusterQueue. */
    return quota_doubt_unknown_keys(
               draft->loader, config,
               KEYS("apiVersion", "kind", "metadata", "namespace", "webhook", "leaderElection",
                    "metrics", "health", "pprofBindAddress", "controller", "tls",
                    "internalCertManagement", "clientConnection", "queueVisibility",
                    "visibilityServer", "objectRetentionPolicies", "multiKueue",
                    "admissionFairSharing", "manageJobsWithoutQueueName",
                    "managedJobsNamespaceSelector", "waitForPodsReady", "integrations",
                    "fairSharing", "resources", "featureGates"),
               error) &&
           read_pods_ready(draft, value_get(config, "waitForPodsReady"), is_v1beta1, error) &&
           read_fair_sharing(draft, value_get(config, "fairSharing"), is_v1beta1, error) &&
           read_resources(draft, value_get(config, "resources"), error) &&
           read_reach(draft, config, error) &&
           read_gates(draft, value_get(config, "featureGates"), error);
}
