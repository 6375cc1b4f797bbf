#include "traces/native/writer.h"

#include <inttypes.h>
#include <string.h>

#include "traces/history/arrivals.h"
#include "traces/model/node.h"
#include "traces/native/columns.h"
#include "traces/requests/lost_units.h"
#include "traces/speed/traits.h"

#define PIECE_BYTES 65536

static void separate(GString *list)
{
    if (list->len)
        g_string_append_c(list, '|');
}

static void add_resource(GString *names, GString *counts, const char *resource, int64_t amount,
                         bool in_millionths)
{
    separate(names);
    separate(counts);
    g_string_append(names, resource);
    if (!in_millionths || amount == MIG_FULL_SHARE) {
        g_string_append_printf(counts, "%" PRId64, in_millionths ? 1 : amount);
        return;
    }
    g_string_append_printf(counts, "0.%06" PRId64, amount);
    while (counts->str[counts->len - 1] == '0')
        g_string_truncate(counts, counts->len - 1);
}

/* A part of a GPU that is more than a plain share is written in its scheme's own words. */
static void add_want(GString *names, GString *counts, const struct loader *loader,
                     const struct mig_want *want)
{
    struct part_request part = {0};

    if (want->share && !want->match_count)
        part = part_request_of(want, loader);
    if (!part.scheme) {
        g_autofree char *name = g_strconcat(
            strchr(want->resource, '/') ? "" : CLASS_RESOURCE_PREFIX, want->resource, NULL);
        bool is_share = want->share && !want->match_count;

        add_resource(names, counts, name, is_share ? want->share : want->count, is_share);
        return;
    }
    for (enum part_key key = 0; key < PART_KEYS; key++)
        if (part.amounts[key] && part.scheme->keys[key])
            add_resource(names, counts, part.scheme->keys[key], part.amounts[key],
                         key == KEY_FRACTION);
}

static void append_resources(GString *row, const struct loader *loader,
                             const struct mig_request_spec *request)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) counts = g_string_new(NULL);

    for (size_t i = 0; i < request->want_count; i++)
        add_want(names, counts, loader, &request->wants[i]);
    for (size_t i = 0; i < request->counter_count; i++)
        add_resource(names, counts, request->counters[i].resource, request->counters[i].amount,
                     false);
    csv_append_text(row, names->str);
    g_string_append_printf(row, ",%s", counts->str);
}

static void append_cpu_and_memory(GString *row, const struct shape *shape, bool needs_unit)
{
    static const char *const suffixes[] = {"", "Ki", "Mi", "Gi", "Ti"};
    int64_t memory = shape->memory_bytes;
    size_t step = 0;

    /* kube-scheduler scores a request of 0 and no request differently. */
    if (!shape->cpu_milli && shape->cpu_padding_milli)
        g_string_append_c(row, ',');
    else if (shape->cpu_milli % 1000)
        g_string_append_printf(row, ",%" PRId64 "m", shape->cpu_milli);
    else
        g_string_append_printf(row, ",%" PRId64, shape->cpu_milli / 1000);
    for (; memory && memory % 1024 == 0 && step + 1 < G_N_ELEMENTS(suffixes); step++)
        memory /= 1024;
    if (!memory && shape->memory_padding_bytes)
        g_string_append_c(row, ',');
    else if (needs_unit && memory && !step && memory < LEAST_REAL_MEMORY)
        g_string_append_printf(row, ",%" PRId64 ".%03" PRId64 "k", memory / 1000, memory % 1000);
    else
        g_string_append_printf(row, ",%" PRId64 "%s", memory, suffixes[step]);
}

static void append_cell(GString *row, const char *text)
{
    g_string_append_c(row, ',');
    csv_append_text(row, text ? text : "");
}

static void append_constraints(GString *row, const struct shape *shape,
                               const struct mig_request_spec *request)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (size_t i = 0; i < request->model_count; i++) {
        separate(list);
        g_string_append(list, request->models[i]);
    }
    append_cell(row, list->str);
    append_cell(row, shape->node);
    g_string_truncate(list, 0);
    for (size_t i = 0; i < request->selector_count; i++) {
        separate(list);
        g_string_append_printf(list, "%s=%s", request->selector[i].key, request->selector[i].value);
    }
    append_cell(row, list->str);
    g_string_truncate(list, 0);
    for (size_t i = 0; i < request->toleration_count; i++) {
        const struct mig_toleration *toleration = &request->tolerations[i];

        separate(list);
        g_string_append(list, *toleration->key ? toleration->key : "*");
        if (!toleration->any_value)
            g_string_append_printf(list, "=%s", toleration->value);
        if (toleration->effect != MIG_EFFECT_ANY)
            g_string_append_printf(list, ":%s", effect_names[toleration->effect]);
    }
    append_cell(row, list->str);
}

