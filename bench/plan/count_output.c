/* A plan of node counts, for people. */
#include <math.h>
#include <string.h>

#include "bench/plan/count_plan.h"
#include "bench/report/cost_table.h"
#include "bench/report/tables.h"
#include "bench/study/estimate.h"
#include "traces/workload/workload.h"

#define LEAST_SLOWDOWN 0.005 /* Any less would be shown as 1.00. */
#define NOTABLE_SLOWDOWN 1.2

/* "12 h100 and 3 a100 nodes". */
static struct phrase phrase_counts(const struct plan_spec *spec, struct counts counts)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < spec->group_count; i++)
        g_string_append_printf(text, "%s%s%s %s%s",
                               !i                          ? ""
                               : i + 1 < spec->group_count ? ", "
                                                           : " and ",
                               spec->groups[i].group->autoscale ? "up to " : "",
                               COUNTED((guint64)counts.of[i], ""),
                               SHOWN(spec->groups[i].group->name),
                               i + 1 < spec->group_count ? ""
                               : counts.of[i] == 1       ? " node"
                                                         : " nodes");
    return phrase_printf("%s", text->str);
}

static struct phrase phrase_growth_and_spares(const struct answer *answer)
{
    return phrase_printf(
        "%s%s", answer->trials->growth ? FORMATTED(" at growth %g", *answer->trials->growth) : "",
        answer->spare ? FORMATTED(" with %s down", COUNTED((guint64)answer->spare, "node")) : "");
}

static char *join_misses(const struct trial *trial)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < trial->misses->len; i++)
        g_string_append_printf(text, "%s%s", i ? "; " : "", (const char *)trial->misses->pdata[i]);
    return g_string_free(text, false);
}

char *answer_explain_failure(const struct answer *answer)
{
    g_autofree char *misses = join_misses(answer->hardest);
    struct phrase counts = phrase_counts(answer->trials->spec, answer->counts);

    if (answer->hardest->is_enough)
        return g_strdup_printf(
            answer->trials->spec->ranking == BY_LIST_PRICE
                ? "with %s, the fewest that meet the rest, more nodes would not mend this: %s"
                : "with %s, the cheapest that meet the rest: %s",
            counts.text, misses);
    return g_strdup_printf("even with %s%s: %s", counts.text,
                           answer->trials->spec->groups->most_is_stated ? ", the plan's max" : "",
                           misses);
}

/* 0 unless they are among its misses. */
static double never_fitting(const struct answer *answer)
{
    if (answer->is_found || !answer->hardest->set)
        return 0;

    g_autofree char *misses = join_misses(answer->hardest);

    return strstr(misses, "never_fit") ? mean_of(answer->hardest->set, 0, "pods.never_fit") : 0;
}

const struct answer *answer_to_tell(const struct count_plan *count_plan,
                                    const struct answer *answer)
{
    const struct answer *told = answer_at(count_plan, 0);

    for (guint i = 1; i < count_plan->answers->len; i++)
        if (never_fitting(answer_at(count_plan, i)) > never_fitting(told))
            told = answer_at(count_plan, i);
    return never_fitting(answer) > 0 ? told : answer;
}

const char *count_plan_explain_failure(const struct count_plan *count_plan)
{
    const struct answer *best = count_plan->headline;
    const struct answer *told = answer_to_tell(count_plan, best);
    g_autofree char *why = answer_explain_failure(told);

    return arena_printf(count_plan->plan.spec->arena, "Under %s%s, %s", SHOWN(answer_policy(told)),
                        told == best ? "" : phrase_growth_and_spares(told).text, why);
}

/* "1,200 USD a month", or what the whole batch costs. The cost must be known. */
static struct phrase phrase_bill(const struct plan_spec *spec, const struct run_set *set)
{
    bool is_batch = spec->ranking == BY_BATCH_COST;

    return phrase_printf("%s %s",
                         phrase_money(mean_of(set, 0, is_batch ? "cost.total" : "cost.per_month"),
                                      run_set_currency(set))
                             .text,
                         is_batch ? "for all the work" : "a month");
}

static void append_cost(GString *text, const struct count_plan *count_plan)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    const struct run_set *set = answer_trial(count_plan->headline)->set;

    if (!run_set_has_cost(set) || mean_of(set, 0, "cost.per_month") == 0)
        return;
    g_string_append_printf(text, ", and the cluster costs %s", phrase_bill(spec, set).text);
    if (count_plan->today && run_set_has_cost(count_plan->today))
        g_string_append_printf(
            text, ", against %s %s",
            phrase_cost(count_plan->today, 0,
                        spec->ranking == BY_BATCH_COST ? "cost.total" : "cost.per_month")
                .text,
            spec->past.change ? "in the what-if" : "today");
}

