#include "traces/workload/as_mig.h"

#include <stdlib.h>
#include <string.h>

#include "migpolicy/parts.h"
#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"

static bool same_profile_names(const struct mig_model *a, const struct mig_model *b)
{
    for (size_t i = 0; i < a->profile_count; i++)
        if (mig_model_find_profile(b, a->profiles[i].name) < 0)
            return false;
    return true;
}

static const struct mig_model *model_of_cluster(struct loader *loader, struct location at)
{
    const struct mig_model *model = NULL;
    const struct mig_model *capable = NULL;

    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = inventory_node(loader, i);

        if (!capable && node->gpu_count && node->model->profile_count)
            capable = node->model;
        if (node_gpus_in_mode(node, MIG_MODE_OFF) == node->gpu_count)
            continue;
        if (!model)
            model = node->model;
        if (model != node->model && !same_profile_names(model, node->model)) {
            input_warn(
                loader->warnings, at,
                "as_mig uses the profiles of %s, the first model with MIG on, and %s has others; "
                "write \"as_mig: MODEL\" to choose",
                SHOWN(model->name), SHOWN(node->model->name));
            break;
        }
    }
    return model ? model : capable;
}

bool as_mig_read(struct loader *loader, const struct value *value, const struct mig_model **out,
                 GError **error)
{
    bool wanted = false;

    *out = NULL;
    if (!value)
        return true;
    if (field_boolean(value_field(value), &wanted, NULL)) {
        *out = wanted ? model_of_cluster(loader, value->at) : NULL;
        return *out || !wanted ||
               INPUT_FAIL(error, value->at,
                          "as_mig is true, but no node has a GPU with MIG; add one, or write "
                          "\"as_mig: MODEL\"");
    }
    *out = models_find(loader, value_field(value), error);
    return *out && ((*out)->profile_count ||
                    FIELD_FAIL(value_field(value), error, "true, false, or a model that has MIG"));
}

static int64_t compute_gap(const struct mig_model *model, const struct mig_profile *profile,
                           uint32_t share)
{
    return llabs((int64_t)profile->compute_slices * MIG_FULL_SHARE -
                 (int64_t)share * model->compute_slices);
}

static bool suits_better(const struct mig_model *model, const struct mig_profile *a,
                         const struct mig_profile *b, uint32_t share)
{
    if (a->memory_slices != b->memory_slices)
        return a->memory_slices < b->memory_slices;
    if (compute_gap(model, a, share) != compute_gap(model, b, share))
        return compute_gap(model, a, share) < compute_gap(model, b, share);
    if (a->compute_slices != b->compute_slices)
        return a->compute_slices < b->compute_slices;
    return strlen(a->name) < strlen(b->name); /* The plain profile, not its +me twin. */
}

const struct mig_profile *as_mig_profile(const struct mig_model *model, uint32_t share)
{
    const struct mig_profile *best = NULL;

    for (size_t i = 0; i < model->profile_count; i++) {
        const struct mig_profile *profile = &model->profiles[i];

        if (profile->memory_slices * MIG_FULL_SHARE >= share * model->memory_slices &&
            (!best || suits_better(model, profile, best, share)))
            best = profile;
    }
    return best;
}

static uint32_t share_on_model(const struct mig_want *want, const struct mig_model *model)
{
    const struct mig_want_details *details = want->details;

    if (!details || !details->memory_mib || model->memory_mib <= 0)
        return want->share;
    return (uint32_t)MIN((uint64_t)details->memory_mib * MIG_FULL_SHARE /
                             (uint64_t)model->memory_mib,
                         MIG_FULL_SHARE);
}

uint32_t as_mig_shape(struct loader *loader, const struct mig_model *model, uint32_t shape)
{
    struct shape changed = *shapes_get(loader->shapes, shape);
    struct mig_request_spec request = *shapes_request(loader->shapes, changed.request);
    struct mig_want wants[MIG_MAX_WANTS];
    char resource[MIG_RESOURCE_NAME_SIZE];
    size_t count = 0;

    for (size_t i = 0; i < request.want_count; i++) {
        struct mig_want want = request.wants[i];

        if (want.share && !want.match_count) {
            const struct mig_profile *profile = as_mig_profile(model, share_on_model(&want, model));

            /* Too large for any profile, it takes the whole GPU. */
            want = (struct mig_want){.resource = want.resource, .count = want.count};
            if (profile) {
                mig_profile_resource(profile, resource);
                want.resource = g_intern_string(resource);
            }
        }

        size_t at = 0;

        while (at < count && (want.match_count || want.details || wants[at].match_count ||
                              wants[at].details || strcmp(wants[at].resource, want.resource) != 0))
            at++;
        if (at < count)
            wants[at].count += want.count;
        else
            wants[count++] = want;
    }
    request.wants = wants;
    request.want_count = count;
    changed.request = shapes_add_request(loader->shapes, &request);
    return shapes_add(loader->shapes, &changed);
}
