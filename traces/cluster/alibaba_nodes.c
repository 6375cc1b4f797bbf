#include "traces/cluster/alibaba_nodes.h"

#include "traces/cluster/node_groups.h"
#include "traces/loader/gpu_models.h"

enum {
    NAME,
    CPU,
    GPUS,
    MODEL,
    MEMORY /* Last, since one list has none. */
};

static const struct node_list {
    struct table_layout layout;
    int64_t cpu_unit_milli;
    int64_t memory_unit_bytes;
} lists[] = {
    {{.name = "an Alibaba node list",
      .columns = KEYS("sn", "cpu_milli", "gpu", "model", "memory_mib"),
      .required = (2U << MEMORY) - 1},
     1,
     1 << 20},
    {{.name = "an Alibaba PAI machine list",
      .columns = KEYS("machine", "cap_cpu", "cap_gpu", "gpu_type", "cap_mem"),
      .required = (2U << MEMORY) - 1,
      .implied_header = "machine,gpu_type,cap_cpu,cap_mem,cap_gpu",
      .first_row = "^[\\w.-]+\n[a-z][\\w-]*(\n[0-9.,]+){3}\n*$"},
     1000,
     1 << 30},
    {{.name = "an Alibaba spot node list",
      .columns = KEYS("node_name", "cpu_num", "gpu_capacity_num", "gpu_model"),
      .required = (2U << MODEL) - 1},
     1000,
     0},
};

struct reader {
    struct loader *loader;
    const struct node_list *list;
};

static bool read_amount(struct table *table, unsigned column, int64_t unit, int64_t *out,
                        GError **error)
{
    *out = MIG_NO_LIMIT;
    if (!unit)
        return true;
    if (!table_integer(table, column, 0, QUANTITY_LIMIT / unit, out, error))
        return false;
    *out *= unit;
    return true;
}

static bool read_row(struct table *table, void *data, GError **error)
{
    const struct reader *reader = data;
    struct loader *loader = reader->loader;
    struct mig_node_spec node = {.name = arena_text(loader->arena, table_text(table, NAME)),
                                 .pod_limit = MIG_NO_LIMIT};
    struct field model = table_cell(table, MODEL);
    int64_t gpus = 0;

    if (!*node.name)
        return FIELD_FAIL(table_cell(table, NAME), error, "the node's name");
    if (!read_amount(table, CPU, reader->list->cpu_unit_milli, &node.cpu_milli, error) ||
        !read_amount(table, MEMORY, reader->list->memory_unit_bytes, &node.memory_bytes, error) ||
        !table_integer(table, GPUS, 0, MIG_MAX_GPUS_PER_NODE, &gpus, error))
        return false;
    if (gpus && !*model.text)
        return FIELD_FAIL(model, error, "the name of the node's GPU model");
    node.gpu_count = (unsigned)gpus;
    node.model = gpus ? models_find_or_add(loader, model.text) : NULL;
    return node_add_described(loader, &node, model.text, table_location(table), error);
}

bool alibaba_nodes_read(struct loader *loader, struct stream *stream, GError **error)
{
    const struct table_layout *layouts[G_N_ELEMENTS(lists)];
    size_t which = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        layouts[i] = &lists[i].layout;

    g_autoptr(Table) table =
        loader_open_table(loader, stream, layouts, G_N_ELEMENTS(lists), &which, error);

    return table && table_read(table, read_row, &(struct reader){loader, &lists[which]}, error);
}
