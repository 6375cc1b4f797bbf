/* The future is tried out on the cluster itself: pods are released early, and then restored. */
#include "sim/queue/reservation.h"

#include "sim/engine/binding.h"
#include "sim/engine/gang_queue.h"

struct forecast {
    struct engine *engine;
    struct reservation *reservation;
    uint32_t line;
    GPtrArray *gone; /* Lives. */
    bool found;
};

static void lift(struct engine *engine, struct life *life, GPtrArray *gone)
{
    mig_cluster_release(engine->cluster, &engine->shapes[life->shape].pod, &life->held);
    g_ptr_array_add(gone, life);
}

static void put_back(struct engine *engine, const GPtrArray *gone)
{
    for (guint i = 0; i < gone->len; i++) {
        const struct life *life = gone->pdata[i];

        mig_cluster_restore(engine->cluster, &engine->shapes[life->shape].pod, &life->held);
    }
}

static bool look_further(void *data, const struct departure *departure)
{
    struct forecast *forecast = data;
    struct engine *engine = forecast->engine;
    GArray *places = forecast->reservation->places;

    lift(engine, engine->lives[departure->pod], forecast->gone);
    if (!waiting_line_may_use(engine->waiting, engine->scheduler, forecast->line,
                              departure->held.node))
        return true;
    g_array_index(places, struct member_place, 0).node = departure->held.node;
    forecast->reservation->at_ms = departure->at_ms;
    forecast->found =
        !engine->shapes[forecast->line].gang ||
        gang_find_nodes(engine->outcomes->compiled, (void *)places->data, places->len);
    return !forecast->found;
}

bool reservation_make(struct engine *engine, uint32_t pod, struct reservation *out)
{
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    struct forecast forecast = {engine, out, engine->shapes[shape_now(engine, pod)].line, gone,
                                false};

    reservation_clear(out);
    *out = (struct reservation){.pod = pod, .places = gang_places(engine, pod)};
    departures_preview(engine->departures, look_further, &forecast);
    put_back(engine, gone);
    if (!forecast.found)
        reservation_clear(out);
    return forecast.found;
}

void reservation_clear(struct reservation *reservation)
{
    g_clear_pointer(&reservation->places, g_array_unref);
}

static const struct member_place *place_at(const struct reservation *reservation, guint index)
{
    return &g_array_index(reservation->places, struct member_place, index);
}

void reservation_fence(struct engine *engine, const struct reservation *reservation, bool fenced)
{
    for (guint i = 0; i < reservation->places->len; i++) {
        mig_scheduler_avoid(engine->scheduler, place_at(reservation, i)->node, fenced);
        mig_scheduler_avoid(compiled_plain_scheduler(engine->outcomes->compiled),
                            place_at(reservation, i)->node, fenced);
    }
}

static bool still_holds(struct engine *engine, const struct reservation *reservation, uint32_t node)
{
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct member_place));

    for (guint i = 0; i < reservation->places->len; i++) {
        struct member_place place = *place_at(reservation, i);

        place.pod.bound = true;
        place.pod.node = node;
        if (place.node == node)
            g_array_append_val(places, place);
    }
    FOR_EACH_LINK(link, &engine->residents[node])
        if (((struct life *)link->data)->ends_ms <= reservation->at_ms)
            lift(engine, link->data, gone);

    struct member_place *first = (void *)places->data;
    bool holds = places->len == 1 ? mig_scheduler_fits(engine->scheduler, &first->pod, node)
                                  : gang_find_nodes(engine->outcomes->compiled, first, places->len);

    put_back(engine, gone);
    return holds;
}

/* Where the policy's choice is in the way, it is asked again without the first of those GPUs. */
static bool share_node(struct engine *engine, const struct reservation *reservation, uint32_t pod,
                       uint32_t node)
{
    g_autoptr(GArray) hidden = g_array_new(false, false, sizeof(uint16_t));
    struct mig_pod wanted = engine->shapes[shape_now(engine, pod)].pod;
    struct mig_decision decision;

    wanted.bound = true;
    wanted.node = node;
    for (;;) {
        for (guint i = 0; i < hidden->len; i++)
            mig_cluster_withhold_gpu(engine->cluster, node, g_array_index(hidden, uint16_t, i),
                                     true);

        bool reserved = binding_reserve(engine, pod, &wanted, &decision);

        for (guint i = 0; i < hidden->len; i++)
            mig_cluster_withhold_gpu(engine->cluster, node, g_array_index(hidden, uint16_t, i),
                                     false);
        if (!reserved)
            return false;
        if (still_holds(engine, reservation, node))
            break;
        binding_undo(engine, pod, &decision);
        if (!decision.device_count)
            return false;
        g_array_append_val(hidden, decision.devices->gpu);
    }
    queue_leave(engine, pod);
    binding_confirm(engine, pod, &decision);
    return true;
}

bool reservation_share(struct engine *engine, const struct reservation *reservation, uint32_t pod)
{
    const struct compiled_shape *shape = &engine->shapes[shape_now(engine, pod)];

    for (guint i = 0; !shape->gang && i < reservation->places->len; i++) {
        uint32_t node = place_at(reservation, i)->node;

        if ((!i || node != place_at(reservation, i - 1)->node) &&
            mig_scheduler_fits(engine->scheduler, &shape->pod, node) &&
            share_node(engine, reservation, pod, node))
            return true;
    }
    return false;
}
