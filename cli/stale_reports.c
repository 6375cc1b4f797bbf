#include "cli/stale_reports.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>

#include "bench/gate/gate.h"
#include "cli/output_file.h"

static const struct kind {
    const char *option;
    const char *ending;
    char *(*text_of)(const char *why);
} kinds[] = {{"--junit", ".xml", unfinished_junit}, {"--markdown", ".md", unfinished_markdown}};

/* The inputs are not known yet, and a slip may have named one. So anything else is left alone. */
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
    return !is_empty && (g_str_has_suffix(path, kind->ending) || is_gate_account(head));
}

/* In place, which keeps its mode and links, and empties it even on a full disk. */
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
