/* Each resource gives a lower bound on the load, and the highest is reported. */
#include "sim/figures/offered_load.h"

#include "migpolicy/parts.h"
#include "migpolicy/supply.h"
#include "traces/gpus/plugin_config.h"
#include "traces/speed/law.h"

/* Amounts times milliseconds, and amounts. */
struct balance {
    const char *name;
    double asked;
    double supplied;
};

enum {
    GPU_CAPACITY,
    CPU,
    MEMORY,
    FIRST_RESOURCE
};

struct request_work {
    const struct mig_request *request;
    double run_ms;
    uint32_t example_node;
    double sharers; /* So many such pods fill a device there; 0 until that is known. */
    bool take_turns;
    enum {
        UNDECIDED,
        CONFINED,
        NOT_CONFINED
    } reach;
};

static bool is_confined(const struct mig_cluster *cluster, const struct mig_pod *pod,
                        const bool *nodes, struct request_work *work)
{
    struct mig_pod probe = {.request = mig_request_base(pod->request)};

    if (pod->bound) {
        work->example_node = pod->node;
        return nodes[pod->node];
    }
    if (work->reach == UNDECIDED) {
        uint32_t node = work->example_node = mig_cluster_next_fit(cluster, &probe, 0);

        while (node != MIG_NO_NODE && nodes[node])
            node = mig_cluster_next_fit(cluster, &probe, node + 1);
        work->reach =
            node == MIG_NO_NODE && work->example_node != MIG_NO_NODE ? CONFINED : NOT_CONFINED;
    }
    return work->reach == CONFINED;
}

/* The least that one of a want's devices can weigh, in GPUs. */
static double weight_of(const struct mig_cluster *cluster, const struct request_work *work,
                        unsigned want)
{
    const struct mig_model *model = mig_node_spec(cluster, work->example_node)->model;
    uint32_t profiles =
        mig_want_profiles(work->request, mig_node_status(cluster, work->example_node)->type, want);
    uint32_t share = mig_request_spec(work->request)->wants[want].share;
    double least = share ? (double)share / MIG_FULL_SHARE : 1;

    for (unsigned profile = 0; !share && profile <= MIG_WHOLE_GPU; profile++) {
        if (profiles >> profile & 1) {
            double size =
                profile == MIG_WHOLE_GPU
                    ? 1
                    : (double)model->profiles[profile].memory_slices / model->memory_slices;

            least = MIN(least, size / mig_node_replicas(cluster, work->example_node, profile));
        }
    }
    return least;
}

static void find_sharers(const struct loader *loader, const struct mig_cluster *cluster,
                         struct request_work *work)
{
    const struct mig_request_spec *spec = mig_request_spec(work->request);
    uint32_t node = work->example_node;

    work->sharers = 1;
    if (spec->want_count != 1)
        return;

    uint32_t profiles = mig_want_profiles(work->request, mig_node_status(cluster, node)->type, 0);

    if (spec->wants->share) {
        work->sharers = (double)MIG_FULL_SHARE / spec->wants->share;
    } else if (profiles) {
        work->sharers =
            (double)mig_node_replicas(cluster, node, (unsigned)__builtin_ctz(profiles)) /
            spec->wants->count;
        work->take_turns = !plugin_uses_mps(loader, mig_node_spec(cluster, node)->plugin);
    }
}

/* The factor by which a pod is slowed on a device that is full of its like. */
static double speed_when_full(const struct outcomes *outcomes, const struct mig_cluster *cluster,
                              const struct compiled_shape *shape, struct request_work *work)
{
    const struct speed_traits *traits = &shape->source->speed;

    if (work->sharers <= 0)
        find_sharers(outcomes->scenario->loader, cluster, work);
    if (work->sharers <= 1 || outcomes->scenario->ignores_speed)
        return 1;

    double busy = work->sharers * (1 - traits->idle);
    double demand = traits->demand > 0                              ? traits->demand
                    : mig_request_spec(work->request)->wants->share ? 1 / work->sharers
                                                                    : 1;

    return work->take_turns ? factor_taking_turns(busy)
                            : factor_side_by_side(1, demand, demand * busy);
}

static struct balance *balance_of(GArray *balances, const char *resource,
                                  const struct mig_cluster *cluster, const bool *nodes)
{
    struct balance balance = {.name = g_intern_string(resource)};

    for (guint i = FIRST_RESOURCE; i < balances->len; i++)
        if (g_array_index(balances, struct balance, i).name == balance.name)
            return &g_array_index(balances, struct balance, i);
    for (uint32_t node = 0; node < mig_node_count(cluster); node++)
        balance.supplied +=
            nodes[node] ? (double)mig_node_stock(cluster, node, resource).allocatable : 0;
    g_array_append_val(balances, balance);
    return &g_array_index(balances, struct balance, balances->len - 1);
}

