#include "policies/tests/ledger.h"

#include <string.h>

#include "policies/tests/testing.h"

static void resource_of(const struct mig_node_spec *node, unsigned profile,
                        char name[MIG_RESOURCE_NAME_SIZE])
{
    if (profile == MIG_WHOLE_GPU)
        g_strlcpy(name, MIG_GPU_RESOURCE, MIG_RESOURCE_NAME_SIZE);
    else
        mig_profile_resource(&node->model->profiles[profile], name);
}

static unsigned replicas_of(const struct mig_node_spec *node, unsigned profile)
{
    char name[MIG_RESOURCE_NAME_SIZE];

    if (!node->plugin)
        return 1;
    resource_of(node, profile, name);
    for (size_t i = 0; i < node->plugin->shared_count; i++)
        if (g_str_equal(node->plugin->shared[i].resource, name))
            return node->plugin->shared[i].replicas;
    return 1;
}

static int profile_for(const struct mig_node_spec *node, const char *resource)
{
    if (g_str_equal(resource, MIG_GPU_RESOURCE))
        return MIG_WHOLE_GPU;
    return mig_model_find_profile(node->model, resource + strlen(MIG_PROFILE_RESOURCE_PREFIX));
}

/* What a want takes on one node. */
struct terms {
    int profile; /* -1 if the node has nothing for it. */
    uint64_t gpus;
    struct mig_claim_use use;
};

static struct terms terms_of(const struct mig_node_spec *node, const struct mig_want *want)
{
    struct terms terms = {-1, UINT64_MAX, {.count = want->count}};

    if (node->gpu_count && strchr(want->resource, '/'))
        terms.profile = profile_for(node, want->resource);
    for (size_t i = 0; want->details && i < want->match_count; i++)
        if (want->matches[i].slices == node->slices)
            terms = (struct terms){g_bit_nth_lsf(want->matches[i].profiles, -1),
                                   want->matches[i].gpus, want->details->uses[i]};
    terms.use.count = terms.use.count ? terms.use.count : want->count;
    return terms;
}

static uint32_t slices_of(const struct mig_node_spec *node, struct mig_device device)
{
    return device.profile == MIG_WHOLE_GPU
               ? UINT32_MAX
               : ((1U << node->model->profiles[device.profile].memory_slices) - 1) << device.start;
}

static bool is_media(const struct mig_node_spec *node, struct mig_device device)
{
    return device.profile != MIG_WHOLE_GPU && node->model->profiles[device.profile].media_extension;
}

static bool can_exist(const struct mig_node_spec *node, struct mig_device device)
{
    const struct mig_gpu_spec *gpu = &node->gpus[device.gpu];

    if (device.profile == MIG_WHOLE_GPU)
        return gpu->mode != MIG_MODE_FIXED && device.start == 0;
    if (gpu->mode == MIG_MODE_DYNAMIC)
        return node->model->profiles[device.profile].starts >> device.start & 1;
    for (size_t i = 0; i < gpu->instance_count; i++)
        if (gpu->instances[i].profile == device.profile && gpu->instances[i].start == device.start)
            return true;
    return false;
}

static int64_t label_or(const struct mig_node_spec *node, const char *key, int64_t fallback)
{
    return mig_node_label(node, key) ? g_ascii_strtoll(mig_node_label(node, key), NULL, 10)
                                     : fallback;
}

static int64_t gpu_mib(const struct mig_node_spec *node)
{
    return label_or(node, MIG_LABEL_MEMORY, MAX(node->model->memory_mib, 1));
}

static struct held held_for(const struct mig_node_spec *node, const struct mig_want *want,
                            struct mig_device device)
{
    const struct mig_want_details *details = want->details;
    struct held held = {device, want->share * gpu_mib(node), details ? details->cores : 0, {0}};

    if (want->match_count) {
        struct terms terms = terms_of(node, want);

        held.memory = 0;
        memcpy(held.consumes, terms.use.consumes, sizeof held.consumes);
    } else if (details && details->memory_mib)
        held.memory = (int64_t)details->memory_mib * MIG_FULL_SHARE;
    else if (details && details->memory_percent)
        held.memory = gpu_mib(node) * details->memory_percent / 100 * MIG_FULL_SHARE;
    return held;
}

