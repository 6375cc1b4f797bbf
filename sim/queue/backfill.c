/* The first pod that does not fit gets a reservation. Later pods start if they do not delay it. */
#include <math.h>

#include "sim/engine/admission.h"
#include "sim/engine/preemption.h"
#include "sim/queue/fillers.h"
#include "sim/queue/parking.h"
#include "sim/speed/outlook.h"

struct line {
    uint64_t hopeless_in; /* The plan version in which no finishes could make room for it. */
    uint64_t judged_in;   /* The round that the next is of. */
    bool is_worth_trying;
    bool declined;
    bool has_lost_members; /* One of its gangs has come back smaller than the line says. */
    bool is_watched;
};

struct placed {
    uint32_t pod;
    const struct gang *gang; /* Or NULL. */
};

struct backfill {
    struct engine *engine;
    struct waiting *waiting;
    struct line *lines;
    struct reservation *reservation;
    struct fillers *fillers;
    struct parking *parking;
    uint64_t planned_in; /* The plan version of the reservation, or 0. */
    GArray *watched; /* All lines with pods that needs_watching(), and some that no longer do. */
    GArray *scratch; /* Of lines. */

    /* A round fills the gaps behind the reservation. */
    uint64_t round;
    bool looks_anywhere;
    size_t noted_count;      /* When it began. */
    GArray *placed;          /* What it has started. */
    bool peers_have_changed; /* Then an earlier pod may fit, and the queue is served afresh. */
};

/* A plan holds until this changes. */
static uint64_t plan_version(const struct backfill *backfill)
{
    return backfill->engine->unplanned_changes + 1;
}

static void *create(struct engine *engine)
{
    struct arena *arena = engine->arena;
    struct waiting *waiting = waiting_create(engine);
    struct reservation *reservation = reservation_create(engine, waiting);

    return ARENA_MAKE(
        arena, struct backfill, .engine = engine, .waiting = waiting,
        .lines = ARENA_NEW(arena, struct line, engine->compiled->shape_count),
        .reservation = reservation, .fillers = fillers_create(engine, waiting, reservation),
        .parking = parking_create(engine, waiting), .watched = arena_array(arena, sizeof(uint32_t)),
        .scratch = arena_array(arena, sizeof(uint32_t)),
        .placed = arena_array(arena, sizeof(struct placed)));
}

/* As if all its instances had to be made one after the other, on a GPU that is not in MIG mode. */
static int64_t longest_start_ms(const struct engine *engine, const struct mig_request *request)
{
    const struct mig_request_spec *spec = mig_request_spec(request);
    const int64_t *delays_ms = engine->scenario->delays_ms;
    int64_t instances = 0;

    for (size_t i = 0;
         (delays_ms[DELAY_CREATE_INSTANCE] || delays_ms[DELAY_MIG_MODE]) && i < spec->want_count;
         i++)
        instances += g_str_has_prefix(spec->wants[i].resource, MIG_GPU_RESOURCE)
                         ? 0
                         : MIN(spec->wants[i].count, MIG_MAX_SLICES);
    return delays_ms[DELAY_POD_STARTUP] + instances * delays_ms[DELAY_CREATE_INSTANCE] +
           (instances ? delays_ms[DELAY_MIG_MODE] : 0);
}

/* Of the pod, or of its gang. */
static double least_rate(const struct engine *engine, const struct pod_record *pod)
{
    double rate = engine->speeds ? outlook_least_rate(engine->speeds, pod->shape) : 1;

    if (engine->speeds && shape_of(engine, pod)->gang)
        FOR_EACH_MEMBER(member, engine, shape_of(engine, pod)->gang)
            rate = fmin(rate, outlook_least_rate(engine->speeds, member->shape));
    return isinf(rate) ? 1 : rate;
}

static int64_t length_of_member(const struct engine *engine, const struct pod_record *pod,
                                double rate)
{
    const struct compiled_shape *shape = shape_of(engine, pod);
    int64_t deadline_ms = shape->source->life.deadline_ms;
    int64_t length_ms =
        pod->left_ms == RUNS_TO_THE_END
            ? NO_END
            : (int64_t)(MIN((double)pod->left_ms / rate, (double)TIME_LIMIT_MS) + 0.5) +
                  longest_start_ms(engine, shape->pod.request);

    return deadline_ms ? MIN(length_ms, deadline_ms) : length_ms;
}

