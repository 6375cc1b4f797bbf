#include "sim/engine/pod_names.h"

struct pod_names {
    const struct engine *engine;
    GHashTable *holders; /* From pod_name_key() to a pod plus one. */
    GString *scratch;
};

struct pod_names *pod_names_create(const struct engine *engine)
{
    for (uint32_t i = 0; i < engine->compiled->shape_count; i++)
        if (engine->shapes[i].traits->life.name_is_taken)
            return ARENA_MAKE(engine->arena, struct pod_names, engine,
                              arena_table(engine->arena, g_free), arena_string(engine->arena));
    return NULL;
}

/* NULL if the pod's name is of no concern. */
static char *key_of(const struct pod_names *names, uint32_t number)
{
    const struct pod *pod = names ? pod_at(names->engine->pods, number) : NULL;
    const struct shape *shape = pod ? names->engine->shapes[pod->shape].source : NULL;

    return shape && shape->life.owns_name ? pod_name_key(shape, pod_name(pod, names->scratch))
                                          : NULL;
}

bool pod_names_claim(struct pod_names *names, uint32_t pod)
{
    g_autofree char *key = key_of(names, pod);

    if (key && g_hash_table_contains(names->holders, key))
        return false;
    if (key)
        g_hash_table_insert(names->holders, g_steal_pointer(&key), GUINT_TO_POINTER(pod + 1));
    return true;
}

void pod_names_release(struct pod_names *names, uint32_t pod)
{
    g_autofree char *key = key_of(names, pod);

    if (key && g_hash_table_lookup(names->holders, key) == GUINT_TO_POINTER(pod + 1))
        g_hash_table_remove(names->holders, key);
}
