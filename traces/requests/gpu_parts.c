#include "traces/requests/gpu_parts.h"

#include "traces/loader/inventory.h"

static bool describes_gpus(const struct loader *loader)
{
    for (guint i = 0; i < loader->groups->len; i++) {
        const struct mig_node_spec *pattern =
            g_array_index(loader->groups, struct node_group, i).pattern;

        if (pattern && pattern->gpu_count)
            return true;
    }
    return false;
}

static bool has_scheme(const struct mig_node_spec *node, const struct sharing_scheme *scheme)
{
    return scheme->name && g_strcmp0(mig_node_label(node, MIG_LABEL_SCHEME), scheme->name) == 0;
}

static struct scheme_summary summarise_scheme(const struct loader *loader,
                                              const struct sharing_scheme *scheme)
{
    const struct mig_node_spec *nodes = (const void *)loader->nodes->data;
    struct scheme_summary summary = {.memory_unit_mib = scheme->memory_unit_mib};

    for (guint i = 0; i < loader->nodes->len; i++)
        summary.has_own_nodes |= has_scheme(&nodes[i], scheme);
    summary.any_scheme = scheme->name && !summary.has_own_nodes && describes_gpus(loader);
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = &nodes[i];
        bool gives =
            scheme->name && !summary.any_scheme ? has_scheme(node, scheme) : !node->claims_only;

        if (!gives || node_gpus_in_mode(node, MIG_MODE_FIXED) == node->gpu_count)
            continue;
        if (mig_node_label(node, LABEL_MEMORY_IN_MIB))
            summary.memory_unit_mib = 1;
        summary.largest_mib = MAX(summary.largest_mib, mig_node_gpu_memory(node));
        if (!mig_node_gpu_memory(node) && !summary.unsized_node)
            summary.unsized_node = node->name;
    }
    return summary;
}

static void note_model(struct gpu_summary *summary, const struct mig_model *model)
{
    for (size_t i = 0; i < summary->model_count; i++)
        if (summary->models[i] == model)
            return;
    if (summary->model_count < MAX_MODELS)
        summary->models[summary->model_count++] = model;
}

DEFINE_LOADER_STATE(gpu_summary, 0)

const struct gpu_summary *gpu_summary(const struct loader *loader)
{
    struct gpu_summary *summary = gpu_summary_of(loader);

    if (summary->nodes_plus_one == loader->nodes->len + 1)
        return summary;
    *summary = (struct gpu_summary){.nodes_plus_one = loader->nodes->len + 1};
    for (size_t i = 0; i < SCHEMES; i++)
        summary->schemes[i] = summarise_scheme(loader, &sharing_schemes[i]);
    for (guint i = 0; i < loader->nodes->len; i++) {
        const struct mig_node_spec *node = inventory_node(loader, i);

        summary->has_replicas |= node->plugin && node->plugin->shared_count;
        if (node->gpu_count && mig_node_label(node, MIG_LABEL_SCHEME))
            note_model(summary, node->model);
    }
    return summary;
}

int gpu_number_by_id(const struct loader *loader, uint32_t node, const char *id)
{
    const struct mig_node_spec *spec = inventory_node(loader, node);
    struct gpu_summary *summary = gpu_summary_of(loader);

    gpu_summary(loader); /* It forgets the numbers if nodes have been added. */

    if (!summary->ids)
        summary->ids = ARENA_NEW(loader->arena, const char **, loader->nodes->len);
    if (!summary->ids[node])
        summary->ids[node] = ARENA_NEW(loader->arena, const char *, spec->gpu_count + 1);
    for (unsigned gpu = 0; gpu < spec->gpu_count; gpu++) {
        const char **known = &summary->ids[node][gpu];

        if (node_gpu(spec, gpu).mode == MIG_MODE_FIXED)
            continue;
        if (!*known)
            *known = id ? arena_text(loader->arena, id) : "";
        else if (g_strcmp0(*known, id) != 0)
            continue;
        return (int)gpu;
    }
    return -1;
}

#define MOST_MIB INT32_MAX /* More than any GPU has. */

static const struct scheme_summary *summary_of(const struct loader *loader,
                                               const struct sharing_scheme *scheme)
{
    return &gpu_summary(loader)->schemes[scheme - sharing_schemes];
}

static bool check_sizes_are_known(const struct loader *loader, const struct sharing_scheme *scheme,
                                  struct location at, GError **error)
{
    const char *node = summary_of(loader, scheme)->unsized_node;
    const char *key = scheme->keys[KEY_MEMORY];

    return !node || loader_ignores(loader, key) ||
           INPUT_FAIL(
               error, at,
               "%s is an amount of memory, and that of the GPUs of node %s is unknown. Give "
               "the node the label \"nvidia.com/gpu.memory: MIB\", or write \"ignore: [%s]\" "
               "to keep such pods off such nodes",
               key, SHOWN(node), key);
}

