#include "traces/slurm/gpu_types.h"

#include <string.h>

#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"
#include "traces/requests/resource_name.h"

/* The groups are the model, a compute instance, the compute slices, the GB and a variant. */
#define MIG_TYPE "^(.*?)[_.-]?([0-9]c\\.)?([0-9])g[._]([0-9]{1,4})gb([+.-][a-z.]+)?(_|$)"

#define MOST_GB_BELOW_NAME 16 /* Only a bound for the search. */

struct slurm_gpu_types {
    struct loader *loader;
    GPtrArray *models; /* The cluster's, or all if there is no cluster. */
    GHashTable *known;
    GRegex *mig_type;
};

struct slurm_gpu_types *slurm_gpu_types_create(struct loader *loader, struct arena *arena)
{
    struct slurm_gpu_types *types = ARENA_MAKE(
        arena, struct slurm_gpu_types, loader, arena_pointers(arena), arena_table(arena, g_free),
        arena_own(arena, g_regex_new(MIG_TYPE, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL),
                  (GDestroyNotify)g_regex_unref));
    g_autoptr(GHashTable) in_cluster = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < loader->nodes->len; i++)
        g_hash_table_add(in_cluster, (gpointer)inventory_node(loader, i)->model);
    for (guint i = 0; i < loader->models->len; i++)
        if (!loader->nodes->len || g_hash_table_contains(in_cluster, loader->models->pdata[i]))
            g_ptr_array_add(types->models, loader->models->pdata[i]);
    return types;
}

const struct value *slurm_value_for_type(const struct value *map, const char *type)
{
    FOR_EACH_CHILD(child, map)
        if (g_ascii_strcasecmp(child->name, type) == 0)
            return child;
    return NULL;
}

/* Sites shorten "80gb" to "80g" or "80", and "sxm5" to "sxm". */
static bool has_word(const char *words, const char *word)
{
    const char *unit = !g_ascii_isdigit(*word) ? "" : g_str_has_suffix(word, "g") ? "b" : "gb";

    return strstr(words, FORMATTED("_%s_", word)) ||
           strstr(words, FORMATTED("_%s%s_", word, unit)) ||
           (strcmp(word, "sxm") == 0 && strstr(words, "_sxm"));
}

static bool type_names(const char *type, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_autofree char *words = g_strconcat("_", g_strdelimit(lower, "- ", '_'), "_", NULL);
    g_auto(GStrv) parts = g_strsplit_set(type, "_-", -1);

    for (char **part = parts; *part; part++)
        if (strcmp(*part, "nvidia") != 0 && strcmp(*part, "tesla") != 0 && !has_word(words, *part))
            return false;
    return true;
}

static GPtrArray *models_of_type(const GPtrArray *models, const char *type)
{
    GPtrArray *found = g_ptr_array_new();

    for (guint i = 0; i < models->len; i++) {
        const struct mig_model *model = models->pdata[i];
        bool named = type_names(type, model->name);

        for (size_t j = 0; j < model->product_count && !named; j++)
            named = type_names(type, model->products[j].label);
        if (named)
            g_ptr_array_add(found, (gpointer)model);
    }
    return found;
}

static void accept_models(struct slurm_gpu_type *out, const GPtrArray *models)
{
    for (guint i = 0; i < models->len && i < MAX_MODELS; i++)
        out->models[out->model_count++] = ((const struct mig_model *)models->pdata[i])->name;
}

/* A model that is cut into compute instances is listed again under its name. */
static bool differ_in_name(const GPtrArray *models)
{
    const struct mig_model *const *all = (const void *)models->pdata;

    for (guint i = 1; i < models->len; i++)
        if (strcmp(all[i]->name, all[0]->name) != 0)
            return true;
    return false;
}

static bool find_models(const struct slurm_gpu_types *types, const char *type, struct location at,
                        struct slurm_gpu_type *out, GError **error)
{
    g_autoptr(GPtrArray) models = models_of_type(types->models, type);

    if (models->len <= MAX_MODELS)
        accept_models(out, models);
    if (models->len)
        return true;

    g_autoptr(GPtrArray) elsewhere = models_of_type(types->loader->models, type);

    if (elsewhere->len == 1)
        out->measured_on = ((const struct mig_model *)elsewhere->pdata[0])->name;
    else if (elsewhere->len && types->loader->nodes->len &&
             !value_get(types->loader->entry, "measured_on"))
        input_warn(
            types->loader->warnings, (struct location){at.path, 0},
            "several GPU models are of the type \"%s\"; for its jobs to run faster or slower "
            "on the cluster's, name the one that they had with \"measured_on\"",
            SHOWN(type));
    if (differ_in_name(types->models) && types->loader->nodes->len)
        return loader_refuse_unless_ignored(
            types->loader, at, type,
            FORMATTED("none of the cluster's GPU models is of the type \"%s\"; say which it is "
                      "with \"gpu_types: {%s: MODEL}\" in the workload entry",
                      SHOWN(type), SHOWN(type)),
            "its jobs take any GPU", error);
    input_warn(types->loader->warnings, (struct location){at.path, 0},
               "no GPU of the cluster is of the type \"%s\", so its jobs take any GPU",
               SHOWN(type));
    return true;
}

