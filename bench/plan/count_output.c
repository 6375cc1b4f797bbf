/* A plan of node counts, for people and as JSON. */
#include "bench/plan/count_plan.h"
#include "bench/study/estimate.h"
#include "bench/study/export.h"
#include "traces/workload/workload.h"

#define MOST_DRAWN_GROWTHS 6

/* "12 h100 and 3 a100 nodes". */
static struct phrase phrase_counts(const struct plan_spec *spec, struct counts counts)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (unsigned i = 0; i < spec->group_count; i++)
        g_string_append_printf(text, "%s%s %s%s",
                               !i                          ? ""
                               : i + 1 < spec->group_count ? ", "
                                                           : " and ",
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
            "with %s, the fewest that meet the rest, more nodes would not mend this: %s",
            counts.text, misses);
    return g_strdup_printf("even with %s%s: %s", counts.text,
                           answer->trials->spec->groups->most_is_stated ? ", the plan's max" : "",
                           misses);
}

/* 0 if it is unknown. */
static double cluster_price(const struct answer *answer)
{
    const struct run_set *set = trial_at(answer->trials, answer->counts)->set;

    return set ? run_at(set->runs, 0)->cluster.price_per_hour : 0;
}

static void write_conclusion(const struct count_plan *count_plan, struct page *page)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    const struct answer *best = count_plan->headline;
    const struct answer *reference = reference_answer(count_plan);
    g_autoptr(GString) text = g_string_new(NULL);

    if (!best->is_found) {
        g_autofree char *why = answer_explain_failure(best);

        g_string_printf(text, "The target is unreachable%s. Under %s, %s.",
                        phrase_growth_and_spares(best).text, SHOWN(answer_policy(best)), why);
        page_lead(page, text->str);
        return;
    }
    g_string_printf(text, "Under %s%s, the target takes %s", SHOWN(answer_policy(best)),
                    phrase_growth_and_spares(best).text, phrase_counts(spec, best->counts).text);
    if (cluster_price(best) > 0)
        g_string_append_printf(text, ", and the cluster costs %s per hour",
                               phrase_mean_count(cluster_price(best)).text);
    g_string_append_c(text, '.');
    if (reference && reference != best && reference->is_found)
        g_string_append_printf(text, " Under %s it takes %s.", SHOWN(answer_policy(reference)),
                               phrase_counts(spec, reference->counts).text);
    if (count_plan->plan.failure)
        g_string_append(text, " In some cases below it is unreachable.");
    if (spec->seeds.count == 1 && workload_varies(spec->scenario->workload))
        g_string_append(text, " This is one draw of the workload; with --seeds 10, each of ten "
                              "must meet the target.");
    page_lead(page, text->str);
}

static void add_answer_row(struct text_table *table, const struct answer *answer, bool has_spares,
                           bool has_price)
{
    const struct plan_spec *spec = answer->trials->spec;

    text_table_cell(table, "%s", SHOWN(answer_policy(answer)));
    if (answer->trials->growth)
        text_table_cell(table, "%g", *answer->trials->growth);
    if (has_spares)
        text_table_cell(table, "%s", COUNTED((guint64)answer->spare, ""));
    if (!answer->is_found) {
        text_table_row(table, KEYS("unreachable"));
        return;
    }
    for (unsigned i = 0; i < spec->group_count; i++)
        text_table_cell(table, "%s", COUNTED((guint64)answer->counts.of[i], ""));
    if (has_price)
        text_table_cell(table, "%s",
                        cluster_price(answer) > 0 ? phrase_mean_count(cluster_price(answer)).text
                                                  : "-");
    for (const char *const *path =
             KEYS("pending_seconds.p95", "pending_seconds.mean", "gpu.allocation");
         *path; path++)
        text_table_cell(table, "%s",
                        phrase_figure(answer->hardest->set, 0, figure_named(*path)).text);
    text_table_end_row(table);
}

static void write_table(const struct count_plan *count_plan, struct page *page)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    struct text_table *table = text_table_create(1);
    bool has_spares = spec->spares->len > 1 || answer_at(count_plan, 0)->spare;
    bool has_price = false;

    for (guint i = 0; i < count_plan->answers->len; i++)
        has_price |= cluster_price(answer_at(count_plan, i)) > 0;
    text_table_cell(table, "policy");
    if (spec->growths->len)
        text_table_cell(table, "growth");
    if (has_spares)
        text_table_cell(table, "down");
    for (unsigned i = 0; i < spec->group_count; i++)
        text_table_cell(table, "%s nodes", SHOWN(spec->groups[i].group->name));
    if (has_price)
        text_table_cell(table, "price per hour");
    text_table_row(table, KEYS("p95 pending", "mean pending", "allocation"));
    for (guint i = 0; i < count_plan->answers->len; i++)
        add_answer_row(table, answer_at(count_plan, i), has_spares, has_price);
    page_table(page, table);
    if (has_spares)
        page_paragraph(
            page,
            "The counts include the nodes that are down; the figures are those without them.");
}

