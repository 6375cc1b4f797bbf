#include "policies/moves/draft.h"

#include <string.h>

#include "policies/cluster/fit.h"
#include "policies/cluster/peer_counts.h"

void draft_init(struct draft *draft, const struct movables *movables, bool distinct)
{
    struct mig_cluster *cluster = movables->tenancy.cluster;

    draft->cluster = cluster;
    draft->movables = movables;
    draft->distinct = distinct;
    draft->of_node = POOL_NEW(movables->pool, struct draft_node *, cluster->node_count);
    /* Most of it is never touched, and so takes no real memory. */
    struct gpu *gpus =
        POOL_NEW(movables->pool, struct gpu, 2 * (size_t)MOST_MOVERS * cluster->most_gpus);

    for (size_t i = 0; gpus && i < 2 * (size_t)MOST_MOVERS; i++)
        draft->nodes[i].gpus = gpus + i * cluster->most_gpus;
}

struct draft_node *draft_open(struct draft *draft, uint32_t node)
{
    const struct mig_node_status *status = &draft->cluster->nodes[node].status;
    struct draft_node *own = draft->of_node[node];

    if (!own) {
        for (own = draft->nodes; own->users;)
            own++;
        if (own == draft->nodes + draft->node_limit)
            draft->node_limit++;
        *own = (struct draft_node){.node = node,
                                   .gpus = own->gpus,
                                   .cpu_milli = status->cpu_free_milli,
                                   .memory_bytes = status->memory_free_bytes,
                                   .pod_slots = status->pod_slots_free,
                                   .units = draft->movables->nodes[node].free_units};
        memcpy(own->gpus, gpus_of_node(draft->cluster, node),
               status->gpu_count * sizeof *own->gpus);
        draft->of_node[node] = own;
        draft->work++;
    }
    own->users++;
    return own;
}

void draft_close(struct draft *draft, struct draft_node *node)
{
    if (--node->users == 0)
        draft->of_node[node->node] = NULL;
    while (draft->node_limit && !draft->nodes[draft->node_limit - 1].users)
        draft->node_limit--;
}

static void add_amounts(struct draft_node *node, const struct mig_pod *pod, int64_t units, int sign)
{
    node->cpu_milli += sign * pod->cpu_milli;
    node->memory_bytes += sign * pod->memory_bytes;
    node->pod_slots += sign;
    node->units += sign * units;
}

/* A withheld GPU offers nothing whatever it holds, so it is left as it is. */
static void change_devices(const struct draft *draft, struct draft_node *node,
                           const struct mig_tenant *tenant, bool take)
{
    uint32_t type = draft->cluster->nodes[node->node].status.type;

    for (uint32_t i = 0; i < tenant->held.device_count; i++) {
        struct mig_device device = tenant->held.devices[i];

        if (!node->gpus[device.gpu].status.withheld)
            (take ? gpu_take : gpu_give_back)(&node->gpus[device.gpu], &draft->cluster->types[type],
                                              (struct mig_instance){device.profile, device.start},
                                              part_of(tenant->pod->request, type, device.want));
    }
}

void draft_count_peer(struct draft *draft, const struct mig_request *request, uint32_t node,
                      int change)
{
    if (!request->peers || !draft_has_peers(draft) || draft->movables->pool->failed)
        return;
    if (change > 0 && !peer_counts_reserve(draft->cluster, request->peers->kind))
        draft->movables->pool->failed = true;
    else
        peer_counts_move(request->peers->kind, node, change);
}

void draft_lift(struct draft *draft, struct movable *pod)
{
    struct draft_node *node = draft_open(draft, pod->tenant.held.node);

    change_devices(draft, node, &pod->tenant, false);
    add_amounts(node, pod->tenant.pod, pod->units, 1);
    draft_count_peer(draft, pod->tenant.pod->request, node->node, -1);
    pod->is_lifted = true;
    if (pod->budget != NO_BUDGET)
        draft->movables->budgets->allowed[pod->budget]--;
    draft->movers[draft->mover_count++] = (struct mover){pod, NULL};
    draft->work++;
}

