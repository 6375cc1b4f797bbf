/* ResourceSlices: the devices that DRA drivers publish. Those of NVIDIA's driver become GPUs. */
#ifndef TRACES_KUBE_DRA_SLICES_H
#define TRACES_KUBE_DRA_SLICES_H

#include "traces/loader/loader.h"

#define DOMAIN_DRIVER "compute-domain.nvidia.com"
#define CHANNEL_CLASS "compute-domain-default-channel.nvidia.com"
#define GET_SLICES "kubectl get resourceslices,deviceclasses -o yaml"

/* What the name of a device of NVIDIA's driver tells. */
struct gpu_name {
    unsigned minor;
    int profile_id; /* -1 for the whole GPU. */
    uint8_t start;
};

struct listed_device {
    const char *name; /* NULL for a GPU or an instance, which has `gpu` instead. */
    struct gpu_name gpu;
    bool partitionable;
    const struct value *description; /* One for all devices that no claim can tell apart. */
};

struct resource_slice {
    struct location at;
    const char *driver;
    const char *node; /* NULL if its devices are not those of one node. */
    struct resource_pool *pool;
    int64_t generation;
    size_t gpu_device_count;
    size_t count;
    struct listed_device *devices;
};

/* The newest generation of a pool. Slices of older ones do not count. */
struct resource_pool {
    const char *name;
    int64_t generation;
    int64_t slices_stated;
    int64_t slices_read;
};

bool gpu_name_read(const char *text, struct gpu_name *name);

/* As value_append_key(), but without the attributes that tell alike devices apart, such as the
 * UUID. `value` may be NULL. */
void device_append_key(GString *text, const struct value *value);

bool slices_keep(struct loader *loader, const struct value *object, GError **error);
const GPtrArray *slices_kept(const struct loader *loader); /* Of struct resource_slice. */

void slices_warn_of_other_drivers(struct loader *loader);

#endif
