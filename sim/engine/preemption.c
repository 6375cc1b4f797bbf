#include "sim/engine/preemption.h"

#include "policies/support/bits.h"
#include "sim/agents/node_faults.h"
#include "sim/engine/lives.h"

struct preemption {
    struct mig_tenancy tenancy;
    GArray *tenants;
    GArray *lines;
    GPtrArray *pods;
    int32_t lowest_priority;
    uint64_t draws;
};

static bool may_preempt(const struct compiled_shape *shape, int32_t lowest_priority)
{
    return shape->can_run && shape->pod.priority > lowest_priority && !shape->pod.bound &&
           !shape->gang && !shape->source->life.never_preempts;
}

static int32_t lowest_priority(const struct compiled *compiled)
{
    int32_t lowest = INT32_MAX;

    for (uint32_t i = 0; i < compiled->shape_count; i++)
        if (compiled->shapes[i].can_run)
            lowest = MIN(lowest, compiled->shapes[i].pod.priority);
    return lowest;
}

bool preemption_applies(const struct engine *engine)
{
    const struct compiled *compiled = engine->outcomes->compiled;
    int32_t lowest = lowest_priority(compiled);

    for (uint32_t i = 0; mig_scheduler_preempts(engine->scheduler) && i < compiled->shape_count;
         i++)
        if (may_preempt(&compiled->shapes[i], lowest))
            return true;
    return false;
}

static size_t list_tenants(void *data, uint32_t node, struct mig_tenant **out)
{
    const struct engine *engine = data;
    GArray *tenants = g_array_set_size(engine->preemption->tenants, engine->residents[node].length);
    struct mig_tenant *tenant = *out = (void *)tenants->data;

    if (nodes_is_blocked(engine, node)) /* Its kubelet would not get round to deleting them. */
        return 0;
    FOR_EACH_LINK(link, &engine->residents[node]) {
        struct life *life = link->data;
        int64_t recorded_ms = engine->shapes[life->shape].source->life.recorded_start_ms;

        /* A recorded start lies before all that the run itself starts at that instant. */
        *tenant++ = (struct mig_tenant){
            &engine->shapes[life->shape].pod, life->held, life->admitted_ms,
            recorded_ms ? recorded_ms - INT64_MAX / 2 : life->start_order, life};
    }
    return tenants->len;
}

struct preemption *preemption_create(struct engine *engine)
{
    struct preemption *preemption = g_new(struct preemption, 1);

    *preemption =
        (struct preemption){.tenancy = {engine->cluster, engine->scheduler, list_tenants, engine},
                            .tenants = g_array_new(false, false, sizeof(struct mig_tenant)),
                            .lines = g_array_new(false, false, sizeof(uint32_t)),
                            .pods = g_ptr_array_new(),
                            .lowest_priority = lowest_priority(engine->outcomes->compiled),
                            .draws = mix_bits(engine->outcomes->seed)};
    return preemption;
}

void preemption_destroy(struct preemption *preemption)
{
    if (!preemption)
        return;
    g_array_unref(preemption->tenants);
    g_array_unref(preemption->lines);
    g_ptr_array_unref(preemption->pods);
    g_free(preemption);
}

bool preemption_make_room(struct engine *engine, uint32_t pod)
{
    struct preemption *preemption = engine->preemption;
    const struct compiled_shape *shape = &engine->shapes[shape_now(engine, pod)];

    if (!may_preempt(shape, preemption->lowest_priority))
        return false;

    struct mig_eviction eviction = mig_preemption_choose(&preemption->tenancy, &shape->pod,
                                                         (uint32_t)mix_bits(preemption->draws++));
    g_autofree uint32_t *victims = g_new(uint32_t, eviction.victim_count);
    g_autoptr(GString) name = g_string_new(NULL);
    const char *reason = NULL;

    if (eviction.victim_count && engine->outcomes->placements)
        reason = arena_printf(engine->outcomes->compiled->arena, "preempted by %s",
                              pod_name(pod_at(engine->outcomes->pods, pod), name));
    for (size_t i = 0; i < eviction.victim_count; i++)
        victims[i] = ((const struct life *)eviction.victims[i].tag)->pod;
    for (size_t i = 0; i < eviction.victim_count; i++) {
        struct life *life = engine->lives[victims[i]];

        story_tell(story_of(engine, pod), engine->now_ms, "preempts",
                   pod_name(pod_at(engine->outcomes->pods, victims[i]), name));
        if (life && life->phase >= PHASE_BLOCKED) /* Else it has gone with its gang. */
            life_disrupt(engine, life, POD_PREEMPTED, reason, 0);
    }
    return eviction.victim_count > 0;
}

static gint in_queue_order(gconstpointer a, gconstpointer b, gpointer waiting)
{
    return waiting_line_order(waiting, *(const uint32_t *)a) <
                   waiting_line_order(waiting, *(const uint32_t *)b)
               ? -1
               : 1;
}

/* Fill `lines` and `pods` with those that might preempt and come before `line`, in order. */
static void list_contenders(const struct engine *engine, uint32_t line)
{
    struct preemption *preemption = engine->preemption;
    uint64_t limit = line == NO_SHAPE ? UINT64_MAX : waiting_line_order(engine->waiting, line);
    const uint32_t *lines = NULL;
    size_t count = waiting_lines(engine->waiting, &lines);

    g_array_set_size(preemption->lines, 0);
    g_ptr_array_set_size(preemption->pods, 0);
    for (size_t i = 0; i < count; i++)
        if (may_preempt(&engine->shapes[lines[i]], preemption->lowest_priority) &&
            !waiting_is_set_aside(engine->waiting, lines[i]) &&
            waiting_line_order(engine->waiting, lines[i]) < limit)
            g_array_append_val(preemption->lines, lines[i]);
    g_array_sort_with_data(preemption->lines, in_queue_order, engine->waiting);
    for (guint i = 0; i < preemption->lines->len; i++)
        g_ptr_array_add(
            preemption->pods,
            (gpointer)&engine->shapes[g_array_index(preemption->lines, uint32_t, i)].pod);
}

uint32_t preemption_first_line(struct engine *engine, uint32_t line)
{
    struct preemption *preemption = engine->preemption;
    const uint32_t *nodes = NULL;
    size_t node_count = waiting_noted_nodes(engine->waiting, &nodes);

    list_contenders(engine, line);

    const struct mig_pod *const *pods = (void *)preemption->pods->pdata;

    for (size_t first = 0, end = 0; first < preemption->pods->len; first = end) {
        while (end < preemption->pods->len && pods[end]->priority == pods[first]->priority)
            end++;

        size_t best = end - first;

        for (size_t i = 0; i < node_count && best; i++)
            best = mig_preemption_first_helped(&preemption->tenancy, pods + first, best, nodes[i]);
        if (first + best < end)
            return g_array_index(preemption->lines, uint32_t, first + best);
    }
    return line;
}

bool preemption_explain(struct engine *engine, const struct mig_pod *pod, char *text, size_t size)
{
    return engine->preemption
               ? mig_preemption_explain(&engine->preemption->tenancy, pod, text, size)
               : mig_scheduler_explain(engine->scheduler, pod, text, size);
}
