/* The plan of a fixed MIG layout. It is chosen on the early pods, and checked on the rest. */
#include "bench/gate/evaluation.h"
#include "bench/plan/holdout.h"
#include "bench/plan/layouts.h"
#include "bench/plan/plan.h"
#include "bench/plan/trials.h"
#include "bench/report/tables.h"
#include "bench/study/estimate.h"
#include "bench/study/export.h"
#include "traces/workload/workload.h"

#define LEAST_BATCH 12
#define MOST_ROUNDS 12

enum alternative {
    PLANNED,
    TODAY,
    DYNAMIC,
    ALTERNATIVES
};

static const char *const alternative_names[ALTERNATIVES] = {"planned", "today", "dynamic"};

struct layout_plan {
    struct plan plan;
    struct layouts *layouts;
    GBytes *best;
    guint policy;     /* Under which it was chosen. */
    int64_t split_ms; /* The first arrival that is held out; 0 if none is. */
    guint tried;
    struct run_set *sets[ALTERNATIVES][PORTIONS]; /* Without a split, only of the whole. */
    GPtrArray *misses;                            /* Of the planned layout. */
};

/* The criteria for a layout, the most important first. Lower is better. */
enum {
    UNSERVED,
    MISSED_LINES,
    MEAN_WAIT,
    GUESS,
    CRITERIA
};

struct candidate {
    GBytes *layout;
    double score[CRITERIA];
};

struct round {
    const struct layout_plan *plan;
    GArray *candidates;
};

static struct value *settings_with(const struct plan_spec *spec, const char *mig,
                                   struct arena *arena)
{
    struct value *settings = value_create(arena, VALUE_MAP, "point", (struct location){0});

    if (mig)
        settings_add(settings, arena_printf(arena, "%s.mig", spec->groups->path), mig, arena);
    return settings;
}

static struct run_set *run_portion(const struct layout_plan *plan, const char *mig,
                                   enum portion portion, guint policy, GError **error)
{
    const struct plan_spec *spec = plan->plan.spec;
    g_autoptr(Arena) arena = arena_create();

    return holdout_replay(spec, settings_with(spec, mig, arena), portion, plan->split_ms, policy,
                          error);
}

static bool score_candidate(void *data, size_t item, GError **error)
{
    const struct round *round = data;
    const struct layout_plan *plan = round->plan;
    const GArray *lines = plan->plan.spec->expectations;
    struct candidate *candidate = &g_array_index(round->candidates, struct candidate, item);
    g_autofree char *mig = layout_yaml(plan->layouts, candidate->layout);
    g_autoptr(RunSet) set = run_portion(plan, mig, TRAINING, plan->policy, error);

    if (!set)
        return false;
    candidate->score[UNSERVED] = mean_of(set, 0, "pods.submitted") -
                                 mean_of(set, 0, "pods.started") -
                                 (mean_of(set, 0, "queue.waits_for_ever") > 0 || !plan->split_ms
                                      ? mean_of(set, 0, "pods.cut_off")
                                      : mean_of(set, 0, "pods.still_pending"));
    candidate->score[MISSED_LINES] = count_missed_lines(lines, set, plan->split_ms != 0);
    candidate->score[MEAN_WAIT] = mean_of(set, 0, "pending_seconds.mean");
    candidate->score[GUESS] = layout_guess(plan->layouts, candidate->layout);
    return true;
}

static bool is_better(const struct candidate *a, const struct candidate *b)
{
    size_t criterion = 0;

    while (criterion < GUESS && a->score[criterion] == b->score[criterion])
        criterion++;
    return a->score[criterion] < b->score[criterion];
}

/* Each round replays the most promising neighbours of the best so far. */
static bool search(struct layout_plan *plan, unsigned batch, GError **error)
{
    g_autoptr(GHashTable) tried =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    struct candidate best = {layout_best_guess(plan->layouts), {G_MAXDOUBLE}};
    GBytes *centre = NULL;

    g_hash_table_add(tried, best.layout);
    for (unsigned number = 0; number < MOST_ROUNDS && centre != best.layout; number++) {
        g_autoptr(GPtrArray) neighbours = layout_neighbours(plan->layouts, centre = best.layout);
        g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));

        if (!number)
            g_array_append_val(candidates, best);
        for (guint i = 0; i < neighbours->len && candidates->len < batch; i++) {
            if (g_hash_table_contains(tried, neighbours->pdata[i]))
                continue;
            g_hash_table_add(tried, g_bytes_ref(neighbours->pdata[i]));
            g_array_append_vals(candidates, &(struct candidate){.layout = neighbours->pdata[i]}, 1);
        }
        if (!workers_for(plan->plan.spec->workers, candidates->len, score_candidate,
                         &(struct round){plan, candidates}, error))
            return false;
        for (guint i = 0; i < candidates->len; i++)
            if (is_better(&g_array_index(candidates, struct candidate, i), &best))
                best = g_array_index(candidates, struct candidate, i);
    }
    plan->best =
        arena_own(plan->plan.spec->arena, g_bytes_ref(best.layout), (GDestroyNotify)g_bytes_unref);
    plan->tried = g_hash_table_size(tried);
    return true;
}