/* Pods on slow or crowded GPUs start at once, so a target on waits alone does not see them. */
static void append_slowdown(GString *text, const struct answer *answer)
{
    const GArray *lines = answer->trials->spec->expectations;
    double slowdown = mean_of(answer->hardest->set, 0, "slowdown.mean");

    for (guint i = 0; i < lines->len; i++)
        if (metric_is_in(expectation_at(lines, i)->figure.metric, "slowdown") ||
            metric_is_in(expectation_at(lines, i)->figure.metric, "completion_seconds"))
            return;
    if (slowdown >= NOTABLE_SLOWDOWN)
        g_string_append_printf(text,
                               " Pods then take %.3g times their duration; to limit that, expect "
                               "slowdown.mean <= %g.",
                               slowdown, NOTABLE_SLOWDOWN);
}

static void write_conclusion(const struct count_plan *count_plan, struct page *page)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    const struct answer *best = count_plan->headline;
    const struct answer *reference = reference_answer(count_plan);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!best->is_found) {
        g_string_printf(text, "The target is unreachable%s. %s.",
                        phrase_growth_and_spares(best).text,
                        count_plan_explain_failure(count_plan));
        page_lead(page, text->str);
        return;
    }
    g_string_printf(text, "Under %s%s, the target takes %s", SHOWN(answer_policy(best)),
                    phrase_growth_and_spares(best).text, phrase_counts(spec, best->counts).text);
    append_cost(text, count_plan);
    g_string_append_c(text, '.');
    append_slowdown(text, best);
    if (count_plan->plan.speed_caveat)
        g_string_append_printf(text, " %s", count_plan->plan.speed_caveat);
    if (reference && reference != best && reference->is_found)
        g_string_append_printf(
            text, " Under %s it takes %s%s.", SHOWN(answer_policy(reference)),
            phrase_counts(spec, reference->counts).text,
            spec->ranking == BY_LIST_PRICE
                ? ""
                : FORMATTED(" and %s", phrase_bill(spec, answer_trial(reference)->set).text));
    if (count_plan->plan.failure)
        g_string_append(text, " In some cases below it is unreachable.");
    if (spec->seeds.count == 1 && workload_varies(spec->scenario->workload))
        g_string_append(text, " This is one draw of the workload; with --seeds 10, each of ten "
                              "must meet the target.");
    page_lead(page, text->str);
}

/* The columns that not every plan has. */
struct columns {
    bool spares;
    bool price;
    bool batch_cost;
    bool monthly_cost;
    bool gpu_waits;
    bool slowdown;
};

static void widen(struct columns *columns, const struct plan_spec *spec, const struct run_set *set)
{
    if (!set)
        return;
    columns->price |= !plan_spec_autoscales(spec) && run_set_price_per_hour(set) > 0;
    columns->batch_cost = spec->ranking == BY_BATCH_COST;
    columns->monthly_cost |= !columns->batch_cost && mean_of(set, 0, "cost.per_month") > 0;
    columns->gpu_waits |= hides_gpu_waits(set);
    columns->slowdown |= mean_of(set, 0, "slowdown.mean") > 0 &&
                         fabs(mean_of(set, 0, "slowdown.mean") - 1) >= LEAST_SLOWDOWN;
}

/* `paid` has every node up, and `hardest` the spare ones down. */
static void add_figures(struct text_table *table, const struct columns *columns,
                        const struct run_set *paid, const struct run_set *hardest)
{
    if (columns->price)
        text_table_cell(table, "%s",
                        run_set_price_per_hour(paid) > 0
                            ? phrase_money(run_set_price_per_hour(paid), NULL).text
                            : "-");
    if (columns->batch_cost || columns->monthly_cost)
        text_table_cell(
            table, "%s",
            phrase_cost(paid, 0, columns->batch_cost ? "cost.total" : "cost.per_month").text);
    if (columns->gpu_waits)
        text_table_cell(table, "%s", phrase_figure(hardest, 0, figure_named(GPU_P95)).text);
    for (const char *const *path =
             KEYS("pending_seconds.p95", "pending_seconds.mean", "gpu.allocation");
         *path; path++)
        text_table_cell(table, "%s", phrase_figure(hardest, 0, figure_named(*path)).text);
    if (columns->slowdown)
        text_table_row(table, KEYS(FORMATTED("%.2f", mean_of(hardest, 0, "slowdown.mean"))));
    else
        text_table_end_row(table);
}

