/* migsim run */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "bench/comparison.h"
#include "cli/command.h"
#include "cli/comparison_table.h"
#include "cli/output_file.h"
#include "cli/progress.h"

#define MAX_SEEDS 100000
#define MAX_JOBS 1024

struct options {
    struct scenario_options scenario;
    char *seed;
    char *seeds;
    char *jobs;
    char *pod_log;
    char *directory;
    gboolean json;
};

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
    progress_show(&((struct outputs *)data)->progress, share_done);
}

static bool read_counts(const struct options *options, struct comparison *comparison,
                        GError **error)
{
    int64_t seed = 1;
    int64_t seeds = 1;
    int64_t jobs = g_get_num_processors();

    if (!command_integer("--seed", options->seed, 0, MAX_SEED, &seed, error) ||
        !command_integer("--seeds", options->seeds, 1, MAX_SEEDS, &seeds, error) ||
        !command_integer("--jobs", options->jobs, 1, MAX_JOBS, &jobs, error))
        return false;
    comparison->first_seed = (uint64_t)seed;
    comparison->seed_count = (unsigned)seeds;
    comparison->threads = (unsigned)jobs;
    return true;
}

static struct output_file *open_result_file(const char *directory, const GPtrArray *inputs,
                                            GError **error)
{
    g_autofree char *path = g_build_filename(directory, "result.json", NULL);

    if (g_mkdir_with_parents(directory, 0777) == 0)
        return output_file_open(path, inputs, error);
    input_set_error(error, (struct location){0}, "cannot create %s: %s", directory,
                    g_strerror(errno));
    return NULL;
}

static bool run_scenario(const char *path, const struct options *options, GError **error)
{
    struct outputs outputs = {0};
    struct comparison comparison = {.pod_log = options->pod_log ? write_pod_log : NULL,
                                    .progress = show_progress,
                                    .data = &outputs};

    if (!read_counts(options, &comparison, error))
        return false;
    if (options->json && g_strcmp0(options->pod_log, "-") == 0)
        return INPUT_FAIL(error, (struct location){0},
                          "--json and --pods - both want standard output; give --pods a file");

    g_autoptr(Scenario) scenario = scenario_load(path, &options->scenario, error);
    g_autoptr(OutputFile) result_file = NULL;
    g_autoptr(OutputFile) pod_log = NULL;

    /* A path that cannot be written should fail before the work, not after it. */
    if (scenario && options->directory)
        result_file = open_result_file(options->directory, scenario->loader->paths, error);
    if (scenario && !*error && options->pod_log)
        pod_log = output_file_open(options->pod_log, scenario->loader->paths, error);
    if (!scenario || *error)
        return false;
    comparison.scenario = scenario;
    outputs = (struct outputs){pod_log, progress_start()};

    g_autoptr(GArray) runs = comparison_run(&comparison, error);

    progress_erase(&outputs.progress);
    if (!runs || (pod_log && !output_file_finish(pod_log, error)))
        return false;
    results_warn(runs, scenario->loader->warnings);

    g_autofree char *json = results_to_json(scenario, runs);

    if (result_file) {
        output_file_write(result_file, json, strlen(json));
        if (!output_file_finish(result_file, error))
            return false;
    }
    if (options->json)
        (void)fputs(json, stdout);
    else if (g_strcmp0(options->pod_log, "-") != 0)
        comparison_table_print(scenario, runs);
    print_remarks(scenario->loader);
    return true;
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct options options = {0};
    const GOptionEntry entries[] = {
        POLICY_OPTION(&options.scenario),
        {"seed", 0, 0, G_OPTION_ARG_FILENAME, &options.seed, "The first seed (default 1)", "N"},
        {"seeds", 0, 0, G_OPTION_ARG_FILENAME, &options.seeds, "How many seeds to run (default 1)",
         "COUNT"},
        SET_OPTION(&options.scenario),
        {"jobs", 0, 0, G_OPTION_ARG_FILENAME, &options.jobs, "Threads (default: one per processor)",
         "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json,
         "Print the result as JSON instead of a table", NULL},
        {"pods", 0, 0, G_OPTION_ARG_FILENAME, &options.pod_log,
         "Write a CSV row for each pod; - is standard output", "FILE"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &options.directory,
         "Write result.json into this directory", "DIR"},
        {0},
    };
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 1, 1, error);
    bool done = arguments && run_scenario(*arguments, &options, error);

    command_free_options(entries);
    return done;
}

const struct command command_run = {
    .name = "run",
    .arguments = "SCENARIO",
    .summary = "Replay a scenario under each policy, and compare them",
    .run = run,
};
