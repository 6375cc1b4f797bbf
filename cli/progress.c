#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "traces/input/field.h"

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
    (void)fprintf(
        stderr, "%s%s%s%s%s", progress->on_terminal ? ERASE_LINE : "", what,
        share_done >= 0 ? phrase_printf(": %.0f%%", floor(100 * share_done)).text : "",
        share_done > 0 && (share_done > 0.02 || seconds > 5)
            ? phrase_printf(", about %s left",
                            phrase_time(ceil(seconds * (1 - share_done) / share_done)).text)
                  .text
            : "",
        progress->on_terminal ? "" : "\n");
}

void progress_erase(struct progress *progress)
{
    if (progress->shown)
        (void)fputs(ERASE_LINE, stderr);
    progress->shown = false;
}
