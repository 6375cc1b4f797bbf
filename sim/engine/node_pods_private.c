#include "sim/engine/node_pods_private.h"

#include "sim/engine/seams_private.h"

static int bound_earlier_first(const void *a, const void *b)
{
    return THREE_WAY((*(struct pod_record *const *)a)->bind_order,
                     (*(struct pod_record *const *)b)->bind_order);
}

void engine_list_pods(const struct engine *engine)
{
    g_autoptr(GPtrArray) pods = g_ptr_array_new();

    private_of(engine)->engine.lists_pods = true;
    for (uint32_t i = 0; i < engine->arrived; i++)
        if (engine->records[i] && engine->records[i]->is_on_node)
            g_ptr_array_add(pods, engine->records[i]);
    g_ptr_array_sort(pods, bound_earlier_first);
    for (guint i = 0; i < pods->len; i++)
        node_pods_add(engine, pods->pdata[i]);
}
