#include "sim/engine/budgets.h"

#include "sim/engine/seams.h"
#include "traces/model/budget.h"

struct budgets {
    struct mig_budgets allowed;
    const struct engine *engine;
    bool *unready_are_free;
    struct covered_pods covered[];
};

static void count(struct budgets *budgets, const struct pod_record *pod, int existing, int running)
{
    const struct shape *shape = shape_of(budgets->engine, pod)->source;
    const GArray *all = budgets->engine->scenario->loader->budgets;

    for (uint32_t i = 0; i < shape->budget_count; i++) {
        uint32_t at = shape->budgets[i];

        covered_pods_add(&budgets->covered[at], shape, existing, running);

        struct allowance allowance = budget_allowance(
            &g_array_index(all, struct disruption_budget, at), budgets->covered[at]);

        budgets->allowed.allowed[at] = allowance.evictions;
        budgets->unready_are_free[at] = allowance.unready_are_free;
    }
}

static void note_created(void *budgets, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    count(budgets, pod, 1, 0);
}

static void note_started(void *budgets, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    count(budgets, pod, 0, 1);
}

static void note_released(void *budgets, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    count(budgets, pod, 0, -(pod->phase == PHASE_RUNNING));
}

static void note_ended(void *budgets, const struct engine *engine, const struct pod_record *pod)
{
    (void)engine;
    count(budgets, pod, -1, 0);
}

static size_t list_for_scheduler(void *data, const struct mig_tenant *tenant, const uint32_t **out)
{
    const struct budgets *budgets = data;
    const struct shape *shape = shape_of(budgets->engine, tenant->tag)->source;

    *out = shape->budgets;
    return shape->scheduler_budget_count;
}

static size_t list_for_eviction(void *data, const struct mig_tenant *tenant, const uint32_t **out)
{
    const struct budgets *budgets = data;
    const struct pod_record *pod = tenant->tag;
    const struct shape *shape = shape_of(budgets->engine, pod)->source;

    *out = shape->budgets;
    return budgets_asked(shape, pod->phase == PHASE_RUNNING, budgets->unready_are_free);
}

const struct mig_budgets *budgets_create(struct engine *engine, enum budget_user user)
{
    /* A replica that can never run is still one that its controller wants. */
    static const struct observer observer = {.on = {[STEP_REFUSED] = note_created,
                                                    [STEP_SUBMITTED] = note_created,
                                                    [STEP_STARTED] = note_started,
                                                    [STEP_RELEASED] = note_released,
                                                    [STEP_ENDED] = note_ended}};
    size_t budget_count = engine->scenario->loader->budgets->len;

    if (!budget_count)
        return NULL;

    struct budgets *budgets =
        arena_alloc(engine->arena, sizeof *budgets + budget_count * sizeof(struct covered_pods));

    budgets->allowed = (struct mig_budgets){
        ARENA_NEW(engine->arena, int32_t, budget_count),
        user == FOR_PREEMPTION ? list_for_scheduler : list_for_eviction, budgets};
    budgets->unready_are_free = ARENA_NEW(engine->arena, bool, budget_count);
    budgets->engine = engine;
    engine_watch(engine, &observer, budgets);
    return &budgets->allowed;
}
