#include "traces/kube/scheduler_config.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/loader/config_file.h"

#define MOST_PROFILES 64
#define AS_DEFAULT "it stays as in the default profile"

#define POD_AFFINITY MIG_KUBE_PLUGINS /* Its weight is in the peer profile. */

static const char *const plugin_names[] = {"TaintToleration",
                                           "NodeAffinity",
                                           "NodeResourcesFit",
                                           "NodeResourcesBalancedAllocation",
                                           "PodTopologySpread",
                                           "InterPodAffinity",
                                           NULL};

static bool find_plugin(const char *name, unsigned *plugin)
{
    return field_choice((struct field){.text = name}, plugin_names, plugin, NULL);
}

struct reader {
    struct loader *loader;
    bool is_used;
    GError *refusal;                     /* The first. */
    struct mig_kube_peer_profile *peers; /* Of the profile that is being read. */
};

static int64_t *weight_of(const struct reader *reader, struct mig_kube_profile *profile,
                          unsigned plugin)
{
    return plugin == POD_AFFINITY ? &reader->peers->affinity_weight : &profile->weights[plugin];
}

/* Has the shape a rule that the plug-in's filter looks at? */
static bool is_filtered_by(const struct shape *shape, const char *plugin)
{
    const struct mig_peer_spec *spec = shape->peers;
    bool affinity = false;
    bool spread = false;

    for (size_t i = 0; spec && i < spec->term_count; i++)
        affinity |= !spec->terms[i].weight;
    for (size_t i = 0; spec && i < spec->constraint_count; i++)
        spread |= !spec->constraints[i].schedule_anyway;
    if (strcmp(plugin, "NodePorts") == 0)
        return spec && spec->port_count;
    return strcmp(plugin, "InterPodAffinity") == 0 ? affinity : spread;
}

/* Would the same nodes pass without this plug-in's filter, because no pod has its rules? */
static bool filters_nothing(const struct reader *reader, const char *plugin)
{
    if (!g_strv_contains(KEYS("NodePorts", "InterPodAffinity", "PodTopologySpread"), plugin))
        return false;
    for (uint32_t i = 0; i < shapes_count(reader->loader->shapes); i++)
        if (is_filtered_by(shapes_get(reader->loader->shapes, i), plugin))
            return false;
    return true;
}

static bool has_replicas(const struct shapes *shapes)
{
    for (uint32_t i = 0; i < shapes_count(shapes); i++)
        if (shapes_get(shapes, i)->owner)
            return true;
    return false;
}

static bool lists_plugin(const struct value *list, const char *name)
{
    FOR_EACH_CHILD(entry, list)
        if (value_text_is(entry, "name", name))
            return true;
    return false;
}

/* For a setting under which the real scheduler would choose other nodes. */
static void refuse(struct reader *reader, struct location at, const char *name, const char *what,
                   const char *effect)
{
    if (reader->is_used && !reader->refusal)
        loader_refuse_unless_ignored(reader->loader, at, name,
                                     FORMATTED("%s is not modelled", SHOWN(what)), effect,
                                     &reader->refusal);
}

static void refuse_plugin(struct reader *reader, const struct value *entry, const char *verb,
                          const char *point)
{
    const char *name = value_text(entry, "name", "");

    /* These add nothing here, so turning them on or off changes nothing. */
    if (!g_strv_contains(KEYS("ImageLocality", "VolumeRestrictions", "NodeVolumeLimits",
                              "VolumeBinding", "VolumeZone"),
                         name))
        refuse(reader, entry->at, strcmp(name, "*") == 0 ? point : name,
               FORMATTED("%s %s under %s", verb, name, point), AS_DEFAULT);
}

static bool read_plugin_set(struct reader *reader, const struct value *set,
                            struct mig_kube_profile *profile, GError **error)
{
    bool is_multi_point = strcmp(set->name, "multiPoint") == 0;
    bool sets_scores = is_multi_point || strcmp(set->name, "score") == 0;
    unsigned plugin = 0;

