#include "sim/queue/waiting.h"

#include "sim/engine/admission.h"
#include "sim/queue/waiting_private.h"

static const struct branch nobody = EMPTY_BRANCH;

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
    waiting_form_groups(waiting);
    return waiting;
}

static struct branch leaf_of(const struct waiting *waiting, uint32_t line)
{
    const struct engine *engine = waiting->engine;
    struct pod_size size = pod_size_of(&engine->shapes[line].pod);

    if (engine->shapes[line].gang) {
        const struct pod_record *first = engine->records[waiting->lines[line].first];

        size = first && !engine->scenario->takes_no_shortcuts &&
                       gang_is_whole(engine, shape_of(engine, first)->gang)
                   ? bulk_of_line(engine, line).size
                   : (struct pod_size){UNKNOWN_SIZE, UNKNOWN_SIZE};
    }
    return (struct branch){
        waiting_line_order(waiting, line),
        {size.cpu_milli, size.memory_bytes, -(int64_t)engine->shapes[line].pod.priority},
        line};
}

static void update_line(struct waiting *waiting, uint32_t number)
{
    const struct line *line = &waiting->lines[number];
    struct group *group = &waiting->groups[line->group];

    if (!group->tree.branches)
        group->tree = size_tree_create(waiting->arena, group->line_count);

    bool was_busy = root_of(group)->order != NO_ORDER;

    size_tree_set(&group->tree, line->leaf,
                  line->first != NO_POD && !line->set_aside && !line->is_parked
                      ? leaf_of(waiting, number)
                      : nobody);
    if (group->is_pinned) {
        size_tree_set(&waiting->pinned, group->position,
                      (struct branch){root_of(group)->order, .line = root_of(group)->line});
    } else if (!was_busy && root_of(group)->order != NO_ORDER) {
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
    if (own->first != NO_POD && waiting->places[own->first].next != NO_POD) {
        __builtin_prefetch(&waiting->places[waiting->places[own->first].next]);
        __builtin_prefetch(&waiting->engine->records[waiting->places[own->first].next]);
    }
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
    const struct branch *best = &waiting->pinned.branches[1];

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
    waiting->notes++;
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

void waiting_park(struct waiting *waiting, uint32_t line, bool is_parked)
{
    waiting->lines[line].is_parked = is_parked;
    update_line(waiting, line);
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

void waiting_pass_over(struct waiting *waiting, uint32_t line)
{
    waiting->lines[line].passed_over_at = waiting->notes;
}

void waiting_forget_nodes(struct waiting *waiting)
{
    forget_spent_nodes(waiting);
    while (waiting->noted_count)
        waiting->is_noted[waiting->noted[--waiting->noted_count]] = false;
}
