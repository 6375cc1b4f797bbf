#include "traces/gpus/mig_layout.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/loader/config_file.h"
#include "traces/loader/gpu_models.h"

#define PREFIX_LENGTH 3 /* Of "1c.". */
#define MOST_SLICES_OF_A_PART 4

/* The 1 of "1c.3g.40gb"; 0 for the name of a GPU instance. */
static unsigned compute_slices_of(const char *profile)
{
    return g_ascii_isdigit(*profile) && g_str_has_prefix(profile + 1, "c.")
               ? (unsigned)(*profile - '0')
               : 0;
}

const char *profile_usual_name(const char *profile)
{
    return compute_slices_of(profile) && profile[PREFIX_LENGTH] == *profile
               ? profile + PREFIX_LENGTH
               : profile;
}

bool model_has_compute_instances(const struct mig_model *model)
{
    return model->profile_count && compute_slices_of(model->profiles->name);
}

static const struct mig_model *sibling_with(const struct loader *loader,
                                            const struct mig_model *model, const char *product,
                                            const char *profile)
{
    for (guint i = 0; mig_model_find_profile(model, profile) < 0 && i < loader->models->len; i++) {
        const struct mig_model *other = loader->models->pdata[i];

        if (model->product_count && other->products != model->products &&
            mig_model_is_called(other, product) && mig_model_find_profile(other, profile) >= 0)
            return other;
    }
    return model;
}

/* The plugin offers compute instances only where all are alike. So the GPU can be cut anew into
 * equal slices, of which each takes exactly its part of its GPU instance's memory. */
static const struct mig_model *compute_instance_model(struct loader *loader,
                                                      const struct mig_model *model,
                                                      const struct mig_profile *parent,
                                                      unsigned compute)
{
    struct mig_profile *profile = arena_copy(loader->arena, parent, sizeof *parent);
    struct mig_model finer = *model;
    unsigned part = parent->memory_slices * compute;
    unsigned whole = model->memory_slices * parent->compute_slices;
    g_autofree char *key = g_strdup_printf("compute %p %u", (const void *)parent, compute);

    if (memo_find(loader, key))
        return memo_find(loader, key);
    for (finer.memory_slices = 1; finer.memory_slices * part % whole;)
        finer.memory_slices++;
    if (finer.memory_slices > MIG_MAX_SLICES)
        return model;
    profile->name = arena_printf(loader->arena, "%uc.%s", compute, parent->name);
    profile->compute_slices = compute;
    profile->memory_slices = finer.memory_slices * part / whole;
    profile->max_instances = parent->max_instances * (parent->compute_slices / compute);
    profile->multiprocessors = MIG_UNKNOWN;
    profile->media_extension = false;
    profile->starts = 0;
    for (unsigned i = 0;
         i < profile->max_instances && (i + 1) * profile->memory_slices <= finer.memory_slices; i++)
        profile->starts |= 1U << i * profile->memory_slices;
    for (size_t engine = 0; engine < MIG_ENGINE_KINDS; engine++)
        profile->engines[engine] = MIG_UNKNOWN;
    finer.profiles = profile;
    finer.profile_count = 1;
    g_ptr_array_add(loader->models, (gpointer)memo_keep(loader, key, &finer, sizeof finer));
    return memo_find(loader, key);
}

const struct mig_model *model_for_profile(struct loader *loader, const struct mig_model *model,
                                          const char *product, const char *profile)
{
    profile = profile_usual_name(profile);

    unsigned compute = compute_slices_of(profile);
    const char *parent_name = compute ? profile + PREFIX_LENGTH : profile;

    model = sibling_with(loader, model, product, parent_name);

    int parent = mig_model_find_profile(model, parent_name);

    return compute && compute <= MOST_SLICES_OF_A_PART && parent >= 0 &&
                   compute < model->profiles[parent].compute_slices
               ? compute_instance_model(loader, model, &model->profiles[parent], compute)
               : model;
}

/* The configs of NVIDIA's mig-parted are applied as the MIG manager would apply them. */
static const struct config_kind mig_parted_kind = {.mark = "mig-configs",
                                                   .in_helm = KEYS("migManager config data")};

static const struct value *find_config(struct loader *loader, const struct value *mig,
                                       GError **error)
{
    struct config_source source;

    if (!value_expect_keys(mig, KEYS("file", "config", "key"), error) ||
        !config_file_list(loader, mig, &mig_parted_kind, &source, error))
        return NULL;

    const struct value *root = config_file_pick(loader, &source, mig, &mig_parted_kind,
                                                value_text(mig, "key", NULL), error);
    const struct value *configs = NULL;
    const struct value *name =
        value_get_or(mig, "config", value_path(source.values, "migManager config default"));
    unsigned version = 0;

    if (!root || !value_expect_keys(root, KEYS("version", "mig-configs"), error) ||
        !value_get_choice(root, "version", KEYS("v1"), &version, error) ||
        !value_require(root, "mig-configs", &configs, error) ||
        !value_expect(configs, VALUE_MAP, error))
        return NULL;
    if (configs->count == 1 && !value_get(mig, "config"))
        return configs->first;
    if (!name && !value_require(mig, "config", &name, error))
        return NULL;

    g_autofree const char **names = g_new0(const char *, configs->count + 1);
    size_t count = 0;

    FOR_EACH_CHILD(config, configs) {
        if (strcmp(config->name, name->text) == 0)
            return config;
        names[count++] = config->name;
    }
    input_set_error(error, name->at, "%s has no config \"%s\".%s", root->at.path, SHOWN(name->text),
                    nearest_of(name->text, names).text);
    return NULL;
}

