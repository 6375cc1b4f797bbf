/* Lines that differ only in CPU, memory, priority and peers form a group. A freed node is tested
 * once per group, and a tournament tree over the group's lines finds the first pod that suits it.
 */
#include "sim/queue/waiting.h"

#include "migpolicy/peers.h"
#include "sim/engine/preemption.h"

#define NO_POD UINT32_MAX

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

struct group {
    struct mig_pod smallest; /* The group's request, with no CPU, memory or peers. */
    struct size_tree tree;   /* Its other measure is minus the priority. Made when first needed. */
    uint32_t line_count;
    uint32_t profiles;    /* A node must offer one of them; 0 if that is not known. */
    uint32_t gang_line;   /* A gang is a group by itself. NO_SHAPE for others. */
    uint32_t position;    /* In `busy`. */
    uint32_t spent_nodes; /* So many of the noted nodes are known to be of no use to it. */
    bool minds_peers;     /* Some line does, and likewise for the next. */
    bool may_preempt;
};

struct waiting {
    const struct engine *engine;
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

static const struct branch nobody = EMPTY_BRANCH;

/* A gang is a group by itself. */
static int compare_groups(const struct compiled_shape *a, const struct compiled_shape *b)
{
    const int64_t differences[] = {
        (a->gang ? a->line : INT64_C(-1)) - (b->gang ? b->line : INT64_C(-1)),
        (int64_t)mig_request_id(mig_request_base(a->pod.request)) -
            mig_request_id(mig_request_base(b->pod.request)),
        (a->pod.bound ? a->pod.node : INT64_C(-1)) - (b->pod.bound ? b->pod.node : INT64_C(-1)),
        a->source->life.never_preempts - b->source->life.never_preempts};

    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static gint by_group(gconstpointer a, gconstpointer b, gpointer shapes)
{
    return compare_groups((const struct compiled_shape *)shapes + ((const struct branch *)a)->line,
                          (const struct compiled_shape *)shapes + ((const struct branch *)b)->line);
}

static struct group form_group(struct waiting *waiting, uint32_t number, struct branch *lines,
                               uint32_t count)
{
    const struct compiled *compiled = waiting->compiled;
    const struct compiled_shape *shape = &compiled->shapes[lines->line];
    struct group group = {.smallest = mig_pod_without_peers(shape->pod),
                          .line_count = count,
                          .gang_line = shape->gang ? shape->line : NO_SHAPE};

    group.smallest.cpu_milli = group.smallest.memory_bytes = 0;
    for (uint32_t type = 0; !shape->gang && mig_request_device_count(shape->pod.request) &&
                            type < mig_type_count(compiled->cluster);
         type++)
        group.profiles |= mig_want_profiles(shape->pod.request, type, 0);
    size_tree_arrange(lines, count);
    for (uint32_t i = 0; i < count; i++) {
        group.minds_peers |= compiled->shapes[lines[i].line].minds_peers;
        group.may_preempt |=
            preemption_is_open_to(waiting->engine, &compiled->shapes[lines[i].line]);
        waiting->lines[lines[i].line] = (struct line){NO_POD, NO_POD, number, i, 0, false};
    }
    return group;
}

static void form_groups(struct waiting *waiting)
{
    struct compiled_shape *shapes = waiting->compiled->shapes;
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct branch));
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct group));

    for (uint32_t i = 0; i < waiting->compiled->shape_count; i++) {
        struct branch line = {0, {shapes[i].pod.cpu_milli, shapes[i].pod.memory_bytes}, i};

        if (shapes[i].can_run && shapes[i].line == i)
            g_array_append_val(lines, line);
    }
    g_array_sort_with_data(lines, by_group, shapes);

    struct branch *all = (void *)lines->data;

    for (guint first = 0, end = 0; first < lines->len; first = end) {
        while (end < lines->len && by_group(&all[first], &all[end], shapes) == 0)
            end++;

        struct group group = form_group(waiting, groups->len, all + first, end - first);

        g_array_append_val(groups, group);
    }
    waiting->groups = arena_copy(waiting->arena, groups->data, groups->len * sizeof(struct group));
    waiting->busy = ARENA_NEW(waiting->arena, uint32_t, groups->len);
}

