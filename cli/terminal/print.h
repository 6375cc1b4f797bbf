/* What all commands print: tables, pages, notes and warnings, and a line of progress. */
#ifndef CLI_TERMINAL_PRINT_H
#define CLI_TERMINAL_PRINT_H

#include <glib.h>
#include <stdbool.h>

#include "plots/pages/page.h"

#define NO_ESTIMATE (-1.0)

/* One line on standard error. It appears only once the work has taken half a second. */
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

/* A note on each history, if `intakes` is not NULL, and then the warnings. */
void print_notes_and_warnings(const GPtrArray *intakes, const GPtrArray *warnings);

void print_table(struct text_table *table); /* Frees it. */
void print_page(struct page *page);         /* Frees it. */

#endif