/* DRA's rules: no capacity is exceeded, and a request gets each device at most once. */
static bool has_capacity_for(const struct ledger *ledger, struct held wanted, size_t own)
{
    for (size_t capacity = 0; capacity < MIG_MAX_CAPACITIES; capacity++) {
        int64_t used = wanted.consumes[capacity];

        for (size_t i = 0; i < ledger->count; i++) {
            if (ledger->held[i].device.gpu != wanted.device.gpu)
                continue;
            if (i >= own && ledger->held[i].device.want == wanted.device.want)
                return false;
            used += ledger->held[i].consumes[capacity];
        }
        if (used > MIG_FULL_CAPACITY)
            return false;
    }
    return true;
}

/* HAMi's rules. */
static bool has_room_for_part(const struct ledger *ledger, struct held wanted, size_t own)
{
    int64_t all_cores = label_or(ledger->node, MIG_LABEL_CORES, 100);
    int64_t memory = 0;
    int64_t cores = 0;
    int64_t parts = 0;

    for (size_t i = 0; i < ledger->count; i++) {
        if (ledger->held[i].device.gpu != wanted.device.gpu)
            continue;
        if (i >= own && ledger->held[i].device.want == wanted.device.want)
            return false;
        memory += ledger->held[i].memory;
        cores += ledger->held[i].cores;
        parts++;
    }
    return memory + wanted.memory <= gpu_mib(ledger->node) * MIG_FULL_SHARE &&
           cores + wanted.cores <= all_cores && cores < all_cores &&
           !(parts && wanted.cores == 100 && all_cores == 100) &&
           parts < label_or(ledger->node, MIG_LABEL_SPLIT, INT64_MAX);
}

/* Entries from `own` on are the pod's own; with `distinct` it may not share a device with those. */
static bool may_take(const struct ledger *ledger, struct held wanted, size_t own, bool distinct)
{
    const struct mig_node_spec *node = ledger->node;
    struct mig_device device = wanted.device;

    if (!can_exist(node, device) || device.replica >= replicas_of(node, device.profile) ||
        (wanted.memory && replicas_of(node, device.profile) > 1))
        return false;
    for (size_t i = 0; i < ledger->count; i++) {
        struct held other = ledger->held[i];

        if (other.device.gpu != device.gpu)
            continue;
        if (other.device.profile != device.profile || other.device.start != device.start) {
            if (slices_of(node, other.device) & slices_of(node, device) ||
                (is_media(node, device) && is_media(node, other.device)))
                return false;
        } else if ((wanted.memory && other.memory) || (*wanted.consumes && *other.consumes)) {
            continue;
        } else if (other.device.replica == device.replica || (distinct && i >= own)) {
            return false;
        }
    }
    if (*wanted.consumes)
        return has_capacity_for(ledger, wanted, own);
    return !wanted.memory || has_room_for_part(ledger, wanted, own);
}

void ledger_take(struct ledger *ledger, const struct mig_pod *pod,
                 const struct mig_decision *decision)
{
    const struct mig_request_spec *spec = mig_request_spec(pod->request);
    uint32_t given[MIG_MAX_WANTS] = {0};

    for (uint32_t i = 0; i < decision->device_count; i++) {
        struct held held =
            held_for(ledger->node, &spec->wants[decision->devices[i].want], decision->devices[i]);
        struct terms terms = terms_of(ledger->node, &spec->wants[held.device.want]);

        assert_int_equal(held.device.profile, terms.profile);
        assert_true(terms.gpus >> held.device.gpu & 1);
        assert_true(held.device.gpu < ledger->node->gpu_count &&
                    may_take(ledger, held, ledger->count - i, false));
        ledger->held[ledger->count++] = held;
        given[held.device.want]++;
    }
    for (size_t want = 0; want < spec->want_count; want++)
        assert_int_equal(given[want], terms_of(ledger->node, &spec->wants[want]).use.count);
    ledger->cpu_milli += pod->cpu_milli;
    ledger->pods++;
    assert_true(ledger->cpu_milli <= ledger->node->cpu_milli &&
                ledger->pods <= ledger->node->pod_limit);
}

