/* migsim sweep, and migsim merge, which is its last step */
#include "bench/sweep/sweep.h"

#include <stdio.h>

#include "bench/sweep/grid.h"
#include "bench/sweep/merge.h"
#include "bench/sweep/output.h"
#include "cli/commands/command.h"
#include "cli/files/reports.h"
#include "cli/terminal/print.h"

/* Join the parts in `parts`, print the result, and write it and the report as the options say. */
static bool merge_and_report(const char *parts, struct study_options *options,
                             const GPtrArray *inputs, GError **error)
{
    g_autoptr(Study) study = sweep_merge(parts, error);

    if (!study || !prepare_directory(options->directory, error))
        return false;

    g_autofree char *json = study_json(study, NULL, NULL);
    struct report *report = report_begin(study);

    if (options->json) {
        (void)fputs(json, stdout);
    } else {
        struct page *page = page_create(PAGE_TEXT, NULL);

        sweep_describe(study, page);
        print_page(page);
    }
    print_notes_and_warnings(NULL, study->warnings);
    sweep_describe(study, report->page);
    sweep_draw(report);
    return write_report(report, json, options->directory, &options->workers, inputs, error);
}

static bool merge_command(const struct command *command, char **argv, GError **error)
{
    struct study_options options = {.scenario.compares = true};
    const GOptionEntry entries[] = {
        JSON_OPTION(&options),
        TEXT_OPTION("out", &options.directory,
                    "Write the result and the report here, and not beside the parts", "DIR"),
        {0},
    };
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 1, 1, error);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();

    if (arguments && !options.directory)
        options.directory = g_strdup(*arguments);

    bool done = arguments && study_options_read(&options, error) &&
                merge_and_report(*arguments, &options, inputs, error);

    command_free_options(entries);
    return done;
}

const struct command command_merge = {
    .name = "merge",
    .arguments = "DIR",
    .summary = "Join the shards of a sweep into one result and report",
    .run = merge_command,
};

static void show_progress(void *data, size_t done, size_t to_do)
{
    progress_show(data, FORMATTED("%s of %s", COUNTED(done, ""), COUNTED(to_do, "part")),
                  (double)done / (double)to_do);
}

static bool read_shard(const char *text, struct sweep *sweep, GError **error)
{
    g_auto(GStrv) halves = g_strsplit(text, "/", 2);

    return (g_strv_length(halves) == 2 &&
            field_integer((struct field){.text = halves[1]}, 1, MOST_PARTS, &sweep->shards, NULL) &&
            field_integer((struct field){.text = halves[0]}, 0, sweep->shards - 1, &sweep->shard,
                          NULL)) ||
           FIELD_FAIL(((struct field){.name = "--shard", .text = text}), error,
                      "I/N with I from 0 to N-1, such as 0/4");
}

static bool run_sweep(const char *path, struct study_options *options, const char *shard,
                      GError **error)
{
    struct progress progress = progress_start();
    struct sweep sweep = {.directory = options->directory,
                          .seeds = options->seeds,
                          .shards = 1,
                          .workers = &options->workers,
                          .progress = show_progress,
                          .data = &progress};
    struct sweep_tally tally;

    if (!options->directory)
        return INPUT_FAIL(error, (struct location){0},
                          "a sweep needs --out DIR, where it keeps what is done");

    g_autoptr(Scenario) scenario = !shard || read_shard(shard, &sweep, error)
                                       ? scenario_load(path, &options->scenario, error)
                                       : NULL;

    if (!scenario)
        return false;
    sweep.scenario = scenario;
    sweep.command = reproducing_command("sweep", path, options, scenario->loader->arena);
    progress.in_logs = true;

    bool done = sweep_run(&sweep, &tally, error);

    progress_erase(&progress);
    if (!done)
        return false;
    (void)fprintf(stderr, "%s%s: ran %s%s\n", shard ? "shard " : "sweep", shard ? SHOWN(shard) : "",
                  COUNTED(tally.parts - tally.found, "part"),
                  tally.found ? FORMATTED(", and found %s already done", COUNTED(tally.found, ""))
                              : "");
    if (sweep.shards == 1)
        return merge_and_report(options->directory, options, scenario->loader->paths, error);
    (void)fprintf(stderr, "when all shards are done: migsim merge %s\n", SHOWN(options->directory));
    if (options->json)
        printf("{\"shard\": %" G_GINT64_FORMAT ", \"shards\": %" G_GINT64_FORMAT
               ", \"parts\": %zu}\n",
               sweep.shard, sweep.shards, tally.parts);
    return true;
}

static bool sweep_command(const struct command *command, char **argv, GError **error)
{
    struct study_options options = {0};
    char *shard = NULL;
    const GOptionEntry entries[] = {
        TEXT_OPTION("out", &options.directory,
                    "Keep the parts, the result and the report here; run again to resume", "DIR"),
        TEXT_OPTION("shard", &shard, "Run only shard I, from 0, of N", "I/N"),
        STUDY_OPTIONS(&options),
        {0},
    };
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 1, 1, error);
    bool done = arguments && study_options_read(&options, error) &&
                run_sweep(*arguments, &options, shard, error);

    command_free_options(entries);
    return done;
}

const struct command command_sweep = {
    .name = "sweep",
    .arguments = "SCENARIO",
    .summary = "Run the scenario's grid of settings into --out DIR",
    .run = sweep_command,
};
