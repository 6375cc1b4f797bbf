/* The brief for people. Every list and text in it is bounded, so that it fits one sheet. */
#include <math.h>
#include <string.h>

#include "bench/brief/brief.h"
#include "bench/brief/closed_nodes.h"
#include "bench/report/recorded_waits.h"
#include "bench/report/tables.h"
#include "traces/workload/workload.h"

#define MOST_WAITS 6
#define MOST_GROWTHS 4
#define MOST_EFFECTS 3
#define LONGEST_VERDICT 300
#define LONGEST_RECOMMENDATION 520

/* The first sentence, and those of the others that fit whole. */
static const char *abridge(const struct brief *brief, const char *text, size_t longest)
{
    GString *kept = arena_string(brief->arena);

    for (const char *end = text; *text; text = end) {
        do
            end = strstr(end + 1, ". ");
        while (end && !g_ascii_isupper(end[2]));
        end = end ? end + 1 : text + strlen(text);
        if (!kept->len || kept->len + (size_t)(end - text) <= longest)
            g_string_append_len(kept, text, end - text);
    }
    return kept->str;
}

static bool is_unchanged(const struct brief *brief)
{
    return brief->proposed.set == brief->today.set && brief->proposed.policy == brief->today.policy;
}

/* The sides that have a column, of which there must be one. Returns their number. */
static size_t list_sides(const struct brief *brief, const struct side *sides[2])
{
    size_t count = 0;

    if (brief->today.set)
        sides[count++] = &brief->today;
    if (!count || (brief->proposed.set && !is_unchanged(brief)))
        sides[count++] = &brief->proposed;
    return count;
}

static const char *name_of_today(const struct brief *brief)
{
    struct past unchanged = {.scenario = brief->past.scenario};

    return past_name_of_scenario(brief_starts_from_what_if(brief) ? &brief->past : &unchanged);
}

static const char *todays(const struct brief *brief, bool begins_sentence)
{
    if (brief_starts_from_what_if(brief))
        return begins_sentence ? "The what-if's" : "the what-if's";
    return begins_sentence ? "Today's" : "today's";
}

static struct text_table *table_of_sides(const struct brief *brief, const char *title)
{
    struct text_table *table = text_table_create(1);
    const struct side *sides[2] = {0};

    text_table_cell(table, "%s", title);
    for (size_t i = 0, count = list_sides(brief, sides); i < count; i++)
        text_table_cell(table, "%s",
                        sides[i] == &brief->today ? name_of_today(brief)
                        : brief->is_nearest       ? "nearest"
                                                  : "proposed");
    text_table_end_row(table);
    return table;
}

static struct phrase phrase_costs(const struct brief *brief)
{
    const char *currency = brief->scenario->currency;
    double today = side_cost(brief, brief->today);
    double proposed = side_cost(brief, brief->proposed);
    /* Large amounts are shown whole, and a reader will subtract them. */
    double change =
        fmin(today, proposed) >= 100 ? round(proposed) - round(today) : proposed - today;

    if (isnan(proposed) && isnan(today))
        return phrase_printf("The cost is unknown, since not every node has a price.");
    if (isnan(proposed) || is_unchanged(brief))
        return phrase_printf("%s cluster costs %s.", todays(brief, true),
                             phrase_bill_of(brief, today).text);

    struct phrase cost =
        phrase_printf("The %s costs %s", brief->is_nearest ? "nearest" : "proposal",
                      phrase_bill_of(brief, proposed).text);

    if (isnan(today))
        return phrase_printf("%s.", cost.text);
    if (fabs(change) <= 1e-9 * today)
        return phrase_printf("%s, the same as %s.", cost.text,
                             brief_starts_from_what_if(brief) ? "the what-if" : "today");
    return phrase_printf("%s, %s %s than %s %s.", cost.text,
                         phrase_money(fabs(change), currency).text, change > 0 ? "more" : "less",
                         todays(brief, false), phrase_money(today, currency).text);
}

