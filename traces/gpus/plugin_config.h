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

/* Apply the config to a node that has GPUs. The sharing and the strategy that its Node object
 * showed stay, unless the config sets them. */
void plugin_config_apply(struct loader *loader, const struct plugin_config *config,
                         struct mig_node_spec *node);

/* Refuse a node with whose config and layout the real plugin would not start. `at` is the place in
 * the scenario that set them. */
bool plugin_check(struct loader *loader, const struct mig_node_spec *node, struct location at,
                  GError **error);

/* Does the node have any of the resources that its config shares? */
bool plugin_shares_a_device(const struct mig_node_spec *node);

/* A lasting copy of the settings. Equal settings give the same pointer. */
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

/* `node` is a copy of `before` with another layout or config. Update its product label to match. */
void product_label_renew(struct arena *arena, const struct mig_node_spec *before,
                         struct mig_node_spec *node);

#endif
