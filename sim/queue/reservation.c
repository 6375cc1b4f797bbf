/* The future is tried out on the cluster itself, in a trial that lifts pods before their time. */
#include "sim/queue/reservation.h"

#include "migpolicy/peers.h"
#include "sim/compiled/peers.h"
#include "sim/engine/seams.h"

#define REMEMBERED_REQUESTS 16

/* What the reservation leaves of a node for pods that run past its time. */
struct spare_room {
    uint64_t version;
    int64_t cpu_milli;
    int64_t memory_bytes;
    const struct mig_request *requests[REMEMBERED_REQUESTS]; /* By their numbers, modulo that. */
    bool has_devices[REMEMBERED_REQUESTS];
};

static void note_pod(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct reservation *reservation = state;

    (void)engine;
    reservation->changes += reservation->is_reserved[pod->held.node];
}

struct reservation *reservation_create(struct engine *engine)
{
    static const struct observer observer = {
        .on = {[STEP_BOUND] = note_pod, [STEP_RELEASED] = note_pod}};
    uint32_t node_count = mig_node_count(engine->cluster);
    struct reservation *reservation =
        ARENA_MAKE(engine->arena, struct reservation,
                   .places = arena_array(engine->arena, sizeof(struct member_place)),
                   .is_reserved = ARENA_NEW(engine->arena, bool, node_count),
                   .spare_rooms = ARENA_NEW(engine->arena, struct spare_room *, node_count));

    engine_watch(engine, &observer, reservation);
    return reservation;
}

static const struct member_place *place_at(const struct reservation *reservation, guint index)
{
    return &g_array_index(reservation->places, struct member_place, index);
}

static void mark_nodes(const struct reservation *reservation, bool is_reserved)
{
    for (guint i = 0; i < reservation->places->len; i++)
        reservation->is_reserved[place_at(reservation, i)->node] = is_reserved;
}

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
    const struct compiled_shape *line = &engine->shapes[forecast->line];
    uint32_t node = leaving->held.node;

    lift(engine, leaving);
    if (!waiting_line_may_use(forecast->waiting, forecast->line, node)) {
        if (!peers_affect(engine->compiled, line, shape_of(engine, leaving)->pod.request, false))
            return true;
        if (!line->gang && (node = first_usable_node(engine->cluster, engine->scheduler,
                                                     &line->pod)) == MIG_NO_NODE)
            return true;
    }
    g_array_index(places, struct member_place, 0).node = node;
    forecast->reservation->at_ms = leaving->ends_ms;
    forecast->found =
        !line->gang || gang_find_nodes(engine->compiled, (void *)places->data, places->len);
    return !forecast->found;
}

bool reservation_make(struct engine *engine, const struct waiting *waiting,
                      const struct pod_record *pod, struct reservation *out)
{
    struct forecast forecast = {engine, waiting, out, shape_of(engine, pod)->line, false};
    size_t mark = mig_trial_begin(engine->compiled->trial);

    mark_nodes(out, false);
    out->pod = pod->number;
    out->changes++;
    attempt_member_places(engine, pod, out->places);
    engine_preview_departures(engine, look_further, &forecast);
    mig_trial_roll_back(engine->compiled->trial, mark);
    if (!forecast.found)
        g_array_set_size(out->places, 0);
    mark_nodes(out, true);
    return forecast.found;
}

static void fence(struct engine *engine, const struct reservation *reservation, bool fenced)
{
    for (guint i = 0; i < reservation->places->len; i++) {
        mig_scheduler_avoid(engine->scheduler, place_at(reservation, i)->node, fenced);
        mig_scheduler_avoid(compiled_plain_scheduler(engine->compiled),
                            place_at(reservation, i)->node, fenced);
    }
}

static const struct compiled_shape *reserved_shape(const struct engine *engine,
                                                   const struct reservation *reservation)
{
    return shape_of(engine, engine->records[reservation->pod]);
}

