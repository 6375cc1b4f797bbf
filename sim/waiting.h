/* The pods that wait, by priority and then by age. Pods of one shape stand in one line, since if
 * the first does not fit, none of them does. */
#ifndef SIM_WAITING_H
#define SIM_WAITING_H

#include "migpolicy/scheduler.h"
#include "sim/testbed.h"

#define NO_SHAPE UINT32_MAX

struct waiting *waiting_create(const struct testbed *testbed, size_t pod_count);
void waiting_destroy(struct waiting *waiting); /* Accepts NULL. */

/* Pods are numbered by arrival, and must join in that order. */
void waiting_add(struct waiting *waiting, uint32_t shape, uint32_t pod);
void waiting_remove_first(struct waiting *waiting, uint32_t shape);

size_t waiting_count(const struct waiting *waiting);
bool waiting_has_line(const struct waiting *waiting, uint32_t shape);
uint32_t waiting_first_pod(const struct waiting *waiting, uint32_t shape);

/* The shape of the pod that comes first, or NO_SHAPE. */
uint32_t waiting_first_shape(const struct waiting *waiting);

/* Note that a node has gained room. A waiting pod can newly fit only on such a node. */
void waiting_note_release(struct waiting *waiting, uint32_t node);

/* The shape of the first pod that fits one of the noted nodes. Once there is none it returns
 * NO_SHAPE and forgets them. Between those calls, nodes may only lose room. */
uint32_t waiting_next_fitting(struct waiting *waiting, const struct mig_scheduler *scheduler);

/* Pass over a line that fits but that the policy declined, until waiting_recall(). */
void waiting_set_aside(struct waiting *waiting, uint32_t shape);
bool waiting_is_set_aside(const struct waiting *waiting, uint32_t shape);

/* Bring those lines back, and note every node: a policy may change its mind about any. */
void waiting_recall(struct waiting *waiting);

#endif
