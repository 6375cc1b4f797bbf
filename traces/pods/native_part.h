/* The column gpu_part of a native trace: what a pod takes of each of its GPUs, where a count below
 * 1 cannot say it. For example share=0.25|scheme=hami|memory_mib=3000|cores=30. */
#ifndef TRACES_PODS_NATIVE_PART_H
#define TRACES_PODS_NATIVE_PART_H

#include "traces/pods/shape_draft.h"

/* Apply a cell that is not empty to the draft's GPUs. What it needs goes into the arena. */
bool native_part_read(struct field cell, struct arena *arena, struct shape_draft *draft,
                      GError **error);

/* Is it a part that needs the column? Its count is then written as a number of GPUs. */
bool native_part_is_needed(const struct mig_want *want);

void native_part_append(GString *text, const struct mig_want *want);

#endif
