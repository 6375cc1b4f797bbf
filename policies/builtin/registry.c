#include <string.h>

#include "policies/builtin/builtin.h"

static const struct mig_policy *const builtins[] = {
    &policy_random,
    &policy_first_fit,
    &policy_best_fit,
    &policy_replica_aware,
    &policy_kube_default,
    &policy_kube_scheduler,
    &policy_nvidia_distributed,
    &policy_nvidia_packed,
    &policy_fgd,
    &policy_fgd_best_fit,
    &policy_fgd_dot_product,
    &policy_fgd_gpu_packing,
    &policy_fgd_gpu_clustering,
    &policy_fgd_random,
    &policy_hami,
    &policy_instaslice,
    &policy_mfi,
    &policy_least_loss,
};

size_t mig_builtin_count(void)
{
    return sizeof builtins / sizeof(const struct mig_policy *);
}

const struct mig_policy *mig_builtin_policy(size_t index)
{
    return index < mig_builtin_count() ? builtins[index] : NULL;
}

const struct mig_policy *mig_builtin_find(const char *name)
{
    for (size_t i = 0; i < mig_builtin_count(); i++)
        if (strcmp(builtins[i]->name, name) == 0)
            return builtins[i];
    return NULL;
}
