#include "policies/moves/search.h"

#include "policies/moves/order.h"

#define WORK_FOR_RIVALS 16 /* After the first plan, so many times less is left. */
#define REMEMBERED_HOLDINGS 32

/* The pods that leave for one shortage are picked in the order of the node's list, so that each set
 * of them comes up once. */
struct picking {
    enum shortage shortage;
    uint32_t next;
    int32_t gpu;     /* Of the last pick. */
    uint32_t supply; /* What that GPU could give before the first pick on it. */
};

static bool complete(struct search *search);

static bool is_out_of_work(struct search *search)
{
    search->was_cut_short |= search->draft->work > search->work_limit;
    return search->was_cut_short;
}

uint32_t search_untouched_node(const struct search *search, uint32_t class)
{
    uint32_t node = search->classes->first[class];

    while (node != MIG_NO_NODE && search->draft->of_node[node])
        node = search->classes->next[node];
    return node;
}

uint32_t search_first_home(struct search *search, const struct movable *pod)
{
    enum view view = search->draft->view;
    const struct node_classes *classes = search->classes;
    uint64_t key = hash_add(pod->kind[view], classes->version * VIEWS + view);
    uint32_t *class = &search->homes[key % REMEMBERED_KINDS].first_class;

    if (search->homes[key % REMEMBERED_KINDS].key == key)
        return *class;
    search->homes[key % REMEMBERED_KINDS].key = key;
    for (*class = 0; *class < classes->count; ++*class)
        if (draft_fits_untouched(search->draft, classes->first[*class], pod))
            break;
    search->draft->work += *class / 16;
    return *class;
}

static bool has_home(struct search *search, const struct movable *pod)
{
    return pod->pod->bound || search_first_home(search, pod) < search->classes->count;
}

static bool may_lift(const struct search *search, const struct movable *pod)
{
    const struct draft *draft = search->draft;

    return !pod->is_lifted && pod->tenant.pod->priority <= draft->priority &&
           (pod->budget == NO_BUDGET || draft->view == DEVICES_ONLY ||
            draft->movables->budgets->allowed[pod->budget] > 0);
}

/* On a GPU with a fixed layout, only a device of the right profile is of use. */
static bool frees_a_useful_device(const struct draft *draft, const struct draft_node *node,
                                  const struct mig_decision *held,
                                  const struct mig_request *request)
{
    uint32_t type = draft->cluster->nodes[node->node].status.type;

    for (const struct mig_device *device = held->devices;
         device < held->devices + held->device_count; device++) {
        if (node->gpus[device->gpu].status.withheld)
            continue;
        if (node->devices_wanted || node->gpus[device->gpu].status.dynamic)
            return true;
        for (size_t want = 0; want < request->spec.want_count; want++)
            if (need_accepts_profile(request_need(request, type, want), device->profile))
                return true;
    }
    return false;
}

static bool relieves(const struct draft *draft, const struct draft_node *node,
                     const struct movable *leaver, const struct movable *comer,
                     enum shortage shortage)
{
    const struct mig_pod *pod = leaver->tenant.pod;

    switch (shortage) {
    case SHORT_OF_DEVICES:
        return frees_a_useful_device(draft, node, &leaver->tenant.held, comer->pod->request);
    case SHORT_OF_COUNTER:
        return pod->request->spec.counter_count > 0;
    case SHORT_OF_CPU:
        return pod->cpu_milli > 0;
    case SHORT_OF_MEMORY:
        return pod->memory_bytes > 0;
    case SHORT_OF_PEERS:
        return mig_peer_matters(comer->pod->request, pod->request);
    default:
        return true;
    }
}

static bool is_within(struct search *search, int64_t wanted, int64_t free, int64_t most_of_one)
{
    if (wanted <= free)
        return true;

    bool suffices = wanted - free <= (wide_amount_t)most_of_one * search->moves_left;

    search->wanted_more |= !suffices && most_of_one;
    return suffices;
}

