#include "traces/kube/dra/counted_devices.h"

#include <string.h>

#include "traces/input/document.h"
#include "traces/kube/dra/cel.h"
#include "traces/kube/dra/gpu_claims.h"
#include "traces/kube/dra/slices.h"
#include "traces/kube/objects/store.h"
#include "traces/loader/inventory.h"
#include "traces/requests/resource_name.h"

/* Devices that stand in for one another. */
struct device_counter {
    const char *resource;
    guint device_count;
};

struct counted_device {
    uint32_t node;
    const struct value *description;
    const char *obstacle; /* Why it cannot be counted, or NULL. */
    const struct device_counter *counter;
    uint32_t claims_served;
};

struct counted_devices {
    struct loader *loader;
    GPtrArray *devices;
    GHashTable *by_name; /* From kube_key() of driver, pool and name. */
    GHashTable *listed;  /* The resources that nodes have by themselves. */
    GHashTable *made;    /* From the name of a counter made here to how many have it. */
};

static void add_device(struct counted_devices *all, const char *pool, const char *name,
                       struct counted_device device)
{
    g_autofree char *key = kube_key(device_driver(device.description), pool, name);
    gpointer kept = arena_copy(all->loader->arena, &device, sizeof device);

    if (g_hash_table_contains(all->by_name, key))
        return;
    g_hash_table_insert(all->by_name, g_steal_pointer(&key), kept);
    g_ptr_array_add(all->devices, kept);
}

static const char *obstacle_of(const struct resource_slice *slice,
                               const struct listed_device *device)
{
    if (strcmp(slice->driver, NVIDIA_DRIVER) == 0)
        return "GPUs that are passed through with VFIO";
    if (!slice->node)
        return "devices that are not those of one node";
    if (slice->pool->slices_read < slice->pool->slices_stated)
        return "devices of a pool that lacks some of its ResourceSlices";
    return device->partitionable ? "partitionable devices that are no NVIDIA GPUs" : NULL;
}

/* True if the slices have those of the driver for ComputeDomains. */
static bool add_listed_devices(struct counted_devices *all)
{
    const GPtrArray *slices = slices_kept(all->loader);
    bool has_domains = false;

    for (guint i = 0; i < slices->len; i++) {
        const struct resource_slice *slice = slices->pdata[i];
        uint32_t node = slice->node ? inventory_find(all->loader, slice->node) : MIG_NO_NODE;

        has_domains |= strcmp(slice->driver, DOMAIN_DRIVER) == 0;
        if (slice->generation < slice->pool->generation || (slice->node && node == MIG_NO_NODE))
            continue;
        for (const struct listed_device *own = slice->devices; own < slice->devices + slice->count;
             own++)
            if (own->name)
                add_device(all, slice->pool->name, own->name,
                           (struct counted_device){.node = node,
                                                   .description = own->description,
                                                   .obstacle = obstacle_of(slice, own)});
    }
    return has_domains;
}

/* Where no slice can say otherwise, a node with GPUs has what the driver always publishes. */
static void add_domain_devices(struct counted_devices *all, bool groups_only)
{
    const struct loader *loader = all->loader;
    const struct value *devices = document_from_text(
        "channel-0: {driver: " DOMAIN_DRIVER
        ", attributes: {type: {string: channel}, id: {int: 0}}}\n"
        "daemon-0: {driver: " DOMAIN_DRIVER ", attributes: {type: {string: daemon}, id: {int: 0}}}",
        DOMAIN_DRIVER, (struct location){0}, loader->arena, NULL);
    g_autofree bool *is_described = g_new0(bool, loader->nodes->len + 1);

    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        memset(is_described + group->first, group->pattern != NULL, group->count);
    }
    for (uint32_t node = 0; node < loader->nodes->len; node++)
        if (inventory_node(all->loader, node)->gpu_count && (is_described[node] || !groups_only))
            FOR_EACH_CHILD(device, devices)
                add_device(all, inventory_node(all->loader, node)->name, device->name,
                           (struct counted_device){.node = node, .description = device});
}

