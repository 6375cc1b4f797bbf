#include "traces/kube/nodes/instance_layout.h"

#include <stdlib.h>

#include "migpolicy/scheduler.h"

#define USUAL_SLICES 8

static void add_instance(struct arena *arena, struct mig_gpu_spec *gpu, unsigned profile,
                         unsigned start)
{
    if (!gpu->instances)
        gpu->instances = ARENA_NEW(arena, struct mig_instance, MIG_MAX_SLICES);
    ((struct mig_instance *)gpu->instances)[gpu->instance_count++] =
        (struct mig_instance){(uint8_t)profile, (uint8_t)start};
}

/* Let best-fit place all the instances as one pod on dynamic GPUs, and keep what it cuts. */
static bool pack(struct arena *arena, const struct mig_model *model,
                 const struct mig_request_spec *spec, struct mig_gpu_spec *gpus, unsigned gpu_count)
{
    struct mig_node_spec node = {
        .model = model, .gpu_count = gpu_count, .gpus = gpus, .pod_limit = 1};
    struct mig_cluster *cluster = NULL;
    struct mig_scheduler *scheduler = NULL;
    struct mig_pod pod = {0};
    struct mig_decision decision = {0};

    for (unsigned i = 0; i < gpu_count; i++)
        gpus[i] = (struct mig_gpu_spec){.mode = MIG_MODE_DYNAMIC};

    bool packed =
        mig_cluster_create(&node, 1, &cluster) == MIG_OK &&
        mig_request_create(cluster, spec, &pod.request) == MIG_OK &&
        mig_scheduler_create(
            cluster, &(struct mig_scheduler_spec){.placement = mig_builtin_find("best-fit")},
            &scheduler) == MIG_OK &&
        mig_scheduler_decide(scheduler, &pod, &decision) == MIG_OK;

    for (uint32_t i = 0; packed && i < decision.device_count; i++)
        add_instance(arena, &gpus[decision.devices[i].gpu], decision.devices[i].profile,
                     decision.devices[i].start);
    for (unsigned i = 0; i < gpu_count; i++) {
        gpus[i].mode = MIG_MODE_FIXED;
        if (gpus[i].instances)
            packed &= mig_arrange(mig_node_geometry(cluster, 0),
                                  (struct mig_instance *)gpus[i].instances, gpus[i].instance_count);
    }
    mig_scheduler_destroy(scheduler);
    mig_cluster_destroy(cluster);
    return packed;
}

static bool fit(struct arena *arena, const struct mig_model *model,
                const struct instance_count *instances, size_t kinds, unsigned gpu_count,
                GArray *gpus)
{
    char resources[MIG_MAX_PROFILES][MIG_RESOURCE_NAME_SIZE];
    struct mig_want all[MIG_MAX_PROFILES];
    struct mig_want each[MIG_MAX_PROFILES];
    g_autofree struct mig_gpu_spec *layouts = g_new0(struct mig_gpu_spec, gpu_count);
    size_t count = 0;
    bool divides = true;

    for (size_t profile = model->profile_count; profile-- > 0;) { /* The largest are listed last. */
        for (size_t i = 0; i < kinds; i++) {
            if (mig_model_find_profile(model, instances[i].profile) != (int)profile)
                continue;
            mig_profile_resource(&model->profiles[profile], resources[count]);
            all[count] =
                (struct mig_want){.resource = resources[count], .count = instances[i].count};
            each[count] = (struct mig_want){.resource = resources[count],
                                            .count = instances[i].count / gpu_count};
            divides &= instances[i].count % gpu_count == 0;
            count++;
        }
    }
    if (count < kinds)
        return false;
    if (divides &&
        pack(arena, model, &(struct mig_request_spec){.wants = each, .want_count = count}, layouts,
             1)) {
        for (unsigned i = 1; i < gpu_count; i++)
            layouts[i] = layouts[0];
    } else if (!pack(arena, model, &(struct mig_request_spec){.wants = all, .want_count = count},
                     layouts, gpu_count)) {
        return false;
    }
    g_array_append_vals(gpus, layouts, gpu_count);
    return true;
}

/* A bound from the totals alone; 0 if the model lacks a profile. */
static unsigned fewest_gpus(const struct mig_model *model, const struct instance_count *instances,
                            size_t kinds)
{
    unsigned fewest = 0;
    unsigned memory = 0;
    unsigned compute = 0;

    for (size_t i = 0; i < kinds; i++) {
        int index = mig_model_find_profile(model, instances[i].profile);

        if (index < 0)
            return 0;

        const struct mig_profile *profile = &model->profiles[index];

        memory += instances[i].count * profile->memory_slices;
        compute += instances[i].count * profile->compute_slices;
        fewest =
            MAX(fewest, (instances[i].count + profile->max_instances - 1) / profile->max_instances);
    }
    fewest = MAX(fewest, (memory + model->memory_slices - 1) / model->memory_slices);
    return MAX(fewest, (compute + model->compute_slices - 1) / model->compute_slices);
}