/* `told` holds the trials that already have a note, since different spares often share one. */
static void add_notes(GPtrArray *notes, const struct answer *answer, GHashTable *told)
{
    const struct plan_spec *spec = answer->trials->spec;
    struct phrase subject =
        phrase_printf("%s%s", SHOWN(answer_policy(answer)), phrase_growth_and_spares(answer).text);

    if (!answer->is_found) {
        g_autofree char *why = answer_explain_failure(answer);

        g_ptr_array_add(notes, g_strdup_printf("%s, %s", subject.text, why));
    }
    for (unsigned i = 0; i < spec->group_count; i++) {
        g_autofree char *misses = answer->one_fewer[i] ? join_misses(answer->one_fewer[i]) : NULL;
        struct counts fewer = answer->counts;

        fewer.of[i]--;
        if (misses && g_hash_table_add(told, (gpointer)answer->one_fewer[i]))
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

void count_plan_describe(const struct plan *plan, struct page *page)
{
    const struct count_plan *count_plan = (const struct count_plan *)plan;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) target = g_string_new(NULL);
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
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
    for (guint i = 0; i < count_plan->answers->len; i++) {
        add_notes(notes, answer_at(count_plan, i), told);
        if (answer_at(count_plan, i)->is_found && !answer_at(count_plan, i)->is_exhaustive)
            radius = answer_at(count_plan, i)->radius;
    }
    if (notes->len)
        page_paragraph(page, "What misses it:");
    page_list(page, notes);
    if (count_plan->headline->is_found)
        page_paragraph(
            page, "Every cheaper cluster%s%s was tried, and misses.",
            value_path(plan->spec->scenario->tree, "plan min") ||
                    value_path(plan->spec->scenario->tree, "plan max")
                ? " that the plan allows"
                : "",
            radius ? FORMATTED(" within %s of an answer", COUNTED((guint64)radius, "node")) : "");
}

/* Trials far from the answer are left out, or they would flatten the curve near it. */
static bool lies_on_curve(const struct trial *trial, const struct answer *answer, unsigned group)
{
    for (unsigned i = 0; i < MOST_VARIED; i++)
        if (i != group && trial->counts.of[i] != answer->counts.of[i])
            return false;
    return trial->set &&
           (!answer->is_found || (trial->counts.of[group] >= answer->counts.of[group] / 2 &&
                                  trial->counts.of[group] <= 3 * answer->counts.of[group] / 2 + 3 &&
                                  mean_of(trial->set, 0, "pods.never_fit") == 0));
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

static void draw_curve(const struct count_plan *count_plan, const double *growth, unsigned group,
                       const char *name, struct report *report)
{
    const struct plan_spec *spec = count_plan->plan.spec;
    const struct expectation *line = expectation_at(spec->expectations, 0);
    const struct expectation *end = line + spec->expectations->len;

    while (line < end && !metric_is_in(line->figure.metric, "pending_seconds"))
        line++;

    struct figure figure = line < end ? line->figure : figure_named("pending_seconds.p95");
    bool is_for_each = line < end && expectation_is_for_each(line);
    struct phrase whose =
        !figure.key ? (struct phrase){""}
        : is_for_each
            ? phrase_printf(" for the worst %s", breakdown_noun(figure.breakdown))
            : phrase_printf(" for the %s %s", breakdown_noun(figure.breakdown), SHOWN(figure.key));
    struct phrase nodes =
        phrase_printf("%s in service (nodes)", SHOWN(spec->groups[group].group->name));
    struct chart *chart =
        chart_of_figure(CHART_CURVE, (struct axis){nodes.text, "nodes", SCALE_WHOLE}, figure);

    chart->target = line < end ? &line->bound : NULL;
    for (guint i = 0; i < count_plan->answers->len; i += spec->spares->len) {
        const struct answer *answer =
            spec->group_count > 1 ? count_plan->headline : answer_at(count_plan, i);
        const struct trials *trials = answer_at(count_plan, i)->trials;

        for (guint j = 0; trials->growth == growth && j < trials->all->len; j++) {
            const struct trial *trial = trials->all->pdata[j];

            if (lies_on_curve(trial, answer, group))
                chart_add_estimate(chart, run_set_policy(trial->set, 0),
                                   (double)trial->counts.of[group],
                                   is_for_each ? longest_wait(trial->set, figure)
                                               : estimate_of(trial->set, 0, figure),
                                   run_at(trial->set->runs, 0)->cluster.price_per_hour);
        }
    }
    report_add_chart(report, name,
                     FORMATTED("Waits%s%s against nodes%s", whose.text,
                               cluster_price(count_plan->headline) > 0 ? " and price" : "",
                               growth ? FORMATTED(", at growth %g", *growth) : ""),
                     chart);
}

void count_plan_draw(const struct plan *plan, struct report *report)
{
    const struct plan_spec *spec = plan->spec;
    guint growths = spec->group_count > 1 ? 1 : CLAMP(spec->growths->len, 1, MOST_DRAWN_GROWTHS);

    page_heading(report->page, "More and fewer nodes");
    for (guint i = 0; i < growths * spec->group_count; i++)
        draw_curve((const struct count_plan *)plan,
                   spec->growths->len ? &g_array_index(spec->growths, double, i % growths) : NULL,
                   i / growths, FORMATTED("nodes-%u", i + 1), report);
}

static void json_counts(yajl_gen json, const struct plan_spec *spec, struct counts counts)
{
    json_count(json, "count", (uint64_t)counts_total(counts));
    json_open_map(json, "counts");
    for (unsigned i = 0; i < spec->group_count; i++)
        json_count(json, spec->groups[i].group->name, (uint64_t)counts.of[i]);
    json_close_map(json);
}

static void json_trial(yajl_gen json, const struct plan_spec *spec, const struct trial *trial,
                       struct counts counts)
{
    json_open_map(json, NULL);
    json_counts(json, spec, counts);
    json_boolean(json, "met", !trial->misses->len);
    json_texts(json, "misses", trial->misses);
    if (trial->set)
        json_pending_means(json, trial->set, 0);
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
    if (cluster_price(answer) > 0)
        json_real(json, "price_per_hour", cluster_price(answer));
    else
        json_null(json, "price_per_hour");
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
