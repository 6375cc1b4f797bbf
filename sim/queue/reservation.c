#include "sim/queue/reservation.h"

#include "migpolicy/peers.h"
#include "sim/compiled/peers.h"
#include "sim/engine/seams.h"
#include "sim/queue/fit_forecast.h"

#define REMEMBERED_REQUESTS 16

/* What comes of trying a pod of one request on a reserved node. */
struct outcome {
    const struct mig_request *request; /* NULL if the entry is free. */
    bool has_devices;                  /* Else it fails, even if it leaves enough CPU and memory. */
    bool leaves_own_trace;             /* Each failure does, so the next does not tell it. */
    uint64_t distance;                 /* By which a failure moves the random stream. */
};

/* What the reservation leaves of a node for pods that run past its time. */
struct spare_room {
    uint64_t version;
    struct pod_size size;
    struct outcome outcomes[REMEMBERED_REQUESTS]; /* By request, modulo that. */
};

static void note_pod(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct reservation *reservation = state;

    (void)engine;
    reservation->changes += reservation->is_reserved[pod->held.node];
}

struct reservation *reservation_create(struct engine *engine, const struct waiting *waiting)
{
    static const struct observer observer = {
        .on = {[STEP_BOUND] = note_pod, [STEP_RELEASED] = note_pod}};
    uint32_t node_count = mig_node_count(engine->cluster);
    struct reservation *reservation =
        ARENA_MAKE(engine->arena, struct reservation,
                   .places = arena_array(engine->arena, sizeof(struct member_place)),
                   .forecast = fit_forecast_create(engine, waiting),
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

static bool wants_any_free_gpus(const struct reservation *reservation)
{
    for (guint i = 0; i < reservation->places->len; i++)
        if (!mig_request_wants_any_gpus(place_at(reservation, i)->pod.request))
            return false;
    return true;
}

bool reservation_make(struct engine *engine, const struct pod_record *pod, struct reservation *out)
{
    mark_nodes(out, false);
    attempt_member_places(engine, pod, out->places);
    out->pod = pod->number;
    out->changes++;
    out->at_ms = fit_forecast_make(out->forecast, shape_of(engine, pod)->line, out->places);
    if (out->at_ms == NO_END)
        g_array_set_size(out->places, 0);
    out->minds_peers = engine->shapes[pod->shape].minds_peers;
    out->takes_any_gpus = wants_any_free_gpus(out);
    mark_nodes(out, true);
    return out->at_ms != NO_END;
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
        attempt_lift(horizon->engine, leaving);
    return leaving->ends_ms <= horizon->at_ms;
}

/* After a pod was put on the node. With peers, all other nodes matter too. */
static bool still_holds(struct engine *engine, const struct reservation *reservation, uint32_t node)
{
    size_t mark = mig_trial_begin(engine->compiled->trial);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct member_place));
    bool everywhere = reservation->minds_peers;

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
                                 .size = {status->cpu_free_milli, status->memory_free_bytes}};
    FOR_EACH_POD_ON(pod, engine, node) {
        if (pod->ends_ms <= reservation->at_ms) {
            spare->size.cpu_milli += shape_of(engine, pod)->pod.cpu_milli;
            spare->size.memory_bytes += shape_of(engine, pod)->pod.memory_bytes;
        }
    }
    for (guint i = 0; i < reservation->places->len; i++) {
        if (place_at(reservation, i)->node == node) {
            spare->size.cpu_milli -= place_at(reservation, i)->pod.cpu_milli;
            spare->size.memory_bytes -= place_at(reservation, i)->pod.memory_bytes;
        }
    }
    return spare;
}

bool reservation_can_foresee(const struct engine *engine, const struct reservation *reservation,
                             const struct mig_pod *pod, enum mig_foresight foresight)
{
    return foresight != MIG_UNFORESEEN && !reservation->minds_peers && !pod->bound &&
           !engine->scenario->takes_no_shortcuts &&
           (foresight != MIG_ANY_FREE_GPUS || reservation->takes_any_gpus) &&
           (foresight != MIG_ANY_ONE_DEVICE_LEARNT || !engine->compiled->minds_trials);
}

/* Leaves no trace. `distance` is by how much a failure would have moved the stream. */
static bool rehearse(struct engine *engine, struct reservation *reservation, struct mig_pod wanted,
                     uint32_t node, uint64_t *distance)
{
    size_t mark = mig_trial_begin(engine->compiled->trial);
    uint64_t before = mig_scheduler_move_stream(engine->scheduler, 0);
    bool succeeds = share_node(engine, reservation, &reservation->stand_in, wanted, node);
    uint64_t moved = mig_scheduler_move_stream(engine->scheduler, 0) - before;

    mig_trial_roll_back(engine->compiled->trial, mark);
    mig_scheduler_move_stream(engine->scheduler, -moved);
    *distance = succeeds ? 0 : moved;
    return succeeds;
}

struct visitor {
    struct engine *engine;
    const struct reservation *reservation;
    struct mig_pod pod;
};

