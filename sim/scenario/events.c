#include "sim/scenario/events.h"

#include <string.h>

#include "migpolicy/cluster.h"
#include "migpolicy/health.h"
#include "traces/cluster/node_groups.h"
#include "traces/gpus/mig_layout.h"
#include "traces/gpus/plugin_config.h"
#include "traces/history/past_nodes.h"
#include "traces/input/nearest.h"
#include "traces/kube/dra/device_sets.h"
#include "traces/loader/inventory.h"
#include "traces/requests/labels.h"

struct targets {
    const struct loader *loader;
    struct event *event;
    struct mig_request_spec labels;
    bool *listed;
    bool fits_empty_group; /* It would reach the nodes of a group that has none yet. */
};

static bool has_labels(const struct targets *targets, struct mig_node_spec node)
{
    node.taint_count = 0;
    node.cordoned = false;
    return mig_check_constraints(&targets->labels, &node) == MIG_FITS;
}

static void add_range(struct targets *targets, guint first, guint count)
{
    for (guint node = first; node < first + count; node++) {
        if (targets->listed[node] || !has_labels(targets, *inventory_node(targets->loader, node)))
            continue;
        targets->listed[node] = true;
        targets->event->nodes[targets->event->node_count++] = node;
    }
}

/* A plan or sweep may take a group down to no nodes, and its events must not stand in the way. */
static void note_if_empty(struct targets *targets, const struct node_group *group)
{
    targets->fits_empty_group |=
        !group->count && group->pattern && has_labels(targets, *group->pattern);
}

static void add_all(struct targets *targets)
{
    const GArray *groups = targets->loader->groups;

    add_range(targets, 0, targets->loader->nodes->len);
    for (guint i = 0; i < groups->len; i++)
        note_if_empty(targets, &g_array_index(groups, struct node_group, i));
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
            note_if_empty(targets, group);
            found = true;
        }
    }
    if (!found && g_ascii_strcasecmp(name->text, "all") != 0)
        return refuse_name(loader, name, error);
    if (!found)
        add_all(targets);
    return true;
}

static bool read_targets(struct loader *loader, const struct value *entry, struct event *event,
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
        add_all(&targets);
    FOR_EACH_ITEM(name, names)
        if (!add_named(&targets, name, error))
            return false;
    event->nodes = arena_copy(loader->arena, nodes, event->node_count * sizeof *nodes);
    return event->node_count || targets.fits_empty_group ||
           INPUT_FAIL(error, labels ? labels->at : names->at, "the event reaches no node: %s",
                      labels ? "none has all these labels" : "expected at least one");
}

static bool add_nodes_like(struct loader *loader, const struct value *entry, struct event *event,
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
    return node_group_grow(loader, *group, (guint)count, entry->at, error);
}

#define ON_NODES "at", "do", "nodes", "labels", "every", "batch"
#define PASSING ON_NODES, "for", "mtbf"

const char *const action_names[] = {"hang-plugin", "stop-plugin", "fail-node",  "fail-gpu",
                                    "cordon",      "drain",       "uncordon",   "recover",
                                    "add-nodes",   "set-mig",     "delete-pod", NULL};

static const char *const *const keys_of[] = {
    [HANG_PLUGIN] = KEYS(PASSING, "only_mig"),
    [STOP_PLUGIN] = KEYS(PASSING),
    [FAIL_NODE] = KEYS(PASSING),
    [FAIL_GPU] = KEYS(PASSING, "gpus", "evict"),
    [CORDON] = KEYS(PASSING),
    [DRAIN] = KEYS(PASSING),
    [UNCORDON] = KEYS(ON_NODES),
    [RECOVER] = KEYS(ON_NODES),
    [ADD_NODES] = KEYS(ON_NODES, "like", "count"),
    [SET_MIG] = KEYS(ON_NODES, "mig", "if_busy"),
    [DELETE_POD] = KEYS("at", "do", "pods"),
};

static const struct mig_node_spec *target_of(const struct loader *loader, const struct event *event,
                                             size_t position)
{
    return inventory_node(loader, event->nodes[position]);
}

