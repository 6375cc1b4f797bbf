#include "traces/nodes/mig_layout.h"

#include "traces/input/nearest.h"
#include "traces/nodes/memo.h"
#include "traces/nodes/mig_parted.h"
#include "traces/nodes/models.h"
#include "traces/nodes/profile_names.h"

struct layout_reader {
    struct loader *loader;
    const struct mig_model *model;
    struct mig_geometry *geometry;
    const struct mig_gpu_spec *before; /* What stays where mig-parted reaches no GPU. */
};

static bool refuse_profile(const struct mig_model *model, const struct value *entry, GError **error)
{
    const char *names[MIG_MAX_PROFILES + 1] = {0};

    if (model_has_compute_instances(model))
        return INPUT_FAIL(error, entry->at,
                          "the layout has \"%s\" beside the compute instance %s; the device plugin "
                          "starts only if all of a node's are alike",
                          SHOWN(entry->name), model->profiles->name);
    for (size_t i = 0; i < model->profile_count; i++)
        names[i] = model->profiles[i].name;
    return INPUT_FAIL(error, entry->at, "%s has no MIG profile \"%s\".%s", SHOWN(model->name),
                      SHOWN(entry->name), nearest_of(entry->name, names).text);
}

/* Name the first total that is exceeded, since "does not fit" alone would not help. */
static bool check_totals(const struct mig_model *model, const unsigned *counts, struct location at,
                         GError **error)
{
    unsigned memory = 0;
    unsigned compute = 0;
    unsigned media = 0;

    for (size_t i = 0; i < model->profile_count; i++) {
        memory += counts[i] * model->profiles[i].memory_slices;
        compute += counts[i] * model->profiles[i].compute_slices;
        media += counts[i] * model->profiles[i].media_extension;
    }
    if (memory > model->memory_slices)
        return INPUT_FAIL(error, at, "impossible layout for %s: it needs %u memory slices of %u",
                          SHOWN(model->name), memory, model->memory_slices);
    if (compute > model->compute_slices)
        return INPUT_FAIL(error, at, "impossible layout for %s: it needs %u compute slices of %u",
                          SHOWN(model->name), compute, model->compute_slices);
    if (media > 1)
        return INPUT_FAIL(error, at,
                          "impossible layout for %s: it has %u +me instances, and a GPU holds one",
                          SHOWN(model->name), media);
    for (size_t i = 0; i < model->profile_count; i++)
        if (counts[i] > model->profiles[i].max_instances)
            return INPUT_FAIL(error, at,
                              "impossible layout for %s: it has %u of %s, and a GPU holds %u",
                              SHOWN(model->name), counts[i], model->profiles[i].name,
                              model->profiles[i].max_instances);
    return true;
}

static bool read_fixed(const struct layout_reader *reader, const struct value *map,
                       struct mig_gpu_spec *gpu, GError **error)
{
    const struct mig_model *model = reader->model;
    struct mig_instance *instances =
        ARENA_NEW(reader->loader->arena, struct mig_instance, MIG_MAX_SLICES);
    unsigned counts[MIG_MAX_PROFILES] = {0};

    FOR_EACH_CHILD(entry, map) {
        int profile = mig_model_find_profile(model, profile_usual_name(entry->name));
        int64_t count = 0;

        if (profile < 0)
            return refuse_profile(model, entry, error);
        if (!field_integer(value_field(entry), 0, 1000, &count, error))
            return false;
        counts[profile] += (unsigned)count;
    }
    if (!check_totals(model, counts, map->at, error))
        return false;
    *gpu = (struct mig_gpu_spec){.mode = MIG_MODE_FIXED, .instances = instances};
    for (uint8_t profile = 0; profile < model->profile_count; profile++)
        for (unsigned i = 0; i < counts[profile]; i++)
            instances[gpu->instance_count++].profile = profile;
    return mig_arrange(reader->geometry, instances, gpu->instance_count) ||
           INPUT_FAIL(error, map->at,
                      "impossible layout for %s: the slices add up, but no choice of legal starts "
                      "holds all these instances; \"migsim gpus %s\" draws them",
                      SHOWN(model->name), SHOWN(model->name));
}

