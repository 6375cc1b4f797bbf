#include "bench/plan/splits.h"

#include <math.h>

#include "sim/compiled/compile.h"
#include "sim/figures/gpu_weight.h"
#include "traces/loader/inventory.h"

#define MOST_UNITS_IN_GPU                                                                          \
    64 /* A resource with more is a measure, such as memory, and no device.                        \
        */
#define MOST_STEPS_IN_GPU 8

int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* A device moves singly. A measure moves by whole GPUs, or by the parts that today's split has. */
static void choose_step(struct pool *pool, struct slot *slots)
{
    int64_t in_gpu = llround(1 / pool->weight);
    int64_t divisor = in_gpu;

    for (guint i = pool->first; i < pool->end; i++)
        divisor = common_divisor(divisor, slots[i].today);
    pool->step = in_gpu <= MOST_UNITS_IN_GPU             ? 1
                 : divisor >= in_gpu / MOST_STEPS_IN_GPU ? divisor
                                                         : in_gpu;
    for (guint i = pool->first; i < pool->end; i++) {
        slots[i].pool = pool;
        slots[i].least = -MIN(slots[i].today / pool->step, G_MAXINT32);
    }
}

static struct pool pair_of(const struct quotas *quotas, const struct slot *slot)
{
    const struct resource_group *group = &quota_node_at(quotas, slot->queue)->groups[slot->group];

    return (struct pool){.flavor = group->flavors[slot->place / group->resource_count],
                         .resource = group->resources[slot->place % group->resource_count]};
}

static int by_pair(const void *a, const void *b, void *quotas)
{
    struct pool first = pair_of(quotas, a);
    struct pool second = pair_of(quotas, b);

    return first.flavor != second.flavor ? THREE_WAY(first.flavor, second.flavor)
                                         : THREE_WAY(first.resource, second.resource);
}

/* Of every resource, by pair. A queue that is stopped keeps what it has, and so does a cohort. */
static GArray *list_slots(const struct quotas *quotas)
{
    GArray *slots = g_array_new(false, false, sizeof(struct slot));

    for (uint32_t queue = 0; queue < quotas->nodes->len; queue++) {
        const struct quota_node *node = quota_node_at(quotas, queue);

        for (uint32_t i = 0; !node->is_cohort && !node->inactive && i < node->group_count; i++)
            for (uint32_t at = 0;
                 at < node->groups[i].flavor_count * node->groups[i].resource_count; at++)
                g_array_append_vals(slots,
                                    &(struct slot){.queue = queue,
                                                   .group = i,
                                                   .place = at,
                                                   .today = node->groups[i].quotas[at].nominal},
                                    1);
    }
    g_array_sort_with_data(slots, by_pair, (gpointer)quotas);
    return slots;
}

static void form_pools(struct splits *splits, struct compiled *compiled, struct arena *arena)
{
    const struct loader *loader = splits->scenario->loader;
    const struct quotas *quotas = loader->quotas;
    g_autoptr(GArray) listed = list_slots(quotas);
    const struct slot *all = (const void *)listed->data;

    splits->pools = ARENA_NEW(arena, struct pool, listed->len);
    splits->slots = ARENA_NEW(arena, struct slot, listed->len);
    for (guint first = 0, end = 0; first < listed->len; first = end) {
        struct pool pool = pair_of(quotas, &all[first]);

        while (end < listed->len && !by_pair(&all[first], &all[end], (gpointer)quotas))
            end++;
        pool.weight = gpu_weight(loader, compiled, flavor_at(quotas, pool.flavor),
                                 quotas->resources->pdata[pool.resource]);
        if (pool.weight <= 0)
            continue;
        pool.first = splits->slot_count;
        for (guint i = first; i < end; i++)
            splits->slots[splits->slot_count++] = all[i];
        pool.end = splits->slot_count;
        splits->pools[splits->pool_count] = pool;
        choose_step(&splits->pools[splits->pool_count++], splits->slots);
    }
}

