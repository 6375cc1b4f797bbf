#include "sim/figures/bill.h"

#include "migpolicy/health.h"
#include "traces/loader/inventory.h"

#define MS_PER_HOUR 3600000.0
#define ROUNDING 1e-12

/* A sum of rates, integrated over the window. */
struct meter {
    double rate;
    double rate_ms;
    int64_t since_ms;
    int64_t terms; /* Without any, the rate is exactly 0 whatever rounding left of it. */
};

/* The entries of `cluster` that have one name. */
struct billed_group {
    const char *name;
    struct meter nodes;
    struct meter paid;
    struct meter held;
    bool lacks_price;
};

struct billed_node {
    struct billed_group *group;
    double price;
    double units;         /* Of its GPUs. */
    double per_cpu_milli; /* These two share out the price of a node without GPUs. */
    double per_byte;
    bool is_spot;
    bool is_paid;
};

struct bill {
    const struct compiled *compiled;
    const int64_t *window_ms;
    struct billed_node *nodes;
    GPtrArray *groups;
    struct billed_group *ungrouped; /* Nodes that only ResourceSlices describe. */
    struct meter *categories;       /* NULL if no node has a price. */
};

static inline void meter_advance(struct meter *meter, const int64_t *window_ms, int64_t now_ms)
{
    int64_t to_ms = MAX(MIN(now_ms, window_ms[1]), window_ms[0]);

    meter->rate_ms += meter->rate * (double)(to_ms - meter->since_ms);
    meter->since_ms = to_ms;
}

/* `sign` is 1 to add a rate, and -1 to take it away. */
static inline void meter_change(struct meter *meter, const struct bill *bill, int64_t now_ms,
                                int sign, double rate)
{
    meter_advance(meter, bill->window_ms, now_ms);
    meter->terms += sign;
    meter->rate = meter->terms ? meter->rate + sign * rate : 0;
}

static double meter_hours(struct meter *meter, const struct bill *bill)
{
    meter_advance(meter, bill->window_ms, bill->window_ms[1]);
    return fmax(meter->rate_ms, 0) / MS_PER_HOUR;
}

static void note_node(void *state, const struct engine *engine, uint32_t index)
{
    struct bill *bill = state;
    struct billed_node *node = &bill->nodes[index];
    enum mig_service service = mig_node_service(engine->cluster, index);
    bool is_paid = service == MIG_ABSENT ? engine->nodes[index].is_on_its_way
                                         : !(node->is_spot && service == MIG_DOWN);

    if (is_paid == node->is_paid)
        return;
    node->is_paid = is_paid;
    meter_change(&node->group->nodes, bill, engine->now_ms, is_paid ? 1 : -1, 1);
    meter_change(&node->group->paid, bill, engine->now_ms, is_paid ? 1 : -1, node->price);
}

static inline void charge(struct bill *bill, const struct engine *engine,
                          const struct pod_record *pod, int sign)
{
    const struct billed_node *node = &bill->nodes[pod->held.node];
    const struct compiled_shape *shape = shape_of(engine, pod);
    double rate = node->units > 0 ? node->price * ((double)pod->held_units / node->units)
                                  : node->per_cpu_milli * (double)shape->pod.cpu_milli +
                                        node->per_byte * (double)shape->pod.memory_bytes;

    meter_change(&bill->categories[shape->category->number], bill, engine->now_ms, sign, rate);
    meter_change(&node->group->held, bill, engine->now_ms, sign, rate);
}

static void note_bound(void *bill, const struct engine *engine, const struct pod_record *pod)
{
    charge(bill, engine, pod, 1);
}

static void note_released(void *bill, const struct engine *engine, const struct pod_record *pod)
{
    charge(bill, engine, pod, -1);
}

static bool is_limited(int64_t amount)
{
    return amount > 0 && amount != MIG_NO_LIMIT;
}

static void set_price(struct billed_node *node, const struct mig_node_spec *spec, double price)
{
    int limits = is_limited(spec->cpu_milli) + is_limited(spec->memory_bytes);

    node->group->lacks_price |= price == NO_PRICE;
    node->price = fmax(price, 0);
    node->units = (double)spec->gpu_count * MIG_GPU_UNITS;
    if (is_limited(spec->cpu_milli))
        node->per_cpu_milli = node->price / limits / (double)spec->cpu_milli;
    if (is_limited(spec->memory_bytes))
        node->per_byte = node->price / limits / (double)spec->memory_bytes;
}

