#include "traces/kube/pod_requests.h"

#include <string.h>

#define MOST_RESOURCES (MIG_MAX_WANTS + MAX_COUNTERS)

enum {
    CPU,
    MEMORY
}; /* The first two of a pod's resources. */

struct sum {
    int64_t running; /* Ordinary containers and sidecars. */
    int64_t peak;    /* While the init containers run. */
};

struct total {
    struct resource_name resource;
    struct sum plain;
    struct sum padded;
    int64_t in_container; /* What the current container asks for, or -1. */
    int64_t most_in_one;
};

struct reader {
    struct loader *loader;
    struct arena *scratch;
    struct shape *shape;
    struct total totals[MOST_RESOURCES];
    size_t count;
    const char *list; /* The current container is spec.LIST[INDEX]. */
    size_t index;
};

G_GNUC_PRINTF(2, 3)
static void reject(struct reader *reader, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!reader->shape->rejection)
        reader->shape->rejection =
            arena_printf(reader->scratch, "Invalid: spec.%s[%zu].resources.%s", reader->list,
                         reader->index, problem);
}

static struct total *find_total(struct reader *reader, const struct value *amount, GError **error)
{
    for (size_t i = 0; i < reader->count; i++)
        if (strcmp(reader->totals[i].resource.name, amount->name) == 0)
            return &reader->totals[i];

    struct resource_name name = resource_name_as_given(reader->loader, amount->name);
    g_autoptr(GError) unknown = NULL;

    if (reader->count == MOST_RESOURCES) {
        input_set_error(error, amount->at, "a pod may ask for at most %d resources",
                        MOST_RESOURCES);
        return NULL;
    }
    /* Kubernetes takes any name, and such a pod would wait for ever; so this is not an error. */
    if (name.kind == RESOURCE_COUNTER &&
        !resource_name_read(reader->loader, amount->name, (struct location){amount->at.path, 0},
                            &(struct resource_name){0}, &unknown))
        input_warn(reader->loader->warnings, (struct location){0}, "%s", unknown->message);
    reader->totals[reader->count] = (struct total){.resource = name, .in_container = -1};
    return &reader->totals[reader->count++];
}

/* CPU in thousandths, and the rest in units. `part` is "limits" or "requests". */
static bool read_amount(struct reader *reader, const char *part, const struct value *value,
                        enum resource_kind kind, int64_t *amount, GError **error)
{
    struct field field = value_field(value);
    bool negative = *field.text == '-';
    int64_t thousandths = 0;

    field.text += negative;
    if (!(kind == RESOURCE_CPU ? field_cpu_milli : field_quantity)(field, amount, error))
        return false;
    if (negative && *amount)
        reject(reader, "%s[%s]: Invalid value: \"%s\": must be greater than or equal to 0", part,
               value->name, value->text);
    else if (strchr(value->name, '/') && field_cpu_milli(field, &thousandths, NULL) &&
             thousandths % 1000)
        reject(reader, "%s[%s]: Invalid value: \"%" G_GINT64_FORMAT "m\": must be an integer", part,
               value->name, thousandths);
    else if (kind == RESOURCE_COUNTER && !strchr(value->name, '/') &&
             strcmp(value->name, "ephemeral-storage") != 0 &&
             !g_str_has_prefix(value->name, "hugepages-"))
        reject(reader,
               "%s[%s]: Invalid value: \"%s\": must be a standard resource type or fully qualified",
               part, value->name, value->name);
    return true;
}

static void check_against_limit(struct reader *reader, const struct value *request, int64_t amount,
                                const struct value *limit, int64_t most)
{
    bool overcommits =
        !strchr(request->name, '/') && !g_str_has_prefix(request->name, "hugepages-");

    if (!limit && !overcommits)
        reject(reader,
               "limits: Required value: Limit must be set for non overcommitable resources");
    else if (limit && (overcommits ? amount > most : amount != most))
        reject(reader, "requests: Invalid value: \"%s\": must be %sequal to %s limit of %s",
               request->text, overcommits ? "less than or " : "", request->name, limit->text);
}

/* A limit without a request is the request. */
static bool read_container(struct reader *reader, const struct value *resources, GError **error)
{
    for (const char *const *part = KEYS("limits", "requests"); *part; part++) {
        if (!value_expect(value_get(resources, *part), VALUE_MAP, error))
            return false;
        FOR_EACH_CHILD(value, value_get(resources, *part)) {
            struct total *total = find_total(reader, value, error);
            int64_t amount = 0;

            if (!total || !read_amount(reader, *part, value, total->resource.kind, &amount, error))
                return false;
            if (**part == 'r')
                check_against_limit(reader, value, amount,
                                    value_get(value_get(resources, "limits"), value->name),
                                    total->in_container);
            total->in_container = amount;
        }
    }
    return true;
}