static void add_supply(struct balance *totals, const struct mig_cluster *cluster, uint32_t node)
{
    const struct mig_node_spec *spec = mig_node_spec(cluster, node);

    totals[CPU].supplied += (double)spec->cpu_milli;
    totals[MEMORY].supplied += (double)spec->memory_bytes;
    for (unsigned gpu = 0; gpu < spec->gpu_count; gpu++)
        totals[GPU_CAPACITY].supplied +=
            1 - (double)mig_gpu_status(cluster, node, gpu)->stranded_units / MIG_GPU_UNITS;
}

static void add_devices(GArray *balances, const struct mig_cluster *cluster,
                        const struct request_work *work, const bool *nodes)
{
    const struct mig_request_spec *spec = mig_request_spec(work->request);

    for (unsigned i = 0; i < spec->want_count; i++) {
        const struct mig_want *want = &spec->wants[i];
        double devices = (double)mig_want_amount(want) / MIG_GPU_UNITS;

        g_array_index(balances, struct balance, GPU_CAPACITY).asked +=
            work->run_ms * want->count * weight_of(cluster, work, i);
        if (!want->match_count && (!want->share || !want->details))
            balance_of(balances, want->resource, cluster, nodes)->asked += work->run_ms * devices;
    }
}

/* The mean run time of the pods that end and can run only on these nodes; 0 if there are none. */
static double usual_run_ms(const struct outcomes *outcomes, const struct compiled *empty,
                           const bool *nodes, struct request_work *works)
{
    double total_ms = 0;
    double count = 0;

    for (uint32_t i = 0; i < outcomes->submitted; i++) {
        const struct pod *pod = pod_at(outcomes->pods, i);
        const struct mig_pod *asked = &empty->shapes[pod->shape].pod;

        if (pod->duration_ms != RUNS_TO_THE_END && outcomes_has_wait(outcomes, i) &&
            is_confined(empty->cluster, asked, nodes,
                        &works[mig_request_id(mig_request_base(asked->request))])) {
            total_ms += (double)outcomes_alone_ms(outcomes, i);
            count++;
        }
    }
    return count > 0 ? total_ms / count : 0;
}

struct offered_load offered_load_measure(const struct outcomes *outcomes,
                                         const struct compiled *empty, const bool *nodes,
                                         int64_t from_ms)
{
    struct balance totals[FIRST_RESOURCE] = {
        {.name = "GPU capacity"}, {.name = "CPU"}, {.name = "memory"}};
    g_autofree struct request_work *works = g_new0(struct request_work, empty->request_count + 1);
    g_autoptr(GArray) balances = g_array_new(false, false, sizeof(struct balance));
    int64_t to_ms = pod_at(outcomes->pods, outcomes->submitted - 1)->arrival_ms;
    struct offered_load highest = {0};
    double usual_ms = -1; /* Until it is needed. */

    for (uint32_t node = 0; node < mig_node_count(empty->cluster); node++)
        if (nodes[node])
            add_supply(totals, empty->cluster, node);
    for (uint32_t i = 0; i < outcomes->submitted; i++) {
        const struct pod *pod = pod_at(outcomes->pods, i);
        const struct compiled_shape *shape = &empty->shapes[pod->shape];
        struct request_work *work = &works[mig_request_id(mig_request_base(shape->pod.request))];
        double run_ms =
            (double)(pod->duration_ms == RUNS_TO_THE_END ? to_ms - pod->arrival_ms
                                                         : outcomes_alone_ms(outcomes, i));

        if (pod->arrival_ms < from_ms || !outcomes_has_wait(outcomes, i) ||
            !is_confined(empty->cluster, &shape->pod, nodes, work))
            continue;
        /* Counted to the end, a backlog of jobs would seem to ask for the cluster many times over.
         */
        if (pod->duration_ms == RUNS_TO_THE_END && shape->source->life.has_no_duration) {
            usual_ms = usual_ms < 0 ? usual_run_ms(outcomes, empty, nodes, works) : usual_ms;
            run_ms = usual_ms > 0 ? usual_ms : run_ms;
        }
        work->request = shape->pod.request;
        work->run_ms += run_ms / speed_when_full(outcomes, empty->cluster, shape, work);
        totals[CPU].asked += run_ms * (double)shape->pod.cpu_milli;
        totals[MEMORY].asked += run_ms * (double)shape->pod.memory_bytes;
    }
    g_array_append_vals(balances, totals, FIRST_RESOURCE);
    for (uint32_t i = 0; i < empty->request_count; i++)
        if (works[i].request)
            add_devices(balances, empty->cluster, &works[i], nodes);
    for (guint i = 0; i < balances->len && to_ms > from_ms; i++) {
        const struct balance *balance = &g_array_index(balances, struct balance, i);
        double load = balance->supplied > 0
                          ? balance->asked / balance->supplied / (double)(to_ms - from_ms)
                          : 0;

        if (load > highest.load * (1 + 1e-9))
            highest = (struct offered_load){load, balance->name};
    }
    return highest;
}