bool instance_layout_fit(struct arena *arena, const struct mig_model *model,
                         const struct instance_count *instances, size_t kinds, int64_t gpu_count,
                         GArray *gpus)
{
    unsigned fewest = fewest_gpus(model, instances, kinds);

    return fewest && gpu_count >= fewest && gpu_count <= MIG_MAX_GPUS_PER_NODE &&
           fit(arena, model, instances, kinds, (unsigned)gpu_count, gpus);
}

unsigned instance_layout_filled_gpus(struct arena *arena, const struct mig_model *model,
                                     const struct instance_count *instances, size_t kinds)
{
    g_autoptr(GArray) gpus = g_array_new(false, false, sizeof(struct mig_gpu_spec));
    g_autofree struct instance_count *more = g_memdup2(instances, kinds * sizeof *instances);
    unsigned count = fewest_gpus(model, instances, kinds);

    if (!instance_layout_fit(arena, model, instances, kinds, count, gpus))
        return 0;
    for (size_t i = 0; i < kinds; i++) {
        more[i].count++;
        if (instance_layout_fit(arena, model, more, kinds, count, gpus))
            return 0;
        more[i].count--;
    }
    return count;
}

static unsigned slices_of(const struct mig_model *like, const char *profile)
{
    int known = mig_model_find_profile(like, profile);
    unsigned long compute = strtoul(profile, NULL, 10);

    if (known >= 0)
        return like->profiles[known].memory_slices * USUAL_SLICES / like->memory_slices;
    return compute <= 1 ? 1 : compute == 2 ? 2 : compute <= 4 ? 4 : USUAL_SLICES;
}

/* Nodes with the same profiles share a model, so that they remain one type to the library. */
static const struct mig_model *made_up_model(struct loader *loader, const struct mig_model *like,
                                             const struct instance_count *instances, size_t kinds)
{
    struct mig_profile *profiles = ARENA_NEW(loader->arena, struct mig_profile, kinds);
    struct mig_model model = *like;

    for (guint i = 0; i < loader->models->len; i++) {
        const struct mig_model *other = loader->models->pdata[i];
        bool same =
            other->name == like->name && !other->compute_slices && other->profile_count == kinds;

        for (size_t j = 0; same && j < kinds; j++)
            same = mig_model_find_profile(other, instances[j].profile) == (int)j;
        if (same)
            return other;
    }
    for (size_t i = 0; i < kinds; i++) {
        unsigned slices = MAX(slices_of(like, instances[i].profile), 1);
        int known = mig_model_find_profile(like, instances[i].profile);
        char *name = arena_printf(loader->arena, "%.32s",
                                  known < 0 ? instances[i].profile : like->profiles[known].name);

        profiles[i] = (struct mig_profile){.name = name,
                                           .id = MIG_UNKNOWN,
                                           .memory_slices = slices,
                                           .starts = (2U << (USUAL_SLICES - slices)) - 1,
                                           .max_instances = USUAL_SLICES,
                                           .memory_mib = MIG_UNKNOWN,
                                           .multiprocessors = MIG_UNKNOWN};
    }
    model.compute_slices = 0;
    model.memory_slices = USUAL_SLICES;
    model.profiles = profiles;
    model.profile_count = kinds;
    g_ptr_array_add(loader->models, arena_copy(loader->arena, &model, sizeof model));
    return loader->models->pdata[loader->models->len - 1];
}

const struct mig_model *instance_layout_count(struct loader *loader, const struct mig_model *like,
                                              const struct instance_count *instances, size_t kinds,
                                              GArray *gpus)
{
    const struct mig_model *model = made_up_model(loader, like, instances, kinds);
    unsigned used = USUAL_SLICES;

    for (unsigned slices = USUAL_SLICES; slices > 0; slices--) {
        for (unsigned kind = 0; kind < kinds; kind++) {
            for (unsigned i = 0;
                 model->profiles[kind].memory_slices == slices && i < instances[kind].count;
                 i++, used += slices) {
                if (used + slices > USUAL_SLICES) {
                    g_array_append_vals(gpus, &(struct mig_gpu_spec){.mode = MIG_MODE_FIXED}, 1);
                    used = 0;
                }
                add_instance(loader->arena,
                             &g_array_index(gpus, struct mig_gpu_spec, gpus->len - 1), kind, used);
            }
        }
    }
    return model;
}
