#include "policies/cluster/gpu.h"

#include "policies/support/bits.h"

int64_t need_least_units(const struct node_type *type, struct need need)
{
    int64_t least = MIG_GPU_UNITS;

    if (need.share)
        return need.share * UNITS_PER_SHARE;
    FOR_EACH_BIT(profile, need.profiles)
        if (type->replica_units[profile] < least)
            least = type->replica_units[profile];
    return least;
}

static uint32_t room_beside_parts(const struct gpu *gpu, const struct node_type *type)
{
    const uint32_t *used = gpu->parts.amounts;
    const uint32_t *limits = type->sharing.limits;

    if (used[PART_SLOTS] == limits[PART_SLOTS] || used[PART_CORES] == limits[PART_CORES])
        return 0;
    return (MIG_FULL_CAPACITY - used[PART_MEMORY]) / (MIG_FULL_CAPACITY / MIG_FULL_SHARE);
}

static void update_availability(struct gpu *gpu, const struct node_type *type)
{
    struct mig_gpu_status *status = &gpu->status;

    gpu->spare = 0;
    FOR_EACH_BIT(start, gpu->open)
        gpu->spare |= BIT(gpu->profile_at[start]);
    status->available = gpu->spare;
    if (status->dynamic) {
        const struct geometry_state *state = &type->geometry->states[status->state];

        status->available |= state->cuttable;
        status->stranded_units = state->stranded_count * type->slice_units;
    }
    if (gpu->share_used)
        status->share_room = room_beside_parts(gpu, type);
    else
        status->share_room =
            status->available & ~type->time_sliced & BIT(MIG_WHOLE_GPU) ? MIG_FULL_SHARE : 0;
    if (status->share_room)
        status->available |= BIT(MIG_SHARE_OF_GPU);
    if (status->withheld)
        status->available = status->share_room = gpu->spare = 0;
}

void gpu_withhold(struct gpu *gpu, const struct node_type *type, bool withheld)
{
    gpu->status.withheld = withheld;
    update_availability(gpu, type);
}

static bool cut(struct gpu *gpu, const struct node_type *type, struct mig_instance device)
{
    unsigned state = mig_state_add(type->geometry, gpu->status.state, device);

    if (state == MIG_NO_STATE)
        return false;
    gpu->status.state = (uint16_t)state;
    gpu->devices |= (uint16_t)BIT(device.start);
    gpu->open |= (uint16_t)BIT(device.start);
    gpu->profile_at[device.start] = device.profile;
    return true;
}

bool gpu_init(struct gpu *gpu, const struct node_type *type, const struct mig_gpu_spec *spec)
{
    const struct mig_geometry *geometry = type->geometry;

    *gpu = (struct gpu){0};
    if (!spec || spec->mode == MIG_MODE_OFF || type->plugin.strategy == MIG_STRATEGY_NONE) {
        cut(gpu, type, (struct mig_instance){.profile = MIG_WHOLE_GPU});
    } else if (spec->mode == MIG_MODE_DYNAMIC) {
        gpu->status.dynamic = true;
    } else {
        for (size_t i = 0; i < spec->instance_count; i++)
            if (!cut(gpu, type, spec->instances[i]))
                return false;
        gpu->status.stranded_units =
            (geometry->slices - count_bits(mig_used_slices(geometry, gpu->status.state))) *
            type->slice_units;
    }
    update_availability(gpu, type);
    return true;
}

static bool exists(const struct gpu *gpu, struct mig_instance device)
{
    return device.start < MIG_MAX_SLICES && (gpu->devices & BIT(device.start)) &&
           gpu->profile_at[device.start] == device.profile;
}

/* The weight of the `nth` replica in use, from 1. All together weigh exactly the device. */
static int64_t replica_units(const struct node_type *type, unsigned profile, unsigned nth)
{
    int64_t each = type->replica_units[profile];

    if (nth < type->replicas[profile])
        return each;
    return type->slice_units * type->geometry->width[profile] - each * (nth - 1);
}