/* Returns whether any node has a price. */
static bool list_nodes(struct bill *bill, const struct loader *loader)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    bool has_price = false;

    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *entry = &g_array_index(loader->groups, struct node_group, i);
        const char *name = g_intern_string(node_group_title(entry));
        struct billed_group *group = g_hash_table_lookup(named, name);

        if (!group) {
            group = ARENA_MAKE(bill->compiled->arena, struct billed_group, .name = name);
            g_hash_table_insert(named, (gpointer)name, group);
            g_ptr_array_add(bill->groups, group);
        }
        for (guint at = 0; at < entry->count; at++) {
            struct billed_node *node = &bill->nodes[entry->first + at];

            *node = (struct billed_node){.group = group, .is_spot = entry->is_spot};
            set_price(node, inventory_node(loader, entry->first + at), node_group_price(entry, at));
            has_price |= node_group_price(entry, at) != NO_PRICE;
        }
    }
    return has_price;
}

struct bill *bill_watch(struct engine *engine, const int64_t *window_ms)
{
    struct arena *arena = engine->compiled->arena;
    struct bill *bill =
        ARENA_MAKE(arena, struct bill, engine->compiled, window_ms,
                   ARENA_NEW(arena, struct billed_node, mig_node_count(engine->cluster)),
                   arena_own(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref),
                   .ungrouped = ARENA_NEW(arena, struct billed_group, 1));

    if (list_nodes(bill, engine->scenario->loader)) {
        bill->categories = ARENA_NEW(arena, struct meter, engine->compiled->categories->len);
        engine_watch(
            engine,
            &(struct observer){.on = {[STEP_BOUND] = note_bound, [STEP_RELEASED] = note_released}},
            bill);
    }
    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++) {
        if (!bill->nodes[node].group) {
            bill->nodes[node].group = bill->ungrouped;
            bill->ungrouped->lacks_price = true;
        }
        note_node(bill, engine, node);
    }
    engine_watch(engine, &(struct observer){.on_node = note_node}, bill);
    return bill;
}

/* An empty window has the rate of the final state, as the GPU figures have. */
static struct cost_figures cost_of(struct billed_group *group, const struct bill *bill)
{
    double window_ms = (double)(bill->window_ms[1] - bill->window_ms[0]);
    struct cost_figures cost = {.group = group->name,
                                .total = meter_hours(&group->paid, bill),
                                .node_hours = meter_hours(&group->nodes, bill)};
    double idle = cost.total - meter_hours(&group->held, bill);

    cost.per_month =
        HOURS_PER_MONTH * (window_ms > 0 ? group->paid.rate_ms / window_ms : group->paid.rate);
    cost.idle = idle > ROUNDING * cost.total ? idle : 0;
    if (group->lacks_price || !bill->categories)
        cost.total = cost.per_month = cost.idle = NAN;
    return cost;
}

/* A team may have no other figures, if its pods came during the warm-up and hold no GPU. */
static void charge_teams(struct bill *bill, struct run_result *result)
{
    for (guint i = 0; i < bill->compiled->categories->len; i++) {
        const char *name = ((const struct category *)bill->compiled->categories->pdata[i])->team;
        struct pod_figures *team = (struct pod_figures *)run_pods_by(result, BY_TEAM, name);
        double cost = meter_hours(&bill->categories[i], bill);

        if (team) {
            team->cost += cost;
        } else if (cost > 0) {
            g_array_append_vals(result->by[BY_TEAM],
                                &(struct pod_figures){.key = name, .cost = cost}, 1);
            breakdown_sort(BY_TEAM, result->by[BY_TEAM]);
        }
    }
}

static void add_up_groups(struct bill *bill, struct run_result *result)
{
    result->cost = cost_of(bill->ungrouped, bill);
    result->cost_by_group = g_array_new(false, false, sizeof(struct cost_figures));
    for (guint i = 0; i < bill->groups->len; i++) {
        struct cost_figures cost = cost_of(bill->groups->pdata[i], bill);

        result->cost.total += cost.total;
        result->cost.node_hours += cost.node_hours;
        result->cost.per_month += cost.per_month;
        result->cost.idle += cost.idle;
        g_array_append_val(result->cost_by_group, cost);
    }
}

void bill_conclude(struct bill *bill, struct run_result *result)
{
    result->cost = UNKNOWN_COST;
    if (bill)
        add_up_groups(bill, result);
    for (guint i = 0; i < result->by[BY_TEAM]->len; i++)
        g_array_index(result->by[BY_TEAM], struct pod_figures, i).cost =
            isnan(result->cost.total) ? NAN : 0;
    if (bill && !isnan(result->cost.total))
        charge_teams(bill, result);
}
