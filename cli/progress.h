/* One line of progress on standard error, only once work proves long. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <glib.h>
#include <stdbool.h>

#define NO_ESTIMATE (-1.0)

struct progress {
    gint64 started_us;
    double next_s; /* When it may be shown again. */
    bool on_terminal;
    bool in_logs; /* Off a terminal, write a line now and then instead of nothing. */
    bool shown;
};

struct progress progress_start(void);
void progress_show(struct progress *progress, const char *what, double share_done);
void progress_erase(struct progress *progress);

#endif