void draft_put_back(struct draft *draft)
{
    struct movable *pod = draft->movers[--draft->mover_count].pod;
    struct draft_node *node = draft->of_node[pod->tenant.held.node];

    change_devices(draft, node, &pod->tenant, true);
    add_amounts(node, pod->tenant.pod, pod->units, -1);
    draft_count_peer(draft, pod->tenant.pod->request, node->node, 1);
    pod->is_lifted = false;
    if (pod->budget != NO_BUDGET)
        draft->movables->budgets->allowed[pod->budget]++;
    draft_close(draft, node);
}

void draft_assign(struct draft *draft, struct mover *mover, struct draft_node *node)
{
    mover->to = node;
    node->users++;
    node->devices_wanted += mover->pod->pod->request->device_count > 0;
    add_amounts(node, mover->pod->pod, mover->pod->least_units, -1);
    draft_count_peer(draft, mover->pod->pod->request, node->node, 1);
}

void draft_unassign(struct draft *draft, struct mover *mover)
{
    struct draft_node *node = mover->to;

    mover->to = NULL;
    node->devices_wanted -= mover->pod->pod->request->device_count > 0;
    add_amounts(node, mover->pod->pod, mover->pod->least_units, 1);
    draft_count_peer(draft, mover->pod->pod->request, node->node, -1);
    draft_close(draft, node);
}

/* A shared GPU whose cores are all taken refuses even the pods that want none, so those go first.
 */
void draft_sequence(const struct draft *draft, uint8_t order[MOST_MOVERS])
{
    for (int takes_cores = 0; takes_cores <= 1; takes_cores++)
        for (uint32_t i = 0; i < draft->mover_count; i++)
            if (draft->movers[i].pod->takes_cores == takes_cores)
                *order++ = (uint8_t)i;
}

void joint_problem_init(struct joint_problem *joint, const struct draft *draft, uint32_t node,
                        const struct gpu *gpus)
{
    struct device_problem *problem = &joint->problem;

    problem->type = type_of_node(draft->cluster, node);
    problem->gpus = gpus;
    problem->summaries = NULL;
    problem->parts = joint->parts;
    problem->gpu_count = draft->cluster->nodes[node].status.gpu_count;
    problem->distinct = draft->distinct;
    problem->busy_only = false;
    problem->want_count = 0;
}

/* An earlier want whose count can simply be raised, or else the number of wants. */
static size_t find_equal_want(const struct device_problem *problem, struct need need)
{
    size_t at = 0;

    if (need.share || (problem->distinct && need.profiles & problem->type->time_sliced))
        return problem->want_count;
    while (at < problem->want_count &&
           (problem->needs[at].profiles != need.profiles || problem->needs[at].share ||
            problem->needs[at].barred_gpus != need.barred_gpus || problem->same_gpu[at]))
        at++;
    return at;
}

bool joint_problem_add(struct joint_problem *joint, const struct mig_request *request,
                       uint32_t type, struct mig_decision so_far)
{
    const struct mig_want *wants = request->spec.wants;
    struct device_problem *problem = &joint->problem;
    uint8_t groups[MIG_MAX_WANTS + 1] = {0}; /* Each pod numbers its own from 1. */

    for (size_t want = 0; want < request->spec.want_count; want++) {
        struct need need = request_need(request, type, want);
        const struct part *part = &request_parts(request, type)[want];
        uint8_t group = wants[want].same_gpu;
        uint32_t missing = part->count;
        size_t at = group ? problem->want_count : find_equal_want(problem, need);

        for (uint32_t i = 0; i < so_far.device_count; i++) {
            struct mig_device device = so_far.devices[i];
            uint64_t gpu = device.gpu < MIG_MAX_GPUS_WITH_SLICES ? UINT64_C(1) << device.gpu : 0;

            missing -= device.want == want;
            if (need.share && device.want == want) /* A want gets at most one part of a GPU. */
                need.barred_gpus |= gpu;
            if (group && wants[device.want].same_gpu == group && gpu)
                need.barred_gpus |= ~gpu;
        }
        if (at < problem->want_count) {
            problem->missing[at] += missing;
        } else if (at == MIG_MAX_WANTS) {
            return false;
        } else if (missing) {
            groups[group] = group && !groups[group] ? (uint8_t)(at + 1) : groups[group];
            problem->needs[at] = need;
            problem->missing[at] = missing;
            problem->same_gpu[at] = groups[group];
            joint->parts[at] = *part;
            problem->want_count++;
        }
    }
    return true;
}