    FOR_EACH_CHILD(entry, value_get(set, "disabled")) {
        const char *name = value_text(entry, "name", "");
        bool all = strcmp(name, "*") == 0;
        bool known = find_plugin(name, &plugin);

        for (unsigned i = 0; sets_scores && i <= POD_AFFINITY; i++)
            *weight_of(reader, profile, i) *= !all && !(known && i == plugin);
        if ((strcmp(set->name, "preScore") == 0 && (all || known)) ||
            filters_nothing(reader, name) ||
            (known && lists_plugin(value_get(set, "enabled"), name)))
            continue;
        /* Under multiPoint a plug-in loses its filter too. */
        if (!sets_scores || (!all && !known))
            refuse_plugin(reader, entry, "disabling", set->name);
        else if (is_multi_point && (all || plugin != MIG_KUBE_BALANCED_ALLOCATION))
            refuse_plugin(reader, entry, "disabling the filter of", set->name);
    }
    FOR_EACH_CHILD(entry, value_get(set, "enabled")) {
        int64_t weight = 1;

        if (!value_get_integer(entry, "weight", 0, 1000000, &weight, error))
            return false;
        if (sets_scores && find_plugin(value_text(entry, "name", ""), &plugin))
            *weight_of(reader, profile, plugin) = MAX(weight, 1);
        else if (!g_strv_contains(plugin_names, value_text(entry, "name", "")) &&
                 !g_strv_contains(KEYS("SchedulingGates", "PrioritySort", "NodeUnschedulable",
                                       "NodeName", "NodePorts", "DefaultPreemption",
                                       "DefaultBinder", "DynamicResources"),
                                  value_text(entry, "name", "")))
            refuse_plugin(reader, entry, "enabling", set->name);
    }
    return value_expect_keys(set, KEYS("enabled", "disabled"), error);
}

static bool read_shape(struct loader *loader, const struct value *strategy,
                       struct mig_kube_profile *profile, GError **error)
{
    const struct value *list = value_path(strategy, "requestedToCapacityRatio shape");
    struct mig_kube_shape_point *points =
        ARENA_NEW(loader->arena, struct mig_kube_shape_point, value_count(list));
    int64_t least = 0;

    profile->shape = points;
    FOR_EACH_CHILD(entry, list) {
        struct mig_kube_shape_point *point = &points[profile->shape_count++];

        if (!value_expect_keys(entry, KEYS("utilization", "score"), error) ||
            !value_get_integer(entry, "utilization", 0, 100, &point->utilization, error) ||
            !value_get_integer(entry, "score", 0, 10, &point->score, error))
            return false;
        if (point->utilization < least)
            return INPUT_FAIL(error, entry->at,
                              "utilization must rise from each point of the shape to the next");
        least = point->utilization + 1;
    }
    return profile->shape_count || profile->strategy != MIG_KUBE_REQUESTED_TO_CAPACITY_RATIO ||
           INPUT_FAIL(error, strategy->at,
                      "RequestedToCapacityRatio needs requestedToCapacityRatio.shape");
}

static bool read_strategy(struct loader *loader, const struct value *strategy,
                          struct mig_kube_profile *profile, GError **error)
{
    const struct value *list = value_get(strategy, "resources");
    unsigned type = MIG_KUBE_LEAST_ALLOCATED;

    if (!value_expect_keys(strategy, KEYS("type", "resources", "requestedToCapacityRatio"),
                           error) ||
        !value_expect(list, VALUE_LIST, error) ||
        !value_get_choice(strategy, "type",
                          KEYS("LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"),
                          &type, error))
        return false;
    profile->strategy = type;
    if (value_first(list)) {
        struct mig_kube_resource *resources =
            ARENA_NEW(loader->arena, struct mig_kube_resource, list->count);

        profile->resources = resources;
        profile->resource_count = 0;
        FOR_EACH_CHILD(entry, list) {
            struct mig_kube_resource *resource = &resources[profile->resource_count++];

            resource->name = value_text(entry, "name", "");
            if (!value_expect_keys(entry, KEYS("name", "weight"), error) ||
                !value_get_integer(entry, "weight", 0, 100, &resource->weight, error))
                return false;
            resource->weight = MAX(resource->weight, 1);
        }
    }
    return read_shape(loader, strategy, profile, error);
}