static void add_answer_row(struct text_table *table, const struct answer *answer,
                           const struct columns *columns)
{
    const struct plan_spec *spec = answer->trials->spec;

    text_table_cell(table, "%s", SHOWN(answer_policy(answer)));
    if (answer->trials->growth)
        text_table_cell(table, "%g", *answer->trials->growth);
    if (columns->spares)
        text_table_cell(table, "%s", COUNTED((guint64)answer->spare, ""));
    if (!answer->is_found) {
        text_table_row(table, KEYS("unreachable"));
        return;
    }
    for (unsigned i = 0; i < spec->group_count; i++)
        text_table_cell(table, "%s", COUNTED((guint64)answer->counts.of[i], ""));
    add_figures(table, columns, answer_trial(answer)->set, answer->hardest->set);
}

static void add_today_row(struct text_table *table, const struct count_plan *count_plan,
                          const struct columns *columns)
{
    const struct plan_spec *spec = count_plan->plan.spec;

    text_table_cell(table, "(%s)", past_name_of_scenario(&spec->past));
    if (spec->growths->len)
        text_table_cell(table, "%s", SHOWN(value_text(spec->scenario->tree, "growth", "1")));
    if (columns->spares)
        text_table_cell(table, "0");
    for (unsigned i = 0; i < spec->group_count; i++)
        text_table_cell(table, "%s", COUNTED(spec->groups[i].group->count, ""));
    add_figures(table, columns, count_plan->today, count_plan->today);
}

static void add_headings(struct text_table *table, const struct plan_spec *spec,
                         const struct columns *columns)
{
    const char *currency = spec->scenario->currency;

    text_table_cell(table, "policy");
    if (spec->growths->len)
        text_table_cell(table, "growth");
    if (columns->spares)
        text_table_cell(table, "down");
    for (unsigned i = 0; i < spec->group_count; i++)
        text_table_cell(table, "%s %s", SHOWN(spec->groups[i].group->name),
                        spec->groups[i].group->autoscale ? "max" : "nodes");
    if (columns->price)
        text_table_cell(table, "price per hour");
    if (columns->batch_cost || columns->monthly_cost)
        text_table_cell(table, "%s %s", currency ? currency : "cost",
                        columns->batch_cost ? "in all" : "per month");
    if (columns->gpu_waits)
        text_table_cell(table, "GPU pods' p95");
    text_table_row(table, columns->slowdown
                              ? KEYS("p95 pending", "mean pending", "allocation", "slowdown")
                              : KEYS("p95 pending", "mean pending", "allocation"));
}

static void write_table(const struct count_plan *count_plan, struct page *page)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    struct text_table *table = text_table_create(1);
    struct columns columns = {.spares = spec->spares->len > 1 || answer_at(count_plan, 0)->spare};

    widen(&columns, spec, count_plan->today);
    for (guint i = 0; i < count_plan->answers->len; i++)
        if (answer_at(count_plan, i)->is_found) {
            widen(&columns, spec, answer_trial(answer_at(count_plan, i))->set);
            columns.gpu_waits |= hides_gpu_waits(answer_at(count_plan, i)->hardest->set);
        }
    add_headings(table, spec, &columns);
    for (guint i = 0; i < count_plan->answers->len; i++)
        add_answer_row(table, answer_at(count_plan, i), &columns);
    if (count_plan->today)
        add_today_row(table, count_plan, &columns);
    page_table(page, table);
    if (count_plan->today)
        page_paragraph(page, "%s is the scenario as it is written, under %s. It %s the target.%s",
                       spec->past.change ? "The what-if" : "Today",
                       SHOWN(run_set_policy(count_plan->today, 0)),
                       count_plan->todays_misses->len ? "misses" : "meets",
                       columns.batch_cost ? " All pods arrive at once, so the nodes are paid for "
                                            "until the last has finished."
                                          : "");
    if (columns.spares)
        page_paragraph(
            page,
            "The counts include the nodes that are down; the figures are those without them.");
}

/* Where more nodes can cost less, say how flat the bill is around the best. */
static void write_neighbours(const struct answer *answer, struct page *page)
{
    const struct plan_spec *spec = answer->trials->spec;
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < 2 * spec->group_count; i++) {
        struct counts counts = answer->counts;

        counts.of[i / 2] += i % 2 ? 1 : -1;

        const struct trial *trial = trial_if_run(answer->trials, counts);

        if (trial && !trial->misses->len && !answer->spare)
            g_string_append_printf(text, "%s with %s it costs %s", text->len ? ";" : "",
                                   phrase_counts(spec, counts).text,
                                   phrase_bill(spec, trial->set).text);
    }
    if (text->len)
        page_paragraph(page, "Under %s,%s.", SHOWN(answer_policy(answer)), text->str);
}

