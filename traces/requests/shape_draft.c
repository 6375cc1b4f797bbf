#include "traces/requests/shape_draft.h"

#include "traces/requests/lost_units.h"

#include <string.h>

static bool check_room_for_want(const struct shape_draft *draft, struct location at, GError **error)
{
    return draft->request.want_count + (draft->part.scheme != NULL) < MIG_MAX_WANTS ||
           INPUT_FAIL(error, at, "a pod may ask for at most %d kinds of device", MIG_MAX_WANTS);
}

bool shape_draft_append(struct shape_draft *draft, struct mig_want want, struct location at,
                        GError **error)
{
    if (!check_room_for_want(draft, at, error))
        return false;
    draft->wants[draft->request.want_count++] = want;
    return true;
}

static bool add_want(struct shape_draft *draft, struct mig_want want, struct location at,
                     GError **error)
{
    for (size_t i = 0; i < draft->request.want_count; i++)
        if (draft->wants[i].resource == want.resource)
            return INPUT_FAIL(error, at, "%s is asked for twice; give one total", want.resource);
    return shape_draft_append(draft, want, at, error);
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
    case RESOURCE_NOTE:
        return true;
    case RESOURCE_OF_PART:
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

static bool request_part(struct shape_draft *draft, const struct loader *loader,
                         const char *resource, struct field amount, GError **error)
{
    enum part_key key = KEY_COUNT;
    const struct sharing_scheme *scheme = sharing_scheme_of(resource, &key);

    return (draft->part.scheme || check_room_for_want(draft, amount.at, error)) &&
           part_request_read(&draft->part, loader, scheme, key, amount, error);
}

bool shape_draft_request(struct shape_draft *draft, const struct loader *loader,
                         const char *resource, struct field amount, GError **error)
{
    struct resource_name name;
    int64_t value = 0;

    if (!resource_name_read(loader, resource, amount.at, &name, error))
        return false;
    if (name.kind == RESOURCE_OF_PART)
        return request_part(draft, loader, name.name, amount, error);
    if (name.kind == RESOURCE_DEVICE)
        return request_devices(draft, name, amount, error);
    if (!(name.kind == RESOURCE_CPU ? field_cpu_milli : field_quantity)(amount, &value, error))
        return false;
    draft->memory_lacks_unit |=
        name.kind == RESOURCE_MEMORY && memory_lacks_unit(amount.text, value);
    return shape_draft_add(draft, name, value, amount.at, error);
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

/* HAMi's count of GPUs is the plain nvidia.com/gpu, which may have come in any order. */
static uint32_t add_request_with_part(const struct shape_draft *draft, struct loader *loader)
{
    struct mig_request_spec request = draft->request;
    struct part_request part = draft->part;
    struct mig_want wants[MIG_MAX_WANTS];
    struct mig_want_details details;

    request.wants = wants;
    request.want_count = 0;
    for (const struct mig_want *want = draft->wants;
         want < draft->wants + draft->request.want_count; want++) {
        if (want->share || g_strcmp0(want->resource, part.scheme->keys[KEY_COUNT]) != 0) {
            wants[request.want_count++] = *want;
        } else {
            part.amounts[KEY_COUNT] = want->count;
            part.has_count = true;
        }
    }

    struct mig_want last = part_request_want(&part, loader, &details);

    /* Whole GPUs that are asked for in two ways are one want. */
    for (size_t i = 0; !last.share && i < request.want_count; i++) {
        if (!wants[i].share && strcmp(wants[i].resource, last.resource) == 0) {
            wants[i].count = MAX(wants[i].count, last.count);
            last.count = 0;
        }
    }
    if (last.count)
        wants[request.want_count++] = last;
    return shapes_add_request(loader->shapes, &request);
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
    draft->shape.request = draft->part.scheme ? add_request_with_part(draft, loader)
                                              : shapes_add_request(loader->shapes, &draft->request);
    return shapes_add(loader->shapes, &draft->shape);
}

const char *const controller_names[] = {"", "none", "job", "deployment", "daemonset", NULL};

bool controller_read(struct field field, enum controller *out, GError **error)
{
    unsigned index = 0;
    bool read = field_choice(field, controller_names + 1, &index, error);

    *out = index + 1;
    return read;
}

bool deadline_check(struct field field, int64_t deadline_ms, GError **error)
{
    return deadline_ms > 0 ||
           FIELD_FAIL(field, error, "a time above 0; leave it out for no deadline");
}

bool lifecycle_read(const struct value *map, struct lifecycle *life, GError **error)
{
    const struct value *controller = value_get(map, "recreated_by");
    const struct value *deadline = value_get(map, "active_deadline");

    life->has_timeout = value_get(map, "pending_timeout") != NULL;
    return (!controller || controller_read(value_field(controller), &life->controller, error)) &&
           value_get_time_ms(map, "pending_timeout", &life->timeout_ms, error) &&
           value_get_time_ms(map, "active_deadline", &life->deadline_ms, error) &&
           (!deadline || deadline_check(value_field(deadline), life->deadline_ms, error));
}
