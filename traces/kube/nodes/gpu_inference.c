#include "traces/kube/nodes/gpu_inference.h"

#include <string.h>

#include "traces/gpus/mig_layout.h"
#include "traces/kube/nodes/instance_layout.h"
#include "traces/loader/gpu_models.h"
#include "traces/model/node.h"

#define MOST_OF_ONE_PROFILE 7
#define SAY_GPUS "Give the file's entry \"gpus: N\", the GPUs of such a node"
#define NO_COUNT_OF_GPUS "has no label that says how many GPUs hold its MIG instances. " SAY_GPUS

#define GIVE_UP(inference, ...) ((inference)->remark = phrase_printf(__VA_ARGS__), false)

static bool can_have_replicas(const struct offered_resource *resource, int64_t replicas)
{
    return replicas > resource->renamed && replicas <= MIG_MAX_REPLICAS &&
           resource->units % replicas == 0 && resource->units / replicas <= MIG_MAX_GPUS_PER_NODE;
}

/* The replicas of each of `devices`, which is 0 if unknown. 0 if no number explains the units. */
static unsigned replicas_of(const struct offered_resource *resource, int64_t devices)
{
    int64_t labelled = MAX(resource->replicas, 1);
    bool label_fits = can_have_replicas(resource, labelled) &&
                      (!devices || resource->units <= devices * labelled);

    if (devices && !(label_fits && resource->trusts_replicas) &&
        resource->capacity % devices == 0 &&
        can_have_replicas(resource, resource->capacity / devices))
        return (unsigned)(resource->capacity / devices);
    return label_fits ? (unsigned)labelled : 0;
}

static bool refuse_units(struct inference *inference, const struct offered_resource *resource)
{
    return GIVE_UP(inference,
                   "offers %s of %s%s, and its labels do not say on how many devices. " SAY_GPUS,
                   COUNTED((guint64)resource->units, "unit"), SHOWN(resource->name),
                   resource->renamed ? MIG_SHARED_SUFFIX : "");
}

static void note_missing(struct inference *inference, const struct offered_resource *resource,
                         unsigned replicas, int64_t devices)
{
    if (resource->units / replicas < devices)
        inference->remark =
            phrase_printf("offers %s of its %s of %s. The rest count as stranded",
                          COUNTED((guint64)(resource->units / replicas), ""),
                          COUNTED((guint64)devices, "device"), SHOWN(resource->name));
}

static void add_idle_gpus(GArray *gpus, int64_t total)
{
    while (gpus->len < MIN(total, MIG_MAX_GPUS_PER_NODE + 1))
        g_array_append_vals(gpus, &(struct mig_gpu_spec){.mode = MIG_MODE_FIXED}, 1);
}

static bool choose_model(struct inference *inference, const char *profile)
{
    const char *product = inference->offer.product;

    inference->model =
        model_for_profile(inference->loader, inference->model, product ? product : "", profile);
    return mig_model_find_profile(inference->model, profile_usual_name(profile)) >= 0 ||
           GIVE_UP(
               inference,
               "offers the MIG profile %s, which is not known for its GPU model \"%s\". Give the "
               "file's entry \"gpu: MODEL\", from \"migsim gpus\" or gpu_models",
               SHOWN(profile), SHOWN(inference->model->name));
}

static bool infer_whole_gpus(struct inference *inference)
{
    struct offered_resource gpu = inference->offer.gpu;
    int64_t gpus = inference->offer.gpus;
    unsigned configured = inference->configured_replicas;

    if (!gpus && !gpu.replicas && configured > 1 && gpu.units % configured == 0) {
        if (!gpu.renamed && !inference->offer.is_shared)
            return GIVE_UP(inference,
                           "has no label that says whether its %s include the replicas of "
                           "plugin_config. " SAY_GPUS,
                           COUNTED((guint64)gpu.units, "unit"));
        gpu.replicas = configured;
    }
    inference->gpu_replicas = replicas_of(&gpu, gpus);
    if (!inference->gpu_replicas || (inference->offer.is_shared && !gpus && !gpu.replicas))
        return refuse_units(inference, &gpu);
    if (!gpus)
        gpus = gpu.capacity / inference->gpu_replicas;
    g_array_set_size(inference->gpus, (guint)(gpu.units / inference->gpu_replicas));
    note_missing(inference, &gpu, inference->gpu_replicas, gpus);
    add_idle_gpus(inference->gpus, gpus);
    return true;
}

