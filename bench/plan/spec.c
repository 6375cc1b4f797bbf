#include "bench/plan/spec.h"

#include "bench/gate/evaluation.h"
#include "traces/cluster/node_groups.h"
#include "traces/cluster/prices.h"
#include "traces/speed/right_size.h"
#include "traces/workload/growth.h"
#include "traces/workload/workload.h"

#define MOST_SPARE 64
#define MOST_SPARE_IN_A_MIX 8
#define PODS_PER_SECOND 1e6
#define SET_UP_IN_PODS 1500
#define MS_PER_HOUR 3600000

/* One that the request selects and the node lacks, or NULL. A host name is not to be copied. */
static const struct mig_label *lacking_label(const struct mig_request_spec *request,
                                             const struct mig_node_spec *node)
{
    for (size_t i = 0; i < request->selector_count; i++)
        if (!g_str_equal(request->selector[i].key, HOSTNAME_LABEL) &&
            g_strcmp0(mig_node_label(node, request->selector[i].key), request->selector[i].value))
            return &request->selector[i];
    return NULL;
}

/* Nodes of a model that the cluster has would be bought for the same pods, if those selected them.
 */
static void warn_of_lacking_labels(const struct loader *loader, const struct node_group *group,
                                   struct location at)
{
    struct mig_node_spec own = node_described(loader, group->pattern, group->product);

    for (uint32_t i = 0; i < shapes_request_count(loader->shapes); i++) {
        const struct mig_request_spec *request = shapes_request(loader->shapes, i);
        const struct mig_label *label = request->want_count ? lacking_label(request, &own) : NULL;

        for (guint node = 0; label && node < loader->nodes->len; node++) {
            const struct mig_node_spec *other = inventory_node(loader, node);

            if (!other->gpu_count || other->model != own.model ||
                mig_check_constraints(request, other) != MIG_FITS)
                continue;
            input_warn(loader->warnings, at,
                       "pods that select %s=%s can use the node %s, but not those of the group %s; "
                       "if they should, give it \"labels: {%s: %s}\"",
                       SHOWN(label->key), SHOWN(label->value), SHOWN(other->name),
                       SHOWN(node_group_title(group)), SHOWN(label->key), SHOWN(label->value));
            return;
        }
    }
}

static bool add_group(struct plan_spec *spec, const struct node_group *group, struct location at,
                      GError **error)
{
    const struct loader *loader = spec->scenario->loader;
    const struct value *entry = value_first(value_get(spec->scenario->tree, "cluster"));
    size_t position = (size_t)(group - (const struct node_group *)(void *)loader->groups->data);

    for (size_t i = 0; i < position; i++)
        entry = entry->next;
    for (unsigned i = 0; i < spec->group_count; i++)
        if (spec->groups[i].group == group)
            return INPUT_FAIL(error, at, "the group %s is named twice; keep one",
                              SHOWN(group->name));
    if (spec->group_count == MOST_VARIED)
        return INPUT_FAIL(error, at, "a plan varies at most %d groups", MOST_VARIED);
    if (!group->pattern && !spec->seeks_layout)
        return INPUT_FAIL(error, at,
                          "the nodes of a file have no count to vary; describe those to add as a "
                          "group of their own, with \"count: 0\"");
    spec->groups[spec->group_count++] = (struct varied_group){
        .group = group,
        .path = value_get(entry, "name") ? arena_printf(loader->arena, "cluster.%s", group->name)
                                         : arena_printf(loader->arena, "cluster.%zu", position),
        .key = group->autoscale ? "autoscale.max" : "count",
        .least = group->autoscale ? group->autoscale->start : 0,
        .most = MIN(MAX_NODES, MAX_GPUS / MAX(group->pattern ? group->pattern->gpu_count : 1, 1))};
    if (group->pattern)
        warn_of_lacking_labels(loader, group, entry->at);
    return expectations_need_no_price(spec->expectations, spec->scenario->loader, group, error);
}

