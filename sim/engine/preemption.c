#include "sim/engine/preemption.h"

#include "policies/support/bits.h"
#include "sim/engine/budgets.h"
#include "sim/engine/eviction.h"
#include "sim/engine/seams_private.h"
#include "sim/engine/tenants.h"

struct preemption {
    struct mig_tenancy tenancy;
    int32_t lowest_priority;
    uint64_t draws;
    struct mig_tenant_index *index;
};

static void note_node(void *index, const struct engine *engine, uint32_t node)
{
    (void)engine;
    mig_tenant_index_forget(index, node);
}

static void note_pod(void *index, const struct engine *engine, const struct pod_record *pod)
{
    note_node(index, engine, pod->held.node);
}

static void destroy_index(void *index)
{
    mig_tenant_index_destroy(index);
}

static struct mig_tenant_index *create_index(struct engine *engine,
                                             const struct mig_tenancy *tenancy)
{
    static const struct observer observer = {.on = {[STEP_BOUND] = note_pod,
                                                    [STEP_BLOCKED] = note_pod,
                                                    [STEP_ACCEPTED] = note_pod,
                                                    [STEP_RELEASED] = note_pod},
                                             .on_node = note_node};
    struct mig_tenant_index *index =
        mig_tenant_index_create(tenancy, budgets_create(engine, FOR_PREEMPTION));

    require_memory(index ? MIG_OK : MIG_NO_MEMORY);
    engine_watch(engine, &observer, index);
    return arena_own(engine->arena, index, destroy_index);
}

static bool outranks(const struct compiled_shape *shape, int32_t lowest_priority)
{
    return shape->can_run && shape->pod.priority > lowest_priority && !shape->pod.bound &&
           !shape->gang && !shape->traits->life.never_preempts;
}

struct preemption *preemption_create(struct engine *engine)
{
    const struct compiled_shape *end = engine->shapes + engine->compiled->shape_count;
    int32_t lowest = INT32_MAX;
    bool is_possible = false;

    for (const struct compiled_shape *shape = engine->shapes; shape < end; shape++)
        lowest = shape->can_run ? MIN(lowest, shape->pod.priority) : lowest;
    for (const struct compiled_shape *shape = engine->shapes; shape < end; shape++)
        is_possible |= outranks(shape, lowest);
    if (!is_possible || !engine->scenario->preempts)
        return NULL;

    struct mig_tenancy tenancy = tenancy_create(engine, NULL);

    return ARENA_MAKE(engine->arena, struct preemption, tenancy, lowest, mix_bits(engine->seed),
                      create_index(engine, &tenancy));
}

bool preemption_is_on(const struct engine *engine)
{
    return private_of(engine)->preemption != NULL;
}

bool preemption_is_open_to(const struct engine *engine, const struct compiled_shape *shape)
{
    return preemption_is_on(engine) &&
           outranks(shape, private_of(engine)->preemption->lowest_priority);
}

uint32_t preemption_make_room(struct engine *engine, struct pod_record *pod)
{
    struct preemption *preemption = private_of(engine)->preemption;

    if (!preemption_is_open_to(engine, shape_of(engine, pod)))
        return MIG_NO_NODE;

    struct mig_eviction eviction = mig_tenant_index_choose(
        preemption->index, &shape_of(engine, pod)->pod, (uint32_t)mix_bits(preemption->draws++));

    if (!eviction.victim_count)
        return MIG_NO_NODE;

    g_autofree uint32_t *victims = g_new(uint32_t, eviction.victim_count);
    g_autoptr(GString) name = g_string_new(NULL);
    const char *reason = arena_printf(engine->compiled->arena, "preempted by %s",
                                      pod_name(pod_at(engine->pods, pod->number), name));

    for (size_t i = 0; i < eviction.victim_count; i++)
        victims[i] = ((const struct pod_record *)eviction.victims[i].tag)->number;
    for (size_t i = 0; i < eviction.victim_count; i++) {
        struct pod_record *victim = engine->records[victims[i]];

        pod->victim = victims[i];
        notify(engine, STEP_PREEMPTS, pod);
        if (victim && pod_is_bound(victim)) /* Else it has gone with its gang. */
            pod_disrupt(engine, victim, POD_PREEMPTED, reason, 0);
    }
    return eviction.node;
}

void preemption_skip_failures(const struct engine *engine, uint32_t count)
{
    private_of(engine)->preemption->draws += count;
}

bool preemption_would_help(const struct engine *engine, const struct mig_pod *pod, uint32_t node)
{
    return mig_preemption_first_helped(&private_of(engine)->preemption->tenancy, &pod, 1, node) ==
           0;
}

bool preemption_may_help(const struct engine *engine, const struct mig_pod *pod, uint32_t node)
{
    return mig_tenant_index_may_help(private_of(engine)->preemption->index, pod, node);
}

bool preemption_explain(const struct engine *engine, const struct mig_pod *pod, char *text,
                        size_t size)
{
    return preemption_is_on(engine)
               ? mig_preemption_explain(&private_of(engine)->preemption->tenancy, pod, text, size)
               : mig_scheduler_explain(engine->scheduler, pod, text, size);
}