/* Would the moves that are left make room, if each took away as much as any pod there has? */
static bool could_make_room(struct search *search, const struct movable *pod,
                            const struct draft_node *node)
{
    const struct node_pods *pods = &search->draft->movables->nodes[node->node];

    return is_within(search, pod->least_units, node->units, pods->most_units) &&
           (search->draft->view == DEVICES_ONLY ||
            (is_within(search, pod->pod->cpu_milli, node->cpu_milli, pods->most_cpu_milli) &&
             is_within(search, pod->pod->memory_bytes, node->memory_bytes,
                       pods->most_memory_bytes)));
}

/* If only one kind of device is wanted on a node, what its GPUs can give just adds up. */
static bool supply_adds_up(const struct draft *draft, const struct draft_node *node,
                           const struct mig_request *request)
{
    uint32_t type = draft->cluster->nodes[node->node].status.type;

    return !node->devices_wanted && request->spec.want_count == 1 &&
           (request_parts(request, type)->count == 1 ||
            count_bits(request_need(request, type, 0).profiles) == 1);
}

static uint32_t supply_of(const struct draft *draft, const struct draft_node *node,
                          const struct mig_request *request, int32_t gpu)
{
    struct joint_problem joint;

    joint_problem_init(&joint, draft, node->node, node->gpus);
    joint_problem_add(&joint, request, draft->cluster->nodes[node->node].status.type, NO_DEVICES);
    return device_problem_supply(&joint.problem, (uint32_t)gpu, 0);
}

static bool is_among(const uint64_t *set, size_t count, uint64_t member)
{
    for (size_t i = 0; i < count; i++)
        if (set[i] == member)
            return true;
    return false;
}

/* After a plan, the first pod goes on to look for its rivals. */
static bool has_enough(const struct search *search, const struct mover *mover)
{
    return mover != search->root || search->draft->view == DEVICES_ONLY ||
           search->outline_count == MOST_OUTLINES;
}

/* Most of a search is spent on the last pod to leave. After it, the pods that fit on no untouched
 * node have to fit on the touched ones, which their weights alone often rule out. */
static bool could_be_last(struct search *search, const struct movable *leaver,
                          const struct mover *comer, const struct draft_node *left)
{
    const struct draft *draft = search->draft;
    int64_t gain = leaver->units - comer->pod->least_units;
    int64_t spare = gain;
    int64_t most_on_one = 0;

    search->wanted_more = true;
    if (left->units + gain < 0)
        return false;
    for (const struct draft_node *node = draft->nodes; node < draft->nodes + draft->node_limit;
         node++) {
        int64_t units = node->users ? node->units + (node == left ? gain : 0) : 0;

        spare += node->users ? node->units : 0;
        most_on_one = units > most_on_one ? units : most_on_one;
    }
    for (uint32_t i = 0; i <= draft->mover_count; i++) {
        const struct movable *pod = i < draft->mover_count ? draft->movers[i].pod : leaver;

        if ((pod != leaver && draft->movers[i].to) || pod == comer->pod || has_home(search, pod))
            continue;
        spare -= pod->least_units;
        if (spare < 0 || pod->least_units > most_on_one)
            return false;
    }
    return true;
}

static bool settle(struct search *search, struct mover *mover, struct draft_node *node,
                   struct picking picking);

static bool lift_each(struct search *search, struct mover *mover, struct draft_node *node,
                      struct picking picking)
{
    struct draft *draft = search->draft;
    const struct node_pods *pods = &draft->movables->nodes[node->node];
    const struct mig_request *request = mover->pod->pod->request;
    bool for_devices = picking.shortage == SHORT_OF_DEVICES;
    bool by_gpu = for_devices && supply_adds_up(draft, node, request);
    /* It is no use to go on to another GPU while the picks on this one have gained nothing. */
    bool stays_on_gpu = by_gpu && picking.gpu != SEVERAL_GPUS &&
                        supply_of(draft, node, request, picking.gpu) <= picking.supply;
    uint32_t end = for_devices ? pods->with_devices : pods->count;
    int64_t units = node->units;
    uint64_t tried[REMEMBERED_HOLDINGS];
    size_t tried_count = 0;

