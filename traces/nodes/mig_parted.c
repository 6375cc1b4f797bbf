#include "traces/nodes/mig_parted.h"

#include <string.h>

#include "traces/input/nearest.h"
#include "traces/kube/config_file.h"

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
    const struct value *name = value_get(mig, "config")
                                   ? value_get(mig, "config")
                                   : value_path(source.values, "migManager config default");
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

const struct value *mig_parted_select(struct loader *loader, const struct value *mig,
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
