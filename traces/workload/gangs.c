#include "traces/workload/gangs.h"

struct holder {
    const char *space;
    unsigned trace;
};

GHashTable *gang_names_create(const struct loader *loader)
{
    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++)
        if (shapes_get(loader->shapes, i)->gang)
            return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return NULL;
}

uint32_t gang_names_settle(GHashTable *names, struct loader *loader, uint32_t number,
                           unsigned trace)
{
    struct shape shape = *shapes_get(loader->shapes, number);
    const char *given = shape.gang;
    const char *space = shape_namespace(&shape);

    while (shape.gang) {
        struct holder *holder = g_hash_table_lookup(names, shape.gang);

        if (!holder) {
            holder = g_memdup2(&(struct holder){space, trace}, sizeof *holder);
            g_hash_table_insert(names, (gpointer)shape.gang, holder);
        }
        if (!g_str_equal(holder->space, space)) {
            shape.gang = arena_printf(loader->arena, "%s/%s", space, shape.gang);
        } else if (trace && holder->trace && trace != holder->trace) {
            shape.gang = arena_printf(loader->arena, "%s#%u", shape.gang, trace);
        } else {
            holder->trace = MAX(holder->trace, trace);
            break;
        }
    }
    return shape.gang == given ? number : shapes_add(loader->shapes, &shape);
}

#define RANKS 5

struct member {
    struct pod *pod;
    int64_t ranks[RANKS]; /* The lower is the likelier to start. The first two: gated; arrival. */
};

static int by_ranks(const void *a, const void *b)
{
    const struct member *first = a;
    const struct member *second = b;

    for (size_t i = 0; i < RANKS; i++)
        if (first->ranks[i] != second->ranks[i])
            return first->ranks[i] < second->ranks[i] ? -1 : 1;
    return 0;
}

static struct member member_of(const struct loader *loader, struct pod *pod)
{
    const struct shape *shape = shapes_get(loader->shapes, pod->shape);
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);
    int64_t devices = 0;

    for (const struct mig_want *want = request->wants; want < request->wants + request->want_count;
         want++)
        devices += (int64_t)want->count * (want->share ? want->share : MIG_FULL_SHARE);
    return (struct member){pod,
                           {shape->gate || shape->rejection, pod->arrival_ms, devices,
                            shape->cpu_milli, shape->memory_bytes}};
}

static void split(struct loader *loader, GArray *members)
{
    struct member *all = (void *)members->data;
    uint32_t minimum = shapes_get(loader->shapes, all->pod->shape)->gang_minimum;

    if (members->len <= minimum)
        return;
    g_array_sort(members, by_ranks);

    int64_t complete_ms = all[minimum - 1].pod->arrival_ms;

    for (guint i = 0; i < members->len; i++)
        all[i].ranks[1] = MAX(all[i].ranks[1], complete_ms);
    g_array_sort(members, by_ranks);
    for (guint i = minimum; i < members->len; i++) {
        struct shape shape = *shapes_get(loader->shapes, all[i].pod->shape);

        shape.follows_gang = true;
        all[i].pod->shape = shapes_add(loader->shapes, &shape);
    }
}

static bool has_minimum(const struct loader *loader)
{
    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++)
        if (shapes_get(loader->shapes, i)->gang_minimum)
            return true;
    return false;
}

void gangs_split_at_minimum(struct loader *loader, const GPtrArray *lists)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) gangs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    for (guint list = has_minimum(loader) ? 0 : lists->len; list < lists->len; list++) {
        const GArray *pods = lists->pdata[list];

        for (guint i = 0; i < pods->len; i++) {
            const struct shape *shape = shapes_get(loader->shapes, pod_at(pods, i)->shape);

            if (!shape->gang || !shape->gang_minimum)
                continue;

            GArray *members = g_hash_table_lookup(by_name, shape->gang);
            struct member member = member_of(loader, pod_at(pods, i));

            if (!members) {
                g_ptr_array_add(gangs, members = g_array_new(false, false, sizeof member));
                g_hash_table_insert(by_name, (gpointer)shape->gang, members);
            }
            g_array_append_val(members, member);
        }
    }
    for (guint i = 0; i < gangs->len; i++)
        split(loader, gangs->pdata[i]);
}
