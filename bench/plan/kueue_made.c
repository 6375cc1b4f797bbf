/* Kueue objects that do what the short form of `quotas` does, with the quotas of a split. */
#include <math.h>
#include <string.h>

#include "bench/plan/kueue_objects.h"
#include "sim/compiled/compile.h"
#include "sim/figures/gpu_weight.h"
#include "traces/kube/objects/writer.h"
#include "traces/kube/quotas/routing.h"
#include "traces/loader/inventory.h"

#define FLAVOR "gpus"
#define COHORT "teams"
#define PARTS_RESOURCE "migsim/gpu-parts"
#define LONGEST_NAME 56 /* With a number after it, it is still a label's value. */

struct maker {
    const struct splits *splits;
    const struct split *split;
    const struct loader *loader;
    struct compiled *compiled;
    struct arena *arena;
    GPtrArray *devices; /* The interned names of the resources that are GPUs or parts of one. */
    int64_t part;       /* The units of the largest part in which all amounts are whole. */
    bool is_plain;      /* Every amount is of whole nvidia.com/gpu. */
    const char **names; /* Of the ClusterQueues. */
    GString *out;
};

/* A path of keys, separated by spaces. The maps on the way are made as needed. */
static struct value *add(struct maker *maker, struct value *map, const char *path,
                         enum value_kind kind)
{
    for (const char *space = NULL; (space = strchr(path, ' ')); path = space + 1) {
        const char *key = arena_text_of(maker->arena, path, (size_t)(space - path));

        map = value_find(map, key) ? value_find(map, key)
                                   : value_add(maker->arena, map, VALUE_MAP, key);
    }
    return value_add(maker->arena, map, kind, path);
}

static void add_text(struct maker *maker, struct value *map, const char *path, const char *text)
{
    add(maker, map, path, VALUE_TEXT)->text = text;
}

static void add_parts(struct maker *maker, struct value *map, const char *path, int64_t units)
{
    add_text(maker, map, path,
             arena_printf(maker->arena, "%" G_GINT64_FORMAT, units / maker->part));
}

/* The only entry of a new list. */
static struct value *add_entry(struct maker *maker, struct value *map, const char *path)
{
    return add(maker, add(maker, map, path, VALUE_LIST), "entry", VALUE_MAP);
}

static struct value *begin(struct maker *maker, const char *kind, const char *name)
{
    struct value *object = value_create(maker->arena, VALUE_MAP, kind, (struct location){0});

    add_text(maker, object, "apiVersion", name ? KUEUE_VERSION : "config." KUEUE_VERSION);
    add_text(maker, object, "kind", kind);
    if (name)
        add_text(maker, object, "metadata name", name);
    return object;
}

static int64_t units_of(struct maker *maker, const char *device)
{
    return llround(gpu_weight(maker->loader, maker->compiled, NULL, device) * MIG_GPU_UNITS);
}

static void make_whole(struct maker *maker, int64_t units)
{
    maker->part = common_divisor(maker->part, units);
}

static void add_device(struct maker *maker, const char *resource)
{
    const char *name = g_intern_string(resource);

    if (g_ptr_array_find(maker->devices, name, NULL))
        return;
    g_ptr_array_add(maker->devices, (gpointer)name);
    make_whole(maker, units_of(maker, name));
}

/* Also those that no pod has asked for yet, or they would escape the quotas. */
static void add_profiles(struct maker *maker)
{
    g_autoptr(GHashTable) models = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < maker->loader->nodes->len; i++) {
        const struct mig_node_spec *node = inventory_node(maker->loader, i);
        char name[MIG_RESOURCE_NAME_SIZE];

        if (node_gpus_in_mode(node, MIG_MODE_OFF) == node->gpu_count ||
            !g_hash_table_add(models, (gpointer)node->model))
            continue;
        for (size_t at = 0; at < node->model->profile_count; at++) {
            mig_profile_resource(&node->model->profiles[at], name);
            add_device(maker, name);
        }
    }
}

