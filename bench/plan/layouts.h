/* The fixed layouts of a node that are worth trying for some pods, and a quick guess of their
 * merit. */
#ifndef BENCH_PLAN_LAYOUTS_H
#define BENCH_PLAN_LAYOUTS_H

#include "traces/loader/loader.h"
#include "traces/model/node.h"

/* Devices of each profile on one GPU; with MIG off, one of MIG_WHOLE_GPU. */
struct gpu_layout {
    uint8_t devices[MIG_WHOLE_GPU + 1];
};

/* A node's layout is a GBytes of guint: how many of its GPUs have each of the `choices`. */
struct layouts {
    const struct mig_node_spec *node;
    guint node_count;
    GArray *choices; /* Of struct gpu_layout. None has room for another device that pods want. */
    const double *shortfalls[MIG_WHOLE_GPU + 1]; /* By devices on a node; NULL if unwanted. */
};

/* For the pods that arrive before `before_ms`. Errors are said to be at `at`. The loader owns the
 * result. */
struct layouts *layouts_create(struct loader *loader, const struct node_group *group,
                               const GArray *pods, int64_t before_ms, struct location at,
                               GError **error);

/* Roughly the device time that pods would lack if each started on arrival. Lower is better. */
double layout_guess(const struct layouts *layouts, GBytes *layout);

GBytes *layout_best_guess(const struct layouts *layouts);

/* The layouts that differ in one or two GPUs, the best guess first. */
GPtrArray *layout_neighbours(const struct layouts *layouts, GBytes *layout);

/* As the value of `mig` in a scenario, and as a file for mig-parted. Free them with g_free(). */
char *layout_yaml(const struct layouts *layouts, GBytes *layout);
char *layout_mig_parted(const struct layouts *layouts, GBytes *layout);

#endif
