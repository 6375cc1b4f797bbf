/* The key `plugin_config`: which of its configs a node gets, and which MIG strategy. */
#ifndef TRACES_GPUS_PLUGIN_CHOICE_H
#define TRACES_GPUS_PLUGIN_CHOICE_H

#include "traces/gpus/plugin_config.h"

struct plugin_choice;

/* Whether the configs that ask for sharing have found anything to share so far. */
struct plugin_use {
    bool asks_to_share;
    bool shares;
};

const struct plugin_choice *plugin_choice_read(struct loader *loader, const struct value *value,
                                               GError **error);

/* The config in force on a node with these labels. */
bool plugin_choice_pick(struct loader *loader, const struct plugin_choice *choice,
                        const struct mig_node_spec *node, struct plugin_config *out,
                        GError **error);

/* Give that config to a node that has GPUs. `choice` may be NULL. */
bool plugin_choice_apply(struct loader *loader, const struct plugin_choice *choice,
                         struct mig_node_spec *node, struct plugin_use *use, GError **error);

void plugin_choice_warn_if_idle(struct loader *loader, const struct value *value,
                                struct plugin_use use);

#endif
