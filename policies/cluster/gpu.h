/* One GPU and the devices on it. The undivided GPU is a device like any instance, so MIG off is a
 * fixed layout of one device. A GPU is a plain value: a copy can be used to try things out. */
#ifndef POLICIES_CLUSTER_GPU_H
#define POLICIES_CLUSTER_GPU_H

#include "migpolicy/policy.h"
#include "policies/cluster/node_type.h"

#define UNITS_PER_SHARE (MIG_GPU_UNITS / MIG_FULL_SHARE)

__extension__ typedef __int128 wide_amount_t;

struct gpu {
    struct mig_gpu_status status;
    uint32_t spare;      /* Mask of the profiles of which an existing device has a free replica. */
    uint32_t share_used; /* While not 0, the whole GPU counts as one used replica. */
    uint16_t devices;    /* Masks of start slices. */
    uint16_t open;       /* Devices that have a free replica. */
    uint8_t profile_at[MIG_MAX_SLICES];
    union {
        uint16_t used_at[MIG_MAX_SLICES];
        /* A GPU that gives shares has one device, which leaves room for these. */
        struct {
            uint16_t whole_gpu;    /* used_at[0] */
            uint16_t served_wants; /* In a draft: the wants that have a part of this GPU. */
            uint32_t amounts[PART_AMOUNTS];
        } parts;
    };
};

/* What one want needs of a GPU on some type of node. */
struct need {
    uint32_t profiles;
    uint32_t share;
    uint64_t barred_gpus; /* A mask, which only nodes with slices have. */
};

/* The rest of a need: its count, and what one part of a GPU uses. Only the slower paths read it. */
struct part {
    uint32_t count; /* Of devices. */
    uint32_t share; /* As in the need; if it is 0, the amounts are too. */
    uint32_t amounts[PART_AMOUNTS];
};

static inline bool need_accepts_profile(struct need need, unsigned profile)
{
    return need.share ? need.profiles && profile == MIG_WHOLE_GPU : need.profiles >> profile & 1;
}

static inline bool need_allows_gpu(struct need need, uint32_t index)
{
    return index >= MIG_MAX_GPUS_WITH_SLICES || !(need.barred_gpus >> index & 1);
}

static inline bool gpu_can_supply(const struct mig_gpu_status *gpu, struct need need)
{
    return (gpu->available & need.profiles) && gpu->share_room >= need.share;
}

/* Of a GPU that can supply the need: do its parts leave room for this one, in every capacity? */
bool gpu_admits_part(const struct gpu *gpu, const struct node_type *type, const struct part *part);

/* How much it has left for parts; nothing if it takes none now. */
uint32_t gpu_left_for_parts(const struct gpu *gpu, const struct node_type *type, size_t amount);

/* The least that one device for the need can weigh. */
int64_t need_least_units(const struct node_type *type, struct need need);

/* False if the layout is illegal. `spec` may be NULL for MIG off. */
bool gpu_init(struct gpu *gpu, const struct node_type *type, const struct mig_gpu_spec *spec);

/* Take or give back one replica, or `part` if not NULL, cutting or removing the instance if the GPU
 * is dynamic. False, and no change, if that is impossible. Which replica it is, the cluster keeps
 * track of. */
bool gpu_take(struct gpu *gpu, const struct node_type *type, struct mig_instance device,
              const struct part *part);
bool gpu_give_back(struct gpu *gpu, const struct node_type *type, struct mig_instance device,
                   const struct part *part);

void gpu_withhold(struct gpu *gpu, const struct node_type *type, bool withheld);

/* On a copy: offer no further replica of the device at `start`. */
void gpu_close_device(struct gpu *gpu, const struct node_type *type, unsigned start);

/* How many devices it could give for this need alone. Exact, unless the GPU is dynamic and several
 * profiles would do; then an upper bound. */
uint32_t gpu_supply(const struct gpu *gpu, const struct node_type *type, struct need need,
                    bool distinct);

/* Append the devices that meet the need, by start slice and then profile; return how many.
 * `device.gpu`, `device.want` and `device.replica` are left 0. */
size_t gpu_list_options(const struct gpu *gpu, const struct node_type *type, struct need need,
                        struct mig_option *options);

#endif
