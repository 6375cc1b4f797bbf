/* GPU models as data: the built-in catalogue, and the form in which a caller adds its own. */
#ifndef MIGPOLICY_MODEL_H
#define MIGPOLICY_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MIG_UNKNOWN (-1) /* No source gives the figure. */
#define MIG_MAX_SLICES 16
#define MIG_MAX_PROFILES 30
#define MIG_WHOLE_GPU 31U /* Stands for the undivided GPU wherever a profile index is expected. */

enum mig_engine {
    MIG_ENGINE_COPY,
    MIG_ENGINE_DECODER,
    MIG_ENGINE_ENCODER,
    MIG_ENGINE_JPEG,
    MIG_ENGINE_OFA,
    MIG_ENGINE_KINDS
};

struct mig_profile {
    const char *name;
    int id;
    unsigned compute_slices;
    unsigned memory_slices;
    uint32_t starts; /* Bit n: an instance may begin at memory slice n. */
    unsigned max_instances;
    int memory_mib;
    int multiprocessors;
    int engines[MIG_ENGINE_KINDS];
    bool media_extension; /* A GPU holds at most one such instance, of whichever profile. */
};

struct mig_product {
    const char *driver_name; /* As nvidia-smi prints it. */
    const char *label;       /* The node label nvidia.com/gpu.product. */
    uint32_t pci_ids[2];     /* Device then vendor, as mig-parted writes them; 0 if unused. */
};

struct mig_model {
    const char *name;
    const char *short_name;         /* May be NULL, like the next two. */
    const char *architecture;       /* "ampere" cannot leave MIG mode without a reset. */
    const char *compute_capability; /* Such as "9.0". */
    int memory_mib;
    int multiprocessors;
    unsigned compute_slices;
    unsigned memory_slices;
    const struct mig_profile *profiles;
    size_t profile_count; /* 0 for a GPU without MIG, whose slice counts are ignored. */
    const struct mig_product *products;
    size_t product_count;
};

size_t mig_catalogue_size(void);
const struct mig_model *mig_catalogue_model(size_t index);
const struct mig_model *mig_catalogue_find(const char *name); /* NULL if none is called so. */

/* Names compare without letter case or a leading "NVIDIA" or "Tesla"; a space equals "-". */
bool mig_model_is_called(const struct mig_model *model, const char *name);

/* The product that `name` spells, else the model's first, else NULL. */
const struct mig_product *mig_model_product(const struct mig_model *model, const char *name);

/* The index of a profile, or -1. Letter case is ignored, and ".me" equals "+me". */
int mig_model_find_profile(const struct mig_model *model, const char *name);

/* The first profile that covers every memory slice, or -1. */
int mig_model_largest_profile(const struct mig_model *model);

bool mig_model_needs_reset(const struct mig_model *model);

/* Write the device plugin's name for a profile: "1g.10gb+me" is "nvidia.com/mig-1g.10gb.me". */
#define MIG_GPU_RESOURCE "nvidia.com/gpu"
#define MIG_PROFILE_RESOURCE_PREFIX "nvidia.com/mig-"
#define MIG_SHARED_SUFFIX ".shared"
#define MIG_MAX_PROFILE_NAME 32
#define MIG_RESOURCE_NAME_SIZE 64
void mig_profile_resource(const struct mig_profile *profile, char name[MIG_RESOURCE_NAME_SIZE]);

#endif