static bool devices_suffice(struct draft *draft, const struct draft_node *node,
                            const struct movable *pod)
{
    uint32_t type = draft->cluster->nodes[node->node].status.type;
    struct joint_problem joint;
    uint8_t order[MOST_MOVERS];
    bool is_whole = true;

    if (node->units < pod->least_units)
        return false;
    joint_problem_init(&joint, draft, node->node, node->gpus);
    draft_sequence(draft, order);
    for (uint32_t i = 0; i < draft->mover_count; i++) {
        const struct mover *mover = &draft->movers[order[i]];

        if (mover->to == node || mover->pod == pod)
            is_whole &= joint_problem_add(&joint, mover->pod->pod->request, type, NO_DEVICES);
    }
    draft->was_too_large |= !is_whole;
    draft->work += (int64_t)joint.problem.want_count;
    return is_whole && device_search_solve(draft->cluster->search, &joint.problem);
}

static int64_t amount_of(const struct mig_pod *pod, const char *resource)
{
    const struct mig_request_spec *spec = &pod->request->spec;
    int64_t amount = 0;

    for (size_t i = 0; i < spec->counter_count; i++)
        amount += strcmp(spec->counters[i].resource, resource) == 0 ? spec->counters[i].amount : 0;
    return amount;
}

static bool counter_suffices(const struct draft *draft, const struct draft_node *node,
                             struct mig_counter wanted)
{
    int64_t left = fit_counter_left(draft->cluster, node->node, wanted.resource);

    for (uint32_t i = 0; i < draft->mover_count; i++) {
        const struct movable *pod = draft->movers[i].pod;

        if (i >= draft->waiting_count && pod->tenant.held.node == node->node)
            left += amount_of(pod->tenant.pod, wanted.resource);
        if (draft->movers[i].to == node)
            left -= amount_of(pod->pod, wanted.resource);
    }
    return wanted.amount <= left;
}

enum shortage draft_shortage(struct draft *draft, const struct draft_node *node,
                             const struct movable *pod)
{
    const struct mig_request *request = pod->pod->request;

    if (request->device_count && !devices_suffice(draft, node, pod))
        return SHORT_OF_DEVICES;
    if (draft->view == DEVICES_ONLY)
        return NO_SHORTAGE;
    for (size_t i = 0; i < request->spec.counter_count; i++)
        if (!counter_suffices(draft, node, request->spec.counters[i]))
            return SHORT_OF_COUNTER;
    return pod->pod->cpu_milli > node->cpu_milli                              ? SHORT_OF_CPU
           : pod->pod->memory_bytes > node->memory_bytes                      ? SHORT_OF_MEMORY
           : node->pod_slots <= 0                                             ? SHORT_OF_POD_SLOTS
           : mig_check_peers(draft->cluster, request, node->node) != MIG_FITS ? SHORT_OF_PEERS
                                                                              : NO_SHORTAGE;
}

bool draft_fits_untouched(const struct draft *draft, uint32_t node, const struct movable *pod)
{
    return (draft->view == DEVICES_ONLY ||
            (fit_amounts(draft->cluster, pod->pod, node) &&
             fit_counters(draft->cluster, pod->pod->request, node))) &&
           pod_may_use(pod->pod, node) &&
           fit_devices(draft->cluster, pod->pod->request, node, draft->distinct);
}
