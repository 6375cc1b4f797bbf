/* migsim merge */
#include "cli/merge.h"

#include <stdio.h>

#include "bench/sweep/account.h"
#include "bench/sweep/sweep.h"
#include "cli/study_command.h"

bool merge_and_report(const char *parts, struct study_options *options, const GPtrArray *inputs,
                      GError **error)
{
    g_autoptr(Study) study = sweep_merge(parts, error);

    if (!study || !prepare_directory(options->directory, error))
        return false;

    g_autofree char *json = study_json(study, NULL, NULL);
    g_autoptr(Report) report = report_begin(study);

    if (options->json) {
        (void)fputs(json, stdout);
    } else {
        struct page *page = page_create(PAGE_TEXT, NULL);

        sweep_describe(study, page);
        print_page(page);
    }
    print_remarks(NULL, study->warnings);
    sweep_describe(study, report->page);
    sweep_draw(report);
    return write_report(report, json, options, inputs, error);
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct study_options options = {0};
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
    .run = run,
};
