#include "serve/model/holding.h"

struct holding *holding_create(GRefString *demand, const char *node, char *const *names,
                               const struct mig_decision *chosen)
{
    struct holding *holding = g_atomic_rc_box_new0(struct holding);

    holding->demand = demand ? g_ref_string_acquire(demand) : NULL;
    holding->node = g_strdup(node);
    holding->names = g_strdupv((char **)names);
    if (chosen) {
        holding->device_count = chosen->device_count;
        holding->devices =
            g_memdup2(chosen->devices, chosen->device_count * sizeof *chosen->devices);
    }
    return holding;
}

struct holding *holding_acquire(struct holding *holding)
{
    return g_atomic_rc_box_acquire(holding);
}

static void clear(gpointer data)
{
    struct holding *holding = data;

    if (holding->demand)
        g_ref_string_release(holding->demand);
    g_free(holding->node);
    g_strfreev(holding->names);
    g_free(holding->devices);
}

void holding_release(struct holding *holding)
{
    g_atomic_rc_box_release_full(holding, clear);
}
