/* migsim run */
#include <stdio.h>

#include "bench/brief/brief.h"
#include "bench/report/conclusion.h"
#include "bench/report/quota_advice.h"
#include "bench/report/recorded_waits.h"
#include "cli/commands/command.h"
#include "cli/files/output_file.h"
#include "cli/files/reports.h"
#include "cli/terminal/print.h"
#include "cli/terminal/run_tables.h"

struct outputs {
    struct output_file *pod_log;
    struct progress progress;
};

static void write_pod_log(void *data, const char *text, size_t size)
{
    output_file_write(((struct outputs *)data)->pod_log, text, size);
}

static void show_progress(void *data, double share_done)
{
    progress_show(&((struct outputs *)data)->progress, "replaying", share_done);
}

static struct study *compare(const struct scenario *scenario, struct study_options *options,
                             struct output_file *pod_log, GError **error)
{
    struct outputs outputs = {pod_log, progress_start()};
    struct study *study = study_replay(
        &(struct run_spec){.scenario = scenario,
                           .policy = ALL_POLICIES,
                           .seeds = options->seeds,
                           .workers = &options->workers,
                           .pod_log = pod_log ? write_pod_log : NULL,
                           .progress = outputs.progress.on_terminal ? show_progress : NULL,
                           .data = &outputs},
        error);

    progress_erase(&outputs.progress);
    if (study)
        warn_of_fixed_workload(scenario, options->seeds.count, study->warnings);
    return study;
}

/* NULL if nothing would show it, and for a fill, which has neither waits nor a cost. */
static const struct brief *make_brief(const struct study *study, const struct scenario *scenario,
                                      struct past past, const char *on_quota,
                                      struct study_options *options)
{
    const struct run_set *set = study->sets->pdata[0];

    if (run_set_is_fill(set) || !(options->directory || (options->brief && options->json)))
        return NULL;

    struct brief *brief = brief_of_run(scenario, set, past, study->arena);

    if (on_quota)
        brief->recommendation =
            arena_printf(study->arena, "%s %s", brief->recommendation, on_quota);
    if (options->brief || mean_of(set, 0, "pods.submitted") <= MOST_MEASURED_PODS)
        brief_measure_run(brief, &options->workers);
    return brief;
}

static bool report_on(struct study *study, const struct scenario *scenario,
                      const struct brief *brief, const char *json, struct study_options *options,
                      GError **error)
{
    study->command =
        reproducing_command("run", scenario->loader->paths->pdata[0], options, study->arena);
    if (!add_input_hashes(study->inputs, scenario, error) ||
        !study_show_in_detail(study, study->sets->pdata[0], scenario, &options->workers, error))
        return false;

    struct report *report = report_begin(study);
    g_autofree char *conclusion = conclusion_of(study->detailed);

    if (brief) {
        brief_open_report(brief, report);
        recorded_describe(&brief->past, report->page);
    } else {
        page_lead(report->page, conclusion);
    }
    return write_report(report, json, options->directory, &options->workers,
                        scenario->loader->paths, error);
}

static bool run_scenario(const char *path, struct study_options *options, const char *log_path,
                         GError **error)
{
    bool logs_to_output = is_standard_output(log_path);

    if (options->json && logs_to_output)
        return INPUT_FAIL(error, (struct location){0},
                          "--json and --pods - both want standard output; give --pods a file");

    g_autoptr(Scenario) scenario = scenario_load(path, &options->scenario, error);

    if (!scenario || !prepare_directory(options->directory, error))
        return false;

    g_autoptr(OutputFile) pod_log =
        log_path ? output_file_open(log_path, scenario->loader->paths, error) : NULL;
    g_autoptr(Study) study = *error ? NULL : compare(scenario, options, pod_log, error);

    if (!study || (pod_log && !output_file_finish(pod_log, error)))
        return false;

    bool advises = options->directory || (options->json ? options->brief : !logs_to_output);
    g_autofree char *on_quota =
        advises ? quota_advice(scenario, study->sets->pdata[0], &options->workers) : NULL;
    struct run_spec spec = {
        .scenario = scenario, .seeds = options->seeds, .workers = &options->workers};
    struct past past =
        advises ? past_replay(spec, &options->scenario, study->sets->pdata[0], study->arena)
                : (struct past){.scenario = scenario};
    const struct brief *brief = make_brief(study, scenario, past, on_quota, options);
    g_autofree char *json =
        options->json || options->directory
            ? study_json(study, brief && options->brief ? brief_write_json : NULL, brief)
            : NULL;

    if (options->json)
        (void)fputs(json, stdout);
    else if (!logs_to_output)
        run_tables_print(scenario, study->sets->pdata[0], &past, on_quota, options->brief);
    print_notes_and_warnings(study->intakes, study->warnings);
    return !options->directory || report_on(study, scenario, brief, json, options, error);
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct study_options options = {.scenario.compares = true};
    char *pod_log = NULL;
    const GOptionEntry entries[] = {
        STUDY_OPTIONS(&options),
        TEXT_OPTION("pods", &pod_log, "Write a CSV row for each pod; - is standard output", "FILE"),
        BRIEF_OPTION(&options,
                     "Print only one table and the conclusion; add the brief to the JSON"),
        OUT_OPTION(&options),
        {0},
    };
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 1, 1, error);
    bool done = arguments && study_options_read(&options, error) &&
                run_scenario(*arguments, &options, pod_log, error);

    command_free_options(entries);
    return done;
}

const struct command command_run = {
    .name = "run",
    .arguments = "SCENARIO",
    .summary = "Replay a scenario under each policy, and compare them",
    .run = run,
};
