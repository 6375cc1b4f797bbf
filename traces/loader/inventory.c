#define _GNU_SOURCE /* NOLINT: for strverscmp() */
#include "traces/loader/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "traces/input/nearest.h"

/* From a node's name to its index plus one. */
DEFINE_LOADER_OBJECT(GHashTable, node_index, arena_table(arena, NULL))

struct mig_node_spec *inventory_node(const struct loader *loader, guint index)
{
    return &g_array_index(loader->nodes, struct mig_node_spec, index);
}

bool inventory_add(struct loader *loader, const struct mig_node_spec *node, struct location at,
                   GError **error)
{
    loader->gpu_count += node->gpu_count;
    if (loader->nodes->len == MAX_NODES || loader->gpu_count > MAX_GPUS)
        return INPUT_FAIL(error, at, "the cluster passes the limit of %s or %s",
                          COUNTED(MAX_NODES, "node"), COUNTED(MAX_GPUS, "GPU"));
    if (!g_hash_table_insert(node_index_of(loader), (gpointer)node->name,
                             GUINT_TO_POINTER(loader->nodes->len + 1)))
        return INPUT_FAIL(error, at, "there is already a node \"%s\"; give each its own name",
                          SHOWN(node->name));
    g_array_append_vals(loader->nodes, node, 1);
    return true;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const struct mig_node_spec *)a)->name,
                      ((const struct mig_node_spec *)b)->name);
}

void inventory_sort(struct loader *loader, guint first)
{
    if (first < loader->nodes->len)
        qsort(inventory_node(loader, first), loader->nodes->len - first,
              sizeof(struct mig_node_spec), by_name);
    for (guint i = first; i < loader->nodes->len; i++)
        g_hash_table_insert(node_index_of(loader), (gpointer)inventory_node(loader, i)->name,
                            GUINT_TO_POINTER(i + 1));
}

uint32_t inventory_find(const struct loader *loader, const char *name)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(node_index_of(loader), name));

    return number ? number - 1 : MIG_NO_NODE;
}

bool inventory_group_could_have(const struct loader *loader, const char *name)
{
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (group->pattern && g_str_has_prefix(name, group->name) &&
            name[strlen(group->name)] == '-')
            return true;
    }
    return false;
}

const struct node_group *inventory_group(const struct loader *loader, struct field name,
                                         GError **error)
{
    struct nearest nearest = {.typed = name.text};

    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (*name.text && g_str_equal(group->name, name.text))
            return group;
        nearest_offer(&nearest, group->name);
    }
    input_set_error(
        error, name.at,
        "the cluster has no node group \"%s\".%s Expected the name of an entry under cluster",
        SHOWN(name.text), nearest_hint(&nearest).text);
    return NULL;
}

bool inventory_has_autoscaling(const struct loader *loader)
{
    for (guint i = 0; i < loader->groups->len; i++)
        if (g_array_index(loader->groups, struct node_group, i).autoscale)
            return true;
    return false;
}

bool inventory_is_autoscaled(const struct loader *loader, guint node)
{
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (group->autoscale && node >= group->first && node < group->first + group->count)
            return true;
    }
    return false;
}

int64_t inventory_joins_ms(const struct loader *loader, guint node)
{
    return node < loader->joins_ms->len ? g_array_index(loader->joins_ms, int64_t, node) : 0;
}

double inventory_speed(const struct loader *loader, guint node)
{
    return loader->speeds && node < loader->speeds->len
               ? g_array_index(loader->speeds, double, node)
               : 0;
}
