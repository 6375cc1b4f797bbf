/* What a change of MIG layout takes, as mig-parted would make it. */
#ifndef SIM_AGENTS_RELAYOUT_H
#define SIM_AGENTS_RELAYOUT_H

#include "migpolicy/node.h"
#include "sim/scenario/delays.h"

struct relayout {
    bool changes;
    bool clears[MIG_MAX_GPUS_PER_NODE]; /* The GPUs that have to be free of pods. */
    int64_t duration_ms;
};

void relayout_plan(const struct mig_node_spec *from, const struct mig_node_spec *to,
                   const int64_t delays_ms[DELAYS], struct relayout *out);

bool has_mig_on(const struct mig_node_spec *node, unsigned gpu);

#endif
