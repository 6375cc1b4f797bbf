/* The comparison of whole GPUs, MIG and time-slicing, for people and as JSON. */
#include <math.h>

#include "bench/plan/sizing_plan.h"
#include "bench/report/tables.h"
#include "bench/study/estimate.h"
#include "bench/study/export.h"

#define FIGURES                                                                                    \
    KEYS("pending_seconds.p95", "completion_seconds.mean", "completion_seconds.p95", "slowdown.p95")

static const struct answer *answer_of(const struct way *way)
{
    return way->counts->headline;
}

static guint64 nodes_of(const struct way *way)
{
    return (guint64)counts_total(answer_of(way)->counts);
}

static struct phrase phrase_cost(const struct way *way)
{
    return run_set_has_cost(way->set)
               ? phrase_money(way_cost_per_month(way), run_set_currency(way->set))
               : phrase_printf("-");
}

static struct phrase phrase_purchase(const struct way *way)
{
    return phrase_printf(
        "%s%s", COUNTED(nodes_of(way), "node"),
        run_set_has_cost(way->set) ? FORMATTED(" for %s a month", phrase_cost(way).text) : "");
}

static struct phrase phrase_completion(const struct way *way)
{
    return phrase_time(mean_of(way->set, 0, "completion_seconds.mean"));
}

static char *conclusion(const struct sizing_plan *plan)
{
    const struct way *best = plan->best;
    const struct way *whole = way_at(plan, 0);

    if (!best)
        return g_strdup("Neither whole GPUs, nor MIG, nor time-slicing meets the target.");
    if (best == whole)
        return g_strdup_printf("Use whole GPUs: under %s the target takes %s, and no way of "
                               "dividing them is cheaper.",
                               SHOWN(answer_policy(answer_of(best))), phrase_purchase(best).text);
    if (whole->obstacle)
        return g_strdup_printf(
            "Use %s: under %s the target takes %s, and whole GPUs do not meet it.", best->title,
            SHOWN(answer_policy(answer_of(best))), phrase_purchase(best).text);
    return g_strdup_printf(
        "Use %s: under %s the target takes %s, against %s with whole GPUs. A pod "
        "then completes in %s on average, against %s.",
        best->title, SHOWN(answer_policy(answer_of(best))), phrase_purchase(best).text,
        phrase_purchase(whole).text, phrase_completion(best).text, phrase_completion(whole).text);
}

static void write_table(const struct sizing_plan *plan, struct page *page)
{
    struct text_table *table = text_table_create(2);

    text_table_row(table, KEYS("way", "policy", "nodes", "cost per month", "p95 pending",
                               "mean completion", "p95 completion", "p95 slowdown"));
    for (guint i = 0; i < plan->ways->len; i++) {
        const struct way *way = way_at(plan, i);

        if (way->obstacle)
            continue;
        text_table_cell(table, "%s", way->title);
        text_table_cell(table, "%s", SHOWN(answer_policy(answer_of(way))));
        text_table_cell(table, "%s", COUNTED(nodes_of(way), ""));
        text_table_cell(table, "%s", phrase_cost(way).text);
        for (const char *const *path = FIGURES; *path; path++)
            text_table_cell(table, "%s", phrase_figure(way->set, 0, figure_named(*path)).text);
        text_table_end_row(table);
    }
    page_table(page, table);
}

static double pods_asking(const struct way *way, const char *resource)
{
    struct figure figure = figure_named("pods.submitted");

    figure.key = resource;
    figure.breakdown = BY_RESOURCE;
    return estimate_of(way->set, 0, figure).mean;
}

/* "MIG: 40% ask for nvidia.com/gpu, 60% for nvidia.com/mig-1g.10gb". */
static char *describe_requests(const struct way *way)
{
    g_autoptr(GPtrArray) resources = run_set_keys(way->set, BY_RESOURCE);
    GString *text = g_string_new(way->title);
    double total = 0;

    for (guint i = 0; i < resources->len; i++)
        total += pods_asking(way, resources->pdata[i]);
    for (guint i = 0; i < resources->len && total > 0; i++)
        g_string_append_printf(text, "%s %.0f%% %s", i ? "," : ":",
                               100 * pods_asking(way, resources->pdata[i]) / total,
                               SHOWN(resources->pdata[i]));
    if (way->replicas)
        g_string_append_printf(text, "; %s of its nodes share their GPUs",
                               COUNTED((guint64)answer_of(way)->counts.of[1], ""));
    return g_string_free(text, false);
}

