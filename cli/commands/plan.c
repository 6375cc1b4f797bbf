/* migsim plan */
#include "bench/plan/plan.h"

#include <stdio.h>

#include "bench/brief/closed_nodes.h"
#include "bench/plan/plan_brief.h"
#include "bench/report/recorded_waits.h"
#include "cli/commands/command.h"
#include "cli/files/reports.h"
#include "cli/terminal/print.h"

struct tally {
    GMutex lock;
    struct progress progress;
    guint64 trials;
};

static void count_trial(void *data)
{
    struct tally *tally = data;

    g_mutex_lock(&tally->lock);
    progress_show(&tally->progress, FORMATTED("searching: %s", COUNTED(++tally->trials, "trial")),
                  NO_ESTIMATE);
    g_mutex_unlock(&tally->lock);
}

static void describe(const struct plan *plan, struct page *page)
{
    past_describe_caveats(&plan->spec->past, page);
    doubt_describe(plan_caveat(plan), page);
    plan->describe(plan, page);
    closed_nodes_describe(plan->spec->scenario, page);
    recorded_describe(&plan->spec->past, page);
}

static bool report_on(const struct plan *plan, const struct brief *brief, const char *json,
                      struct study_options *options, GError **error)
{
    const struct scenario *base = plan->spec->scenario;
    g_autoptr(Scenario) varied = plan->changed ? NULL : scenario_vary(base, plan->chosen, error);
    const struct scenario *scenario = plan->changed ? plan->changed : varied;
    g_autoptr(RunSet) set =
        scenario ? run_set_replay(&(struct run_spec){.scenario = scenario,
                                                     .settings = plan->spec->seeks_layout ||
                                                                         plan->spec->seeks_scores ||
                                                                         plan->spec->seeks_sizes
                                                                     ? NULL
                                                                     : plan->chosen,
                                                     .seeds = options->seeds,
                                                     .policy = ALL_POLICIES,
                                                     .workers = &options->workers},
                                  error)
                 : NULL;

    plan->study->command =
        reproducing_command("plan", base->loader->paths->pdata[0], options, plan->study->arena);
    if (!set || !add_input_hashes(plan->study->inputs, base, error) ||
        !study_show_in_detail(plan->study, set, scenario, &options->workers, error))
        return false;

    struct report *report = report_begin(plan->study);

    brief_open_report(brief, report);
    page_heading(report->page, "The plan in full");
    describe(plan, report->page);
    plan->draw(plan, report);
    return write_report(report, json, options->directory, &options->workers, base->loader->paths,
                        error);
}

struct result {
    const struct plan *plan;
    const struct brief *brief; /* NULL to leave it out. */
};

static void write_json(yajl_gen json, const void *data)
{
    const struct result *result = data;

    if (result->brief)
        brief_write_json(json, result->brief);
    result->plan->write_json(json, result->plan);
}

static bool present(struct plan *plan, struct study_options *options, struct tally *tally,
                    GError **error)
{
    warn_of_fixed_workload(plan->spec->scenario, options->seeds.count, plan->study->warnings);
    if (*plan->hidden_miss.text)
        input_warn(plan->study->warnings, (struct location){0}, "%s", plan->hidden_miss.text);
    if (options->directory || !(options->json || options->brief))
        plan_test_speeds(plan);

    const struct brief *brief = options->brief || options->directory ? brief_of_plan(plan) : NULL;
    g_autofree char *json =
        study_json(plan->study, write_json, &(struct result){plan, options->brief ? brief : NULL});

    progress_erase(&tally->progress);
    if (options->json) {
        (void)fputs(json, stdout);
    } else {
        struct page *page = page_create(PAGE_TEXT, NULL);

        if (options->brief)
            brief_describe(brief, page);
        else
            describe(plan, page);
        print_page(page);
    }
    print_notes_and_warnings(plan->study->intakes, plan->study->warnings);
    return (!options->directory || report_on(plan, brief, json, options, error)) &&
           (!plan->failure || command_unmet(error, plan->failure));
}

static bool make_plan(const char *path, struct study_options *options, GError **error)
{
    static struct tally tally; /* A static mutex needs no setting up. */
    g_autoptr(Scenario) scenario = scenario_load(path, &options->scenario, error);
    g_autoptr(Arena) arena = arena_create();
    struct plan_spec spec = {.scenario = scenario,
                             .seeds = options->seeds,
                             .workers = &options->workers,
                             .arena = arena,
                             .writes_files = options->directory != NULL,
                             .plays_all_whole = options->directory != NULL,
                             .progress = count_trial,
                             .data = &tally};

    if (!scenario || !plan_spec_read(&spec, error) || !prepare_directory(options->directory, error))
        return false;
    spec.past = past_replay((struct run_spec){.scenario = scenario,
                                              .seeds = {spec.seeds.first, 1},
                                              .workers = spec.workers},
                            &options->scenario, NULL, arena);
    tally.progress = progress_start();

    struct plan *plan = (spec.seeks_quotas   ? plan_quotas
                         : spec.seeks_scores ? plan_scoring
                         : spec.seeks_sizes  ? plan_sizes
                         : spec.seeks_layout ? plan_layout
                                             : plan_counts)(&spec, error);

    progress_erase(&tally.progress);
    return plan && present(plan, options, &tally, error);
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct study_options options = {.scenario = {.compares = true, .keeps_files = true}};
    const GOptionEntry entries[] = {
        STUDY_OPTIONS(&options),
        BRIEF_OPTION(&options, "Print the brief instead of the whole plan; add it to the JSON"),
        OUT_OPTION(&options),
        {0}};
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 1, 1, error);
    bool done =
        arguments && study_options_read(&options, error) && make_plan(*arguments, &options, error);

    command_free_options(entries);
    return done;
}

const struct command command_plan = {
    .name = "plan",
    .arguments = "SCENARIO",
    .summary = "Find the cluster, layout, quotas or settings that meet expect",
    .run = run,
};
