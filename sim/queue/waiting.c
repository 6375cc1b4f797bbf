/* Lines that differ only in CPU, memory, priority and peers form a group. A freed node is tested
 * once per group, and a tournament tree over the group's lines finds the first pod that suits it.
 */
#include "sim/queue/waiting.h"

#include "migpolicy/peers.h"

#define NO_POD UINT32_MAX
#define LAST UINT64_MAX

struct line {
    uint32_t first;
    uint32_t last;
    uint32_t group;
    uint32_t leaf;
    uint32_t position; /* In `full_lines`. */
    bool set_aside;
};

struct place {
    uint32_t next;
    uint32_t previous;
    uint64_t order;
};

/* Over the lines below: the first pod's place in the queue and its shape, and the least needs. */
struct summary {
    uint64_t order;
    int64_t cpu_milli;
    int64_t memory_bytes;
    uint32_t shape;
};

struct group {
    struct mig_pod smallest; /* The group's request, with no CPU, memory or peers. */
    struct summary *tree;    /* The root is 1. */
    uint32_t leaves;
    uint32_t profiles;    /* A node must offer one of them; 0 if that is not known. */
    uint32_t gang_line;   /* A gang is a group by itself. NO_SHAPE for others. */
    uint32_t position;    /* In `busy`. */
    uint32_t spent_nodes; /* So many of the noted nodes are known to be of no use to it. */
    bool minds_peers;     /* Some line does. */
};

struct waiting {
    const struct compiled *compiled;
    const struct mig_scheduler *scheduler;
    struct arena *arena;
    struct line *lines;
    struct group *groups;
    uint32_t *busy; /* The groups that have a pod waiting. */
    uint32_t busy_count;
    uint32_t *full_lines;
    uint32_t full_line_count;
    struct place *places; /* By pod. */
    uint32_t tickets;
    uint32_t *noted;
    uint32_t noted_count;
    bool *is_noted;
    bool has_spent_nodes;
    GArray *set_aside;
};

static const struct summary nobody = {LAST, INT64_MAX, INT64_MAX, NO_SHAPE};

static int compare_groups(const struct mig_pod *a, const struct mig_pod *b)
{
    const struct mig_request *first = mig_request_base(a->request);
    const struct mig_request *second = mig_request_base(b->request);

    return first != second ? THREE_WAY(mig_request_id(first), mig_request_id(second))
                           : THREE_WAY(a->node, b->node);
}

/* Similar needs side by side let the search skip whole branches. */
static int by_group_then_size(const void *a, const void *b)
{
    const struct compiled_shape *shapes[] = {*(const struct compiled_shape *const *)a,
                                             *(const struct compiled_shape *const *)b};
    const struct mig_pod *first = &shapes[0]->pod;
    const struct mig_pod *second = &shapes[1]->pod;

    if (!shapes[0]->gang != !shapes[1]->gang)
        return shapes[0]->gang ? 1 : -1;
    if (compare_groups(first, second))
        return compare_groups(first, second);
    return first->cpu_milli != second->cpu_milli
               ? THREE_WAY(first->cpu_milli, second->cpu_milli)
               : THREE_WAY(first->memory_bytes, second->memory_bytes);
}

static void form_groups(struct waiting *waiting)
{
    const struct compiled *compiled = waiting->compiled;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct group));
    struct group *group = NULL;

    for (uint32_t i = 0; i < compiled->shape_count; i++)
        if (compiled->shapes[i].can_run && compiled->shapes[i].line == i)
            g_ptr_array_add(sorted, &compiled->shapes[i]);
    g_ptr_array_sort(sorted, by_group_then_size);
    for (guint i = 0; i < sorted->len; i++) {
        const struct compiled_shape *shape = sorted->pdata[i];

        if (!group || shape->gang || group->gang_line != NO_SHAPE ||
            compare_groups(&group->smallest, &shape->pod)) {
            struct group fresh = {.smallest = mig_pod_without_peers(shape->pod),
                                  .gang_line = shape->gang ? shape->line : NO_SHAPE};

            fresh.smallest.cpu_milli = fresh.smallest.memory_bytes = 0;
            for (uint32_t type = 0; !shape->gang && mig_request_device_count(shape->pod.request) &&
                                    type < mig_type_count(compiled->cluster);
                 type++)
                fresh.profiles |= mig_want_profiles(shape->pod.request, type, 0);
            g_array_append_val(groups, fresh);
            group = &g_array_index(groups, struct group, groups->len - 1);
        }
        group->minds_peers |= shape->minds_peers;
        waiting->lines[shape - compiled->shapes] =
            (struct line){NO_POD, NO_POD, groups->len - 1, group->leaves++, 0, false};
    }
    waiting->groups = arena_copy(waiting->arena, groups->data, groups->len * sizeof(struct group));
    waiting->busy = ARENA_NEW(waiting->arena, uint32_t, groups->len);
}