    for (uint32_t i = picking.next; for_devices && i < end; i++)
        units += may_lift(search, &pods->pods[i]) ? pods->pods[i].units : 0;
    for (uint32_t i = picking.next; i < end && units >= mover->pod->least_units; i++) {
        struct movable *pod = &pods->pods[i];
        struct picking next = {picking.shortage, i + 1, pod->gpu, picking.supply};

        if (is_out_of_work(search) || (stays_on_gpu && pod->gpu != picking.gpu))
            break;
        if (!may_lift(search, pod))
            continue;
        units -= for_devices ? pod->units : 0;
        if ((search->moves_left == 1 && !could_be_last(search, pod, mover, node)) ||
            !relieves(draft, node, pod, mover->pod, picking.shortage) ||
            is_among(tried, tried_count, pod->holding[draft->view]))
            continue;
        if (tried_count < REMEMBERED_HOLDINGS)
            tried[tried_count++] = pod->holding[draft->view];
        if (by_gpu && pod->gpu != picking.gpu)
            next.supply = supply_of(draft, node, request, pod->gpu);
        draft_lift(draft, pod);
        search->moves_left--;

        bool found = settle(search, mover, node, next);

        search->moves_left++;
        draft_put_back(draft);
        if (found && has_enough(search, mover))
            return true;
    }
    return false;
}

static bool may_displace(const struct search *search, const struct mover *mover)
{
    return search->reach == CHAINS || mover_waits(search->draft, mover);
}

static bool assign_and_complete(struct search *search, struct mover *mover, struct draft_node *node)
{
    draft_assign(search->draft, mover, node);

    bool found = complete(search);

    draft_unassign(search->draft, mover);
    return found;
}

/* Could pods on other nodes, by coming or going, still let it pass the rules on peers? */
static bool peers_may_change(const struct search *search, const struct mig_request *request,
                             uint32_t node)
{
    enum mig_fit fit = mig_check_peers(search->draft->cluster, request, node);

    return search->reach == CHAINS && fit != MIG_UNFIT_SPREAD_LABEL && fit != MIG_UNFIT_HOST_PORT &&
           (search->moves_left || fit == MIG_UNFIT_SPREAD || fit == MIG_UNFIT_POD_AFFINITY);
}

/* Give the pod this node, with as many others leaving as it takes, and complete the plan. */
static bool settle(struct search *search, struct mover *mover, struct draft_node *node,
                   struct picking picking)
{
    enum shortage shortage = draft_shortage(search->draft, node, mover->pod);

    if (shortage == NO_SHORTAGE)
        return assign_and_complete(search, mover, node);
    if (!may_displace(search, mover))
        return false;
    if (shortage != picking.shortage)
        picking = (struct picking){shortage, .gpu = SEVERAL_GPUS};
    search->wanted_more |= !search->moves_left;
    return (search->moves_left && could_make_room(search, mover->pod, node) &&
            lift_each(search, mover, node, picking)) ||
           (shortage == SHORT_OF_PEERS &&
            peers_may_change(search, mover->pod->pod->request, node->node) &&
            assign_and_complete(search, mover, node));
}

static bool try_node(struct search *search, struct mover *mover, uint32_t index)
{
    struct draft_node *node = draft_open(search->draft, index);
    bool found = settle(search, mover, node, (struct picking){.shortage = NO_SHORTAGE});

    draft_close(search->draft, node);
    return found && has_enough(search, mover);
}

static bool is_worth_trying(struct search *search, const struct movable *pod, uint32_t node)
{
    const struct mig_node_status *status = &search->draft->cluster->nodes[node].status;
    const struct node_pods *pods = &search->draft->movables->nodes[node];
    const struct mig_request *request = pod->pod->request;

    if (!pods->count || !pod_may_use(pod->pod, node))
        return false;
    for (size_t want = 0; want < request->spec.want_count; want++)
        if (!request_need(request, status->type, want).profiles)
            return false;
    return could_make_room(search, pod,
                           &(struct draft_node){.node = node,
                                                .cpu_milli = status->cpu_free_milli,
                                                .memory_bytes = status->memory_free_bytes,
                                                .units = pods->free_units}) &&
           !draft_fits_untouched(search->draft, node, pod);
}

