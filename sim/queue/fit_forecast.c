/* The future is tried out on the cluster itself, in a trial that lifts pods before their time. Most
 * nodes will not have freed enough of their GPUs by then, and their pods are only counted. */
#include "sim/queue/fit_forecast.h"

#include "migpolicy/supply.h"
#include "sim/compiled/peers.h"
#include "sim/engine/attempt.h"
#include "sim/engine/seams.h"

/* Far more than the weights of replicas can be out by rounding. */
#define MARGIN_UNITS (MIG_GPU_UNITS / 100)

struct outlook_of_node {
    uint64_t forecast; /* The number of the one that the rest is of. */
    int64_t free_units;
    uint32_t last_counted; /* In `counted`, plus one; 0 if all have been lifted. */
};

struct counted {
    const struct pod_record *pod;
    uint32_t previous; /* Like `last_counted`. */
};

struct fit_forecast {
    struct engine *engine;
    const struct waiting *waiting;
    struct outlook_of_node *nodes;
    struct counted *counted;
    uint32_t capacity;

    uint64_t number;
    uint32_t count;
    uint32_t line;
    int64_t least_units; /* A node with fewer free can take no member. */
    GArray *places;
    int64_t at_ms;
};

/* What a claim or a share needs of a GPU is not told by its weight alone. */
static int64_t least_units_of(const struct engine *engine, const struct mig_request *request)
{
    const struct mig_request_spec *spec = mig_request_spec(request);

    for (size_t i = 0; i < spec->want_count; i++)
        if (spec->wants[i].share || spec->wants[i].details || spec->wants[i].match_count)
            return INT64_MIN;
    return spec->want_count ? mig_request_units(engine->cluster, request) - MARGIN_UNITS
                            : INT64_MIN;
}

static int64_t least_units_of_line(const struct engine *engine, const struct compiled_shape *line)
{
    int64_t units = least_units_of(engine, line->pod.request);

    for (uint32_t i = 1; line->gang && i < line->gang->part_count; i++)
        units = MIN(units,
                    least_units_of(engine, engine->shapes[line->gang->parts[i].shape].pod.request));
    return line->minds_peers || engine->scenario->takes_no_shortcuts ? INT64_MIN : units;
}

/* Count the pod. If its node may then have enough, lift all that are counted there. */
static bool lift_if_enough(struct fit_forecast *forecast, const struct pod_record *pod)
{
    const struct mig_node_status *status =
        mig_node_status(forecast->engine->cluster, pod->held.node);
    struct outlook_of_node *node = &forecast->nodes[pod->held.node];

    if (node->forecast != forecast->number)
        *node = (struct outlook_of_node){forecast->number,
                                         status->gpu_count * MIG_GPU_UNITS - status->held_units, 0};
    if (forecast->count == forecast->capacity) {
        forecast->capacity = 2 * forecast->capacity + 64;
        forecast->counted = g_renew(struct counted, forecast->counted, forecast->capacity);
    }
    forecast->counted[forecast->count++] = (struct counted){pod, node->last_counted};
    node->last_counted = forecast->count;
    node->free_units += pod->held_units;
    if (node->free_units < forecast->least_units)
        return false;
    for (; node->last_counted;
         node->last_counted = forecast->counted[node->last_counted - 1].previous)
        attempt_lift(forecast->engine, forecast->counted[node->last_counted - 1].pod);
    return true;
}

static bool look_further(void *data, struct pod_record *leaving)
{
    struct fit_forecast *forecast = data;
    struct engine *engine = forecast->engine;
    GArray *places = forecast->places;
    const struct compiled_shape *line = &engine->shapes[forecast->line];
    uint32_t node = leaving->held.node;

    if (!lift_if_enough(forecast, leaving))
        return true;
    if (!waiting_line_may_use(forecast->waiting, forecast->line, node)) {
        if (!peers_affect(engine->compiled, line, shape_of(engine, leaving)->pod.request, false))
            return true;
        if (!line->gang && (node = first_usable_node(engine->cluster, engine->scheduler,
                                                     &line->pod)) == MIG_NO_NODE)
            return true;
    }
    g_array_index(places, struct member_place, 0).node = node;
    if (line->gang && !gang_find_nodes(engine->compiled, (void *)places->data, places->len))
        return true;
    forecast->at_ms = leaving->ends_ms;
    return false;
}

static void free_counted(void *forecast)
{
    g_free(((struct fit_forecast *)forecast)->counted);
}

struct fit_forecast *fit_forecast_create(struct engine *engine, const struct waiting *waiting)
{
    struct outlook_of_node *nodes =
        ARENA_NEW(engine->arena, struct outlook_of_node, mig_node_count(engine->cluster));
    struct fit_forecast *forecast =
        ARENA_MAKE(engine->arena, struct fit_forecast, engine, waiting, .nodes = nodes);

    /* The first preview fixes how equal ends are ordered, so it must come before any end moves. */
    engine_preview_departures(engine, look_further, forecast);
    return arena_own(engine->arena, forecast, free_counted);
}

int64_t fit_forecast_make(struct fit_forecast *forecast, uint32_t line, GArray *places)
{
    struct engine *engine = forecast->engine;
    size_t mark = mig_trial_begin(engine->compiled->trial);

    forecast->number++;
    forecast->count = 0;
    forecast->line = line;
    forecast->least_units = least_units_of_line(engine, &engine->shapes[line]);
    forecast->places = places;
    forecast->at_ms = NO_END;
    engine_preview_departures(engine, look_further, forecast);
    mig_trial_roll_back(engine->compiled->trial, mark);
    return forecast->at_ms;
}