struct waiting *waiting_create(const struct engine *engine)
{
    struct arena *arena = engine->arena;
    struct waiting *waiting = ARENA_MAKE(arena, struct waiting, .compiled = engine->compiled,
                                         .scheduler = engine->scheduler, .arena = arena);

    waiting->lines = ARENA_NEW(arena, struct line, engine->compiled->shape_count);
    waiting->full_lines = ARENA_NEW(arena, uint32_t, engine->compiled->shape_count);
    waiting->noted = ARENA_NEW(arena, uint32_t, mig_node_count(engine->cluster));
    waiting->is_noted = ARENA_NEW(arena, bool, mig_node_count(engine->cluster));
    /* Not zeroed, so that pods which never wait take no memory. */
    waiting->places = arena_own(arena, g_new(struct place, engine->submitted), g_free);
    waiting->set_aside = arena_array(arena, sizeof(uint32_t));
    form_groups(waiting);
    return waiting;
}

static void create_tree(struct waiting *waiting, struct group *group)
{
    group->leaves = 1U << g_bit_storage(group->leaves - 1) >> (group->leaves == 1);
    group->tree = ARENA_NEW(waiting->arena, struct summary, 2 * (size_t)group->leaves);
    for (size_t i = 0; i < 2 * (size_t)group->leaves; i++)
        group->tree[i] = nobody;
}

static void update_line(struct waiting *waiting, uint32_t number)
{
    const struct compiled_shape *shape = &waiting->compiled->shapes[number];
    const struct line *line = &waiting->lines[number];
    struct group *group = &waiting->groups[line->group];
    struct summary summary = nobody;

    if (!group->tree)
        create_tree(waiting, group);

    bool was_busy = group->tree[1].order != LAST;

    if (line->first != NO_POD && !line->set_aside)
        summary = (struct summary){waiting_line_order(waiting, number), shape->pod.cpu_milli,
                                   shape->pod.memory_bytes, number};
    for (size_t at = group->leaves + line->leaf; at; at /= 2) {
        const struct summary *sibling = &group->tree[at ^ 1];

        group->tree[at] = summary;
        summary.shape = sibling->order < summary.order ? sibling->shape : summary.shape;
        summary.order = MIN(summary.order, sibling->order);
        summary.cpu_milli = MIN(summary.cpu_milli, sibling->cpu_milli);
        summary.memory_bytes = MIN(summary.memory_bytes, sibling->memory_bytes);
    }
    if (!was_busy && summary.order != LAST) {
        group->position = waiting->busy_count++;
        group->spent_nodes = 0;
        waiting->busy[group->position] = line->group;
    } else if (was_busy && summary.order == LAST) {
        uint32_t moved = waiting->busy[--waiting->busy_count];

        waiting->busy[group->position] = moved;
        waiting->groups[moved].position = group->position;
    }
}

static void open_line(struct waiting *waiting, uint32_t line)
{
    waiting->lines[line].position = waiting->full_line_count;
    waiting->full_lines[waiting->full_line_count++] = line;
}

/* `previous` is NO_POD for the front. */
static inline void link_behind(struct waiting *waiting, uint32_t line, uint32_t previous,
                               uint32_t pod, uint64_t order)
{
    struct line *own = &waiting->lines[line];
    uint32_t *from = previous == NO_POD ? &own->first : &waiting->places[previous].next;
    uint32_t next = previous == own->last ? NO_POD : *from;

    if (own->first == NO_POD)
        open_line(waiting, line);
    waiting->places[pod] = (struct place){next, previous, order};
    *from = pod;
    *(next == NO_POD ? &own->last : &waiting->places[next].previous) = pod;
    if (previous == NO_POD)
        update_line(waiting, line);
}

