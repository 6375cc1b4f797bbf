/* Why a pod may not use nodes, whatever they hold: a cordon, a taint, a label or a GPU model. */
#ifndef SIM_STATUS_BARRIERS_H
#define SIM_STATUS_BARRIERS_H

#include <glib.h>

#include "migpolicy/cluster.h"

/* For an array of nodes, as uint32_t, that the pod may not use. Appends "a is cordoned; b and c
 * have the taint ...", with no full stop. */
void barriers_describe(const struct mig_cluster *cluster, const struct mig_pod *pod,
                       const GArray *nodes, GString *text);

/* "a", "a and b", or "a, b and 3 more nodes", given the first two and how many there are. */
void append_node_names(GString *text, const struct mig_cluster *cluster, const uint32_t *nodes,
                       uint32_t count);

#endif
