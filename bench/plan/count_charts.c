/* The plots of a plan of node counts. */
#include "bench/plan/count_plan.h"
#include "bench/report/tables.h"
#include "bench/study/estimate.h"

#define MOST_DRAWN_GROWTHS 6

/* Trials far from the answer are left out, or they would flatten the curve near it. A bill has no
 * such steep end, so it `starts_at_least`. */
static bool lies_on_curve(const struct trial *trial, const struct answer *answer, unsigned group,
                          bool starts_at_least)
{
    for (unsigned i = 0; i < MOST_VARIED; i++)
        if (i != group && trial->counts.of[i] != answer->counts.of[i])
            return false;
    return trial->set &&
           (!answer->is_found ||
            ((starts_at_least || trial->counts.of[group] >= answer->counts.of[group] / 2) &&
             trial->counts.of[group] <= 3 * answer->counts.of[group] / 2 + 3 &&
             mean_of(trial->set, 0, "pods.never_fit") <=
                 mean_of(answer->hardest->set, 0, "pods.never_fit")));
}

/* A line for each team, size or resource is met when the one that waits longest meets it. */
static struct estimate longest_wait(const struct run_set *set, struct figure figure)
{
    g_autoptr(GPtrArray) keys = run_set_keys(set, figure.breakdown);
    struct estimate longest = {0};

    for (guint i = 0; i < keys->len; i++) {
        figure.key = keys->pdata[i];

        struct estimate own = estimate_of(set, 0, figure);

        longest = own.seeds && own.mean >= longest.mean ? own : longest;
    }
    return longest;
}

/* One plot: a figure against the nodes of one group, at one growth. */
struct curve {
    const double *growth;
    unsigned group;
    struct figure figure;
    bool is_for_each;
    bool is_bill;
};

static struct chart *draw_curve(const struct count_plan *count_plan, const struct curve *curve)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    const struct node_group *group = spec->groups[curve->group].group;
    struct phrase nodes = phrase_printf("%s %s (nodes)", SHOWN(group->name),
                                        group->autoscale ? "at most" : "in service");
    struct chart *chart = chart_of_figure(
        CHART_CURVE, (struct axis){g_intern_string(nodes.text), "nodes", SCALE_WHOLE},
        curve->figure);

    for (guint i = 0; i < count_plan->answers->len; i += spec->spares->len) {
        const struct answer *answer =
            spec->group_count > 1 ? count_plan->headline : answer_at(count_plan, i);
        const struct trials *trials = answer_at(count_plan, i)->trials;

        for (guint j = 0; trials->growth == curve->growth && j < trials->all->len; j++) {
            const struct trial *trial = trials->all->pdata[j];

            if (lies_on_curve(trial, answer, curve->group, curve->is_bill))
                chart_add_estimate(
                    chart, run_set_policy(trial->set, 0), (double)trial->counts.of[curve->group],
                    curve->is_for_each ? longest_wait(trial->set, curve->figure)
                                       : estimate_of(trial->set, 0, curve->figure),
                    spec->ranking == BY_LIST_PRICE ? run_set_price_per_hour(trial->set) : 0);
        }
    }
    return chart;
}

static struct phrase phrase_growth(struct curve curve)
{
    return curve.growth ? phrase_printf(", at growth %g", *curve.growth) : (struct phrase){""};
}

static void draw_waits(const struct count_plan *count_plan, struct curve curve, const char *name,
                       struct report *report)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    const struct expectation *line = expectation_at(spec->expectations, 0);
    const struct expectation *end = line + spec->expectations->len;

    while (line < end && !metric_is_in(line->figure.metric, "pending_seconds"))
        line++;
    curve.figure = line < end ? line->figure : figure_named("pending_seconds.p95");
    curve.is_for_each = line < end && expectation_is_for_each(line);

    struct phrase whose = curve.is_for_each ? phrase_printf(" for the worst %s",
                                                            breakdown_noun(curve.figure.breakdown))
                                            : phrase_whose(curve.figure);
    struct chart *chart = draw_curve(count_plan, &curve);
    bool has_price =
        chart->points->len && g_array_index(chart->points, struct chart_point, 0).price > 0;

    chart->target = line < end ? &line->bound : NULL;
    report_add_chart(report, name,
                     FORMATTED("Waits%s%s against nodes%s", whose.text,
                               has_price ? " and price" : "", phrase_growth(curve).text),
                     chart);
}

static void draw_bill(const struct count_plan *count_plan, struct curve curve, const char *name,
                      struct report *report)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    const char *currency = spec->scenario->currency;
    bool is_batch = spec->ranking == BY_BATCH_COST;

    curve.is_bill = true;
    curve.figure = figure_named(is_batch ? "cost.total" : "cost.per_month");

    struct chart *chart = draw_curve(count_plan, &curve);

    chart->y.title = g_intern_string(FORMATTED("cost %s%s", is_batch ? "in all" : "per month",
                                               currency ? FORMATTED(" (%s)", currency) : ""));
    report_add_chart(report, name, FORMATTED("The bill against nodes%s", phrase_growth(curve).text),
                     chart);
}

void count_plan_draw(const struct plan *plan, struct report *report)
{
    const struct plan_spec *spec = plan->spec;
    guint growths = spec->group_count > 1 ? 1 : CLAMP(spec->growths->len, 1, MOST_DRAWN_GROWTHS);

    page_heading(report->page, "More and fewer nodes");
    for (guint i = 0; i < growths * spec->group_count; i++) {
        struct curve curve = {.growth = spec->growths->len
                                            ? &g_array_index(spec->growths, double, i % growths)
                                            : NULL,
                              .group = i / growths};

        if (spec->ranking != BY_LIST_PRICE)
            draw_bill((const struct count_plan *)plan, curve, FORMATTED("bill-%u", i + 1), report);
        draw_waits((const struct count_plan *)plan, curve, FORMATTED("nodes-%u", i + 1), report);
    }
}