/* At the most. A pod that could slow others is never short, since it could put off their ends. */
static int64_t length_of(const struct engine *engine, const struct pod_record *pod, double rate)
{
    if (rate == SLOWS_OTHERS)
        return NO_END;

    int64_t longest_ms = length_of_member(engine, pod, rate);

    if (shape_of(engine, pod)->gang)
        FOR_EACH_MEMBER(member, engine, shape_of(engine, pod)->gang)
            longest_ms = MAX(longest_ms, length_of_member(engine, member, rate));
    return longest_ms;
}

static uint32_t line_of(const struct backfill *backfill, const struct pod_record *pod)
{
    return shape_of(backfill->engine, pod)->line;
}

static uint64_t order_of(const struct backfill *backfill, const struct pod_record *pod)
{
    return waiting_order(backfill->waiting, pod->number);
}

static struct pod_record *first_of(const struct backfill *backfill, uint32_t line)
{
    return backfill->engine->records[waiting_first_pod(backfill->waiting, line)];
}

/* A pod of several devices may fit by their number, and yet not be given one device twice. */
static bool may_be_denied(const struct backfill *backfill, uint32_t line)
{
    const struct mig_request *request = backfill->engine->shapes[line].pod.request;

    return mig_request_device_count(request) > 1 &&
           (backfill->lines[line].has_lost_members ||
            backfill->engine->scenario->takes_no_shortcuts ||
            mig_scheduler_may_deny(backfill->engine->scheduler, request));
}

/* Must it be tried even where there is no gap for it? That is how a line ceases to be declined. */
static bool is_always_tried(const struct backfill *backfill, uint32_t line)
{
    return backfill->lines[line].declined || backfill->lines[line].has_lost_members ||
           backfill->engine->scenario->takes_no_shortcuts;
}

static bool needs_watching(const struct backfill *backfill, uint32_t line)
{
    return waiting_has_line(backfill->waiting, line) &&
           (is_always_tried(backfill, line) || may_be_denied(backfill, line));
}

static void watch(struct backfill *backfill, uint32_t line)
{
    if (!backfill->lines[line].is_watched && needs_watching(backfill, line)) {
        backfill->lines[line].is_watched = true;
        g_array_append_val(backfill->watched, line);
    }
}

static void trim_watched(struct backfill *backfill)
{
    for (guint i = backfill->watched->len; i-- > 0;) {
        uint32_t line = g_array_index(backfill->watched, uint32_t, i);

        backfill->lines[line].is_watched = needs_watching(backfill, line);
        if (!backfill->lines[line].is_watched)
            g_array_remove_index_fast(backfill->watched, i);
    }
}

static void note_attempt(struct backfill *backfill, uint32_t line, enum attempt attempt)
{
    backfill->lines[line].declined = attempt == DECLINED;
    if (attempt == DECLINED)
        watch(backfill, line);
}

static void add(void *state, struct pod_record *pod)
{
    struct backfill *backfill = state;
    const struct engine *engine = backfill->engine;
    const struct gang *gang = shape_of(engine, pod)->gang;
    uint32_t line = line_of(backfill, pod);
    double rate = least_rate(engine, pod);

    backfill->lines[line].has_lost_members |= gang && !gang_is_whole(engine, gang);
    if (!waiting_has_line(backfill->waiting, line) || backfill->lines[line].has_lost_members)
        parking_release(backfill->parking, line);
    waiting_add(backfill->waiting, line, pod->number);
    fillers_add(backfill->fillers, pod, length_of(engine, pod, rate), rate != SLOWS_OTHERS);
    watch(backfill, line);
}

static void remove_pod(void *state, struct pod_record *pod)
{
    struct backfill *backfill = state;

    parking_note_leaving(backfill->parking, line_of(backfill, pod), pod->number);
    waiting_remove(backfill->waiting, line_of(backfill, pod), pod->number);
    fillers_remove(backfill->fillers, pod);
    if (backfill->reservation->pod == pod->number)
        backfill->planned_in = 0;
}

static void note_room(void *backfill, uint32_t node)
{
    waiting_note_release(((struct backfill *)backfill)->waiting, node);
}

static void note_peers(void *state, uint32_t line)
{
    struct backfill *backfill = state;

    (void)line;
    backfill->engine->unplanned_changes++;
    backfill->peers_have_changed = true;
}