static bool read_basics(const struct value *entry, struct event *event, GError **error)
{
    const struct value *action = NULL;
    const struct value *time = NULL;
    const struct value *mtbf = value_get(entry, "mtbf");
    unsigned index = 0;
    unsigned if_busy = BUSY_FAIL;

    *event = (struct event){.at = entry->at, .for_ms = FOR_GOOD, .batch = 1};
    if (!value_expect(entry, VALUE_MAP, error) || !value_require(entry, "do", &action, error) ||
        !field_choice(value_field(action), action_names, &index, error) ||
        !value_expect_keys(entry, keys_of[index], error) ||
        !value_require(entry, mtbf ? "for" : "at", &time, error) ||
        !value_get_time_ms(entry, "at", &event->at_ms, error) ||
        !value_get_time_ms(entry, "for", &event->for_ms, error) ||
        !value_get_time_ms(entry, "every", &event->every_ms, error) ||
        !value_get_time_ms(entry, "mtbf", &event->mtbf_ms, error) ||
        !value_get_integer(entry, "batch", 1, MAX_NODES, &event->batch, error) ||
        !value_get_boolean(entry, "only_mig", &event->only_mig, error) ||
        !value_get_boolean(entry, "evict", &event->evicts, error) ||
        !value_get_choice(entry, "if_busy", KEYS("fail", "wait", "evict"), &if_busy, error))
        return false;
    event->action = index;
    event->if_busy = if_busy;
    event->gpus = value_get(entry, "gpus");
    if (mtbf && !event->mtbf_ms)
        return FIELD_FAIL(value_field(mtbf), error, "a time above 0");
    return value_get(entry, "every") || !value_get(entry, "batch") ||
           INPUT_FAIL(error, entry->at,
                      "batch needs \"every\", the time from one batch to the next");
}

static bool check_gpus(const struct loader *loader, const struct event *event, GError **error)
{
    int64_t fewest = MIG_MAX_GPUS_PER_NODE;
    int64_t index = 0;
    bool any = false;

    for (size_t i = 0; i < event->node_count; i++) {
        unsigned count = target_of(loader, event, i)->gpu_count;

        any |= count > 0;
        fewest = count ? MIN(fewest, count) : fewest;
    }
    if (!any && event->node_count)
        return INPUT_FAIL(error, event->at, "%s reaches no node that has a GPU",
                          action_names[event->action]);
    FOR_EACH_ITEM(gpu, event->gpus)
        if (!field_integer(value_field(gpu), 0, fewest - 1, &index, error))
            return false;
    return true;
}

static bool read_layout(struct loader *loader, const struct value *mig, struct mig_node_spec *node,
                        GError **error)
{
    struct mig_node_spec before = *node;

    if (!mig_layout_read(loader, mig,
                         product_label_read(mig_node_label(node, PRODUCT_LABEL)).product, node,
                         error))
        return false;
    if (node->model != before.model)
        return INPUT_FAIL(
            error, mig->at,
            "set-mig cannot take %s to or from compute instances, or to the profile "
            "names of another driver; drain it, and use add-nodes for a group that has the layout",
            SHOWN(node->name));
    if (!plugin_check(loader, node, mig->at, error))
        return false;
    product_label_renew(loader->arena, &before, node);
    if (node->slices)
        slices_publish_node(loader, node);
    return true;
}

static bool read_layouts(struct loader *loader, const struct value *entry, struct event *event,
                         GError **error)
{
    struct mig_node_spec *layouts =
        ARENA_NEW(loader->arena, struct mig_node_spec, event->node_count);
    const struct value *mig = NULL;

    event->layouts = layouts;
    if (!value_require(entry, "mig", &mig, error))
        return false;
    for (size_t i = 0; i < event->node_count; i++) {
        layouts[i] = *target_of(loader, event, i);
        if (layouts[i].gpu_count && !read_layout(loader, mig, &layouts[i], error))
            return false;
    }
    return true;
}

static bool note_joins(struct loader *loader, const struct event *event, GError **error)
{
    g_array_set_size(loader->joins_ms, loader->nodes->len);
    for (size_t i = 0; i < event->node_count; i++) {
        int64_t *joins_ms = &g_array_index(loader->joins_ms, int64_t, event->nodes[i]);

        if (inventory_is_autoscaled(loader, event->nodes[i]))
            return INPUT_FAIL(
                error, event->at,
                "the node %s comes and goes by \"autoscale\"; to add nodes that stay, "
                "name its group under \"like\"",
                SHOWN(target_of(loader, event, i)->name));
        if (*joins_ms)
            return INPUT_FAIL(error, event->at, "the node %s is added twice; keep one event",
                              SHOWN(target_of(loader, event, i)->name));
        *joins_ms = event_reaches_ms(event, i);
    }
    return true;
}

static bool check_uncordon(const struct loader *loader, const struct event *event, GError **error)
{
    for (size_t i = 0; i < event->node_count; i++)
        if (target_of(loader, event, i)->cordoned)
            return INPUT_FAIL(error, event->at,
                              "%s is unschedulable in its Node object, which no event undoes; "
                              "remove that there, and cordon it with an event at 0",
                              SHOWN(target_of(loader, event, i)->name));
    return true;
}