/* Of a node that has room for the pod. With peers, which one it takes can matter to the others. */
static bool is_as_good_as_any(const struct search *search, const struct movable *pod, uint32_t node)
{
    return !pod->pod->request->peers || !draft_has_peers(search->draft) ||
           (search->reach != CHAINS &&
            mig_check_peers(search->draft->cluster, pod->pod->request, node) == MIG_FITS);
}

static bool excludes_member(const struct draft *draft, const struct draft_node *node,
                            const struct mover *mover)
{
    for (const struct mover *other = draft->movers;
         mover_waits(draft, mover) && mover_waits(draft, other); other++)
        if (other->to == node && (other->pod->needs_own_node || mover->pod->needs_own_node))
            return true;
    return false;
}

enum outcome {
    FOUND,
    GIVE_UP,
    GO_ON,
};

static enum outcome try_touched_nodes(struct search *search, struct mover *mover)
{
    struct draft *draft = search->draft;

    for (uint32_t i = 0, limit = draft->node_limit; i < limit; i++) {
        const struct draft_node *node = &draft->nodes[i];

        if (!node->users || !pod_may_use(mover->pod->pod, node->node) ||
            excludes_member(draft, node, mover))
            continue;

        bool is_last =
            search->reach == FIRST_PLACES && draft_shortage(draft, node, mover->pod) == NO_SHORTAGE;

        if (try_node(search, mover, node->node))
            return FOUND;
        if (is_last || is_out_of_work(search))
            return GIVE_UP;
    }
    return GO_ON;
}

/* `others` is how many more pods could come to need a node. */
static enum outcome try_nodes_with_room(struct search *search, struct mover *mover, uint32_t others)
{
    struct draft *draft = search->draft;
    const struct member_order before = search->members;
    uint64_t kind = hash_add(mover->pod->kind[draft->view], mover->pod->needs_own_node);
    bool follows = mover_waits(draft, mover) && before.kind == kind;
    uint32_t homes = 0;

    if (mover->pod->pod->bound)
        return GO_ON;
    for (uint32_t class = follows ? before.least_class : search_first_home(search, mover->pod);
         class < search->classes->count; class ++) {
        uint32_t node = search_untouched_node(search, class);

        draft->work += class % 16 == 0;
        if (node == MIG_NO_NODE || !draft_fits_untouched(draft, node, mover->pod))
            continue;
        if (mover_waits(draft, mover) && !mover->pod->pod->request->peers)
            search->members = (struct member_order){kind, class};

        bool found = try_node(search, mover, node);

        search->members = before;
        if (found)
            return FOUND;
        homes += is_as_good_as_any(search, mover->pod, node);
        /* The others cannot have needed all these nodes, so this pod is not what they fail for. */
        if (homes > (search->reach == FIRST_PLACES && !mover_waits(draft, mover) ? 0 : others) ||
            is_out_of_work(search))
            return GIVE_UP;
    }
    return follows ? GIVE_UP : GO_ON;
}

static bool try_full_nodes(struct search *search, struct mover *mover)
{
    struct draft *draft = search->draft;
    const struct mig_pod *pod = mover->pod->pod;

    if (pod->bound)
        return pod->node < draft->cluster->node_count && pod_may_use(pod, pod->node) &&
               !draft->of_node[pod->node] && try_node(search, mover, pod->node);
    search->wanted_more |= !search->moves_left;
    for (uint32_t class = 0;
         search->moves_left && class < search->classes->count && !is_out_of_work(search);
         class ++) {
        uint32_t node = search_untouched_node(search, class);

        draft->work += class % 16 == 0;
        if (node != MIG_NO_NODE && is_worth_trying(search, mover->pod, node) &&
            try_node(search, mover, node))
            return true;
    }
    return false;
}

