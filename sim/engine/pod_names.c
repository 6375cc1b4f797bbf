#include "sim/engine/pod_names.h"

struct pod_names {
    const struct compiled *compiled;
    const GArray *pods;
    GHashTable *holders; /* From pod_name_key() to a pod plus one. */
    GString *scratch;
};

struct pod_names *pod_names_create(const struct compiled *compiled, const GArray *pods)
{
    for (uint32_t i = 0; i < compiled->shape_count; i++)
        if (compiled->shapes[i].source->life.name_is_taken)
            return g_memdup2(
                &(struct pod_names){compiled, pods,
                                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                    g_string_new(NULL)},
                sizeof(struct pod_names));
    return NULL;
}

void pod_names_destroy(struct pod_names *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->holders);
    g_string_free(names->scratch, true);
    g_free(names);
}

/* NULL if the pod's name is of no concern. */
static char *key_of(const struct pod_names *names, uint32_t number)
{
    const struct pod *pod = names ? pod_at(names->pods, number) : NULL;
    const struct shape *shape = pod ? names->compiled->shapes[pod->shape].source : NULL;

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

void pod_names_free(struct pod_names *names, uint32_t pod)
{
    g_autofree char *key = key_of(names, pod);

    if (key && g_hash_table_lookup(names->holders, key) == GUINT_TO_POINTER(pod + 1))
        g_hash_table_remove(names->holders, key);
}