static bool has_reservation(const struct backfill *backfill)
{
    return backfill->planned_in == plan_version(backfill) &&
           backfill->engine->now_ms < backfill->reservation->at_ms;
}

static void recall_lines(struct backfill *backfill)
{
    backfill->scratch->len = 0;
    waiting_recall(backfill->waiting, backfill->scratch);
}

/* False if no finishes would make room for the pod. */
static bool reserve(struct backfill *backfill, const struct pod_record *pod)
{
    struct line *line = &backfill->lines[line_of(backfill, pod)];

    if (line->hopeless_in == plan_version(backfill))
        return false;

    bool is_made = reservation_make(backfill->engine, pod, backfill->reservation);

    backfill->planned_in = is_made ? plan_version(backfill) : 0;
    line->hopeless_in = is_made ? 0 : plan_version(backfill);
    return is_made;
}

/* Start pods in order, up to one that has to wait for others to finish, and reserve for that. A pod
 * that no finish would help, or that the policy declines, holds up nobody, and is passed over.
 * False if the reservation is the one from before. */
static bool serve_head(struct backfill *backfill)
{
    struct engine *engine = backfill->engine;

    parking_begin_pass(backfill->parking);
    for (uint32_t line = 0;
         !engine->error && (line = parking_next_line(backfill->parking)) != NO_SHAPE;) {
        struct pod_record *pod = first_of(backfill, line);
        bool reserved = has_reservation(backfill) && backfill->reservation->pod == pod->number;
        uint64_t version_before = plan_version(backfill);
        enum attempt attempt =
            reserved && !preemption_is_on(engine) ? NO_ROOM : attempt_pod(engine, pod, true);

        note_attempt(backfill, line, attempt);
        if (attempt == NO_ROOM && (reserved || reserve(backfill, pod)))
            return !reserved;
        if (attempt == PLACED)
            backfill->planned_in = 0;
        else if (attempt == DECLINED || backfill->lines[line].has_lost_members ||
                 !parking_admit(backfill->parking, line))
            waiting_set_aside(backfill->waiting, line);
        if (attempt == PLACED && plan_version(backfill) != version_before) {
            recall_lines(backfill); /* Its victims may have made room for them. */
            parking_begin_pass(backfill->parking);
        }
    }
    backfill->planned_in = 0;
    return true;
}

static int64_t slack_ms(const struct backfill *backfill)
{
    return backfill->reservation->at_ms - backfill->engine->now_ms;
}

static enum attempt try_behind_head(struct backfill *backfill, struct pod_record *pod)
{
    struct engine *engine = backfill->engine;
    double rate = least_rate(engine, pod);

    if (length_of(engine, pod, rate) <= slack_ms(backfill))
        return attempt_pod(engine, pod, false);

    enum attempt attempt = reservation_try_elsewhere(engine, backfill->reservation, pod);

    return attempt == NO_ROOM && rate != SLOWS_OTHERS &&
                   reservation_share(engine, backfill->reservation, pod)
               ? PLACED
               : attempt;
}

static bool is_worth_trying(const struct backfill *backfill, uint32_t line)
{
    const struct engine *engine = backfill->engine;
    const uint32_t *nodes = NULL;

    if (backfill->looks_anywhere || backfill->lines[line].declined)
        return attempt_could_succeed(engine, &engine->shapes[line].pod);
    waiting_noted_nodes(backfill->waiting, &nodes);
    for (size_t i = 0; i < backfill->noted_count; i++)
        if (waiting_line_may_use(backfill->waiting, line, nodes[i]))
            return true;
    return false;
}

static void lift_placed(const struct engine *engine, struct placed placed)
{
    const struct gang alone = {.member_count = 1, .members = &placed.pod};
    const struct gang *gang = placed.gang ? placed.gang : &alone;

    FOR_EACH_MEMBER(member, engine, gang)
        if (pod_is_bound(member))
            attempt_lift(engine, member);
}

