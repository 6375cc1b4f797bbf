#include "traces/synthetic/inline_pods.h"

#include "traces/loader/gpu_models.h"
#include "traces/requests/labels.h"
#include "traces/requests/lost_units.h"

static bool read_models(const struct loader *loader, const struct value *value,
                        struct shape_draft *draft, GError **error)
{
    if (value->kind != VALUE_LIST && !(value_expect(value, VALUE_TEXT, error) &&
                                       shape_draft_models(draft, value_field(value), error)))
        return false;
    FOR_EACH_CHILD(model, value)
        if (!shape_draft_models(draft, value_field(model), error))
            return false;
    for (size_t i = 0; i < draft->request.model_count; i++)
        if (!models_find(loader, (struct field){value->name, draft->models[i], value->at}, error))
            return false;
    return true;
}

bool inline_shape_read(struct loader *loader, const struct value *entry, uint32_t *shape,
                       GError **error)
{
    struct shape_draft draft = {0};
    struct mig_request_spec *request = &draft.request;
    const struct value *requests = value_get(entry, "requests");
    const struct value *models = value_get(entry, "gpu_spec");
    int64_t priority = 0;
    bool preempts = true;

    if (!value_expect(requests, VALUE_MAP, error))
        return false;
    FOR_EACH_CHILD(amount, requests)
        if (!shape_draft_request(&draft, loader, amount->name, value_field(amount), error))
            return false;
    if (!value_get_integer(entry, "priority", INT32_MIN, INT32_MAX, &priority, error) ||
        !value_get_boolean(entry, "preempts", &preempts, error) ||
        !lifecycle_read(entry, &draft.shape.life, error) ||
        !speed_traits_read(loader, entry, &draft.shape.speed, error) ||
        !value_get_text(entry, "namespace", &draft.shape.space, error) ||
        !value_get_text(entry, "team", &draft.shape.team, error) ||
        !value_get_text(entry, "queue", &draft.shape.queue, error) ||
        !value_get_text(entry, "gang", &draft.shape.gang, error) ||
        !value_get_text(entry, "node", &draft.shape.node, error) ||
        (models && !read_models(loader, models, &draft, error)) ||
        !labels_read(loader->arena, value_get(entry, "node_selector"), &request->selector,
                     &request->selector_count, error) ||
        !tolerations_read(loader->arena, value_get(entry, "tolerations"), &request->tolerations,
                          &request->toleration_count, error))
        return false;
    if (draft.memory_lacks_unit)
        lost_units_note(loader, draft.shape.memory_bytes, requests->at);
    draft.shape.priority = (int32_t)priority;
    draft.shape.life.never_preempts = !preempts;
    *shape = shape_draft_finish(&draft, loader);
    return true;
}

static bool read_pod(struct loader *loader, const struct value *entry, GArray *pods, GError **error)
{
    struct pod pod = {.duration_ms = RUNS_TO_THE_END};
    int64_t replicas = 1;

    if (!value_expect_keys(entry, KEYS("name", "at", "duration", "replicas", SHAPE_KEYS), error) ||
        !value_get_text(entry, "name", &pod.name, error) ||
        !value_get_time_ms(entry, "at", &pod.arrival_ms, error) ||
        !value_get_time_ms(entry, "duration", &pod.duration_ms, error) ||
        !value_get_integer(entry, "replicas", 0, MAX_PODS, &replicas, error) ||
        !inline_shape_read(loader, entry, &pod.shape, error))
        return false;

    struct shape shape = *shapes_get(loader->shapes, pod.shape);

    shape.life.owns_name = true;
    pod.shape = shapes_add(loader->shapes, &shape);
    if (!pod.name || !*pod.name)
        pod.name = arena_printf(loader->arena, "unnamed%zu", loader->pod_count);
    if (!pods_reserve(loader, (size_t)replicas, entry->at, error))
        return false;
    for (uint32_t i = 0; i < replicas; i++) {
        pod.serial = SERIAL(replicas > 1 ? i : NO_SERIAL);
        g_array_append_val(pods, pod);
    }
    return true;
}

bool inline_pods_read(struct loader *loader, const struct value *list, GArray *pods, GError **error)
{
    if (!value_expect(list, VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(entry, list)
        if (!read_pod(loader, entry, pods, error))
            return false;
    return true;
}
