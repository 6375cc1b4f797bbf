/* A row without a duration runs to the end. Among rows that have one it is more often a job that
 * was cancelled than a service, and one such row can change a purchase. */
#ifndef TRACES_NATIVE_ENDLESS_ROWS_H
#define TRACES_NATIVE_ENDLESS_ROWS_H

#include "traces/history/trace.h"

#define ENDLESS_ROWS_NAMED 3

/* Start zeroed. */
struct endless_rows {
    unsigned count; /* Of those that are named. */
    guint pods[ENDLESS_ROWS_NAMED];
    struct location at[ENDLESS_ROWS_NAMED];
};

/* The trace's last pod has no duration. */
void endless_rows_note(struct endless_rows *rows, const struct trace *trace, struct location at);

/* Warn of those that nothing shows to be services, if other rows have durations. */
void endless_rows_warn(const struct endless_rows *rows, const struct trace *trace);

#endif