static void link_team(struct splits *splits, const char *team, uint32_t queue, struct arena *arena)
{
    GArray *queues = g_hash_table_lookup(splits->queues_of_team, team);

    if (!queues)
        g_hash_table_insert(splits->queues_of_team, (gpointer)team,
                            queues = arena_array(arena, sizeof(uint32_t)));
    for (guint i = 0; i < queues->len; i++)
        if (g_array_index(queues, uint32_t, i) == queue)
            return;
    g_array_append_val(queues, queue);
}

static void link_pods(struct splits *splits, struct arena *arena)
{
    const struct loader *loader = splits->scenario->loader;
    size_t resources = loader->quotas->resources->len;
    g_autofree bool *is_asked = g_new0(bool, resources * loader->quotas->nodes->len);

    splits->queues_of_team = arena_own_table(arena, g_hash_table_new(NULL, NULL));
    for (uint32_t i = 0; i < loader->quotas->shapes->len; i++) {
        const struct shape_quota *shape = quota_of_shape(loader->quotas, i);

        if (!shape->is_managed || shape->queue == NO_QUOTA_NODE)
            continue;
        link_team(splits, g_intern_string(shape_team(shapes_get(loader->shapes, i))), shape->queue,
                  arena);
        for (uint32_t at = 0; at < shape->request_count; at++)
            is_asked[shape->queue * resources + shape->requests[at].index] = true;
    }
    for (struct slot *slot = splits->slots; slot < splits->slots + splits->slot_count; slot++)
        slot->is_asked = is_asked[slot->queue * resources + slot->pool->resource];
}

/* In each group, the first node in service of each model and size. */
static void find_node_kinds(struct splits *splits)
{
    const struct loader *loader = splits->scenario->loader;

    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);
        guint first_kind = splits->kind_count;

        for (guint at = group->first; at < group->first + group->count; at++) {
            const struct mig_node_spec *node = inventory_node(loader, at);
            bool is_new = node->gpu_count && !node_is_closed(node);

            for (guint kind = first_kind; is_new && kind < splits->kind_count; kind++) {
                const struct mig_node_spec *known =
                    inventory_node(loader, splits->node_kinds[kind]);

                is_new = known->model != node->model || known->gpu_count != node->gpu_count;
            }
            if (is_new && splits->kind_count < MOST_NODE_KINDS)
                splits->node_kinds[splits->kind_count++] = at;
        }
    }
}

struct splits *splits_create(const struct plan_spec *spec, const GArray *pods, GError **error)
{
    struct splits *splits = ARENA_MAKE(spec->arena, struct splits, .scenario = spec->scenario);
    g_autoptr(Compiled) compiled = compiled_create(spec->scenario, pods, error);

    if (!compiled)
        return NULL;
    if (spec->scenario->loader->quotas)
        form_pools(splits, compiled, spec->arena);
    if (!splits->pool_count) {
        input_set_error(error, value_path(spec->scenario->tree, "plan quotas")->at,
                        "no ClusterQueue has a quota of GPUs, so there is nothing to split; give "
                        "today's, as in \"quotas: {research: {gpus: 16}, serving: {gpus: 8}}\" or "
                        "\"quotas: {file: kueue.yaml}\"");
        return NULL;
    }
    link_pods(splits, spec->arena);
    find_node_kinds(splits);
    return splits;
}

size_t split_size(const struct splits *splits)
{
    return sizeof(struct split) + splits->slot_count * sizeof(int64_t);
}

struct split *split_copy(const struct splits *splits, const struct split *split)
{
    return split ? g_memdup2(split, split_size(splits)) : g_malloc0(split_size(splits));
}

int64_t split_nominal(const struct splits *splits, const struct split *split, guint slot)
{
    return splits->slots[slot].today +
           (split ? split->steps[slot] * splits->slots[slot].pool->step : 0);
}