static bool run_alternative(void *data, size_t item, GError **error)
{
    struct layout_plan *plan = data;
    enum alternative alternative = (enum alternative)(item / PORTIONS);
    enum portion portion = (enum portion)(item % PORTIONS);
    g_autofree char *planned = layout_yaml(plan->layouts, plan->best);

    if (plan->split_ms || portion == WHOLE)
        plan->sets[alternative][portion] = run_portion(plan,
                                                       alternative == PLANNED   ? planned
                                                       : alternative == DYNAMIC ? "dynamic"
                                                                                : NULL,
                                                       portion, ALL_POLICIES, error);
    return !*error;
}

static bool run_alternatives(struct layout_plan *plan, GError **error)
{
    const struct plan_spec *spec = plan->plan.spec;
    size_t count = (size_t)ALTERNATIVES * PORTIONS;
    bool done = workers_for(spec->workers, count, run_alternative, plan, error);

    for (size_t i = 0; i < count; i++)
        arena_own(spec->arena, plan->sets[i / PORTIONS][i % PORTIONS], run_set_destroy);
    return done;
}

static void add_misses(struct layout_plan *plan, enum portion portion)
{
    const GArray *all = plan->plan.spec->expectations;
    const struct run_set *set = plan->sets[PLANNED][portion];
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(struct expectation));

    for (guint i = 0; set && i < all->len; i++) {
        const struct expectation *line = expectation_at(all, i);

        if (portion == WHOLE || applies_to_part(line, set))
            g_array_append_val(lines, *line);
    }
    for (guint policy = 0; set && policy < set->policies; policy++) {
        g_autoptr(GPtrArray) misses = g_ptr_array_new_with_free_func(g_free);

        find_misses(all, lines, set, policy, misses);
        for (guint i = 0; i < misses->len; i++)
            g_ptr_array_add(plan->misses, g_strdup_printf("%s, on %s pods: %s",
                                                          SHOWN(run_set_policy(set, policy)),
                                                          portion == WHOLE ? "all" : "the held-out",
                                                          (const char *)misses->pdata[i]));
    }
}

static void conclude(struct layout_plan *plan)
{
    struct study *study = plan->plan.study = study_of(plan->plan.spec->scenario);
    g_autofree char *planned = layout_yaml(plan->layouts, plan->best);

    arena_own(plan->plan.spec->arena, study, (GDestroyNotify)study_destroy);
    for (enum alternative alternative = 0; alternative < ALTERNATIVES; alternative++) {
        const struct run_set *set = plan->sets[alternative][WHOLE];
        struct value *label = value_create(study->arena, VALUE_MAP, "point", (struct location){0});

        settings_add(label, "layout", alternative_names[alternative], study->arena);
        g_ptr_array_add(study->sets, run_set_create(label, g_array_ref(set->runs), set->policies));
    }
    results_warn(plan->sets[PLANNED][WHOLE]->runs, study->warnings);
    plan->plan.hidden_miss =
        find_hidden_miss(plan->plan.spec->expectations, plan->sets[PLANNED][WHOLE]);
    if (!plan->split_ms)
        input_warn(study->warnings, (struct location){0},
                   "no pods are held out, so the layout is judged on those that it was chosen for, "
                   "which flatters it");
    add_misses(plan, HELD_OUT);
    add_misses(plan, WHOLE);
    if (plan->misses->len)
        plan->plan.failure =
            arena_printf(study->arena, "the best layout found misses the target under %s",
                         (const char *)plan->misses->pdata[0]);
    plan->plan.chosen = settings_with(plan->plan.spec, planned, study->arena);
}

