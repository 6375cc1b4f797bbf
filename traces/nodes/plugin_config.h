/* The NVIDIA device plugin's configuration file. */
#ifndef TRACES_NODES_PLUGIN_CONFIG_H
#define TRACES_NODES_PLUGIN_CONFIG_H

#include "traces/loader.h"

struct plugin_config {
    struct mig_plugin_config settings;
    struct location at;
    bool names_strategy;
    bool uses_mps;
};

/* `value` is the config itself or its path. */
const struct plugin_config *plugin_config_read(struct loader *loader, const struct value *value,
                                               GError **error);

/* Give a node the config, unless the real plugin would fail to start with it there. */
bool plugin_config_apply(struct loader *loader, const struct plugin_config *config,
                         struct mig_node_spec *node, GError **error);

void plugin_config_warn_if_idle(struct loader *loader, const struct plugin_config *config,
                                const struct mig_node_spec *nodes, size_t count);

#endif