/* The only group, or the only described one of fixed size beside autoscaled ones; else NULL. */
static const struct node_group *default_group(const struct plan_spec *spec, size_t entries)
{
    const struct node_group *groups = (const void *)spec->scenario->loader->groups->data;
    const struct node_group *fixed = NULL;

    for (size_t i = 0; i < entries; i++) {
        if (!groups[i].autoscale && fixed)
            return NULL;
        fixed = groups[i].autoscale ? fixed : &groups[i];
    }
    return entries == 1 ? groups : fixed;
}

static bool read_groups(struct plan_spec *spec, const struct value *names, GError **error)
{
    const struct loader *loader = spec->scenario->loader;
    const struct value *cluster = value_get(spec->scenario->tree, "cluster");

    if (!names && default_group(spec, cluster->count))
        return add_group(spec, default_group(spec, cluster->count), cluster->at, error);
    FOR_EACH_ITEM(name, names) {
        const struct node_group *group = inventory_group(loader, value_field(name), error);

        if (!group || !add_group(spec, group, name->at, error))
            return false;
    }
    for (unsigned i = 0; names && spec->group_count > 1 && i < spec->group_count; i++)
        if (spec->groups[i].group->price <= 0)
            return INPUT_FAIL(error, names->at,
                              "the group %s has no price, so no mix is the cheapest; give it one "
                              "above 0, per node-hour",
                              SHOWN(spec->groups[i].group->name));
    return spec->group_count ||
           INPUT_FAIL(error, names ? names->at : cluster->at,
                      "say which node group to size, as in \"plan: {vary: h100}\"");
}

/* One number for every group, or a map from their names. */
static bool read_bounds(struct plan_spec *spec, const struct value *plan, GError **error)
{
    const char *names[MOST_VARIED + 1] = {0};
    const struct value *bounds[] = {value_get(plan, "min"), value_get(plan, "max")};

    for (unsigned i = 0; i < spec->group_count; i++)
        names[i] = spec->groups[i].group->name;
    for (size_t side = 0; side < 2; side++) {
        bool is_map = bounds[side] && bounds[side]->kind == VALUE_MAP;

        if (is_map && !value_expect_keys(bounds[side], names, error))
            return false;
        for (struct varied_group *own = spec->groups; own < spec->groups + spec->group_count;
             own++) {
            const struct value *bound =
                is_map ? value_get(bounds[side], own->group->name) : bounds[side];

            if (bound && !field_integer(value_field(bound), own->least, own->most,
                                        side ? &own->most : &own->least, error))
                return false;
            own->most_is_stated = bound != NULL;
        }
    }
    return true;
}

static bool read_growths_and_spares(struct plan_spec *spec, const struct value *plan,
                                    GError **error)
{
    const struct value *growths = value_get(plan, "growth");
    const struct value *spares = value_get(plan, "spare");
    double factor = 1;
    int64_t spare = 0;

    FOR_EACH_ITEM(growth, growths) {
        if (!field_real(value_field(growth), LEAST_GROWTH, MOST_GROWTH, &factor, error))
            return false;
        g_array_append_val(spec->growths, factor);
    }
    FOR_EACH_ITEM(nodes, spares) {
        if (!field_integer(value_field(nodes), 0,
                           spec->group_count > 1 ? MOST_SPARE_IN_A_MIX : MOST_SPARE, &spare, error))
            return false;
        g_array_append_val(spec->spares, spare);
    }
    if (!spec->spares->len)
        g_array_append_val(spec->spares, spare);
    return true;
}

bool plan_spec_autoscales(const struct plan_spec *spec)
{
    const GArray *groups = spec->scenario->loader->groups;

    for (guint i = 0; i < groups->len; i++)
        if (g_array_index(groups, struct node_group, i).autoscale)
            return true;
    return false;
}

/* In a batch all pods arrive at once and come to an end. The window then lasts until the work is
 * done, and so depends on the cluster. Returns 0 for any other workload. */