uint32_t gpu_left_for_parts(const struct gpu *gpu, const struct node_type *type, size_t amount)
{
    return gpu->status.share_room ? type->sharing.limits[amount] - gpu->parts.amounts[amount] : 0;
}

static bool has_room_for(const struct gpu *gpu, const struct node_type *type,
                         const struct part *part)
{
    bool exceeds = false;

    for (size_t i = 0; i < PART_AMOUNTS; i++)
        exceeds |= gpu->parts.amounts[i] + part->amounts[i] > type->sharing.limits[i];
    return !exceeds;
}

bool gpu_admits_part(const struct gpu *gpu, const struct node_type *type, const struct part *part)
{
    bool exclusive = part->amounts[PART_CORES] == MIG_ALL_CORES &&
                     type->sharing.limits[PART_CORES] == MIG_ALL_CORES;

    return gpu->status.share_room && !(exclusive && gpu->share_used) &&
           has_room_for(gpu, type, part);
}

/* It skips the rules that depend on the order of arrival, which gpu_admits_part() checks, so that
 * any release can be undone. */
__attribute__((noinline)) static bool take_part(struct gpu *gpu, const struct node_type *type,
                                                struct mig_instance device, const struct part *part)
{
    if (device.profile != MIG_WHOLE_GPU || !(gpu->share_used || gpu->status.share_room) ||
        !has_room_for(gpu, type, part) ||
        (!exists(gpu, device) && !(gpu->status.dynamic && cut(gpu, type, device))))
        return false;
    for (size_t i = 0; i < PART_AMOUNTS; i++)
        gpu->parts.amounts[i] += part->amounts[i];
    gpu->share_used += part->share;
    gpu->status.held_units += part->share * UNITS_PER_SHARE;
    gpu->used_at[0] = 1;
    gpu->open = 0;
    update_availability(gpu, type);
    return true;
}

bool gpu_take(struct gpu *gpu, const struct node_type *type, struct mig_instance device,
              const struct part *part)
{
    if (gpu->status.withheld)
        return false;
    if (part)
        return take_part(gpu, type, device, part);
    if (!exists(gpu, device) && !(gpu->status.dynamic && cut(gpu, type, device)))
        return false;
    if (!(gpu->open & BIT(device.start)))
        return false;
    gpu->status.held_units += replica_units(type, device.profile, ++gpu->used_at[device.start]);
    if (gpu->used_at[device.start] == type->replicas[device.profile])
        gpu->open &= (uint16_t)~BIT(device.start);
    update_availability(gpu, type);
    return true;
}

static bool holds_part(const struct gpu *gpu, const struct part *part)
{
    bool lacks = part->share > gpu->share_used;

    for (size_t i = 0; i < PART_AMOUNTS; i++)
        lacks |= part->amounts[i] > gpu->parts.amounts[i] ||
                 (part->share == gpu->share_used && part->amounts[i] != gpu->parts.amounts[i]);
    return !lacks;
}

bool gpu_give_back(struct gpu *gpu, const struct node_type *type, struct mig_instance device,
                   const struct part *part)
{
    if (!exists(gpu, device) || !gpu->used_at[device.start] ||
        (part ? !holds_part(gpu, part) : gpu->share_used != 0))
        return false;
    if (part) {
        for (size_t i = 0; i < PART_AMOUNTS; i++)
            gpu->parts.amounts[i] -= part->amounts[i];
        gpu->share_used -= part->share;
        gpu->status.held_units -= part->share * UNITS_PER_SHARE;
        gpu->used_at[0] = gpu->share_used != 0;
    } else {
        gpu->status.held_units -= replica_units(type, device.profile, gpu->used_at[device.start]--);
    }
    if (gpu->status.dynamic && !gpu->used_at[device.start]) {
        gpu->status.state = (uint16_t)mig_state_remove(type->geometry, gpu->status.state, device);
        gpu->devices &= (uint16_t)~BIT(device.start);
        gpu->open &= (uint16_t)~BIT(device.start);
    } else if (!gpu->share_used) {
        gpu->open |= (uint16_t)BIT(device.start);
    }
    update_availability(gpu, type);
    return true;
}