/* Ids are compared as numbers. A subsystem id after ":" is ignored, as no scenario states one. */
static bool matches_id(const struct value *id, const struct mig_product *product, bool *matches,
                       GError **error)
{
    char *end = NULL;
    guint64 number = g_ascii_strtoull(id->text, &end, 0);

    if (!number || (*end && *end != ':'))
        return FIELD_FAIL(value_field(id), error, "a PCI id such as 0x233010DE");
    *matches |= product && (number == product->pci_ids[0] || number == product->pci_ids[1]);
    return true;
}

static bool passes_filter(const struct value *filter, const struct mig_product *product,
                          bool *passes, GError **error)
{
    *passes = !filter || (filter->kind == VALUE_LIST && !filter->count);
    FOR_EACH_CHILD(id, filter)
        if (!matches_id(id, product, passes, error))
            return false;
    return !filter || filter->kind == VALUE_LIST || matches_id(filter, product, passes, error);
}

struct selection {
    const struct mig_model *model;
    const struct mig_product *product;
    unsigned gpu_count;
    const struct value **layouts; /* NULL until an entry reaches the GPU. */
    bool reached;
};

static bool apply_entry(struct selection *selection, const struct value *entry, GError **error)
{
    const struct value *devices = NULL;
    const struct value *enabled = NULL;
    static const struct value off = {.kind = VALUE_TEXT, .name = "mig", .text = "off"};
    const struct value *layout = NULL;
    bool mig_on = false;
    bool passes = false;

    if (!value_expect_keys(entry, KEYS("devices", "device-filter", "mig-enabled", "mig-devices"),
                           error) ||
        !value_require(entry, "devices", &devices, error) ||
        !value_require(entry, "mig-enabled", &enabled, error) ||
        !field_boolean(value_field(enabled), &mig_on, error) ||
        (mig_on && !value_require(entry, "mig-devices", &layout, error)) ||
        !value_expect(layout, VALUE_MAP, error) ||
        !passes_filter(value_get(entry, "device-filter"), selection->product, &passes, error))
        return false;
    if (!mig_on && value_first(value_get(entry, "mig-devices")))
        return INPUT_FAIL(error, entry->at,
                          "mig-devices is set although mig-enabled is false; remove one");
    if (devices->kind != VALUE_LIST && strcmp(devices->text, "all") != 0)
        return FIELD_FAIL(value_field(devices), error, "all, or a list of GPU indices");
    layout = layout ? layout : &off;
    selection->reached |= passes;
    /* A GPU without MIG is skipped, unless it is named by its index. */
    for (unsigned gpu = 0; passes && devices->kind != VALUE_LIST &&
                           selection->model->profile_count && gpu < selection->gpu_count;
         gpu++)
        selection->layouts[gpu] = layout;
    FOR_EACH_CHILD(device, devices) {
        int64_t gpu = 0;

        if (!field_integer(value_field(device), 0, MIG_MAX_GPUS_PER_NODE, &gpu, error))
            return false;
        if (passes && gpu < selection->gpu_count)
            selection->layouts[gpu] = layout;
    }
    return true;
}

/* `mig` is {file: PATH, config: NAME}. The result is a `mig` list with an entry per GPU, which is
 * null for one that the config does not reach. If it reaches none, the result itself is null. */
static const struct value *mig_parted_select(struct loader *loader, const struct value *mig,
                                             const struct mig_model *model, const char *product,
                                             unsigned gpu_count, GError **error)
{
    const struct value *config = find_config(loader, mig, error);
    g_autofree const struct value **layouts = g_new0(const struct value *, gpu_count + 1);
    struct selection selection = {model, mig_model_product(model, product), gpu_count, layouts,
                                  false};
    struct value *list = value_create(loader->arena, VALUE_LIST, "mig", mig->at);
    const struct value *untouched = value_create(loader->arena, VALUE_NULL, "mig", mig->at);

    if (!config || !value_expect(config, VALUE_LIST, error))
        return NULL;
    FOR_EACH_CHILD(entry, config)
        if (!apply_entry(&selection, entry, error))
            return NULL;
    if (!selection.reached && model->profile_count && !selection.product) {
        input_set_error(error, mig->at,
                        "the config %s goes by device-filter, and the model %s has no PCI id; "
                        "write its layout under mig itself",
                        SHOWN(config->name), SHOWN(model->name));
        return NULL;
    }
    if (!selection.reached) {
        input_warn(loader->warnings, mig->at,
                   "no entry of the config %s passes the device-filter for %s, so its GPUs stay as "
                   "they are",
                   SHOWN(config->name), SHOWN(model->name));
        return untouched;
    }
    for (unsigned gpu = 0; gpu < gpu_count; gpu++)
        value_append(list, value_copy(loader->arena, layouts[gpu] ? layouts[gpu] : untouched));
    return list;
}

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
    value_append_key(key, mig);

    const struct mig_node_spec *like = memo_find(loader, key->str);

    if (like) {
        node->model = like->model;
        node->gpus = like->gpus;
    } else if (read_layout(loader, mig, product, node, error)) {
        like = memo_keep(loader, key->str, node, sizeof *node);
    }
    return like != NULL;
}
