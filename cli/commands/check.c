/* migsim check */
#include <stdio.h>
#include <string.h>

#include "bench/gate/output.h"
#include "cli/commands/command.h"
#include "cli/files/output_file.h"
#include "cli/files/reports.h"

struct options {
    struct study_options study;
    char *baseline;
    char **tolerances;
    char *junit;
    char *markdown;
    gboolean updates_baseline;
};

/* In a directory, the baseline of NAME.yaml is NAME.json. */
static char *baseline_of(const struct options *options, char *const *paths, const char *path)
{
    const char *given = options->baseline;

    if (!given ||
        (!paths[1] && !g_str_has_suffix(given, "/") && !g_file_test(given, G_FILE_TEST_IS_DIR)))
        return g_strdup(given);

    g_autofree char *name = g_path_get_basename(path);
    const char *dot = strrchr(name, '.');
    g_autofree char *file =
        g_strdup_printf("%.*s.json", dot ? (int)(dot - name) : (int)strlen(name), name);

    return g_build_filename(given, file, NULL);
}

static bool check_options(const struct options *options, char *const *paths, GError **error)
{
    g_autoptr(GHashTable) baselines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (!options->baseline && (options->updates_baseline || options->tolerances))
        return INPUT_FAIL(error, (struct location){0}, "%s needs --baseline",
                          options->tolerances ? "--tolerance" : "--update-baseline");
    if (options->baseline && paths[1] && g_file_test(options->baseline, G_FILE_TEST_IS_REGULAR))
        return INPUT_FAIL(error, ((struct location){options->baseline, 0}),
                          "is the baseline of one scenario; for several, give --baseline a "
                          "directory that has NAME.json for each NAME.yaml");
    for (char *const *path = paths; options->baseline && *path; path++)
        if (!g_hash_table_add(baselines, baseline_of(options, paths, *path)))
            return INPUT_FAIL(error, ((struct location){*path, 0}),
                              "has the name of another scenario, and would share its baseline; "
                              "rename one, or check them apart");
    return true;
}

static bool run_gates(struct options *options, char *const *paths, struct arena *arena,
                      GPtrArray *gates, GError **error)
{
    struct study_options *study = &options->study;
    struct gate_options settings = {.scenario = study->scenario,
                                    .seeds = study->seeds,
                                    .seeds_are_given = study->seed || study->seed_count,
                                    .tolerances = options->tolerances,
                                    .updates_baseline = options->updates_baseline,
                                    .workers = &study->workers,
                                    .arena = arena};

    for (char *const *path = paths; *path; path++) {
        g_autofree char *baseline = baseline_of(options, paths, *path);
        struct gate *gate = gate_run(*path, baseline, &settings, error);

        if (!gate)
            return false;
        g_ptr_array_add(gates, gate);
    }
    return true;
}

static bool add_text(struct output_files *files, const char *path, char *text, GError **error)
{
    g_autofree char *owned = text;
    g_autofree char *directory = g_path_get_dirname(path);

    return (g_file_test(directory, G_FILE_TEST_IS_DIR) || prepare_directory(directory, error)) &&
           output_files_add(files, path, owned, error);
}

static bool write_files(const struct options *options, const GPtrArray *gates, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(OutputFiles) files = output_files_create(inputs);

    for (guint i = 0; i < gates->len; i++)
        g_ptr_array_extend(inputs, ((const struct gate *)gates->pdata[i])->scenario->loader->paths,
                           NULL, NULL);
    for (guint i = 0; i < gates->len; i++) {
        const struct gate *gate = gates->pdata[i];

        if (options->updates_baseline && gates_pass(gates) &&
            !add_text(files, gate->baseline_path, study_json(gate->study, NULL, NULL), error))
            return false;
        if (gate->baseline_path)
            g_ptr_array_add(inputs, (gpointer)gate->baseline_path);
    }
    return (!options->junit || add_text(files, options->junit, gates_junit(gates), error)) &&
           (!options->markdown ||
            add_text(files, options->markdown, gates_page(gates, PAGE_MARKDOWN), error)) &&
           output_files_finish(files, error);
}

static bool check(struct options *options, char *const *paths, GError **error)
{
    g_autoptr(Arena) arena = arena_create();
    GPtrArray *gates = arena_pointers(arena);

    if (!check_options(options, paths, error) || !run_gates(options, paths, arena, gates, error))
        return false;

    g_autofree char *text = options->study.json ? gates_json(gates) : gates_page(gates, PAGE_TEXT);

    /* The files come last, so that memory cannot run out once they report a pass. */
    if (!write_files(options, gates, error))
        return false;
    if (!is_standard_output(options->junit) && !is_standard_output(options->markdown))
        (void)fputs(text, stdout);
    (void)fflush(stdout);
    for (guint i = 0; i < gates->len; i++) {
        const struct gate *gate = gates->pdata[i];

        for (guint j = 0; j < gate->study->warnings->len; j++)
            (void)fprintf(stderr, "warning: %s%s%s\n", paths[1] ? SHOWN(gate->path) : "",
                          paths[1] ? ": " : "", (const char *)gate->study->warnings->pdata[j]);
        if (options->updates_baseline && gates_pass(gates))
            (void)fprintf(stderr, "baseline: %s\n", SHOWN(gate->baseline_path));
    }
    return gates_pass(gates) ||
           command_unmet(error, options->updates_baseline
                                    ? "the check failed, so no baseline is updated"
                                    : "the check failed");
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct options options = {0};
    const GOptionEntry entries[] = {
        TEXT_OPTION("baseline", &options.baseline,
                    "Compare with this result; for several scenarios, a directory of NAME.json",
                    "PATH"),
        {"update-baseline", 0, 0, G_OPTION_ARG_NONE, &options.updates_baseline,
         "Write the baseline anew, if the expectations are met", NULL},
        {"tolerance", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.tolerances,
         "How much worse a figure may get, as in pending_seconds.p95=10%; repeatable",
         "[FIGURE=]AMOUNT"},
        TEXT_OPTION("junit", &options.junit, "Write JUnit XML", "FILE"),
        TEXT_OPTION("markdown", &options.markdown, "Write a summary in Markdown", "FILE"),
        STUDY_OPTIONS(&options.study),
        {0},
    };
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 1, G_MAXUINT, error);
    bool done =
        arguments && study_options_read(&options.study, error) && check(&options, arguments, error);

    command_free_options(entries);
    return done;
}

const struct command command_check = {
    .name = "check",
    .arguments = "SCENARIO...",
    .summary = "Hold scenarios to their expect lines, and to a baseline",
    .run = run,
};