static struct phrase cell_of_policy(struct side side, G_GNUC_UNUSED const char *path)
{
    return phrase_name(run_set_policy(side.set, side.policy));
}

static struct phrase cell_of_growth(struct side side, G_GNUC_UNUSED const char *path)
{
    return phrase_printf("%g\xC3\x97", side.growth);
}

static struct phrase cell_of_nodes(struct side side, G_GNUC_UNUSED const char *path)
{
    double peak = side_mean(side, "cluster.peak_nodes");
    double hours =
        (side_mean(side, "window_seconds.1") - side_mean(side, "window_seconds.0")) / 3600;
    double mean = hours > 0 ? side_mean(side, "cost.node_hours") / hours : peak;

    if (fabs(mean - peak) < 0.05)
        return phrase_mean_count(peak);
    return phrase_printf("mean %.1f, peak %.0f", mean, peak);
}

static struct phrase cell_of_figure(struct side side, const char *path)
{
    struct figure figure = figure_named(path);
    struct estimate estimate = estimate_of(side.set, side.policy, figure);

    if (!estimate.seeds)
        return phrase_printf("-");
    if (figure.metric->unit == UNIT_MONEY)
        return phrase_money(estimate.mean, run_set_currency(side.set));
    if (figure.metric->unit == UNIT_SECONDS)
        return phrase_wait(side.set, side.policy, figure);
    if (figure.metric->unit == UNIT_PLAIN)
        return phrase_printf("%.2f\xC3\x97", estimate.mean);
    return figure.metric->unit == UNIT_COUNT ? phrase_mean_count(estimate.mean)
                                             : phrase_amount(figure.metric->unit, estimate.mean);
}

static bool has_growth(struct side side)
{
    return side.growth != 1;
}

static bool has_cost(struct side side)
{
    return run_set_has_cost(side.set);
}

static bool has_other_speed(struct side side)
{
    return pods_change_speed(side.set, side.policy);
}

static bool has_hidden_waits(struct side side)
{
    return hides_gpu_waits(side.set);
}

static bool has_pods_short(struct side side)
{
    return side_mean(side, "pods.short_of_devices") > 0;
}

static void add_figures(const struct brief *brief, struct page *page)
{
    const struct row {
        const char *title;
        struct phrase (*cell)(struct side side, const char *path);
        const char *path;
        bool (*is_needed)(struct side side); /* NULL if it always is. */
    } rows[] = {
        {"policy", cell_of_policy, NULL, NULL},
        {"load", cell_of_growth, NULL, has_growth},
        {"nodes", cell_of_nodes, NULL, NULL},
        {brief->is_batch ? "cost of all the work" : "cost per month", cell_of_figure,
         brief->is_batch ? "cost.total" : "cost.per_month", has_cost},
        {"GPUs in use", cell_of_figure, "gpu.allocation", NULL},
        {"p95 wait", cell_of_figure, "pending_seconds.p95", NULL},
        {"p95 wait for GPUs", cell_of_figure, GPU_P95, has_hidden_waits},
        {"longest wait", cell_of_figure, "pending_seconds.max", NULL},
        {"mean slowdown", cell_of_figure, "slowdown.mean", has_other_speed},
        {"pods short of GPUs", cell_of_figure, "pods.short_of_devices", has_pods_short},
    };
    struct text_table *table = table_of_sides(brief, "");
    const struct side *sides[2] = {0};
    size_t count = list_sides(brief, sides);

    for (const struct row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
        bool is_needed = !row->is_needed;

        for (size_t i = 0; !is_needed && i < count; i++)
            is_needed = row->is_needed(*sides[i]);
        if (!is_needed)
            continue;
        text_table_cell(table, "%s", row->title);
        for (size_t i = 0; i < count; i++)
            text_table_cell(table, "%s", row->cell(*sides[i], row->path).text);
        text_table_end_row(table);
    }
    page_table(page, table);
}