/* Under the single strategy, where every nvidia.com/gpu is an instance of one profile. */
static bool infer_alike_instances(struct inference *inference, const char *profile)
{
    const struct offer *offer = &inference->offer;

    if (!choose_model(inference, profile))
        return false;

    const struct mig_model *model = inference->model;
    struct instance_count instances = {profile_usual_name(profile), 0};
    unsigned most = model->profiles[mig_model_find_profile(model, instances.profile)].max_instances;
    int64_t gpus = offer->gpus;
    int64_t devices = offer->gpu.devices ? offer->gpu.devices : gpus * most;

    inference->offer.strategy = MIG_STRATEGY_SINGLE;
    inference->gpu_replicas = replicas_of(&offer->gpu, devices);
    if (!inference->gpu_replicas)
        return refuse_units(inference, &offer->gpu);
    if (!devices)
        devices = MAX(offer->gpu.capacity / inference->gpu_replicas, 1);
    if (!gpus && !offer->profile_fills_gpus && devices > 1 && devices % most)
        return GIVE_UP(inference, NO_COUNT_OF_GPUS);
    if (!gpus)
        gpus = (devices + most - 1) / most;
    instances.count = (unsigned)(offer->gpu.units / inference->gpu_replicas);
    note_missing(inference, &offer->gpu, inference->gpu_replicas, devices);
    return instance_layout_fit(inference->loader->arena, model, &instances, 1, gpus,
                               inference->gpus) ||
           refuse_units(inference, &offer->gpu);
}

/* The profile of a node whose labels do not show MIG for certain; NULL if its GPUs are whole. */
static const char *hidden_profile(const struct inference *inference)
{
    const struct offer *offer = &inference->offer;
    const struct mig_model *model = inference->model;

    if (!offer->gpus || offer->gpu.capacity % offer->gpus)
        return NULL;

    int64_t each = offer->gpu.capacity / offer->gpus;
    int asked = offer->profile ? mig_model_find_profile(model, offer->profile) : -1;

    if (asked >= 0 && each > MAX(offer->gpu.replicas, 1) &&
        each % model->profiles[asked].max_instances == 0)
        return offer->profile;
    if (each % inference->configured_replicas == 0 && inference->configured_replicas > 1)
        each /= inference->configured_replicas;
    else if (offer->gpu.renamed)
        return NULL;
    /* Seven units on each GPU are very likely MIG instances. Fewer are as often replicas. */
    if (!offer->may_hide_mig || each == 1 ||
        (each != MOST_OF_ONE_PROFILE && !offer->likely_has_mig))
        return NULL;
    for (size_t i = 0; i < model->profile_count; i++)
        if (model->profiles[i].max_instances == each &&
            (!i || model->profiles[i].compute_slices > 1))
            return model->profiles[i].name;
    return NULL;
}

static bool infer_one_resource(struct inference *inference)
{
    const struct offer *offer = &inference->offer;

    if (offer->profile && !offer->profile_is_likely)
        return infer_alike_instances(inference, offer->profile);

    const char *profile = hidden_profile(inference);

    if (!profile)
        return infer_whole_gpus(inference);
    if (!offer->profile && !offer->likely_has_mig)
        inference->remark = phrase_printf(
            "has seven devices on each GPU, which are taken as MIG instances %s. If they are "
            "replicas, give the file's entry that plugin_config",
            profile);
    return infer_alike_instances(inference, profile);
}

static void count_instances(const struct inference *inference, struct instance_count *counts)
{
    for (size_t i = 0; i < inference->offer.kinds; i++) {
        const struct offered_resource *resource = &inference->offer.instances[i];

        counts[i] = (struct instance_count){
            profile_usual_name(resource->name + strlen(MIG_PROFILE_RESOURCE_PREFIX)),
            (unsigned)(resource->units / MAX(inference->instance_replicas[i], 1))};
    }
}

