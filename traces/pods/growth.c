#include "traces/pods/growth.h"

#include <math.h>

#include "traces/pods/pod.h"
#include "traces/pods/shapes.h"

uint32_t shape_of_copy(struct loader *loader, uint32_t shape, char mark, unsigned copy)
{
    struct shape own = *shapes_get(loader->shapes, shape);

    if (!own.gang && !own.admitted)
        return shape;
    if (own.admitted) {
        own.admitted = false;
        own.node = NULL;
        own.held = NULL;
    }

    g_autofree char *gang = own.gang ? g_strdup_printf("%s%c%u", own.gang, mark, copy) : NULL;

    own.gang = gang;
    return shapes_add(loader->shapes, &own);
}

/* `owed` carries the fraction from one pod of a request to the next. A gang's first member decides
 * for all. */
static unsigned times_to_appear(const struct shape *shape, double factor, double *owed,
                                GHashTable *gangs)
{
    gpointer decided = NULL;

    if (shape->gang && g_hash_table_lookup_extended(gangs, shape->gang, NULL, &decided))
        return GPOINTER_TO_UINT(decided);

    double times = floor((owed[shape->request] += factor) + 0.5);

    owed[shape->request] -= times;
    if (shape->gang)
        g_hash_table_insert(gangs, (gpointer)shape->gang, GUINT_TO_POINTER((unsigned)times));
    return (unsigned)times;
}

bool growth_apply(struct loader *loader, double factor, GArray **pods, struct location at,
                  GError **error)
{
    if (factor > 1 && !pods_reserve(loader, (size_t)((factor - 1) * (*pods)->len), at, error))
        return false;

    g_autoptr(GArray) originals = *pods;
    g_autoptr(GHashTable) gangs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autofree double *owed = g_new0(double, shapes_request_count(loader->shapes) + 1);

    *pods = g_array_new(false, false, sizeof(struct pod));
    pods_sort(originals);
    for (guint i = 0; i < originals->len; i++) {
        const struct pod *original = pod_at(originals, i);
        unsigned times =
            times_to_appear(shapes_get(loader->shapes, original->shape), factor, owed, gangs);

        for (unsigned copy = 0; copy < times; copy++) {
            struct pod pod = *original;

            if (copy) {
                pod.name = arena_printf(loader->arena, "%s+%u", pod_name(original, name), copy);
                pod.serial = NO_SERIAL;
                pod.shape = shape_of_copy(loader, pod.shape, '+', copy);
            }
            g_array_append_val(*pods, pod);
        }
    }
    return true;
}

bool growth_apply_to_generator(struct loader *loader, double factor, struct generator *generator,
                               GError **error)
{
    size_t count = (size_t)llround(factor * generator->count);

    if (count > generator->count &&
        !pods_reserve(loader, count - generator->count, generator->at, error))
        return false;
    generator->count = (uint32_t)count;
    generator->arrivals.rate *= factor;
    return true;
}