static void add_waits(const struct brief *brief, enum breakdown breakdown, struct page *page)
{
    const struct side *sides[2] = {0};
    size_t count = list_sides(brief, sides);
    guint all = 0;
    g_autoptr(GPtrArray) keys = keys_that_fare_worst(
        sides[count - 1]->set, sides[count - 1]->policy, breakdown, MOST_WAITS, &all);
    struct text_table *table =
        table_of_sides(brief, breakdown == BY_TEAM ? "p95 wait by team" : "p95 wait by job size");

    for (guint row = 0; row < keys->len; row++) {
        const char *key = keys->pdata[row];

        text_table_cell(table, "%s%s", phrase_name(key).text,
                        breakdown == BY_TEAM                                           ? ""
                        : g_str_has_suffix(key, "1") && g_ascii_strtod(key, NULL) <= 1 ? " GPU"
                                                                                       : " GPUs");
        for (size_t i = 0; i < count; i++)
            text_table_cell(table, "%s",
                            phrase_wait_by(sides[i]->set, sides[i]->policy, breakdown, key).text);
        text_table_end_row(table);
    }
    page_open(page, "div", NULL);
    page_table(page, table);
    if (all > keys->len)
        page_paragraph(page, "These %u of %s fare worst.", keys->len,
                       COUNTED(all, breakdown_noun(breakdown)));
    page_close(page, "div");
}

static void add_finding(struct text_table *table, const struct brief *brief, const char *change,
                        struct finding finding, struct finding base)
{
    text_table_row(table, KEYS(change, finding.text.text,
                               phrase_shift(brief, finding.value, base.value).text));
}

static void add_growth(const struct brief *brief, struct page *page)
{
    const GArray *rows = brief->growths;
    double growth = (brief->proposed.set ? brief->proposed : brief->today).growth;

    page_heading(page, "Growth");
    if (!rows->len) {
        if (growth == 1)
            page_paragraph(page, "None was asked for, so this is for the load as it is.");
        else
            page_paragraph(page, "This is for %g times the workload's load, as was asked.", growth);
        return;
    }

    struct text_table *table = text_table_create(2);

    text_table_row(table, KEYS("at", "the answer is", "against the first"));
    for (guint i = 0; i < MIN(rows->len, MOST_GROWTHS); i++) {
        const struct growth_row *row =
            &g_array_index(rows, struct growth_row, i + 1 < MOST_GROWTHS ? i : rows->len - 1);
        struct phrase load = row->growth == 1 ? phrase_printf("the load as it is")
                                              : phrase_printf("%g times the load", row->growth);

        if (i)
            add_finding(table, brief, load.text, row->finding, brief->finding);
        else /* The others are compared with it. */
            text_table_row(table, KEYS(load.text, row->finding.text.text, ""));
    }
    page_table(page, table);
    if (rows->len > MOST_GROWTHS)
        page_paragraph(page, "The full plan has %u more.", rows->len - MOST_GROWTHS);
}

static void add_effects(const struct brief *brief, struct page *page)
{
    guint tried = 0;

    if (!brief->proposed.set || brief->is_nearest)
        return;
    page_heading(page, "The assumptions that matter most");
    while (brief->effects && tried < brief->effects->len &&
           !g_array_index(brief->effects, struct effect, tried).error)
        tried++;
    if (!tried) {
        page_paragraph(page, brief->effects
                                 ? "They are not measured, since the inputs cannot be read again."
                                 : "They are not measured, since the workload is large. Add "
                                   "--brief to have that done.");
        return;
    }

    struct finding largest = g_array_index(brief->effects, struct effect, 0).finding;
    bool moves = largest.holds != brief->unchanged.holds || largest.value != brief->unchanged.value;
    struct text_table *table = text_table_create(2);

    text_table_row(table, KEYS("if", "the answer is", "change"));
    for (guint i = 0; i < MIN(tried, MOST_EFFECTS); i++) {
        const struct effect *effect = &g_array_index(brief->effects, struct effect, i);

        add_finding(table, brief, effect->assumption->change, effect->finding, brief->unchanged);
    }
    page_table(page, table);
    page_paragraph(page, "Of %s, each tried alone, %s.%s%s", COUNTED(tried, "change"),
                   moves ? "these move the answer furthest" : "none moves the answer",
                   brief->measured_seeds
                       ? FORMATTED(" They were tried on the first %s, where the answer is %s.",
                                   COUNTED(brief->measured_seeds, "seed"),
                                   brief->unchanged.text.text)
                       : "",
                   tried < brief->effects->len
                       ? FORMATTED(" %u more could not be tried.", brief->effects->len - tried)
                       : "");
}