/* Under the mixed strategy: the whole GPUs first, and the instances on the rest. With `must_fill`,
 * the instances have to fill their GPUs, since nothing else says how many those are. */
static bool lay_out(struct inference *inference, bool must_fill)
{
    const struct offer *offer = &inference->offer;
    struct arena *arena = inference->loader->arena;
    struct instance_count counts[MIG_MAX_PROFILES];
    int64_t whole = offer->gpus;

    for (size_t i = 0; i < offer->kinds; i++)
        if (!inference->instance_replicas[i])
            return false;
    count_instances(inference, counts);

    int64_t with_mig =
        must_fill ? instance_layout_filled_gpus(arena, inference->model, counts, offer->kinds) : 0;

    if (must_fill && (!with_mig || (whole && whole - with_mig < (offer->gpu.units > 0))))
        return false;
    whole = must_fill && whole ? whole - with_mig : 0;
    inference->gpu_replicas = offer->gpu.units ? replicas_of(&offer->gpu, whole) : 1;
    if (!inference->gpu_replicas ||
        (whole && offer->gpu.capacity != whole * inference->gpu_replicas))
        return false;
    g_array_set_size(g_array_set_size(inference->gpus, 0),
                     (guint)(offer->gpu.units / inference->gpu_replicas));
    if (!must_fill)
        with_mig = offer->gpus - offer->gpu.capacity / inference->gpu_replicas;
    if (!instance_layout_fit(arena, inference->model, counts, offer->kinds, with_mig,
                             inference->gpus))
        return false;
    note_missing(inference, &offer->gpu, inference->gpu_replicas,
                 offer->gpu.capacity / inference->gpu_replicas);
    add_idle_gpus(inference->gpus, with_mig + offer->gpu.capacity / inference->gpu_replicas);
    return true;
}

static unsigned count_idle_gpus(const GArray *gpus)
{
    unsigned idle = 0;

    for (guint i = 0; i < gpus->len; i++)
        idle += gpu_offers_nothing(g_array_index(gpus, struct mig_gpu_spec, i));
    return idle;
}

/* Go by the labels if they account for every GPU. Otherwise gpu.replicas may be stale. */
static bool lay_out_by_labels(struct inference *inference)
{
    if (inference->offer.gpus && lay_out(inference, false) && !count_idle_gpus(inference->gpus))
        return true;
    if (lay_out(inference, true))
        return true;
    if (!inference->offer.gpus || !lay_out(inference, false))
        return false;
    inference->remark =
        phrase_printf("offers nothing on %u of its %s. They count as stranded",
                      count_idle_gpus(inference->gpus), COUNTED(inference->gpus->len, "GPU"));
    return true;
}

/* Where no label counts the instances, the same replicas of each may explain the units. */
static bool lay_out_with_replicas(struct inference *inference)
{
    const struct offer *offer = &inference->offer;

    for (int64_t devices = MIN(offer->gpus, MIG_MAX_GPUS_PER_NODE) * MOST_OF_ONE_PROFILE;
         devices > 0; devices--) {
        int64_t replicas = offer->instances->units / devices;
        bool divides = replicas > 1 && offer->instances->units % devices == 0;

        for (size_t i = 0; divides && i < offer->kinds; i++) {
            divides =
                !offer->instances[i].devices && can_have_replicas(&offer->instances[i], replicas);
            inference->instance_replicas[i] = (unsigned)replicas;
        }
        if (divides && lay_out(inference, true))
            return true;
    }
    return false;
}

/* GPU Feature Discovery writes the count with the product, so this node was written by hand. */
static bool lay_out_on_fewest(struct inference *inference)
{
    struct offer *offer = &inference->offer;
    int64_t whole = offer->gpu.capacity / MAX(replicas_of(&offer->gpu, 0), 1);
    int64_t devices = 0;

    for (size_t i = 0; i < offer->kinds; i++)
        devices += offer->instances[i].units;
    for (offer->gpus = whole + 1; offer->gpus <= MIN(whole + devices, MIG_MAX_GPUS_PER_NODE);
         offer->gpus++) {
        if (lay_out(inference, false)) {
            inference->remark = phrase_printf("has no label nvidia.com/gpu.count, so it gets the "
                                              "fewest GPUs that hold its devices. "
                                              "\"gpus: N\" on the file's entry says otherwise");
            return true;
        }
    }
    return false;
}

