#include "policies/abi/abi.h"

#include <string.h>

struct layout {
    size_t used; /* Without the padding at the end, which an older program leaves unset. */
    size_t alignment;
};

#define ENDS_WITH(name, field)                                                                     \
    {                                                                                              \
        offsetof(struct name, field) + sizeof(__typeof__(((struct name *)NULL)->field)),           \
            _Alignof(struct name)                                                                  \
    }

/* One row for each ABI, from 1, in the order of enum abi_struct. Never change a released row. */
static const struct layout layouts[][ABI_STRUCTS] = {
    {ENDS_WITH(mig_policy, explain), ENDS_WITH(mig_scheduler_spec, kube),
     ENDS_WITH(mig_node_spec, pair_scores), ENDS_WITH(mig_request_spec, preference_count),
     ENDS_WITH(mig_want, one_per_container), ENDS_WITH(mig_option, gpu_held_units)},
    {ENDS_WITH(mig_policy, explain), ENDS_WITH(mig_scheduler_spec, kube),
     ENDS_WITH(mig_node_spec, pair_scores), ENDS_WITH(mig_request_spec, preference_count),
     ENDS_WITH(mig_want, details), ENDS_WITH(mig_option, gpu_held_units)},
};

_Static_assert(sizeof layouts / sizeof *layouts == MIG_POLICY_ABI, "each ABI needs its row");

static size_t size_of(struct layout layout)
{
    return (layout.used + layout.alignment - 1) / layout.alignment * layout.alignment;
}

void abi_convert(enum abi_struct kind, void *to, uint32_t to_abi, const void *from,
                 uint32_t from_abi, size_t count)
{
    struct layout source = layouts[from_abi - 1][kind];
    struct layout target = layouts[to_abi - 1][kind];
    size_t common = source.used < target.used ? source.used : target.used;

    memset(to, 0, count * size_of(target));
    for (size_t i = 0; i < count; i++)
        memcpy((char *)to + i * size_of(target), (const char *)from + i * size_of(source), common);
}

void *abi_copy(struct pool *pool, enum abi_struct kind, uint32_t to_abi, const void *from,
               uint32_t from_abi, size_t count)
{
    void *copy = pool_calloc(pool, count, size_of(layouts[to_abi - 1][kind]));

    if (copy)
        abi_convert(kind, copy, to_abi, from, from_abi, count);
    return copy;
}

/* A call that states no ABI comes from a program of ABI 1. Today's headers give these names to
 * inline functions, so the symbols are defined under other names in C. */
enum mig_status abi_1_cluster_create(const struct mig_node_spec *nodes, size_t node_count,
                                     struct mig_cluster **out) __asm__("mig_cluster_create");
enum mig_status abi_1_scheduler_create(const struct mig_cluster *cluster,
                                       const struct mig_scheduler_spec *spec,
                                       struct mig_scheduler **out) __asm__("mig_scheduler_create");
const struct mig_request_spec *
abi_1_request_spec(const struct mig_request *request) __asm__("mig_request_spec");
bool abi_1_allocate_by_picks(struct mig_context *context, const struct mig_pod *pod,
                             struct mig_decision *decision,
                             mig_pick_f *pick) __asm__("mig_allocate_by_picks");

enum mig_status abi_1_cluster_create(const struct mig_node_spec *nodes, size_t node_count,
                                     struct mig_cluster **out)
{
    return mig_cluster_create_for_abi(nodes, node_count, out, 1);
}

enum mig_status abi_1_scheduler_create(const struct mig_cluster *cluster,
                                       const struct mig_scheduler_spec *spec,
                                       struct mig_scheduler **out)
{
    return mig_scheduler_create_for_abi(cluster, spec, out, 1);
}

const struct mig_request_spec *abi_1_request_spec(const struct mig_request *request)
{
    return mig_request_spec_for_abi(request, 1);
}

bool abi_1_allocate_by_picks(struct mig_context *context, const struct mig_pod *pod,
                             struct mig_decision *decision, mig_pick_f *pick)
{
    return mig_allocate_by_picks_for_abi(context, pod, decision, pick, 1);
}
