/* Minimum Fragmentation Increment (arXiv 2511.18906): the cut that raises its GPU's score least. */
#include <string.h>

#include "policies/builtin/builtin.h"
#include "policies/support/bits.h"

int64_t mfi_score(const struct mig_model *model, uint32_t used)
{
    int64_t score = 0;

    for (const struct mig_profile *profile = model->profiles;
         profile < model->profiles + model->profile_count; profile++) {
        /* The paper's GPUs have no profiles with a suffix, such as +me. */
        if (profile->memory_slices > model->memory_slices - count_bits(used) ||
            strpbrk(profile->name, "+-"))
            continue;
        FOR_EACH_BIT(start, profile->starts & ~used)
            score += used & (BIT(profile->memory_slices) - 1) << start ? profile->memory_slices : 0;
    }
    return score;
}

static int64_t increment(const struct mig_geometry *geometry, struct mig_move move)
{
    const struct mig_model *model = mig_geometry_model(geometry);

    return mfi_score(model, mig_used_slices(geometry, move.after)) -
           mfi_score(model, mig_used_slices(geometry, move.before));
}

const struct mig_policy policy_mfi = {
    .abi = MIG_POLICY_ABI,
    .name = "mfi",
    .summary = "MFI: the cut, anywhere, that raises its GPU's fragmentation score least",
    .cost = increment,
};
