#include "sim/speed/outlook.h"

#include <math.h>

#include "migpolicy/parts.h"
#include "traces/loader/inventory.h"

#define UNKNOWN (-1.0)

struct outlook {
    double *least_rates; /* By shape. */
    GArray **samples;    /* By request: a node of each type and speed that it may use. */
};

static struct outlook *outlook_of(struct speeds *speeds)
{
    const struct compiled *compiled = speeds->engine->compiled;
    struct arena *arena = speeds->engine->arena;

    if (speeds->outlook)
        return speeds->outlook;
    speeds->outlook =
        ARENA_MAKE(arena, struct outlook, ARENA_NEW(arena, double, compiled->shape_count),
                   ARENA_NEW(arena, GArray *, compiled->request_count));
    for (uint32_t i = 0; i < compiled->shape_count; i++)
        speeds->outlook->least_rates[i] = UNKNOWN;
    return speeds->outlook;
}

static bool is_sampled(const struct engine *engine, const GArray *samples, uint32_t node)
{
    for (guint i = 0; i < samples->len; i++) {
        uint32_t other = g_array_index(samples, uint32_t, i);

        if (mig_node_status(engine->cluster, other)->type ==
                mig_node_status(engine->cluster, node)->type &&
            inventory_speed(engine->scenario->loader, other) ==
                inventory_speed(engine->scenario->loader, node))
            return true;
    }
    return false;
}

static const GArray *samples_for(struct speeds *speeds, const struct mig_request *request)
{
    const struct engine *engine = speeds->engine;
    GArray **samples = &outlook_of(speeds)->samples[mig_request_id(mig_request_base(request))];

    if (*samples)
        return *samples;
    *samples = arena_array(engine->arena, sizeof(uint32_t));
    for (uint32_t node = 0; node < mig_node_count(engine->cluster); node++) {
        struct mig_node_spec spec = *mig_node_spec(engine->cluster, node);

        spec.cordoned = false;
        if (spec.gpu_count && !is_sampled(engine, *samples, node) &&
            mig_check_constraints(mig_request_spec(request), &spec) == MIG_FITS)
            g_array_append_val(*samples, node);
    }
    return *samples;
}

static double least_rate_on(const struct speeds *speeds, const struct compiled_shape *shape,
                            uint32_t node, unsigned want)
{
    const struct mig_cluster *cluster = speeds->engine->cluster;
    uint32_t type = mig_node_status(cluster, node)->type;
    uint32_t profiles = mig_want_profiles(shape->pod.request, type, want);
    bool is_share = mig_want_share(shape->pod.request, type, want) > 0;
    double rate = INFINITY;

    for (unsigned bit = 0; bit <= MIG_WHOLE_GPU; bit++) {
        unsigned profile = bit == MIG_SHARE_OF_GPU ? MIG_WHOLE_GPU : bit;

        if (!(profiles >> bit & 1))
            continue;
        if (is_share ? speeds->has_demands
                     : factor_taking_turns(speeds->most_busy *
                                           mig_node_replicas(cluster, node, profile)) < 1)
            return SLOWS_OTHERS;
        rate = fmin(rate, speeds_use_of(speeds, shape, node, want, profile).alone);
    }
    return rate;
}

double outlook_least_rate(struct speeds *speeds, uint32_t shape)
{
    const struct compiled_shape *own = &speeds->engine->shapes[shape];
    double *rate = &outlook_of(speeds)->least_rates[shape];

    if (*rate != UNKNOWN)
        return *rate;

    const GArray *samples = samples_for(speeds, own->pod.request);

    *rate = INFINITY;
    for (guint i = 0; i < samples->len; i++)
        for (unsigned want = 0; want < mig_request_spec(own->pod.request)->want_count; want++)
            *rate =
                fmin(*rate, least_rate_on(speeds, own, g_array_index(samples, uint32_t, i), want));
    return *rate;
}