double split_gpus(const struct splits *splits, const struct split *split, guint slot)
{
    double gpus = (double)split_nominal(splits, split, slot) * splits->slots[slot].pool->weight;

    return round(gpus * 1e6) / 1e6;
}

double split_gain(const struct splits *splits, const struct split *split)
{
    double gpus = 0;

    for (guint i = 0; i < splits->slot_count; i++)
        gpus += pool_gpus(splits->slots[i].pool, MAX(split->steps[i], 0));
    return round(gpus * 1e6) / 1e6;
}

static GArray *copy_of(const GArray *array, struct arena *arena)
{
    return arena_own(arena, g_array_copy((GArray *)array), (GDestroyNotify)g_array_unref);
}

static void set_nominal(struct quotas *quotas, const struct slot *slot, int64_t nominal,
                        struct arena *arena)
{
    struct quota_node *node = &g_array_index(quotas->nodes, struct quota_node, slot->queue);
    struct resource_group *groups =
        arena_copy(arena, node->groups, node->group_count * sizeof *groups);
    struct resource_group *group = &groups[slot->group];
    struct pair_quota *pairs = arena_copy(
        arena, group->quotas, (size_t)group->flavor_count * group->resource_count * sizeof *pairs);

    pairs[slot->place].nominal = nominal;
    if (pairs[slot->place].lending_limit != NO_LIMIT) /* Kueue refuses one above the nominal. */
        pairs[slot->place].lending_limit = MIN(pairs[slot->place].lending_limit, nominal);
    group->quotas = pairs;
    node->groups = groups;
}

/* The next node gets the group and the price of the original. */
static void extend_group(struct loader *loader, guint original)
{
    for (guint i = 0; i < loader->groups->len; i++) {
        struct node_group group = g_array_index(loader->groups, struct node_group, i);

        if (original < group.first || original >= group.first + group.count)
            continue;
        group.price = node_group_price(&group, original - group.first);
        group.prices = NULL;
        group.autoscale = NULL;
        group.first = loader->nodes->len;
        group.count = 1;
        g_array_append_val(loader->groups, group);
        return;
    }
}

static void add_node(struct loader *loader, guint original, struct arena *arena)
{
    struct mig_node_spec node = *inventory_node(loader, original);
    double speed = inventory_speed(loader, original);
    struct mig_label *labels = ARENA_NEW(arena, struct mig_label, node.label_count);

    node.name = arena_printf(arena, "added node %u", loader->nodes->len);
    for (size_t i = 0; i < node.label_count; i++) {
        labels[i] = node.labels[i];
        if (g_str_equal(labels[i].key, HOSTNAME_LABEL))
            labels[i].value = node.name;
    }
    node.labels = labels;
    loader->gpu_count += node.gpu_count;
    extend_group(loader, original);
    g_array_append_val(loader->speeds, speed);
    g_array_append_val(loader->nodes, node);
}

struct scenario *split_scenario(const struct splits *splits, const struct split *split,
                                struct arena *arena)
{
    struct scenario *scenario = arena_copy(arena, splits->scenario, sizeof *scenario);
    struct loader *loader = arena_copy(arena, scenario->loader, sizeof *loader);
    struct quotas *quotas = arena_copy(arena, loader->quotas, sizeof *quotas);

    scenario->loader = loader;
    loader->quotas = quotas;
    loader->nodes = copy_of(loader->nodes, arena);
    loader->groups = copy_of(loader->groups, arena);
    loader->speeds = copy_of(loader->speeds, arena);
    quotas->nodes = copy_of(quotas->nodes, arena);
    for (guint i = 0; i < splits->slot_count; i++)
        if (split->steps[i])
            set_nominal(quotas, &splits->slots[i], split_nominal(splits, split, i), arena);
    for (guint kind = 0; kind < splits->kind_count; kind++)
        for (int64_t i = 0; i < split->nodes[kind]; i++)
            add_node(loader, splits->node_kinds[kind], arena);
    return scenario;
}
