#include "cli/files/reports.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bench/gate/output.h"
#include "bench/report/sections.h"
#include "cli/files/output_file.h"

static const struct kind {
    const char *option;
    const char *ending;
    char *(*text_of)(const char *why);
} kinds[] = {{"--junit", ".xml", unfinished_junit}, {"--markdown", ".md", unfinished_markdown}};

/* A mistyped option may name an input, and those are not known yet. So only a file that looks like
 * a report is overwritten. */
static bool is_report(const char *path, const struct kind *kind)
{
    char head[128] = {0};
    FILE *file = !is_standard_output(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR)
                     ? fopen(path, "r")
                     : NULL;

    if (!file)
        return false;

    bool is_empty = fread(head, 1, sizeof head - 1, file) == 0;

    (void)fclose(file);
    return !is_empty && (g_str_has_suffix(path, kind->ending) || is_check_report(head));
}

/* Writing in place keeps the file's mode and links, and empties it even on a full disk. */
static void replace(const char *path, const struct kind *kind, const char *why)
{
    if (!is_report(path, kind))
        return;

    FILE *file = fopen(path, "w");

    if (!file) {
        g_unlink(path);
        return;
    }

    g_autofree char *text = kind->text_of(why);

    (void)fputs(text, file);
    (void)fclose(file);
}

void stale_reports_replace(char *const *argv, const char *why)
{
    for (; *argv; argv++) {
        for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++) {
            if (!g_str_has_prefix(*argv, kind->option))
                continue;

            const char *rest = *argv + strlen(kind->option);

            if (*rest == '=' || (!*rest && argv[1]))
                replace(*rest ? rest + 1 : argv[1], kind, why);
        }
    }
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

bool write_report(struct report *report, const char *result, const char *directory,
                  struct workers *workers, const GPtrArray *inputs, GError **error)
{
    g_autoptr(OutputFiles) files = output_files_create(inputs);
    g_autofree char *page_path = g_build_filename(directory, REPORT_PAGE, NULL);
    g_autofree char *old_page = NULL;

    if (g_file_test(page_path, G_FILE_TEST_IS_REGULAR))
        g_file_get_contents(page_path, &old_page, NULL, NULL);
    report_add_file(report, "result.json", g_strdup(result));
    report_add_sections(report);
    report_finish(report, workers);
    for (guint i = 0; i < report->names->len; i++) {
        g_autofree char *path = g_build_filename(directory, report->names->pdata[i], NULL);

        if (!output_files_add(files, path, report->texts->pdata[i], error))
            return false;
    }
    if (!output_files_finish(files, error))
        return false;
    remove_stale_plots(report, directory, old_page ? old_page : "");
    (void)fflush(stdout);
    if (report->plot_error)
        (void)fprintf(stderr, "warning: the numbers are written, but no plots: %s\n",
                      report->plot_error);
    (void)fprintf(stderr, "report: %s\n", page_path);
    return true;
}
