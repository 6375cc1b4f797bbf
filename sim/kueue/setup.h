/* Turning the quotas into queues and families, and a spec into its line. */
#ifndef SIM_KUEUE_SETUP_H
#define SIM_KUEUE_SETUP_H

#include "sim/kueue/state.h"

void set_up_queues(struct kueue *kueue);
struct shape_line *line_of_spec(struct kueue *kueue, const struct workload_spec *spec);

/* The place of a resource in a group, or the count of its resources if it is not there. */
uint32_t place_in_group(const struct resource_group *group, uint32_t resource);

#endif
