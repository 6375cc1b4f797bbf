#include "traces/workload/growth.h"

#include <math.h>
#include <stdlib.h>

#include "traces/workload/old_copies.h"

uint32_t shape_of_copy(struct loader *loader, uint32_t shape, char mark, unsigned copy)
{
    struct shape own = *shapes_get(loader->shapes, shape);

    if (!shape_group(&own) && !own.admitted && !own.recorded_workload)
        return shape;
    if (own.admitted) {
        own.admitted = false;
        own.node = NULL;
        own.held = NULL;
        own.stall = NULL;
        own.life.is_starting = own.life.is_old = false;
    }

    g_autofree char *gang = own.gang ? g_strdup_printf("%s%c%u", own.gang, mark, copy) : NULL;

    g_autofree char *workload =
        own.workload ? g_strdup_printf("%s%c%u", own.workload, mark, copy) : NULL;

    own.gang = gang;
    own.workload = workload;
    if (own.recorded_workload && own.recorded_workload->is_admitted)
        own.recorded_workload = NULL;
    if (own.life.successor && workload)
        own.life.successor = shape_of_copy(loader, own.life.successor - 1, mark, copy) + 1;
    return shapes_add(loader->shapes, &own);
}

void *decision_of_group(GHashTable *decisions, const struct shape *shape, void *own)
{
    const char *names[] = {shape->gang, shape->workload};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        void *earlier = NULL;

        if (names[i] && g_hash_table_lookup_extended(decisions, names[i], NULL, &earlier))
            own = earlier;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i])
            g_hash_table_insert(decisions, (gpointer)names[i], own);
    return own;
}

struct sort_key {
    uint32_t request;
    int64_t duration_ms;
    uint32_t shape;
    guint pod;
};

static int alike_together(const void *a, const void *b)
{
    const struct sort_key *first = a;
    const struct sort_key *second = b;

    return 8 * THREE_WAY(first->request, second->request) +
           4 * THREE_WAY(first->duration_ms, second->duration_ms) +
           2 * THREE_WAY(first->shape, second->shape) + THREE_WAY(first->pod, second->pod);
}

/* How often each pod appears. The fraction is carried from one pod to the one most like it, so that
 * every request and every duration gets its share. One member of a gang decides for all. */
static unsigned *count_appearances(const struct loader *loader, const GArray *pods, double factor)
{
    g_autoptr(GHashTable) gangs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree struct sort_key *order = g_new(struct sort_key, pods->len + 1);
    unsigned *times = g_new0(unsigned, pods->len + 1);
    double owed = 0;

    for (guint i = 0; i < pods->len; i++) {
        const struct pod *pod = pod_at(pods, i);

        order[i] = (struct sort_key){shapes_get(loader->shapes, pod->shape)->request,
                                     pod->duration_ms, pod->shape, i};
    }
    qsort(order, pods->len, sizeof *order, alike_together);
    for (guint i = 0; i < pods->len; i++) {
        const struct shape *shape = shapes_get(loader->shapes, order[i].shape);
        unsigned *own = &times[order[i].pod];

        /* A node has one such pod whatever the demand, and a second would find its ports taken. */
        if (shape->life.controller == CONTROLLER_DAEMON_SET && shape->node) {
            *own = 1;
            continue;
        }

        const unsigned *decided = shape_group(shape) ? decision_of_group(gangs, shape, own) : own;

        *own = decided != own ? *decided : (unsigned)floor((owed += factor) + 0.5);
        owed -= decided != own ? 0 : *own;
    }
    return times;
}

bool growth_apply(struct loader *loader, double factor, GArray **pods, struct location at,
                  GError **error)
{
    if (factor > 1 && !pods_reserve(loader, (size_t)((factor - 1) * (*pods)->len), at, error))
        return false;

    g_autoptr(GArray) originals = *pods;
    g_autoptr(GString) name = g_string_new(NULL);

    *pods = g_array_new(false, false, sizeof(struct pod));
    pods_sort(originals);

    g_autofree unsigned *times = count_appearances(loader, originals, factor);

    for (guint i = 0; i < originals->len; i++) {
        const struct pod *original = pod_at(originals, i);

        for (unsigned copy = 0; copy < times[i]; copy++) {
            struct pod pod = *original;

            if (copy) {
                pod.name = arena_printf(loader->arena, "%s+%u", pod_name(original, name), copy);
                pod.serial = NO_SERIAL;
                pod.shape = shape_of_copy(loader, pod.shape, '+', copy);
            }
            g_array_append_val(*pods, pod);
        }
    }
    old_copies_lay_out(loader, originals, times, *pods);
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
