/* A named config of NVIDIA's mig-parted, as the MIG manager would apply it to a node. */
#ifndef TRACES_NODES_MIG_PARTED_H
#define TRACES_NODES_MIG_PARTED_H

#include "traces/loader.h"

/* `mig` is {file: PATH, config: NAME}. The result is a `mig` list with an entry per GPU, which is
 * null for one that the config does not reach. If it reaches none, the result itself is null. */
const struct value *mig_parted_select(struct loader *loader, const struct value *mig,
                                      const struct mig_model *model, const char *product,
                                      unsigned gpu_count, GError **error);

#endif
