#include "traces/speed/right_size.h"

#include <stdlib.h>
#include <string.h>

#include "traces/loader/gpu_models.h"
#include "traces/loader/inventory.h"
#include "traces/speed/law.h"
#include "traces/speed/models.h"

#define MIB (INT64_C(1) << 20)
#define USABLE_MIB_PER_GB 900 /* Of a profile whose memory only its name tells. */
#define ROUNDING 1e-9

enum target {
    TO_MIG,
    TO_TIME_SLICING,
    TO_WHOLE,
};

struct sizing {
    struct loader *loader;
    enum target target;
    double slowdown;
    int64_t replicas;
    const struct mig_model *model;
    double speed;
    bool assumes_memory;
    bool lacks_memory;
};

/* What a pod needs of each device; 0 where that is unknown. */
struct need {
    double demand;
    int64_t memory_bytes;
};

static int64_t profile_bytes(const struct mig_profile *profile)
{
    const char *size = strchr(profile->name, '.');

    return MIB * (profile->memory_mib > 0 ? profile->memory_mib
                  : size                  ? USABLE_MIB_PER_GB * strtol(size + 1, NULL, 10)
                                          : 0);
}

/* Not one with media engines or graphics, which a pod would name for their sake. */
static bool is_plain(const char *profile)
{
    return !strpbrk(profile, "+-") && !strstr(profile, ".me");
}

static bool need_of_profile(const struct sizing *sizing, const char *name, struct need *need)
{
    const GPtrArray *models = sizing->loader->models;

    for (guint i = 0; is_plain(name) && i <= models->len; i++) {
        const struct mig_model *model = i ? models->pdata[i - 1] : sizing->model;
        int profile = mig_model_find_profile(model, name);

        if (profile >= 0) {
            *need = (struct need){compute_share(model, (unsigned)profile),
                                  profile_bytes(&model->profiles[profile])};
            return true;
        }
    }
    return false;
}

/* By what it asks for. False for a device that cannot be exchanged for another. */
static bool need_of_want(const struct sizing *sizing, const struct mig_want *want,
                         struct need *need)
{
    g_autofree char *resource = g_strdup(want->resource);
    double share = (double)want->share / MIG_FULL_SHARE;

    *need = (struct need){0};
    if (want->match_count || want->details)
        return false;
    if (g_str_has_suffix(resource, MIG_SHARED_SUFFIX))
        resource[strlen(resource) - strlen(MIG_SHARED_SUFFIX)] = '\0';
    if (g_str_has_prefix(resource, MIG_PROFILE_RESOURCE_PREFIX))
        return need_of_profile(sizing, resource + strlen(MIG_PROFILE_RESOURCE_PREFIX), need);
    *need = (struct need){share, (int64_t)(share * MAX(sizing->model->memory_mib, 0)) * MIB};
    return g_str_equal(resource, MIG_GPU_RESOURCE);
}

static double scaled(double share, double factor)
{
    return factor > 0 ? MIN(share * factor, 1) : share;
}

static bool is_smaller(const struct mig_profile *a, const struct mig_profile *b)
{
    return a->memory_slices != b->memory_slices ? a->memory_slices < b->memory_slices
                                                : a->compute_slices < b->compute_slices;
}

/* NULL if it takes a whole GPU. */
static const char *smallest_instance(const struct sizing *sizing, const struct speed_traits *traits,
                                     struct need need)
{
    const struct mig_model *model = sizing->model;
    const struct mig_profile *best = NULL;
    struct device_kind device = {model, sizing->speed, MIG_WHOLE_GPU};
    double demand =
        scaled(need.demand > 0 ? need.demand : DEMAND_ON_INSTANCE, sizing->loader->demand_factor);
    double least = speed_alone(traits, demand, device) / sizing->slowdown - ROUNDING;
    char resource[MIG_RESOURCE_NAME_SIZE];

    for (device.profile = 0; device.profile < model->profile_count; device.profile++) {
        const struct mig_profile *profile = &model->profiles[device.profile];

        if (is_plain(profile->name) && profile->memory_slices < model->memory_slices &&
            profile_bytes(profile) >= need.memory_bytes &&
            speed_alone(traits, demand, device) >= least && (!best || is_smaller(profile, best)))
            best = profile;
    }
    if (best)
        mig_profile_resource(best, resource);
    return best ? g_intern_string(resource) : NULL;
}

/* If every pod of a GPU passes this test, then each keeps the bound whatever its neighbours are. */
static const char *replica(const struct sizing *sizing, const struct speed_traits *traits,
                           struct need need)
{
    double busy = scaled(1 - traits->idle, sizing->loader->busy_factor);
    double speed = factor_taking_turns((double)sizing->replicas * busy);
    int64_t room = MAX(sizing->model->memory_mib, 0) * MIB / sizing->replicas;

    return speed >= 1 / sizing->slowdown - ROUNDING && need.memory_bytes <= room
               ? MIG_GPU_RESOURCE MIG_SHARED_SUFFIX
               : NULL;
}

static bool accepts_model(const struct mig_request_spec *request, const struct mig_model *model)
{
    for (size_t i = 0; i < request->model_count; i++)
        if (mig_model_is_called(model, request->models[i]))
            return true;
    return !request->model_count;
}