static void add_to_sum(struct sum *sum, int64_t amount, bool keeps_running)
{
    if (keeps_running)
        sum->running = MIN(sum->running + amount, 2 * QUANTITY_LIMIT);
    else
        sum->peak = MAX(sum->peak, sum->running + amount);
}

static bool add_containers(struct reader *reader, const struct value *spec, const char *list,
                           GError **error)
{
    static const int64_t paddings[] = {[CPU] = CPU_PADDING_MILLI, [MEMORY] = MEMORY_PADDING_BYTES};

    reader->list = list;
    reader->index = 0;
    if (!value_expect(value_get(spec, list), VALUE_LIST, error))
        return false;
    FOR_EACH_CHILD(container, value_get(spec, list)) {
        bool keeps_running =
            *list == 'c' || strcmp(value_text(container, "restartPolicy", ""), "Always") == 0;

        if (!value_expect_keys(value_get(container, "resources"),
                               KEYS("limits", "requests", "claims"), error) ||
            !read_container(reader, value_get(container, "resources"), error))
            return false;
        for (size_t i = 0; i < reader->count; i++) {
            struct total *total = &reader->totals[i];
            int64_t amount = MAX(total->in_container, 0);

            add_to_sum(&total->plain, amount, keeps_running);
            add_to_sum(&total->padded,
                       total->in_container < 0 && i <= MEMORY ? paddings[i] : amount,
                       keeps_running);
            total->most_in_one = MAX(total->most_in_one, amount);
            total->in_container = -1;
        }
        reader->index++;
    }
    return true;
}

/* Pod-level requests replace the containers' sums, and overhead comes on top. */
static bool adjust(struct reader *reader, const struct value *amounts, bool replaces,
                   GError **error)
{
    FOR_EACH_CHILD(value, amounts) {
        struct total *total = find_total(reader, value, error);
        int64_t amount = 0;

        if (!total || !read_amount(reader, "requests", value, total->resource.kind, &amount, error))
            return false;
        total->plain =
            (struct sum){amount + (replaces ? 0 : MAX(total->plain.running, total->plain.peak)), 0};
        total->padded = (struct sum){
            amount + (replaces ? 0 : MAX(total->padded.running, total->padded.peak)), 0};
    }
    return true;
}

/* A pod-level limit stands in for a request that neither the pod nor any container makes. */
static bool apply_pod_limits(struct reader *reader, const struct value *limits, GError **error)
{
    for (size_t i = CPU; i <= MEMORY; i++) {
        struct total *total = &reader->totals[i];
        const struct value *limit = value_get(limits, total->resource.name);

        if (limit && !total->most_in_one) {
            if (!read_amount(reader, "limits", limit, total->resource.kind, &total->plain.running,
                             error))
                return false;
            total->padded = total->plain;
        }
    }
    return true;
}

bool pod_requests_read(struct loader *loader, const struct value *pod, struct arena *scratch,
                       struct shape_draft *draft, GError **error)
{
    const struct value *spec = value_get(pod, "spec");
    struct reader reader = {
        .loader = loader, .scratch = scratch, .shape = &draft->shape, .count = MEMORY + 1};
    int64_t paddings[MEMORY + 1] = {0};

    reader.totals[CPU] = (struct total){.resource = {RESOURCE_CPU, "cpu"}, .in_container = -1};
    reader.totals[MEMORY] =
        (struct total){.resource = {RESOURCE_MEMORY, "memory"}, .in_container = -1};
    if (!add_containers(&reader, spec, "initContainers", error) ||
        !add_containers(&reader, spec, "containers", error) ||
        !apply_pod_limits(&reader, value_path(spec, "resources limits"), error) ||
        !adjust(&reader, value_path(spec, "resources requests"), true, error) ||
        !adjust(&reader, value_get(spec, "overhead"), false, error))
        return false;
    if (!value_first(value_get(spec, "containers")))
        draft->shape.rejection = "Invalid: spec.containers: Required value";
    for (size_t i = 0; i < reader.count; i++) {
        const struct total *total = &reader.totals[i];
        int64_t amount = MAX(total->plain.running, total->plain.peak);

        if (!shape_draft_add(draft, total->resource, amount, spec->at, error))
            return false;
        if (total->resource.kind == RESOURCE_DEVICE && amount > 1)
            draft->wants[draft->request.want_count - 1].one_per_container = total->most_in_one == 1;
        if (i <= MEMORY)
            paddings[i] = MAX(total->padded.running, total->padded.peak) - amount;
    }
    draft->shape.cpu_padding_milli = paddings[CPU];
    draft->shape.memory_padding_bytes = paddings[MEMORY];
    return true;
}