static bool infer_mixed(struct inference *inference)
{
    const struct offer *offer = &inference->offer;

    for (size_t i = 0; i < offer->kinds; i++) {
        const struct offered_resource *resource = &offer->instances[i];

        if (!choose_model(inference, resource->name + strlen(MIG_PROFILE_RESOURCE_PREFIX)))
            return false;
        inference->instance_replicas[i] = replicas_of(resource, resource->devices);
        if (inference->instance_replicas[i])
            note_missing(inference, resource, inference->instance_replicas[i], resource->devices);
    }
    if (lay_out_by_labels(inference) || lay_out_with_replicas(inference))
        return true;
    if (!offer->gpus)
        return (offer->has_product_label && lay_out_on_fewest(inference)) ||
               GIVE_UP(inference, NO_COUNT_OF_GPUS);
    return GIVE_UP(inference,
                   "offers more than fits on its %s of the model %s. " SAY_GPUS
                   ", or \"gpu: MODEL\"",
                   COUNTED((guint64)offer->gpus, "GPU"), SHOWN(inference->model->name));
}

static void begin(struct inference *inference)
{
    inference->model = models_find_or_add(
        inference->loader, inference->offer.product ? inference->offer.product : "unknown");
    inference->remark = (struct phrase){""};
    inference->gpu_replicas = 1;
    g_array_set_size(inference->gpus, 0);
}

bool gpu_inference_run(struct inference *inference)
{
    const struct offer *offer = &inference->offer;

    begin(inference);
    if (offer->kinds)
        return infer_mixed(inference);
    if (offer->gpu.units)
        return infer_one_resource(inference);
    if (offer->profile_is_invalid && !offer->gpus)
        return GIVE_UP(inference, "has a MIG layout that the single strategy cannot offer, so no "
                                  "label counts its GPUs. " SAY_GPUS);

    int profile =
        offer->gpu.devices ? mig_model_find_profile(inference->model, offer->profile) : -1;
    unsigned each =
        profile < 0 ? MOST_OF_ONE_PROFILE : inference->model->profiles[profile].max_instances;

    add_idle_gpus(inference->gpus,
                  offer->gpus ? offer->gpus : (offer->gpu.devices + each - 1) / each);
    return true;
}

/* A renamed resource always has replicas. If no label counts them, its units are one device. */
static unsigned rough_replicas(const struct offered_resource *resource)
{
    unsigned replicas = replicas_of(resource, 0);
    int64_t guess = resource->renamed ? resource->units : 1;

    return replicas ? replicas : can_have_replicas(resource, guess) ? (unsigned)guess : 0;
}

bool gpu_inference_count_units(struct inference *inference)
{
    const struct offer *offer = &inference->offer;
    struct instance_count counts[MIG_MAX_PROFILES];
    size_t kinds = offer->kinds;

    begin(inference);
    for (size_t i = 0; i < kinds; i++)
        if ((inference->instance_replicas[i] = rough_replicas(&offer->instances[i])) == 0)
            return refuse_units(inference, &offer->instances[i]);
    if (offer->gpu.units && (inference->gpu_replicas = rough_replicas(&offer->gpu)) == 0)
        return refuse_units(inference, &offer->gpu);
    count_instances(inference, counts);

    unsigned devices = (unsigned)(offer->gpu.units / inference->gpu_replicas);

    if (offer->profile && !offer->profile_is_likely)
        counts[kinds++] = (struct instance_count){offer->profile, devices};
    else
        g_array_set_size(inference->gpus, devices);
    if (kinds)
        inference->model = instance_layout_count(inference->loader, inference->model, counts, kinds,
                                                 inference->gpus);
    add_idle_gpus(inference->gpus, offer->gpus);
    return true;
}
