#include "sim/scenario/event_targets.h"

#include "migpolicy/cluster.h"
#include "traces/input/nearest.h"
#include "traces/nodes/inventory.h"
#include "traces/nodes/labels.h"

struct targets {
    const struct loader *loader;
    struct event *event;
    struct mig_request_spec labels;
    bool *listed;
};

static void add_range(struct targets *targets, guint first, guint count)
{
    for (guint node = first; node < first + count; node++) {
        struct mig_node_spec plain = *inventory_node(targets->loader, node);

        plain.taint_count = 0;
        plain.cordoned = false;
        if (targets->listed[node] || mig_check_constraints(&targets->labels, &plain) != MIG_FITS)
            continue;
        targets->listed[node] = true;
        targets->event->nodes[targets->event->node_count++] = node;
    }
}

static bool refuse_name(const struct loader *loader, const struct value *name, GError **error)
{
    struct nearest nearest = {.typed = name->text};

    for (guint i = 0; i < loader->nodes->len; i++)
        nearest_offer(&nearest, inventory_node(loader, i)->name);
    return INPUT_FAIL(
        error, name->at,
        "the event names the node \"%s\", which is not in the cluster.%s Expected a node "
        "(they run from %s to %s), a node group, or all",
        SHOWN(name->text), nearest_hint(&nearest).text, SHOWN(inventory_node(loader, 0)->name),
        SHOWN(inventory_node(loader, loader->nodes->len - 1)->name));
}

static bool add_named(struct targets *targets, const struct value *name, GError **error)
{
    const struct loader *loader = targets->loader;
    uint32_t node = inventory_find(loader, name->text);
    bool found = node != MIG_NO_NODE;

    if (!value_expect(name, VALUE_TEXT, error))
        return false;
    if (found)
        add_range(targets, node, 1);
    for (guint i = 0; node == MIG_NO_NODE && i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (*group->name && g_str_equal(group->name, name->text)) {
            add_range(targets, group->first, group->count);
            found = true;
        }
    }
    if (!found && g_ascii_strcasecmp(name->text, "all") != 0)
        return refuse_name(loader, name, error);
    if (!found)
        add_range(targets, 0, loader->nodes->len);
    return true;
}

bool event_targets_read(struct loader *loader, const struct value *entry, struct event *event,
                        GError **error)
{
    const struct value *names = value_get(entry, "nodes");
    const struct value *labels = value_get(entry, "labels");
    g_autofree bool *listed = g_new0(bool, loader->nodes->len);
    g_autofree uint32_t *nodes = g_new(uint32_t, loader->nodes->len);
    struct targets targets = {.loader = loader, .event = event, .listed = listed};

    if (!names && !labels)
        return INPUT_FAIL(
            error, entry->at,
            "%s needs \"nodes\" (names of nodes or node groups, or all) or \"labels\"",
            action_names[event->action]);
    if (!labels_read(loader->arena, labels, &targets.labels.selector,
                     &targets.labels.selector_count, error))
        return false;
    event->nodes = nodes;
    if (!names)
        add_range(&targets, 0, loader->nodes->len);
    FOR_EACH_ITEM(name, names)
        if (!add_named(&targets, name, error))
            return false;
    event->nodes = arena_copy(loader->arena, nodes, event->node_count * sizeof *nodes);
    return event->node_count ||
           INPUT_FAIL(error, labels ? labels->at : names->at, "the event reaches no node: %s",
                      labels ? "none has all these labels" : "expected at least one");
}

bool event_targets_add(struct loader *loader, const struct value *entry, struct event *event,
                       GError **error)
{
    const struct value *like = value_get(entry, "like");
    const struct node_group *group = inventory_group(loader, value_field(like), error);
    guint first = loader->nodes->len;
    int64_t count = 1;

    if (!group || !value_get_integer(entry, "count", 0, MAX_NODES, &count, error))
        return false;
    if (!group->pattern)
        return FIELD_FAIL(value_field(like), error,
                          "a node group that the scenario describes, and not a file");
    if (value_get(entry, "nodes") || value_get(entry, "labels"))
        return INPUT_FAIL(error, entry->at,
                          "add-nodes takes \"like\", or else nodes and labels, but not both");
    event->nodes = ARENA_NEW(loader->arena, uint32_t, (size_t)count);
    for (; event->node_count < (size_t)count; event->node_count++)
        event->nodes[event->node_count] = first + (uint32_t)event->node_count;
    return inventory_grow(loader, *group, (guint)count, entry->at, error);
}
