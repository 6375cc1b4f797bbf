#include "sim/queue/fillers.h"

#include "migpolicy/peers.h"
#include "sim/queue/gaps.h"
#include "sim/queue/run_lengths.h"
#include "sim/queue/turns.h"

struct line {
    struct run_lengths *lengths;
    uint32_t kind;
    uint32_t leaf;
    uint64_t insisted_in; /* A round. */
};

/* Lines that differ only in CPU, memory, priority and peers. A gang counts as those of its members
 * that ask for the same devices as the first, each with the least CPU and memory of any. */
struct kind {
    struct gaps gaps;
    struct size_tree tree; /* Its other measure is the run length. Made when first needed. */
    uint32_t line_count;
    uint32_t position;      /* In `busy`. */
    bool is_mixed;          /* Some gang has other members too. */
    uint64_t round;         /* The last that it took part in. */
    int64_t most_cpu_milli; /* These two are of the noted nodes, when the round began. */
    int64_t most_memory_bytes;
};

struct fillers {
    struct engine *engine;
    const struct waiting *waiting;
    struct reservation *reservation;
    struct line *lines;
    struct kind *kinds;
    uint32_t *busy; /* The kinds that have a pod waiting. */
    uint32_t busy_count;

    uint64_t round;
    uint64_t head;    /* Lines up to this place in the queue take no part. */
    uint64_t reached; /* Pods up to this place have had their turn. */
    uint64_t version; /* Of the reservation, when the turns were listed. */
    GArray *insisted; /* Lines. */
    GArray *turns;
    uint32_t last_line; /* Whose pod was last handed out, or NO_SHAPE. */
};

struct outline {
    struct mig_pod least;
    uint32_t members;
    bool are_on_own_nodes;
    bool is_mixed;
};

static struct outline outline_of(const struct compiled_shape *shapes, uint32_t line)
{
    const struct gang *gang = shapes[line].gang;
    struct outline outline = {mig_pod_without_peers(shapes[line].pod), 0, gang != NULL, false};

    for (uint32_t i = 0; gang && i < gang->part_count; i++) {
        const struct compiled_shape *part = &shapes[gang->parts[i].shape];

        if (mig_request_base(part->pod.request) != outline.least.request ||
            part->pod.bound != outline.least.bound || part->pod.node != outline.least.node) {
            outline.is_mixed = true;
            continue;
        }
        outline.members += gang->parts[i].count;
        outline.are_on_own_nodes &= part->source->needs_own_node;
        outline.least.cpu_milli = MIN(outline.least.cpu_milli, part->pod.cpu_milli);
        outline.least.memory_bytes = MIN(outline.least.memory_bytes, part->pod.memory_bytes);
    }
    return outline;
}

