#include "traces/nodes/alibaba_nodes.h"

#include "traces/input/table.h"
#include "traces/nodes/inventory.h"
#include "traces/nodes/models.h"

enum {
    NAME,
    CPU_MILLI,
    MEMORY_MIB,
    GPUS,
    MODEL
};

static const struct table_layout layout = {
    .name = "an Alibaba node list",
    .columns = KEYS("sn", "cpu_milli", "memory_mib", "gpu", "model"),
    .required = 1U << NAME | 1U << CPU_MILLI | 1U << MEMORY_MIB | 1U << GPUS | 1U << MODEL,
};

static bool read_row(struct table *table, void *data, GError **error)
{
    struct loader *loader = data;
    struct mig_node_spec node = {.name = arena_text(loader->arena, table_text(table, NAME)),
                                 .pod_limit = MIG_NO_LIMIT};
    struct field model = table_cell(table, MODEL);
    int64_t memory_mib = 0;
    int64_t gpus = 0;

    if (!*node.name)
        return FIELD_FAIL(table_cell(table, NAME), error, "the node's name");
    if (!table_integer(table, CPU_MILLI, 0, QUANTITY_LIMIT, &node.cpu_milli, error) ||
        !table_integer(table, MEMORY_MIB, 0, QUANTITY_LIMIT >> 20, &memory_mib, error) ||
        !table_integer(table, GPUS, 0, MIG_MAX_GPUS_PER_NODE, &gpus, error))
        return false;
    if (gpus && !*model.text)
        return FIELD_FAIL(model, error, "the name of the node's GPU model");
    node.memory_bytes = memory_mib << 20;
    node.gpu_count = (unsigned)gpus;
    node.model = gpus ? models_find_or_add(loader, model.text) : NULL;
    return inventory_add_described(loader, &node, model.text, table_location(table), error);
}

bool alibaba_nodes_read(struct loader *loader, struct stream *stream, GError **error)
{
    size_t which = 0;
    g_autoptr(Table) table = table_open(stream, (const struct table_layout *[]){&layout}, 1, &which,
                                        loader->warnings, error);

    return table && table_read(table, read_row, loader, error);
}
