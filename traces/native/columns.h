/* The columns of a native trace that each hold one member of a shape. The reader and the writer
 * work from one table, so that what is written reads back. */
#ifndef TRACES_NATIVE_COLUMNS_H
#define TRACES_NATIVE_COLUMNS_H

#include "traces/input/table.h"
#include "traces/model/shape.h"

/* The name, the kind of cell, and the member. */
#define FOR_EACH_MEMBER_COLUMN(DO)                                                                 \
    DO("namespace", TEXT, space)                                                                   \
    DO("team", TEXT, team)                                                                         \
    DO("queue", TEXT, queue)                                                                       \
    DO("kueue_workload", TEXT, workload)                                                           \
    DO("kueue_priority_class", TEXT, workload_class)                                               \
    DO("gang_minimum", COUNT, gang_minimum)                                                        \
    DO("own_node", FLAG, needs_own_node)                                                           \
    DO("scheduling_gate", TEXT, gate)                                                              \
    DO("scheduler_name", TEXT, scheduler)                                                          \
    DO("preempts", OPPOSITE_FLAG, life.never_preempts)                                             \
    DO("job_deadline", DEADLINE, life.lifetime_ms)                                                 \
    DO("demand", DEMAND, speed.demand)                                                             \
    DO("busy", BUSY, speed)                                                                        \
    DO("measured_on", TEXT, speed.measured_on)                                                     \
    DO("gpu_memory", GPU_MEMORY, speed.gpu_memory_bytes)

/* They are the table's columns from `first` on. The texts last until the next row. */
bool member_columns_read(struct table *table, unsigned first, struct shape *shape, GError **error);

/* The mask of those in which the shape differs from the default. */
uint32_t member_columns_needed(const struct shape *shape);

/* Append the names, or a shape's cells, of a mask of them, each after a comma. */
void member_columns_append_names(GString *row, uint32_t columns);
void member_columns_append_cells(GString *row, uint32_t columns, const struct shape *shape);

#endif