static gint by_kind(gconstpointer a, gconstpointer b, gpointer outlines)
{
    const struct outline *first = (struct outline *)outlines + ((const struct branch *)a)->line;
    const struct outline *second = (struct outline *)outlines + ((const struct branch *)b)->line;
    const int64_t differences[] = {
        (int64_t)mig_request_id(first->least.request) - mig_request_id(second->least.request),
        first->least.bound - second->least.bound, (int64_t)first->least.node - second->least.node,
        (int64_t)first->members - second->members,
        first->are_on_own_nodes - second->are_on_own_nodes};

    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static struct kind form_kind(struct fillers *fillers, uint32_t number,
                             const struct outline *outlines, struct branch *lines, uint32_t count)
{
    const struct outline *first = &outlines[lines->line];
    struct kind kind = {.gaps = {first->least, lines->line, first->members,
                                 .are_on_own_nodes = first->are_on_own_nodes},
                        .line_count = count};

    size_tree_arrange(lines, count);
    for (uint32_t i = 0; i < count; i++) {
        kind.is_mixed |= outlines[lines[i].line].is_mixed;
        fillers->lines[lines[i].line] = (struct line){.kind = number, .leaf = i};
    }
    return kind;
}

/* A line's leaf is chosen by the duration of one of its pods, which most often is the only one. */
static GArray *list_lines(const struct engine *engine, struct outline *outlines)
{
    GArray *lines = g_array_new(false, false, sizeof(struct branch));
    g_autofree int64_t *durations_ms = g_new0(int64_t, engine->compiled->shape_count);

    for (uint32_t i = 0; i < engine->submitted; i++)
        durations_ms[engine->shapes[pod_at(engine->pods, i)->shape].line] =
            pod_at(engine->pods, i)->duration_ms;
    for (uint32_t i = 0; i < engine->compiled->shape_count; i++) {
        if (!engine->shapes[i].can_run || engine->shapes[i].line != i)
            continue;
        outlines[i] = outline_of(engine->shapes, i);

        struct branch line = {
            0, {outlines[i].least.cpu_milli, outlines[i].least.memory_bytes, durations_ms[i]}, i};

        g_array_append_val(lines, line);
    }
    return lines;
}

static void form_kinds(struct fillers *fillers)
{
    const struct engine *engine = fillers->engine;
    g_autofree struct outline *outlines = g_new(struct outline, engine->compiled->shape_count);
    g_autoptr(GArray) lines = list_lines(engine, outlines);
    GArray *kinds = arena_array(engine->arena, sizeof(struct kind));
    struct branch *all = (void *)lines->data;

    g_array_sort_with_data(lines, by_kind, outlines);
    for (guint first = 0, end = 0; first < lines->len; first = end) {
        while (end < lines->len && by_kind(&all[first], &all[end], outlines) == 0)
            end++;

        struct kind kind = form_kind(fillers, kinds->len, outlines, all + first, end - first);

        g_array_append_val(kinds, kind);
    }
    fillers->kinds = (void *)kinds->data;
    fillers->busy = ARENA_NEW(engine->arena, uint32_t, kinds->len);
}

struct fillers *fillers_create(struct engine *engine, const struct waiting *waiting,
                               struct reservation *reservation)
{
    struct fillers *fillers =
        ARENA_MAKE(engine->arena, struct fillers, engine, waiting, reservation,
                   .lines = ARENA_NEW(engine->arena, struct line, engine->compiled->shape_count),
                   .insisted = arena_array(engine->arena, sizeof(uint32_t)),
                   .turns = arena_array(engine->arena, sizeof(struct turn)));

    form_kinds(fillers);
    return fillers;
}

static const struct branch *root_of(const struct kind *kind)
{
    return &kind->tree.branches[1];
}

static void update_line(struct fillers *fillers, uint32_t number)
{
    const struct line *line = &fillers->lines[number];
    struct kind *kind = &fillers->kinds[line->kind];
    struct branch leaf = EMPTY_BRANCH;
    bool was_busy = root_of(kind)->order != NO_ORDER;

    if (waiting_has_line(fillers->waiting, number)) {
        struct mig_pod least = outline_of(fillers->engine->shapes, number).least;

        leaf = (struct branch){
            waiting_line_order(fillers->waiting, number),
            {least.cpu_milli, least.memory_bytes, run_lengths_shortest_ms(line->lengths)},
            number};
    }
    size_tree_set(&kind->tree, line->leaf, leaf);
    if (!was_busy) {
        kind->position = fillers->busy_count++;
        fillers->busy[kind->position] = line->kind;
    } else if (root_of(kind)->order == NO_ORDER) {
        uint32_t moved = fillers->busy[--fillers->busy_count];

        fillers->busy[kind->position] = moved;
        fillers->kinds[moved].position = kind->position;
    }
}

void fillers_add(struct fillers *fillers, const struct pod_record *pod, int64_t length_ms,
                 bool may_share)
{
    struct arena *arena = fillers->engine->arena;
    uint32_t number = shape_of(fillers->engine, pod)->line;
    struct line *line = &fillers->lines[number];
    struct kind *kind = &fillers->kinds[line->kind];

    if (!kind->tree.branches)
        kind->tree = size_tree_create(arena, kind->line_count);
    if (!line->lengths)
        line->lengths = run_lengths_create(arena);
    kind->gaps.may_share |= may_share && !kind->gaps.members;
    run_lengths_add(line->lengths, waiting_order(fillers->waiting, pod->number), pod->number,
                    length_ms);
    update_line(fillers, number);
}

void fillers_remove(struct fillers *fillers, const struct pod_record *pod)
{
    uint32_t line = shape_of(fillers->engine, pod)->line;

    run_lengths_remove(fillers->lines[line].lengths, waiting_order(fillers->waiting, pod->number));
    update_line(fillers, line);
}

static int64_t slack_ms(const struct fillers *fillers)
{
    return fillers->reservation->at_ms - fillers->engine->now_ms;
}

/* The line's next pod, if it has one left in this round. */
static void add_turn_of_line(struct fillers *fillers, uint32_t line)
{
    const struct waiting *waiting = fillers->waiting;

    if (!waiting_has_line(waiting, line))
        return;

    uint32_t pod = waiting_first_pod(waiting, line);
    uint64_t first = waiting_order(waiting, pod);

    if (first <= fillers->head ||
        (first <= fillers->reached &&
         !run_lengths_first_within(fillers->lines[line].lengths, slack_ms(fillers), &pod)))
        return;
    if (waiting_order(waiting, pod) > fillers->reached)
        turns_add(fillers->turns, (struct turn){waiting_order(waiting, pod), line, 0, pod});
}

static bool may_start(const struct fillers *fillers, struct kind *kind, const struct branch *branch,
                      int64_t length_ms)
{
    return branch->least[MEASURE_CPU] <= kind->most_cpu_milli &&
           branch->least[MEASURE_MEMORY] <= kind->most_memory_bytes &&
           gaps_may_take(&kind->gaps, fillers->engine, fillers->reservation,
                         branch->least[MEASURE_CPU], branch->least[MEASURE_MEMORY],
                         length_ms > slack_ms(fillers));
}

static void add_turn_of_branch(struct fillers *fillers, const struct kind *kind, size_t at)
{
    const struct branch *branch = &kind->tree.branches[at];

    if (branch->order != NO_ORDER)
        turns_add(
            fillers->turns,
            (struct turn){.order = branch->order, .line = branch->line, .branch = (uint32_t)at});
}

/* Go down to its first line, and leave the branches beside that path for their turns. */
static void open_branch(struct fillers *fillers, struct kind *kind, size_t at)
{
    for (const struct branch *branches = kind->tree.branches;
         branches[at].order != NO_ORDER &&
         may_start(fillers, kind, &branches[at], branches[at].least[MEASURE_OTHER]);) {
        if (at >= kind->tree.leaves) {
            add_turn_of_line(fillers, branches[at].line);
            return;
        }
        at = size_tree_earlier_child(&kind->tree, at);
        add_turn_of_branch(fillers, kind, at ^ 1);
    }
}

static void list_turns(struct fillers *fillers)
{
    fillers->version = reservation_version(fillers->engine, fillers->reservation);
    fillers->turns->len = 0;
    for (guint i = 0; i < fillers->insisted->len; i++)
        add_turn_of_line(fillers, g_array_index(fillers->insisted, uint32_t, i));
    for (uint32_t i = 0; i < fillers->busy_count; i++)
        if (fillers->kinds[fillers->busy[i]].round == fillers->round)
            add_turn_of_branch(fillers, &fillers->kinds[fillers->busy[i]], 1);
}

/* False if none of its lines fits a noted node. */
static bool measure_noted_nodes(const struct fillers *fillers, struct kind *kind)
{
    const uint32_t *nodes = NULL;

    kind->most_cpu_milli = kind->most_memory_bytes = -1;
    for (size_t i = waiting_noted_nodes(fillers->waiting, &nodes); i-- > 0;) {
        const struct mig_node_status *status = mig_node_status(fillers->engine->cluster, nodes[i]);

        if (mig_scheduler_fits(fillers->engine->scheduler, &kind->gaps.least, nodes[i])) {
            kind->most_cpu_milli = MAX(kind->most_cpu_milli, status->cpu_free_milli);
            kind->most_memory_bytes = MAX(kind->most_memory_bytes, status->memory_free_bytes);
        }
    }
    return kind->most_cpu_milli >= 0;
}

void fillers_begin(struct fillers *fillers, bool anywhere)
{
    const struct engine *engine = fillers->engine;

    fillers->round++;
    fillers->head = fillers->reached = waiting_line_order(
        fillers->waiting, shape_of(engine, engine->records[fillers->reservation->pod])->line);
    fillers->insisted->len = 0;
    fillers->last_line = NO_SHAPE;
    for (uint32_t i = 0; i < fillers->busy_count; i++) {
        struct kind *kind = &fillers->kinds[fillers->busy[i]];

        gaps_begin(&kind->gaps, engine->arena, root_of(kind)->least[MEASURE_CPU],
                   root_of(kind)->least[MEASURE_MEMORY]);
        kind->most_cpu_milli = kind->most_memory_bytes = INT64_MAX;
        if (anywhere || kind->is_mixed || measure_noted_nodes(fillers, kind))
            kind->round = fillers->round;
    }
    list_turns(fillers);
}

void fillers_insist(struct fillers *fillers, uint32_t line)
{
    if (fillers->lines[line].insisted_in == fillers->round)
        return;
    fillers->lines[line].insisted_in = fillers->round;
    g_array_append_val(fillers->insisted, line);
    add_turn_of_line(fillers, line);
}

static bool may_start_in_turn(const struct fillers *fillers, struct turn turn)
{
    const struct line *line = &fillers->lines[turn.line];
    struct kind *kind = &fillers->kinds[line->kind];
    uint32_t first_short = 0;
    bool is_short = turn.pod != waiting_first_pod(fillers->waiting, turn.line) ||
                    (run_lengths_first_within(line->lengths, slack_ms(fillers), &first_short) &&
                     first_short == turn.pod);

    return may_start(fillers, kind, &kind->tree.branches[kind->tree.leaves + line->leaf],
                     is_short ? 0 : NO_END);
}

struct pod_record *fillers_next(struct fillers *fillers)
{
    struct turn turn;

    /* With one more pod on a reserved node, the policy may make another choice there. */
    if (fillers->version != reservation_version(fillers->engine, fillers->reservation))
        list_turns(fillers);
    if (fillers->last_line != NO_SHAPE)
        add_turn_of_line(fillers, fillers->last_line);
    while (turns_take(fillers->turns, &turn)) {
        if (turn.branch) {
            open_branch(fillers, &fillers->kinds[fillers->lines[turn.line].kind], turn.branch);
        } else if (turn.order > fillers->reached) {
            fillers->reached = turn.order; /* A line may be listed twice. */
            if (fillers->lines[turn.line].insisted_in == fillers->round ||
                may_start_in_turn(fillers, turn)) {
                fillers->last_line = turn.line;
                return fillers->engine->records[turn.pod];
            }
            add_turn_of_line(fillers, turn.line);
        }
    }
    return NULL;
}
