#include "sim/engine/names.h"

#include "sim/engine/lives.h"
#include "traces/pods/lifecycle.h"

#define BY_EVENT "deleted by an event"

struct names {
    const struct outcomes *outcomes;
    GHashTable *holders; /* From pod_name_key() to a pod plus one. NULL if no name is repeated. */
    GHashTable *doomed;  /* From a name that an event deletes to an array of its pods. */
    GString *scratch;
};

static const char *name_of(const struct names *names, uint32_t pod)
{
    return pod_name(pod_at(names->outcomes->pods, pod), names->scratch);
}

static bool find_doomed(struct names *names, GError **error)
{
    const GArray *events = names->outcomes->scenario->events;

    for (guint i = 0; i < events->len; i++)
        FOR_EACH_ITEM(name, g_array_index(events, struct event, i).pods)
            g_hash_table_insert(names->doomed, (gpointer)name->text,
                                g_array_new(false, false, sizeof(uint32_t)));
    for (uint32_t pod = 0; g_hash_table_size(names->doomed) && pod < names->outcomes->pods->len;
         pod++) {
        const struct pod *own = pod_at(names->outcomes->pods, pod);
        g_autofree char *full =
            g_strconcat(shape_namespace(names->outcomes->compiled->shapes[own->shape].source), "/",
                        name_of(names, pod), NULL);

        for (const char *const *name = KEYS(full, name_of(names, pod)); *name; name++) {
            GArray *pods = g_hash_table_lookup(names->doomed, *name);

            if (pods)
                g_array_append_val(pods, pod);
        }
    }
    for (guint i = 0; !names->outcomes->is_part && i < events->len; i++)
        FOR_EACH_ITEM(name, g_array_index(events, struct event, i).pods)
            if (!((GArray *)g_hash_table_lookup(names->doomed, name->text))->len)
                return INPUT_FAIL(error, name->at,
                                  "the event names the pod \"%s\", which is not in the workload.%s",
                                  SHOWN(name->text),
                                  pods_nearest_name(names->outcomes->pods, name->text).text);
    return true;
}

struct names *names_create(const struct outcomes *outcomes, GError **error)
{
    struct names *names = g_new(struct names, 1);

    *names = (struct names){.outcomes = outcomes,
                            .doomed = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
                                                            (GDestroyNotify)g_array_unref),
                            .scratch = g_string_new(NULL)};
    for (uint32_t i = 0; !names->holders && i < outcomes->compiled->shape_count; i++)
        if (outcomes->compiled->shapes[i].source->life.name_is_taken)
            names->holders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!find_doomed(names, error))
        g_clear_pointer(&names, names_destroy);
    return names;
}

void names_destroy(struct names *names)
{
    if (!names)
        return;
    g_clear_pointer(&names->holders, g_hash_table_unref);
    g_hash_table_unref(names->doomed);
    g_string_free(names->scratch, true);
    g_free(names);
}

/* NULL if the pod's name is of no concern. */
static char *key_of(const struct names *names, uint32_t pod)
{
    const struct shape *shape =
        names->outcomes->compiled->shapes[pod_at(names->outcomes->pods, pod)->shape].source;

    return names->holders && shape->life.owns_name ? pod_name_key(shape, name_of(names, pod))
                                                   : NULL;
}

bool names_claim(struct names *names, uint32_t pod)
{
    g_autofree char *key = key_of(names, pod);

    if (key && g_hash_table_contains(names->holders, key))
        return false;
    if (key)
        g_hash_table_insert(names->holders, g_steal_pointer(&key), GUINT_TO_POINTER(pod + 1));
    return true;
}

void names_free(struct names *names, uint32_t pod)
{
    g_autofree char *key = key_of(names, pod);

    if (key && g_hash_table_lookup(names->holders, key) == GUINT_TO_POINTER(pod + 1))
        g_hash_table_remove(names->holders, key);
}

void names_delete(struct engine *engine, const char *name)
{
    const GArray *pods = g_hash_table_lookup(engine->names->doomed, name);

    for (guint i = 0; i < pods->len && g_array_index(pods, uint32_t, i) < engine->arrived; i++) {
        uint32_t pod = g_array_index(pods, uint32_t, i);
        struct life *life = engine->lives[pod];

        if (!life) {
            names_free(engine->names, pod);
        } else if (life->phase >= PHASE_BLOCKED) {
            life_disrupt(engine, life, POD_DELETED, BY_EVENT, 0);
        } else if (lifecycle_controller(&engine->shapes[life->shape].source->life) ==
                   CONTROLLER_NONE) {
            engine->result->disruption.deleted++;
            life_end(engine, life, POD_DELETED, BY_EVENT);
        }
    }
}
