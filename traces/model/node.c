#include "traces/model/node.h"

#include <string.h>

#include "migpolicy/parts.h"
#include "traces/input/value.h"

const char *const effect_names[] = {"", "NoSchedule", "PreferNoSchedule", "NoExecute", NULL};

void labels_add(struct arena *arena, struct mig_node_spec *node, const struct mig_label *labels,
                size_t count)
{
    struct mig_label *all = ARENA_NEW(arena, struct mig_label, node->label_count + count);
    size_t total = 0;

    for (; total < node->label_count; total++)
        all[total] = node->labels[total];
    for (size_t i = 0; i < count; i++)
        if (!mig_node_label(node, labels[i].key))
            all[total++] = labels[i];
    node->labels = all;
    node->label_count = total;
}

void labels_use_model_memory(struct arena *arena, struct mig_node_spec *node)
{
    int mib = node->gpu_count ? node->model->memory_mib : 0;

    if (mib > 0 && mig_node_gpu_memory(node) != (uint32_t)mib)
        labels_add(arena, node,
                   &(struct mig_label){MIG_LABEL_MEMORY, arena_printf(arena, "%d", mib)}, 1);
}

bool taint_closes(const struct mig_taint *taint)
{
    return taint->effect != MIG_EFFECT_PREFER_NO_SCHEDULE &&
           g_strv_contains(KEYS(NOT_READY_TAINT, UNREACHABLE_TAINT, CORDON_TAINT), taint->key);
}

bool node_is_closed(const struct mig_node_spec *node)
{
    for (size_t i = 0; i < node->taint_count; i++)
        if (taint_closes(&node->taints[i]))
            return true;
    return node->cordoned;
}

struct mig_gpu_spec node_gpu(const struct mig_node_spec *node, unsigned index)
{
    return node->gpus ? node->gpus[index] : (struct mig_gpu_spec){0};
}

unsigned node_gpus_in_mode(const struct mig_node_spec *node, enum mig_gpu_mode mode)
{
    unsigned count = 0;

    for (unsigned i = 0; i < node->gpu_count; i++)
        count += node_gpu(node, i).mode == mode;
    return count;
}

bool node_has_label_prefix(const struct mig_node_spec *node, const char *prefix)
{
    for (size_t i = 0; i < node->label_count; i++)
        if (g_str_has_prefix(node->labels[i].key, prefix))
            return true;
    return false;
}

const struct mig_counter *node_find_counter(const struct mig_node_spec *node, const char *resource)
{
    for (size_t i = 0; i < node->counter_count; i++)
        if (strcmp(node->counters[i].resource, resource) == 0)
            return &node->counters[i];
    return NULL;
}

void node_add_counter(struct arena *arena, struct mig_node_spec *node, struct mig_counter counter)
{
    node->counters =
        arena_append(arena, node->counters, node->counter_count++, &counter, sizeof counter);
}