static double find_batch_hours(const struct plan_spec *spec)
{
    g_autoptr(GArray) pods = spec->scenario->until_ms == NO_END
                                 ? workload_pods(spec->scenario->workload, spec->seeds.first, NULL)
                                 : NULL;
    int64_t longest_ms = 0;

    for (guint i = 0; pods && i < pods->len; i++) {
        if (pod_at(pods, i)->arrival_ms != pod_at(pods, 0)->arrival_ms ||
            pod_at(pods, i)->duration_ms == RUNS_TO_THE_END)
            return 0;
        longest_ms = MAX(longest_ms, pod_at(pods, i)->duration_ms);
    }
    return (double)longest_ms / MS_PER_HOUR;
}

static bool shares_gpus(const struct node_group *group)
{
    return group->pattern->plugin && group->pattern->plugin->shared_count;
}

/* List prices rank clusters without a replay, wherever the bill follows from them. For a batch it
 * does not, if the counts decide how fast the pods run. */
static bool choose_ranking(struct plan_spec *spec, struct location at, GError **error)
{
    const struct loader *loader = spec->scenario->loader;
    struct phrase lack = cluster_lacks_price(loader);
    bool is_mix = spec->group_count > 1;
    bool needs_bill = plan_spec_autoscales(spec);
    bool varies_most = false;

    for (unsigned i = 0; i < spec->group_count; i++) {
        needs_bill |= is_mix && spec->groups[i].group->is_spot;
        varies_most |= spec->groups[i].group->autoscale != NULL;
        lack = *lack.text ? lack : group_lacks_price(loader, spec->groups[i].group);
    }
    if (*lack.text && is_mix && varies_most)
        return INPUT_FAIL(error, at, "no mix is the cheapest, since %s", lack.text);
    if (*lack.text && needs_bill && !varies_most)
        input_warn(
            loader->warnings, (struct location){0},
            "the plan spares only the nodes that it varies, whatever the rest costs, since %s",
            lack.text);
    if (*lack.text || !(needs_bill || is_mix || shares_gpus(spec->groups->group)))
        return true;
    spec->batch_hours = find_batch_hours(spec);
    spec->ranking = spec->batch_hours > 0 ? BY_BATCH_COST : needs_bill ? BY_BILL : BY_LIST_PRICE;
    return true;
}

static bool require_target(const struct plan_spec *spec, struct location at, GError **error)
{
    return spec->expectations->len ||
           INPUT_FAIL(error, at, "a plan needs a target; add one such as \"expect: ['%s']\"",
                      spec->seeks_quotas ? "by_team.*.pending_seconds.p95 <= 1h"
                                         : "gpu_pods.pending_seconds.p95 <= 5m");
}

static bool read_quota_plan(struct plan_spec *spec, const struct value *plan, GError **error)
{
    for (const char *const *key = KEYS("vary", "layout", "min", "max", "growth", "spare"); *key;
         key++)
        if (value_get(plan, *key))
            return INPUT_FAIL(error, value_get(plan, *key)->at,
                              "a plan of quotas keeps the cluster and the workload as they are, "
                              "so \"%s\" has no meaning; remove one of the two",
                              *key);
    return value_expect_keys(plan, KEYS("quotas", "train", "scheduler_config"), error) &&
           value_get_real(plan, "train", 0.01, 1, &spec->training_share, error) &&
           require_target(spec, plan->at, error);
}

static bool read_scoring_plan(struct plan_spec *spec, const struct value *plan, GError **error)
{
    for (const char *const *key =
             KEYS("vary", "layout", "min", "max", "growth", "spare", "right_size", "quotas");
         *key; key++)
        if (value_get(plan, *key))
            return INPUT_FAIL(error, value_get(plan, *key)->at,
                              "\"%s\" does not go with scheduler_config; find the settings first, "
                              "and then plan under them with the policy kube-scheduler",
                              *key);
    if (spec->scenario->chosen_policies)
        return INPUT_FAIL(error, value_get(plan, "scheduler_config")->at,
                          "this plan has policies of its own, from " STOCK_POLICY
                          " to least-loss; leave out --policy");
    return value_expect_keys(plan, KEYS("scheduler_config", "train"), error) &&
           value_get_real(plan, "train", 0.01, 1, &spec->training_share, error);
}

