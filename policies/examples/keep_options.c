/* A policy plug-in. Keep options open: take the position that rules out the fewest later ones. */
#include <migpolicy/migpolicy.h>

static int64_t positions_lost(const struct mig_geometry *geometry, struct mig_move move)
{
    int64_t lost = 0;

    for (unsigned profile = 0; profile < mig_profile_count(geometry); profile++)
        lost += mig_free_positions(geometry, move.before, profile) -
                mig_free_positions(geometry, move.after, profile);
    return lost;
}

const struct mig_policy mig_plugin = {
    .abi = MIG_POLICY_ABI,
    .name = "keep-options",
    .summary = "Rule out as few future MIG positions as possible",
    .cost = positions_lost,
};
