#include "sim/status/namespace_limits.h"

#include "sim/quota/resource_quota.h"

static const struct namespace_limit *limit_at(const struct quotas *quotas, uint32_t index)
{
    return &g_array_index(quotas->limits, struct namespace_limit, index);
}

static bool refuse(struct status *status, guint pod, const struct shape_quota *quota,
                   const int64_t *used)
{
    for (uint32_t i = 0; i < quota->charge_count; i++) {
        struct quota_amount charge = quota->charges[i];
        const struct namespace_limit *limit =
            limit_at(status->scenario->loader->quotas, charge.index);

        if (used[charge.index] + charge.amount <= limit->hard)
            continue;

        g_autoptr(GString) text = g_string_new("The API server would not create it now: ");

        namespace_describe_excess(limit, used[charge.index], charge.amount, text);
        status->quota_verdicts[pod] =
            (struct quota_verdict){true, arena_text(status->arena, text->str)};
        return true;
    }
    return false;
}

/* Charge the pods that exist, or else those that arrive at `file` and are yet to be created. */
static void charge_pods(struct status *status, const GArray *pods, bool existing, int64_t file,
                        int64_t *used)
{
    for (guint i = 0; i < pods->len; i++) {
        const struct compiled_shape *shape = &status->compiled->shapes[pod_at(pods, i)->shape];
        const struct recorded_workload *recorded = shape->source->recorded_workload;
        const struct shape_quota *quota =
            quota_of_shape(status->scenario->loader->quotas, shape->origin);
        bool exists = !file && !(recorded && recorded->lacks_pods);

        if (pod_at(pods, i)->arrival_ms != file || exists != existing ||
            (!exists && (status->quota_verdicts[i].holds || shape->source->rejection ||
                         refuse(status, i, quota, used))))
            continue;
        for (uint32_t at = 0; at < quota->charge_count; at++)
            used[quota->charges[at].index] =
                MIN(used[quota->charges[at].index] + quota->charges[at].amount, INT64_MAX / 2);
    }
}

void namespace_limits_judge(struct status *status, const GArray *pods)
{
    const struct quotas *quotas = status->scenario->loader->quotas;
    guint count = quotas->limits->len;
    g_autofree int64_t *used = g_new0(int64_t, count + 1);
    int64_t files = pods->len ? pod_at(pods, pods->len - 1)->arrival_ms : 0;

    charge_pods(status, pods, true, 0, used);
    for (guint i = 0; i < count; i++) {
        const struct namespace_limit *limit = limit_at(quotas, i);
        bool is_cpu = g_strv_contains(KEYS("cpu", "requests.cpu", "limits.cpu"), limit->resource);
        struct quota_use use = {
            .name = arena_printf(status->arena, "%s/%s", limit->space, limit->object),
            .resource = limit->resource,
            .unit = is_cpu ? 1000 : 1,
            .quota = limit->hard,
            .used = used[i]};

        g_array_append_val(status->quota_uses, use);
    }
    for (int64_t file = 0; file <= files; file++) {
        g_autofree int64_t *with_file = g_memdup2(used, (count + 1) * sizeof *used);

        charge_pods(status, pods, false, file, with_file);
    }
}
