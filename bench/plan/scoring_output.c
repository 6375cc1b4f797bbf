/* A plan of the stock scheduler's scores as text, plots and JSON. */
#include <math.h>

#include "bench/plan/scoring_plan.h"
#include "bench/report/conclusion.h"
#include "bench/report/deployment.h"
#include "bench/report/tables.h"
#include "bench/study/export.h"
#include "sim/results/json_writer.h"

#define CONFIG_FILE "scheduler-config.yaml"

struct row {
    const char *key;
    const char *title;
    const struct run_set *set; /* Of the pods that are checked. */
    guint policy;
};

/* The scenario's own config comes last, if it has one. */
static size_t list_rows(const struct scoring_plan *plan, struct row rows[CONTENDERS + 1])
{
    rows[STOCK] = (struct row){"stock", STOCK_POLICY, plan->checked, STOCK};
    rows[CONFIGURED] = (struct row){"planned", "the planned config", plan->checked, CONFIGURED};
    rows[NODE_ONLY] = (struct row){"node_only", run_set_policy(plan->checked, NODE_ONLY),
                                   plan->checked, NODE_ONLY};
    rows[FULL] = (struct row){"full", run_set_policy(plan->checked, FULL), plan->checked, FULL};
    rows[CONTENDERS] = (struct row){"today", "today's config", plan->own_checked, 0};
    return CONTENDERS + (plan->own_checked != NULL);
}

static double value_of(const struct scoring_plan *plan, struct row row)
{
    return estimate_of(row.set, row.policy, plan->figure).mean;
}

static struct phrase phrase_value(const struct scoring_plan *plan, struct row row)
{
    double value = value_of(plan, row);

    if (plan->figure.metric->unit == UNIT_SECONDS)
        return phrase_wait(row.set, row.policy, plan->figure);
    return plan->figure.metric->unit == UNIT_MONEY ? phrase_money(value, run_set_currency(row.set))
                                                   : phrase_mean_count(value);
}

/* The share of least-loss's gain over the stock scheduler. NaN if there is no clear gain, or if the
 * figures are of different pods. */
static double share_kept(const struct scoring_plan *plan, struct row row)
{
    const struct run_set *set = plan->checked;
    double stock = estimate_of(set, STOCK, plan->figure).mean;
    double gain = stock - estimate_of(set, FULL, plan->figure).mean;

    if (gain <= 0 || pods_unserved(set, FULL) != pods_unserved(set, STOCK) ||
        pods_unserved(row.set, row.policy) != pods_unserved(set, STOCK) ||
        (run_set_seeds(set) > 1 && difference_of(set, FULL, STOCK, plan->figure).verdict != BETTER))
        return NAN;
    return (stock - value_of(plan, row)) / gain;
}

static struct phrase phrase_share(double share)
{
    return isnan(share) ? phrase_printf("-") : phrase_printf("%ld%%", lround(100 * share));
}

static bool beats(const struct scoring_plan *plan, struct row row, struct row other)
{
    double more_served =
        pods_unserved(other.set, other.policy) - pods_unserved(row.set, row.policy);

    return more_served != 0 ? more_served > 0 : value_of(plan, row) < value_of(plan, other);
}

static bool is_worth_a_change(const struct scoring_plan *plan)
{
    struct row rows[CONTENDERS + 1];

    list_rows(plan, rows);
    if (plan->own_checked)
        return beats(plan, rows[CONFIGURED], rows[CONTENDERS]);
    return beats(plan, rows[CONFIGURED], rows[STOCK]) &&
           (run_set_seeds(plan->checked) == 1 ||
            difference_of(plan->checked, CONFIGURED, STOCK, plan->figure).verdict !=
                NO_CLEAR_DIFFERENCE);
}

static void append_share(GString *text, const struct scoring_plan *plan, const struct row *rows)
{
    double share = share_kept(plan, rows[CONFIGURED]);

    if (!isnan(share) && share > 0)
        g_string_append_printf(text, " That keeps %s of the gain of %s.", phrase_share(share).text,
                               rows[FULL].title);
    else if (!isnan(share))
        g_string_append_printf(text, " That keeps none of the gain of %s.", rows[FULL].title);
    else if (pods_unserved(plan->checked, STOCK) + pods_unserved(plan->checked, CONFIGURED) > 0)
        g_string_append(text, " Some pods are not served, so no share of the gain is given.");
    else
        g_string_append_printf(text, " Here %s has no clear gain to keep.", rows[FULL].title);
}

static const char *conclude(const struct scoring_plan *plan)
{
    GString *text = arena_string(plan->plan.spec->arena);
    const char *caveat = why_waits_mislead(plan->checked, CONFIGURED);
    struct row rows[CONTENDERS + 1];

    list_rows(plan, rows);
    if (is_worth_a_change(plan))
        g_string_printf(text, "Configure kube-scheduler so that it %s%s.", plan->best->summary,
                        plan->best->packs_replicas ? "; it no longer spreads replicas" : "");
    else
        g_string_printf(text, "Keep %s: the best settings found are not clearly better.",
                        plan->own_checked ? "today's config" : "the scheduler's defaults");
    g_string_append_printf(
        text, " With those settings, the %s of %s is %s, against %s under %s and %s under %s.",
        figure_title(plan->figure).text, plan->split_ms ? "the held-out pods" : "all pods",
        phrase_value(plan, rows[CONFIGURED]).text, phrase_value(plan, rows[STOCK]).text,
        rows[STOCK].title, phrase_value(plan, rows[FULL]).text, rows[FULL].title);
    append_share(text, plan, rows);
    if (caveat)
        g_string_append_printf(text, " But %s.", caveat);
    if (plan->plan.spec->expectations->len)
        g_string_append_printf(text, " They %s the target.", plan->misses->len ? "miss" : "meet");
    return text->str;
}