static const char *const portion_names[PORTIONS] = {"training", "held_out", "all"};

static enum portion test_portion(const struct layout_plan *plan)
{
    return plan->split_ms ? HELD_OUT : WHOLE;
}

static struct phrase phrase_outcome(const struct layout_plan *plan, enum alternative alternative,
                                    guint policy, struct figure figure)
{
    const struct run_set *set = plan->sets[alternative][test_portion(plan)];
    const char *reason = why_waits_mislead(set, policy);

    return phrase_printf("%s%s", phrase_figure(set, policy, figure).text,
                         reason ? FORMATTED(" (but %s)", reason) : "");
}

static void write_table(const struct layout_plan *plan, struct page *page)
{
    const char *const *paths = KEYS("pending_seconds.p95", "pending_seconds.mean");
    struct text_table *table = text_table_create(2);

    text_table_row(table, plan->split_ms ? KEYS("layout", "policy", "training p95", "mean",
                                                "held-out p95", "mean", "all p95", "mean", "")
                                         : KEYS("layout", "policy", "p95", "mean", ""));
    for (guint policy = 0; policy < plan->sets[PLANNED][WHOLE]->policies; policy++) {
        for (enum alternative alternative = 0; alternative < ALTERNATIVES; alternative++) {
            struct run_set *const *sets = plan->sets[alternative];
            const char *reason = why_waits_mislead(sets[WHOLE], policy);

            text_table_cell(table, "%s", alternative_names[alternative]);
            text_table_cell(table, "%s", SHOWN(run_set_policy(sets[WHOLE], policy)));
            for (enum portion portion = 0; portion < PORTIONS; portion++)
                for (const char *const *path = paths; sets[portion] && *path; path++)
                    text_table_cell(table, "%s",
                                    phrase_figure(sets[portion], policy, figure_named(*path)).text);
            text_table_row(table, KEYS(reason ? reason : ""));
        }
    }
    page_table(page, table);
}

static void layout_plan_describe(const struct plan *base, struct page *page)
{
    const struct layout_plan *plan = (const struct layout_plan *)base;
    struct figure figure = figure_named("pending_seconds.mean");
    const char *policy = run_set_policy(plan->sets[PLANNED][WHOLE], plan->policy);
    g_autofree char *config = layout_mig_parted(plan->layouts, plan->best);
    g_autofree char *conclusion = g_strdup_printf(
        "With the best fixed layout found for %s, %s wait %s on average under %s, against %s today "
        "and %s with dynamic MIG.%s",
        SHOWN(base->spec->groups->group->name), plan->split_ms ? "the held-out pods" : "pods",
        phrase_outcome(plan, PLANNED, plan->policy, figure).text, SHOWN(policy),
        phrase_outcome(plan, TODAY, plan->policy, figure).text,
        phrase_outcome(plan, DYNAMIC, plan->policy, figure).text,
        base->failure                   ? " It misses the target."
        : base->spec->expectations->len ? " It meets the target."
                                        : "");

    page_lead(page, conclusion);
    page_paragraph(
        page,
        "It is the best of %s replayed with %s. Pending times:", COUNTED(plan->tried, "layout"),
        plan->split_ms
            ? FORMATTED("the pods of the first %s", phrase_time((double)plan->split_ms / 1000).text)
            : "all pods");
    write_table(plan, page);
    if (plan->misses->len)
        page_paragraph(page, "What it misses:");
    page_list(page, plan->misses);
    page_paragraph(page, "For mig-parted, on each node:");
    page_code(page, config);
}

static void layout_plan_draw(const struct plan *base, struct report *report)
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

        for (enum alternative alternative = 0; alternative < ALTERNATIVES; alternative++) {
            const struct run_set *set = plan->sets[alternative][test_portion(plan)];

            g_ptr_array_add(chart->categories, g_strdup(alternative_names[alternative]));
            for (guint policy = 0; policy < set->policies; policy++)
                chart_add_estimate(chart, run_set_policy(set, policy), alternative,
                                   estimate_of(set, policy, figure), 0);
        }
        report_add_chart(report, FORMATTED("layouts-%s", metric_name(figure.metric)),
                         figure_title(figure).text, chart);
    }
}