/* When the round began. Room has only shrunk since, so a line that is worth trying now was then. */
static bool was_worth_trying(struct backfill *backfill, uint32_t number)
{
    const struct engine *engine = backfill->engine;
    struct line *line = &backfill->lines[number];

    if (line->judged_in == backfill->round)
        return line->is_worth_trying;
    line->judged_in = backfill->round;
    line->is_worth_trying = is_worth_trying(backfill, number);
    if (!line->is_worth_trying && backfill->placed->len) {
        size_t mark = mig_trial_begin(engine->compiled->trial);

        for (guint i = 0; i < backfill->placed->len; i++)
            lift_placed(engine, g_array_index(backfill->placed, struct placed, i));
        line->is_worth_trying = is_worth_trying(backfill, number);
        mig_trial_roll_back(engine->compiled->trial, mark);
    }
    return line->is_worth_trying;
}

static void begin_round(struct backfill *backfill, bool anywhere)
{
    const uint32_t *nodes = NULL;

    backfill->round++;
    backfill->looks_anywhere = anywhere;
    backfill->noted_count = waiting_noted_nodes(backfill->waiting, &nodes);
    backfill->placed->len = 0;
    backfill->peers_have_changed = false;
    fillers_begin(backfill->fillers, anywhere);
    for (guint i = 0; i < backfill->watched->len; i++) {
        uint32_t line = g_array_index(backfill->watched, uint32_t, i);

        if (is_always_tried(backfill, line) && was_worth_trying(backfill, line))
            fillers_insist(backfill->fillers, line);
    }
}

static void fill_gaps(struct backfill *backfill, bool anywhere)
{
    struct engine *engine = backfill->engine;
    struct pod_record *pod = NULL;

    begin_round(backfill, anywhere);
    while (!engine->error && !backfill->peers_have_changed &&
           (pod = fillers_next(backfill->fillers))) {
        struct placed placed = {pod->number, shape_of(engine, pod)->gang};
        uint32_t line = line_of(backfill, pod);

        if (!was_worth_trying(backfill, line))
            continue;

        enum attempt attempt = try_behind_head(backfill, pod);

        note_attempt(backfill, line, attempt);
        if (attempt == PLACED)
            g_array_append_val(backfill->placed, placed);
        else if (attempt == DECLINED)
            fillers_insist(backfill->fillers, line);
    }
}

static void serve(void *state)
{
    struct backfill *backfill = state;
    bool is_new = serve_head(backfill);

    recall_lines(backfill);
    trim_watched(backfill);
    if (backfill->planned_in)
        fill_gaps(backfill, is_new);
    waiting_forget_nodes(backfill->waiting);
}

/* Under overload most pods that arrive fit nowhere, which is quicker to see than to be told. */
static enum attempt try_newcomer(struct backfill *backfill, struct pod_record *pod)
{
    const struct compiled_shape *shape = shape_of(backfill->engine, pod);

    return shape->gang || attempt_could_succeed(backfill->engine, &shape->pod)
               ? try_behind_head(backfill, pod)
               : NO_ROOM;
}

static void submit(void *state, struct pod_record *pod, bool follows_gang)
{
    struct backfill *backfill = state;
    struct engine *engine = backfill->engine;
    uint32_t line = line_of(backfill, pod);

    /* Its gang was placed in the middle of a round, after which the reservation may be another. */
    if (follows_gang) {
        pod_admit_later(engine, pod, engine->now_ms, TASK_FOLLOW_GANG);
        return;
    }
    pod = pod_leader(engine, pod);
    pod_enqueue(engine, pod);
    if (has_reservation(backfill) &&
        order_of(backfill, pod) > order_of(backfill, engine->records[backfill->reservation->pod]))
        note_attempt(backfill, line, try_newcomer(backfill, pod));
    else
        engine_wake_queue(engine);
}

static void list_declined(void *state, declined_f *visit, void *data)
{
    const struct backfill *backfill = state;

    for (guint i = 0; i < backfill->watched->len; i++) {
        uint32_t line = g_array_index(backfill->watched, uint32_t, i);

        if (waiting_has_line(backfill->waiting, line) &&
            (backfill->lines[line].declined ||
             (may_be_denied(backfill, line) &&
              !attempt_could_succeed(backfill->engine, &backfill->engine->shapes[line].pod))))
            visit(data, first_of(backfill, line), true);
    }
}

const struct queue_kind queue_backfill = {
    .summary = "The queue reserves for the oldest pod and backfills, knowing every pod's duration "
               "exactly.",
    .create = create,
    .add = add,
    .remove = remove_pod,
    .serve = serve,
    .submit = submit,
    .note_room = note_room,
    .note_peers = note_peers,
    .list_declined = list_declined,
    .holds_back = "would put off an earlier pod's reservation",
};
