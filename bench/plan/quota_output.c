/* A plan of quotas, for people and as JSON. */
#include <math.h>

#include "bench/plan/plan_brief.h"
#include "bench/plan/quota_plan.h"
#include "bench/plan/split_shortage.h"
#include "bench/report/tables.h"
#include "traces/loader/inventory.h"
#include "traces/workload/workload.h"

#define MOST_DRAWN_TEAMS 6

static const struct quotas *quotas_of(const struct splits *splits)
{
    return splits->scenario->loader->quotas;
}

static const char *queue_name(const struct splits *splits, guint slot)
{
    return quota_node_at(quotas_of(splits), splits->slots[slot].queue)->name;
}

static struct phrase phrase_gpus(double gpus, const char *kind)
{
    return phrase_printf("%.10g %sGPU%s", round(gpus * 1000) / 1000, kind, gpus == 1 ? "" : "s");
}

static double total_today(const struct splits *splits)
{
    double gpus = 0;

    for (guint i = 0; i < splits->slot_count; i++)
        gpus += split_gpus(splits, NULL, i);
    return gpus;
}

static const char *node_name(const struct splits *splits, guint kind)
{
    return inventory_node(splits->scenario->loader, splits->node_kinds[kind])->name;
}

static void append_nodes(GString *text, const struct splits *splits, const struct split *split)
{
    const char *joint = " (";

    g_string_append(text, phrase_gpus((double)split_added_gpus(splits, split), "more ").text);
    for (guint kind = 0; kind < splits->kind_count; kind++) {
        if (!split->nodes[kind])
            continue;
        g_string_append_printf(text, "%s%s like %s", joint,
                               COUNTED((guint64)split->nodes[kind], "node"),
                               SHOWN(node_name(splits, kind)));
        joint = ", ";
    }
    g_string_append_c(text, ')');
}

char *quota_plan_explain_shortage(const struct quota_plan *plan)
{
    const struct splits *splits = plan->splits;
    const struct split *split = plan->shortage->split;
    double quota = split_added_quota(splits, split);
    uint64_t gpus = split_added_gpus(splits, split);

    if (!split_passes(plan->shortage))
        return g_strdup_printf("More GPUs would not do it. With plenty of nodes and of quota: %s%s",
                               (const char *)plan->shortage->misses->pdata[0],
                               any_policy_has(plan->shortage->set, "pending_by_cause.quota")
                                   ? ". Pods wait for quota even then, so look at the quotas of "
                                     "CPU and memory, at ResourceQuotas, and at the warnings"
                                   : "");

    GString *text = g_string_new(!gpus       ? "Quota is short, and hardware is not: "
                                 : quota > 0 ? "Both hardware and quota are short: "
                                             : "Hardware is short, and quota is not: ");

    if (gpus)
        append_nodes(text, splits, split);
    if (quota > 0)
        g_string_append_printf(text, "%s%s of quota", gpus ? " and " : "",
                               phrase_gpus(quota, "more ").text);
    g_string_append(text, " would do it");
    if (quota > 0 &&
        total_today(splits) + quota > (double)(splits->scenario->loader->gpu_count + gpus) + 1e-6)
        g_string_append(text, ". The quotas would then promise more GPUs than the cluster has");
    return g_string_free(text, false);
}

static void write_conclusion(const struct quota_plan *plan, struct page *page)
{
    const struct plan_spec *spec = plan->plan.spec;
    struct phrase total = phrase_gpus(total_today(plan->splits), "");
    g_autoptr(GString) text = g_string_new(NULL);

    if (plan->shortage) {
        g_autofree char *why = quota_plan_explain_shortage(plan);

        g_string_printf(text, "No split of today's %s %s the target. %s.", total.text,
                        plan->is_exhaustive ? "meets" : "was found that meets", why);
    } else if (plan->planned == plan->today) {
        g_string_printf(text, "Today's split of %s meets the target, so nothing need change.",
                        total.text);
    } else {
        g_string_printf(text, "Moving %.10g of today's %s meets the target. ",
                        round(plan->planned->score[SCORE_GAIN] * 1000) / 1000, total.text);
        g_string_append(
            text, plan->held_out
                      ? FORMATTED("The split was chosen on the pods of the first %s, and holds "
                                  "for the later ones too.",
                                  phrase_time((double)plan->held_out_ms / 1000).text)
                      : "The split was chosen on all pods, so none were left to check it on.");
    }
    if (spec->seeds.count == 1 && workload_varies(spec->scenario->workload) && !plan->shortage)
        g_string_append(text, " This is one draw of the workload; with --seeds 10, each of ten "
                              "must meet the target.");
    page_lead(page, text->str);
}

