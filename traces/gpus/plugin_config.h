/* The NVIDIA device plugin's configuration, and the product label that goes with it. GPU Feature
 * Discovery writes that label as PRODUCT[-MIG-PROFILE][-SHARED]. */
#ifndef TRACES_GPUS_PLUGIN_CONFIG_H
#define TRACES_GPUS_PLUGIN_CONFIG_H

#include "traces/loader/loader.h"

struct plugin_config {
    struct mig_plugin_config settings;
    bool names_strategy;
    bool uses_mps;
};

extern const char *const strategy_names[]; /* In the order of enum mig_strategy. */

bool plugin_config_read(struct loader *loader, const struct value *root, struct plugin_config *out,
                        GError **error);

/* Give a node with GPUs the config. What its Node showed stays, unless the config says otherwise.
 */
void plugin_config_apply(struct loader *loader, const struct plugin_config *config,
                         struct mig_node_spec *node);

/* Would the real plugin start with the node's config and layout? `at` is what changed them. */
bool plugin_check(struct loader *loader, const struct mig_node_spec *node, struct location at,
                  GError **error);

/* Does the node have any of the resources that its config shares? */
bool plugin_shares_a_device(const struct mig_node_spec *node);

/* The one copy of these settings. */
const struct mig_plugin_config *
plugin_intern(struct loader *loader, const struct mig_plugin_config *settings, bool uses_mps);
bool plugin_uses_mps(const struct loader *loader, const struct mig_plugin_config *interned);

unsigned plugin_replicas(const struct mig_plugin_config *settings,
                         const char *resource); /* 1 if not shared. */

/* The label nvidia.com/mig.strategy; false if the node has none. */
bool labelled_strategy(const struct mig_node_spec *node, enum mig_strategy *out);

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
