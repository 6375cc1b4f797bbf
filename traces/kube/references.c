#include "traces/kube/references.h"

#include <string.h>

#include "traces/kube/claims.h"
#include "traces/kube/objects.h"
#include "traces/nodes/inventory.h"
#include "traces/pods/shapes.h"

static void resolve_priority(struct loader *loader, struct shape *shape)
{
    const struct priority_class *priority =
        g_hash_table_lookup(loader->kube->priorities, shape->priority_class);

    shape->priority = priority ? priority->value : 0;
    shape->life.never_preempts |= priority && priority->never_preempts;
    if (!priority && !shape->rejection &&
        strcmp(shape->priority_class, DEFAULT_PRIORITY_CLASS) != 0)
        shape->rejection =
            arena_printf(loader->arena, "Forbidden: no PriorityClass with name %s was found",
                         shape->priority_class);
}

static bool add_claim(struct loader *loader, const char *line, struct want_list *wants,
                      GError **error)
{
    g_auto(GStrv) keys = g_strsplit(line, "\t", -1);
    const char *last = "";

    for (char **key = keys; *key; last = *key++) {
        const struct value *spec = g_hash_table_lookup(loader->kube->specs, *key);

        if (spec)
            return claim_add_wants(loader, value_get(spec, "spec") ? value_get(spec, "spec") : spec,
                                   wants, error);
    }
    input_warn(loader->warnings, (struct location){0},
               "pods need the %s, which is in no file of the scenario, so they can never fit",
               SHOWN(last));
    if (wants->count < MIG_MAX_WANTS)
        wants->items[wants->count++] = (struct mig_want){.resource = "missing-claim", .count = 1};
    return true;
}

static bool resolve_devices(struct loader *loader, struct shape *shape, GError **error)
{
    struct mig_request_spec request = *shapes_request(loader->shapes, shape->request);
    g_auto(GStrv) claims = g_strsplit(shape->claims ? shape->claims : "", "\n", -1);
    uint32_t node = shape->admitted ? inventory_find(loader, shape->node) : MIG_NO_NODE;
    g_autoptr(GArray) held = g_array_new(false, false, sizeof(struct mig_device));
    struct want_list wants = {
        .model = node == MIG_NO_NODE
                     ? NULL
                     : g_array_index(loader->nodes, struct mig_node_spec, node).model};

    wants.held = wants.model ? held : NULL;

    for (; wants.count < request.want_count; wants.count++) {
        struct mig_want *want = &wants.items[wants.count];

        *want = request.wants[wants.count];

        const char *class = g_hash_table_lookup(loader->kube->extended, want->resource);

        if (class && !want->share && !claim_match_class(loader, class, want, error))
            return false;
    }
    for (char **claim = claims; *claim; claim++)
        if (!add_claim(loader, *claim, &wants, error))
            return false;
    if (held->len) {
        struct mig_decision decision = {
            node, held->len,
            arena_copy(loader->arena, held->data, held->len * sizeof(struct mig_device))};

        shape->held = arena_copy(loader->arena, &decision, sizeof decision);
    }
    request.wants = wants.items;
    request.want_count = wants.count;
    shape->request = shapes_add_request(loader->shapes, &request);
    return true;
}

bool references_resolve(struct loader *loader, GError **error)
{
    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++) {
        struct shape shape = *shapes_get(loader->shapes, i);

        if (shape.priority_class)
            resolve_priority(loader, &shape);
        if ((shape.claims || g_hash_table_size(loader->kube->extended)) &&
            !resolve_devices(loader, &shape, error))
            return false;
        shapes_amend(loader->shapes, i, &shape);
    }
    return true;
}

bool references_settle(struct loader *loader, const struct pod_list *lists, size_t count,
                       GError **error)
{
    (void)lists;
    (void)count;
    return references_resolve(loader, error);
}