static void append_lifecycle(GString *row, const struct lifecycle *life)
{
    g_string_append_printf(row, ",%s,", controller_names[lifecycle_controller(life)]);
    if (life->deadline_ms)
        append_seconds(row, life->deadline_ms);
    g_string_append_c(row, ',');
    if (life->has_timeout)
        append_seconds(row, life->timeout_ms);
    g_string_append(row, life->splits ? ",true" : ",");
}

/* The groups of columns that are written only if some pod needs them. */
struct extras {
    bool memory_needs_unit;
    bool constraints;
    bool lifecycle;
    uint32_t members;
};

/* A row that accepts one model is read as timed on that, so any other reference must be stated. */
static struct shape shape_to_write(const struct loader *loader, uint32_t number)
{
    struct shape shape = *shapes_get(loader->shapes, number);
    const struct mig_request_spec *request = shapes_request(loader->shapes, shape.request);
    const struct node_group *group =
        request->model_count == 1 && !shape.speed.measured_on ? reference_group(loader) : NULL;

    if (group && !mig_model_is_called(group->pattern->model, request->models[0]))
        shape.speed.measured_on = group->pattern->model->name;
    return shape;
}

static char *shape_cells(const struct loader *loader, uint32_t number, struct extras extras)
{
    const struct shapes *shapes = loader->shapes;
    const struct shape written = shape_to_write(loader, number);
    const struct shape *shape = &written;
    const struct mig_request_spec *request = shapes_request(shapes, shape->request);
    GString *cells = g_string_new(",");

    append_resources(cells, loader, request);
    append_cpu_and_memory(cells, shape, extras.memory_needs_unit);
    g_string_append_printf(cells, ",%d", shape->priority);
    append_cell(cells, shape->gang);
    if (extras.constraints)
        append_constraints(cells, shape, request);
    if (extras.lifecycle)
        append_lifecycle(cells, &shape->life);
    member_columns_append_cells(cells, extras.members, shape);
    return g_string_free(g_string_append_c(cells, '\n'), false);
}

static void note_extras(struct extras *extras, const struct shape *shape,
                        const struct mig_request_spec *request)
{
    const struct lifecycle *life = &shape->life;

    extras->constraints |=
        shape->node || request->model_count || request->selector_count || request->toleration_count;
    extras->lifecycle |= lifecycle_controller(life) != CONTROLLER_JOB || life->deadline_ms ||
                         life->has_timeout || life->splits;
    extras->members |= member_columns_needed(shape);
}

static void warn_of_unknown_resources(const struct loader *loader,
                                      const struct mig_request_spec *request)
{
    for (size_t i = 0; i < request->counter_count; i++) {
        const char *resource = request->counters[i].resource;
        struct resource_name name = {0};

        if (!resource_name_read(loader, resource, (struct location){0}, &name, NULL) ||
            strcmp(name.name, resource) != 0)
            input_warn(loader->warnings, (struct location){0},
                       "pods ask for \"%s\", which a native trace will take for a slip; check its "
                       "spelling, and that a node offers it",
                       SHOWN(resource));
    }
}

