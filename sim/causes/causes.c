#include "sim/causes/causes.h"

#include "sim/causes/line_groups.h"

struct causes {
    struct all_lines all;
    uint32_t warmed_up;
    const bool *uncounted;
    enum cause if_it_fits;
    double elapsed_ms;                /* Of the stretch that is being counted. */
    const struct line_group **groups; /* NULL until a pod waits, like the arrays of `all`. */
    struct pins *pins;
    GPtrArray *busy_families;
};

struct causes *causes_create(const struct engine *engine, uint32_t warmed_up, const bool *uncounted)
{
    return ARENA_MAKE(engine->arena, struct causes, {.engine = engine}, warmed_up, uncounted,
                      queue_of(engine->scenario)->passes_over ? CAUSE_POLICY : CAUSE_QUEUE,
                      .busy_families = arena_pointers(engine->arena));
}

/* Does the pod's present wait belong to its pending time? */
static inline bool is_counted(const struct causes *causes, const struct pod_record *pod)
{
    return !pod->has_started && pod->number >= causes->warmed_up &&
           !(causes->uncounted && causes->uncounted[pod->number]);
}

static struct line_waits *line_of(const struct causes *causes, const struct pod_record *pod)
{
    return causes->all.of_line[shape_of(causes->all.engine, pod)->line];
}

/* A pod's times are what its line's clocks show when it leaves, less what they showed when it
 * joined. */
static inline void read_clocks(const struct causes *causes, const struct pod_record *pod,
                               double sign)
{
    if (!is_counted(causes, pod))
        return;

    const struct line_waits *own = line_of(causes, pod);
    struct cause_times shown = own->pinned ? pinned_read(own) : family_read(own->family, own);
    struct cause_times *waits = &shape_of(causes->all.engine, pod)->category->waits;

    cause_times_add(waits, &shown, sign);
    if (causes->if_it_fits != CAUSE_QUEUE && shown.ms[CAUSE_QUEUE] != 0) {
        waits->ms[CAUSE_QUEUE] -= sign * shown.ms[CAUSE_QUEUE];
        waits->ms[causes->if_it_fits] += sign * shown.ms[CAUSE_QUEUE];
    }
}

static void form_groups(struct causes *causes)
{
    const struct engine *engine = causes->all.engine;
    size_t shapes = engine->compiled->shape_count;

    causes->all.of_line = ARENA_NEW(engine->arena, struct line_waits *, shapes);
    causes->all.waiting = ARENA_NEW(engine->arena, uint32_t, shapes);
    causes->all.leaves = ARENA_NEW(engine->arena, uint32_t, shapes);
    causes->pins = pins_create(&causes->all);
    causes->groups = line_groups_form(&causes->all, causes->pins);
}

__attribute__((noinline)) static void enter_line(struct causes *causes, uint32_t line)
{
    const struct engine *engine = causes->all.engine;
    struct line_waits *own =
        ARENA_MAKE(engine->arena, struct line_waits, line, .fitting_node = MIG_NO_NODE);

    if (!causes->groups)
        form_groups(causes);
    if (causes->groups[line]->pin)
        pin_enter(causes->groups[line]->pin, own);
    else
        own->demands = supplies_demands_of(engine->supplies, line);
    family_enter(causes->groups[line]->family, own);
    causes->all.of_line[line] = own;
}

static void set_parts_present(struct causes *causes, struct line_waits *own, uint32_t count)
{
    struct family *family = own->family;
    GPtrArray *busy = causes->busy_families;
    uint32_t before = own->parts_present;

    own->parts_present = count;
    own->seen_changes = NEVER_CAUGHT_UP;
    family_note(family, own, before);
    if (own->pinned)
        pinned_note(causes->pins, own);
    if (family->is_listed)
        return;
    family->is_listed = true;
    g_ptr_array_add(busy, family);
    supplies_hold(causes->all.engine->supplies, family->extremes, family->part_count);
}

static void join(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct causes *causes = state;
    const struct compiled_shape *shape = shape_of(engine, pod);

    if (!causes->groups || !line_of(causes, pod))
        enter_line(causes, shape->line);
    read_clocks(causes, pod, -1);
    if (!causes->all.waiting[shape->first_alike]++)
        set_parts_present(causes, line_of(causes, pod), line_of(causes, pod)->parts_present + 1);
}

