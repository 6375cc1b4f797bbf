#include "sim/status/capacity.h"

#include <string.h>

#include "migpolicy/supply.h"
#include "policies/support/bits.h"
#include "sim/status/residents.h"
#include "traces/kube/objects/store.h"
#include "traces/model/node.h"

bool node_has_profiles(const struct mig_node_spec *node, uint32_t profiles)
{
    for (unsigned i = 0; profiles && i < node->gpu_count; i++) {
        struct mig_gpu_spec gpu = node_gpu(node, i);

        if (gpu.mode == MIG_MODE_DYNAMIC ||
            (gpu.mode == MIG_MODE_OFF && profiles & (BIT(MIG_WHOLE_GPU) | BIT(MIG_SHARE_OF_GPU))))
            return true;
        for (size_t at = 0; at < gpu.instance_count; at++)
            if (profiles & BIT(gpu.instances[at].profile))
                return true;
    }
    return false;
}

static struct room *room_of(GArray *rooms, const char *resource)
{
    for (guint i = 0; i < rooms->len; i++)
        if (strcmp(g_array_index(rooms, struct room, i).resource, resource) == 0)
            return &g_array_index(rooms, struct room, i);
    g_array_append_vals(rooms, &(struct room){.resource = g_intern_string(resource)}, 1);
    return &g_array_index(rooms, struct room, rooms->len - 1);
}

static void add(const struct status *status, uint32_t node, struct room *room, int64_t left,
                int64_t most)
{
    room->free += left;
    if (mig_node_status(status->cluster, node)->pod_slots_free > 0)
        room->largest = MAX(room->largest, MIN(left, most));
}

/* A DRA driver's devices go by their class, unless a DeviceClass serves them as `resource`. */
static void add_claimable(const struct status *status, uint32_t node, unsigned profile,
                          const char *resource, GArray *rooms)
{
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);
    GHashTable *requests = status->single_claims;
    g_autofree char *key = g_strdup_printf("%p %u", (const void *)spec->slices, profile);
    const struct mig_request *one = g_hash_table_lookup(requests, key);
    struct mig_supply supply;

    if (!one) {
        const struct mig_want *want =
            ARENA_MAKE(status->arena, struct mig_want, .resource = "claim", .count = 1,
                       .matches = ARENA_MAKE(status->arena, struct mig_claim_match, spec->slices,
                                             BIT(profile), UINT64_MAX),
                       .match_count = 1);

        require_memory(mig_request_create(
            status->cluster, &(struct mig_request_spec){.wants = want, .want_count = 1}, &one));
        g_hash_table_insert(requests, g_steal_pointer(&key), (gpointer)one);
    }
    mig_node_supply(status->cluster, one, node, &supply);
    if (!kube_class_of_resource(status->scenario->loader, resource))
        resource = g_intern_string(
            profile == MIG_WHOLE_GPU
                ? "gpu.nvidia.com"
                : FORMATTED("mig.nvidia.com/%s", spec->model->profiles[profile].name));
    add(status, node, room_of(rooms, resource), supply.pods, INT64_MAX);
}

static void add_resource(const struct status *status, uint32_t node, unsigned profile,
                         const char *resource, GArray *rooms)
{
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);
    const struct mig_plugin_config *plugin = spec->plugin;
    bool is_shared = false;

    if (spec->claims_only && spec->slices && node_has_profiles(spec, BIT(profile)))
        add_claimable(status, node, profile, resource, rooms);
    for (size_t i = 0; plugin && i < plugin->shared_count; i++)
        is_shared |=
            strcmp(plugin->shared[i].resource, resource) == 0 && plugin->shared[i].replicas > 1;

    struct phrase name = phrase_printf("%s%s", resource,
                                       is_shared && plugin->rename_shared ? MIG_SHARED_SUFFIX : "");
    struct mig_stock stock = mig_node_stock(status->cluster, node, name.text);

    if (stock.allocatable)
        add(status, node, room_of(rooms, name.text), stock.left,
            is_shared && plugin->refuse_several_replicas ? 1 : INT64_MAX);
}

void capacity_add_room(const struct status *status, uint32_t node, GArray *room)
{
    const struct mig_node_spec *spec = mig_node_spec(status->cluster, node);

    if (!spec->gpu_count || status->nodes[node].holding == HOLDING_GUESSED)
        return;
    add_resource(status, node, MIG_WHOLE_GPU, MIG_GPU_RESOURCE, room);
    for (unsigned profile = 0; profile < spec->model->profile_count; profile++) {
        char resource[MIG_RESOURCE_NAME_SIZE];

        if (!node_has_profiles(spec, BIT(profile)))
            continue;
        mig_profile_resource(&spec->model->profiles[profile], resource);
        add_resource(status, node, profile, resource, room);
    }
}