void gpu_close_device(struct gpu *gpu, const struct node_type *type, unsigned start)
{
    gpu->open &= (uint16_t)~BIT(start);
    update_availability(gpu, type);
}

uint32_t gpu_supply(const struct gpu *gpu, const struct node_type *type, struct need need,
                    bool distinct)
{
    uint32_t supply = 0;

    if (!gpu_can_supply(&gpu->status, need))
        return 0;
    if (need.share)
        return 1;
    FOR_EACH_BIT(start, gpu->open) {
        unsigned profile = gpu->profile_at[start];

        if (need.profiles & BIT(profile))
            supply += distinct ? 1U : (uint32_t)(type->replicas[profile] - gpu->used_at[start]);
    }
    if (gpu->status.dynamic) {
        const struct geometry_state *state = &type->geometry->states[gpu->status.state];

        FOR_EACH_BIT(profile, need.profiles & state->cuttable)
            supply += state->room[profile] * (distinct ? 1U : type->replicas[profile]);
    }
    return supply;
}

/* Field by field: to copy an option whose narrow fields were just stored stalls the processor. */
static void set_option(struct mig_option *option, const struct gpu *gpu,
                       const struct node_type *type, struct mig_instance device, bool is_new)
{
    uint16_t before = gpu->status.state;
    uint16_t after = is_new ? (uint16_t)mig_state_add(type->geometry, before, device) : before;
    uint16_t used = is_new || gpu->share_used ? 0 : gpu->used_at[device.start];

    option->device = (struct mig_device){.profile = device.profile, .start = device.start};
    option->move = (struct mig_move){before, after, device.profile, device.start};
    option->free_replicas = (uint16_t)(type->replicas[device.profile] - used);
    option->used_replicas = used;
    option->gpu_held_units = gpu->status.held_units;
}

/* The commonest case: one profile, of which no instance has a free replica. */
static size_t list_cuts(const struct gpu *gpu, const struct node_type *type, unsigned profile,
                        struct mig_option *options)
{
    const struct mig_geometry *geometry = type->geometry;
    uint16_t before = gpu->status.state;
    const uint16_t *added = &geometry->added[(size_t)before * geometry->placement_count];
    struct mig_option option = {.device.profile = (uint8_t)profile,
                                .move = {.before = before, .profile = (uint8_t)profile},
                                .free_replicas = type->replicas[profile],
                                .gpu_held_units = gpu->status.held_units};
    size_t count = 0;

    FOR_EACH_BIT(start, geometry->states[before].starts[profile]) {
        options[count] = option;
        options[count].device.start = options[count].move.start = (uint8_t)start;
        options[count++].move.after = added[geometry->placement_of[profile][start]];
    }
    return count;
}

size_t gpu_list_options(const struct gpu *gpu, const struct node_type *type, struct need need,
                        struct mig_option *options)
{
    const struct geometry_state *state = &type->geometry->states[gpu->status.state];
    uint32_t cuttable = gpu->status.dynamic ? need.profiles & state->cuttable : 0;
    uint32_t starts = gpu->open;
    size_t count = 0;

    if (!gpu_can_supply(&gpu->status, need))
        return 0;
    if (need.share || (gpu->spare & BIT(MIG_WHOLE_GPU))) { /* Then it has no other device. */
        set_option(options, gpu, type, (struct mig_instance){MIG_WHOLE_GPU, 0}, !gpu->devices);
        return 1;
    }
    if (!(gpu->spare & need.profiles) && cuttable && !(cuttable & (cuttable - 1)))
        return list_cuts(gpu, type, lowest_bit(cuttable), options);
    FOR_EACH_BIT(profile, cuttable)
        starts |= state->starts[profile];
    FOR_EACH_BIT(start, starts) {
        bool is_new = !(gpu->open & BIT(start));

        FOR_EACH_BIT(profile, is_new ? cuttable : need.profiles & BIT(gpu->profile_at[start])) {
            struct mig_instance device = {(uint8_t)profile, (uint8_t)start};

            if (!is_new || state->starts[profile] & BIT(start))
                set_option(&options[count++], gpu, type, device, is_new);
        }
    }
    return count;
}