static bool read_sizing_plan(struct plan_spec *spec, const struct value *plan, GError **error)
{
    for (const char *const *key = KEYS("layout", "train", "min", "growth", "spare"); *key; key++)
        if (value_get(plan, *key))
            return INPUT_FAIL(error, value_get(plan, *key)->at,
                              "\"%s\" does not go with right_size; choose how to divide the GPUs "
                              "first, and then plan with the keys that the answer gives",
                              *key);
    return value_expect_keys(plan, KEYS("right_size", "vary", "max", "quotas", "scheduler_config"),
                             error) &&
           require_target(spec, plan->at, error) &&
           read_groups(spec, value_get(plan, "vary"), error) && read_bounds(spec, plan, error);
}

bool plan_spec_read(struct plan_spec *spec, GError **error)
{
    const struct value *tree = spec->scenario->tree;
    const struct value *plan = value_get(tree, "plan");
    const struct value *layout = value_get(plan, "layout");

    spec->cache = scenario_cache_create(spec->scenario, spec->arena);
    spec->growths = arena_array(spec->arena, sizeof(double));
    spec->spares = arena_array(spec->arena, sizeof(int64_t));
    spec->expectations = expectations_read(spec->scenario, error);
    spec->seeks_layout = layout != NULL;
    spec->training_share = 0.5;
    if (!spec->expectations || !refuse_skipped_work(spec->scenario, error))
        return false;
    if (spec->scenario->fill_to > 0)
        return INPUT_FAIL(error, value_get(tree, "fill")->at,
                          "a fill offers more pods as nodes are added, so nothing can be planned "
                          "from it; remove it");
    if (!value_get_boolean(plan, "quotas", &spec->seeks_quotas, error) ||
        !value_get_boolean(plan, "scheduler_config", &spec->seeks_scores, error))
        return false;
    if (spec->seeks_scores)
        return read_scoring_plan(spec, plan, error);
    if (spec->seeks_quotas)
        return read_quota_plan(spec, plan, error);
    if (!right_size_is_wanted(value_get(plan, "right_size"), &spec->seeks_sizes, error))
        return false;
    if (spec->seeks_sizes)
        return read_sizing_plan(spec, plan, error);
    if (layout && value_get(plan, "vary"))
        return INPUT_FAIL(
            error, layout->at,
            "a plan has either vary or layout; find the layout first, and then the count");
    if (layout)
        return value_expect_keys(plan, KEYS("layout", "train", "quotas", "scheduler_config"),
                                 error) &&
               value_expect(layout, VALUE_TEXT, error) &&
               value_get_real(plan, "train", 0.01, 1, &spec->training_share, error) &&
               read_groups(spec, layout, error);
    if (value_get(plan, "train"))
        return INPUT_FAIL(error, value_get(plan, "train")->at,
                          "train is for a plan of a layout or of quotas, or of a scheduler_config; "
                          "add one of those keys, or remove it");
    return value_expect_keys(plan,
                             KEYS("vary", "min", "max", "growth", "spare", "layout", "train",
                                  "quotas", "right_size", "scheduler_config"),
                             error) &&
           require_target(spec, plan ? plan->at : tree->at, error) &&
           read_groups(spec, value_get(plan, "vary"), error) && read_bounds(spec, plan, error) &&
           read_growths_and_spares(spec, plan, error) &&
           choose_ranking(spec, plan ? plan->at : tree->at, error);
}

const struct run_set *plan_spec_replay_today(const struct plan_spec *spec)
{
    g_autoptr(GError) refusal = NULL;

    return arena_own(spec->arena,
                     run_set_replay(&(struct run_spec){.scenario = spec->scenario,
                                                       .seeds = spec->seeds,
                                                       .policy = scenario_reference(spec->scenario),
                                                       .workers = spec->workers},
                                    &refusal),
                     run_set_destroy);
}

unsigned plan_spec_cheap_trials(const struct plan_spec *spec, size_t pods)
{
    return (unsigned)(PODS_PER_SECOND / (double)((pods + SET_UP_IN_PODS) * spec->seeds.count));
}
