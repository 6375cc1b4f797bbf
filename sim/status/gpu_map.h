/* The GPUs of a cluster, drawn in text. Nodes that look alike share an entry. */
#ifndef SIM_STATUS_GPU_MAP_H
#define SIM_STATUS_GPU_MAP_H

#include "sim/status/status.h"

/* Up to `most_entries` entries, those with most free first, and a key. Empty without GPUs. Free it
 * with g_free(). */
char *gpu_map_draw(const struct status *status, unsigned most_entries);

/* "8 x H100-SXM5-80GB, cordoned", for a node with GPUs. Free it with g_free(). */
char *gpu_map_caption(const struct status *status, uint32_t node);

/* A bit for each slice that is of no use, unless an instance lies on it. */
uint32_t gpu_map_stranded_slices(const struct mig_cluster *cluster, uint32_t node, unsigned gpu);

/* Is only the number of its held devices known? */
bool gpu_map_shows_counts(const struct status *status, uint32_t node);

#endif