bool part_request_set(struct part_request *request, const struct loader *loader,
                      const struct sharing_scheme *scheme, enum part_key key, int64_t amount,
                      struct location at, GError **error)
{
    static const struct {
        int64_t most;
        const char *text;
    } limits[PART_KEYS] = {[KEY_COUNT] = {MIG_MAX_DEVICE_COUNT, "1,000,000"},
                           [KEY_PERCENT] = {100, "100"},
                           [KEY_FRACTION] = {MIG_FULL_SHARE, "1"},
                           [KEY_THOUSANDTHS] = {1000, "1000"}};

    if (request->scheme && request->scheme != scheme)
        return INPUT_FAIL(error, at,
                          "%s belongs to another way of sharing GPUs than the rest of the request; "
                          "use the names of one",
                          scheme->keys[key]);
    if (scheme->per_container && request->amounts[key])
        return INPUT_FAIL(error, at, "%s is asked for twice; give one total", scheme->keys[key]);
    if (limits[key].most && amount > limits[key].most)
        return INPUT_FAIL(error, at, "%s is too large; expected at most %s", scheme->keys[key],
                          limits[key].text);
    request->scheme = scheme;
    request->amounts[key] = amount;
    request->has_count |= key == KEY_COUNT;
    if (request->amounts[KEY_MEMORY] && request->amounts[KEY_FRACTION])
        return INPUT_FAIL(error, at, "both %s and %s are given; expected one of them",
                          scheme->keys[KEY_FRACTION], scheme->keys[KEY_MEMORY]);
    return key != KEY_MEMORY || !amount || check_sizes_are_known(loader, scheme, at, error);
}

bool part_request_read(struct part_request *request, const struct loader *loader,
                       const struct sharing_scheme *scheme, enum part_key key, struct field amount,
                       GError **error)
{
    int64_t number = 0;

    amount.name = scheme->keys[key];
    if (key == KEY_FRACTION      ? !field_millionths(amount, &number, error)
        : scheme->in_annotations ? !field_integer(amount, 0, MOST_MIB, &number, error)
                                 : !field_quantity(amount, &number, error))
        return false;
    return part_request_set(request, loader, scheme, key, number, amount.at, error);
}

/* On the largest GPU that could give it. */
static uint32_t least_share(const struct mig_want_details *details, uint32_t largest_mib)
{
    uint32_t size =
        largest_mib - (details->memory_step_mib ? largest_mib % details->memory_step_mib : 0);

    if (!details->memory_mib)
        return details->memory_percent * (MIG_FULL_SHARE / 100);
    if (details->memory_mib >= size)
        return MIG_FULL_SHARE;
    return MAX(1, (uint32_t)((uint64_t)details->memory_mib * MIG_FULL_SHARE / size));
}

struct mig_want part_request_want(const struct part_request *request, const struct loader *loader,
                                  struct mig_want_details *details)
{
    const struct sharing_scheme *scheme = request->scheme;
    const struct scheme_summary *summary = summary_of(loader, scheme);
    const int64_t *amounts = request->amounts;
    struct mig_want want = {
        .resource = g_intern_static_string(MIG_GPU_RESOURCE),
        .count = request->has_count ? (uint32_t)amounts[KEY_COUNT] : 1,
        .share = (uint32_t)(amounts[KEY_FRACTION] + amounts[KEY_THOUSANDTHS] * 1000)};

    if (!amounts[KEY_MEMORY] && !scheme->per_container) {
        /* Only openb's count means anything by itself. */
        if (!want.share && !(request->has_count && scheme->keys[KEY_THOUSANDTHS]))
            want.count = 0;
        want.share %= MIG_FULL_SHARE;
        return want;
    }
    *details = (struct mig_want_details){
        .scheme = scheme->name,
        .any_scheme = summary->any_scheme,
        .memory_mib = (uint32_t)MIN(amounts[KEY_MEMORY] * summary->memory_unit_mib, MOST_MIB),
        .memory_percent = amounts[KEY_MEMORY]    ? 0
                          : amounts[KEY_PERCENT] ? (uint32_t)amounts[KEY_PERCENT]
                                                 : 100,
        .memory_step_mib = scheme->memory_step_mib,
        .cores = (uint32_t)MIN(amounts[KEY_CORES], MIG_ALL_CORES)};
    want.share = least_share(details, summary->largest_mib);
    want.details = details;
    return want;
}

struct part_request part_request_of(const struct mig_want *want, const struct loader *loader)
{
    const struct mig_want_details *details = want->details;
    struct part_request request = {&sharing_schemes[SCHEME_KAI], {want->count}, true};

    if (!details) {
        request.amounts[KEY_FRACTION] = want->share;
        request.scheme = want->count > 1 ? request.scheme : NULL;
        return request;
    }
    for (size_t i = 0; details->scheme && i < SCHEMES; i++)
        if (g_strcmp0(sharing_schemes[i].name, details->scheme) == 0)
            request.scheme = &sharing_schemes[i];
    request.amounts[KEY_COUNT] = request.scheme->keys[KEY_COUNT] ? want->count : 0;
    request.amounts[KEY_MEMORY] =
        details->memory_mib / summary_of(loader, request.scheme)->memory_unit_mib;
    request.amounts[KEY_PERCENT] = details->memory_percent;
    request.amounts[KEY_CORES] = details->cores;
    return request;
}
