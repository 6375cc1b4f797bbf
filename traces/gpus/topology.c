#include "traces/gpus/topology.h"

#define POINTS_PER_PCIE_STEP 10
#define POINTS_PER_NVLINK 100
#define MOST_NVLINKS 36

static bool read_link(const struct value *cell, bool is_pcie, uint16_t *score, GError **error)
{
    unsigned step = 0;
    int64_t links = 0;

    if (is_pcie
            ? !field_choice(value_field(cell),
                            KEYS("X", "SYS", "NODE", "PHB", "PXB", "PIX", "BOARD"), &step, error)
            : !field_integer(value_field(cell), 0, MOST_NVLINKS, &links, error))
        return false;
    *score = (uint16_t)(*score + step * POINTS_PER_PCIE_STEP + links * POINTS_PER_NVLINK);
    return true;
}

static bool has_one_per_gpu(const struct value *list, unsigned gpu_count, GError **error)
{
    return (list->kind == VALUE_LIST && list->count == gpu_count) ||
           INPUT_FAIL(error, list->at,
                      "%s needs a row for each of the %u GPUs, and in each row an entry for each",
                      list->name, gpu_count);
}

bool topology_read(struct arena *arena, const struct value *topology, struct mig_node_spec *node,
                   GError **error)
{
    size_t count = node->gpu_count;

    if (!topology || !value_expect_keys(topology, KEYS("pcie", "nvlink"), error))
        return !topology;
    if (count > MIG_MAX_GPUS_WITH_PAIR_SCORES)
        return INPUT_FAIL(error, topology->at, "a topology may have at most %d GPUs",
                          MIG_MAX_GPUS_WITH_PAIR_SCORES);

    uint16_t *scores = ARENA_NEW(arena, uint16_t, count * count);

    FOR_EACH_CHILD(matrix, topology) {
        uint16_t *score = scores;

        if (!has_one_per_gpu(matrix, node->gpu_count, error))
            return false;
        FOR_EACH_CHILD(row, matrix) {
            if (!has_one_per_gpu(row, node->gpu_count, error))
                return false;
            FOR_EACH_CHILD(cell, row)
                if (!read_link(cell, g_str_equal(matrix->name, "pcie"), score++, error))
                    return false;
        }
    }
    for (size_t i = 0; i < count * count; i++)
        if (scores[i] != scores[i % count * count + i / count])
            return INPUT_FAIL(error, topology->at,
                              "the link from GPU %zu to GPU %zu differs from the link back",
                              i / count, i % count);
    node->pair_scores = scores;
    return true;
}
