/* The shapes whose place depends on where other pods are. */
#ifndef SIM_COMPILED_PEERS_H
#define SIM_COMPILED_PEERS_H

#include "sim/compiled/compiled.h"

/* Give each shape that has peers a request with them, in place of its base. */
enum mig_status peers_compile(struct compiled *compiled);

/* Could a pod of `other` change whether the shape fits, or its gang? With `only_helps`, the pod is
 * being placed, and the question is whether that could make it fit. */
bool peers_affect(const struct compiled *compiled, const struct compiled_shape *shape,
                  const struct mig_request *other, bool only_helps);

/* The requests with peers of the shapes that can run, each once. Unref it. */
GPtrArray *peers_that_can_run(const struct compiled *compiled);

/* Would the shape, with its gang, fit the empty cluster once one of `others` were there? */
bool peers_could_admit(struct compiled *compiled, const struct compiled_shape *shape,
                       const GPtrArray *others);

/* mig_peer_counts_read() for the shape's pod, or for all members of its gang. */
void peers_list_counts_read(const struct compiled *compiled, const struct compiled_shape *shape,
                            mig_peer_count_f *visit, void *data);

#endif