/* `told` holds the trials that already have a note, since different spares often share one. */
static void add_notes(GPtrArray *notes, const struct answer *answer, GHashTable *told)
{
    const struct plan_spec *spec = answer->trials->spec;
    struct phrase subject =
        phrase_printf("%s%s", SHOWN(answer_policy(answer)), phrase_growth_and_spares(answer).text);

    for (unsigned i = 0; i < spec->group_count; i++) {
        g_autofree char *misses = answer->one_fewer[i] ? join_misses(answer->one_fewer[i]) : NULL;
        struct counts fewer = answer->counts;

        fewer.of[i]--;
        if (misses && *misses && g_hash_table_add(told, (gpointer)answer->one_fewer[i]))
            g_ptr_array_add(notes, g_strdup_printf("%s, on %s: %s", subject.text,
                                                   phrase_counts(spec, fewer).text, misses));
    }
    if (answer->fails_above)
        g_ptr_array_add(
            notes,
            g_strdup_printf("%s misses again on %s, so its pass on %s owes something to luck",
                            subject.text, COUNTED((guint64)answer->fails_above, "node"),
                            COUNTED((guint64)answer->counts.of[0], "")));
}

/* Each reason is given once, and that of the conclusion not again. */
static void add_failures(GPtrArray *notes, const struct count_plan *count_plan)
{
    g_autoptr(GHashTable) reasons = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct answer *best = count_plan->headline;
    guint repeats = 0;

    if (!best->is_found)
        g_hash_table_add(reasons, answer_explain_failure(answer_to_tell(count_plan, best)));
    for (guint i = 0; i < count_plan->answers->len; i++) {
        if (answer_at(count_plan, i)->is_found || answer_at(count_plan, i) == best)
            continue;

        const struct answer *told = answer_to_tell(count_plan, answer_at(count_plan, i));
        g_autofree char *why = answer_explain_failure(told);

        if (g_hash_table_add(reasons, g_strdup(why)))
            g_ptr_array_add(notes, g_strdup_printf("%s%s, %s", SHOWN(answer_policy(told)),
                                                   phrase_growth_and_spares(told).text, why));
        else
            repeats++;
    }
    if (repeats)
        g_ptr_array_add(notes, g_strdup_printf("%s, for a reason that is given above",
                                               COUNTED(repeats, "other unreachable case")));
}

/* Does the plan allow a cluster that could have been cheaper than some answer? */
static bool has_rivals(const struct count_plan *count_plan)
{
    const struct plan_spec *spec = count_plan->plan.spec;

    for (guint i = 0; i < count_plan->answers->len; i++)
        for (unsigned group = 0; answer_at(count_plan, i)->is_found && group < spec->group_count;
             group++)
            if (answer_at(count_plan, i)->counts.of[group] > spec->groups[group].least)
                return true;
    return spec->ranking != BY_LIST_PRICE;
}

void count_plan_describe(const struct plan *plan, struct page *page)
{
    const struct count_plan *count_plan = (const struct count_plan *)plan;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) target = g_string_new(NULL);
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    g_autofree char *deployment = count_plan_deployment(count_plan);
    int64_t radius = 0;

    for (guint i = 0; i < plan->spec->expectations->len; i++) {
        const struct expectation *line = expectation_at(plan->spec->expectations, i);

        g_string_append_printf(target, "%s%s%s%s", i ? "; " : "",
                               line->policy ? SHOWN(line->policy) : "", line->policy ? ": " : "",
                               line->text);
    }
    write_conclusion(count_plan, page);
    page_paragraph(page, "The target%s: %s",
                   plan->spec->seeds.count > 1
                       ? FORMATTED(", for each of %u seeds", plan->spec->seeds.count)
                       : "",
                   target->str);
    write_table(count_plan, page);
    if (deployment)
        page_paragraph(page, "%s", deployment);
    if (count_plan->headline->is_found && plan->spec->ranking != BY_LIST_PRICE)
        write_neighbours(count_plan->headline, page);
    for (guint i = 0; i < count_plan->answers->len; i++) {
        add_notes(notes, answer_at(count_plan, i), told);
        if (answer_at(count_plan, i)->is_found && !answer_at(count_plan, i)->is_exhaustive)
            radius = answer_at(count_plan, i)->radius;
    }
    add_failures(notes, count_plan);
    if (notes->len)
        page_paragraph(page, "What misses it:");
    page_list(page, notes);
    if (count_plan->headline->is_found && has_rivals(count_plan))
        page_paragraph(
            page,
            plan->spec->ranking == BY_LIST_PRICE
                ? "Every cheaper cluster%s%s was tried, and misses."
                : "Every other cluster%s%s misses, or costs at least as much.",
            value_path(plan->spec->scenario->tree, "plan min") ||
                    value_path(plan->spec->scenario->tree, "plan max")
                ? " that the plan allows"
                : "",
            radius ? FORMATTED(" within %s of an answer", COUNTED((guint64)radius, "node")) : "");
    else if (count_plan->headline->is_found && counts_total(count_plan->headline->counts))
        page_paragraph(page, "The plan allows no fewer nodes.");
}