static void warn_of_losses(const struct loader *loader, const struct shape *shape,
                           const struct mig_request_spec *request)
{
    bool has_containers = false;
    unsigned gpu_wants = 0;

    for (size_t i = 0; i < request->want_count; i++) {
        const struct mig_want *want = &request->wants[i];
        const struct mig_want_details *details = want->details;

        has_containers |= (want->one_per_container && want->count > 1) ||
                          (details && details->container_count > 1);
        gpu_wants += g_str_equal(want->resource, MIG_GPU_RESOURCE) && !want->match_count;
    }

    const struct {
        bool applies;
        const char *text;
    } losses[] = {
        {shape->claims, "cannot hold DRA claims; their device classes are written as resources, "
                        "which no node offers"},
        {request->affinity_count || request->preference_count,
         "cannot hold node affinity, which is left out"},
        {shape->peers,
         "cannot hold pod affinity, topology spread or host ports, which are left out"},
        {shape->owner, "does not say which pods are replicas, so the kube policies will not "
                       "spread them"},
        {has_containers, "has no containers, so on nodes that share GPUs a pod is admitted, and "
                         "found short of devices, as if one container asked for them all"},
        {gpu_wants > 1, "has one request for GPUs to a pod, so a pod with parts of GPUs in several "
                        "containers will be refused or misread; edit its row"},
        {shape->admitted || shape->held || shape->life.successor,
         "cannot hold the state of a cluster: pods that were on a node must fit there anew, may "
         "get other devices, and are recreated on that node only"},
        {shape->budget_count, "cannot hold PodDisruptionBudgets, so preemption will not heed them"},
        {shape->stays && !shape->admitted,
         "cannot say that a pod must not be moved, so `defragment` may move it"},
        {shape->recorded_workload, "cannot hold what Kueue has admitted, so all workloads ask for "
                                   "their quota anew"},
        {shape->speed.table,
         "cannot hold a table of speeds; give its workload entry the key \"speeds\" again"},
        {shape->stall, "cannot hold a pod that is bound but never starts; it will run"},
    };

    warn_of_unknown_resources(loader, request);
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++)
        if (losses[i].applies)
            input_warn(loader->warnings, (struct location){0}, "a native trace %s", losses[i].text);
}

/* Would the reader take the bare amounts for a slip, beside these nodes? Without nodes they may be
 * one, and must stay bare. */
static bool memory_needs_unit(const struct loader *loader, const GArray *pods)
{
    struct memory_tally tally = {0};

    for (guint i = 0; i < pods->len; i++) {
        const struct shape *shape = shapes_get(loader->shapes, pod_at(pods, i)->shape);

        if (!shape->rejection)
            memory_tally_add(&tally, shape->memory_bytes);
    }
    return memory_is_mostly_tiny(tally) && some_node_has_real_memory(loader);
}

/* Look once at each shape that will be written. */
static struct extras find_extras(const struct loader *loader, const GArray *pods)
{
    g_autofree bool *seen = g_new0(bool, shapes_count(loader->shapes) + 1);
    struct extras extras = {.memory_needs_unit = memory_needs_unit(loader, pods)};

    for (guint i = 0; i < pods->len; i++) {
        uint32_t number = pod_at(pods, i)->shape;

        if (seen[number])
            continue;
        seen[number] = true;

        const struct shape *shape = shapes_get(loader->shapes, number);
        const struct mig_request_spec *request = shapes_request(loader->shapes, shape->request);

        if (!shape->rejection) {
            struct shape written = shape_to_write(loader, number);

            note_extras(&extras, &written, request);
            warn_of_losses(loader, shape, request);
        }
    }
    return extras;
}

void native_write(const struct loader *loader, const GArray *pods, text_sink_f *sink, void *data)
{
    const struct shapes *shapes = loader->shapes;
    struct extras extras = find_extras(loader, pods);
    g_autoptr(GString) text =
        g_string_new("name,arrival,duration,resource,count,cpu,memory,priority,gang");
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    bool needs_unit = arrivals_look_like_dates(pods);
    guint rejected = 0;

    g_string_append(text, extras.constraints ? ",gpu_spec,node,node_selector,tolerations" : "");
    g_string_append(
        text, extras.lifecycle ? ",recreated_by,active_deadline,pending_timeout,split_job" : "");
    member_columns_append_names(text, extras.members);
    g_string_append_c(text, '\n');
    for (uint32_t i = 0; i < shapes_count(shapes); i++)
        g_ptr_array_add(cells, shape_cells(loader, i, extras));
    for (guint i = 0; i < pods->len; i++) {
        const struct pod *pod = pod_at(pods, i);

        if (shapes_get(shapes, pod->shape)->rejection) {
            rejected++;
            continue;
        }
        csv_append_text(text, pod_name(pod, name));
        g_string_append_c(text, ',');
        append_seconds(text, pod->arrival_ms);
        if (needs_unit)
            g_string_append_c(text, 's');
        g_string_append_c(text, ',');
        if (pod->duration_ms != RUNS_TO_THE_END)
            append_seconds(text, pod->duration_ms);
        g_string_append(text, cells->pdata[pod->shape]);
        if (text->len >= PIECE_BYTES) {
            sink(data, text->str, text->len);
            g_string_truncate(text, 0);
        }
    }
    sink(data, text->str, text->len);
    if (rejected)
        input_warn(loader->warnings, (struct location){0},
                   "left out %s that the API server would reject", COUNTED(rejected, "pod"));
}
