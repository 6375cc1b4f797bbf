#include "sim/scenario/delays.h"

static const char *const keys[] = {
    [DELAY_CREATE_INSTANCE] = "create_instance",
    [DELAY_DESTROY_INSTANCE] = "destroy_instance",
    [DELAY_MIG_MODE] = "mig_mode",
    [DELAY_MIG_MANAGER] = "mig_manager",
    [DELAY_NODE_STARTUP] = "node_startup",
    [DELAY_NODE_LOSS] = "node_loss",
    [DELAY_POD_STARTUP] = "pod_startup",
    [DELAYS] = "published",
    NULL,
};

/* Medians of the timings in policies/tests/data/mig_geometry.json; docs/events.md weighs them. */
static const int64_t published_ms[DELAYS] = {
    [DELAY_CREATE_INSTANCE] = 200, [DELAY_DESTROY_INSTANCE] = 210, [DELAY_MIG_MODE] = 6463,
    [DELAY_MIG_MANAGER] = 38000,   [DELAY_POD_STARTUP] = 82000,
};

bool delays_read(const struct value *value, int64_t delays_ms[DELAYS], GError **error)
{
    bool published = value && value->kind != VALUE_MAP;
    unsigned choice = 0;

    if (published && !field_choice(value_field(value), KEYS("published"), &choice, NULL))
        return FIELD_FAIL(value_field(value), error,
                          "published, or times such as {pod_startup: 30s}");
    if (!published && (!value_expect_keys(value, keys, error) ||
                       !value_get_boolean(value, "published", &published, error)))
        return false;
    for (enum delay delay = 0; delay < DELAYS; delay++) {
        delays_ms[delay] = published ? published_ms[delay] : 0;
        if (!value_get_time_ms(value, keys[delay], &delays_ms[delay], error))
            return false;
    }
    return true;
}
