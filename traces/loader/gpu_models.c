#include "traces/loader/gpu_models.h"

#include <string.h>

#include "traces/input/nearest.h"

const struct mig_model *models_lookup(const struct loader *loader, const char *name)
{
    for (guint i = 0; i < loader->models->len; i++)
        if (mig_model_is_called(loader->models->pdata[i], name))
            return loader->models->pdata[i];
    return NULL;
}

const struct mig_model *models_find(const struct loader *loader, struct field name, GError **error)
{
    const struct mig_model *found = models_lookup(loader, name.text);
    struct nearest nearest = {.typed = name.text};

    if (found)
        return found;
    for (guint i = 0; i < loader->models->len; i++) {
        const struct mig_model *model = loader->models->pdata[i];

        nearest_offer(&nearest, model->name);
        for (size_t product = 0; product < model->product_count; product++)
            nearest_offer(&nearest, model->products[product].label);
    }
    input_set_error(error, name.at,
                    "unknown GPU model \"%s\".%s \"migsim gpus\" lists the models, and a scenario "
                    "can add its own under gpu_models",
                    SHOWN(name.text), nearest_hint(&nearest).text);
    return NULL;
}

static struct mig_model *new_model(struct loader *loader, const char *name)
{
    return ARENA_MAKE(loader->arena, struct mig_model, .name = arena_text(loader->arena, name),
                      .memory_mib = MIG_UNKNOWN, .multiprocessors = MIG_UNKNOWN);
}

const struct mig_model *models_find_or_add(struct loader *loader, const char *name)
{
    if (!models_lookup(loader, name))
        g_ptr_array_add(loader->models, new_model(loader, name));
    return models_lookup(loader, name);
}

static bool require_count(const struct value *map, const char *key, unsigned most, unsigned *out,
                          GError **error)
{
    const struct value *value = NULL;
    int64_t count = 0;

    if (!value_require(map, key, &value, error) ||
        !field_integer(value_field(value), 1, most, &count, error))
        return false;
    *out = (unsigned)count;
    return true;
}

static bool read_sizes(const struct value *map, int *memory_mib, int *multiprocessors,
                       GError **error)
{
    int64_t memory = MIG_UNKNOWN;
    int64_t count = MIG_UNKNOWN;

    if (!value_get_integer(map, "memory_mib", 1, INT_MAX, &memory, error) ||
        !value_get_integer(map, "multiprocessors", 1, INT_MAX, &count, error))
        return false;
    *memory_mib = (int)memory;
    *multiprocessors = (int)count;
    return true;
}

static bool read_profile_name(const struct value *entry, const struct mig_model *model,
                              const char **out, GError **error)
{
    const struct value *name = NULL;

    if (!value_require(entry, "name", &name, error))
        return false;
    if (strlen(name->text) > MIG_MAX_PROFILE_NAME ||
        !g_regex_match_simple("^[0-9][a-z0-9.+-]*\\z", name->text, 0, 0) ||
        mig_model_find_profile(model, name->text) >= 0)
        return FIELD_FAIL(value_field(name), error,
                          "a new name in the style of 1g.10gb, of at most 32 characters");
    *out = name->text;
    return true;
}

static bool read_profile(const struct value *entry, const struct mig_model *model,
                         struct mig_profile *profile, GError **error)
{
    const struct value *starts = NULL;

    if (!value_expect_keys(entry,
                           KEYS("name", "compute_slices", "memory_slices", "starts",
                                "max_instances", "media_extension", "memory_mib",
                                "multiprocessors"),
                           error) ||
        !read_profile_name(entry, model, &profile->name, error) ||
        !require_count(entry, "compute_slices", model->compute_slices, &profile->compute_slices,
                       error) ||
        !require_count(entry, "memory_slices", model->memory_slices, &profile->memory_slices,
                       error) ||
        !value_require(entry, "starts", &starts, error) || !value_expect(starts, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(start, starts) {
        int64_t slice = 0;

        if (!field_integer(value_field(start), 0, model->memory_slices - profile->memory_slices,
                           &slice, error))
            return false;
        profile->starts |= 1U << slice;
    }
    if (!profile->starts)
        return INPUT_FAIL(error, starts->at,
                          "starts is empty; expected the slices at which an instance may begin");

    int64_t most = __builtin_popcount(profile->starts);

    profile->id = MIG_UNKNOWN;
    profile->media_extension = strstr(profile->name, "+me") != NULL;
    for (size_t engine = 0; engine < MIG_ENGINE_KINDS; engine++)
        profile->engines[engine] = MIG_UNKNOWN;
    if (!value_get_integer(entry, "max_instances", 1, MIG_MAX_SLICES, &most, error))
        return false;
    profile->max_instances = (unsigned)most;
    return value_get_boolean(entry, "media_extension", &profile->media_extension, error) &&
           read_sizes(entry, &profile->memory_mib, &profile->multiprocessors, error);
}

static bool read_geometry(struct loader *loader, const struct value *entry,
                          const struct value *list, struct mig_model *model, GError **error)
{
    struct mig_profile *profiles = ARENA_NEW(loader->arena, struct mig_profile, list->count);
    struct mig_geometry *geometry = NULL;

    if (!value_expect(list, VALUE_LIST, error) ||
        !require_count(entry, "compute_slices", MIG_MAX_SLICES, &model->compute_slices, error) ||
        !require_count(entry, "memory_slices", MIG_MAX_SLICES, &model->memory_slices, error))
        return false;
    if (list->count > MIG_MAX_PROFILES)
        return INPUT_FAIL(error, list->at, "%zu profiles; the limit is %d", list->count,
                          MIG_MAX_PROFILES);
    model->profiles = profiles;
    FOR_EACH_CHILD(profile, list) {
        if (!read_profile(profile, model, &profiles[model->profile_count], error))
            return false;
        model->profile_count++;
    }

    enum mig_status status = mig_geometry_create(model, &geometry);

    mig_geometry_destroy(geometry);
    return status == MIG_OK || INPUT_FAIL(error, list->at, "%s", mig_status_text(status));
}

bool models_define(struct loader *loader, const struct value *list, GError **error)
{
    guint defined = 0;

    if (!value_expect(list, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(entry, list) {
        const struct value *name = NULL;
        const struct value *profiles = value_get(entry, "profiles");

        if (!value_expect_keys(entry,
                               KEYS("name", "architecture", "compute_slices", "memory_slices",
                                    "profiles", "memory_mib", "multiprocessors"),
                               error) ||
            !value_require(entry, "name", &name, error) || !value_expect(name, VALUE_TEXT, error))
            return false;
        for (guint i = 0; i < defined; i++)
            if (mig_model_is_called(loader->models->pdata[i], name->text))
                return FIELD_FAIL(value_field(name), error, "a name that no earlier entry has");

        struct mig_model *model = new_model(loader, name->text);

        if (!value_get_text(entry, "architecture", &model->architecture, error) ||
            !read_sizes(entry, &model->memory_mib, &model->multiprocessors, error) ||
            (profiles && !read_geometry(loader, entry, profiles, model, error)))
            return false;
        g_ptr_array_insert(loader->models, (gint)defined++, model);
    }
    return true;
}