static const char *as_yaml(struct arena *arena, const char *text)
{
    if (g_regex_match_simple("^(?!null$)\\w[\\w./+-]*\\z", text, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return text;

    yajl_gen json = json_begin();

    json_text(json, NULL, text);
    return g_strchomp(arena_own(arena, json_finish(json), g_free));
}

static void quote(struct arena *arena, struct value *value)
{
    if (value->kind == VALUE_TEXT)
        value->text = as_yaml(arena, value->text);
    for (struct value *child = value->first; child; child = child->next) {
        if (value->kind == VALUE_MAP)
            child->name = as_yaml(arena, child->name);
        quote(arena, child);
    }
}

static char *scenario_keys(const struct way *way)
{
    g_autoptr(Arena) arena = arena_create();
    struct value *keys = value_copy(arena, way->settings);
    GString *text = g_string_new("cluster:\n");

    quote(arena, keys);
    FOR_EACH_CHILD(entry, value_get(keys, "cluster"))
        g_string_append_printf(text, "  - %s\n",
                               (char *)arena_own(arena, setting_text(entry), g_free));
    g_string_append_printf(
        text, "right_size: %s\n",
        (char *)arena_own(arena, setting_text(value_get(keys, "right_size")), g_free));
    return g_string_free(text, false);
}

void sizing_plan_describe(const struct plan *base, struct page *page)
{
    const struct sizing_plan *plan = (const struct sizing_plan *)base;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *lead = conclusion(plan);

    page_lead(page, lead);
    if (plan->best)
        write_table(plan, page);
    page_paragraph(
        page,
        "Each pod asks for the least that holds its gpu_memory, and on which it takes at "
        "most %g times as long as on a whole GPU. The shares of the pods are:",
        plan->slowdown);
    for (guint i = way_at(plan, 0)->obstacle ? 0 : 1; i < plan->ways->len; i++) {
        const struct way *way = way_at(plan, i);

        g_ptr_array_add(notes, way->obstacle ? g_strdup_printf("%s: %s", way->title, way->obstacle)
                                             : describe_requests(way));
    }
    page_list(page, notes);
    if (!plan->best)
        return;

    g_autofree char *keys = scenario_keys(plan->best);

    page_paragraph(
        page, "%sTo replay the answer, or to check it, give the scenario these keys:",
        plan->best == way_at(plan, 1)
            ? "MIG instances are cut as pods ask for them; a fixed layout may need more nodes. "
            : "");
    page_code(page, keys);
}

void sizing_plan_brief(const struct plan *base, struct brief *brief)
{
    const struct sizing_plan *plan = (const struct sizing_plan *)base;
    const struct way *best = plan->best;

    brief->recommendation = arena_own(brief->arena, conclusion(plan), g_free);
    brief->proposed.set = best ? best->set : NULL;
    brief->unit = best && run_set_has_cost(best->set) ? UNIT_MONEY : UNIT_COUNT;
    brief->noun = "node";
    brief->plot = "ways-cost";
    brief->finding = (struct finding){{"no way meets the target"}, false, NAN, 0};
    if (best)
        brief->finding = (struct finding){
            phrase_printf("%s, on %s", best->title, phrase_purchase(best).text), true,
            brief->unit == UNIT_MONEY ? way_cost_per_month(best) : (double)nodes_of(best),
            mean_of(best->set, 0, "pending_seconds.mean")};
}

void sizing_plan_draw(const struct plan *base, struct report *report)
{
    const struct sizing_plan *plan = (const struct sizing_plan *)base;

    if (plan->best)
        page_heading(report->page, "The ways, each on the nodes that it needs");
    for (const char *const *path = KEYS("cost.per_month", "completion_seconds.mean");
         plan->best && *path; path++) {
        struct figure figure = figure_named(*path);
        struct chart *chart = chart_of_figure(CHART_BARS, (struct axis){.column = "way"}, figure);

        for (guint i = 0; i < plan->ways->len; i++) {
            const struct way *way = way_at(plan, i);

            if (way->obstacle || !estimate_of(way->set, 0, figure).seeds)
                continue;
            chart_add_estimate(chart, run_set_policy(way->set, 0), chart->categories->len,
                               estimate_of(way->set, 0, figure), 0);
            g_ptr_array_add(chart->categories, g_strdup(way->title));
        }
        report_add_chart(report, FORMATTED("ways-%s", figure.metric->group),
                         figure_title(figure).text, chart);
    }
}

static void json_means(yajl_gen json, const struct way *way, const char *group)
{
    json_open_map(json, group);
    for (const char *const *name = KEYS("mean", "p95"); *name; name++)
        json_real(json, *name, mean_of(way->set, 0, FORMATTED("%s.%s", group, *name)));
    json_close_map(json);
}

static void json_way(yajl_gen json, const struct way *way)
{
    json_text(json, "way", way->name);
    if (way->obstacle) {
        json_null(json, "count");
        json_text(json, "reason", way->obstacle);
        return;
    }

    g_autoptr(GPtrArray) resources = run_set_keys(way->set, BY_RESOURCE);
    g_autofree char *keys = scenario_keys(way);

    json_count(json, "count", nodes_of(way));
    if (way->replicas)
        json_count(json, "shared_count", (uint64_t)answer_of(way)->counts.of[1]);
    json_text(json, "policy", answer_policy(answer_of(way)));
    if (run_set_has_cost(way->set))
        json_real(json, "cost_per_month", way_cost_per_month(way));
    else
        json_null(json, "cost_per_month");
    json_pending_means(json, way->set, 0);
    json_means(json, way, "completion_seconds");
    json_means(json, way, "slowdown");
    json_open_map(json, "pods");
    for (guint i = 0; i < resources->len; i++)
        json_real(json, resources->pdata[i], pods_asking(way, resources->pdata[i]));
    json_close_map(json);
    json_text(json, "scenario_keys", keys);
}

void sizing_plan_write_json(yajl_gen json, const void *base)
{
    const struct sizing_plan *plan = base;

    json_open_map(json, "plan");
    json_way(json, plan->best ? plan->best : way_at(plan, 0));
    json_boolean(json, "met", plan->best != NULL);
    json_open_list(json, "ways");
    for (guint i = 0; i < plan->ways->len; i++) {
        json_open_map(json, NULL);
        json_way(json, way_at(plan, i));
        json_close_map(json);
    }
    json_close_list(json);
    json_close_map(json);
}