static int by_resource(const void *a, const void *b)
{
    g_autofree char *first =
        g_utf8_collate_key_for_filename(((const struct room *)a)->resource, -1);
    g_autofree char *second =
        g_utf8_collate_key_for_filename(((const struct room *)b)->resource, -1);

    return strcmp(first, second);
}

/* Each replica or part that is only counted may be on a GPU of its own. */
static void count_free_whole(struct status *status, uint32_t index)
{
    const struct status_node *node = &status->nodes[index];
    uint32_t gpu_count = mig_node_status(status->cluster, index)->gpu_count;
    g_autofree bool *is_taken = g_new0(bool, gpu_count);
    g_autofree bool *is_guessed = g_new0(bool, gpu_count);
    int64_t sharers = 0;
    int64_t open = 0;

    for (const struct resident *resident = node->residents;
         resident < node->residents + node->resident_count; resident++) {
        for (uint32_t i = 0; i < resident->held.device_count; i++) {
            struct mig_device device = resident->held.devices[i];
            bool may_be_elsewhere = resident->holding != HOLDING_KNOWN &&
                                    (resident_shares_gpu(status->cluster, resident, device) ||
                                     (device.profile != MIG_WHOLE_GPU &&
                                      mig_gpu_status(status->cluster, index, device.gpu)->dynamic));

            (may_be_elsewhere ? is_guessed : is_taken)[device.gpu] = true;
            sharers += may_be_elsewhere;
        }
    }
    for (unsigned i = 0; i < gpu_count; i++) {
        const struct mig_gpu_status *gpu = mig_gpu_status(status->cluster, index, i);
        bool is_free = !gpu->held_units && gpu->available & BIT(MIG_WHOLE_GPU);

        status->gpus.free_whole_at_most += is_free;
        open += is_free || (is_guessed[i] && !is_taken[i]);
    }
    status->gpus.free_whole += (uint32_t)MAX(open - sharers, 0);
}

static void count_node(struct status *status, uint32_t node)
{
    const struct mig_node_status *own = mig_node_status(status->cluster, node);
    struct gpu_totals *gpus = &status->gpus;

    gpus->count += own->gpu_count;
    gpus->held_units += own->held_units;
    if (node_is_closed(mig_node_spec(status->cluster, node))) {
        gpus->out_of_service += own->gpu_count;
        gpus->held_out_of_service_units += own->held_units;
        return;
    }
    for (unsigned i = 0; i < own->gpu_count; i++) {
        const struct mig_gpu_status *gpu = mig_gpu_status(status->cluster, node, i);
        int64_t stranded_units = status->nodes[node].holding == HOLDING_GUESSED && gpu->dynamic
                                     ? 0
                                     : gpu->stranded_units;

        gpus->stranded_units += stranded_units;
        gpus->free_units += MIG_GPU_UNITS - gpu->held_units - stranded_units;
    }
    if (own->gpu_count)
        count_free_whole(status, node);
    capacity_add_room(status, node, status->room);
    if (status->nodes[node].holding == HOLDING_GUESSED &&
        loader_first_mention(status->scenario->loader, "a guessed node"))
        input_warn(status->scenario->loader->warnings, (struct location){0},
                   "the dump does not say where on node %s the pods' parts of GPUs are, and what "
                   "else fits depends on that; it, and any like it, is left out of the room",
                   SHOWN(mig_node_spec(status->cluster, node)->name));
}

static struct team_use *team_of(struct status *status, GHashTable *indexes,
                                const struct compiled_shape *shape)
{
    const char *team = shape_team(shape->source);

    if (!g_hash_table_contains(indexes, team)) {
        g_hash_table_insert(indexes, (gpointer)team, GUINT_TO_POINTER(status->teams->len));
        g_array_append_vals(status->teams, &(struct team_use){.team = team}, 1);
    }
    return &g_array_index(status->teams, struct team_use,
                          GPOINTER_TO_UINT(g_hash_table_lookup(indexes, team)));
}

static int by_use(const void *a, const void *b)
{
    const struct team_use *first = a;
    const struct team_use *second = b;

    if (first->held_units != second->held_units)
        return THREE_WAY(second->held_units, first->held_units);
    return first->pending != second->pending ? THREE_WAY(second->pending, first->pending)
                                             : strcmp(first->team, second->team);
}

void capacity_count(struct status *status)
{
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);

    for (uint32_t index = 0; index < mig_node_count(status->cluster); index++) {
        const struct status_node *node = &status->nodes[index];

        count_node(status, index);
        for (uint32_t i = 0; i < node->resident_count; i++) {
            struct team_use *team = team_of(status, indexes, node->residents[i].shape);

            team->held_units += node->residents[i].held_units;
            team->running += !node->residents[i].shape->source->life.is_starting;
        }
    }
    for (guint i = 0; i < status->pending->len; i++)
        team_of(status, indexes, g_array_index(status->pending, struct pending_pod, i).shape)
            ->pending++;
    g_array_sort(status->room, by_resource);
    g_array_sort(status->teams, by_use);
}
