/* The first pod that does not fit gets a reservation. Later pods start if they do not delay it. */
#include <math.h>

#include "sim/engine/preemption.h"
#include "sim/queue/reservation.h"
#include "sim/queue/run_lengths.h"
#include "sim/speed/outlook.h"

struct line {
    struct run_lengths *lengths;
    uint64_t hopeless_in; /* The plan version in which no finishes could make room for it. */
    bool declined;
};

/* A line's next pod to try. */
struct candidate {
    uint32_t line;
    uint32_t pod;
    bool only_short;
};

struct backfill {
    struct engine *engine;
    struct waiting *waiting;
    struct line *lines;
    struct reservation reservation;
    uint64_t planned_in; /* The plan version of the reservation, or 0. */
    GArray *candidates;
    bool peers_have_changed; /* Then an earlier pod may fit, and the queue is served afresh. */
};

/* A plan holds until this changes. */
static uint64_t plan_version(const struct backfill *backfill)
{
    return backfill->engine->unplanned_changes + 1;
}

static void *create(struct engine *engine)
{
    return ARENA_MAKE(engine->arena, struct backfill, .engine = engine,
                      .waiting = waiting_create(engine),
                      .lines = ARENA_NEW(engine->arena, struct line, engine->compiled->shape_count),
                      .reservation.places = arena_array(engine->arena, sizeof(struct member_place)),
                      .candidates = arena_array(engine->arena, sizeof(struct candidate)));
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
static int64_t length_of(const struct engine *engine, const struct pod_record *pod)
{
    double rate = least_rate(engine, pod);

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

static void add(void *state, struct pod_record *pod)
{
    struct backfill *backfill = state;
    struct line *line = &backfill->lines[line_of(backfill, pod)];

    waiting_add(backfill->waiting, line_of(backfill, pod), pod->number);
    if (!line->lengths)
        line->lengths = run_lengths_create(backfill->engine->arena);
    run_lengths_add(line->lengths, order_of(backfill, pod), pod->number,
                    length_of(backfill->engine, pod));
}

static void remove_pod(void *state, struct pod_record *pod)
{
    struct backfill *backfill = state;

    waiting_remove(backfill->waiting, line_of(backfill, pod), pod->number);
    run_lengths_remove(backfill->lines[line_of(backfill, pod)].lengths, order_of(backfill, pod));
    if (backfill->reservation.pod == pod->number)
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
           backfill->engine->now_ms < backfill->reservation.at_ms;
}

/* The line whose first pod comes next from this place in the queue on, or NO_SHAPE. */
static uint32_t next_line(const struct waiting *waiting, uint64_t from)
{
    const uint32_t *lines = NULL;
    uint32_t best = NO_SHAPE;
    uint64_t best_order = UINT64_MAX;

    for (size_t i = waiting_lines(waiting, &lines); i-- > 0;) {
        uint64_t order = waiting_line_order(waiting, lines[i]);

        if (order >= from && order < best_order) {
            best = lines[i];
            best_order = order;
        }
    }
    return best;
}

/* Start pods in order, up to one that has to wait for others to finish, and reserve for that. A pod
 * that no finish would help, or that the policy declines, holds up nobody. False if the
 * reservation is the one from before. */
static bool serve_head(struct backfill *backfill)
{
    struct engine *engine = backfill->engine;
    uint64_t from = 0;

    for (uint32_t line = 0;
         !engine->error && (line = next_line(backfill->waiting, from)) != NO_SHAPE;) {
        struct pod_record *pod = first_of(backfill, line);
        bool reserved = has_reservation(backfill) && backfill->reservation.pod == pod->number;
        uint64_t version_before = plan_version(backfill);

        from = order_of(backfill, pod) + 1;

        enum attempt attempt =
            reserved && !preemption_is_on(engine) ? NO_ROOM : attempt_pod(engine, pod, true);

        backfill->lines[line].declined = attempt == DECLINED;
        if (attempt == NO_ROOM && reserved)
            return false;
        if (attempt == PLACED) {
            if (plan_version(backfill) != version_before)
                from = 0; /* Its victims may have made room for others. */
            backfill->planned_in = 0;
        } else if (attempt == NO_ROOM &&
                   backfill->lines[line].hopeless_in != plan_version(backfill)) {
            backfill->planned_in =
                reservation_make(engine, backfill->waiting, pod, &backfill->reservation)
                    ? plan_version(backfill)
                    : 0;
            if (backfill->planned_in)
                return true;
            backfill->lines[line].hopeless_in = plan_version(backfill);
        }
    }
    backfill->planned_in = 0;
    return true;
}

static int64_t slack_ms(const struct backfill *backfill)
{
    return backfill->reservation.at_ms - backfill->engine->now_ms;
}

static enum attempt try_behind_head(struct backfill *backfill, struct pod_record *pod)
{
    struct engine *engine = backfill->engine;

    if (length_of(engine, pod) <= slack_ms(backfill))
        return attempt_pod(engine, pod, false);

    enum attempt attempt = reservation_try_elsewhere(engine, &backfill->reservation, pod);

    return attempt == NO_ROOM && least_rate(engine, pod) != SLOWS_OTHERS &&
                   reservation_share(engine, &backfill->reservation, pod)
               ? PLACED
               : attempt;
}

static bool is_worth_trying(const struct backfill *backfill, uint32_t line, bool anywhere)
{
    const struct engine *engine = backfill->engine;
    const uint32_t *nodes = NULL;

    if (anywhere || backfill->lines[line].declined)
        return attempt_could_succeed(engine, &engine->shapes[line].pod);
    for (size_t i = waiting_noted_nodes(backfill->waiting, &nodes); i-- > 0;)
        if (waiting_line_may_use(backfill->waiting, line, nodes[i]))
            return true;
    return false;
}

static bool find_pod(const struct backfill *backfill, struct candidate *candidate)
{
    if (candidate->only_short)
        return run_lengths_first_within(backfill->lines[candidate->line].lengths,
                                        slack_ms(backfill), &candidate->pod);
    candidate->pod = waiting_first_pod(backfill->waiting, candidate->line);
    return waiting_has_line(backfill->waiting, candidate->line);
}

static guint first_candidate(const struct backfill *backfill)
{
    const struct candidate *all = (const void *)backfill->candidates->data;
    guint first = 0;

    for (guint i = 1; i < backfill->candidates->len; i++)
        if (waiting_order(backfill->waiting, all[i].pod) <
            waiting_order(backfill->waiting, all[first].pod))
            first = i;
    return first;
}

/* If a line's oldest pod would run too long, only its shorter ones are left to try. */
static void fill_gaps(struct backfill *backfill, bool anywhere)
{
    struct engine *engine = backfill->engine;
    GArray *candidates = g_array_set_size(backfill->candidates, 0);
    uint64_t head = waiting_line_order(
        backfill->waiting, line_of(backfill, engine->records[backfill->reservation.pod]));
    const uint32_t *lines = NULL;

    for (size_t i = waiting_lines(backfill->waiting, &lines); i-- > 0;) {
        struct candidate oldest = {lines[i], waiting_first_pod(backfill->waiting, lines[i]), false};

        if (waiting_line_order(backfill->waiting, lines[i]) > head &&
            is_worth_trying(backfill, lines[i], anywhere))
            g_array_append_val(candidates, oldest);
    }
    backfill->peers_have_changed = false;
    while (candidates->len && !engine->error && !backfill->peers_have_changed) {
        guint first = first_candidate(backfill);
        struct candidate *candidate = &g_array_index(candidates, struct candidate, first);
        bool is_short = length_of(engine, engine->records[candidate->pod]) <= slack_ms(backfill);
        enum attempt attempt = try_behind_head(backfill, engine->records[candidate->pod]);

        backfill->lines[candidate->line].declined = attempt == DECLINED;
        candidate->only_short |= attempt != PLACED;
        if ((attempt != PLACED && is_short) || !find_pod(backfill, candidate))
            g_array_remove_index_fast(candidates, first);
    }
}

static void serve(void *state)
{
    struct backfill *backfill = state;
    bool is_new = serve_head(backfill);

    if (backfill->planned_in)
        fill_gaps(backfill, is_new);
    waiting_forget_nodes(backfill->waiting);
}

static void submit(void *state, struct pod_record *pod, bool follows_gang)
{
    struct backfill *backfill = state;
    struct engine *engine = backfill->engine;
    struct line *line = &backfill->lines[line_of(backfill, pod)];

    /* Its gang was placed in the middle of a round, after which the reservation may be another. */
    if (follows_gang) {
        pod_admit_later(engine, pod, engine->now_ms, TASK_FOLLOW_GANG);
        return;
    }
    pod = pod_leader(engine, pod);
    pod_enqueue(engine, pod);
    if (has_reservation(backfill) &&
        order_of(backfill, pod) > order_of(backfill, engine->records[backfill->reservation.pod]))
        line->declined = try_behind_head(backfill, pod) == DECLINED;
    else
        engine_wake_queue(engine);
}

/* A pod of several devices may fit by their number, and yet not be given one device twice. */
static void list_declined(void *state, declined_f *visit, void *data)
{
    const struct backfill *backfill = state;
    const uint32_t *lines = NULL;

    for (size_t i = waiting_lines(backfill->waiting, &lines); i-- > 0;) {
        const struct mig_pod *pod = &backfill->engine->shapes[lines[i]].pod;

        if (backfill->lines[lines[i]].declined || (mig_request_device_count(pod->request) > 1 &&
                                                   !attempt_could_succeed(backfill->engine, pod)))
            visit(data, first_of(backfill, lines[i]), true);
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
