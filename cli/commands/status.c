/* migsim status */
#include <stdio.h>

#include "bench/report/status_page.h"
#include "cli/commands/command.h"
#include "cli/files/kubectl.h"
#include "cli/files/output_file.h"
#include "cli/files/reports.h"
#include "cli/terminal/print.h"
#include "cli/terminal/status_text.h"
#include "sim/status/reading.h"
#include "sim/status/remedies.h"
#include "sim/status/remedy_commands.h"
#include "sim/status/status_json.h"

struct options {
    char **trials;
    char **ignored;
    char *team_label;
    char *directory;
    struct kubectl_options kubectl;
    gboolean json;
    gboolean in_full;
};

static bool write_page(const char *directory, const struct status *status, const char *json,
                       GError **error)
{
    g_autoptr(OutputFiles) files = output_files_create(status->scenario->loader->paths);
    g_autofree char *page = status_page(status);
    g_autofree char *page_path = g_build_filename(directory, "status.html", NULL);
    g_autofree char *json_path = g_build_filename(directory, "status.json", NULL);

    if (!prepare_directory(directory, error) || !output_files_add(files, json_path, json, error) ||
        !output_files_add(files, page_path, page, error) || !output_files_finish(files, error))
        return false;
    (void)fprintf(stderr, "report: %s\n", page_path);
    return true;
}

static bool show(const struct options *options, const struct status *status, GError **error)
{
    g_autofree char *json = options->json || options->directory ? status_json(status) : NULL;

    if (options->directory && !write_page(options->directory, status, json, error))
        return false;
    if (options->json)
        (void)fputs(json, stdout);
    else
        print_status(status, options->in_full);
    print_notes_and_warnings(NULL, status->scenario->loader->warnings);
    return true;
}

static bool answer(const struct options *options, char **paths, GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    struct input_copies copies = input_copies_create(arena);

    if (*paths && (options->kubectl.context || options->kubectl.kubeconfig))
        return INPUT_FAIL(error, (struct location){0},
                          "--context and --kubeconfig are for kubectl, which is not asked when "
                          "files are given; leave out the one or the other");
    if (!input_copies_take(&copies, paths, error) ||
        !input_copies_take(&copies, options->trials, error))
        return false;

    g_auto(GStrv) objects =
        *paths ? g_strdupv(paths) : kubectl_list(&options->kubectl, &copies, warnings, error);
    struct state_files files = {objects,          options->trials,
                                options->ignored, options->team_label,
                                copies.paths,     objects && kubectl_listed_claims(objects)};
    g_autoptr(Status) status = objects ? status_create(&files, error) : NULL;

    if (!status) {
        print_notes_and_warnings(NULL, warnings); /* They may say why an object is missing. */
        return false;
    }
    texts_append(status->scenario->loader->warnings, warnings);
    remedy_commands_address(status, options->kubectl.context, options->kubectl.kubeconfig);
    remedies_find(status);
    return show(options, status, error);
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct options options = {0};
    const GOptionEntry entries[] = {
        {"fit", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.trials,
         "Say whether the pods of this manifest would fit; repeatable", "FILE"},
        TEXT_OPTION("team-label", &options.team_label,
                    "Take a pod's team from this label, and not from its namespace", "KEY"),
        {"all", 0, 0, G_OPTION_ARG_NONE, &options.in_full,
         "Cut no list of nodes, teams, pods or moves short", NULL},
        {"ignore", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.ignored,
         "Go on despite the refusal that offers this name; repeatable", "NAME"},
        TEXT_OPTION("context", &options.kubectl.context, "With no file: kubectl's context", "NAME"),
        TEXT_OPTION("kubeconfig", &options.kubectl.kubeconfig,
                    "With no file: kubectl's configuration", "FILE"),
        TEXT_OPTION("out", &options.directory, "Write status.html and status.json there", "DIR"),
        JSON_OPTION(&options),
        {0},
    };
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 0, G_MAXUINT, error);
    bool done = arguments && answer(&options, arguments, error);

    command_free_options(entries);
    return done;
}

const struct command command_status = {
    .name = "status",
    .arguments = "[FILE...]",
    .summary = "Show a cluster as it stands, and why each Pending pod waits",
    .run = run,
};
