/* The names under which pods ask for things, from their short forms to their full ones. */
#ifndef TRACES_REQUESTS_RESOURCE_NAME_H
#define TRACES_REQUESTS_RESOURCE_NAME_H

#include "traces/loader/loader.h"

/* With a class's name, Kubernetes' name for its devices as an extended resource. */
#define CLASS_RESOURCE_PREFIX "deviceclass.resource.kubernetes.io/"

enum resource_kind {
    RESOURCE_CPU,
    RESOURCE_MEMORY,
    RESOURCE_DEVICE,
    RESOURCE_COUNTER,
    RESOURCE_OF_PART, /* A key of sharing_schemes.h. */
    RESOURCE_NOTE,    /* It tells some controller something, and takes nothing of a node. */
};

struct resource_name {
    enum resource_kind kind;
    const char *name; /* Interned with g_intern_string(), so equal names are equal pointers. */
};

/* "gpu" is nvidia.com/gpu, and "1g.10gb" nvidia.com/mig-1g.10gb. A profile that no model has is an
 * error; one that this cluster merely lacks is not. */
bool resource_name_read(const struct loader *loader, const char *text, struct location at,
                        struct resource_name *out, GError **error);

/* For names that a program wrote: whatever is not known to be a GPU is merely counted. */
struct resource_name resource_name_as_given(const struct loader *loader, const char *text);

/* The profile in one of InstaSlice's names for an instance, or NULL for any other name. */
const char *resource_on_demand_profile(const char *text);

/* For a resource that is merely counted. If it stands for NVIDIA's GPUs, which would then seem
 * idle, it is refused unless ignored. Another vendor's get a warning. */
bool resource_check_counted_gpu(struct loader *loader, const char *text, struct location at,
                                GError **error);

#endif
