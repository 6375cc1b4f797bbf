#include "traces/loader_table.h"

static bool settle(void *loader, struct table_doubt doubt, GError **error)
{
    return loader_refuse_unless_ignored(loader, doubt.at, doubt.name, doubt.problem, doubt.effect,
                                        error);
}

struct table *loader_open_table(struct loader *loader, struct stream *stream,
                                const struct table_layout *const *layouts, size_t layout_count,
                                size_t *which, GError **error)
{
    return table_open_for(stream, layouts, layout_count, which,
                          (struct table_listener){loader->warnings, settle, loader}, error);
}