static void resize(struct sizing *sizing, uint32_t number)
{
    struct shapes *shapes = sizing->loader->shapes;
    struct shape shape = *shapes_get(shapes, number);
    struct mig_request_spec request = *shapes_request(shapes, shape.request);
    struct need need;

    if (request.want_count != 1 || (shape.admitted && !shape.life.may_be_resized) ||
        !accepts_model(&request, sizing->model) || !need_of_want(sizing, request.wants, &need))
        return;
    need.demand = shape.speed.demand > 0 ? shape.speed.demand : need.demand;
    need.memory_bytes =
        shape.speed.gpu_memory_bytes ? shape.speed.gpu_memory_bytes : need.memory_bytes;

    /* Instances and replicas cannot work together as GPUs do. */
    bool is_alone = request.wants->count == 1 && !shape.gang;
    const char *part = !is_alone || sizing->target == TO_WHOLE ? NULL
                       : sizing->target == TO_MIG ? smallest_instance(sizing, &shape.speed, need)
                                                  : replica(sizing, &shape.speed, need);
    struct mig_want want = {.resource = part ? part : MIG_GPU_RESOURCE,
                            .count = request.wants->count};

    if (!is_alone && sizing->target == TO_MIG &&
        g_str_has_prefix(request.wants->resource, MIG_PROFILE_RESOURCE_PREFIX))
        return;
    sizing->lacks_memory |= sizing->model->memory_mib > 0 &&
                            shape.speed.gpu_memory_bytes > sizing->model->memory_mib * MIB;
    sizing->assumes_memory |= part && !need.memory_bytes;
    shape.speed.demand =
        need.demand <= 0 && part && sizing->target == TO_MIG ? DEMAND_ON_INSTANCE : need.demand;
    request.wants = &want;

    uint32_t resized = shapes_add_request(shapes, &request);

    if (shape.admitted && resized != shape.request) { /* It is no longer the pod that ran there. */
        shape.admitted = false;
        shape.node = NULL;
        shape.held = NULL;
        shape.life.successor = 0;
    }
    shape.request = resized;
    shapes_amend(shapes, number, &shape);
}

/* The first that can be divided so. A group counts even without nodes, since a plan varies them. */
static const struct mig_model *model_of_cluster(const struct loader *loader, enum target target)
{
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct node_group *group = &g_array_index(loader->groups, struct node_group, i);

        for (guint j = 0; j < (group->pattern ? 1 : group->count); j++) {
            const struct mig_node_spec *node =
                group->pattern ? group->pattern : inventory_node(loader, group->first + j);

            if (node->gpu_count &&
                (target == TO_MIG
                     ? node_gpus_in_mode(node, MIG_MODE_OFF) < node->gpu_count
                     : target == TO_WHOLE || (node->plugin && node->plugin->shared_count)))
                return node->model;
        }
    }
    return NULL;
}

static bool read_model(struct sizing *sizing, const struct value *setting, GError **error)
{
    const struct value *name = value_get(setting, "gpu");

    sizing->model = name ? models_find(sizing->loader, value_field(name), error)
                         : model_of_cluster(sizing->loader, sizing->target);
    if (!sizing->model)
        return !name && INPUT_FAIL(error, setting->at,
                                   "right_size finds no node that %s; add one, or name the model "
                                   "with \"gpu\"",
                                   sizing->target == TO_MIG     ? "has MIG on"
                                   : sizing->target == TO_WHOLE ? "has a GPU"
                                                                : "shares its GPUs");
    sizing->speed = model_speed(sizing->loader, name ? name->text : sizing->model->name);
    return sizing->target != TO_MIG || sizing->model->profile_count ||
           FIELD_FAIL(value_field(name), error, "a model that has MIG");
}

bool right_size_is_wanted(const struct value *setting, bool *wanted, GError **error)
{
    *wanted = setting != NULL;
    return !setting || setting->kind == VALUE_MAP ||
           field_boolean(value_field(setting), wanted, NULL) ||
           FIELD_FAIL(value_field(setting), error, "true, false, or keys such as {slowdown: 1.25}");
}

bool right_size_apply(struct loader *loader, const struct value *setting, const bool *used,
                      GError **error)
{
    struct sizing sizing = {.loader = loader, .slowdown = USUAL_SLOWDOWN};
    unsigned target = TO_MIG;

    if ((setting->kind != VALUE_TEXT &&
         !value_expect_keys(setting, KEYS("to", "slowdown", "replicas", "gpu"), error)) ||
        !value_get_choice(setting, "to", KEYS("mig", "time-slicing", "whole"), &target, error) ||
        !value_get_real(setting, "slowdown", 1, MOST_SLOWDOWN, &sizing.slowdown, error) ||
        !value_get_integer(setting, "replicas", 2, MOST_TURNS, &sizing.replicas, error))
        return false;
    sizing.target = target;
    if ((target == TO_TIME_SLICING) != (sizing.replicas > 0))
        return INPUT_FAIL(error, setting->at,
                          "\"to: time-slicing\" and \"replicas\", the number for each GPU, go "
                          "together; give both or neither");
    if (!read_model(&sizing, setting, error))
        return false;
    for (uint32_t i = 0; i < shapes_count(loader->shapes); i++)
        if (used[i])
            resize(&sizing, i);
    if (sizing.lacks_memory)
        return INPUT_FAIL(error, setting->at,
                          "some pods have a gpu_memory above the %d MiB of a whole %s; size them "
                          "for a larger model, or keep them to one with gpu_spec",
                          sizing.model->memory_mib, SHOWN(sizing.model->name));
    if (sizing.assumes_memory)
        input_warn(
            loader->warnings, (struct location){0},
            "some pods that asked for a whole GPU are taken to fit into the memory of a part "
            "of one, however small; give them \"gpu_memory\" to be sure");
    return true;
}
