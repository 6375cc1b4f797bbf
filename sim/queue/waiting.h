/* The pods that wait, by priority and then by age. Pods of one shape stand in one line, since if
 * the first does not fit, none of them does. */
#ifndef SIM_QUEUE_WAITING_H
#define SIM_QUEUE_WAITING_H

#include "sim/engine/state.h"
#include "sim/queue/size_tree.h"

struct waiting *waiting_create(const struct engine *engine); /* In the engine's arena. */

/* A line is known by the number of its shape. A gang stands in line as one of its members. */
void waiting_add(struct waiting *waiting, uint32_t line, uint32_t pod);
void waiting_remove(struct waiting *waiting, uint32_t line, uint32_t pod);

/* A waiting pod's place in the whole queue; the lower comes first. */
uint64_t waiting_order(const struct waiting *waiting, uint32_t pod);
uint64_t waiting_line_order(const struct waiting *waiting, uint32_t line); /* Of its first pod. */

static inline uint64_t waiting_order_by_priority(int32_t priority, uint32_t ticket)
{
    return (uint64_t)((int64_t)INT32_MAX - priority) << 32 | ticket;
}

/* In place of waiting_add(), for a queue with an order of its own, which is below UINT64_MAX. It is
 * quick at either end of the line. */
void waiting_insert(struct waiting *waiting, uint32_t line, uint32_t pod, uint64_t order);

/* The lines that have a pod, and the noted nodes, in no order. */
size_t waiting_lines(const struct waiting *waiting, const uint32_t **lines);
size_t waiting_noted_nodes(const struct waiting *waiting, const uint32_t **nodes);

bool waiting_has_line(const struct waiting *waiting, uint32_t line);
uint32_t waiting_first_pod(const struct waiting *waiting, uint32_t line);

/* The line of the pod that comes first, or NO_SHAPE. */
uint32_t waiting_first_line(const struct waiting *waiting);

/* Note that a node has gained room. A waiting pod can newly fit only on such a node, unless its
 * peers have changed. */
void waiting_note_release(struct waiting *waiting, uint32_t node);

/* The line of the first pod that fits one of the noted nodes, or NO_SHAPE. For a gang it is enough
 * that one member does, and that no count of the nodes' offers rules it out. */
uint32_t waiting_next_fitting(struct waiting *waiting);

/* The first line ahead of `order` that evictions on a noted node would help, or NO_SHAPE. */
uint32_t waiting_first_preemptor(const struct waiting *waiting, uint64_t order);

/* Pass over a gang's line until another node is noted. */
void waiting_pass_over(struct waiting *waiting, uint32_t line);
void waiting_forget_nodes(struct waiting *waiting);

/* Could the line's pod, or one member of its gang, use the node now? */
bool waiting_line_may_use(const struct waiting *waiting, uint32_t line, uint32_t node);

/* Pass over a line that fits but that the policy declined, until waiting_recall(). */
void waiting_set_aside(struct waiting *waiting, uint32_t line);
bool waiting_is_set_aside(const struct waiting *waiting, uint32_t line);

/* Bring those lines back, and append them to an array of uint32_t. */
void waiting_recall(struct waiting *waiting, GArray *lines);

/* Pass over a line until this is called again with false. */
void waiting_park(struct waiting *waiting, uint32_t line, bool is_parked);

#endif