struct counted_devices *counted_devices_create(struct loader *loader, struct arena *arena)
{
    struct counted_devices *all =
        ARENA_MAKE(arena, struct counted_devices, loader, arena_pointers(arena),
                   arena_table(arena, g_free), arena_table(arena, NULL), arena_table(arena, NULL));

    add_domain_devices(all, add_listed_devices(all));
    for (uint32_t node = 0; node < loader->nodes->len; node++)
        for (size_t i = 0; i < inventory_node(all->loader, node)->counter_count; i++)
            g_hash_table_add(all->listed,
                             (gpointer)inventory_node(all->loader, node)->counters[i].resource);
    return all;
}

bool counted_devices_is_listed(const struct counted_devices *all, const char *resource)
{
    return g_hash_table_contains(all->listed, resource);
}

/* Requests of one class that select different devices need counters of different names. */
static const char *name_counter(struct counted_devices *all, const char *lead, const char *class)
{
    char *name = arena_printf(all->loader->arena, "%s%s", lead, class);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(all->made, name)) + 1;

    g_hash_table_insert(all->made, name, GUINT_TO_POINTER(number));
    return number == 1 ? name : arena_printf(all->loader->arena, "%s-%u", name, number);
}

struct selected {
    struct counted_device *device;
    uint32_t claims_served; /* 0 if it is tainted. */
};

static bool select_devices(struct counted_devices *all, const struct selection *selection,
                           GArray *selected, GError **error)
{
    g_autoptr(GHashTable) verdicts = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (guint i = 0; selection->class_spec && i < all->devices->len; i++) {
        struct counted_device *device = all->devices->pdata[i];
        struct verdict *verdict = g_hash_table_lookup(verdicts, device->description);

        if (!verdict) {
            verdict = g_new(struct verdict, 1);
            g_hash_table_insert(verdicts, (gpointer)device->description, verdict);
            if (!selection_judge(all->loader, selection, device->description, verdict, error))
                return false;
        }

        uint32_t served = verdict->shared ? capacity_claims_served(verdict->consumes) : 1;

        if (verdict->selected)
            g_array_append_vals(selected, &(struct selected){device, verdict->tainted ? 0 : served},
                                1);
    }
    return true;
}

bool counted_devices_match(struct counted_devices *all, const struct selection *selection,
                           bool *any, GError **error)
{
    g_autoptr(GArray) selected = g_array_new(false, false, sizeof(struct selected));
    bool judged = select_devices(all, selection, selected, error);

    *any = selected->len > 0;
    return judged;
}

static bool request_admin_access(struct counted_devices *all, const struct selection *selection,
                                 const GArray *selected, struct mig_counter *counter,
                                 GError **error)
{
    g_autofree uint32_t *counts = g_new0(uint32_t, all->loader->nodes->len + 1);
    g_autoptr(GHashTable) sets_that_serve = g_hash_table_new(NULL, NULL);
    const GPtrArray *sets = device_sets_all(all->loader);
    uint32_t anywhere = 0;

    for (guint i = 0; i < selected->len; i++) {
        const struct selected *own = &g_array_index(selected, struct selected, i);

        *(own->device->node == MIG_NO_NODE ? &anywhere : &counts[own->device->node]) +=
            own->claims_served > 0;
    }
    for (guint i = 0; i < sets->len; i++) {
        struct set_match match;

        if (!gpu_claims_match_set(all->loader, selection, sets->pdata[i], &match, error))
            return false;
        if (match.has_enough)
            g_hash_table_add(sets_that_serve, sets->pdata[i]);
    }
    *counter = (struct mig_counter){
        name_counter(all, "admin." CLASS_RESOURCE_PREFIX, selection->class), 1};
    for (uint32_t node = 0; node < all->loader->nodes->len; node++)
        if (counts[node] + anywhere >= selection->count ||
            g_hash_table_contains(sets_that_serve,
                                  device_set_of(inventory_node(all->loader, node))))
            node_add_counter(all->loader->arena, inventory_node(all->loader, node),
                             (struct mig_counter){counter->resource, MIG_NO_LIMIT});
    return true;
}

/* A counter is right only if requests select the same devices or none in common. Fills in each
 * node's amount. Returns why the devices cannot be one counter, or NULL. */
