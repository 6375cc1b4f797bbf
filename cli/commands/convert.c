/* migsim convert */
#include "cli/commands/command.h"
#include "cli/files/output_file.h"
#include "cli/terminal/print.h"
#include "sim/scenario/scenario.h"
#include "traces/workload/workload.h"

struct options {
    struct scenario_options scenario;
    char *seed;
    char *output;
};

static bool convert(const char *path, const struct options *options, GError **error)
{
    int64_t seed = 1;

    if (!command_integer("--seed", options->seed, 0, MAX_SEED, &seed, error))
        return false;

    g_autoptr(Scenario) scenario = scenario_load_any(path, &options->scenario, error);
    g_autoptr(GArray) pods =
        scenario ? workload_pods(scenario->workload, (uint64_t)seed, error) : NULL;
    g_autoptr(OutputFile) output = pods ? output_file_open(options->output ? options->output : "-",
                                                           scenario->loader->paths, error)
                                        : NULL;

    if (!output)
        return false;
    native_write(scenario->loader, pods, output_file_write, output);
    if (!output_file_finish(output, error))
        return false;
    print_notes_and_warnings(scenario->loader->intakes, scenario->loader->warnings);
    return true;
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct options options = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.output,
         "Write here instead of to standard output", "FILE"},
        TEXT_OPTION("seed", &options.seed, "The seed for generated pods (default 1)", "N"),
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.scenario.overrides,
         "Change the scenario; a trace is workload.0, as in workload.0.speedup=10", "PATH=VALUE"},
        {0},
    };
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 1, 1, error);
    bool done = arguments && convert(*arguments, &options, error);

    command_free_options(entries);
    return done;
}

const struct command command_convert = {
    .name = "convert",
    .arguments = "FILE",
    .summary = "Write a trace, or a scenario's workload, as a native trace",
    .run = run,
};