static bool read_affinity_arguments(const struct value *arguments,
                                    struct mig_kube_peer_profile *peers, GError **error)
{
    return value_expect_keys(arguments,
                             KEYS("apiVersion", "kind", "hardPodAffinityWeight",
                                  "ignorePreferredTermsOfExistingPods"),
                             error) &&
           value_get_integer(arguments, "hardPodAffinityWeight", 0, 100,
                             &peers->hard_affinity_weight, error) &&
           value_get_boolean(arguments, "ignorePreferredTermsOfExistingPods",
                             &peers->ignores_preferences_of_others, error);
}

static bool read_spread_arguments(struct reader *reader, const struct value *arguments,
                                  GError **error)
{
    const struct value *defaults = value_get(arguments, "defaultConstraints");
    unsigned is_list = 0;

    if (!value_expect_keys(
            arguments, KEYS("apiVersion", "kind", "defaultingType", "defaultConstraints"), error) ||
        !value_get_choice(arguments, "defaultingType", KEYS("System", "List"), &is_list, error))
        return false;
    reader->peers->spreads_owners = !is_list;
    if (value_first(defaults) && !is_list)
        return INPUT_FAIL(error, defaults->at, "defaultConstraints needs \"defaultingType: List\"");
    if (value_first(defaults) && has_replicas(reader->loader->shapes))
        refuse(reader, defaults->at, "defaultConstraints", "defaultConstraints",
               "replicas are spread only by constraints of their own");
    return true;
}

static bool read_plugin_config(struct reader *reader, const struct value *entry,
                               struct mig_kube_profile *profile, GError **error)
{
    const char *name = value_text(entry, "name", "");
    const struct value *arguments = value_get(entry, "args");

    for (size_t i = 0; plugin_names[i]; i++)
        if (strcmp(name, plugin_names[i]) != 0 && edit_distance(name, plugin_names[i]) <= 2)
            return INPUT_FAIL(error, entry->at, "unknown plug-in \"%s\". Did you mean \"%s\"?",
                              SHOWN(name), plugin_names[i]);
    if (!g_strv_contains(plugin_names, name) &&
        !g_strv_contains(KEYS("DefaultPreemption", "VolumeBinding", "DynamicResources"), name))
        refuse(reader, entry->at, name, FORMATTED("the plug-in %s", name),
               "nodes are chosen without it");
    if (strcmp(name, "NodeResourcesFit") == 0) {
        if (value_first(value_get(arguments, "ignoredResources")) ||
            value_first(value_get(arguments, "ignoredResourceGroups")))
            refuse(reader, entry->at, "ignoredResources", "ignoredResources",
                   "every resource must fit");
        return value_expect_keys(arguments,
                                 KEYS("apiVersion", "kind", "scoringStrategy", "ignoredResources",
                                      "ignoredResourceGroups"),
                                 error) &&
               read_strategy(reader->loader, value_get(arguments, "scoringStrategy"), profile,
                             error);
    }
    if (strcmp(name, "InterPodAffinity") == 0)
        return read_affinity_arguments(arguments, reader->peers, error);
    if (strcmp(name, "PodTopologySpread") == 0)
        return read_spread_arguments(reader, arguments, error);
    if (value_get(arguments, "addedAffinity"))
        refuse(reader, entry->at, "addedAffinity", "addedAffinity",
               "pods are placed as if it were absent");
    if (strcmp(name, "NodeResourcesBalancedAllocation") == 0)
        FOR_EACH_CHILD(resource, value_get(arguments, "resources"))
            if (!g_strv_contains(KEYS("cpu", "memory"), value_text(resource, "name", "")))
                refuse(reader, entry->at, name, "balancing other resources than CPU and memory",
                       AS_DEFAULT);
    return true;
}

