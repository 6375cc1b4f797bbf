/* What the types of Slurm's GPUs mean on the scenario's cluster. Types are a site's own words, such
 * as "a100", "nvidia_h100_80gb_hbm3" or "a100_3g.39gb". */
#ifndef TRACES_SLURM_GPU_TYPES_H
#define TRACES_SLURM_GPU_TYPES_H

#include "traces/requests/gpu_parts.h"

struct slurm_gpu_type {
    const char *profile; /* NULL for a whole GPU. */
    const char *models[MAX_MODELS];
    size_t model_count;      /* 0 if any will do. */
    const char *measured_on; /* As for recorded_model_set(), or NULL. */
};

/* For the entry that is being read, whose `gpu_types` it follows. */
struct slurm_gpu_types *slurm_gpu_types_create(struct loader *loader, struct arena *arena);

/* `type` is in lower case. The result lasts as long as `types`. */
const struct slurm_gpu_type *slurm_gpu_types_find(struct slurm_gpu_types *types, const char *type,
                                                  struct location at, GError **error);

/* The child of a map from types to values, whatever its letter case; or NULL. */
const struct value *slurm_value_for_type(const struct value *map, const char *type);

#endif