static bool leaves_room(void *data, const struct mig_decision *decision)
{
    struct visitor *visitor = data;
    struct mig_trial *trial = visitor->engine->compiled->trial;
    size_t mark = mig_trial_begin(trial);
    bool holds = require_memory(mig_trial_place(trial, NULL, &visitor->pod, decision)) != MIG_OK ||
                 still_holds(visitor->engine, visitor->reservation, decision->node);

    mig_trial_roll_back(trial, mark);
    return holds;
}

/* All pods of a request have the same choice of devices, so the largest and the smallest speak for
 * the rest. */
static struct outcome find_outcome(struct engine *engine, struct reservation *reservation,
                                   const struct mig_request *request, uint32_t node)
{
    const struct mig_node_status *status = mig_node_status(engine->cluster, node);
    enum mig_foresight foresight = mig_scheduler_foresight(engine->scheduler, request);
    struct mig_pod smallest = {.request = request};
    struct mig_pod largest = {request, status->cpu_free_milli,
                              .memory_bytes = status->memory_free_bytes};
    struct outcome outcome = {.request = request};

    if (foresight == MIG_BY_GPUS_ALONE || foresight == MIG_ANY_FREE_GPUS) {
        outcome.has_devices = rehearse(engine, reservation, smallest, node, &outcome.distance);
        if (outcome.has_devices && foresight == MIG_ANY_FREE_GPUS)
            rehearse(engine, reservation, largest, node, &outcome.distance);
        return outcome;
    }

    struct mig_survey survey =
        mig_scheduler_survey(engine->scheduler, request, node, leaves_room,
                             &(struct visitor){engine, reservation, smallest});

    outcome.has_devices = survey.may_be_accepted;
    outcome.leaves_own_trace = !survey.draws_evenly || foresight == MIG_ANY_ONE_DEVICE_LEARNT;
    if (!outcome.leaves_own_trace)
        rehearse(engine, reservation, largest, node, &outcome.distance);
    return outcome;
}

static const struct outcome *outcome_on(struct engine *engine, struct reservation *reservation,
                                        uint32_t line, uint32_t node)
{
    const struct mig_request *request = mig_request_base(engine->shapes[line].pod.request);
    struct outcome *outcome = &spare_room_on(engine, reservation, node)
                                   ->outcomes[mig_request_id(request) % REMEMBERED_REQUESTS];

    if (outcome->request != request) {
        reservation->stand_in.shape = line;
        *outcome = find_outcome(engine, reservation, request, node);
    }
    return outcome;
}

static bool may_succeed(const struct reservation *reservation, const struct outcome *outcome,
                        struct pod_size size, uint32_t node)
{
    return outcome->has_devices && pod_size_is_within(size, reservation->spare_rooms[node]->size);
}

bool reservation_may_share(struct engine *engine, struct reservation *reservation, uint32_t line,
                           struct pod_size size, uint32_t node)
{
    const struct outcome *outcome = outcome_on(engine, reservation, line, node);

    return outcome->leaves_own_trace || may_succeed(reservation, outcome, size, node);
}

uint64_t reservation_failure_distance(struct engine *engine, struct reservation *reservation,
                                      uint32_t line, uint32_t node)
{
    return outcome_on(engine, reservation, line, node)->distance;
}

/* If it is, the policy is left as if the attempt had been made. */
static bool is_bound_to_fail(struct engine *engine, struct reservation *reservation,
                             const struct compiled_shape *shape, uint32_t node)
{
    if (!reservation_can_foresee(engine, reservation, &shape->pod,
                                 mig_scheduler_foresight(engine->scheduler, shape->pod.request)))
        return false;

    const struct outcome *outcome = outcome_on(engine, reservation, shape->line, node);

    if (may_succeed(reservation, outcome, pod_size_of(&shape->pod), node))
        return false;
    if (outcome->leaves_own_trace)
        require_memory(mig_scheduler_refuse_all(engine->scheduler, &shape->pod, node));
    else
        mig_scheduler_move_stream(engine->scheduler, outcome->distance);
    return true;
}

uint32_t reservation_next_node(const struct reservation *reservation, guint *at)
{
    if (*at == reservation->places->len)
        return MIG_NO_NODE;

    uint32_t node = place_at(reservation, *at)->node;

    while (*at < reservation->places->len && place_at(reservation, *at)->node == node)
        ++*at;
    return node;
}

bool reservation_share(struct engine *engine, struct reservation *reservation,
                       struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(engine, pod);
    size_t mark = mig_trial_begin(engine->compiled->trial);
    guint at = 0;

    for (uint32_t node = 0;
         !shape->gang && (node = reservation_next_node(reservation, &at)) != MIG_NO_NODE;) {
        if (mig_scheduler_fits(engine->scheduler, &shape->pod, node) &&
            !is_bound_to_fail(engine, reservation, shape, node) &&
            share_node(engine, reservation, pod, shape->pod, node)) {
            mig_trial_keep(engine->compiled->trial, mark);
            attempt_bind(engine, pod);
            return true;
        }
    }
    return false;
}