static bool place(struct search *search, struct mover *mover, uint32_t others)
{
    enum outcome outcome = try_touched_nodes(search, mover);

    if (outcome == GO_ON)
        outcome = try_nodes_with_room(search, mover, others);
    return outcome == GO_ON ? may_displace(search, mover) && try_full_nodes(search, mover)
                            : outcome == FOUND;
}

static void write_down(struct search *search)
{
    const struct draft *draft = search->draft;
    if (search->outline_count == MOST_OUTLINES)
        return;

    struct outline *outline = &search->outlines[search->outline_count++];

    if (search->outline_count == 1)
        search->work_limit = draft->work + (search->work_limit - draft->work) / WORK_FOR_RIVALS;
    outline->count = draft->mover_count;
    for (uint32_t i = 0; i < draft->mover_count; i++) {
        outline->pods[i] = draft->movers[i].pod;
        outline->nodes[i] = draft->movers[i].to->node;
    }
}

static bool matters_to_a_mover(const struct draft *draft, const struct movable *pod)
{
    for (uint32_t i = 0; pod->tenant.pod->request->peers && i < draft->mover_count; i++)
        if (mig_peer_matters(draft->movers[i].pod->pod->request, pod->tenant.pod->request))
            return true;
    return false;
}

/* Every mover has room, but the rules on peers are not met. One more pod, from any node, may help.
 */
static bool move_a_peer(struct search *search)
{
    struct draft *draft = search->draft;
    bool found = false;

    search->wanted_more = true;
    for (uint32_t node = 0;
         search->reach == CHAINS && search->moves_left && node < draft->cluster->node_count;
         node++) {
        const struct node_pods *pods = &draft->movables->nodes[node];

        draft->work += 1 + pods->count / 8;
        for (struct movable *pod = pods->pods; pod && pod < pods->pods + pods->count; pod++) {
            if (!matters_to_a_mover(draft, pod) || !may_lift(search, pod))
                continue;
            draft_lift(draft, pod);
            search->moves_left--;
            found = complete(search);
            search->moves_left++;
            draft_put_back(draft);
            if (found || is_out_of_work(search))
                return found;
        }
    }
    return false;
}

/* The hardest pod goes first, so that a dead end shows early. */
static bool complete(struct search *search)
{
    struct draft *draft = search->draft;
    struct mover *hardest = NULL;
    int64_t most_hardness = -1;
    uint32_t homeless = 0;
    uint32_t waiters = 0;
    uint8_t order[MOST_MOVERS];

    for (struct mover *mover = draft->movers; mover < draft->movers + draft->mover_count; mover++) {
        if (mover->to)
            continue;

        /* A pod that names its node goes before all, since that node is like no other. */
        int64_t hardness =
            mover->pod->pod->bound
                ? INT64_MAX
                : mover->pod->least_units + (has_home(search, mover->pod) ? 0 : INT64_MAX / 2);

        homeless++;
        waiters += mover_waits(draft, mover);
        hardest = hardness > most_hardness ? mover : hardest;
        most_hardness = hardest == mover ? hardness : most_hardness;
    }
    search->root = search->root ? search->root : hardest;
    if (hardest)
        return place(search, hardest,
                     homeless - 1 +
                         (search->reach == CHAINS || waiters > mover_waits(draft, hardest)
                              ? search->moves_left
                              : 0));
    if (!order_find(draft, order))
        return move_a_peer(search);
    write_down(search);
    return true;
}

bool search_run(struct search *search, enum reach reach, unsigned most_moves, int64_t work)
{
    search->reach = reach;
    search->moves_left = most_moves;
    search->work_limit = search->draft->work + work;
    search->was_cut_short = search->wanted_more = false;
    search->outline_count = 0;
    search->root = NULL;
    complete(search);
    return search->outline_count > 0;
}
