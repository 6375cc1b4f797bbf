#include "sim/fill/fill.h"

#include <math.h>

#include "sim/explain/placements.h"
#include "sim/figures/gpu_usage.h"
#include "sim/fill/offers.h"

/* The published curves have a point for each whole percent of the GPUs that has been asked for: the
 * mean allocation after the offers that come nearest to it, with both rounded to two decimals. */
struct curve {
    GArray *sums;
    GArray *counts;
};

static double two_decimals(double value)
{
    return nearbyint(value * 100) / 100;
}

static void add_sample(struct curve *curve, double offered, double placed, uint32_t gpus)
{
    guint point = (guint)MIN(nearbyint(offered / gpus / 10), 2 * 100 * MOST_FILL);

    g_array_set_size(curve->sums, MAX(curve->sums->len, point + 1));
    g_array_set_size(curve->counts, curve->sums->len);
    g_array_index(curve->sums, double, point) += two_decimals(placed / gpus / 10);
    g_array_index(curve->counts, double, point)++;
}

/* A point that no offer came near has what had been placed before it. */
static GArray *finish_curve(const struct curve *curve)
{
    double *points = (void *)curve->sums->data;

    for (guint i = 0; i < curve->sums->len; i++) {
        double count = g_array_index(curve->counts, double, i);

        points[i] = count > 0 ? two_decimals(points[i] / count) : i ? points[i - 1] : 0;
    }
    return g_array_ref(curve->sums);
}

/* A fill has no engine, so it tells the two observers that it needs by itself. */
static void notify(struct outcomes *outcomes, enum step step, const struct pod_record *pod)
{
    const struct engine engine = {.cluster = outcomes->compiled->cluster,
                                  .shapes = outcomes->compiled->shapes};

    outcomes_observer.on[step](outcomes, &engine, pod);
    if (outcomes->placements && placements_observer.on[step])
        placements_observer.on[step](outcomes->placements, &engine, pod);
}

static enum mig_status offer(struct outcomes *outcomes, uint32_t number)
{
    struct pod_record pod = {number, pod_at(outcomes->pods, number)->shape, .end = POD_REJECTED};
    const struct compiled_shape *shape = &outcomes->compiled->shapes[pod.shape];
    bool can_run = shape->can_run && !shape->source->life.name_is_taken;
    enum mig_status status =
        can_run ? mig_scheduler_decide(outcomes->scheduler, &shape->pod, &pod.held) : MIG_NO_PLACE;

    notify(outcomes, STEP_SUBMITTED, &pod);
    if (status == MIG_OK)
        status = mig_cluster_commit(outcomes->compiled->cluster, &shape->pod, &pod.held);
    if (status == MIG_OK) {
        mig_scheduler_observe(outcomes->scheduler, MIG_POD_PLACED, &shape->pod, &pod.held);
        notify(outcomes, STEP_STARTED, &pod);
        return status;
    }
    pod.end = can_run || shape->source->rejection ? POD_REJECTED : POD_NEVER_FIT;
    pod.reason = can_run ? "it had no place when it was offered" : NULL;
    notify(outcomes, STEP_ENDED, &pod);
    return status;
}

bool fill_run(struct outcomes *outcomes, struct run_result *result, GError **error)
{
    const struct compiled *compiled = outcomes->compiled;
    g_autoptr(GArray) sums = g_array_new(false, true, sizeof(double));
    g_autoptr(GArray) counts = g_array_new(false, true, sizeof(double));
    struct curve curve = {sums, counts};
    double offered = 0;
    double placed = 0;

    for (uint32_t pod = 0; pod < outcomes->submitted; pod++) {
        double demand = offers_demand(compiled, pod_at(outcomes->pods, pod)->shape);
        enum mig_status status = offer(outcomes, pod);

        if (status != MIG_OK && status != MIG_NO_PLACE) {
            g_set_error(error, SIM_ERROR, 0, "policy %s, offer %u: %s", result->policy, pod,
                        mig_status_text(status));
            return false;
        }
        offered += demand;
        placed += status == MIG_OK ? demand : 0;
        add_sample(&curve, offered, placed, mig_gpu_count(compiled->cluster));
    }
    result->gpu = gpu_usage_figures(gpu_usage_create(compiled, result));
    result->fill_curve = finish_curve(&curve);
    return true;
}