void waiting_add(struct waiting *waiting, uint32_t line, uint32_t pod)
{
    link_behind(waiting, line, waiting->lines[line].last, pod,
                waiting_order_by_priority(waiting->compiled->shapes[line].pod.priority,
                                          waiting->tickets++));
}

void waiting_insert(struct waiting *waiting, uint32_t line, uint32_t pod, uint64_t order)
{
    uint32_t previous = waiting->lines[line].last;

    if (previous != NO_POD && order < waiting_line_order(waiting, line))
        previous = NO_POD;
    while (previous != NO_POD && order < waiting->places[previous].order)
        previous = waiting->places[previous].previous;
    link_behind(waiting, line, previous, pod, order);
}

void waiting_remove(struct waiting *waiting, uint32_t line, uint32_t pod)
{
    struct line *own = &waiting->lines[line];
    struct place place = waiting->places[pod];

    *(place.next == NO_POD ? &own->last : &waiting->places[place.next].previous) = place.previous;
    if (place.previous != NO_POD) {
        waiting->places[place.previous].next = place.next;
        return;
    }
    own->first = place.next;
    if (own->first != NO_POD && waiting->places[own->first].next != NO_POD)
        __builtin_prefetch(&waiting->places[waiting->places[own->first].next]);
    if (own->first == NO_POD) {
        uint32_t moved = waiting->full_lines[--waiting->full_line_count];

        waiting->full_lines[own->position] = moved;
        waiting->lines[moved].position = own->position;
    }
    update_line(waiting, line);
}

uint64_t waiting_order(const struct waiting *waiting, uint32_t pod)
{
    return waiting->places[pod].order;
}

uint64_t waiting_line_order(const struct waiting *waiting, uint32_t line)
{
    return waiting_order(waiting, waiting->lines[line].first);
}

size_t waiting_lines(const struct waiting *waiting, const uint32_t **lines)
{
    *lines = waiting->full_lines;
    return waiting->full_line_count;
}

size_t waiting_noted_nodes(const struct waiting *waiting, const uint32_t **nodes)
{
    *nodes = waiting->noted;
    return waiting->noted_count;
}

bool waiting_has_line(const struct waiting *waiting, uint32_t line)
{
    return waiting->lines[line].first != NO_POD;
}

uint32_t waiting_first_pod(const struct waiting *waiting, uint32_t line)
{
    return waiting->lines[line].first;
}

uint32_t waiting_first_line(const struct waiting *waiting)
{
    const struct summary *best = &nobody;

    for (uint32_t i = 0; i < waiting->busy_count; i++)
        if (waiting->groups[waiting->busy[i]].tree[1].order < best->order)
            best = &waiting->groups[waiting->busy[i]].tree[1];
    return best->shape;
}

static void forget_spent_nodes(struct waiting *waiting)
{
    for (uint32_t i = 0; i < waiting->busy_count; i++)
        waiting->groups[waiting->busy[i]].spent_nodes = 0;
    waiting->has_spent_nodes = false;
}

void waiting_note_release(struct waiting *waiting, uint32_t node)
{
    if (!waiting->is_noted[node])
        waiting->noted[waiting->noted_count++] = node;
    else if (waiting->has_spent_nodes)
        forget_spent_nodes(waiting);
    waiting->is_noted[node] = true;
}

void waiting_recall(struct waiting *waiting, GArray *lines)
{
    for (guint i = 0; i < waiting->set_aside->len; i++) {
        uint32_t line = g_array_index(waiting->set_aside, uint32_t, i);

        waiting->lines[line].set_aside = false;
        update_line(waiting, line);
        g_array_append_val(lines, line);
    }
    waiting->set_aside->len = 0;
}

bool waiting_is_set_aside(const struct waiting *waiting, uint32_t line)
{
    return waiting->lines[line].set_aside;
}

void waiting_set_aside(struct waiting *waiting, uint32_t line)
{
    if (waiting->lines[line].set_aside)
        return;
    waiting->lines[line].set_aside = true;
    g_array_append_val(waiting->set_aside, line);
    update_line(waiting, line);
}

