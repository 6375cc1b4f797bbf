/* migsim sweep */
#include "bench/sweep/sweep.h"

#include <stdio.h>

#include "bench/sweep/grid.h"
#include "cli/merge.h"
#include "cli/progress.h"
#include "cli/study_command.h"

static void show_progress(void *data, size_t done, size_t to_do)
{
    progress_show(data, phrase_printf("%s of %s", COUNTED(done, ""), COUNTED(to_do, "part")).text,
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
    struct sweep_account account;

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

    bool done = sweep_run(&sweep, &account, error);

    progress_erase(&progress);
    if (!done)
        return false;
    (void)fprintf(
        stderr, "%s%s: ran %s%s\n", shard ? "shard " : "sweep", shard ? SHOWN(shard) : "",
        COUNTED(account.parts - account.found, "part"),
        account.found
            ? phrase_printf(", and found %s already done", COUNTED(account.found, "")).text
            : "");
    if (sweep.shards == 1)
        return merge_and_report(options->directory, options, scenario->loader->paths, error);
    (void)fprintf(stderr, "when all shards are done: migsim merge %s\n", SHOWN(options->directory));
    if (options->json)
        printf("{\"shard\": %" G_GINT64_FORMAT ", \"shards\": %" G_GINT64_FORMAT
               ", \"parts\": %zu}\n",
               sweep.shard, sweep.shards, account.parts);
    return true;
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct study_options options = {0};
    char *shard = NULL;
    const GOptionEntry entries[] = {
        TEXT_OPTION("out", &options.directory,
                    "Keep the parts, the result and the report here; run again to resume", "DIR"),
        TEXT_OPTION("shard", &shard, "Run only share I, from 0, of N", "I/N"),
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
    .run = run,
};
