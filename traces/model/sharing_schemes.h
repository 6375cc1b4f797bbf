/* The schedulers that hand out parts of GPUs, and the names that each gives to things. */
#ifndef TRACES_MODEL_SHARING_SCHEMES_H
#define TRACES_MODEL_SHARING_SCHEMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On a node whose pods count GPU memory in MiB although its scheme's unit is larger. */
#define LABEL_MEMORY_IN_MIB "migsim/gpu-memory-in-mib"

/* What a pod can ask for. All but the count are amounts of each GPU. */
enum part_key {
    KEY_COUNT,
    KEY_MEMORY,
    KEY_PERCENT,
    KEY_CORES,
    KEY_FRACTION,
    KEY_THOUSANDTHS,
    PART_KEYS
};

enum scheme_number {
    SCHEME_HAMI,
    SCHEME_VOLCANO,
    SCHEME_ALIYUN,
    SCHEME_KAI,
    SCHEME_OPENB,
    SCHEMES
};

struct sharing_scheme {
    const char *name; /* Its nodes' MIG_LABEL_SCHEME; NULL if it uses ordinary nodes. */
    const char *keys[PART_KEYS];
    bool in_annotations;
    bool per_container; /* Else a pod's containers share one part. */
    uint32_t memory_unit_mib;
    uint32_t memory_step_mib;
    const char *pod_gpus; /* The annotation that lists the GPUs which a pod got. */
    /* A node lists its GPUs in this annotation, each with these fields at least. */
    const char *node_register;
    const char *former_register; /* Its name in early versions. */
    const char *register_fields;
    /* Or else it has allocatable resources for the number of its GPUs and for their memory. */
    const char *node_count;
    const char *node_memory;
    const char *model_label;
};

extern const struct sharing_scheme sharing_schemes[SCHEMES];

/* The scheme that a name is a key of, or NULL. nvidia.com/gpu alone belongs to none. */
const struct sharing_scheme *sharing_scheme_of(const char *name, enum part_key *key);

#endif
