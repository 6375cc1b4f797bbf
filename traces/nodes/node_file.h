/* An entry of `cluster` that names a file. */
#ifndef TRACES_NODES_NODE_FILE_H
#define TRACES_NODES_NODE_FILE_H

#include "traces/nodes/inventory.h"

/* Add the file's nodes, and their group. */
bool node_file_read(struct loader *loader, const struct value *entry, GError **error);

/* Give them the entry's `mig` and `plugin_config`, once every ResourceSlice has been applied. */
bool node_file_configure(struct loader *loader, const struct value *entry,
                         const struct node_group *group, GError **error);

#endif