struct horizon {
    const struct engine *engine;
    int64_t at_ms;
};

static bool lift_if_due(void *data, struct pod_record *leaving)
{
    const struct horizon *horizon = data;

    if (leaving->ends_ms <= horizon->at_ms)
        lift(horizon->engine, leaving);
    return leaving->ends_ms <= horizon->at_ms;
}

/* After a pod was put on the node. With peers, all other nodes matter too. */
static bool still_holds(struct engine *engine, const struct reservation *reservation, uint32_t node)
{
    size_t mark = mig_trial_begin(engine->compiled->trial);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct member_place));
    bool everywhere = reserved_shape(engine, reservation)->minds_peers;

    for (guint i = 0; i < reservation->places->len; i++) {
        struct member_place place = *place_at(reservation, i);

        place.pod.bound = true;
        place.pod.node = place.node;
        if (everywhere || place.node == node)
            g_array_append_val(places, place);
    }
    if (everywhere) {
        engine_preview_departures(engine, lift_if_due,
                                  &(struct horizon){engine, reservation->at_ms});
    } else {
        FOR_EACH_POD_ON(pod, engine, node)
            lift_if_due(&(struct horizon){engine, reservation->at_ms}, pod);
    }

    struct member_place *first = (void *)places->data;
    bool holds = places->len == 1 ? mig_scheduler_fits(engine->scheduler, &first->pod, first->node)
                                  : gang_find_nodes(engine->compiled, first, places->len);

    mig_trial_roll_back(engine->compiled->trial, mark);
    return holds;
}

/* A peer can be in the way from any node, so the policy is asked again until it is not. */
static enum attempt try_peer_elsewhere(struct engine *engine, const struct reservation *reservation,
                                       struct pod_record *pod)
{
    g_autoptr(GArray) avoided = g_array_new(false, false, sizeof(uint32_t));
    const struct mig_pod *wanted = &shape_of(engine, pod)->pod;
    size_t mark = mig_trial_begin(engine->compiled->trial);
    enum attempt attempt = PLACED;

    for (;;) {
        fence(engine, reservation, true);
        if (!attempt_in_trial(engine, pod, wanted))
            attempt = attempt_could_succeed(engine, wanted) ? DECLINED : NO_ROOM;
        fence(engine, reservation, false);
        if (attempt != PLACED || still_holds(engine, reservation, pod->held.node))
            break;
        mig_trial_roll_back(engine->compiled->trial, mark);
        mig_scheduler_avoid(engine->scheduler, pod->held.node, true);
        g_array_append_val(avoided, pod->held.node);
    }
    for (guint i = 0; i < avoided->len; i++)
        mig_scheduler_avoid(engine->scheduler, g_array_index(avoided, uint32_t, i), false);
    mig_trial_keep(engine->compiled->trial, mark);
    if (attempt == PLACED)
        attempt_bind(engine, pod);
    return attempt;
}

static bool is_peer_of_reserved(const struct engine *engine, const struct reservation *reservation,
                                const struct compiled_shape *shape)
{
    const struct compiled_shape *reserved = reserved_shape(engine, reservation);

    for (uint32_t i = 0; shape->gang && i < shape->gang->part_count; i++)
        if (peers_affect(engine->compiled, reserved,
                         engine->shapes[shape->gang->parts[i].shape].pod.request, false))
            return true;
    return peers_affect(engine->compiled, reserved, shape->pod.request, false);
}

enum attempt reservation_try_elsewhere(struct engine *engine, const struct reservation *reservation,
                                       struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);

    if (engine->compiled->minds_peers && is_peer_of_reserved(engine, reservation, shape))
        return shape->gang ? NO_ROOM : try_peer_elsewhere(engine, reservation, pod);
    fence(engine, reservation, true);

    enum attempt attempt = attempt_pod(engine, pod, false);

    fence(engine, reservation, false);
    return attempt;
}

