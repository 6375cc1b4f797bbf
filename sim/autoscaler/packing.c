#include "sim/autoscaler/packing.h"

#include "migpolicy/supply.h"
#include "sim/engine/attempt.h"

struct packer {
    const struct pool *pool;
    const struct backlog *backlog;
    const struct scaled_group *groups; /* Those that may grow. */
    uint32_t group_count;
    struct packing *out;
};

struct packing packing_create(struct arena *arena)
{
    return (struct packing){arena_array(arena, sizeof(struct packed_pod)),
                            arena_array(arena, sizeof(uint32_t)), NO_END};
}

static void note_packed(const struct packer *packer, struct waiter *waiter,
                        const struct pod_record *pod, uint32_t node)
{
    struct packed_pod packed = {waiter, shape_of(packer->pool->engine, pod), node};

    g_array_append_val(packer->out->pods, packed);
}

static bool is_old_enough(const struct packer *packer, const struct scaled_group *group,
                          const struct waiter *waiter)
{
    int64_t due_ms = waiter->pod->since_ms + group->rules->scale_up_delay_ms;

    if (due_ms > packer->pool->engine->now_ms)
        packer->out->again_ms = MIN(packer->out->again_ms, due_ms);
    return due_ms <= packer->pool->engine->now_ms;
}

/* Open up to `most` more nodes of the group, and return how many there were. */
static guint open_nodes(const struct packer *packer, const struct scaled_group *group, guint most)
{
    GArray *opened = packer->out->new_nodes;
    uint32_t last = opened->len ? g_array_index(opened, uint32_t, opened->len - 1) : 0;
    uint32_t node = last >= group->first && last < group->end ? last : group->first;
    guint count = 0;

    for (; count < most && (node = pool_next_vacancy(packer->pool, group, node)) != MIG_NO_NODE;
         count++) {
        pool_pretend(packer->pool, node, true);
        g_array_append_val(opened, node);
    }
    return count;
}

/* Close those that were opened after the first `keep`. */
static void close_nodes(const struct packer *packer, guint keep)
{
    GArray *opened = packer->out->new_nodes;

    for (guint i = keep; i < opened->len; i++)
        pool_pretend(packer->pool, g_array_index(opened, uint32_t, i), false);
    g_array_set_size(opened, keep);
}

/* No node before `*from` has room for it. */
static bool pack_pod(const struct packer *packer, struct waiter *waiter, uint32_t *from)
{
    const struct compiled_shape *shape = shape_of(packer->pool->engine, waiter->pod);
    struct mig_decision decision;
    bool fits = pool_try_pod(packer->pool, &shape->pod, *from, NULL, &decision);

    for (const struct scaled_group *group = packer->groups;
         !fits && !shape->pod.bound && group < packer->groups + packer->group_count; group++) {
        guint before = packer->out->new_nodes->len;

        if (group->size == group->rules->max ||
            mig_check_constraints(mig_request_spec(shape->pod.request),
                                  mig_node_spec(packer->pool->engine->cluster, group->first)) !=
                MIG_FITS ||
            !is_old_enough(packer, group, waiter) || !open_nodes(packer, group, 1))
            continue;
        fits = pool_try_pod(packer->pool, &shape->pod, 0, NULL, &decision);
        if (!fits)
            close_nodes(packer, before);
    }
    if (!fits)
        return false;
    note_packed(packer, waiter, waiter->pod, decision.node);
    if (!shape->minds_peers && !packer->backlog->is_strict &&
        !packer->pool->engine->scenario->takes_no_shortcuts)
        *from = decision.node;
    return true;
}

/* Does the gang fit with so many more nodes of each group? If so, they stay open. */
static bool gang_fits_with(const struct packer *packer, GArray *places, guint *counts)
{
    guint before = packer->out->new_nodes->len;

    for (uint32_t i = 0; i < packer->group_count; i++)
        counts[i] = open_nodes(packer, &packer->groups[i], counts[i]);
    if (gang_find_nodes(packer->pool->engine->compiled, (void *)places->data, places->len))
        return true;
    close_nodes(packer, before);
    return false;
}

/* Nodes that no member may use could still be a domain over which its peers are spread. */
static bool could_help_gang(const struct packer *packer, const struct scaled_group *group,
                            const struct waiter *waiter)
{
    const struct engine *engine = packer->pool->engine;
    const struct compiled_shape *shape = shape_of(engine, waiter->pod);

    for (uint32_t i = 0; i < shape->gang->part_count; i++)
        for (uint32_t node = group->first; node < group->end; node++)
            if (mig_request_permits(engine->shapes[shape->gang->parts[i].shape].pod.request, node))
                return true;
    return shape->minds_peers || engine->scenario->takes_no_shortcuts;
}

