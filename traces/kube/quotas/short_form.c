#include "traces/kube/quotas/short_form.h"

#include <math.h>

#define MOST_GPUS 1e6
#define MOST_IN_ALL 1e8 /* So that sums of MIG_GPU_UNITS stay far within 63 bits. */

static bool read_team(struct quota_draft *draft, const struct value *team, double *total,
                      GError **error)
{
    static const uint32_t first[] = {0};
    struct arena *arena = draft->loader->arena;
    struct quota_node node = quota_node_named(team->name, team->at, false);
    const struct value *required = NULL;
    double gpus = 0;
    double borrow = -1;
    bool reclaims = false;

    if (team->kind != VALUE_MAP)
        return FIELD_FAIL(
            value_field(team), error,
            "a team's quota, such as {gpus: 16}; or else give quotas as {file: PATH}");
    if (!value_expect_keys(team, KEYS("gpus", "borrow", "reclaim"), error) ||
        !value_require(team, "gpus", &required, error) ||
        !value_get_real(team, "gpus", 0, MOST_GPUS, &gpus, error) ||
        !value_get_real(team, "borrow", 0, MOST_GPUS, &borrow, error) ||
        !value_get_boolean(team, "reclaim", &reclaims, error))
        return false;
    *total += gpus;
    if (*total > MOST_IN_ALL)
        return INPUT_FAIL(error, team->at, "the quotas pass the limit of 100,000,000 GPUs in all");

    const struct pair_quota *quota =
        ARENA_MAKE(arena, struct pair_quota, llround(gpus * (double)MIG_GPU_UNITS),
                   borrow < 0 ? NO_LIMIT : llround(borrow * (double)MIG_GPU_UNITS), NO_LIMIT);

    node.parent = (uint32_t)value_count(value_get(draft->loader->scenario, "quotas"));
    node.groups = ARENA_MAKE(arena, struct resource_group, first, 1, first, 1, quota);
    node.group_count = 1;
    node.reclaim = reclaims ? PREEMPT_ANY : PREEMPT_NEVER;
    quota_draft_add_node(draft, node);
    return true;
}

bool short_form_read(struct quota_draft *draft, const struct value *teams, GError **error)
{
    double total = 0;

    draft->quotas->is_short_form = true;
    quota_draft_resource(draft, GPU_WEIGHT_RESOURCE);
    quota_draft_add_flavor(draft, (struct flavor){.name = "default"});
    FOR_EACH_CHILD(team, teams)
        if (!read_team(draft, team, &total, error))
            return false;
    quota_draft_add_node(draft, quota_node_named("all", teams->at, true));
    if (quota_objects(draft->loader, KIND_CLUSTER_QUEUE)->len)
        input_warn(draft->loader->warnings, teams->at,
                   "these quotas take the place of the ClusterQueues in the files");
    return true;
}
