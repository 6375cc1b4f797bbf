#include "traces/kube/pods/requests.h"

#include <string.h>

#include "traces/kube/objects/store.h"
#include "traces/kube/pods/annotations.h"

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
    const char *given_name; /* `resource` may have a more usual one. */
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
    bool names_parts;
    struct mig_want parts[MIG_MAX_WANTS]; /* Of the containers that keep running. */
    size_t part_count;
    struct mig_want init_part; /* The largest of the others. */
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
        if (strcmp(reader->totals[i].given_name, amount->name) == 0)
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
    reader->names_parts |= name.kind == RESOURCE_OF_PART;
    reader->totals[reader->count] =
        (struct total){.given_name = amount->name, .resource = name, .in_container = -1};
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

static bool take_part_amount(struct reader *reader, struct total *total, struct part_request *part,
                             struct location at, GError **error)
{
    enum part_key key = KEY_COUNT;
    const struct sharing_scheme *scheme = sharing_scheme_of(total->resource.name, &key);
    int64_t amount = total->in_container;

    if (!scheme && part->scheme &&
        strcmp(total->resource.name, part->scheme->keys[KEY_COUNT]) == 0) {
        scheme = part->scheme;
        key = KEY_COUNT;
    }
    if (amount < 0 || !scheme || !scheme->per_container)
        return true;
    total->in_container = -1;
    return part_request_set(part, reader->loader, scheme, key, amount, at, error);
}

static int64_t weight_of(const struct mig_want *part)
{
    return (int64_t)part->count * part->share;
}

/* Under HAMi and Volcano each container has a part of its own, so its amounts join no sum. */
static bool take_part(struct reader *reader, struct location at, bool keeps_running, GError **error)
{
    struct part_request part = {0};

    /* The second pass finds an nvidia.com/gpu that was listed before the scheme's own resources. */
    for (size_t i = 0; i < 2 * reader->count; i++)
        if (!take_part_amount(reader, &reader->totals[i % reader->count], &part, at, error))
            return false;
    if (!part.scheme)
        return true;

    struct mig_want want = part_request_want(
        &part, reader->loader, ARENA_NEW(reader->scratch, struct mig_want_details, 1));

    if (!keeps_running && weight_of(&want) > weight_of(&reader->init_part))
        reader->init_part = want;
    if (!keeps_running || !want.count)
        return true;
    if (reader->part_count == MIG_MAX_WANTS)
        return INPUT_FAIL(error, at, "at most %d containers of a pod may ask for parts of GPUs",
                          MIG_MAX_WANTS);
    reader->parts[reader->part_count++] = want;
    return true;
}

static bool is_sidecar(const struct value *container)
{
    return value_text_is(container, "restartPolicy", "Always");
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
        bool keeps_running = *list == 'c' || is_sidecar(container);

        if (!value_expect_keys(value_get(container, "resources"),
                               KEYS("limits", "requests", "claims"), error) ||
            !read_container(reader, value_get(container, "resources"), error) ||
            (reader->names_parts && !take_part(reader, container->at, keeps_running, error)))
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

/* Say which container gets how many of a want's devices, if they are all the running ones'. */
static void divide_among_containers(struct reader *reader, const struct value *spec,
                                    const char *resource, struct mig_want *want)
{
    g_autoptr(GArray) counts = g_array_new(false, false, sizeof(uint32_t));
    int64_t left = want->count;

    for (const char *const *list = KEYS("initContainers", "containers"); *list; list++) {
        FOR_EACH_CHILD(container, value_get(spec, *list)) {
            const struct value *limit =
                value_get(value_path(container, "resources limits"), resource);
            int64_t count = 0;

            if (limit && (**list == 'c' || is_sidecar(container)) &&
                field_quantity(value_field(limit), &count, NULL) && count) {
                g_array_append_vals(counts, &(uint32_t){(uint32_t)count}, 1);
                left -= count;
            }
        }
    }
    if (left)
        return;

    want->details = ARENA_MAKE(
        reader->scratch, struct mig_want_details,
        .containers = arena_copy(reader->scratch, counts->data, counts->len * sizeof(uint32_t)),
        .container_count = counts->len);
}

static bool add_total(struct reader *reader, const struct total *total, int64_t amount,
                      const struct value *spec, struct shape_draft *draft, GError **error)
{
    if (total->resource.kind == RESOURCE_OF_PART)
        return !amount ||
               shape_draft_request(draft, reader->loader, total->resource.name,
                                   (struct field){total->resource.name,
                                                  FORMATTED("%" G_GINT64_FORMAT, amount), spec->at},
                                   error);
    if (!shape_draft_add(draft, total->resource, amount, spec->at, error))
        return false;
    if (total->resource.kind == RESOURCE_DEVICE && amount > 1) {
        struct mig_want *want = &draft->wants[draft->request.want_count - 1];

        want->one_per_container = total->most_in_one == 1;
        if (total->most_in_one > 1 && total->most_in_one < amount &&
            gpu_summary(reader->loader)->has_replicas)
            divide_among_containers(reader, spec, total->given_name, want);
    }
    return total->resource.kind != RESOURCE_COUNTER || !amount ||
           kube_class_of_resource(reader->loader, total->resource.name) ||
           resource_check_counted_gpu(reader->loader, total->resource.name, spec->at, error);
}

/* An init container's part counts only if it is larger than all that comes after it. */
static bool add_parts(const struct reader *reader, struct location at, struct shape_draft *draft,
                      GError **error)
{
    int64_t running = 0;

    for (size_t i = 0; i < reader->part_count; i++)
        running += weight_of(&reader->parts[i]);
    if (weight_of(&reader->init_part) > running && !draft->request.want_count)
        return shape_draft_append(draft, reader->init_part, at, error);
    for (size_t i = 0; i < reader->part_count; i++)
        if (!shape_draft_append(draft, reader->parts[i], at, error))
            return false;
    return true;
}

bool pod_requests_read(struct loader *loader, const struct value *pod, struct arena *scratch,
                       struct shape_draft *draft, GError **error)
{
    const struct value *spec = value_get(pod, "spec");
    struct reader reader = {
        .loader = loader, .scratch = scratch, .shape = &draft->shape, .count = MEMORY + 1};
    int64_t paddings[MEMORY + 1] = {0};

    reader.totals[CPU] =
        (struct total){.given_name = "cpu", .resource = {RESOURCE_CPU, "cpu"}, .in_container = -1};
    reader.totals[MEMORY] = (struct total){
        .given_name = "memory", .resource = {RESOURCE_MEMORY, "memory"}, .in_container = -1};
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

        if (!add_total(&reader, total, amount, spec, draft, error))
            return false;
        if (i <= MEMORY)
            paddings[i] = MAX(total->padded.running, total->padded.peak) - amount;
    }
    draft->shape.cpu_padding_milli = paddings[CPU];
    draft->shape.memory_padding_bytes = paddings[MEMORY];
    if (!add_parts(&reader, spec->at, draft, error) ||
        !pod_annotations_read(loader, pod, draft, error))
        return false;
    held_gpus_read(loader, pod, scratch, draft);
    return true;
}
