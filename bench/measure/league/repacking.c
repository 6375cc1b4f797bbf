/* There is a variable for each full layout, counting the GPUs that get it. One for each GPU would
 * not finish. */
#include "bench/measure/league/repacking.h"

#include <glib.h>
#include <glpk.h>
#include <math.h>

#include "policies/support/bits.h"

struct layouts {
    const struct mig_geometry *geometry;
    const unsigned *wanted;
    glp_prob *problem;
    GHashTable *seen;                  /* Of the counts, as text. */
    char counts[MIG_MAX_PROFILES + 1]; /* Each from '0'. */
};

static void add_layout(struct layouts *layouts)
{
    int rows[MIG_MAX_PROFILES + 1];
    double amounts[MIG_MAX_PROFILES + 1];
    int length = 0;

    if (!g_hash_table_add(layouts->seen, g_strdup(layouts->counts)))
        return;

    int column = glp_add_cols(layouts->problem, 1);

    for (int profile = 0; layouts->counts[profile]; profile++) { /* GLPK counts from 1. */
        rows[++length] = profile + 1;
        amounts[length] = layouts->counts[profile] - '0';
    }
    glp_set_col_kind(layouts->problem, column, GLP_IV);
    glp_set_col_bnds(layouts->problem, column, GLP_LO, 0, 0);
    glp_set_obj_coef(layouts->problem, column, 1);
    glp_set_mat_col(layouts->problem, column, length, rows, amounts);
}

static void list_layouts(struct layouts *layouts, unsigned state, unsigned first_start)
{
    bool is_full = true;

    for (unsigned profile = 0; profile < mig_profile_count(layouts->geometry); profile++) {
        FOR_EACH_BIT(start, layouts->wanted[profile]
                                ? mig_free_starts(layouts->geometry, state, profile)
                                : 0) {
            is_full = false;
            if (start < first_start)
                continue;
            layouts->counts[profile]++;
            list_layouts(layouts,
                         mig_state_add(layouts->geometry, state,
                                       (struct mig_instance){(uint8_t)profile, (uint8_t)start}),
                         (unsigned)start + 1);
            layouts->counts[profile]--;
        }
    }
    if (is_full)
        add_layout(layouts);
}

int repacking_fewest_gpus(const struct mig_geometry *geometry,
                          const unsigned counts[MIG_MAX_PROFILES])
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct layouts layouts = {geometry, counts, glp_create_prob(), seen, ""};
    glp_iocp settings;

    glp_add_rows(layouts.problem, (int)mig_profile_count(geometry));
    for (int profile = 0; profile < (int)mig_profile_count(geometry); profile++) {
        glp_set_row_bnds(layouts.problem, profile + 1, GLP_LO, counts[profile], 0);
        layouts.counts[profile] = '0';
    }
    list_layouts(&layouts, MIG_EMPTY_STATE, 0);
    glp_init_iocp(&settings);
    settings.presolve = GLP_ON;
    settings.msg_lev = GLP_MSG_OFF;

    bool solved =
        glp_intopt(layouts.problem, &settings) == 0 && glp_mip_status(layouts.problem) == GLP_OPT;
    int gpus = solved ? (int)lround(glp_mip_obj_val(layouts.problem)) : -1;

    glp_delete_prob(layouts.problem);
    glp_free_env();
    return gpus;
}