/* In GPUs for the short form, and otherwise as the objects count it. */
static void add_amount(struct text_table *table, const struct splits *splits,
                       const struct split *split, guint slot)
{
    bool is_short_form = quotas_of(splits)->is_short_form;
    double amount = is_short_form ? split_gpus(splits, split, slot)
                                  : (double)split_nominal(splits, split, slot);
    double today =
        is_short_form ? split_gpus(splits, NULL, slot) : (double)splits->slots[slot].today;

    text_table_cell(table, "%.15g", amount);
    if (split)
        text_table_cell(table, "%s", amount != today ? FORMATTED("%+.10g", amount - today) : "");
}

static const struct split *split_that_would_do(const struct quota_plan *plan)
{
    return plan->shortage && split_passes(plan->shortage) ? plan->shortage->split : NULL;
}

static void write_split(const struct quota_plan *plan, struct page *page)
{
    const struct splits *splits = plan->splits;
    const struct quotas *quotas = quotas_of(splits);
    const struct split *more = split_that_would_do(plan);
    struct text_table *table = text_table_create(quotas->is_short_form ? 1 : 3);

    for (const char *const *heading = quotas->is_short_form
                                          ? KEYS("GPUs of team")
                                          : KEYS("ClusterQueue", "flavor", "resource");
         *heading; heading++)
        text_table_cell(table, "%s", *heading);
    text_table_cell(table, "%s", past_name_of_scenario(&plan->plan.spec->past));
    text_table_row(table, more ? KEYS("nearest", "change", "would do", "change")
                               : KEYS(plan->shortage ? "nearest" : "planned", "change"));
    for (guint i = 0; i < splits->slot_count; i++) {
        const struct pool *pool = splits->slots[i].pool;

        text_table_cell(table, "%s", SHOWN(queue_name(splits, i)));
        if (!quotas->is_short_form) {
            text_table_cell(table, "%s", SHOWN(flavor_at(quotas, pool->flavor)->name));
            text_table_cell(table, "%s",
                            SHOWN((const char *)quotas->resources->pdata[pool->resource]));
        }
        add_amount(table, splits, NULL, i);
        add_amount(table, splits, plan->planned->split, i);
        if (more)
            add_amount(table, splits, more, i);
        text_table_end_row(table);
    }
    page_table(page, table);
}

/* That of the first line on a team's waits. */
static struct figure figure_shown(const struct plan_spec *spec)
{
    for (guint i = 0; i < spec->expectations->len; i++) {
        struct figure figure = expectation_at(spec->expectations, i)->figure;

        if (figure.breakdown == BY_TEAM && metric_is_in(figure.metric, "pending_seconds"))
            return figure;
    }
    return figure_named("by_team.*.pending_seconds.p95");
}

static void add_wait(struct text_table *table, const struct split_trial *trial,
                     struct figure figure)
{
    guint worst = 0;

    for (guint policy = 1; policy < trial->set->policies; policy++)
        if (estimate_of(trial->set, policy, figure).mean >
            estimate_of(trial->set, worst, figure).mean)
            worst = policy;
    text_table_cell(table, "%s", phrase_wait(trial->set, worst, figure).text);
}

static void write_waits(const struct quota_plan *plan, struct page *page)
{
    g_autoptr(GPtrArray) teams = run_set_keys(plan->today->set, BY_TEAM);
    struct figure figure = figure_shown(plan->plan.spec);
    const struct split_trial *last = split_that_would_do(plan) ? plan->shortage : plan->held_out;
    struct text_table *table = text_table_create(1);

    text_table_row(table, KEYS(FORMATTED("pending %s by team", metric_name(figure.metric)),
                               past_name_of_scenario(&plan->plan.spec->past),
                               plan->shortage ? "nearest" : "planned",
                               !last            ? NULL
                               : plan->shortage ? "would do"
                                                : "held-out pods"));
    for (guint i = 0; i < teams->len; i++) {
        figure.key = teams->pdata[i];
        if (!estimate_of(plan->today->set, 0, figure).seeds &&
            !estimate_of(plan->planned->set, 0, figure).seeds)
            continue;
        text_table_cell(table, "%s", SHOWN(figure.key));
        add_wait(table, plan->today, figure);
        add_wait(table, plan->planned, figure);
        if (last)
            add_wait(table, last, figure);
        text_table_end_row(table);
    }
    page_table(page, table);
    if (plan->today->set->policies > 1)
        page_paragraph(page, "Each is that of the policy under which it is longest.");
}

static void write_list(struct page *page, const char *title, const GPtrArray *items)
{
    if (items->len)
        page_paragraph(page, "%s", title);
    page_list(page, items);
}

