/* A spreadsheet's row of totals, which would be replayed as one more pod. */
#ifndef TRACES_PODS_TOTAL_ROW_H
#define TRACES_PODS_TOTAL_ROW_H

#include "traces/pods/trace.h"

/* Look at the first and the last pods of a table, in the file's order. */
bool total_row_refuse(const struct trace *trace, const char *path, GError **error);

#endif
