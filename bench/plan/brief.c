#include "bench/plan/brief.h"

#include "bench/gate/unserved.h"
#include "traces/pods/growth.h"

#define PODS_PER_SECOND 1e6
#define SET_UP_IN_PODS 1500

static bool add_group(struct brief *brief, const struct node_group *group, struct location at,
                      GError **error)
{
    const struct loader *loader = brief->scenario->loader;
    const struct value *entry = value_first(value_get(brief->scenario->tree, "cluster"));
    size_t position = (size_t)(group - (const struct node_group *)(void *)loader->groups->data);

    for (size_t i = 0; i < position; i++)
        entry = entry->next;
    for (unsigned i = 0; i < brief->group_count; i++)
        if (brief->groups[i].group == group)
            return INPUT_FAIL(error, at, "the group %s is named twice; keep one",
                              SHOWN(group->name));
    if (brief->group_count == MOST_VARIED)
        return INPUT_FAIL(error, at, "a plan varies at most %d groups", MOST_VARIED);
    if (!group->pattern && !brief->seeks_layout)
        return INPUT_FAIL(error, at,
                          "the nodes of a file have no count to vary; describe those to add as a "
                          "group of their own, with \"count: 0\"");
    brief->groups[brief->group_count++] = (struct varied_group){
        .group = group,
        .path = value_get(entry, "name") ? arena_printf(loader->arena, "cluster.%s", group->name)
                                         : arena_printf(loader->arena, "cluster.%zu", position),
        .most = MIN(MAX_NODES, MAX_GPUS / MAX(group->pattern ? group->pattern->gpu_count : 1, 1))};
    return expectations_need_no_price(brief->expectations, group, error);
}

static bool read_groups(struct brief *brief, const struct value *names, GError **error)
{
    const struct loader *loader = brief->scenario->loader;
    const struct value *cluster = value_get(brief->scenario->tree, "cluster");

    if (!names && cluster->count == 1)
        return add_group(brief, &g_array_index(loader->groups, struct node_group, 0), cluster->at,
                         error);
    FOR_EACH_ITEM(name, names) {
        const struct node_group *group = inventory_group(loader, value_field(name), error);

        if (!group || !add_group(brief, group, name->at, error))
            return false;
    }
    for (unsigned i = 0; names && brief->group_count > 1 && i < brief->group_count; i++)
        if (brief->groups[i].group->price <= 0)
            return INPUT_FAIL(error, names->at,
                              "the group %s has no price, so no mix is the cheapest; give it one "
                              "above 0, per node-hour",
                              SHOWN(brief->groups[i].group->name));
    return brief->group_count ||
           INPUT_FAIL(error, names ? names->at : cluster->at,
                      "say which node group to size, as in \"plan: {vary: h100}\"");
}

/* One number for every group, or a map from their names. */
static bool read_bounds(struct brief *brief, const struct value *plan, GError **error)
{
    const char *names[MOST_VARIED + 1] = {0};
    const struct value *bounds[] = {value_get(plan, "min"), value_get(plan, "max")};

    for (unsigned i = 0; i < brief->group_count; i++)
        names[i] = brief->groups[i].group->name;
    for (size_t side = 0; side < 2; side++) {
        bool is_map = bounds[side] && bounds[side]->kind == VALUE_MAP;

        if (is_map && !value_expect_keys(bounds[side], names, error))
            return false;
        for (struct varied_group *own = brief->groups; own < brief->groups + brief->group_count;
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

static bool read_futures(struct brief *brief, const struct value *plan, GError **error)
{
    const struct value *growths = value_get(plan, "growth");
    const struct value *spares = value_get(plan, "spare");
    double factor = 1;
    int64_t spare = 0;

    FOR_EACH_ITEM(growth, growths) {
        if (!field_real(value_field(growth), LEAST_GROWTH, MOST_GROWTH, &factor, error))
            return false;
        g_array_append_val(brief->growths, factor);
    }
    FOR_EACH_ITEM(nodes, spares) {
        if (!field_integer(value_field(nodes), 0, brief->group_count > 1 ? 8 : MOST_SPARE, &spare,
                           error))
            return false;
        g_array_append_val(brief->spares, spare);
    }
    if (!brief->spares->len)
        g_array_append_val(brief->spares, spare);
    return true;
}

bool brief_read(struct brief *brief, GError **error)
{
    const struct value *tree = brief->scenario->tree;
    const struct value *plan = value_get(tree, "plan");
    const struct value *layout = value_get(plan, "layout");

    brief->variants = variants_create(brief->scenario);
    brief->growths = g_array_new(false, false, sizeof(double));
    brief->spares = g_array_new(false, false, sizeof(int64_t));
    brief->expectations = expectations_read(brief->scenario, error);
    brief->seeks_layout = layout != NULL;
    brief->training_share = 0.5;
    if (!brief->expectations || !refuse_skipped_work(brief->scenario, error))
        return false;
    if (brief->scenario->fill_to > 0)
        return INPUT_FAIL(error, value_get(tree, "fill")->at,
                          "a fill offers more pods as nodes are added, so nothing can be planned "
                          "from it; remove it");
    if (layout && value_get(plan, "vary"))
        return INPUT_FAIL(
            error, layout->at,
            "a plan has either vary or layout; find the layout first, and then the count");
    if (layout)
        return value_expect_keys(plan, KEYS("layout", "train"), error) &&
               value_expect(layout, VALUE_TEXT, error) &&
               value_get_real(plan, "train", 0.01, 1, &brief->training_share, error) &&
               read_groups(brief, layout, error);
    if (value_get(plan, "train"))
        return INPUT_FAIL(error, value_get(plan, "train")->at,
                          "train is for a plan of a layout; add \"layout: GROUP\", or remove it");
    return value_expect_keys(plan, KEYS("vary", "min", "max", "growth", "spare", "layout", "train"),
                             error) &&
           (brief->expectations->len || INPUT_FAIL(error, plan ? plan->at : tree->at,
                                                   "a plan needs a target; add one such as "
                                                   "\"expect: ['pending_seconds.p95 <= 5m']\"")) &&
           read_groups(brief, value_get(plan, "vary"), error) && read_bounds(brief, plan, error) &&
           read_futures(brief, plan, error);
}

void brief_clear(struct brief *brief)
{
    variants_destroy(brief->variants);
    g_clear_pointer(&brief->expectations, g_array_unref);
    g_clear_pointer(&brief->growths, g_array_unref);
    g_clear_pointer(&brief->spares, g_array_unref);
}

unsigned brief_cheap_trials(const struct brief *brief, size_t pods)
{
    return (unsigned)(PODS_PER_SECOND / (double)((pods + SET_UP_IN_PODS) * brief->seeds.count));
}
