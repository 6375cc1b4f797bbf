#include "bench/plan/scoring_configs.h"

#include <string.h>

#include "traces/model/node.h"

#define GPU_WEIGHT 5
#define ALWAYS_SCORED_NODES 100

static const struct strategy {
    const char *type;
    const char *shape;
    const char *summary;
} strategies[] = {
    {"MostAllocated", NULL, "prefers the fullest node"},
    {"RequestedToCapacityRatio",
     "[{utilization: 0, score: 1}, {utilization: 70, score: 3}, {utilization: 100, score: 10}]",
     "strongly prefers a node that the pod nearly fills"},
    {"RequestedToCapacityRatio",
     "[{utilization: 0, score: 1}, {utilization: 50, score: 10}, {utilization: 100, score: 5}]",
     "prefers a half-full node"},
    {"LeastAllocated", NULL, "prefers the emptiest node"},
};

static const struct weights {
    int gpus;
    int cpu;
    int memory;
    const char *summary;
} weightings[] = {
    {1, 0, 0, "GPUs"},           {GPU_WEIGHT, 1, 1, "GPUs, CPU and memory"},
    {0, 1, 1, "CPU and memory"}, {0, 1, 0, "CPU"},
    {0, 0, 1, "memory"},
};

struct facts {
    const struct scenario *scenario;
    GPtrArray *devices; /* The resources of GPUs that the scheduler can score. */
    bool has_replicas;
    bool asks_for_cpu_or_memory;
};

struct settings {
    const struct strategy *strategy; /* NULL for the stock one. */
    const struct weights *weights;
    bool balances;
    bool spreads;
};

/* The device plugin offers no GPU whose instances come and go, and a claim is not scored. */
static bool is_scorable(const struct loader *loader, const char *resource)
{
    bool is_offered = false;

    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = &g_array_index(loader->nodes, struct mig_node_spec, i);

        if (!node_gpus_in_mode(node, MIG_MODE_DYNAMIC))
            is_offered |= node->gpu_count && !node->claims_only;
        else if (!g_str_has_suffix(resource, ".shared"))
            return false;
    }
    return is_offered && strchr(resource, '/');
}

static gint by_name(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static struct facts facts_of(const struct scenario *scenario, struct arena *arena)
{
    const struct shapes *shapes = scenario->loader->shapes;
    struct facts facts = {scenario, arena_pointers(arena), false, false};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (uint32_t i = 0; i < shapes_count(shapes); i++) {
        const struct shape *shape = shapes_get(shapes, i);
        const struct mig_request_spec *request = shapes_request(shapes, shape->request);

        facts.has_replicas |= shape->owner != 0;
        facts.asks_for_cpu_or_memory |= shape->cpu_milli || shape->memory_bytes;
        for (const struct mig_want *want = request->wants;
             want && want < request->wants + request->want_count; want++)
            if (!want->share && g_hash_table_add(seen, (gpointer)want->resource) &&
                is_scorable(scenario->loader, want->resource))
                g_ptr_array_add(facts.devices, (gpointer)want->resource);
    }
    g_ptr_array_sort(facts.devices, by_name);
    return facts;
}

/* A name from the user's files stays one text, whatever it holds. */
static void append_name(GString *yaml, const char *name)
{
    bool is_plain = g_ascii_isalpha(*name) && strpbrk(name, "-/") &&
                    !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-./_")];
    g_autofree char *escaped = g_strescape(name, NULL);

    g_string_append_printf(yaml, is_plain ? "%s" : "\"%s\"", escaped);
}

static void append_strategy(GString *yaml, const struct facts *facts, struct settings settings)
{
    const struct weights *weights = settings.weights;

    g_string_append_printf(yaml,
                           "      - name: NodeResourcesFit\n        args:\n"
                           "          scoringStrategy:\n            type: %s\n"
                           "            resources:\n",
                           settings.strategy->type);
    for (guint i = 0; weights->gpus && i < facts->devices->len; i++) {
        append_name(g_string_append(yaml, "              - {name: "), facts->devices->pdata[i]);
        g_string_append_printf(yaml, ", weight: %d}\n", weights->gpus);
    }
    if (weights->cpu)
        g_string_append_printf(yaml, "              - {name: cpu, weight: %d}\n", weights->cpu);
    if (weights->memory)
        g_string_append_printf(yaml, "              - {name: memory, weight: %d}\n",
                               weights->memory);
    if (settings.strategy->shape)
        g_string_append_printf(yaml,
                               "            requestedToCapacityRatio:\n              shape: %s\n",
                               settings.strategy->shape);
}

static void append_profile(GString *yaml, const struct facts *facts, struct settings settings,
                           const char *name)
{
    append_name(g_string_append(yaml, "  - schedulerName: "), name);
    g_string_append_c(yaml, '\n');
    if (!settings.balances)
        g_string_append(yaml, "    plugins:\n      score:\n"
                              "        disabled: [{name: NodeResourcesBalancedAllocation}]\n");
    if (!settings.strategy)
        return;
    append_strategy(g_string_append(yaml, "    pluginConfig:\n"), facts, settings);
    if (!settings.spreads)
        g_string_append(yaml, "      - name: PodTopologySpread\n"
                              "        args: {defaultingType: List}\n");
}

static void add_config(GArray *configs, const struct facts *facts, struct settings settings,
                       struct arena *arena)
{
    const struct scheduler_config *today = &facts->scenario->kube;
    struct scoring_config config = {.summary = "scores as it does by default",
                                    .packs_replicas = !settings.spreads};
    GString *yaml = arena_string(arena);

    g_string_append(yaml, "apiVersion: kubescheduler.config.k8s.io/v1\n"
                          "kind: KubeSchedulerConfiguration\n");
    if (settings.strategy && facts->scenario->loader->nodes->len > ALWAYS_SCORED_NODES)
        g_string_append(yaml, "percentageOfNodesToScore: 100\n");
    g_string_append(yaml, "profiles:\n");
    for (size_t i = 0; i < MAX(today->profile_count, 1); i++)
        append_profile(yaml, facts, settings,
                       today->profile_count ? today->names[i] : DEFAULT_SCHEDULER);
    config.yaml = yaml->str;
    if (settings.strategy)
        config.summary = arena_printf(
            arena, "%s by its %s%s", settings.strategy->summary, settings.weights->summary,
            settings.balances ? "" : ", and does not balance CPU against memory");
    g_array_append_val(configs, config);
}

static void add_strategies(GArray *configs, const struct facts *facts, struct settings settings,
                           struct arena *arena)
{
    for (size_t i = 0; i < G_N_ELEMENTS(strategies) * G_N_ELEMENTS(weightings); i++) {
        settings.strategy = &strategies[i / G_N_ELEMENTS(weightings)];
        settings.weights = &weightings[i % G_N_ELEMENTS(weightings)];
        if (facts->devices->len || !settings.weights->gpus)
            add_config(configs, facts, settings, arena);
    }
}

GArray *scoring_configs(const struct scenario *scenario, struct arena *arena)
{
    struct facts facts = facts_of(scenario, arena);
    GArray *configs = arena_array(arena, sizeof(struct scoring_config));

    add_config(configs, &facts, (struct settings){.balances = true, .spreads = true}, arena);
    for (int spreads = 1; spreads >= !facts.has_replicas; spreads--)
        for (int balances = 1; balances >= !facts.asks_for_cpu_or_memory; balances--)
            add_strategies(configs, &facts,
                           (struct settings){.balances = balances, .spreads = spreads}, arena);
    return configs;
}
