/* A plan of a layout, for people and as JSON. */
#include "bench/caveats.h"
#include "bench/plan/layout_plan.h"
#include "bench/report/tables.h"

static const char *const portion_names[PORTIONS] = {"training", "held_out", "all"};

static enum portion test_portion(const struct layout_plan *plan)
{
    return plan->split_ms ? HELD_OUT : WHOLE;
}

static struct phrase phrase_outcome(const struct layout_plan *plan, enum contender contender,
                                    struct figure figure)
{
    const struct point *point = plan->points[contender][test_portion(plan)];
    const char *caveat = caveat_on_waits(point, plan->policy);

    return phrase_printf("%s%s", phrase_figure(point, plan->policy, figure).text,
                         caveat ? phrase_printf(" (but %s)", caveat).text : "");
}

static void write_table(const struct layout_plan *plan, struct page *page)
{
    const char *const *paths = KEYS("pending_seconds.p95", "pending_seconds.mean");
    struct text_table *table = text_table_create(2);

    text_table_row(table, plan->split_ms ? KEYS("layout", "policy", "training p95", "mean",
                                                "held-out p95", "mean", "all p95", "mean", "")
                                         : KEYS("layout", "policy", "p95", "mean", ""));
    for (guint policy = 0; policy < plan->points[PLANNED][WHOLE]->policies; policy++) {
        for (enum contender contender = 0; contender < CONTENDERS; contender++) {
            struct point *const *points = plan->points[contender];
            const char *caveat = caveat_on_waits(points[WHOLE], policy);

            text_table_cell(table, "%s", contender_names[contender]);
            text_table_cell(table, "%s", SHOWN(point_policy(points[WHOLE], policy)));
            for (enum portion portion = 0; portion < PORTIONS; portion++)
                for (const char *const *path = paths; points[portion] && *path; path++)
                    text_table_cell(
                        table, "%s",
                        phrase_figure(points[portion], policy, figure_named(*path)).text);
            text_table_row(table, KEYS(caveat ? caveat : ""));
        }
    }
    page_table(page, table);
}

void layout_plan_describe(const struct plan *base, struct page *page)
{
    const struct layout_plan *plan = (const struct layout_plan *)base;
    struct figure figure = figure_named("pending_seconds.mean");
    const char *policy = point_policy(plan->points[PLANNED][WHOLE], plan->policy);
    g_autofree char *config = layout_mig_parted(plan->layouts, plan->best);
    g_autofree char *finding = g_strdup_printf(
        "With the best fixed layout found for %s, %s wait %s on average under %s, against %s today "
        "and %s with dynamic MIG.%s",
        SHOWN(base->brief->groups->group->name), plan->split_ms ? "the held-out pods" : "pods",
        phrase_outcome(plan, PLANNED, figure).text, SHOWN(policy),
        phrase_outcome(plan, TODAY, figure).text, phrase_outcome(plan, DYNAMIC, figure).text,
        base->failure                    ? " It misses the target."
        : base->brief->expectations->len ? " It meets the target."
                                         : "");

    page_lead(page, finding);
    page_paragraph(page, "It is the best of %s replayed with %s. Pending times:",
                   COUNTED(plan->tried, "layout"),
                   plan->split_ms ? phrase_printf("the pods of the first %s",
                                                  phrase_time((double)plan->split_ms / 1000).text)
                                        .text
                                  : "all pods");
    write_table(plan, page);
    if (plan->misses->len)
        page_paragraph(page, "What it misses:");
    page_list(page, plan->misses);
    page_paragraph(page, "For mig-parted, on each node:");
    page_code(page, config);
}

void layout_plan_draw(const struct plan *base, struct report *report)
{
    const struct layout_plan *plan = (const struct layout_plan *)base;

    report_add_file(report, "mig-parted.yaml", layout_mig_parted(plan->layouts, plan->best));
    page_heading(report->page,
                 plan->split_ms ? "The layouts, on the held-out pods" : "The layouts");
    for (const char *const *path = KEYS("pending_seconds.p95", "pending_seconds.mean"); *path;
         path++) {
        struct figure figure = figure_named(*path);
        struct chart *chart =
            chart_of_figure(CHART_BARS, (struct axis){.column = "layout"}, figure);

        for (enum contender contender = 0; contender < CONTENDERS; contender++) {
            const struct point *point = plan->points[contender][test_portion(plan)];

            g_ptr_array_add(chart->categories, g_strdup(contender_names[contender]));
            for (guint policy = 0; policy < point->policies; policy++)
                chart_add_estimate(chart, point_policy(point, policy), contender,
                                   estimate_of(point, policy, figure), 0);
        }
        report_add_chart(report, phrase_printf("layouts-%s", metric_name(figure.metric)).text,
                         figure_title(figure).text, chart);
    }
}

static void json_portion(yajl_gen json, const char *name, const struct point *point, guint policy)
{
    json_open_map(json, name);
    json_text(json, "caveat", caveat_on_waits(point, policy));
    json_pending_means(json, point, policy);
    json_close_map(json);
}

void layout_plan_write_json(yajl_gen json, const void *base)
{
    const struct layout_plan *plan = base;
    g_autofree char *config = layout_mig_parted(plan->layouts, plan->best);

    json_open_map(json, "plan");
    json_count(json, "count", plan->layouts->node_count);
    json_text(json, "policy", point_policy(plan->points[PLANNED][WHOLE], plan->policy));
    json_boolean(json, "met", !plan->plan.failure);
    json_texts(json, "misses", plan->misses);
    json_typed_value(json, "layout", plan->plan.chosen->first);
    json_text(json, "mig_parted", config);
    json_count(json, "layouts_tried", plan->tried);
    if (plan->split_ms)
        json_real(json, "held_out_from_seconds", (double)plan->split_ms / 1000);
    for (enum contender contender = 0; contender < CONTENDERS; contender++) {
        json_open_map(json, contender_names[contender]);
        for (enum portion portion = 0; portion < PORTIONS; portion++)
            if (plan->points[contender][portion])
                json_portion(json, portion_names[portion], plan->points[contender][portion],
                             plan->policy);
        json_close_map(json);
    }
    json_close_map(json);
}
