/* The `mig` key of a node group. */
#ifndef TRACES_GPUS_MIG_LAYOUT_H
#define TRACES_GPUS_MIG_LAYOUT_H

#include "traces/loader/loader.h"

/* Set `node->gpus` from `mig`, for the node's model and GPU count. `product` is the name that
 * the model was given by, or NULL. The model changes if the layout has another set of profile
 * names; see profile_names.h. Equal layouts share their memory. */
bool mig_layout_read(struct loader *loader, const struct value *mig, const char *product,
                     struct mig_node_spec *node, GError **error);

#endif
