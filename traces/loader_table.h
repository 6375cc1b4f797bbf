/* A table that is read for a scenario, whose `ignore` settles what the table has doubts about. */
#ifndef TRACES_LOADER_TABLE_H
#define TRACES_LOADER_TABLE_H

#include "traces/input/table.h"
#include "traces/loader.h"

/* As table_open(). */
struct table *loader_open_table(struct loader *loader, struct stream *stream,
                                const struct table_layout *const *layouts, size_t layout_count,
                                size_t *which, GError **error);

#endif
