/* The two calls for a pod whose devices the policy chooses. At the first we write its allocation
 * and refuse it, since in that attempt the scheduler would allocate devices of its own. The write
 * wakes it, and at the second we let it through. */
#ifndef SERVE_EXTENDER_DEVICES_H
#define SERVE_EXTENDER_DEVICES_H

#include "serve/extender/hearing.h"

/* Why we may not write the pod's allocation on this node, or NULL. Sets `*is_brief` if that is
 * worth waiting for. */
const char *devices_obstacle(struct hearing *hearing, const char *node, bool *is_brief);

/* It lets go of the lock meanwhile. `choice` is for the log. False if the devices are not to be
 * found, and then nothing has been done. */
bool devices_write(struct hearing *hearing, const struct mig_decision *decision,
                   const char *choice);

/* The node of the allocations that we wrote for all the pod's claims, or NULL. */
const char *devices_written_node(const struct hearing *hearing);

bool devices_confirm(struct hearing *hearing, const char *node);

#endif