static void add_basis(const struct brief *brief, guint warnings, struct page *page)
{
    const struct side *sides[2] = {0};
    size_t count = list_sides(brief, sides);
    guint seeds = run_set_seeds(sides[0]->set);
    g_autofree char *trust = trust_in_model(&brief->past);
    g_autofree char *doubt = doubt_in_model(&brief->past);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(
        text, "Simulated on %s%s, %s. A p95 wait is one that 1 pod in 20 exceeds.",
        COUNTED((guint64)llround(side_mean(*sides[count - 1], "pods.submitted")), "pod"),
        workload_is_synthetic(brief->scenario->workload) ? " (synthetic)" : "",
        seeds > 1 ? FORMATTED("as means over %u seeds", seeds) : "with one seed");
    if (side_mean(*sides[0], "pods.still_pending") +
            side_mean(*sides[count - 1], "pods.still_pending") >
        0)
        g_string_append(text, " A wait with + is longer, since pods still wait at the end.");
    for (size_t i = 0; i < count; i++) {
        const char *reason = why_waits_mislead(sides[i]->set, sides[i]->policy);

        if (reason)
            g_string_append_printf(text, " %s waits understate the trouble: %s.",
                                   sides[i] == &brief->today ? todays(brief, true) : "The other",
                                   reason);
    }
    if (trust && !doubt)
        g_string_append_printf(text, " %s", abridge(brief, trust, LONGEST_VERDICT));
    if (warnings)
        g_string_append_printf(text, " The report ends with %s.", COUNTED(warnings, "warning"));
    page_open(page, "footer", NULL);
    page_paragraph(page, "%s", text->str);
    page_close(page, "footer");
}

static void write_sheet(const struct brief *brief, struct report *report, struct page *page)
{
    g_autofree char *lead =
        g_strdup_printf("%s %s", abridge(brief, brief->recommendation, LONGEST_RECOMMENDATION),
                        phrase_costs(brief).text);

    past_describe_caveats(&brief->past, page);
    doubt_describe(brief->caveat, page);
    if (!brief->today.set && !brief->proposed.set) {
        page_lead(page, brief->recommendation);
        return;
    }
    page_lead(page, lead);
    closed_nodes_describe(brief->scenario, page);
    if (brief->deployment)
        page_paragraph(page, "%s", brief->deployment);
    page_open(page, "div", "pair");
    add_figures(brief, page);
    if (report)
        report_repeat_chart(report, brief->plot);
    page_close(page, "div");
    page_open(page, "div", "pair");
    add_waits(brief, BY_TEAM, page);
    add_waits(brief, BY_SIZE, page);
    page_close(page, "div");
    add_growth(brief, page);
    add_effects(brief, page);
    add_basis(brief, report ? report->study->warnings->len : 0, page);
}

void brief_describe(const struct brief *brief, struct page *page)
{
    write_sheet(brief, NULL, page);
}

void brief_open_report(const struct brief *brief, struct report *report)
{
    yajl_gen json = json_begin();

    json_open_map(json, NULL);
    brief_write_json(json, brief);
    json_close_map(json);
    report_add_file(report, "brief.json", json_finish(json));
    page_open(report->page, "section", "brief");
    write_sheet(brief, report, report->page);
    page_close(report->page, "section");
}
