#include "traces/model/budget.h"

void covered_pods_add(struct covered_pods *pods, const struct shape *shape, int existing,
                      int running)
{
    enum controller controller = lifecycle_controller(&shape->life);

    if (!shape->life.is_unready)
        pods->healthy += running;
    if (controller == CONTROLLER_DEPLOYMENT)
        pods->replicas += existing;
    else if (controller != CONTROLLER_NONE)
        pods->without_scale += existing;
}

static bool is_kept(int64_t healthy, int64_t desired)
{
    return healthy >= desired && desired > 0;
}

struct allowance budget_allowance(const struct disruption_budget *budget, struct covered_pods pods)
{
    int64_t expected = pods.replicas + budget->absent_replicas;
    int64_t amount = budget->is_percent ? (budget->amount * expected + 99) / 100 : budget->amount;
    int64_t desired = budget->is_maximum ? MAX(0, expected - amount) : amount;

    /* Only a plain minAvailable can do without the number of replicas. */
    if ((budget->is_maximum || budget->is_percent) && (pods.without_scale || expected <= 0))
        return (struct allowance){0, budget->lets_unready_go};
    return (struct allowance){(int32_t)MAX(0, pods.healthy - desired),
                              budget->lets_unready_go || is_kept(pods.healthy, desired)};
}

struct allowance budget_stated_allowance(const struct disruption_budget *budget,
                                         struct covered_pods pods)
{
    struct allowance allowance = budget_allowance(budget, pods);

    if (budget->stated_allowed >= 0)
        allowance.evictions = (int32_t)budget->stated_allowed;
    if (budget->stated_healthy >= 0 && budget->stated_desired >= 0)
        allowance.unready_are_free =
            budget->lets_unready_go || is_kept(budget->stated_healthy, budget->stated_desired);
    return allowance;
}

uint32_t budgets_asked(const struct shape *shape, bool is_running, const bool *unready_are_free)
{
    if (!is_running ||
        (shape->budget_count == 1 && shape->life.is_unready && unready_are_free[*shape->budgets]))
        return 0;
    return shape->budget_count;
}
