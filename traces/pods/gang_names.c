#include "traces/pods/gang_names.h"

#include "traces/pods/shapes.h"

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
