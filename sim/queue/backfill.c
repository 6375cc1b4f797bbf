#include "sim/queue/backfill.h"

#include "sim/engine/gang_queue.h"
#include "sim/queue/reservation.h"
#include "sim/queue/run_lengths.h"

struct line {
    struct run_lengths *lengths;
    uint64_t hopeless_in; /* The era in which no finishes could make room for it. */
    bool declined;
};

/* A line's next pod to try. */
struct candidate {
    uint32_t line;
    uint32_t pod;
    bool only_short;
};

struct backfill {
    struct line *lines;
    uint32_t line_count;
    struct reservation reservation;
    uint64_t era;
    uint64_t planned_in;
    GArray *candidates;
};

struct backfill *backfill_create(const struct compiled *compiled)
{
    struct backfill *backfill = g_new(struct backfill, 1);

    *backfill =
        (struct backfill){.lines = g_new0(struct line, compiled->shape_count),
                          .line_count = compiled->shape_count,
                          .era = 1,
                          .candidates = g_array_new(false, false, sizeof(struct candidate))};
    return backfill;
}

void backfill_destroy(struct backfill *backfill)
{
    if (!backfill)
        return;
    for (uint32_t i = 0; i < backfill->line_count; i++)
        run_lengths_destroy(backfill->lines[i].lengths);
    reservation_clear(&backfill->reservation);
    g_array_unref(backfill->candidates);
    g_free(backfill->lines);
    g_free(backfill);
}

void backfill_forget_plans(struct backfill *backfill)
{
    if (backfill)
        backfill->era++;
}

/* As if all its instances had to be made one after the other, on a GPU that is not in MIG mode. */
static int64_t longest_start_ms(const struct engine *engine, const struct mig_request *request)
{
    const struct mig_request_spec *spec = mig_request_spec(request);
    const int64_t *delays_ms = engine->scenario->delays_ms;
    int64_t instances = 0;

    for (size_t i = 0; engine->gpu_work && i < spec->want_count; i++)
        instances += g_str_has_prefix(spec->wants[i].resource, MIG_GPU_RESOURCE)
                         ? 0
                         : MIN(spec->wants[i].count, MIG_MAX_SLICES);
    return delays_ms[DELAY_POD_STARTUP] + instances * delays_ms[DELAY_CREATE_INSTANCE] +
           (instances ? delays_ms[DELAY_MIG_MODE] : 0);
}

static int64_t length_of_member(const struct engine *engine, const struct life *life)
{
    const struct compiled_shape *shape = &engine->shapes[life->shape];
    int64_t deadline_ms = shape->source->life.deadline_ms;
    int64_t length_ms = life->left_ms == RUNS_TO_THE_END
                            ? NO_END
                            : life->left_ms + longest_start_ms(engine, shape->pod.request);

    return deadline_ms ? MIN(length_ms, deadline_ms) : length_ms;
}

static int64_t length_of(const struct engine *engine, uint32_t pod)
{
    const struct gang *gang = engine->shapes[shape_now(engine, pod)].gang;
    int64_t longest_ms = length_of_member(engine, engine->lives[pod]);

    for (uint32_t i = 0; gang && i < gang->member_count; i++)
        if (engine->lives[gang->members[i]])
            longest_ms = MAX(longest_ms, length_of_member(engine, engine->lives[gang->members[i]]));
    return longest_ms;
}

void backfill_add(struct engine *engine, uint32_t line, uint32_t pod)
{
    struct line *own = &engine->backfill->lines[line];

    if (!own->lengths)
        own->lengths = run_lengths_create();
    run_lengths_add(own->lengths, waiting_order(engine->waiting, line, pod), pod,
                    length_of(engine, pod));
}

void backfill_remove(struct engine *engine, uint32_t line, uint32_t pod)
{
    struct backfill *backfill = engine->backfill;

    run_lengths_remove(backfill->lines[line].lengths, waiting_order(engine->waiting, line, pod));
    if (backfill->reservation.pod == pod)
        backfill->planned_in = 0;
}

bool backfill_declines(const struct engine *engine, uint32_t line)
{
    const struct mig_pod *pod = &engine->shapes[line].pod;

    return engine->backfill->lines[line].declined ||
           (mig_request_device_count(pod->request) > 1 && !queue_fits_somewhere(engine, pod));
}

