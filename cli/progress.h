/* One line of progress on standard error, only on a terminal and only once work proves long. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <glib.h>
#include <stdbool.h>

struct progress {
    gint64 started_us;
    bool on_terminal;
    bool shown;
};

struct progress progress_start(void);
void progress_show(struct progress *progress, double share_done);
void progress_erase(struct progress *progress);

#endif
