/* A plan of node counts as JSON. */
#include "bench/plan/count_plan.h"
#include "bench/study/estimate.h"
#include "bench/study/export.h"

static void json_counts(yajl_gen json, const struct plan_spec *spec, struct counts counts)
{
    json_count(json, "count", (uint64_t)counts_total(counts));
    json_open_map(json, "counts");
    for (unsigned i = 0; i < spec->group_count; i++)
        json_count(json, spec->groups[i].group->name, (uint64_t)counts.of[i]);
    json_close_map(json);
}

static void json_means(yajl_gen json, const struct run_set *set)
{
    json_pending_means(json, set, 0);
    if (mean_of(set, 0, "slowdown.mean") > 0)
        json_real(json, "slowdown", mean_of(set, 0, "slowdown.mean"));
    json_open_map(json, "cost");
    FOR_EACH_METRIC(metric) {
        struct estimate estimate = metric->traits & OF_COST
                                       ? estimate_of(set, 0, (struct figure){.metric = metric})
                                       : (struct estimate){0};

        if (estimate.seeds)
            json_real(json, metric_name(metric), estimate.mean);
    }
    json_close_map(json);
}

/* Of a cluster that autoscales it is the mean. */
static void json_price(yajl_gen json, const struct plan_spec *spec, const struct run_set *set)
{
    double price = plan_spec_autoscales(spec) ? mean_of(set, 0, "cost.per_month") / HOURS_PER_MONTH
                                              : run_set_price_per_hour(set);

    if (price > 0)
        json_real(json, "price_per_hour", price);
    else
        json_null(json, "price_per_hour");
}

static void json_today(yajl_gen json, const struct count_plan *count_plan)
{
    const struct plan_spec *spec = count_plan->plan.spec;

    json_open_map(json, "today");
    json_counts(json, spec, counts_of_today(spec));
    json_text(json, "policy", run_set_policy(count_plan->today, 0));
    json_boolean(json, "met", !count_plan->todays_misses->len);
    json_texts(json, "misses", count_plan->todays_misses);
    json_price(json, spec, count_plan->today);
    json_means(json, count_plan->today);
    json_close_map(json);
}

static void json_trial(yajl_gen json, const struct plan_spec *spec, const struct trial *trial,
                       struct counts counts)
{
    json_open_map(json, NULL);
    json_counts(json, spec, counts);
    json_boolean(json, "met", !trial->misses->len);
    json_texts(json, "misses", trial->misses);
    if (trial->was_stopped)
        json_boolean(json, "stopped_early", true);
    if (trial->set)
        json_means(json, trial->set);
    json_close_map(json);
}

static void json_answer(yajl_gen json, const struct answer *answer)
{
    const struct plan_spec *spec = answer->trials->spec;
    g_autofree char *reason = answer->is_found ? NULL : answer_explain_failure(answer);

    if (answer->is_found)
        json_counts(json, spec, answer->counts);
    else
        json_null(json, "count");
    json_text(json, "policy", answer_policy(answer));
    if (answer->trials->growth)
        json_real(json, "growth", *answer->trials->growth);
    json_count(json, "spare", (uint64_t)answer->spare);
    if (reason) {
        json_text(json, "reason", reason);
        return;
    }
    json_price(json, spec, answer_trial(answer)->set);
    json_means(json, answer_trial(answer)->set);
    json_boolean(json, "exhaustive", answer->is_exhaustive);
    if (answer->fails_above)
        json_count(json, "misses_again_at", (uint64_t)answer->fails_above);
    json_open_list(json, "one_fewer");
    for (unsigned i = 0; i < spec->group_count; i++) {
        struct counts fewer = answer->counts;

        fewer.of[i]--;
        if (answer->one_fewer[i])
            json_trial(json, spec, answer->one_fewer[i], fewer);
    }
    json_close_list(json);
}

void count_plan_write_json(yajl_gen json, const void *plan)
{
    const struct count_plan *count_plan = plan;

    json_open_map(json, "plan");
    json_answer(json, count_plan->headline);
    json_boolean(json, "met", !count_plan->plan.failure);
    if (count_plan->today)
        json_today(json, count_plan);
    json_open_list(json, "answers");
    for (guint i = 0; i < count_plan->answers->len; i++) {
        const struct trials *trials = answer_at(count_plan, i)->trials;

        json_open_map(json, NULL);
        json_answer(json, answer_at(count_plan, i));
        json_open_list(json, "tried");
        for (guint j = 0; i % count_plan->plan.spec->spares->len == 0 && j < trials->all->len; j++)
            json_trial(json, trials->spec, trials->all->pdata[j],
                       ((const struct trial *)trials->all->pdata[j])->counts);
        json_close_list(json);
        json_close_map(json);
    }
    json_close_list(json);
    json_close_map(json);
}
