#include "cli/terminal/print.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "traces/input/field.h"
#include "traces/model/intake.h"

#define QUIET_SECONDS 0.5
#define TERMINAL_INTERVAL_S 0.1
#define LONGEST_LOG_INTERVAL_S 60
#define ERASE_LINE "\r\033[K"

struct progress progress_start(void)
{
    return (struct progress){.started_us = g_get_monotonic_time(),
                             .next_s = QUIET_SECONDS,
                             .on_terminal = isatty(STDERR_FILENO)};
}

void progress_show(struct progress *progress, const char *what, double share_done)
{
    double seconds = (double)(g_get_monotonic_time() - progress->started_us) / G_USEC_PER_SEC;

    if (!(progress->on_terminal || progress->in_logs) || seconds < progress->next_s)
        return;
    progress->next_s =
        seconds +
        (progress->on_terminal ? TERMINAL_INTERVAL_S : CLAMP(seconds, 1, LONGEST_LOG_INTERVAL_S));
    progress->shown = progress->on_terminal;
    (void)fprintf(stderr, "%s%s%s%s%s", progress->on_terminal ? ERASE_LINE : "", what,
                  share_done >= 0 ? FORMATTED(": %.0f%%", floor(100 * share_done)) : "",
                  share_done > 0 && (share_done > 0.02 || seconds > 5)
                      ? FORMATTED(", about %s left",
                                  phrase_time(ceil(seconds * (1 - share_done) / share_done)).text)
                      : "",
                  progress->on_terminal ? "" : "\n");
}

void progress_erase(struct progress *progress)
{
    if (progress->shown)
        (void)fputs(ERASE_LINE, stderr);
    progress->shown = false;
}

void print_notes_and_warnings(const GPtrArray *intakes, const GPtrArray *warnings)
{
    (void)fflush(stdout);
    for (guint i = 0; intakes && i < intakes->len; i++) {
        g_autofree char *summary = intake_describe(intakes->pdata[i]);

        (void)fprintf(stderr, "note: %s\n", summary);
    }
    for (guint i = 0; i < warnings->len; i++)
        (void)fprintf(stderr, "warning: %s\n", (const char *)warnings->pdata[i]);
}

void print_table(struct text_table *table)
{
    g_autoptr(GString) text = g_string_new(NULL);

    text_table_append(table, text);
    text_table_destroy(table);
    (void)fputs(text->str, stdout);
}

void print_page(struct page *page)
{
    g_autofree char *text = page_finish(page);

    (void)fputs(text, stdout);
}