static void write_table(const struct scoring_plan *plan, struct page *page)
{
    struct text_table *table = text_table_create(1);
    struct row rows[CONTENDERS + 1];
    size_t count = list_rows(plan, rows);
    struct figure p95 = figure_named("pending_seconds.p95");

    text_table_row(table, KEYS(plan->split_ms ? "held-out pods under" : "all pods under",
                               figure_title(p95).text, figure_title(plan->figure).text,
                               "share of the gain", ""));
    for (const struct row *row = rows; row < rows + count; row++) {
        const char *caveat = why_waits_mislead(row->set, row->policy);

        text_table_row(table,
                       KEYS(row->title, phrase_figure(row->set, row->policy, p95).text,
                            phrase_figure(row->set, row->policy, plan->figure).text,
                            phrase_share(share_kept(plan, *row)).text, caveat ? caveat : ""));
    }
    page_table(page, table);
}

void scoring_plan_describe(const struct plan *base, struct page *page)
{
    const struct scoring_plan *plan = (const struct scoring_plan *)base;
    g_autofree char *note = deployment_note(base->spec->scenario, FULL, NULL);

    page_lead(page, conclude(plan));
    page_paragraph(page, "They are the best of %s, replayed with %s.%s",
                   COUNTED(plan->configs->len, "config"),
                   plan->split_ms ? FORMATTED("the pods of the first %s",
                                              phrase_time((double)plan->split_ms / 1000).text)
                                  : "all pods",
                   base->spec->seeds.count > 1
                       ? ""
                       : " This is one seed; --seeds 10 would tell how much is chance.");
    write_table(plan, page);
    page_paragraph(page, "%s", note);
    if (plan->misses->len)
        page_paragraph(page, "What the settings miss:");
    page_list(page, plan->misses);
    page_paragraph(page, "The settings, for the file that kube-scheduler takes with --config:");
    page_code(page, plan->best->yaml);
}

void scoring_plan_draw(const struct plan *base, struct report *report)
{
    const struct scoring_plan *plan = (const struct scoring_plan *)base;
    struct chart *chart = chart_of_figure(CHART_BARS, (struct axis){0}, plan->figure);

    report_add_file(report, CONFIG_FILE, g_strdup(plan->best->yaml));
    page_heading(report->page,
                 plan->split_ms ? "The schedulers, on the held-out pods" : "The schedulers");
    for (guint policy = 0; policy < CONTENDERS; policy++) {
        g_ptr_array_add(chart->categories, g_strdup(run_set_policy(plan->checked, policy)));
        chart_add_estimate(chart, run_set_policy(plan->checked, policy), policy,
                           estimate_of(plan->checked, policy, plan->figure), 0);
    }
    report_add_chart(report, "schedulers", figure_title(plan->figure).text, chart);
}

void scoring_plan_brief(const struct plan *base, struct brief *brief)
{
    const struct scoring_plan *plan = (const struct scoring_plan *)base;

    brief->recommendation = conclude(plan);
    brief->today =
        (struct side){plan->own_whole ? plan->own_whole : plan->whole, STOCK, brief->today.growth};
    brief->proposed = (struct side){plan->whole, CONFIGURED, brief->today.growth};
    brief->is_nearest = base->failure != NULL;
    brief->plot = "schedulers";
}

static void json_share(yajl_gen json, double share)
{
    if (isnan(share))
        json_null(json, "share_of_gain");
    else
        json_real(json, "share_of_gain", share);
}

void scoring_plan_write_json(yajl_gen json, const void *base)
{
    const struct scoring_plan *plan = base;
    struct row rows[CONTENDERS + 1];
    size_t count = list_rows(plan, rows);

    json_open_map(json, "plan");
    json_text(json, "scheduler_config", plan->best->yaml);
    json_boolean(json, "is_better", is_worth_a_change(plan));
    json_text(json, "figure", figure_path(plan->figure).text);
    json_share(json, share_kept(plan, rows[CONFIGURED]));
    json_boolean(json, "met", !plan->plan.failure);
    json_texts(json, "misses", plan->misses);
    json_count(json, "configs_tried", plan->configs->len);
    if (plan->split_ms)
        json_real(json, "held_out_from_seconds", (double)plan->split_ms / 1000);
    for (const struct row *row = rows; row < rows + count; row++) {
        json_open_map(json, row->key);
        json_real(json, "value", value_of(plan, *row));
        json_share(json, share_kept(plan, *row));
        json_text(json, "caveat", why_waits_mislead(row->set, row->policy));
        json_pending_means(json, row->set, row->policy);
        json_close_map(json);
    }
    json_close_map(json);
}