struct waiting *waiting_create(const struct engine *engine)
{
    struct arena *arena = engine->arena;
    struct waiting *waiting =
        ARENA_MAKE(arena, struct waiting, .engine = engine, .compiled = engine->compiled,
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

static const struct branch *root_of(const struct group *group)
{
    return &group->tree.branches[1];
}

static void update_line(struct waiting *waiting, uint32_t number)
{
    const struct mig_pod *pod = &waiting->compiled->shapes[number].pod;
    const struct line *line = &waiting->lines[number];
    struct group *group = &waiting->groups[line->group];
    struct branch leaf = nobody;

    if (!group->tree.branches)
        group->tree = size_tree_create(waiting->arena, group->line_count);

    bool was_busy = root_of(group)->order != NO_ORDER;

    if (line->first != NO_POD && !line->set_aside)
        leaf = (struct branch){waiting_line_order(waiting, number),
                               {pod->cpu_milli, pod->memory_bytes, -(int64_t)pod->priority},
                               number};
    size_tree_set(&group->tree, line->leaf, leaf);
    if (!was_busy && root_of(group)->order != NO_ORDER) {
        group->position = waiting->busy_count++;
        group->spent_nodes = 0;
        waiting->busy[group->position] = line->group;
    } else if (was_busy && root_of(group)->order == NO_ORDER) {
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
    const struct branch *best = &nobody;

    for (uint32_t i = 0; i < waiting->busy_count; i++)
        if (root_of(&waiting->groups[waiting->busy[i]])->order < best->order)
            best = root_of(&waiting->groups[waiting->busy[i]]);
    return best->line;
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

static bool is_small_enough(const struct branch *branch, const struct mig_node_status *node)
{
    return branch->least[MEASURE_CPU] <= node->cpu_free_milli &&
           branch->least[MEASURE_MEMORY] <= node->memory_free_bytes;
}

/* The first line below `at` that is small enough for the node and ahead of `best`; else `best`. */
static const struct branch *search(const struct group *group, size_t at,
                                   const struct mig_node_status *node, const struct branch *best)
{
    const struct branch *branch = &group->tree.branches[at];

    if (branch->order >= best->order || !is_small_enough(branch, node))
        return best;
    if (at >= group->tree.leaves)
        return branch;

    size_t earlier = size_tree_earlier_child(&group->tree, at);

    return search(group, earlier ^ 1, node, search(group, earlier, node, best));
}

/* The same, among the lines that their peers let onto the node. */
__attribute__((noinline)) static const struct branch *
search_among_peers(const struct compiled *compiled, const struct group *group, size_t at,
                   uint32_t node, const struct branch *best)
{
    const struct branch *branch = &group->tree.branches[at];

    if (branch->order >= best->order ||
        !is_small_enough(branch, mig_node_status(compiled->cluster, node)))
        return best;
    if (at >= group->tree.leaves)
        return mig_check_peers(compiled->cluster, compiled->shapes[branch->line].pod.request,
                               node) == MIG_FITS
                   ? branch
                   : best;

    size_t earlier = size_tree_earlier_child(&group->tree, at);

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

static const struct branch *search_group(const struct waiting *waiting, struct group *group,
                                         const struct branch *best)
{
    for (uint32_t i = group->spent_nodes;
         i < waiting->noted_count && root_of(group)->order < best->order; i++) {
        uint32_t node = waiting->noted[i];
        const struct branch *found = &nobody;

        if (group->gang_line != NO_SHAPE)
            found =
                waiting_line_may_use(waiting, group->gang_line, node) ? root_of(group) : &nobody;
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
    const struct branch *best = &nobody;
    uint32_t offered = waiting->noted_count == 1
                           ? mig_node_status(waiting->compiled->cluster, *waiting->noted)->available
                           : UINT32_MAX;

    for (uint32_t i = 0; i < waiting->busy_count; i++) {
        struct group *group = &waiting->groups[waiting->busy[i]];

        if (!group->profiles || group->profiles & offered)
            best = search_group(waiting, group, best);
    }
    waiting->has_spent_nodes = true;
    return best->line;
}

/* The first line below `at` that evictions on the node would help and that is ahead of `best`; else
 * `best`. A branch is judged as one pod with the highest priority and the least needs. */
static const struct branch *search_preemptors(const struct engine *engine,
                                              const struct group *group, size_t at, uint32_t node,
                                              const struct branch *best)
{
    const struct branch *branch = &group->tree.branches[at];

    if (branch->order >= best->order ||
        !preemption_may_help(engine,
                             &(struct mig_pod){group->smallest.request, branch->least[MEASURE_CPU],
                                               branch->least[MEASURE_MEMORY],
                                               .priority = (int32_t)-branch->least[MEASURE_OTHER]},
                             node))
        return best;
    if (at >= group->tree.leaves)
        return preemption_would_help(engine, &engine->shapes[branch->line].pod, node) ? branch
                                                                                      : best;

    size_t earlier = size_tree_earlier_child(&group->tree, at);

    return search_preemptors(engine, group, earlier ^ 1, node,
                             search_preemptors(engine, group, earlier, node, best));
}

uint32_t waiting_first_or_preemptor(const struct waiting *waiting, uint32_t line)
{
    const struct branch given = {line == NO_SHAPE ? NO_ORDER : waiting_line_order(waiting, line),
                                 .line = line};
    const struct branch *best = &given;

    for (uint32_t i = 0; i < waiting->busy_count; i++) {
        const struct group *group = &waiting->groups[waiting->busy[i]];

        for (uint32_t at = 0; group->may_preempt && at < waiting->noted_count; at++)
            best = search_preemptors(waiting->engine, group, 1, waiting->noted[at], best);
    }
    return best->line;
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