static const struct pair_quota *quota_of(const struct maker *maker, guint slot)
{
    return quota_node_at(maker->loader->quotas, maker->splits->slots[slot].queue)->groups->quotas;
}

static void choose_resource(struct maker *maker)
{
    add_device(maker, MIG_GPU_RESOURCE);
    for (uint32_t i = 0; i < maker->loader->quotas->shapes->len; i++) {
        const struct compiled_shape *shape = &maker->compiled->shapes[i];

        if (!shape->pod.request || !quota_of_shape(maker->loader->quotas, i)->is_managed)
            continue;
        make_whole(maker, shape->units);
        for (size_t at = 0; at < mig_request_spec(shape->pod.request)->want_count; at++)
            add_device(maker, mig_request_spec(shape->pod.request)->wants[at].resource);
    }
    for (guint i = 0; i < maker->splits->slot_count; i++) {
        make_whole(maker, split_nominal(maker->splits, maker->split, i));
        if (quota_of(maker, i)->borrowing_limit != NO_LIMIT)
            make_whole(maker, quota_of(maker, i)->borrowing_limit);
    }
    maker->is_plain = maker->devices->len == 1 && maker->part == MIG_GPU_UNITS;
    if (!maker->is_plain)
        add_profiles(maker);
}

static bool is_valid_name(const char *name)
{
    return g_regex_match_simple("^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$", name,
                                G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

static const char *team_of(const struct maker *maker, guint slot)
{
    return quota_node_at(maker->loader->quotas, maker->splits->slots[slot].queue)->name;
}

/* The nearest name that Kubernetes takes, and that no other queue has. */
static const char *invent_name(struct maker *maker, const char *team, GHashTable *taken)
{
    g_autofree char *ascii = g_str_to_ascii(phrase_printable(team).text, "C");
    g_autoptr(GString) stem = g_string_new(NULL);

    for (const char *at = ascii; *at && stem->len < LONGEST_NAME; at++)
        if (g_ascii_isalnum(*at) || (stem->len && stem->str[stem->len - 1] != '-'))
            g_string_append_c(stem, g_ascii_isalnum(*at) ? g_ascii_tolower(*at) : '-');
    if (stem->len && stem->str[stem->len - 1] == '-')
        g_string_truncate(stem, stem->len - 1);
    if (!stem->len)
        g_string_assign(stem, "team");

    char *name = arena_text(maker->arena, stem->str);

    for (unsigned number = 2; g_hash_table_contains(taken, name); number++)
        name = arena_printf(maker->arena, "%s-%u", stem->str, number);
    g_hash_table_add(taken, name);
    return name;
}

static void name_queues(struct maker *maker)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);

    maker->names = ARENA_NEW(maker->arena, const char *, maker->splits->slot_count);
    for (guint i = 0; i < maker->splits->slot_count; i++)
        if (is_valid_name(team_of(maker, i)))
            g_hash_table_add(taken, (gpointer)(maker->names[i] = team_of(maker, i)));
    for (guint i = 0; i < maker->splits->slot_count; i++)
        if (!maker->names[i])
            maker->names[i] = invent_name(maker, team_of(maker, i), taken);
}

static void write_cluster_queue(struct maker *maker, guint slot)
{
    const char *resource = maker->is_plain ? MIG_GPU_RESOURCE : PARTS_RESOURCE;
    struct value *queue = begin(maker, "ClusterQueue", maker->names[slot]);

    add_text(maker, queue, "spec cohortName", COHORT);
    add(maker, queue, "spec namespaceSelector", VALUE_MAP);
    if (quota_node_at(maker->loader->quotas, maker->splits->slots[slot].queue)->reclaim)
        add_text(maker, queue, "spec preemption reclaimWithinCohort", "Any");

    struct value *group = add_entry(maker, queue, "spec resourceGroups");

    add_text(maker, add(maker, group, "coveredResources", VALUE_LIST), "entry", resource);

    struct value *flavor = add_entry(maker, group, "flavors");

    add_text(maker, flavor, "name", FLAVOR);

    struct value *quota = add_entry(maker, flavor, "resources");

    add_text(maker, quota, "name", resource);
    add_parts(maker, quota, "nominalQuota", split_nominal(maker->splits, maker->split, slot));
    if (quota_of(maker, slot)->borrowing_limit != NO_LIMIT)
        add_parts(maker, quota, "borrowingLimit", quota_of(maker, slot)->borrowing_limit);
    kube_object_write(queue, maker->out);
}

