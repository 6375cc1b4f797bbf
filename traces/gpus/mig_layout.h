/* The `mig` key of a node group, and the profile names that a model does not list: those that
 * another driver gives the same board, and compute instances such as 1c.3g.40gb. */
#ifndef TRACES_GPUS_MIG_LAYOUT_H
#define TRACES_GPUS_MIG_LAYOUT_H

#include "traces/loader/loader.h"

/* The model to use for a GPU of `model`, called `product`, that has this profile. It is `model`
 * itself, unless only another driver's list of profiles has the name. A compute instance gets a
 * model of its own, with that one profile. */
const struct mig_model *model_for_profile(struct loader *loader, const struct mig_model *model,
                                          const char *product, const char *profile);

bool model_has_compute_instances(const struct mig_model *model);

/* "3c.3g.40gb" fills its GPU instance, and so is "3g.40gb". Any other name stays as it is. */
const char *profile_usual_name(const char *profile);

/* Set `node->gpus` from `mig`, for the node's model and GPU count. `product` is the name that
 * the model was given by, or NULL. The model changes if the layout has another set of profile
 * names; see model_for_profile(). Equal layouts share their memory. */
bool mig_layout_read(struct loader *loader, const struct value *mig, const char *product,
                     struct mig_node_spec *node, GError **error);

#endif