static bool is_small_enough(const struct summary *summary, const struct mig_node_status *node)
{
    return summary->cpu_milli <= node->cpu_free_milli &&
           summary->memory_bytes <= node->memory_free_bytes;
}

/* The first line below `at` that is small enough for the node and ahead of `best`; else `best`. */
static const struct summary *search(const struct group *group, size_t at,
                                    const struct mig_node_status *node, const struct summary *best)
{
    const struct summary *summary = &group->tree[at];

    if (summary->order >= best->order || !is_small_enough(summary, node))
        return best;
    if (at >= group->leaves)
        return summary;

    size_t earlier = 2 * at + (group->tree[2 * at].order != summary->order);

    return search(group, earlier ^ 1, node, search(group, earlier, node, best));
}

/* The same, among the lines that their peers let onto the node. */
__attribute__((noinline)) static const struct summary *
search_among_peers(const struct compiled *compiled, const struct group *group, size_t at,
                   uint32_t node, const struct summary *best)
{
    const struct summary *summary = &group->tree[at];

    if (summary->order >= best->order ||
        !is_small_enough(summary, mig_node_status(compiled->cluster, node)))
        return best;
    if (at >= group->leaves)
        return mig_check_peers(compiled->cluster, compiled->shapes[summary->shape].pod.request,
                               node) == MIG_FITS
                   ? summary
                   : best;

    size_t earlier = 2 * at + (group->tree[2 * at].order != summary->order);

    return search_among_peers(compiled, group, earlier ^ 1, node,
                              search_among_peers(compiled, group, earlier, node, best));
}

bool waiting_line_may_use(const struct waiting *waiting, uint32_t line, uint32_t node)
{
    const struct compiled_shape *shapes = waiting->compiled->shapes;
    const struct gang *gang = shapes[line].gang;

    if (!gang)
        return mig_scheduler_fits(waiting->scheduler, &shapes[line].pod, node);
    for (uint32_t i = 0; i < gang->part_count; i++) {
        /* The peers that a member needs may be other members. */
        struct mig_pod member = mig_pod_without_peers(shapes[gang->parts[i].shape].pod);

        if (mig_scheduler_fits(waiting->scheduler, &member, node))
            return true;
    }
    return false;
}

static const struct summary *search_group(const struct waiting *waiting, struct group *group,
                                          const struct summary *best)
{
    for (uint32_t i = group->spent_nodes;
         i < waiting->noted_count && group->tree[1].order < best->order; i++) {
        uint32_t node = waiting->noted[i];
        const struct summary *found = &nobody;

        if (group->gang_line != NO_SHAPE)
            found =
                waiting_line_may_use(waiting, group->gang_line, node) ? &group->tree[1] : &nobody;
        else if (mig_scheduler_fits(waiting->scheduler, &group->smallest, node))
            found =
                group->minds_peers
                    ? search_among_peers(waiting->compiled, group, 1, node, &nobody)
                    : search(group, 1, mig_node_status(waiting->compiled->cluster, node), &nobody);
        if (found == &nobody && i == group->spent_nodes)
            group->spent_nodes++;
        if (found->order < best->order)
            best = found;
    }
    return best;
}

uint32_t waiting_next_fitting(struct waiting *waiting)
{
    const struct summary *best = &nobody;
    uint32_t offered = waiting->noted_count == 1
                           ? mig_node_status(waiting->compiled->cluster, *waiting->noted)->available
                           : UINT32_MAX;

    for (uint32_t i = 0; i < waiting->busy_count; i++) {
        struct group *group = &waiting->groups[waiting->busy[i]];

        if (!group->profiles || group->profiles & offered)
            best = search_group(waiting, group, best);
    }
    waiting->has_spent_nodes = true;
    return best->shape;
}

void waiting_pass_over(struct waiting *waiting, uint32_t line)
{
    waiting->groups[waiting->lines[line].group].spent_nodes = waiting->noted_count;
}

void waiting_forget_nodes(struct waiting *waiting)
{
    forget_spent_nodes(waiting);
    while (waiting->noted_count)
        waiting->is_noted[waiting->noted[--waiting->noted_count]] = false;
}
