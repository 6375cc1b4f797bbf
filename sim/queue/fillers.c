/* One round. The turn of a pod has the detail POD_TURN and its number; that of a branch has the
 * branch's number in the tree of its line's kind. */
#include "sim/queue/fillers.h"

#include "sim/queue/fillers_private.h"

#define POD_TURN (UINT32_C(1) << 31)
#define MANY_FAILURES 8

static int64_t slack_ms(const struct fillers *fillers)
{
    return fillers->reservation->at_ms - fillers->engine->now_ms;
}

static struct kind *kind_of(const struct fillers *fillers, uint32_t line)
{
    return &fillers->kinds[fillers->lines[line].kind];
}

static bool takes_part(const struct kind *kind, struct pod_size size)
{
    for (uint32_t i = 0; i < kind->noted_count; i++)
        if (pod_size_is_within(size, kind->noted_room[i]))
            return true;
    return kind->looks_anywhere;
}

static bool may_start(const struct fillers *fillers, struct kind *kind, struct pod_size size,
                      int64_t length_ms)
{
    return takes_part(kind, size) &&
           gaps_may_take(&kind->gaps, fillers->engine, fillers->reservation, size,
                         length_ms > slack_ms(fillers));
}

/* The line's next pod, if it has one left in this round. */
static void add_turn_of_line(struct fillers *fillers, uint32_t number)
{
    const struct filler_line *line = &fillers->lines[number];
    const struct size_tree *tree = &kind_of(fillers, number)->tree;
    struct run_length first = {tree->branches[tree->leaves + line->leaf].order,
                               waiting_first_pod(fillers->waiting, number)};

    if (first.order == NO_ORDER || first.order <= fillers->head)
        return;

    const struct run_length *next =
        first.order > fillers->reached ? &first
                                       : run_lengths_first_within(line->lengths, slack_ms(fillers));

    if (next && next->order > fillers->reached) {
        __builtin_prefetch(&fillers->engine->records[next->pod]);
        __builtin_prefetch(&fillers->positions[next->pod]);
        turns_add(&fillers->turns, (struct turn){next->order, number, POD_TURN | next->pod});
    }
}

static void add_turn_of_branch(struct fillers *fillers, const struct kind *kind, size_t at)
{
    const struct branch *branch = &kind->tree.branches[at];

    if (branch->order != NO_ORDER)
        turns_add(&fillers->turns, (struct turn){branch->order, branch->line, (uint32_t)at});
}

/* Go down to its first line, and leave the branches beside that path for their turns. */
static void open_branch(struct fillers *fillers, struct kind *kind, size_t at)
{
    for (const struct branch *branches = kind->tree.branches;
         branches[at].order != NO_ORDER && may_start(fillers, kind, least_size_of(&branches[at]),
                                                     branches[at].least[MEASURE_OTHER]);) {
        if (at >= kind->tree.leaves) {
            add_turn_of_line(fillers, branches[at].line);
            return;
        }
        at = size_tree_earlier_child(&kind->tree, at);
        add_turn_of_branch(fillers, kind, at ^ 1);
    }
}

static bool kind_may_start(const struct fillers *fillers, struct kind *kind)
{
    const struct branch *root = kind_root(kind);

    return root->order != NO_ORDER &&
           may_start(fillers, kind, least_size_of(root), root->least[MEASURE_OTHER]);
}

/* A pod that starts mostly takes the only gap, and the turns that are left need no look. */
static bool is_spent(struct fillers *fillers)
{
    for (; fillers->spent_count < fillers->part_count; fillers->spent_count++)
        if (kind_may_start(fillers, fillers->taking_part[fillers->spent_count]))
            return false;
    return !fillers->insisted->len;
}

static void list_turns(struct fillers *fillers)
{
    fillers->version = reservation_version(fillers->engine, fillers->reservation);
    fillers->turns.count = fillers->spent_count = 0;
    for (guint i = 0; i < fillers->insisted->len; i++)
        add_turn_of_line(fillers, g_array_index(fillers->insisted, uint32_t, i));
    for (uint32_t i = 0; i < fillers->part_count; i++)
        if (kind_may_start(fillers, fillers->taking_part[i]))
            add_turn_of_branch(fillers, fillers->taking_part[i], 1);
        else
            fillers->spent_count += fillers->spent_count == i;
}

static struct pod_size room_on(const struct engine *engine, uint32_t node)
{
    const struct mig_node_status *status = mig_node_status(engine->cluster, node);

    return (struct pod_size){status->cpu_free_milli, status->memory_free_bytes};
}

static void list_noted_room(const struct fillers *fillers, struct kind *kind)
{
    const uint32_t *nodes = NULL;

    for (size_t i = waiting_noted_nodes(fillers->waiting, &nodes); i-- > 0;)
        if (mig_scheduler_fits(fillers->engine->scheduler, &kind->gaps.least, nodes[i]))
            kind->noted_room[kind->noted_count++] = room_on(fillers->engine, nodes[i]);
}

static bool is_foreseen(const struct fillers *fillers, const struct kind *kind)
{
    return (kind->foresight == MIG_BY_GPUS_ALONE || (kind->counted && !kind->is_uncountable)) &&
           reservation_can_foresee(fillers->engine, fillers->reservation, &kind->gaps.least,
                                   kind->foresight);
}

