/* What every reader shares while one scenario is loaded, and owner of all that they produce. */
#ifndef TRACES_LOADER_H
#define TRACES_LOADER_H

#include "migpolicy/request.h"
#include "traces/input/document.h"

struct loader {
    struct arena *arena;
    const char *directory;    /* Relative paths start here. */
    GPtrArray *warnings;      /* Of strings. */
    GPtrArray *models;        /* Of struct mig_model: the scenario's own, then the catalogue's. */
    GArray *nodes;            /* Of struct mig_node_spec. */
    GHashTable *node_numbers; /* From a node's name to its index plus one. */
    GArray *groups;           /* Of struct node_group. */
    GArray *joins_ms;         /* Of int64_t, by node; see inventory_joins_ms(). */
    size_t gpu_count;
    size_t pod_count;
    struct shapes *shapes;
    GArray *budgets;           /* Of struct disruption_budget. */
    GHashTable *states;        /* See loader_state(). */
    struct kube_objects *kube; /* What one Kubernetes object may need of another. */
    GPtrArray *intakes;        /* Of struct intake, one for each history read. */
    GPtrArray *paths;          /* Of the files read. */
    const struct value *scenario;
    const struct value *entry; /* Of `cluster` or `workload`, while it is being read. */
    const char *team_label;    /* Or NULL. */
};

struct loader *loader_create(const char *directory);
void loader_destroy(struct loader *loader); /* Accepts NULL. */

/* What one module keeps while a scenario is loaded. The module defines this as a static constant,
 * and nobody else sees its state. */
struct state_type {
    size_t size;
    void (*init)(void *state); /* The state starts zeroed. Either function may be NULL. */
    void (*clear)(void *state);
};

/* The loader's one state of that type, made at the first call. Not for use from several threads. */
void *loader_state(const struct loader *loader, const struct state_type *type);

/* Open the file that a value names. */
struct stream *loader_open(struct loader *loader, const struct value *path, GError **error);

/* Take in the keys of the scenario that bear on every reader: `ignore` and `team_label`. */
bool loader_configure(struct loader *loader, const struct value *scenario, GError **error);

/* Is `name` listed under `ignore`, in the scenario or in the entry that is being read? */
bool loader_ignores(const struct loader *loader, const char *name);

/* For input that cannot be replayed rightly. It is refused, unless `name` is ignored; then it gets
 * one warning. `problem` says what was found, and `effect` what ignoring it does: "its pods are
 * left out". */
bool loader_refuse_unless_ignored(struct loader *loader, struct location at, const char *name,
                                  const char *problem, const char *effect, GError **error);

typedef struct loader Loader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_destroy)

#endif