void ledger_give_back(struct ledger *ledger, const struct mig_pod *pod,
                      const struct mig_decision *decision)
{
    for (uint32_t i = 0; i < decision->device_count; i++) {
        struct mig_device device = decision->devices[i];
        struct held own =
            held_for(ledger->node, &mig_request_spec(pod->request)->wants[device.want], device);
        struct held *held = ledger->held;

        while (held->device.gpu != device.gpu || held->device.start != device.start ||
               held->device.replica != device.replica || held->memory != own.memory ||
               held->cores != own.cores ||
               memcmp(held->consumes, own.consumes, sizeof own.consumes) != 0)
            held++;
        *held = ledger->held[--ledger->count];
    }
    ledger->cpu_milli -= pod->cpu_milli;
    ledger->pods--;
}

struct search {
    struct ledger *ledger;
    const struct mig_request_spec *spec;
    size_t own;
    bool distinct;
    bool (*then)(void *data);
    void *data;
};

/* Units are numbered by GPU, start and replica, and one want takes them in rising order. */
static bool can_complete(const struct search *search, size_t want, uint32_t taken,
                         unsigned first_unit)
{
    struct ledger *ledger = search->ledger;

    if (want == search->spec->want_count)
        return !search->then || search->then(search->data);

    struct terms terms = terms_of(ledger->node, &search->spec->wants[want]);

    if (taken == terms.use.count)
        return can_complete(search, want + 1, 0, 0);

    int profile = terms.profile;
    unsigned replicas = profile < 0 ? 0 : replicas_of(ledger->node, (unsigned)profile);

    for (unsigned unit = first_unit; unit < ledger->node->gpu_count * 8 * replicas; unit++) {
        struct held held = held_for(ledger->node, &search->spec->wants[want],
                                    (struct mig_device){.want = (uint8_t)want,
                                                        .gpu = (uint16_t)(unit / replicas / 8),
                                                        .profile = (uint8_t)profile,
                                                        .start = (uint8_t)(unit / replicas % 8),
                                                        .replica = (uint16_t)(unit % replicas)});

        if (!(terms.gpus >> held.device.gpu & 1) ||
            !may_take(ledger, held, search->own, search->distinct))
            continue;
        ledger->held[ledger->count++] = held;

        bool complete = can_complete(search, want, taken + 1, unit + 1);

        ledger->count--;
        if (complete)
            return true;
        unit +=
            replicas - 1 - unit % replicas; /* The device's other replicas would do no better. */
    }
    return false;
}

bool ledger_fits_so_that(struct ledger *ledger, const struct mig_pod *pod, bool distinct,
                         bool (*then)(void *data), void *data)
{
    const struct mig_request_spec *spec = mig_request_spec(pod->request);

    ledger->cpu_milli += pod->cpu_milli;
    ledger->pods++;

    bool fits =
        ledger->cpu_milli <= ledger->node->cpu_milli && ledger->pods <= ledger->node->pod_limit &&
        (!ledger->node->taint_count || spec->toleration_count) &&
        (!spec->affinity_count || mig_term_matches(spec->affinity, ledger->node)) &&
        can_complete(&(struct search){ledger, spec, ledger->count, distinct, then, data}, 0, 0, 0);

    ledger->cpu_milli -= pod->cpu_milli;
    ledger->pods--;
    return fits;
}

bool ledger_fits(struct ledger *ledger, const struct mig_pod *pod, bool distinct)
{
    return ledger_fits_so_that(ledger, pod, distinct, NULL, NULL);
}

double ledger_gpus_held(const struct ledger *ledger)
{
    const struct mig_model *model = ledger->node->model;
    double gpus = 0;

    for (const struct held *held = ledger->held; held < ledger->held + ledger->count; held++) {
        unsigned profile = held->device.profile;
        double size = profile == MIG_WHOLE_GPU
                          ? 1
                          : (double)model->profiles[profile].memory_slices / model->memory_slices;

        int64_t share = held->memory / gpu_mib(ledger->node) + *held->consumes / 1000;

        gpus += share ? (double)share / MIG_FULL_SHARE : size / replicas_of(ledger->node, profile);
    }
    return gpus;
}