/* `chosen` is NULL for a config that lists no profile. */
static bool read_profile(struct reader *reader, const struct value *config,
                         const struct value *chosen, struct mig_kube_profile *profile,
                         GError **error)
{
    const struct value *plugins = value_get(chosen, "plugins");
    int64_t percentage = 0;

    *profile = *mig_kube_default_profile();
    *reader->peers = *mig_kube_default_peer_profile();
    if (!value_expect_keys(
            chosen, KEYS("schedulerName", "plugins", "pluginConfig", "percentageOfNodesToScore"),
            error) ||
        !value_get_integer(config, "percentageOfNodesToScore", 0, 100, &percentage, error) ||
        !value_get_integer(chosen, "percentageOfNodesToScore", 0, 100, &percentage, error) ||
        (value_get(plugins, "multiPoint") &&
         !read_plugin_set(reader, value_get(plugins, "multiPoint"), profile, error)))
        return false;
    profile->percentage_to_score = (unsigned)percentage;
    FOR_EACH_CHILD(set, plugins)
        if (strcmp(set->name, "multiPoint") != 0 && set->kind != VALUE_NULL &&
            !read_plugin_set(reader, set, profile, error))
            return false;
    FOR_EACH_CHILD(entry, value_get(chosen, "pluginConfig"))
        if (!value_expect_keys(entry, KEYS("name", "args"), error) ||
            !read_plugin_config(reader, entry, profile, error))
            return false;
    return true;
}

/* It matters to that queue under any policy. */
static bool check_back_off(struct loader *loader, const struct value *config, const char *key,
                           const char *stock, GError **error)
{
    const struct value *value = value_get(config, key);

    return !value || value_text_is(config, key, stock) ||
           !value_text_is(loader->scenario, "queue", "kube-scheduler") ||
           loader_refuse_unless_ignored(loader, value->at, key,
                                        FORMATTED("a %s other than %s is not modelled", key, stock),
                                        "pods back off for 1 to 10 seconds", error);
}

static bool read_profiles(struct reader *reader, const struct value *config,
                          struct scheduler_config *out, GError **error)
{
    const struct value *list = value_get(config, "profiles");
    const struct value *entry = value_first(list);

    if (!value_expect_keys(config,
                           KEYS("apiVersion", "kind", "profiles", "percentageOfNodesToScore",
                                "parallelism", "leaderElection", "clientConnection", "extenders",
                                "enableProfiling", "enableContentionProfiling",
                                "podInitialBackoffSeconds", "podMaxBackoffSeconds",
                                "delayCacheUntilActive"),
                           error) ||
        !value_expect(list, VALUE_LIST, error) ||
        !check_back_off(reader->loader, config, "podInitialBackoffSeconds", "1", error) ||
        !check_back_off(reader->loader, config, "podMaxBackoffSeconds", "10", error))
        return false;
    if (entry && list->count > MOST_PROFILES)
        return INPUT_FAIL(error, list->at, "there are %zu profiles; the limit is %d", list->count,
                          MOST_PROFILES);
    if (value_first(value_get(config, "extenders")))
        refuse(reader, value_get(config, "extenders")->at, "extenders", "a scheduler extender",
               "nodes are chosen without it");
    out->profile_count = entry ? list->count : 1;
    out->names = ARENA_NEW(reader->loader->arena, const char *, out->profile_count);
    out->settings.profile = out->profiles =
        ARENA_NEW(reader->loader->arena, struct mig_kube_profile, out->profile_count);
    out->peer_profiles =
        ARENA_NEW(reader->loader->arena, struct mig_kube_peer_profile, out->profile_count);
    for (size_t i = 0; i < out->profile_count; i++, entry = entry ? entry->next : NULL) {
        out->names[i] = value_text(entry, "schedulerName", DEFAULT_SCHEDULER);
        if (strcmp(out->names[i], DEFAULT_SCHEDULER) == 0)
            out->settings.profile = &out->profiles[i];
        reader->peers = &out->peer_profiles[i];
        if (!read_profile(reader, config, entry, &out->profiles[i], error))
            return false;
    }
    return true;
}

enum mig_status scheduler_config_set_peer_profiles(const struct scheduler_config *config,
                                                   struct mig_scheduler *scheduler)
{
    enum mig_status status = MIG_OK;

    for (size_t i = 0; status == MIG_OK && i < config->profile_count; i++)
        status = mig_scheduler_set_peer_profile(scheduler, &config->profiles[i],
                                                &config->peer_profiles[i]);
    return status;
}

