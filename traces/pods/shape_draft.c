#include "traces/pods/shape_draft.h"

#include <string.h>

#include "traces/resource_name.h"

static bool want_devices(struct shape_draft *draft, const char *resource, struct field amount,
                         GError **error)
{
    int64_t millionths = 0;

    if (!field_millionths(amount, &millionths, error))
        return false;

    bool is_gpu = strcmp(resource, MIG_GPU_RESOURCE) == 0;
    bool is_share = is_gpu && millionths < MIG_FULL_SHARE;

    if (!is_share &&
        (millionths % MIG_FULL_SHARE || millionths / MIG_FULL_SHARE > MIG_MAX_DEVICE_COUNT))
        return FIELD_FAIL(
            amount, error,
            is_gpu ? "a whole number of GPUs up to 1,000,000, or a share below 1"
                   : "a whole number up to 1,000,000; only nvidia.com/gpu comes in shares");
    if (!millionths)
        return true;
    for (size_t i = 0; i < draft->request.want_count; i++)
        if (draft->wants[i].resource == resource)
            return INPUT_FAIL(error, amount.at, "%s is asked for twice; give one total", resource);
    if (draft->request.want_count == MIG_MAX_WANTS)
        return INPUT_FAIL(error, amount.at, "a pod may ask for at most %d kinds of device",
                          MIG_MAX_WANTS);
    draft->wants[draft->request.want_count++] =
        (struct mig_want){.resource = resource,
                          .count = is_share ? 1 : (uint32_t)(millionths / MIG_FULL_SHARE),
                          .share = is_share ? (uint32_t)millionths : 0};
    return true;
}

static bool want_counter(struct shape_draft *draft, const char *resource, struct field amount,
                         GError **error)
{
    struct mig_counter counter = {.resource = resource};

    if (!field_quantity(amount, &counter.amount, error))
        return false;
    for (size_t i = 0; i < draft->request.counter_count; i++)
        if (draft->counters[i].resource == resource)
            return INPUT_FAIL(error, amount.at, "%s is asked for twice; give one total",
                              SHOWN(resource));
    if (draft->request.counter_count == MAX_COUNTERS)
        return INPUT_FAIL(error, amount.at, "a pod may ask for at most %d other resources",
                          MAX_COUNTERS);
    if (counter.amount)
        draft->counters[draft->request.counter_count++] = counter;
    return true;
}

bool shape_draft_request(struct shape_draft *draft, const struct loader *loader,
                         const char *resource, struct field amount, GError **error)
{
    struct resource_name name;

    if (!resource_name_read(loader, resource, amount.at, &name, error))
        return false;
    switch (name.kind) {
    case RESOURCE_CPU:
        return field_cpu_milli(amount, &draft->shape.cpu_milli, error);
    case RESOURCE_MEMORY:
        return field_quantity(amount, &draft->shape.memory_bytes, error);
    case RESOURCE_DEVICE:
        return want_devices(draft, name.name, amount, error);
    case RESOURCE_COUNTER:
        break;
    }
    return want_counter(draft, name.name, amount, error);
}

bool shape_draft_models(struct shape_draft *draft, struct field list, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list.text, "|", -1);

    for (char **name = names; *name; name++) {
        if (!*g_strstrip(*name) || draft->request.model_count == MAX_MODELS)
            return FIELD_FAIL(list, error, "up to 64 GPU models separated by \"|\"");
        draft->models[draft->request.model_count++] = g_intern_string(*name);
    }
    return true;
}

uint32_t shape_draft_finish(struct shape_draft *draft, struct loader *loader)
{
    draft->request.wants = draft->wants;
    draft->request.counters = draft->counters;
    draft->request.models = draft->models;
    draft->shape.request = shapes_add_request(loader->shapes, &draft->request);
    return shapes_add(loader->shapes, &draft->shape);
}