/* Both sides are under the reference policy, so that only the layout differs. */
static void layout_plan_brief(const struct plan *base, struct brief *brief)
{
    const struct layout_plan *plan = (const struct layout_plan *)base;
    guint policy = run_set_reference(plan->sets[TODAY][WHOLE]);
    struct figure figure = figure_named("pending_seconds.mean");
    struct phrase group = phrase_printable(base->spec->groups->group->name);
    bool gains = estimate_of(plan->sets[PLANNED][test_portion(plan)], policy, figure).mean <
                     estimate_of(plan->sets[TODAY][test_portion(plan)], policy, figure).mean ||
                 why_waits_mislead(plan->sets[TODAY][WHOLE], policy);
    struct phrase advice =
        base->failure ? phrase_printf("No fixed MIG layout was found for %s that meets the target",
                                      group.text)
        : gains
            ? phrase_printf("Give the nodes of %s the planned MIG layout", group.text)
            : phrase_printf("The best fixed MIG layout found for %s does not shorten today's waits",
                            group.text);

    brief->recommendation =
        arena_printf(brief->arena, "%s. With %s, %s wait %s on average, against %s today.",
                     advice.text, base->failure ? "the nearest" : "it",
                     plan->split_ms ? "the pods that it was not chosen on" : "pods",
                     phrase_outcome(plan, PLANNED, policy, figure).text,
                     phrase_outcome(plan, TODAY, policy, figure).text);
    brief->today = (struct side){plan->sets[TODAY][WHOLE], policy, brief->today.growth};
    brief->proposed = (struct side){plan->sets[PLANNED][WHOLE], policy, brief->today.growth};
    brief->is_nearest = base->failure != NULL;
    brief->plot = "layouts-mean";
}

static void json_portion(yajl_gen json, const char *name, const struct run_set *set, guint policy)
{
    json_open_map(json, name);
    json_text(json, "caveat", why_waits_mislead(set, policy));
    json_pending_means(json, set, policy);
    json_close_map(json);
}

static void layout_plan_write_json(yajl_gen json, const void *base)
{
    const struct layout_plan *plan = base;
    g_autofree char *config = layout_mig_parted(plan->layouts, plan->best);

    json_open_map(json, "plan");
    json_count(json, "count", plan->layouts->node_count);
    json_text(json, "policy", run_set_policy(plan->sets[PLANNED][WHOLE], plan->policy));
    json_boolean(json, "met", !plan->plan.failure);
    json_texts(json, "misses", plan->misses);
    json_typed_value(json, "layout", plan->plan.chosen->first);
    json_text(json, "mig_parted", config);
    json_count(json, "layouts_tried", plan->tried);
    if (plan->split_ms)
        json_real(json, "held_out_from_seconds", (double)plan->split_ms / 1000);
    for (enum alternative alternative = 0; alternative < ALTERNATIVES; alternative++) {
        json_open_map(json, alternative_names[alternative]);
        for (enum portion portion = 0; portion < PORTIONS; portion++)
            if (plan->sets[alternative][portion])
                json_portion(json, portion_names[portion], plan->sets[alternative][portion],
                             plan->policy);
        json_close_map(json);
    }
    json_close_map(json);
}

struct plan *plan_layout(const struct plan_spec *spec, GError **error)
{
    const struct scenario *scenario = spec->scenario;
    g_autoptr(GArray) pods = workload_pods(scenario->workload, spec->seeds.first, error);

    if (!pods)
        return NULL;

    struct layout_plan *plan = ARENA_NEW(spec->arena, struct layout_plan, 1);

    *plan = (struct layout_plan){.plan = {.spec = spec,
                                          .describe = layout_plan_describe,
                                          .draw = layout_plan_draw,
                                          .brief = layout_plan_brief,
                                          .write_json = layout_plan_write_json},
                                 .policy = policy_or_first(scenario, "best-fit"),
                                 .split_ms = holdout_start_ms(spec, pods, spec->training_share),
                                 .misses = arena_list(spec->arena, g_free)};
    plan->layouts = layouts_create(
        scenario->loader, spec->groups->group, pods,
        plan->split_ms ? plan->split_ms
                       : (pods->len ? pod_at(pods, pods->len - 1)->arrival_ms : 0) + 1000,
        value_path(scenario->tree, "plan layout")->at, error);
    if (!plan->layouts ||
        !search(plan, MAX(LEAST_BATCH, plan_spec_cheap_trials(spec, pods->len)), error) ||
        !run_alternatives(plan, error) ||
        !expectations_verify(spec->expectations, plan->sets[PLANNED][WHOLE], error))
        return NULL;
    conclude(plan);
    return &plan->plan;
}
