#include "sim/engine/budgets.h"

#include "sim/engine/seams.h"
#include "traces/model/shape.h"

/* The pods that one budget covers. */
struct covered {
    int64_t running;
    int64_t replicas;      /* Of a Deployment, ReplicaSet or StatefulSet, running or not. */
    int64_t without_scale; /* Of a Job or a DaemonSet, which has no number of replicas. */
};

struct budgets {
    struct mig_budgets allowed;
    const struct engine *engine;
    struct covered covered[];
};

static int32_t evictions_allowed(const struct disruption_budget *budget, struct covered covered)
{
    int64_t amount =
        budget->is_percent ? (budget->amount * covered.replicas + 99) / 100 : budget->amount;
    int64_t must_run = budget->is_maximum ? MAX(0, covered.replicas - amount) : amount;

    /* Only a plain minAvailable can do without the number of replicas. */
    if ((budget->is_maximum || budget->is_percent) && (covered.without_scale || !covered.replicas))
        return 0;
    return (int32_t)MAX(0, covered.running - must_run);
}

static void count(struct budgets *budgets, const struct pod_record *pod, int existing, int running)
{
    const struct shape *shape = shape_of(budgets->engine, pod)->source;
    enum controller controller = lifecycle_controller(&shape->life);

    for (uint32_t i = 0; i < shape->budget_count; i++) {
        uint32_t at = shape->budgets[i];
        struct covered *covered = &budgets->covered[at];

        covered->running += running;
        if (controller == CONTROLLER_DEPLOYMENT)
            covered->replicas += existing;
        else if (controller != CONTROLLER_NONE)
            covered->without_scale += existing;
        budgets->allowed.allowed[at] =
            evictions_allowed(&g_array_index(budgets->engine->scenario->loader->budgets,
                                             struct disruption_budget, at),
                              *covered);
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

static size_t list_covering(void *engine, const struct mig_tenant *tenant, const uint32_t **out)
{
    const struct shape *shape = shape_of(engine, tenant->tag)->source;

    *out = shape->budgets;
    return shape->budget_count;
}

const struct mig_budgets *budgets_create(struct engine *engine)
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
        arena_alloc(engine->arena, sizeof *budgets + budget_count * sizeof(struct covered));

    budgets->allowed = (struct mig_budgets){ARENA_NEW(engine->arena, int32_t, budget_count),
                                            list_covering, engine};
    budgets->engine = engine;
    engine_watch(engine, &observer, budgets);
    return &budgets->allowed;
}