/* How a profile can have come to be called by some number of GB, the likeliest first. */
enum naming {
    BY_DRIVER,
    BY_USABLE_MEMORY, /* Slurm 22.05 rounds it to the nearest GiB, and later releases up. */
    BY_NEARBY_MEMORY, /* What is usable differs a little between drivers. */
};

struct instance_name {
    const char *slices;
    int gigabytes;
    const char *variant;
};

static bool has_naming(const struct mig_profile *profile, int above, int gigabytes,
                       enum naming naming)
{
    if (naming == BY_DRIVER)
        return !above;
    if (naming == BY_NEARBY_MEMORY || profile->memory_mib == MIG_UNKNOWN)
        return above >= 0 && above <= 2;
    return gigabytes == (profile->memory_mib + 512) / 1024 ||
           gigabytes == (profile->memory_mib + 1023) / 1024;
}

/* NULL if the models have no such profile, or differ in what they call it. */
static const char *find_profile(const GPtrArray *models, struct instance_name name,
                                enum naming naming)
{
    const char *found = NULL;

    for (int above = -1; above <= MOST_GB_BELOW_NAME; above++) {
        struct phrase usual =
            phrase_printf("%sg.%dgb%s", name.slices, name.gigabytes + above, name.variant);

        for (guint i = 0; i < models->len; i++) {
            const struct mig_model *model = models->pdata[i];
            int index = mig_model_find_profile(model, usual.text);

            if (index < 0 || !has_naming(&model->profiles[index], above, name.gigabytes, naming))
                continue;
            if (found && strcmp(found, model->profiles[index].name) != 0)
                return NULL;
            found = model->profiles[index].name;
        }
    }
    return found;
}

static bool find_instance(const struct slurm_gpu_types *types, const GMatchInfo *match,
                          struct location at, struct slurm_gpu_type *out, GError **error)
{
    const char *type = g_match_info_get_string(match);
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    g_autoptr(GPtrArray) named = models_of_type(types->models, parts[1]);
    const GPtrArray *models = named->len ? named : types->models;
    struct instance_name name = {parts[3], (int)g_ascii_strtoll(parts[4], NULL, 10), parts[5]};

    if (*parts[2])
        return INPUT_FAIL(error, at,
                          "the GPU type \"%s\" is a compute instance, which a job cannot ask for "
                          "by name; say which profile stands for it with "
                          "\"gpu_types: {%s: PROFILE}\" in the workload entry",
                          SHOWN(type), SHOWN(type));
    out->profile = find_profile(models, name, BY_DRIVER);
    if (!out->profile)
        out->profile = find_profile(models, name, BY_USABLE_MEMORY);
    if (!out->profile && named->len)
        out->profile = find_profile(models, name, BY_NEARBY_MEMORY);
    if (!out->profile) /* The very name of another model's profile: such jobs never fit. */
        out->profile = find_profile(types->loader->models, name, BY_DRIVER);
    if (!out->profile)
        out->profile = find_profile(models, name, BY_NEARBY_MEMORY);
    if (!out->profile)
        return INPUT_FAIL(error, at,
                          "the GPU type \"%s\" is not clearly one MIG profile of the cluster's "
                          "models; say which it stands for with "
                          "\"gpu_types: {%s: PROFILE}\" in the workload entry",
                          SHOWN(type), SHOWN(type));
    if (types->loader->nodes->len && models->len < types->models->len)
        accept_models(out, models);
    return true;
}

static bool read_stated(const struct slurm_gpu_types *types, const struct value *stated,
                        struct slurm_gpu_type *out, GError **error)
{
    if (g_regex_match(types->mig_type, stated->text, 0, NULL)) {
        struct resource_name resource;

        out->profile = stated->text;
        return resource_name_read(types->loader, stated->text, stated->at, &resource, error);
    }
    FOR_EACH_ITEM(item, stated) {
        const struct mig_model *model = models_find(types->loader, value_field(item), error);

        if (!model)
            return false;
        if (out->model_count < MAX_MODELS)
            out->models[out->model_count++] = model->name;
    }
    return true;
}

const struct slurm_gpu_type *slurm_gpu_types_find(struct slurm_gpu_types *types, const char *type,
                                                  struct location at, GError **error)
{
    struct slurm_gpu_type *found = g_hash_table_lookup(types->known, type);

    if (found)
        return found;

    const struct value *map = value_get(types->loader->entry, "gpu_types");
    const struct value *stated = slurm_value_for_type(map, type);
    g_autoptr(GMatchInfo) match = NULL;
    struct slurm_gpu_type meaning = {0};

    if (!(stated ? read_stated(types, stated, &meaning, error)
          : g_regex_match(types->mig_type, type, 0, &match)
              ? find_instance(types, match, at, &meaning, error)
              : find_models(types, type, at, &meaning, error)))
        return NULL;
    if (meaning.model_count)
        meaning.measured_on = meaning.model_count == 1 ? meaning.models[0] : "";
    found = arena_copy(types->loader->arena, &meaning, sizeof meaning);
    g_hash_table_insert(types->known, g_strdup(type), found);
    return found;
}