static bool has_reservation(const struct engine *engine)
{
    const struct backfill *backfill = engine->backfill;

    return backfill->planned_in == backfill->era && engine->now_ms < backfill->reservation.at_ms;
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
static bool serve_head(struct engine *engine)
{
    struct backfill *backfill = engine->backfill;
    uint64_t from = 0;

    for (uint32_t line = 0;
         !engine->error && (line = next_line(engine->waiting, from)) != NO_SHAPE;) {
        uint32_t pod = waiting_first_pod(engine->waiting, line);
        bool reserved = has_reservation(engine) && backfill->reservation.pod == pod;
        uint64_t era = backfill->era;

        from = waiting_line_order(engine->waiting, line) + 1;

        enum attempt attempt =
            reserved && !engine->preemption ? NO_ROOM : queue_try(engine, pod, true);

        backfill->lines[line].declined = attempt == DECLINED;
        if (attempt == NO_ROOM && reserved)
            return false;
        if (attempt == PLACED) {
            from = backfill->era == era ? from : 0; /* Its victims may have made room for others. */
            backfill->planned_in = 0;
        } else if (attempt == NO_ROOM && backfill->lines[line].hopeless_in != backfill->era) {
            backfill->planned_in =
                reservation_make(engine, pod, &backfill->reservation) ? backfill->era : 0;
            if (backfill->planned_in)
                return true;
            backfill->lines[line].hopeless_in = backfill->era;
        }
    }
    backfill->planned_in = 0;
    return true;
}

static int64_t slack_ms(const struct engine *engine)
{
    return engine->backfill->reservation.at_ms - engine->now_ms;
}

static enum attempt try_behind_head(struct engine *engine, uint32_t pod)
{
    const struct reservation *reservation = &engine->backfill->reservation;

    if (length_of(engine, pod) <= slack_ms(engine))
        return queue_try(engine, pod, false);
    reservation_fence(engine, reservation, true);

    enum attempt attempt = queue_try(engine, pod, false);

    reservation_fence(engine, reservation, false);
    return attempt == NO_ROOM && reservation_share(engine, reservation, pod) ? PLACED : attempt;
}

static bool is_worth_trying(const struct engine *engine, uint32_t line, bool anywhere)
{
    const uint32_t *nodes = NULL;

    if (anywhere || engine->backfill->lines[line].declined)
        return queue_fits_somewhere(engine, &engine->shapes[line].pod);
    for (size_t i = waiting_noted_nodes(engine->waiting, &nodes); i-- > 0;)
        if (waiting_line_may_use(engine->waiting, engine->scheduler, line, nodes[i]))
            return true;
    return false;
}

static bool find_pod(const struct engine *engine, struct candidate *candidate)
{
    if (candidate->only_short)
        return run_lengths_first_within(engine->backfill->lines[candidate->line].lengths,
                                        slack_ms(engine), &candidate->pod);
    candidate->pod = waiting_first_pod(engine->waiting, candidate->line);
    return waiting_has_line(engine->waiting, candidate->line);
}

static guint first_candidate(const struct engine *engine, const GArray *candidates)
{
    const struct candidate *all = (const void *)candidates->data;
    guint first = 0;

    for (guint i = 1; i < candidates->len; i++)
        if (waiting_order(engine->waiting, all[i].line, all[i].pod) <
            waiting_order(engine->waiting, all[first].line, all[first].pod))
            first = i;
    return first;
}

/* If a line's oldest pod would run too long, only its shorter ones are left to try. */
static void fill_gaps(struct engine *engine, bool anywhere)
{
    struct backfill *backfill = engine->backfill;
    GArray *candidates = g_array_set_size(backfill->candidates, 0);
    uint32_t head = engine->shapes[shape_now(engine, backfill->reservation.pod)].line;
    const uint32_t *lines = NULL;

    for (size_t i = waiting_lines(engine->waiting, &lines); i-- > 0;)
        if (waiting_line_order(engine->waiting, lines[i]) >
                waiting_line_order(engine->waiting, head) &&
            is_worth_trying(engine, lines[i], anywhere))
            g_array_append_vals(
                candidates,
                &(struct candidate){lines[i], waiting_first_pod(engine->waiting, lines[i]), false},
                1);
    while (candidates->len && !engine->error) {
        guint first = first_candidate(engine, candidates);
        struct candidate *candidate = &g_array_index(candidates, struct candidate, first);
        bool is_short = length_of(engine, candidate->pod) <= slack_ms(engine);
        enum attempt attempt = try_behind_head(engine, candidate->pod);

        backfill->lines[candidate->line].declined = attempt == DECLINED;
        candidate->only_short |= attempt != PLACED;
        if ((attempt != PLACED && is_short) || !find_pod(engine, candidate))
            g_array_remove_index_fast(candidates, first);
    }
}

void backfill_serve(struct engine *engine)
{
    bool is_new = serve_head(engine);

    if (engine->backfill->planned_in)
        fill_gaps(engine, is_new);
}

void backfill_submit(struct engine *engine, uint32_t line, uint32_t pod)
{
    const struct reservation *reservation = &engine->backfill->reservation;

    if (has_reservation(engine) &&
        waiting_order(engine->waiting, line, pod) >
            waiting_order(engine->waiting, engine->shapes[shape_now(engine, reservation->pod)].line,
                          reservation->pod))
        engine->backfill->lines[line].declined = try_behind_head(engine, pod) == DECLINED;
    else
        engine->must_serve = true;
}