/* Open the fewest nodes with which the gang fits. If there is no such number, open none. */
static bool open_for_gang(const struct packer *packer, const struct waiter *waiter, GArray *places)
{
    g_autofree guint *counts = g_new0(guint, packer->group_count + 1);
    guint before = packer->out->new_nodes->len;
    bool may_open = false;

    if (gang_fits_with(packer, places, counts))
        return true;
    for (uint32_t i = 0; i < packer->group_count; i++) {
        if (is_old_enough(packer, &packer->groups[i], waiter) &&
            could_help_gang(packer, &packer->groups[i], waiter))
            counts[i] = places->len;
        may_open |= counts[i] > 0;
    }
    if (!may_open || !gang_fits_with(packer, places, counts))
        return false;
    for (uint32_t i = packer->group_count; i-- > 0;) {
        guint enough = counts[i];

        for (guint least = 0; least < enough;) {
            close_nodes(packer, before);
            counts[i] = (least + enough) / 2;
            if (gang_fits_with(packer, places, counts))
                enough = counts[i];
            else
                least = counts[i] + 1;
        }
        counts[i] = enough;
    }
    close_nodes(packer, before);
    return gang_fits_with(packer, places, counts);
}

static bool pack_gang(const struct packer *packer, struct waiter *waiter)
{
    const struct engine *engine = packer->pool->engine;
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(struct member_place));

    attempt_member_places(engine, waiter->pod, places);
    if (!open_for_gang(packer, waiter, places))
        return false;
    for (guint i = 0; i < places->len; i++) {
        struct member_place *place = &g_array_index(places, struct member_place, i);
        struct mig_decision decision;

        place->pod.bound = true;
        place->pod.node = place->node;
        pool_try_pod(packer->pool, &place->pod, 0, NULL, &decision);
        note_packed(packer, waiter, engine->records[place->member], place->node);
    }
    return true;
}

/* Returns the first that does not fit; so neither do those behind it. */
static GList *pack_line(const struct packer *packer, GList *link)
{
    for (uint32_t from = 0; link; link = link->next) {
        struct waiter *waiter = link->data;

        if (waiter->promised == MIG_NO_NODE &&
            !(shape_of(packer->pool->engine, waiter->pod)->gang ? pack_gang(packer, waiter)
                                                                : pack_pod(packer, waiter, &from)))
            break;
    }
    return link;
}

static double share_of(int64_t amount, int64_t whole)
{
    return whole && whole != MIG_NO_LIMIT ? (double)amount / (double)whole : 0;
}

/* cluster-autoscaler leaves the order of equal sizes open. Here their GPUs decide. */
static gint largest_first(gconstpointer a, gconstpointer b)
{
    const struct line *first = *(struct line *const *)a;
    const struct line *second = *(struct line *const *)b;

    if (first->size != second->size)
        return THREE_WAY(second->size, first->size);
    if (first->shape->units != second->shape->units)
        return THREE_WAY(second->shape->units, first->shape->units);
    return THREE_WAY(first->shape, second->shape);
}

static void sort_lines(struct backlog *backlog, const struct mig_node_spec *pattern)
{
    for (guint i = 0; i < backlog->lines->len; i++) {
        struct line *line = backlog->lines->pdata[i];
        const struct mig_pod *pod = &line->shape->pod;

        line->size = backlog->is_strict ? pod->priority
                                        : share_of(pod->cpu_milli, pattern->cpu_milli) +
                                              share_of(pod->memory_bytes, pattern->memory_bytes);
    }
    g_ptr_array_sort(backlog->lines, largest_first);
    for (guint i = 0; i < backlog->lines->len; i++)
        ((struct line *)backlog->lines->pdata[i])->position = i;
}

static void clear(struct packing *packing)
{
    packing->pods->len = packing->new_nodes->len = 0;
    packing->again_ms = NO_END;
}

void pack_onto_present(const struct pool *pool, struct backlog *backlog, struct packing *out)
{
    struct packer packer = {pool, backlog, pool->groups, 0, out};
    bool is_held_up = false;

    clear(out);
    sort_lines(backlog, pool->groups->pattern);
    for (guint i = 0; i < backlog->lines->len; i++) {
        struct line *line = backlog->lines->pdata[i];

        line->unplaced = is_held_up ? line->waiters.head : pack_line(&packer, line->waiters.head);
        is_held_up |= backlog->is_strict && line->unplaced;
    }
}

void pack_onto_new(const struct pool *pool, struct backlog *backlog,
                   const struct scaled_group *first, uint32_t group_count, struct packing *out)
{
    struct packer packer = {pool, backlog, first, group_count, out};
    size_t mark = mig_trial_begin(pool->engine->compiled->trial);

    clear(out);
    sort_lines(backlog, first->pattern);
    for (guint i = 0; i < backlog->lines->len; i++) {
        const struct line *line = backlog->lines->pdata[i];

        if (line->may_use_pool && pack_line(&packer, line->unplaced) && backlog->is_strict)
            break;
    }
    mig_trial_roll_back(pool->engine->compiled->trial, mark);
    for (guint i = 0; i < out->new_nodes->len; i++)
        pool_pretend(pool, g_array_index(out->new_nodes, uint32_t, i), false);
}