/* Where the policy's choice is in the way, it is asked again without the first of those GPUs. If it
 * succeeds, the pod is placed within the caller's trial. */
static bool share_node(struct engine *engine, const struct reservation *reservation,
                       struct pod_record *pod, struct mig_pod wanted, uint32_t node)
{
    g_autoptr(GArray) hidden = g_array_new(false, false, sizeof(uint16_t));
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
            return true;
        mig_trial_roll_back(engine->compiled->trial, mark);
        if (!pod->held.device_count)
            return false;
        g_array_append_val(hidden, pod->held.devices->gpu);
    }
}

static struct spare_room *spare_room_on(const struct engine *engine,
                                        const struct reservation *reservation, uint32_t node)
{
    const struct mig_node_status *status = mig_node_status(engine->cluster, node);

    if (!reservation->spare_rooms[node])
        reservation->spare_rooms[node] = ARENA_NEW(engine->arena, struct spare_room, 1);

    struct spare_room *spare = reservation->spare_rooms[node];

    if (spare->version == reservation_version(engine, reservation))
        return spare;
    *spare = (struct spare_room){.version = reservation_version(engine, reservation),
                                 .cpu_milli = status->cpu_free_milli,
                                 .memory_bytes = status->memory_free_bytes};
    FOR_EACH_POD_ON(pod, engine, node) {
        if (pod->ends_ms <= reservation->at_ms) {
            spare->cpu_milli += shape_of(engine, pod)->pod.cpu_milli;
            spare->memory_bytes += shape_of(engine, pod)->pod.memory_bytes;
        }
    }
    for (guint i = 0; i < reservation->places->len; i++) {
        if (place_at(reservation, i)->node == node) {
            spare->cpu_milli -= place_at(reservation, i)->pod.cpu_milli;
            spare->memory_bytes -= place_at(reservation, i)->pod.memory_bytes;
        }
    }
    return spare;
}

/* A predictable policy gives all pods of a request the same devices, so one trial speaks for them.
 */
bool reservation_may_share(struct engine *engine, struct reservation *reservation, uint32_t line,
                           const struct mig_pod *least, uint32_t node)
{
    const struct mig_request *request = mig_request_base(least->request);

    if (!mig_scheduler_is_predictable(engine->scheduler, request) ||
        reserved_shape(engine, reservation)->minds_peers || least->bound ||
        engine->scenario->takes_no_shortcuts)
        return true;

    struct spare_room *spare = spare_room_on(engine, reservation, node);
    uint32_t slot = mig_request_id(request) % REMEMBERED_REQUESTS;

    if (least->cpu_milli > spare->cpu_milli || least->memory_bytes > spare->memory_bytes)
        return false;
    if (spare->requests[slot] != request) {
        size_t mark = mig_trial_begin(engine->compiled->trial);

        reservation->stand_in.shape = line;
        spare->requests[slot] = request;
        spare->has_devices[slot] = share_node(engine, reservation, &reservation->stand_in,
                                              (struct mig_pod){.request = request}, node);
        mig_trial_roll_back(engine->compiled->trial, mark);
    }
    return spare->has_devices[slot];
}

bool reservation_share(struct engine *engine, struct reservation *reservation,
                       struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);
    size_t mark = mig_trial_begin(engine->compiled->trial);

    for (guint i = 0; !shape->gang && i < reservation->places->len; i++) {
        uint32_t node = place_at(reservation, i)->node;

        if ((!i || node != place_at(reservation, i - 1)->node) &&
            mig_scheduler_fits(engine->scheduler, &shape->pod, node) &&
            reservation_may_share(engine, reservation, shape->line, &shape->pod, node) &&
            share_node(engine, reservation, pod, shape->pod, node)) {
            mig_trial_keep(engine->compiled->trial, mark);
            attempt_bind(engine, pod);
            return true;
        }
    }
    return false;
}
