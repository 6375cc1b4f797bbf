#include "bench/plan/first_guess.h"

#include <math.h>

#include "sim/compiled/compile.h"
#include "sim/run/wait_limits.h"

#define MOST_PERIODS 8192

struct period {
    double gpus;
    double arrivals; /* After the warm-up. */
};

struct demand {
    struct period *periods;
    size_t period_count;
    double period_s;
    double pods;
    double other_gpus; /* Outside the varied group. */
};

/* While the periods hold differences. A change within a period counts for its part of that period.
 */
static void add_change(struct demand *demand, int64_t after_ms, double gpus)
{
    double at = (double)after_ms / 1000 / demand->period_s;

    if (at < (double)demand->period_count) {
        demand->periods[(size_t)at].gpus += gpus * (1 - (at - floor(at)));
        demand->periods[(size_t)at + 1].gpus += gpus * (at - floor(at));
    }
}

static void add_pods(struct demand *demand, const struct scenario *scenario,
                     const struct compiled *compiled, const GArray *pods)
{
    for (guint i = 0; i < pods->len && pod_at(pods, i)->arrival_ms <= scenario->until_ms; i++) {
        const struct pod *pod = pod_at(pods, i);
        int64_t after_ms = pod->arrival_ms - pod_at(pods, 0)->arrival_ms;
        double gpus = (double)compiled->shapes[pod->shape].units / MIG_GPU_UNITS;
        bool counts = pod->arrival_ms >= scenario->warmup_ms;

        add_change(demand, after_ms, gpus);
        if (pod->duration_ms != RUNS_TO_THE_END)
            add_change(demand, after_ms + pod->duration_ms, -gpus);
        demand->periods[(size_t)((double)after_ms / 1000 / demand->period_s)].arrivals += counts;
        demand->pods += counts;
    }
    for (size_t i = 1; i < demand->period_count; i++)
        demand->periods[i].gpus += demand->periods[i - 1].gpus;
}

const struct demand *demand_measure(const struct plan_spec *spec, const GArray *pods)
{
    const struct node_group *group = spec->groups->group;
    int64_t span_ms =
        pods->len ? pod_at(pods, pods->len - 1)->arrival_ms - pod_at(pods, 0)->arrival_ms : 0;

    if (spec->is_naive || spec->group_count > 1 || spec->ranking != BY_LIST_PRICE ||
        !group->pattern->gpu_count || !span_ms)
        return NULL;

    g_autoptr(GError) refusal = NULL;
    g_autoptr(Compiled) compiled = compiled_create(spec->scenario, pods, &refusal);
    size_t count = MIN(pods->len, MOST_PERIODS);

    if (!compiled)
        return NULL;

    struct demand *demand = ARENA_MAKE(
        spec->arena, struct demand, .periods = ARENA_NEW(spec->arena, struct period, count + 1),
        .period_count = count, .period_s = (double)span_ms / 1000 / (double)(count - 1),
        .other_gpus = (double)(spec->scenario->loader->gpu_count -
                               (size_t)group->count * group->pattern->gpu_count));

    add_pods(demand, spec->scenario, compiled, pods);
    return demand;
}

/* A pod waits for the backlog that it finds. A limit for some pods is taken to be for all. */
static bool pool_meets(const struct demand *demand, double growth, double gpus,
                       const struct wait_limit *limit)
{
    double backlog_gpu_s = 0;
    double late = 0;
    double total_s = 0;

    for (const struct period *period = demand->periods;
         period < demand->periods + demand->period_count; period++) {
        backlog_gpu_s = fmax(backlog_gpu_s + (growth * period->gpus - gpus) * demand->period_s, 0);
        late += backlog_gpu_s / gpus > limit->most_s ? period->arrivals : 0;
        total_s += backlog_gpu_s / gpus * period->arrivals;
    }
    return limit->percent ? late <= demand->pods * (100 - limit->percent) / 100
                          : total_s <= limit->most_s * (limit->is_mean ? demand->pods : 1);
}

int64_t guess_count(const struct demand *demand, const struct trials *trials)
{
    const struct varied_group *varied = trials->spec->groups;
    double growth = trials->growth ? *trials->growth / scenario_growth(trials->spec->scenario) : 1;
    int64_t too_few = 0;

    if (!demand || !trials->wait_limits->len)
        return NO_GUESS;
    for (guint i = 0; i < trials->wait_limits->len; i++) {
        for (int64_t enough = varied->most; enough - too_few > 1;) {
            int64_t count = (too_few + enough) / 2;
            double gpus = demand->other_gpus + (double)(count * varied->group->pattern->gpu_count);

            *(pool_meets(demand, growth, gpus,
                         &g_array_index(trials->wait_limits, struct wait_limit, i))
                  ? &enough
                  : &too_few) = count;
        }
    }
    return too_few + 1;
}
