#include "traces/cluster/prices.h"

#include "traces/input/nearest.h"
#include "traces/kube/nodes/cloud_gpus.h"

/* With a `price` for the rest, a mistyped instance type would silently get that one. */
static void warn_of_unused_types(struct loader *loader, const struct value *prices,
                                 GHashTable *types)
{
    g_autofree const char **present = (const char **)g_hash_table_get_keys_as_array(types, NULL);

    FOR_EACH_CHILD(price, prices) {
        if (!g_hash_table_contains(types, price->name)) {
            input_warn(loader->warnings, price->at,
                       "no node of the file has the instance type \"%s\".%s", SHOWN(price->name),
                       *present ? nearest_of(price->name, present).text : "");
            return;
        }
    }
}

static bool read_by_type(struct loader *loader, const struct value *prices,
                         struct node_group *group, GError **error)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) types = g_hash_table_new(g_str_hash, g_str_equal);
    double *by_node = ARENA_NEW(loader->arena, double, group->count);
    bool uses_default = false;

    if (!value_expect(prices, VALUE_MAP, error))
        return false;
    FOR_EACH_CHILD(entry, prices) {
        double *price = ARENA_NEW(loader->arena, double, 1);

        if (!field_real(value_field(entry), 0, MAX_PRICE, price, error))
            return false;
        g_hash_table_insert(listed, (gpointer)entry->name, price);
    }
    for (guint at = 0; at < group->count; at++) {
        const char *type = instance_type_of(inventory_node(loader, group->first + at));
        const double *price = type ? g_hash_table_lookup(listed, type) : NULL;

        by_node[at] = price ? *price : group->price;
        uses_default |= !price && group->price != NO_PRICE;
        if (type)
            g_hash_table_add(types, (gpointer)type);
    }
    if (uses_default)
        warn_of_unused_types(loader, prices, types);
    group->prices = by_node;
    return true;
}

/* A file lists every node of a cluster, and those without GPUs are easily forgotten. */
static void warn_of_unlike_nodes(struct loader *loader, const struct value *price,
                                 const struct node_group *group)
{
    for (guint at = 1; at < group->count; at++) {
        const struct mig_node_spec *first = inventory_node(loader, group->first);
        const struct mig_node_spec *other = inventory_node(loader, group->first + at);

        if (other->gpu_count == first->gpu_count &&
            (!other->gpu_count || other->model == first->model))
            continue;
        input_warn(loader->warnings, price->at,
                   "each node of the file has this price, although %s and %s have different GPUs; "
                   "give \"prices\" by instance type",
                   SHOWN(first->name), SHOWN(other->name));
        return;
    }
}

bool prices_read(struct loader *loader, const struct value *entry, struct node_group *group,
                 GError **error)
{
    const struct value *prices = value_get(entry, "prices");

    group->price = NO_PRICE;
    if (!value_get_real(entry, "price", 0, MAX_PRICE, &group->price, error))
        return false;
    if (!prices && group->price > 0 && value_get(entry, "file"))
        warn_of_unlike_nodes(loader, value_get(entry, "price"), group);
    return value_get_boolean(entry, "spot", &group->is_spot, error) &&
           (!prices || read_by_type(loader, prices, group, error));
}

static struct phrase explain_lack(const struct loader *loader, const struct node_group *group,
                                  guint at)
{
    if (!group->prices)
        return phrase_printf("the group \"%s\" has no price; give it one, or \"price: 0\" if it "
                             "costs nothing",
                             SHOWN(node_group_title(group)));

    const struct mig_node_spec *node = inventory_node(loader, group->first + at);
    const char *type = instance_type_of(node);

    return phrase_printf("the node %s has no price; %sgive a \"price\" for the rest",
                         SHOWN(node->name),
                         type ? FORMATTED("add %s to \"prices\", or ", SHOWN(type))
                              : "it names no instance type, so ");
}

static guint first_without_price(const struct node_group *group)
{
    guint at = 0;

    while (at < group->count && node_group_price(group, at) != NO_PRICE)
        at++;
    return at;
}

struct phrase group_lacks_price(const struct loader *loader, const struct node_group *group)
{
    guint at = first_without_price(group);

    return at < group->count || (group->pattern && group->price == NO_PRICE)
               ? explain_lack(loader, group, at)
               : (struct phrase){""};
}

struct phrase cluster_lacks_price(const struct loader *loader)
{
    guint next = 0;

    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (first_without_price(group) < group->count)
            return group_lacks_price(loader, group);
        next += group->first == next ? group->count : 0;
    }
    return next < loader->nodes->len
               ? phrase_printf("the node %s has no price, since only ResourceSlices describe it; "
                               "add its Node to the file",
                               SHOWN(inventory_node(loader, next)->name))
               : (struct phrase){""};
}

void prices_warn(const struct loader *loader)
{
    bool has_any = false;

    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        has_any |= group->prices || group->price != NO_PRICE;
    }
    if (has_any && *cluster_lacks_price(loader).text)
        input_warn(loader->warnings, (struct location){0},
                   "the cluster's cost is unknown, since %s", cluster_lacks_price(loader).text);
}
