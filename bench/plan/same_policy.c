#include "bench/plan/same_policy.h"

#include "traces/loader/inventory.h"

static bool is_builtin(const struct policy_choice *choice, const char *name)
{
    return choice->placement == mig_builtin_find(name) && choice->allocation == choice->placement;
}

static bool has_replicas(const struct mig_node_spec *node)
{
    return node && node->plugin && node->plugin->shared_count;
}

/* A group that has no nodes today may get some, and an event may change the plugin's config. */
static bool may_have_replicas(const struct scenario *scenario)
{
    const struct loader *loader = scenario->loader;

    for (guint i = 0; i < loader->groups->len; i++)
        if (has_replicas(g_array_index(loader->groups, struct node_group, i).pattern))
            return true;
    for (guint i = 0; i < loader->nodes->len; i++)
        if (has_replicas(inventory_node(loader, i)))
            return true;
    return scenario->events->len > 0;
}

bool policy_repeats(const struct plan_spec *spec, guint policy, guint original)
{
    for (guint i = 0; i < spec->expectations->len; i++)
        if (expectation_at(spec->expectations, i)->policy)
            return false;
    return is_builtin(policy_at(spec->scenario, policy), "replica-aware") &&
           is_builtin(policy_at(spec->scenario, original), "best-fit") &&
           !may_have_replicas(spec->scenario);
}

struct run_set *run_set_renamed(const struct run_set *set, const char *policy)
{
    GArray *runs = g_array_append_vals(g_array_new(false, false, sizeof(struct run_result)),
                                       set->runs->data, set->runs->len);

    for (guint i = 0; i < runs->len; i++)
        run_at(runs, i)->policy = g_intern_string(policy);
    return run_set_create(set->settings, runs, 1);
}