/* Kueue gives a Job that names no queue the one called "default". */
static void write_local_queue(struct maker *maker, guint slot, const char *space)
{
    const char *team = team_of(maker, slot);
    struct value *queue = begin(maker, "LocalQueue",
                                g_str_equal(space, team)                     ? "default"
                                : g_str_equal(maker->names[slot], "default") ? "team.default"
                                                                             : maker->names[slot]);

    add_text(maker, queue, "metadata namespace", space);
    add_text(maker, queue, "metadata annotations " TEAM_ANNOTATION, team);
    add_text(maker, queue, "spec clusterQueue", maker->names[slot]);
    kube_object_write(queue, maker->out);
}

/* One in each namespace in which a team has pods. The slots are in the order of the queues. */
static void write_local_queues(struct maker *maker)
{
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (uint32_t i = 0; i < maker->loader->quotas->shapes->len; i++) {
        const struct shape_quota *quota = quota_of_shape(maker->loader->quotas, i);
        const char *space = shape_namespace(shapes_get(maker->loader->shapes, i));

        if (quota->is_managed && quota->queue != NO_QUOTA_NODE &&
            g_hash_table_add(written, g_strdup_printf("%u %s", quota->queue, space)))
            write_local_queue(maker, quota->queue, space);
    }
}

static void write_configuration(struct maker *maker)
{
    struct value *config = begin(maker, "Configuration", NULL);

    add_text(maker, config, "featureGates DisableWaitForPodsReady", "true");
    add_text(maker, config, "resources quotaCheckStrategy", "IgnoreUndeclared");

    struct value *list =
        maker->is_plain ? NULL : add(maker, config, "resources transformations", VALUE_LIST);

    for (guint i = 0; list && i < maker->devices->len; i++) {
        struct value *rule = add(maker, list, "entry", VALUE_MAP);

        add_text(maker, rule, "input", maker->devices->pdata[i]);
        add_text(maker, rule, "strategy", "Replace");
        add_parts(maker, rule, "outputs " PARTS_RESOURCE,
                  units_of(maker, maker->devices->pdata[i]));
    }
    g_string_append(maker->out, CONFIGURATION_COMMENT);
    kube_object_write(config, maker->out);
}

bool kueue_objects_make(const struct splits *splits, const struct split *split, const GArray *pods,
                        GString *out, GError **error)
{
    g_autoptr(Compiled) compiled = compiled_create(splits->scenario, pods, error);

    if (!compiled)
        return false;

    struct maker maker = {.splits = splits,
                          .split = split,
                          .loader = splits->scenario->loader,
                          .compiled = compiled,
                          .arena = compiled->arena,
                          .devices = arena_pointers(compiled->arena),
                          .part = MIG_GPU_UNITS,
                          .out = out};

    choose_resource(&maker);
    name_queues(&maker);
    if (!maker.is_plain)
        g_string_append_printf(out, "# A GPU counts as %" G_GINT64_FORMAT " " PARTS_RESOURCE ".\n",
                               MIG_GPU_UNITS / maker.part);
    kube_object_write(begin(&maker, "ResourceFlavor", FLAVOR), out);
    for (guint i = 0; i < splits->slot_count; i++)
        write_cluster_queue(&maker, i);
    write_local_queues(&maker);
    write_configuration(&maker);
    return true;
}
