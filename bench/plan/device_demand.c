#include "bench/plan/device_demand.h"

#include <math.h>
#include <string.h>

#include "traces/pods/shapes.h"

#define NEVER_FITTING_S 1e9

struct change {
    int64_t at_ms;
    double devices;
};

struct demand {
    GArray *changes;
    GArray *sizes; /* Of guint: the devices that each pod needs on its node. */
};

/* The smallest that serves it, or -1. */
static int profile_of(const struct mig_want *want, const struct mig_node_spec *node,
                      unsigned *replicas)
{
    g_autofree char *resource = g_strndup(
        want->resource,
        strlen(want->resource) -
            (g_str_has_suffix(want->resource, MIG_SHARED_SUFFIX) ? strlen(MIG_SHARED_SUFFIX) : 0));

    *replicas = 1;
    for (size_t i = 0; node->plugin && i < node->plugin->shared_count; i++)
        if (g_str_equal(node->plugin->shared[i].resource, resource))
            *replicas = node->plugin->shared[i].replicas;
    if (g_str_equal(resource, MIG_GPU_RESOURCE))
        return MIG_WHOLE_GPU;
    if (g_str_has_prefix(resource, MIG_PROFILE_RESOURCE_PREFIX))
        return mig_model_find_profile(node->model, resource + strlen(MIG_PROFILE_RESOURCE_PREFIX));
    for (size_t i = 0; i < want->match_count; i++)
        if (want->matches[i].slices == node->slices)
            return g_bit_nth_lsf(want->matches[i].profiles, -1);
    return -1;
}

static void add_pod(const struct pod *pod, const struct mig_request_spec *request,
                    const struct mig_node_spec *node, int64_t end_ms, struct demand *demands)
{
    if (mig_check_constraints(request, node) != MIG_FITS)
        return;
    for (const struct mig_want *want = request->wants; want < request->wants + request->want_count;
         want++) {
        unsigned replicas = 1;
        int profile = profile_of(want, node, &replicas);

        if (profile < 0)
            continue;

        struct demand *demand = &demands[profile];
        double devices = want->share ? (double)want->count * want->share / MIG_FULL_SHARE
                                     : (double)want->count / replicas;
        guint size = (guint)ceil(devices);

        if (!demand->changes)
            *demand = (struct demand){g_array_new(false, false, sizeof(struct change)),
                                      g_array_new(false, false, sizeof(guint))};
        g_array_append_vals(
            demand->changes,
            (struct change[]){{pod->arrival_ms, devices},
                              {pod->duration_ms == RUNS_TO_THE_END
                                   ? end_ms
                                   : MIN(pod->arrival_ms + pod->duration_ms, end_ms),
                               -devices}},
            2);
        g_array_append_val(demand->sizes, size);
    }
}

static int by_time(const void *a, const void *b)
{
    int64_t first = ((const struct change *)a)->at_ms;
    int64_t second = ((const struct change *)b)->at_ms;

    return (first > second) - (first < second);
}

static GArray *tabulate(const struct demand *demand, guint most, guint node_count)
{
    GArray *table = g_array_set_size(g_array_new(false, true, sizeof(double)), most + 1);
    double *shortfalls = (void *)table->data;
    const struct change *changes = (const void *)demand->changes->data;
    double held = 0;
    double peak = 0;

    g_array_sort(demand->changes, by_time);
    for (guint i = 0; i + 1 < demand->changes->len; i++) {
        held += changes[i].devices;
        peak = fmax(peak, held);
        for (guint devices = 0; devices <= most && (double)devices * node_count < held; devices++)
            shortfalls[devices] += (held - (double)devices * node_count) *
                                   (double)(changes[i + 1].at_ms - changes[i].at_ms) / 1000;
    }
    for (guint i = 0; i < demand->sizes->len; i++)
        for (guint devices = 0; devices <= most && devices < g_array_index(demand->sizes, guint, i);
             devices++)
            shortfalls[devices] += NEVER_FITTING_S;
    /* Where nothing is lacking, headroom decides. */
    for (guint devices = 0; devices <= most; devices++)
        shortfalls[devices] += pow(peak / ((double)devices * node_count + 1), 2) / 1000;
    return table;
}

void device_shortfalls(const struct shapes *shapes, const GArray *pods, int64_t before_ms,
                       const struct mig_node_spec *node, guint node_count,
                       GArray *out[MIG_WHOLE_GPU + 1])
{
    struct demand demands[MIG_WHOLE_GPU + 1] = {0};

    for (guint i = 0; i < pods->len && pod_at(pods, i)->arrival_ms < before_ms; i++)
        add_pod(pod_at(pods, i),
                shapes_request(shapes, shapes_get(shapes, pod_at(pods, i)->shape)->request), node,
                before_ms, demands);
    for (size_t profile = 0; profile <= MIG_WHOLE_GPU; profile++) {
        if (!demands[profile].changes)
            continue;
        out[profile] = tabulate(&demands[profile], node->gpu_count * MIG_MAX_SLICES, node_count);
        g_array_unref(demands[profile].changes);
        g_array_unref(demands[profile].sizes);
    }
}