static void leave(void *state, const struct engine *engine, const struct pod_record *pod)
{
    struct causes *causes = state;

    read_clocks(causes, pod, 1);
    if (!--causes->all.waiting[shape_of(engine, pod)->first_alike])
        set_parts_present(causes, line_of(causes, pod), line_of(causes, pod)->parts_present - 1);
}

/* CAUSE_QUEUE stands for "it fits". */
static enum cause cause_of_queued(const struct causes *causes, const struct pod_record *pod)
{
    struct line_waits *own = line_of(causes, pod);

    return own->pinned ? pinned_cause(own) : line_cause(&causes->all, own);
}

static void move_to_policy(struct cause_times *times, double elapsed_ms)
{
    times->ms[CAUSE_QUEUE] -= elapsed_ms;
    times->ms[CAUSE_POLICY] += elapsed_ms;
}

static void blame_policy_for_pod(const struct causes *causes, const struct pod_record *pod)
{
    if (is_counted(causes, pod))
        move_to_policy(&shape_of(causes->all.engine, pod)->category->waits, causes->elapsed_ms);
}

static void blame_policy(void *state, const struct pod_record *pod, bool whole_line)
{
    const struct causes *causes = state;
    const struct gang *gang = shape_of(causes->all.engine, pod)->gang;
    struct line_waits *own = line_of(causes, pod);

    if (cause_of_queued(causes, pod) != CAUSE_QUEUE)
        return;
    if (whole_line) {
        move_to_policy(own->pinned ? pinned_clock(own) : &own->clock, causes->elapsed_ms);
    } else if (gang) {
        FOR_EACH_MEMBER(member, causes->all.engine, gang)
            blame_policy_for_pod(causes, member);
    } else {
        blame_policy_for_pod(causes, pod);
    }
}

static void advance(void *state, const struct engine *engine, int64_t to_ms)
{
    struct causes *causes = state;

    if (!engine->queued || to_ms == engine->now_ms)
        return;
    causes->elapsed_ms = (double)(to_ms - engine->now_ms);
    pins_catch_up(causes->pins);
    for (guint i = causes->busy_families->len; i-- > 0;) {
        struct family *family = causes->busy_families->pdata[i];

        if (family->busy_lines) {
            family_count(family, causes->elapsed_ms);
        } else {
            family->is_listed = false;
            g_ptr_array_remove_index_fast(causes->busy_families, i);
            supplies_release(engine->supplies, family->extremes, family->part_count);
        }
    }
    engine_list_declined(engine, blame_policy, causes);
}

static void count_wait_outside_queue(void *causes, const struct engine *engine,
                                     const struct pod_record *pod)
{
    if (is_counted(causes, pod))
        shape_of(engine, pod)->category->waits.ms[pod->cause] +=
            (double)(engine->now_ms - pod->since_ms);
}

static void count_unfinished_wait(void *causes, const struct engine *engine,
                                  const struct pod_record *pod)
{
    (void)engine;
    if (pod->phase == PHASE_QUEUED)
        read_clocks(causes, pod, 1);
}

const struct observer causes_observer = {
    .on = {[STEP_QUEUED] = join,
           [STEP_DEQUEUED] = leave,
           [STEP_WAITED] = count_wait_outside_queue,
           [STEP_OUTLASTS_RUN] = count_unfinished_wait},
    .on_clock = advance,
};

struct search {
    const struct engine *engine;
    const struct pod_record *leader;
    bool found;
};

static void find_declined(void *data, const struct pod_record *pod, bool whole_line)
{
    struct search *search = data;

    search->found |= whole_line ? shape_of(search->engine, pod)->line ==
                                      shape_of(search->engine, search->leader)->line
                                : pod == search->leader;
}

enum cause causes_of_pod(const struct causes *causes, const struct pod_record *pod)
{
    if (pod->phase != PHASE_QUEUED)
        return pod->cause;

    enum cause cause = cause_of_queued(causes, pod);
    struct search search = {causes->all.engine, pod_leader(causes->all.engine, pod), false};

    if (cause != CAUSE_QUEUE)
        return cause;
    engine_list_declined(causes->all.engine, find_declined, &search);
    return search.found ? CAUSE_POLICY : causes->if_it_fits;
}
