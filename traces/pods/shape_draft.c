#include "traces/pods/shape_draft.h"

#include <string.h>

static bool add_want(struct shape_draft *draft, struct mig_want want, struct location at,
                     GError **error)
{
    for (size_t i = 0; i < draft->request.want_count; i++)
        if (draft->wants[i].resource == want.resource)
            return INPUT_FAIL(error, at, "%s is asked for twice; give one total", want.resource);
    if (draft->request.want_count == MIG_MAX_WANTS)
        return INPUT_FAIL(error, at, "a pod may ask for at most %d kinds of device", MIG_MAX_WANTS);
    draft->wants[draft->request.want_count++] = want;
    return true;
}

static bool add_counter(struct shape_draft *draft, struct mig_counter counter, struct location at,
                        GError **error)
{
    for (size_t i = 0; i < draft->request.counter_count; i++)
        if (draft->counters[i].resource == counter.resource)
            return INPUT_FAIL(error, at, "%s is asked for twice; give one total",
                              SHOWN(counter.resource));
    if (draft->request.counter_count == MAX_COUNTERS)
        return INPUT_FAIL(error, at, "a pod may ask for at most %d other resources", MAX_COUNTERS);
    draft->counters[draft->request.counter_count++] = counter;
    return true;
}

bool shape_draft_add(struct shape_draft *draft, struct resource_name resource, int64_t amount,
                     struct location at, GError **error)
{
    if (amount > (resource.kind == RESOURCE_DEVICE ? MIG_MAX_DEVICE_COUNT : QUANTITY_LIMIT))
        return INPUT_FAIL(
            error, at,
            "the request for %s passes the limit of 1,000,000 devices, or 1Pi of anything else",
            SHOWN(resource.name));
    switch (resource.kind) {
    case RESOURCE_CPU:
        draft->shape.cpu_milli = amount;
        return draft->has_cpu = true;
    case RESOURCE_MEMORY:
        draft->shape.memory_bytes = amount;
        return draft->has_memory = true;
    case RESOURCE_DEVICE:
        return !amount ||
               add_want(draft,
                        (struct mig_want){.resource = resource.name, .count = (uint32_t)amount}, at,
                        error);
    case RESOURCE_COUNTER:
        break;
    }
    return !amount || add_counter(draft, (struct mig_counter){resource.name, amount}, at, error);
}

static bool request_devices(struct shape_draft *draft, struct resource_name resource,
                            struct field amount, GError **error)
{
    bool is_gpu = strcmp(resource.name, MIG_GPU_RESOURCE) == 0;
    int64_t millionths = 0;

    if (!field_millionths(amount, &millionths, error))
        return false;
    if (millionths % MIG_FULL_SHARE == 0)
        return shape_draft_add(draft, resource, millionths / MIG_FULL_SHARE, amount.at, error);
    if (is_gpu && millionths < MIG_FULL_SHARE)
        return add_want(
            draft,
            (struct mig_want){.resource = resource.name, .count = 1, .share = (uint32_t)millionths},
            amount.at, error);
    return FIELD_FAIL(amount, error,
                      is_gpu ? "a whole number of GPUs, or a share below 1"
                             : "a whole number; only nvidia.com/gpu comes in shares");
}

bool shape_draft_request(struct shape_draft *draft, const struct loader *loader,
                         const char *resource, struct field amount, GError **error)
{
    struct resource_name name;
    int64_t value = 0;

    if (!resource_name_read(loader, resource, amount.at, &name, error))
        return false;
    if (name.kind == RESOURCE_DEVICE)
        return request_devices(draft, name, amount, error);
    return (name.kind == RESOURCE_CPU ? field_cpu_milli : field_quantity)(amount, &value, error) &&
           shape_draft_add(draft, name, value, amount.at, error);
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
    if (!draft->has_cpu)
        draft->shape.cpu_padding_milli = CPU_PADDING_MILLI;
    if (!draft->has_memory)
        draft->shape.memory_padding_bytes = MEMORY_PADDING_BYTES;
    draft->request.wants = draft->wants;
    draft->request.counters = draft->counters;
    draft->request.models = draft->models;
    draft->shape.request = shapes_add_request(loader->shapes, &draft->request);
    return shapes_add(loader->shapes, &draft->shape);
}