void fillers_begin(struct fillers *fillers, bool anywhere)
{
    const uint32_t *nodes = NULL;
    size_t most =
        anywhere ? 0 : waiting_noted_nodes(fillers->waiting, &nodes) * fillers->busy_count;
    size_t used = 0;

    if (most > fillers->noted_room->len)
        g_array_set_size(fillers->noted_room, (guint)most);
    fillers->round++;
    fillers->head = fillers->reached = waiting_order(fillers->waiting, fillers->reservation->pod);
    fillers->insisted->len = fillers->part_count = fillers->failures = 0;
    fillers->last_line = NO_SHAPE;
    for (uint32_t i = 0; i < fillers->busy_count; i++) {
        struct kind *kind = &fillers->kinds[fillers->busy[i]];

        gaps_begin(&kind->gaps, least_size_of(kind_root(kind)));
        kind->looks_anywhere = anywhere || kind->is_mixed;
        kind->noted_count = 0;
        if (!kind->looks_anywhere && most) {
            kind->noted_room = &g_array_index(fillers->noted_room, struct pod_size, used);
            list_noted_room(fillers, kind);
            used += kind->noted_count;
        }
        if (kind->looks_anywhere || kind->noted_count) {
            kind->gaps.is_foreseen = is_foreseen(fillers, kind);
            fillers->taking_part[fillers->part_count++] = kind;
        }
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

/* The lines of a kind between two places in the queue, on a reserved node with this room. */
struct stretch {
    const struct kind *kind;
    uint64_t after;
    uint64_t before;
    struct pod_size room;
};

static bool would_be_tried(const struct stretch *stretch, struct pod_size size)
{
    return pod_size_is_within(size, stretch->room) && takes_part(stretch->kind, size);
}

static uint32_t count_tried(const struct stretch *stretch, size_t at)
{
    const struct branch *branch = &stretch->kind->tree.branches[at];
    const struct tally *tally = &stretch->kind->counted[at];

    if (branch->order >= stretch->before || tally->last_order <= stretch->after ||
        !would_be_tried(stretch, least_size_of(branch)))
        return 0;
    if (branch->order > stretch->after && tally->last_order < stretch->before &&
        would_be_tried(stretch, tally->most))
        return tally->count;
    return count_tried(stretch, 2 * at) + count_tried(stretch, 2 * at + 1);
}

/* The lines that were left out between two places in the queue would have failed on each reserved
 * node that they fit, and have drawn random numbers there. */
static void skip_failures(const struct fillers *fillers, const struct kind *kind, uint64_t after,
                          uint64_t before)
{
    struct engine *engine = fillers->engine;
    guint at = 0;

    for (uint32_t node = 0;
         (node = reservation_next_node(fillers->reservation, &at)) != MIG_NO_NODE;) {
        struct stretch stretch = {kind, after, before, room_on(engine, node)};
        uint64_t distance =
            mig_scheduler_fits(engine->scheduler, &kind->gaps.least, node)
                ? reservation_failure_distance(engine, fillers->reservation, kind->gaps.line, node)
                : 0;

        if (distance)
            mig_scheduler_move_stream(engine->scheduler, distance * count_tried(&stretch, 1));
    }
}

/* A long first pod has its turn in round after round, so its length is kept at hand. Any other pod
 * that has a turn is short. */
static int64_t length_in_turn(const struct fillers *fillers, struct turn turn)
{
    struct filler_line *line = &fillers->lines[turn.number];
    uint32_t pod = turn.detail & ~POD_TURN;

    if (pod != waiting_first_pod(fillers->waiting, turn.number))
        return 0;
    if (line->first_order != turn.key)
        line->first_length_ms = run_lengths_of(line->lengths, pod);
    line->first_order = turn.key;
    return line->first_length_ms;
}

/* The turn of the next pod that may start. Its key is NO_ORDER if there is none. */
static struct turn take_turn(struct fillers *fillers)
{
    while (fillers->turns.count) {
        struct turn turn = turns_take(&fillers->turns);
        const struct filler_line *line = &fillers->lines[turn.number];
        struct kind *kind = kind_of(fillers, turn.number);

        if (!(turn.detail & POD_TURN)) {
            open_branch(fillers, kind, turn.detail);
        } else if (turn.key > fillers->reached) { /* A line may be listed twice. */
            fillers->reached = turn.key;
            if (line->insisted_in == fillers->round ||
                may_start(fillers, kind, line->size, length_in_turn(fillers, turn)))
                return turn;
            add_turn_of_line(fillers, turn.number);
        }
    }
    return (struct turn){NO_ORDER, NO_SHAPE, 0};
}

/* Where the lines of one kind fail one by one, counting those of the others between each two costs
 * more than giving them their turns. */
static void stop_counting(struct fillers *fillers)
{
    for (uint32_t i = 0; i < fillers->part_count; i++)
        fillers->taking_part[i]->gaps.is_foreseen &= !fillers->taking_part[i]->counted;
    list_turns(fillers);
}

struct pod_record *fillers_next(struct fillers *fillers)
{
    uint64_t last = fillers->reached;

    if (fillers->counts_lines && fillers->failures++ == MANY_FAILURES)
        stop_counting(fillers);
    /* With one more pod on a reserved node, the policy may make another choice there. */
    if (fillers->version != reservation_version(fillers->engine, fillers->reservation))
        list_turns(fillers);
    if (fillers->last_line != NO_SHAPE && is_spent(fillers))
        fillers->turns.count = 0;
    else if (fillers->last_line != NO_SHAPE)
        add_turn_of_line(fillers, fillers->last_line);

    struct turn turn = take_turn(fillers);

    for (uint32_t i = 0; fillers->counts_lines && i < fillers->part_count; i++)
        if (fillers->taking_part[i]->counted && fillers->taking_part[i]->gaps.is_foreseen)
            skip_failures(fillers, fillers->taking_part[i], last, turn.key);
    fillers->last_line = turn.number;
    if (turn.key == NO_ORDER)
        return NULL;

    struct pod_record *pod = fillers->engine->records[turn.detail & ~POD_TURN];

    pod_prefetch(pod);
    return pod;
}