void quota_plan_describe(const struct plan *base, struct page *page)
{
    const struct quota_plan *plan = (const struct quota_plan *)base;

    write_conclusion(plan, page);
    write_split(plan, page);
    write_waits(plan, page);
    if (plan->shortage)
        write_list(page, "What the nearest split misses:", plan->planned->misses);
    else
        write_list(page, "What today's split misses:", plan->today->misses);
    if (!plan->shortage)
        write_list(page, "Earlier choices failed their check:", plan->failed_checks);
    if (plan->planned != plan->today && !plan->shortage)
        page_paragraph(page, "It took %s. %s", COUNTED(plan->trials, "trial"),
                       plan->is_exhaustive
                           ? "Every smaller change misses on the pods that it was chosen on."
                           : "Not every smaller change was tried.");
    if (plan->shortage)
        return;
    page_paragraph(page, base->spec->writes_files ? "The objects for Kueue are in " KUEUE_FILE "."
                                                  : "For Kueue (--out DIR writes this to a file):");
    if (!base->spec->writes_files)
        page_code(page, plan->objects);
}

/* With more nodes or quota, if that is what it takes. */
static const struct split_trial *proposal_of(const struct quota_plan *plan)
{
    return split_that_would_do(plan) ? plan->shortage : plan->planned;
}

/* Its value is the GPUs to move, or if no split will do, those to buy. */
static struct finding finding_of(const struct quota_plan *plan, struct side side)
{
    const struct split *more = split_that_would_do(plan);
    double moved = plan->planned->score[SCORE_GAIN];
    struct finding finding = {{"no split meets the target"},
                              !plan->shortage,
                              NAN,
                              side_mean(side, "pending_seconds.mean")};

    if (!plan->shortage) {
        finding.text = moved > 0 ? phrase_printf("move %s of quota", phrase_gpus(moved, "").text)
                                 : phrase_printf("keep today's split");
        finding.value = moved;
    } else if (more) {
        uint64_t gpus = split_added_gpus(plan->splits, more);

        finding.text = phrase_printf(
            "no split will do; it takes %s%s",
            phrase_gpus(gpus ? (double)gpus : split_added_quota(plan->splits, more), "more ").text,
            gpus ? "" : " of quota");
        finding.value = (double)gpus;
    }
    return finding;
}

/* The queues that gain and lose most: " Of that, research gains 8 and batch loses 6." */
static struct phrase phrase_largest_moves(const struct quota_plan *plan)
{
    const struct splits *splits = plan->splits;
    g_autofree double *gains = g_new0(double, quotas_of(splits)->nodes->len);
    guint ends[2] = {0, 0};

    for (guint i = 0; i < splits->slot_count; i++)
        gains[splits->slots[i].queue] +=
            split_gpus(splits, plan->planned->split, i) - split_gpus(splits, NULL, i);
    for (guint i = 0; i < splits->slot_count; i++) {
        ends[0] = gains[splits->slots[i].queue] > gains[splits->slots[ends[0]].queue] ? i : ends[0];
        ends[1] = gains[splits->slots[i].queue] < gains[splits->slots[ends[1]].queue] ? i : ends[1];
    }
    if (ends[0] == ends[1])
        return (struct phrase){""};
    return phrase_printf(" Of that, %s gains %s and %s gives up %s.",
                         SHOWN(queue_name(splits, ends[0])),
                         phrase_mean_count(gains[splits->slots[ends[0]].queue]).text,
                         SHOWN(queue_name(splits, ends[1])),
                         phrase_mean_count(-gains[splits->slots[ends[1]].queue]).text);
}

void quota_plan_brief(const struct plan *base, struct brief *brief)
{
    const struct quota_plan *plan = (const struct quota_plan *)base;
    guint policy = run_set_reference(plan->today->set);
    struct phrase total = phrase_gpus(total_today(plan->splits), "");
    struct phrase target = phrase_target(base->spec, run_set_policy(plan->today->set, policy));
    g_autofree char *shortage = plan->shortage ? quota_plan_explain_shortage(plan) : NULL;

    if (shortage)
        brief->recommendation = arena_printf(
            brief->arena, "No split of today's %s was found that meets the target (%s). %s.",
            total.text, target.text, shortage);
    else if (base->failure)
        brief->recommendation =
            arena_printf(brief->arena, "Change nothing yet: %s.", base->failure);
    else if (plan->planned == plan->today)
        brief->recommendation =
            arena_printf(brief->arena, "Keep today's split of %s, which meets the target (%s).",
                         total.text, target.text);
    else
        brief->recommendation =
            arena_printf(brief->arena, "Move %s of today's %s of quota, to meet the target (%s).%s",
                         phrase_mean_count(plan->planned->score[SCORE_GAIN]).text, total.text,
                         target.text, phrase_largest_moves(plan).text);
    brief->today = (struct side){plan->today->set, policy, brief->today.growth};
    brief->proposed = (struct side){proposal_of(plan)->set, policy, brief->today.growth};
    brief->is_nearest = base->failure && !split_that_would_do(plan);
    brief->finding = finding_of(plan, brief->proposed);
    brief->unit = UNIT_COUNT;
    brief->noun = "GPU";
    brief->plot = "splits";
}

