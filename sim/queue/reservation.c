/* The future is tried out on the cluster itself, in a trial that lifts pods before their time. */
#include "sim/queue/reservation.h"

struct forecast {
    struct engine *engine;
    const struct waiting *waiting;
    struct reservation *reservation;
    uint32_t line;
    bool found;
};

static void lift(const struct engine *engine, const struct pod_record *pod)
{
    require_memory(
        mig_trial_lift(engine->compiled->trial, &shape_of(engine, pod)->pod, &pod->held));
}

static bool look_further(void *data, struct pod_record *leaving)
{
    struct forecast *forecast = data;
    struct engine *engine = forecast->engine;
    GArray *places = forecast->reservation->places;

    lift(engine, leaving);
    if (!waiting_line_may_use(forecast->waiting, forecast->line, leaving->held.node))
        return true;
    g_array_index(places, struct member_place, 0).node = leaving->held.node;
    forecast->reservation->at_ms = leaving->ends_ms;
    forecast->found = !engine->shapes[forecast->line].gang ||
                      gang_find_nodes(engine->compiled, (void *)places->data, places->len);
    return !forecast->found;
}

bool reservation_make(struct engine *engine, const struct waiting *waiting,
                      const struct pod_record *pod, struct reservation *out)
{
    struct forecast forecast = {engine, waiting, out, shape_of(engine, pod)->line, false};
    size_t mark = mig_trial_begin(engine->compiled->trial);

    out->pod = pod->number;
    attempt_member_places(engine, pod, out->places);
    engine_preview_departures(engine, look_further, &forecast);
    mig_trial_roll_back(engine->compiled->trial, mark);
    return forecast.found;
}

static const struct member_place *place_at(const struct reservation *reservation, guint index)
{
    return &g_array_index(reservation->places, struct member_place, index);
}

void reservation_fence(struct engine *engine, const struct reservation *reservation, bool fenced)
{
    for (guint i = 0; i < reservation->places->len; i++) {
        mig_scheduler_avoid(engine->scheduler, place_at(reservation, i)->node, fenced);
        mig_scheduler_avoid(compiled_plain_scheduler(engine->compiled),
                            place_at(reservation, i)->node, fenced);
    }
}

static bool still_holds(struct engine *engine, const struct reservation *reservation, uint32_t node)
{
    size_t mark = mig_trial_begin(engine->compiled->trial);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct member_place));

    for (guint i = 0; i < reservation->places->len; i++) {
        struct member_place place = *place_at(reservation, i);

        place.pod.bound = true;
        place.pod.node = node;
        if (place.node == node)
            g_array_append_val(places, place);
    }
    FOR_EACH_POD_ON(pod, engine, node)
        if (pod->ends_ms <= reservation->at_ms)
            lift(engine, pod);

    struct member_place *first = (void *)places->data;
    bool holds = places->len == 1 ? mig_scheduler_fits(engine->scheduler, &first->pod, node)
                                  : gang_find_nodes(engine->compiled, first, places->len);

    mig_trial_roll_back(engine->compiled->trial, mark);
    return holds;
}

/* Where the policy's choice is in the way, it is asked again without the first of those GPUs. */
static bool share_node(struct engine *engine, const struct reservation *reservation,
                       struct pod_record *pod, uint32_t node)
{
    g_autoptr(GArray) hidden = g_array_new(false, false, sizeof(uint16_t));
    struct mig_pod wanted = shape_of(engine, pod)->pod;
    size_t mark = mig_trial_begin(engine->compiled->trial);

    wanted.bound = true;
    wanted.node = node;
    for (;;) {
        for (guint i = 0; i < hidden->len; i++)
            mig_cluster_withhold_gpu(engine->cluster, node, g_array_index(hidden, uint16_t, i),
                                     true);

        bool placed = attempt_in_trial(engine, pod, &wanted);

        for (guint i = 0; i < hidden->len; i++)
            mig_cluster_withhold_gpu(engine->cluster, node, g_array_index(hidden, uint16_t, i),
                                     false);
        if (!placed)
            return false;
        if (still_holds(engine, reservation, node))
            break;
        mig_trial_roll_back(engine->compiled->trial, mark);
        if (!pod->held.device_count)
            return false;
        g_array_append_val(hidden, pod->held.devices->gpu);
    }
    mig_trial_keep(engine->compiled->trial, mark);
    attempt_bind(engine, pod);
    return true;
}

bool reservation_share(struct engine *engine, const struct reservation *reservation,
                       struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);

    for (guint i = 0; !shape->gang && i < reservation->places->len; i++) {
        uint32_t node = place_at(reservation, i)->node;

        if ((!i || node != place_at(reservation, i - 1)->node) &&
            mig_scheduler_fits(engine->scheduler, &shape->pod, node) &&
            share_node(engine, reservation, pod, node))
            return true;
    }
    return false;
}
