/* The label nvidia.com/gpu.product as GPU Feature Discovery writes it:
 * PRODUCT[-MIG-PROFILE][-SHARED]. */
#ifndef TRACES_NODES_PRODUCT_LABEL_H
#define TRACES_NODES_PRODUCT_LABEL_H

#include "traces/loader.h"

#define PRODUCT_LABEL "nvidia.com/gpu.product"

/* The parts of a label, interned. A text is NULL if it is missing, and `label` may be NULL. */
struct product_label {
    const char *product;
    const char *profile;
    bool is_shared;
};

struct product_label product_label_read(const char *label);

/* What follows the product on a node with this layout and plugin config. */
struct phrase product_label_suffix(const struct mig_node_spec *node);

/* Give `node`, a changed copy of `before`, new labels if the change bears on this one. */
void product_label_renew(struct arena *arena, const struct mig_node_spec *before,
                         struct mig_node_spec *node);

#endif
