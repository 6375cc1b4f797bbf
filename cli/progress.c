#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "traces/input/field.h"

#define QUIET_SECONDS 0.5
#define ERASE_LINE "\r\033[K"

struct progress progress_start(void)
{
    return (struct progress){.started_us = g_get_monotonic_time(),
                             .on_terminal = isatty(STDERR_FILENO)};
}

void progress_show(struct progress *progress, double share_done)
{
    double seconds = (double)(g_get_monotonic_time() - progress->started_us) / G_USEC_PER_SEC;

    if (!progress->on_terminal || seconds < QUIET_SECONDS)
        return;
    progress->shown = true;
    (void)fprintf(stderr, ERASE_LINE "replaying: %.0f%%", floor(100 * share_done));
    if (share_done > 0.02)
        (void)fprintf(stderr, ", about %s left",
                      phrase_time(ceil(seconds * (1 - share_done) / share_done)).text);
}

void progress_erase(struct progress *progress)
{
    if (progress->shown)
        (void)fputs(ERASE_LINE, stderr);
    progress->shown = false;
}
