#include "traces/cluster/autoscale.h"

#define MINUTE_MS INT64_C(60000)

/* cluster-autoscaler's own, but for the start-up, which depends on the cloud. */
static const struct autoscaling defaults = {.startup_ms = 5 * MINUTE_MS,
                                            .utilization_threshold = 0.5,
                                            .unneeded_ms = 10 * MINUTE_MS,
                                            .unready_ms = 20 * MINUTE_MS,
                                            .delay_after_add_ms = 10 * MINUTE_MS};

static bool read_sizes(const struct value *map, const struct value *count, struct autoscaling *out,
                       GError **error)
{
    const struct value *most = NULL;
    int64_t min = 0;
    int64_t max = 0;

    if (!value_require(map, "max", &most, error) ||
        !field_integer(value_field(most), 0, MAX_NODES, &max, error) ||
        !value_get_integer(map, "min", 0, MAX_NODES, &min, error))
        return false;
    if (min > max)
        return INPUT_FAIL(error, map->at, "min is %u and max is %u; expected min to be at most max",
                          (guint)min, (guint)max);
    out->min = (guint)min;
    out->max = (guint)max;
    out->start = count ? out->start : out->min;
    return (out->start >= out->min && out->start <= out->max) ||
           INPUT_FAIL(error, count->at,
                      "count, the size at the start, is %u; expected a number from the group's min "
                      "to its max, %u to %u. Leave it out to start at min",
                      out->start, out->min, out->max);
}

bool autoscale_read(struct loader *loader, const struct value *entry, struct node_group *group,
                    GError **error)
{
    const struct value *map = value_get(entry, "autoscale");
    struct autoscaling own = defaults;

    if (!map)
        return true;
    if (map->kind != VALUE_MAP)
        return FIELD_FAIL(value_field(map), error, "the group's sizes, such as {min: 0, max: 12}");
    own.start = group->count;
    own.unready_ms = group->is_spot ? 0 : own.unready_ms; /* The cloud has taken it back. */
    if (!value_expect_keys(map,
                           KEYS("min", "max", "startup", "priority", "scale_up_delay",
                                "utilization_threshold", "unneeded_time", "unready_time",
                                "delay_after_add"),
                           error) ||
        !read_sizes(map, value_get(entry, "count"), &own, error) ||
        !value_get_time_ms(map, "startup", &own.startup_ms, error) ||
        !value_get_integer(map, "priority", INT32_MIN, INT32_MAX, &own.priority, error) ||
        !value_get_time_ms(map, "scale_up_delay", &own.scale_up_delay_ms, error) ||
        !value_get_real(map, "utilization_threshold", 0, 1, &own.utilization_threshold, error) ||
        !value_get_time_ms(map, "unneeded_time", &own.unneeded_ms, error) ||
        !value_get_time_ms(map, "unready_time", &own.unready_ms, error) ||
        !value_get_time_ms(map, "delay_after_add", &own.delay_after_add_ms, error))
        return false;
    group->autoscale = arena_copy(loader->arena, &own, sizeof own);
    group->count = own.max;
    return true;
}