static bool aim(struct loader *loader, const struct value *entry, struct event *event,
                GError **error)
{
    if (event->action == DELETE_POD)
        return value_require(entry, "pods", &event->pods, error);
    if (value_get(entry, "count") && !value_get(entry, "like"))
        return INPUT_FAIL(error, entry->at, "count needs \"like\", the node group to add to");
    if (!value_get(entry, "like") && !read_targets(loader, entry, event, error))
        return false;
    if (event->node_count && event_reaches_ms(event, event->node_count - 1) > TIME_LIMIT_MS)
        return INPUT_FAIL(error, event->at, "the last batch lies beyond the limit of 1,100 years");
    switch (event->action) {
    case HANG_PLUGIN:
    case STOP_PLUGIN:
    case FAIL_GPU:
        return check_gpus(loader, event, error);
    case SET_MIG:
        return check_gpus(loader, event, error) && read_layouts(loader, entry, event, error);
    case ADD_NODES:
        return note_joins(loader, event, error);
    case UNCORDON:
        return check_uncordon(loader, event, error);
    default:
        return true;
    }
}

/* A mig-parted config may leave GPUs as they are. The layouts are worked out from those of
 * `cluster`, which is right only if no other event has changed what it leaves. */
static bool check_layout_follows(struct loader *loader, const struct value *entry,
                                 const struct event *event, const struct mig_node_spec **earlier,
                                 GError **error)
{
    for (size_t i = 0; event->layouts && i < event->node_count; i++) {
        const struct mig_node_spec *last = earlier[event->nodes[i]];
        struct mig_node_spec after = last ? *last : event->layouts[i];

        earlier[event->nodes[i]] = &event->layouts[i];
        if (last && after.gpu_count && !read_layout(loader, value_get(entry, "mig"), &after, error))
            return false;
        for (unsigned gpu = 0; last && gpu < after.gpu_count; gpu++)
            if (!mig_same_layout(&after, &event->layouts[i], gpu))
                return INPUT_FAIL(error, event->at,
                                  "the config does not reach GPU %u of %s, which another set-mig "
                                  "changes; give it an entry for every GPU",
                                  gpu, SHOWN(after.name));
    }
    return true;
}

static void warn_of_calm_spot_groups(const struct loader *loader, const GArray *events)
{
    g_autofree bool *fails = g_new0(bool, loader->nodes->len);

    for (guint i = 0; i < events->len; i++) {
        const struct event *event = &g_array_index(events, struct event, i);

        for (size_t at = 0; event->action == FAIL_NODE && at < event->node_count; at++)
            fails[event->nodes[at]] = true;
    }
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        if (group->is_spot && group->count && !memchr(fails + group->first, true, group->count))
            input_warn(loader->warnings, (struct location){0},
                       "no event interrupts the spot group \"%s\", so it looks as reliable as any "
                       "other; add one such as {do: fail-node, nodes: NAME, mtbf: 12h, for: 10m}",
                       SHOWN(node_group_title(group)));
    }
}

bool events_read(struct loader *loader, const struct value *list, GArray *events, GError **error)
{
    guint index = 0;

    if (!value_expect(list, VALUE_LIST, error))
        return false;
    /* New nodes first, so that any event may name them. */
    FOR_EACH_CHILD(entry, list) {
        struct event event;

        if (!read_basics(entry, &event, error) ||
            (value_get(entry, "like") && !add_nodes_like(loader, entry, &event, error)))
            return false;
        g_array_append_val(events, event);
    }

    g_autofree const struct mig_node_spec **layouts =
        g_new0(const struct mig_node_spec *, loader->nodes->len);

    FOR_EACH_CHILD(entry, list) {
        struct event *event = &g_array_index(events, struct event, index++);

        if (!aim(loader, entry, event, error) ||
            !check_layout_follows(loader, entry, event, layouts, error))
            return false;
    }
    warn_of_calm_spot_groups(loader, events);
    return true;
}

void events_add_closings(struct loader *loader, GArray *events)
{
    const GArray *closings = past_nodes_closings(loader);

    for (guint i = 0; i < closings->len; i++) {
        struct closing *closing = &g_array_index(closings, struct closing, i);
        struct event event = {.action = CORDON,
                              .at_ms = closing->at_ms,
                              .for_ms = FOR_GOOD,
                              .batch = 1,
                              .nodes = &closing->node,
                              .node_count = 1};

        g_array_append_val(events, event);
    }
}

bool event_check_labels(const struct loader *loader, const struct event *event, GError **error)
{
    for (uint32_t i = 0; event->layouts && i < shapes_request_count(loader->shapes); i++) {
        const struct mig_request_spec *request = shapes_request(loader->shapes, i);

        for (size_t at = 0;
             (request->selector_count || request->affinity_count) && at < event->node_count; at++) {
            const struct mig_node_spec *before = target_of(loader, event, at);
            const struct mig_node_spec *after = &event->layouts[at];

            if (after->labels != before->labels &&
                mig_check_constraints(request, before) != mig_check_constraints(request, after))
                return INPUT_FAIL(
                    error, event->at,
                    "set-mig changes the label " PRODUCT_LABEL
                    " of %s, by which some pods choose their node, and a replay cannot follow "
                    "that; drain the node, and use add-nodes for a group that has the layout",
                    SHOWN(before->name));
        }
    }
    return true;
}
