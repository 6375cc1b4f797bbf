#include "traces/pods/gpu_survey.h"

#include "migpolicy/parts.h"
#include "traces/nodes/inventory.h"
#include "traces/pods/shapes.h"

static bool describes_gpus(const struct loader *loader)
{
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct mig_node_spec *pattern =
            g_array_index(loader->groups, struct node_group, i).pattern;

        if (pattern && pattern->gpu_count)
            return true;
    }
    return false;
}

static bool has_undivided_gpu(const struct mig_node_spec *node)
{
    for (unsigned i = 0; i < node->gpu_count; i++)
        if (!node->gpus || node->gpus[i].mode != MIG_MODE_FIXED)
            return true;
    return false;
}

static bool has_scheme(const struct mig_node_spec *node, const struct sharing_scheme *scheme)
{
    return scheme->name && g_strcmp0(mig_node_label(node, MIG_LABEL_SCHEME), scheme->name) == 0;
}

static struct scheme_survey survey_scheme(const struct loader *loader,
                                          const struct sharing_scheme *scheme)
{
    const struct mig_node_spec *nodes = (const void *)loader->nodes->data;
    struct scheme_survey survey = {.memory_unit_mib = scheme->memory_unit_mib};

    for (guint i = 0; i < loader->nodes->len; i++)
        survey.has_own_nodes |= has_scheme(&nodes[i], scheme);
    survey.any_scheme = scheme->name && !survey.has_own_nodes && describes_gpus(loader);
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = &nodes[i];
        bool gives =
            scheme->name && !survey.any_scheme ? has_scheme(node, scheme) : !node->claims_only;

        if (!gives || !has_undivided_gpu(node))
            continue;
        if (mig_node_label(node, LABEL_MEMORY_IN_MIB))
            survey.memory_unit_mib = 1;
        survey.largest_mib = MAX(survey.largest_mib, mig_node_gpu_memory(node));
        if (!mig_node_gpu_memory(node) && !survey.unsized_node)
            survey.unsized_node = node->name;
    }
    return survey;
}

static void note_model(struct gpu_survey *survey, const struct mig_model *model)
{
    for (size_t i = 0; i < survey->model_count; i++)
        if (survey->models[i] == model)
            return;
    if (survey->model_count < MAX_MODELS)
        survey->models[survey->model_count++] = model;
}

static struct gpu_survey *survey_once(const struct loader *loader)
{
    struct gpu_survey *survey = shapes_survey(loader->shapes, sizeof *survey);

    if (survey->nodes_plus_one == loader->nodes->len + 1)
        return survey;
    *survey = (struct gpu_survey){.nodes_plus_one = loader->nodes->len + 1};
    for (size_t i = 0; i < SCHEMES; i++)
        survey->schemes[i] = survey_scheme(loader, &sharing_schemes[i]);
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = &g_array_index(loader->nodes, struct mig_node_spec, i);

        survey->has_replicas |= node->plugin && node->plugin->shared_count;
        if (node->gpu_count && mig_node_label(node, MIG_LABEL_SCHEME))
            note_model(survey, node->model);
    }
    return survey;
}

const struct gpu_survey *gpu_survey(const struct loader *loader)
{
    return survey_once(loader);
}

int gpu_survey_number(const struct loader *loader, uint32_t node, const char *id)
{
    const struct mig_node_spec *spec = &g_array_index(loader->nodes, struct mig_node_spec, node);
    struct gpu_survey *survey = survey_once(loader);

    if (!survey->ids)
        survey->ids = ARENA_NEW(loader->arena, const char **, loader->nodes->len);
    if (!survey->ids[node])
        survey->ids[node] = ARENA_NEW(loader->arena, const char *, spec->gpu_count + 1);
    for (unsigned gpu = 0; gpu < spec->gpu_count; gpu++) {
        const char **known = &survey->ids[node][gpu];

        if (spec->gpus && spec->gpus[gpu].mode == MIG_MODE_FIXED)
            continue;
        if (!*known)
            *known = id ? arena_text(loader->arena, id) : "";
        else if (g_strcmp0(*known, id) != 0)
            continue;
        return (int)gpu;
    }
    return -1;
}
