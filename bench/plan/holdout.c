#include "bench/plan/holdout.h"

#include "bench/gate/evaluation.h"
#include "traces/workload/workload.h"

static int64_t find_split(const struct plan_spec *spec, const GArray *pods, double share)
{
    guint first = 0;
    guint end = pods->len;

    while (first < end && pod_at(pods, first)->arrival_ms < spec->scenario->warmup_ms)
        first++;
    while (end > first && pod_at(pods, end - 1)->arrival_ms > spec->scenario->until_ms)
        end--;

    guint split = first + (guint)(share * (end - first));

    return split < end && pod_at(pods, split)->arrival_ms > pod_at(pods, first)->arrival_ms
               ? pod_at(pods, split)->arrival_ms
               : 0;
}

int64_t holdout_start_ms(const struct plan_spec *spec, const GArray *first_pods, double share)
{
    int64_t split_ms = find_split(spec, first_pods, share);

    for (unsigned i = 1; workload_varies(spec->scenario->workload) && i < spec->seeds.count; i++) {
        g_autoptr(GArray) pods =
            workload_pods(spec->scenario->workload, spec->seeds.first + i, NULL);
        int64_t own_ms = pods ? find_split(spec, pods, share) : split_ms;

        split_ms = MIN(split_ms, own_ms);
    }
    return split_ms;
}

struct run_set *holdout_replay(const struct plan_spec *spec, const struct value *settings,
                               enum portion portion, int64_t split_ms, guint policy, GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    struct value *all = value_copy(arena, settings);

    if (portion == HELD_OUT)
        settings_add(all, "warmup", FORMATTED("%" G_GINT64_FORMAT "ms", split_ms), arena);

    g_autoptr(Scenario) scenario = scenario_vary(spec->scenario, all, error);

    spec->progress(spec->data);
    return scenario
               ? run_set_replay(&(struct run_spec){.scenario = scenario,
                                                   .seeds = spec->seeds,
                                                   .policy = policy,
                                                   .before_ms = portion == TRAINING ? split_ms : 0,
                                                   .workers = spec->workers},
                                error)
               : NULL;
}

/* Lines on counts of pods, for example, are about the whole workload and not a part of it. */
static bool holds_for_parts(const struct expectation *line)
{
    return line->figure.metric->unit == UNIT_SHARE ||
           metric_is_in(line->figure.metric, "pending_seconds");
}

unsigned count_missed_lines(const GArray *lines, const struct run_set *set, bool is_part)
{
    unsigned missed = 0;

    for (guint i = 0; i < lines->len; i++) {
        const struct expectation *line = expectation_at(lines, i);

        missed += expectation_applies(line, run_set_policy(set, 0)) &&
                  (!is_part || holds_for_parts(line)) &&
                  !expectation_evaluate(lines, line, set, 0).met;
    }
    return missed;
}

bool applies_to_part(const struct expectation *line, const struct run_set *set)
{
    for (guint i = 0; !expectation_is_for_each(line) && i < set->runs->len; i++) {
        const struct pod_figures *pods =
            run_pods_by(run_at(set->runs, i), line->figure.breakdown, line->figure.key);

        if (!pods || !pods->submitted)
            return false;
    }
    return holds_for_parts(line) || line->figure.metric->traits & HIGH_IS_WORSE;
}
