/* GPUs and their slices, drawn in text. Each function returns lines to free with g_free(), or NULL
 * if there is nothing to draw. */
#ifndef SIM_EXPLAIN_GPU_DRAWING_H
#define SIM_EXPLAIN_GPU_DRAWING_H

#include "sim/explain/placements.h"

#define GPU_DRAWING_KEY                                                                            \
    "[==] in use, [##] this pod's, (  ) a free device, . a free slice, x a stranded one"

/* Of the GPUs that the pod may use, those with most free; and where its profile could start. */
char *draw_nearest_gpus(const struct mig_cluster *cluster, const struct mig_pod *pod);

char *draw_gpus_given(const struct mig_cluster *cluster, uint32_t node,
                      const struct logged_device *devices, size_t count);

#endif