static const char *add_up(const struct selection *selection, const GArray *selected,
                          int64_t *amounts, const struct device_counter **known)
{
    static const char overlap[] = "some but not all of the devices that another request selects, "
                                  "or another part of them";
    guint count = 0;

    for (guint i = 0; i < selected->len; i++) {
        const struct selected *own = &g_array_index(selected, struct selected, i);

        if (own->device->obstacle)
            return own->device->obstacle;
        if (own->claims_served != 1 && selection->takes_all)
            return "all of a node's devices, where some are shared or tainted";
        if (own->claims_served > 1 && selection->count > 1)
            return "parts of several devices that are no GPUs";
        if (!own->claims_served)
            continue;
        if (!count++)
            *known = own->device->counter;
        if (own->device->counter != *known ||
            (*known && own->device->claims_served != own->claims_served))
            return overlap;
        amounts[own->device->node] += own->claims_served;
    }
    return *known && (*known)->device_count != count ? overlap : NULL;
}

/* The amount that all nodes with any have; 0 if they differ. */
static int64_t common_amount(const int64_t *amounts, guint count)
{
    int64_t common = 0;

    for (guint i = 0; i < count; i++) {
        if (common && amounts[i] && amounts[i] != common)
            return 0;
        common = MAX(common, amounts[i]);
    }
    return MAX(common, 1);
}

static const struct device_counter *make_counter(struct counted_devices *all, const char *class,
                                                 const GArray *selected, const int64_t *amounts)
{
    struct device_counter *counter = ARENA_NEW(all->loader->arena, struct device_counter, 1);

    counter->resource = name_counter(all, CLASS_RESOURCE_PREFIX, class);
    for (guint i = 0; i < selected->len; i++) {
        const struct selected *own = &g_array_index(selected, struct selected, i);

        if (own->claims_served) {
            own->device->counter = counter;
            own->device->claims_served = own->claims_served;
            counter->device_count++;
        }
    }
    for (uint32_t node = 0; node < all->loader->nodes->len; node++)
        if (amounts[node])
            node_add_counter(all->loader->arena, inventory_node(all->loader, node),
                             (struct mig_counter){counter->resource, amounts[node]});
    return counter;
}

bool counted_devices_request(struct counted_devices *all, const struct selection *selection,
                             struct mig_counter *counter, GError **error)
{
    g_autoptr(GArray) selected = g_array_new(false, false, sizeof(struct selected));
    g_autofree int64_t *amounts = g_new0(int64_t, all->loader->nodes->len + 1);
    const struct device_counter *known = NULL;

    if (!select_devices(all, selection, selected, error))
        return false;
    if (selection->is_admin)
        return request_admin_access(all, selection, selected, counter, error);

    const char *obstacle = add_up(selection, selected, amounts, &known);
    int64_t amount =
        selection->takes_all ? common_amount(amounts, all->loader->nodes->len) : selection->count;

    if (obstacle || !amount)
        return loader_refuse_unless_ignored(
            all->loader, selection->at, selection->class,
            FORMATTED("the request selects %s, which migsim cannot count",
                      obstacle ? obstacle
                               : "all of a node's devices, where nodes have different numbers"),
            "such requests ask for nothing", error);
    known = known ? known : make_counter(all, selection->class, selected, amounts);
    *counter = (struct mig_counter){known->resource, amount};
    return true;
}

const char *counted_devices_counter_of(const struct counted_devices *all,
                                       const struct value *result)
{
    g_autofree char *key =
        kube_key(value_text(result, "driver", ""), value_text(result, "pool", ""),
                 value_text(result, "device", ""));
    const struct counted_device *device = g_hash_table_lookup(all->by_name, key);

    return device && device->counter ? device->counter->resource : NULL;
}

const char *counted_devices_pin(struct counted_devices *all, uint32_t node)
{
    char *name = arena_printf(all->loader->arena, "resourceclaim.resource.kubernetes.io/%s",
                              inventory_node(all->loader, node)->name);

    if (g_hash_table_insert(all->made, name, NULL))
        node_add_counter(all->loader->arena, inventory_node(all->loader, node),
                         (struct mig_counter){name, MIG_NO_LIMIT});
    return name;
}
