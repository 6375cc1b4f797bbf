/* Why a pod may not use nodes that may have room: a cordon, a taint, a label, or other pods. */
#ifndef SIM_STATUS_BARRIERS_H
#define SIM_STATUS_BARRIERS_H

#include <glib.h>

#include "migpolicy/cluster.h"

/* For an array of nodes, as uint32_t, that the pod may not use. Appends "a is cordoned; b and c
 * have the taint ...", with no full stop. */
void barriers_describe(const struct mig_cluster *cluster, const struct mig_pod *pod,
                       const GArray *nodes, GString *text);

#endif
