/* A scenario's cluster, empty, with the shapes of a workload compiled for it. */
#ifndef SIM_TESTBED_H
#define SIM_TESTBED_H

#include "migpolicy/cluster.h"
#include "traces/pods/pod.h"
#include "traces/pods/shapes.h"

#define SIM_ERROR (sim_error_quark())
GQuark sim_error_quark(void);

struct compiled_shape {
    struct mig_pod pod; /* Its request is NULL if no pod has the shape. */
    const struct shape *source;
    uint32_t pod_count;
    bool can_run; /* It is not rejected, and some empty node would take it. */
};

struct testbed {
    struct mig_cluster *cluster;
    struct compiled_shape *shapes; /* Numbered like the loader's. */
    uint32_t shape_count;
    uint32_t request_count;
    struct arena *arena;
};

struct testbed *testbed_create(const struct loader *loader, const GArray *pods, GError **error);
void testbed_destroy(struct testbed *testbed); /* Accepts NULL. */

typedef struct testbed Testbed;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Testbed, testbed_destroy)

#endif
