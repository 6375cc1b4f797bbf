#include "sim/figures/gpu_usage.h"

#include "migpolicy/health.h"
#include "sim/figures/fragmentation.h"
#include "traces/model/node.h"

/* A GPU as it was last counted. */
struct counted_gpu {
    int64_t held_units;
    int64_t stranded_units;
    int64_t fragmented; /* At most MIG_GPU_UNITS times MAX_PODS. */
};

struct amounts {
    wide_t held;
    wide_t stranded;
    wide_t fragmented;
    wide_t capacity;
    wide_t withheld;
};

/* A node as it was last counted, in GPUs. */
struct counted_node {
    uint32_t present;
    uint32_t withheld;
    bool closed; /* It takes no ordinary pod, so its GPUs are out of service. */
};

struct gpu_usage {
    const struct mig_cluster *cluster;
    struct fragmentation *fragmentation;
    struct counted_gpu *gpus;
    wide_t *partial_fits; /* Per node. */
    bool has_partial_fits;
    struct counted_node *nodes;
    struct counted_node all_nodes;
    struct {
        int64_t held_units;
        int64_t stranded_units;
        wide_t fragmented;
    } now;
    struct amounts over_time;
    int64_t peak_held_units; /* Since the number of GPUs last changed. */
    double earlier_peak;
    int64_t *window_ms;
    uint32_t late_strays; /* If the window is to end before they come. */
    int64_t counted_to_ms;
};

static void count_gpu(struct gpu_usage *usage, uint32_t node, unsigned index)
{
    const struct mig_node_status *status = mig_node_status(usage->cluster, node);
    const struct mig_gpu_status *gpu = mig_gpu_status(usage->cluster, node, index);
    struct counted_gpu *counted = &usage->gpus[status->first_gpu + index];
    bool out_of_service = gpu->withheld || usage->nodes[node].closed;
    int64_t stranded_units = out_of_service ? 0 : gpu->stranded_units;
    int64_t fragmented = out_of_service
                             ? 0
                             : usable_units(gpu) * fragmentation_pods_refused(usage->fragmentation,
                                                                              status->type, gpu);

    usage->now.held_units += gpu->held_units - counted->held_units;
    usage->now.stranded_units += stranded_units - counted->stranded_units;
    usage->now.fragmented += fragmented - counted->fragmented;
    *counted = (struct counted_gpu){gpu->held_units, stranded_units, fragmented};
}

static void count_node(struct gpu_usage *usage, uint32_t node)
{
    wide_t fragmented =
        usage->nodes[node].closed ? 0 : fragmentation_of_partial_fits(usage->fragmentation, node);

    usage->now.fragmented += fragmented - usage->partial_fits[node];
    usage->partial_fits[node] = fragmented;
}

static void advance(void *state, const struct engine *engine, int64_t to_ms)
{
    struct gpu_usage *usage = state;

    if (usage->late_strays && engine->arrived == engine->submitted - usage->late_strays &&
        to_ms == pod_at(engine->pods, engine->arrived)->arrival_ms)
        usage->window_ms[1] = MIN(usage->window_ms[1], engine->now_ms);

    int64_t elapsed_ms = MIN(to_ms, usage->window_ms[1]) - usage->counted_to_ms;

    usage->peak_held_units = MAX(usage->peak_held_units, usage->now.held_units);
    if (elapsed_ms <= 0)
        return;
    usage->over_time.held += (wide_t)usage->now.held_units * elapsed_ms;
    usage->over_time.stranded += (wide_t)usage->now.stranded_units * elapsed_ms;
    usage->over_time.fragmented += usage->now.fragmented * elapsed_ms;
    usage->counted_to_ms += elapsed_ms;
}

static inline void count_devices(struct gpu_usage *usage, const struct mig_decision *decision)
{
    for (uint32_t i = 0; i < decision->device_count; i++)
        count_gpu(usage, decision->node, decision->devices[i].gpu);
    if (decision->device_count && usage->has_partial_fits)
        count_node(usage, decision->node);
}

static void note_bound(void *usage, const struct engine *engine, const struct pod_record *pod)
{
    count_devices(usage, &pod->held);
    category_hold(shape_of(engine, pod)->category, pod->held_units, engine->now_ms);
}

static void note_released(void *usage, const struct engine *engine, const struct pod_record *pod)
{
    const struct pod_record *next = engine_next_departure(engine);

    if (next)
        __builtin_prefetch(&((struct gpu_usage *)usage)->gpus[next->first_gpu]);
    count_devices(usage, &pod->held);
    category_hold(shape_of(engine, pod)->category, -pod->held_units, engine->now_ms);
}

/* Reduced first, so that one third comes out as the same double on every processor. */
static double ratio(wide_t part, wide_t whole)
{
    wide_t divisor = whole;

    if (!whole)
        return 0;
    for (wide_t rest = part; rest;) {
        wide_t next = divisor % rest;

        divisor = rest;
        rest = next;
    }
    part /= divisor;
    whole /= divisor;
    return (double)part / (double)whole;
}

static double peak_of(const struct gpu_usage *usage)
{
    return MAX(usage->earlier_peak,
               ratio(usage->peak_held_units, (wide_t)usage->all_nodes.present * MIG_GPU_UNITS));
}