size_t scheduler_config_profile(const struct scheduler_config *config, const char *name)
{
    for (size_t i = 0; name && i < config->profile_count; i++)
        if (strcmp(config->names[i], name) == 0)
            return &config->profiles[i] == config->settings.profile ? 0 : i + 1;
    return 0;
}

static void warn_of_unscored(struct loader *loader, const struct mig_kube_profile *profile,
                             const struct mig_request_spec *request, struct location at)
{
    for (size_t i = 0; profile->strategy != MIG_KUBE_LEAST_ALLOCATED && i < request->want_count;
         i++) {
        const struct mig_want *want = &request->wants[i];
        bool scored = !strchr(want->resource, '/'); /* A claim cannot be listed. */

        for (size_t j = 0; j < profile->resource_count; j++)
            scored |= strcmp(profile->resources[j].name, want->resource) == 0;
        if (!scored)
            input_warn(loader->warnings, at,
                       "pods ask for %s, which scoringStrategy.resources does not list, so it "
                       "is not scored and they are not packed by it",
                       want->resource);
    }
}

static void warn_of_pods(struct loader *loader, const struct scheduler_config *config,
                         const struct value *value)
{
    g_autofree bool *seen =
        g_new0(bool, (config->profile_count + 1) * shapes_request_count(loader->shapes) + 1);

    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++) {
        const struct shape *shape = shapes_get(loader->shapes, i);
        size_t profile = scheduler_config_profile(config, shape->scheduler);
        bool *was_seen = &seen[shape->request * (config->profile_count + 1) + profile];

        if (shape->scheduler && !profile &&
            (!value || strcmp(config->names[config->settings.profile - config->profiles],
                              shape->scheduler) != 0))
            input_warn(loader->warnings, (struct location){0},
                       "pods name the scheduler %s; here each policy places them like all others",
                       SHOWN(shape->scheduler));
        if (value && !*was_seen)
            warn_of_unscored(loader,
                             profile ? &config->profiles[profile - 1] : config->settings.profile,
                             shapes_request(loader->shapes, shape->request), value->at);
        *was_seen = true;
    }
}

/* "1.34", "v1.34.3" and so on; `*minor` stays as it is if the key is absent. */
static bool read_minor_version(const struct value *versions, const char *key, const char *major,
                               guint64 least, guint64 most, guint64 *minor, GError **error)
{
    const struct value *value = value_get(versions, key);
    g_auto(GStrv) parts = value ? g_strsplit(value->text + (*value->text == 'v'), ".", 3) : NULL;

    if (!value || (g_strv_length(parts) >= 2 && strcmp(parts[0], major) == 0 &&
                   g_ascii_string_to_unsigned(parts[1], 10, least, most, minor, NULL)))
        return true;
    return FIELD_FAIL(value_field(value), error,
                      FORMATTED("a version from \"%s.%u\" to \"%s.%u\"", major, (unsigned)least,
                                major, (unsigned)most));
}

bool scheduler_config_read(struct loader *loader, bool is_used, struct scheduler_config *out,
                           GError **error)
{
    const struct value *config = value_get(loader->scenario, "scheduler_config");
    const struct value *versions = value_get(loader->scenario, "versions");
    struct reader reader = {.loader = loader, .is_used = is_used};
    guint64 kubernetes = 34;
    guint64 plugin = 20;

    if (!value_expect_keys(versions, KEYS("kubernetes", "device_plugin"), error) ||
        !read_minor_version(versions, "kubernetes", "1", 34, 36, &kubernetes, error) ||
        !read_minor_version(versions, "device_plugin", "0", 14, 20, &plugin, error))
        return false;
    *out = (struct scheduler_config){
        .settings = {.sorts_slices = kubernetes >= 36, .old_device_plugin = plugin < 20}};

    const struct value *root =
        config ? config_file_read(loader, config, "KubeSchedulerConfiguration", error) : NULL;
    bool read = !config || (root && read_profiles(&reader, root, out, error));

    if (read && reader.refusal) {
        g_propagate_error(error, reader.refusal);
        return false;
    }
    g_clear_error(&reader.refusal);
    if (read)
        warn_of_pods(loader, out, config);
    return read;
}
