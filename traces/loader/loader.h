/* What every reader shares while one scenario is loaded, and the owner of all that they produce. */
#ifndef TRACES_LOADER_LOADER_H
#define TRACES_LOADER_LOADER_H

#include "traces/input/document.h"
#include "traces/input/table.h"
#include "traces/model/budget.h"
#include "traces/model/pod.h"
#include "traces/model/quota.h"

struct loader {
    struct arena *arena; /* It owns everything here, and the loader itself. */

    /* What is being read. */
    const char *directory; /* Relative paths start here. */
    const struct value *scenario;
    const struct value *entry;         /* Of `cluster` or `workload`, while it is being read. */
    const char *team_label;            /* Or NULL. */
    GHashTable *states;                /* See DEFINE_LOADER_OBJECT. */
    struct kept_files *kept_files;     /* See workload/kept_files.h. May be NULL. */
    struct kept_objects *kept_objects; /* Likewise; see input/kept_objects.h. */
    bool keeps_objects;                /* Else they are another loader's. */

    /* For `migsim status`, whose user has written no scenario. The entries with "as: state" then
     * give every pod that exists and no other, and the rest give pods that might be added. */
    bool is_snapshot;
    bool has_all_claims;          /* A claim that is in no file does not exist. */
    const char *const *tolerated; /* Names under which input gets a warning for a refusal. */
    GHashTable *copies;           /* From a file's name to the path to read in its place. */

    /* The cluster; see inventory.h and gpu_models.h. */
    GPtrArray *models; /* Of struct mig_model: the scenario's own, then the catalogue's. */
    GArray *nodes;     /* Of struct mig_node_spec. */
    GArray *groups;    /* Of struct node_group. */
    GArray *joins_ms;  /* Of int64_t, by node; see inventory_joins_ms(). */
    GArray *speeds;    /* Of double, by node; see inventory_speed(). */
    size_t gpu_count;
    GHashTable *protected_nodes; /* See movability.h. NULL if there are none. */

    /* What all pods share. The pods themselves are in the workload. */
    struct shapes *shapes;
    GArray *budgets;       /* Of struct disruption_budget. */
    struct quotas *quotas; /* NULL if there are none. */
    bool lacks_quotas;     /* Jobs of a history waited for Kueue, which the replay is without. */
    size_t pod_count;
    /* If not 0, `demand` and `busy` are going to be multiplied by these, so `right_size` must allow
     * for it. */
    double demand_factor;
    double busy_factor;

    /* What to tell the user. */
    GPtrArray *warnings; /* Of strings. */
    GPtrArray *intakes;  /* Of struct intake, one for each history read. */
    GPtrArray *paths;    /* Of the files read. */
};

/* For a module that has to remember something from one file to the next. This defines
 * NAME_of(loader), which returns the module's own object. The first call gets it from `creation`,
 * which may use the loader's `arena`. Loading is done by one thread. */
#define DEFINE_LOADER_OBJECT(type, name, creation)                                                 \
    static type *name##_of(const struct loader *loader)                                            \
    {                                                                                              \
        static char key;                                                                           \
        struct arena *arena = loader->arena;                                                       \
        void *state = g_hash_table_lookup(loader->states, &key);                                   \
                                                                                                   \
        if (!state) {                                                                              \
            state = (creation);                                                                    \
            g_hash_table_insert(loader->states, &key, state);                                      \
        }                                                                                          \
        return state;                                                                              \
    }
/* The same for a struct NAME with these initialisers. */
#define DEFINE_LOADER_STATE(name, ...)                                                             \
    DEFINE_LOADER_OBJECT(struct name, name, ARENA_MAKE(arena, struct name, __VA_ARGS__))

struct loader *loader_create(const char *directory);
void loader_destroy(struct loader *loader); /* Accepts NULL. */

/* Open the file that a value names. */
struct stream *loader_open(struct loader *loader, const struct value *path, GError **error);

/* Keep the objects of the files that are read from now on, for other loaders to share. */
void loader_keep_objects(struct loader *loader);

/* As objects_read(), but kept objects are not parsed again. */
bool loader_read_objects(const struct loader *loader, struct stream *stream,
                         const struct object_sink *sink, GError **error);

/* Take in the keys of the scenario that bear on every reader: `ignore` and `team_label`. */
bool loader_configure(struct loader *loader, const struct value *scenario, GError **error);

/* The key `ignore` of a scenario or an entry may hold only names. */
bool loader_check_ignore(const struct value *map, GError **error);

/* Is `name` listed under `ignore`, in the scenario or in the entry that is being read? */
bool loader_ignores(const struct loader *loader, const char *name);

/* For input that cannot be replayed rightly. It is refused, unless `name` is ignored; then it gets
 * one warning. `problem` says what was found, and `effect` what ignoring it does: "its pods are
 * left out". */
bool loader_refuse_unless_ignored(struct loader *loader, struct location at, const char *name,
                                  const char *problem, const char *effect, GError **error);

/* Where to add a missing file: "under KEY" of the scenario, if there is one. */
struct phrase loader_place(const struct loader *loader, const char *key);

/* Count pods toward the limit, before making them. */
bool pods_reserve(struct loader *loader, size_t count, struct location at, GError **error);

/* Add one pod of a trace. An empty name becomes "pod-N", N counting from 0. */
bool pods_add(struct loader *loader, GArray *pods, struct pod pod, struct location at,
              GError **error);

/* True at the first call for a topic. It keeps a warning from being given for each of many pods. */
bool loader_first_mention(const struct loader *loader, const char *topic);

typedef struct loader Loader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loader, loader_destroy)

/* As table_open(), but `ignore` can settle the signs that the table is being misread. */
struct table *loader_open_table(struct loader *loader, struct stream *stream,
                                const struct table_layout *const *layouts, size_t layout_count,
                                size_t *which, GError **error);

/* What was worked out for one node, and kept for all that are like it; NULL if nothing was. */
const void *memo_find(const struct loader *loader, const char *key);

/* Keep a copy of `size` bytes under the key, and return it. */
const void *memo_keep(struct loader *loader, const char *key, const void *data, size_t size);

#endif