static int64_t counted_ms(const struct gpu_usage *usage)
{
    return usage->counted_to_ms - usage->window_ms[0];
}

static void count_all_of_node(struct gpu_usage *usage, uint32_t node)
{
    struct counted_node now = {.closed = mig_node_service(usage->cluster, node) != MIG_IN_SERVICE ||
                                         node_is_closed(mig_node_spec(usage->cluster, node))};

    usage->nodes[node].closed = now.closed;
    for (unsigned gpu = 0; gpu < mig_node_status(usage->cluster, node)->gpu_count; gpu++) {
        bool present = mig_node_service(usage->cluster, node) != MIG_ABSENT;

        count_gpu(usage, node, gpu);
        now.present += present;
        now.withheld +=
            present && (now.closed || mig_gpu_status(usage->cluster, node, gpu)->withheld);
    }
    count_node(usage, node);
    if (now.present != usage->nodes[node].present) {
        usage->earlier_peak = peak_of(usage);
        usage->peak_held_units = 0;
    }
    /* The sums over time of these two are kept as in struct category, which spares each event. */
    usage->over_time.capacity -=
        ((wide_t)now.present - usage->nodes[node].present) * counted_ms(usage);
    usage->over_time.withheld -=
        ((wide_t)now.withheld - usage->nodes[node].withheld) * counted_ms(usage);
    usage->all_nodes.present += now.present - usage->nodes[node].present;
    usage->all_nodes.withheld += now.withheld - usage->nodes[node].withheld;
    usage->nodes[node] = now;
}

static void note_node(void *usage, const struct engine *engine, uint32_t node)
{
    (void)engine;
    count_all_of_node(usage, node);
}

const struct observer gpu_usage_observer = {
    .on = {[STEP_BOUND] = note_bound, [STEP_RELEASED] = note_released},
    .on_node = note_node,
    .on_clock = advance,
};

struct gpu_usage *gpu_usage_create(const struct compiled *compiled, struct run_result *result)
{
    /* The arena's own memory is not aligned for wide_t. */
    struct gpu_usage *usage = arena_own(compiled->arena, g_new0(struct gpu_usage, 1), g_free);

    usage->cluster = compiled->cluster;
    usage->fragmentation = fragmentation_create(compiled);
    usage->gpus = arena_own(compiled->arena,
                            g_new0(struct counted_gpu, mig_gpu_count(usage->cluster)), g_free);
    usage->partial_fits =
        arena_own(compiled->arena, g_new0(wide_t, mig_node_count(usage->cluster)), g_free);
    usage->window_ms = result->window_ms;
    usage->counted_to_ms = result->window_ms[0];
    usage->late_strays = result->window_ms[1] == NO_END ? result->strays.late : 0;
    usage->has_partial_fits = fragmentation_has_partial_fits(usage->fragmentation);
    usage->nodes = ARENA_NEW(compiled->arena, struct counted_node, mig_node_count(usage->cluster));
    for (uint32_t node = 0; node < mig_node_count(usage->cluster); node++)
        count_all_of_node(usage, node);
    usage->peak_held_units = usage->now.held_units;
    return usage;
}

struct snapshot gpu_usage_snapshot(const struct gpu_usage *usage)
{
    wide_t whole = (wide_t)usage->all_nodes.present * MIG_GPU_UNITS;

    return (struct snapshot){
        .cluster = usage->cluster,
        .present_gpus = usage->all_nodes.present,
        .allocation = ratio(usage->now.held_units, whole),
        .fragmentation =
            ratio(usage->now.fragmented, whole * fragmentation_pods(usage->fragmentation))};
}

struct gpu_figures gpu_usage_figures(const struct gpu_usage *usage)
{
    const struct mig_cluster *cluster = usage->cluster;
    struct amounts final = {usage->now.held_units, usage->now.stranded_units, usage->now.fragmented,
                            usage->all_nodes.present, usage->all_nodes.withheld};
    struct amounts sums = counted_ms(usage) > 0 ? usage->over_time : final;

    sums.capacity += final.capacity * counted_ms(usage);
    sums.withheld += final.withheld * counted_ms(usage);

    wide_t whole = sums.capacity * MIG_GPU_UNITS;
    struct gpu_figures figures = {
        .allocation = ratio(sums.held, whole),
        .allocation_at_end = ratio(final.held, final.capacity * MIG_GPU_UNITS),
        .peak_allocation = peak_of(usage),
        .fragmentation = ratio(sums.fragmented, whole * fragmentation_pods(usage->fragmentation)),
        .stranded = ratio(sums.stranded, whole),
        .out_of_service = ratio(sums.withheld, sums.capacity),
    };

    for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
        for (unsigned index = 0; index < mig_node_status(cluster, node)->gpu_count; index++) {
            const struct mig_gpu_status *gpu = mig_gpu_status(cluster, node, index);

            figures.free_whole_at_end += !usage->nodes[node].closed && !gpu->held_units &&
                                         gpu->available >> MIG_WHOLE_GPU & 1;
        }
    }
    return figures;
}
