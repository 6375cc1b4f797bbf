#include "cli/study_command.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/output_file.h"

#define MAX_SEEDS 100000
#define MAX_JOBS 1024

/* A thread reserves about 72 MiB of addresses for its stack and heap. Under `ulimit -v`, threads
 * get a quarter of the limit, and the work keeps the rest. */
#define ADDRESSES_PER_THREAD ((rlim_t)4 * 72 * 1024 * 1024)

static gint affordable_helpers(int64_t wanted)
{
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};

    getrlimit(RLIMIT_AS, &limit);
    return (gint)MIN((rlim_t)wanted, limit.rlim_cur / ADDRESSES_PER_THREAD);
}

bool study_options_read(struct study_options *options, GError **error)
{
    int64_t seed = 1;
    int64_t seeds = 1;
    int64_t jobs = g_get_num_processors();

    if (!command_integer("--seed", options->seed, 0, MAX_SEED, &seed, error) ||
        !command_integer("--seeds", options->seed_count, 1, MAX_SEEDS, &seeds, error) ||
        !command_integer("--jobs", options->jobs, 1, MAX_JOBS, &jobs, error))
        return false;
    options->seeds = (struct seeds){(uint64_t)seed, (unsigned)seeds};
    options->workers.idle = affordable_helpers(jobs - 1);
    return true;
}

static void append_argument(GString *command, const char *option, const char *argument)
{
    g_autofree char *quoted = g_shell_quote(argument);
    bool is_plain = g_regex_match_simple("^[A-Za-z0-9_.,:=+/][A-Za-z0-9_.,:=+/-]*\\z", argument,
                                         G_REGEX_RAW, 0);

    g_string_append_printf(command, "%s %s", option, is_plain ? argument : quoted);
}

const char *reproducing_command(const char *command, const char *path,
                                const struct study_options *options, struct arena *arena)
{
    g_autoptr(GString) text = g_string_new("migsim ");
    g_autofree char *name = g_path_get_basename(path);

    append_argument(text, command, name);
    for (char **policy = options->scenario.policies; policy && *policy; policy++)
        append_argument(text, " --policy", *policy);
    for (char **override = options->scenario.overrides; override && *override; override++)
        append_argument(text, " --set", *override);
    return arena_printf(arena, "%s --seed %" G_GUINT64_FORMAT " --seeds %u --out report", text->str,
                        options->seeds.first, options->seeds.count);
}

bool prepare_directory(const char *directory, GError **error)
{
    return !directory ||
           (g_mkdir_with_parents(directory, 0777) == 0 && g_access(directory, W_OK) == 0) ||
           INPUT_FAIL(error, (struct location){0}, "cannot create %s: %s", directory,
                      g_strerror(errno));
}

/* A plot of an earlier report would pass for one of this. */
static void remove_stale_plots(const struct report *report, const char *directory,
                               const char *old_page)
{
    g_auto(GStrv) names = page_figure_names(old_page);

    for (char **name = names; *name; name++) {
        for (const char *const *ending = KEYS(".svg", ".csv"); *ending; ending++) {
            g_autofree char *file = g_strconcat(*name, *ending, NULL);
            g_autofree char *path = g_build_filename(directory, file, NULL);

            if (!g_ptr_array_find_with_equal_func(report->names, file, g_str_equal, NULL))
                g_unlink(path);
        }
    }
}

bool write_report(struct report *report, const char *result, struct study_options *options,
                  const GPtrArray *inputs, GError **error)
{
    const char *directory = options->directory;
    g_autoptr(OutputFiles) files = output_files_create(inputs);
    g_autofree char *page_path = g_build_filename(directory, REPORT_PAGE, NULL);
    g_autofree char *old_page = NULL;

    if (g_file_test(page_path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(page_path, &old_page, NULL, NULL);
    report_add_file(report, "result.json", g_strdup(result));
    report_finish(report, &options->workers);
    for (guint i = 0; i < report->names->len; i++) {
        g_autofree char *path = g_build_filename(directory, report->names->pdata[i], NULL);

        if (!output_files_add(files, path, report->texts->pdata[i], error))
            return false;
    }
    if (!output_files_finish(files, error))
        return false;
    remove_stale_plots(report, directory, old_page ? old_page : "");
    (void)fflush(stdout);
    if (report->undrawn)
        (void)fprintf(stderr, "warning: the numbers are written, but no plots: %s\n",
                      report->undrawn->message);
    (void)fprintf(stderr, "report: %s\n", page_path);
    return true;
}

void print_page(struct page *page)
{
    g_autofree char *text = page_finish(page);

    (void)fputs(text, stdout);
}
