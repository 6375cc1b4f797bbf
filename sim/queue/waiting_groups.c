/* Sorts the lines into their groups. */
#include "sim/engine/preemption.h"
#include "sim/queue/waiting_private.h"

/* While groups are formed, a branch's order says how many pods its line needs room for at once. It
 * is 0 for a lone pod. */
static struct branch describe_line(const struct engine *engine, uint32_t line)
{
    const struct mig_pod *pod = &engine->shapes[line].pod;

    if (!engine->shapes[line].gang)
        return (struct branch){0, {pod->cpu_milli, pod->memory_bytes}, line};

    struct pod_demand bulk = bulk_of_line(engine, line);

    return (struct branch){2 * (uint64_t)bulk.together + bulk.on_own_nodes,
                           {bulk.size.cpu_milli, bulk.size.memory_bytes},
                           line};
}

static gint by_group(gconstpointer first, gconstpointer second, gpointer shapes)
{
    const struct branch *lines[] = {first, second};
    const struct compiled_shape *a = (const struct compiled_shape *)shapes + lines[0]->line;
    const struct compiled_shape *b = (const struct compiled_shape *)shapes + lines[1]->line;
    const int64_t differences[] = {(int64_t)lines[0]->order - (int64_t)lines[1]->order,
                                   (int64_t)mig_request_id(mig_request_base(a->pod.request)) -
                                       mig_request_id(mig_request_base(b->pod.request)),
                                   (a->pod.bound ? a->pod.node : INT64_C(-1)) -
                                       (b->pod.bound ? b->pod.node : INT64_C(-1)),
                                   a->source->life.never_preempts - b->source->life.never_preempts};

    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static bool has_one_request(const struct engine *engine, uint32_t line)
{
    const struct gang *gang = engine->shapes[line].gang;

    return !gang || bulk_of_line(engine, line).together == gang->member_count;
}

static struct group form_group(struct waiting *waiting, uint32_t number, struct branch *lines,
                               uint32_t count)
{
    const struct compiled *compiled = waiting->compiled;
    const struct compiled_shape *shape = &compiled->shapes[lines->line];
    struct group group = {.smallest = mig_pod_without_peers(shape->pod),
                          .line_count = count,
                          .is_of_gangs = shape->gang != NULL,
                          .is_pinned = !shape->gang && pod_few_nodes(&shape->pod).nodes};

    group.smallest.cpu_milli = group.smallest.memory_bytes = 0;
    size_tree_arrange(lines, count);
    for (uint32_t i = 0; i < count; i++) {
        group.minds_peers |= compiled->shapes[lines[i].line].minds_peers;
        group.may_preempt |=
            preemption_is_open_to(waiting->engine, &compiled->shapes[lines[i].line]);
        if (!has_one_request(waiting->engine, lines[i].line))
            group.smallest.request = NULL;
        waiting->lines[lines[i].line] = (struct line){NO_POD, NO_POD, number, .leaf = i};
    }
    for (uint32_t type = 0;
         group.smallest.request && mig_request_device_count(shape->pod.request) &&
         type < mig_type_count(compiled->cluster);
         type++)
        group.profiles |= mig_want_profiles(shape->pod.request, type, 0);
    return group;
}

static void list_pinned(struct waiting *waiting, size_t group_count)
{
    uint32_t count = 0;

    for (struct group *group = waiting->groups; group && group < waiting->groups + group_count;
         group++) {
        if (!group->is_pinned)
            continue;

        struct few_nodes few = pod_few_nodes(&group->smallest);

        if (!count)
            waiting->pinned_to =
                ARENA_NEW(waiting->arena, GSList *, mig_node_count(waiting->compiled->cluster));
        group->position = count++;
        for (uint32_t i = 0; i < few.count; i++)
            waiting->pinned_to[few.nodes[i]] =
                ARENA_MAKE(waiting->arena, GSList, group, waiting->pinned_to[few.nodes[i]]);
    }
    waiting->pinned = size_tree_create(waiting->arena, count);
}

void waiting_form_groups(struct waiting *waiting)
{
    struct compiled_shape *shapes = waiting->compiled->shapes;
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct branch));
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(struct group));

    for (uint32_t i = 0; i < waiting->compiled->shape_count; i++) {
        if (!shapes[i].can_run || shapes[i].line != i)
            continue;

        struct branch line = describe_line(waiting->engine, i);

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
    list_pinned(waiting, groups->len);
}