static bool read_one_gpu(const struct layout_reader *reader, const struct value *value,
                         struct mig_gpu_spec *gpu, GError **error)
{
    unsigned mode = MIG_MODE_FIXED;

    if (g_ascii_strcasecmp(value->text, "false") == 0) /* What YAML 1.1 tools make of off. */
        return true;
    if (value->kind != VALUE_MAP &&
        !field_choice(value_field(value), KEYS("off", "dynamic"), &mode, NULL))
        return INPUT_FAIL(error, value->at, "mig is \"%s\".%s, or a layout such as {3g.40gb: 2}",
                          SHOWN(value_field(value).text),
                          nearest_of(value->text, KEYS("off", "dynamic")).text);
    if (mode != MIG_MODE_OFF && !reader->model->profile_count)
        return INPUT_FAIL(error, value->at,
                          "%s has no MIG; expected \"mig: off\", or another model",
                          SHOWN(reader->model->name));
    gpu->mode = mode;
    return mode != MIG_MODE_FIXED || read_fixed(reader, value, gpu, error);
}

static bool read_gpus(const struct layout_reader *reader, const struct value *mig,
                      struct mig_gpu_spec *gpus, unsigned gpu_count, GError **error)
{
    if (mig->kind != VALUE_LIST) {
        if (!read_one_gpu(reader, mig, gpus, error))
            return false;
        for (unsigned i = 1; i < gpu_count; i++)
            gpus[i] = gpus[0];
        return true;
    }
    if (mig->count != gpu_count)
        return INPUT_FAIL(error, mig->at, "mig lists %s for %s; expected one for each",
                          COUNTED(mig->count, "layout"), COUNTED(gpu_count, "GPU"));

    unsigned index = 0;

    FOR_EACH_CHILD(entry, mig) {
        if (entry->kind == VALUE_NULL && reader->before)
            gpus[index] = reader->before[index];
        else if (!read_one_gpu(reader, entry, &gpus[index], error))
            return false;
        index++;
    }
    return true;
}

static const struct mig_model *model_for_layout(struct loader *loader,
                                                const struct mig_model *model, const char *product,
                                                const struct value *mig)
{
    FOR_EACH_ITEM(layout, mig)
        FOR_EACH_CHILD(entry, layout)
            model = model_for_profile(loader, model, product, entry->name);
    return model;
}

static bool read_layout(struct loader *loader, const struct value *mig, const char *product,
                        struct mig_node_spec *node, GError **error)
{
    /* The real model, if the node's was made up or cut finer. */
    const struct mig_model *model = models_find_or_add(loader, node->model->name);
    bool is_selected = value_get(mig, "file") != NULL;

    if (is_selected)
        mig = mig_parted_select(loader, mig, model, product, node->gpu_count, error);
    if (!mig)
        return false;
    if (is_selected && mig->kind == VALUE_NULL)
        return true;

    struct layout_reader reader = {.loader = loader,
                                   .model = model_for_layout(loader, model, product, mig)};
    struct mig_gpu_spec *gpus = ARENA_NEW(loader->arena, struct mig_gpu_spec, node->gpu_count + 1);
    enum mig_status status = mig_geometry_create(reader.model, &reader.geometry);

    if (status != MIG_OK)
        return INPUT_FAIL(error, mig->at, "%s", mig_status_text(status));
    if (is_selected)
        reader.before = node->gpus && reader.model == node->model ? node->gpus : gpus;

    bool read = read_gpus(&reader, mig, gpus, node->gpu_count, error);

    mig_geometry_destroy(reader.geometry);
    node->model = reader.model;
    node->gpus = gpus;
    return read;
}

bool mig_layout_read(struct loader *loader, const struct value *mig, const char *product,
                     struct mig_node_spec *node, GError **error)
{
    g_autoptr(GString) key = g_string_new(NULL);

    product = product ? product : node->model->name;
    g_string_printf(key, "layout %p %p %u %s", (const void *)node->model, (const void *)node->gpus,
                    node->gpu_count, product);
    memo_spell(key, mig);

    const struct mig_node_spec *like = memo_find(loader, key->str);

    if (like) {
        node->model = like->model;
        node->gpus = like->gpus;
    } else if (read_layout(loader, mig, product, node, error)) {
        like = memo_keep(loader, key->str, node, sizeof *node);
    }
    return like != NULL;
}