static void draw_waits(const struct quota_plan *plan, struct report *report)
{
    const char *names[] = {
        g_intern_string(past_name_of_scenario(&plan->plan.spec->past)),
        g_intern_string(plan->shortage && !split_that_would_do(plan) ? "nearest" : "proposed")};
    const struct run_set *sets[] = {plan->today->set, proposal_of(plan)->set};
    guint policy = run_set_reference(*sets);
    guint all = 0;
    g_autoptr(GPtrArray) teams =
        keys_that_fare_worst(*sets, policy, BY_TEAM, MOST_DRAWN_TEAMS, &all);
    struct figure figure = figure_shown(plan->plan.spec);
    struct chart *chart = chart_of_figure(CHART_BARS, (struct axis){.column = "team"},
                                          (struct figure){.metric = figure.metric});

    chart->series_column = "quotas";
    for (size_t side = 0; side < 2; side++)
        g_ptr_array_add(report->policies, (gpointer)names[side]);
    for (guint i = 0; i < teams->len; i++) {
        figure.key = teams->pdata[i];
        g_ptr_array_add(chart->categories, g_strdup(figure.key));
        for (size_t side = 0; side < 2; side++)
            chart_add_estimate(chart, names[side], i, estimate_of(sets[side], policy, figure), 0);
    }
    report_add_chart(report, "splits",
                     FORMATTED("%s by team%s", figure_title(figure).text,
                               all > teams->len ? ", of those that fare worst today" : ""),
                     chart);
}

void quota_plan_draw(const struct plan *base, struct report *report)
{
    const struct quota_plan *plan = (const struct quota_plan *)base;

    report_add_file(report, KUEUE_FILE, g_strdup(plan->objects));
    draw_waits(plan, report);
}

/* By queue, its GPUs of all flavors and resources together. */
static void json_split(yajl_gen json, const char *key, const struct splits *splits,
                       const struct split *split)
{
    const struct quotas *quotas = quotas_of(splits);
    g_autofree double *gpus = g_new0(double, quotas->nodes->len);
    g_autofree bool *has_slot = g_new0(bool, quotas->nodes->len);

    for (guint i = 0; i < splits->slot_count; i++) {
        gpus[splits->slots[i].queue] += split_gpus(splits, split, i);
        has_slot[splits->slots[i].queue] = true;
    }
    json_open_map(json, key);
    for (guint queue = 0; queue < quotas->nodes->len; queue++) {
        if (has_slot[queue]) {
            json_open_map(json, quota_node_at(quotas, queue)->name);
            json_real(json, "gpus", gpus[queue]);
            json_close_map(json);
        }
    }
    json_close_map(json);
}

static void json_shortage(yajl_gen json, const struct splits *splits, const struct split *split)
{
    json_open_map(json, "shortage");
    json_real(json, "quota_gpus", split_added_quota(splits, split));
    json_count(json, "hardware_gpus", split_added_gpus(splits, split));
    json_open_map(json, "nodes_like");
    for (guint kind = 0; kind < splits->kind_count; kind++)
        if (split->nodes[kind])
            json_count(json, node_name(splits, kind), (uint64_t)split->nodes[kind]);
    json_close_map(json);
    json_split(json, "quotas", splits, split);
    json_close_map(json);
}

void quota_plan_write_json(yajl_gen json, const void *base)
{
    const struct quota_plan *plan = base;

    json_open_map(json, "plan");
    json_boolean(json, "met", !plan->plan.failure);
    json_texts(json, "misses", plan->planned->misses);
    json_split(json, "quotas", plan->splits, plan->planned->split);
    json_split(json, "today", plan->splits, NULL);
    json_real(json, "moved_gpus", plan->planned->score[SCORE_GAIN]);
    json_boolean(json, "exhaustive", plan->is_exhaustive);
    json_count(json, "trials", plan->trials);
    if (plan->held_out)
        json_real(json, "held_out_from_seconds", (double)plan->held_out_ms / 1000);
    json_texts(json, "failed_checks", plan->failed_checks);
    if (plan->plan.failure)
        json_text(json, "reason", plan->plan.failure);
    if (split_that_would_do(plan))
        json_shortage(json, plan->splits, plan->shortage->split);
    json_text(json, "kueue", plan->objects);
    json_close_map(json);
}
