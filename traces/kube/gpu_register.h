/* The annotation in which HAMi or Volcano lists a node's GPUs. */
#ifndef TRACES_KUBE_GPU_REGISTER_H
#define TRACES_KUBE_GPU_REGISTER_H

#include "traces/input/value.h"
#include "traces/sharing_schemes.h"

struct registered_gpu {
    int64_t split_count;
    int64_t memory_mib;
    int64_t cores;
    const char *type; /* Interned. */
    bool healthy;
    bool cuts_instances; /* Its mode is "mig". */
};

/* Append a struct registered_gpu for each. */
bool gpu_register_read(const struct sharing_scheme *scheme, struct field text, GArray *gpus,
                       GError **error);

#endif
