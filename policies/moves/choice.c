#include "policies/moves/choice.h"

#include "migpolicy/trial.h"
#include "policies/moves/order.h"
#include "policies/moves/positions.h"

#define MOST_HOMES_COMPARED 48

struct places {
    struct mig_decision of[MOST_MOVERS];
    struct mig_device *devices;
    size_t capacity;
};

/* Fewer moves come first, then more worth left, then less that is moved. */
struct rank {
    uint32_t count;
    int64_t worth;
    int64_t units;
};

struct choice {
    struct search *search;
    struct mig_trial *trial;
    struct places tried;
    struct places best;
    uint8_t order[MOST_MOVERS]; /* Of the outline being tried. */
    struct mig_step steps[MOST_MOVERS];
};

struct choice *choice_create(struct search *search)
{
    struct choice *choice = POOL_NEW(search->draft->movables->pool, struct choice, 1);

    if (!choice)
        return NULL;
    choice->search = search;
    choice->trial = mig_trial_create(search->draft->cluster);
    return choice->trial ? choice : NULL;
}

void choice_destroy(struct choice *choice)
{
    if (choice)
        mig_trial_destroy(choice->trial);
}

static bool reserve_devices(struct pool *pool, struct places *places, const struct outline *outline)
{
    size_t count = 1;

    for (uint32_t i = 0; i < outline->count; i++)
        count += outline->pods[i]->pod->request->device_count;
    if (count > places->capacity) {
        places->devices = POOL_NEW(pool, struct mig_device, 2 * count);
        places->capacity = places->devices ? 2 * count : 0;
    }
    count = 0;
    for (uint32_t i = 0; places->devices && i < outline->count; i++) {
        places->of[i].devices = places->devices + count;
        count += outline->pods[i]->pod->request->device_count;
    }
    return places->devices != NULL;
}

static void assign(struct draft *draft, struct mover *mover, uint32_t index)
{
    struct draft_node *node = draft_open(draft, index);

    draft_assign(draft, mover, node);
    draft_close(draft, node);
}

/* What the node gains if the mover, which has no place, comes to it; NO_ARRANGEMENT if it cannot.
 */
static int64_t gain_on(struct choice *choice, struct mover *mover, uint32_t index)
{
    struct draft *draft = choice->search->draft;
    bool is_touched = draft->of_node[index];
    struct draft_node *node = draft_open(draft, index);
    int64_t gain = NO_ARRANGEMENT;

    if (pod_may_use(mover->pod->pod, index) &&
        draft_shortage(draft, node, mover->pod) == NO_SHORTAGE) {
        int64_t before = is_touched ? positions_arrange(draft, node, choice->tried.of) : 0;

        draft_assign(draft, mover, node);
        gain = positions_arrange(draft, node, choice->tried.of);
        gain = gain == NO_ARRANGEMENT || before == NO_ARRANGEMENT ? NO_ARRANGEMENT : gain - before;
        draft_unassign(draft, mover);
    }
    draft_close(draft, node);
    return gain;
}

/* The search took the first node that would do. Now look for a better one. */
static void improve_node_of(struct choice *choice, struct mover *mover)
{
    struct search *search = choice->search;
    struct draft *draft = search->draft;
    uint32_t nodes[2 * MOST_MOVERS + MOST_HOMES_COMPARED];
    uint32_t count = 0;
    uint32_t best = mover->to->node;

    draft_unassign(draft, mover);
    for (uint32_t i = 0; i < draft->node_limit; i++)
        if (draft->nodes[i].users)
            nodes[count++] = draft->nodes[i].node;
    for (uint32_t class = search_first_home(search, mover->pod),
                  limit = count + MOST_HOMES_COMPARED;
         class < search->classes->count && count < limit; class ++) {
        nodes[count] = search_untouched_node(search, class);
        count +=
            nodes[count] != MIG_NO_NODE && draft_fits_untouched(draft, nodes[count], mover->pod);
        draft->work += class % 16 == 0;
    }

    int64_t most_gain = gain_on(choice, mover, best);

    for (uint32_t i = 0; i < count; i++) {
        int64_t gain = gain_on(choice, mover, nodes[i]);

        best = gain > most_gain ? nodes[i] : best;
        most_gain = gain > most_gain ? gain : most_gain;
    }
    assign(draft, mover, best);
}

static bool rank_draft(struct choice *choice, struct rank *rank)
{
    struct draft *draft = choice->search->draft;

    *rank = (struct rank){.count = draft->mover_count};
    for (uint32_t i = draft->waiting_count; i < draft->mover_count; i++)
        rank->units += draft->movers[i].pod->units;
    for (uint32_t i = 0; i < draft->node_limit; i++) {
        int64_t worth = draft->nodes[i].users
                            ? positions_arrange(draft, &draft->nodes[i], choice->tried.of)
                            : 0;

        if (worth == NO_ARRANGEMENT)
            return false;
        rank->worth += worth;
    }
    return true;
}

static bool is_better(struct rank a, struct rank b)
{
    return a.count != b.count   ? a.count < b.count
           : a.worth != b.worth ? a.worth > b.worth
                                : a.units < b.units;
}

/* Each takes the lowest replica that neither the cluster nor an earlier device of the pod has. */
static void pick_replicas(const struct mig_cluster *cluster, struct mig_decision *place)
{
    for (uint32_t i = 0; i < place->device_count; i++) {
        struct mig_device *device = &place->devices[i];
        const uint64_t *taken = cluster_replica_set(cluster, place->node, *device);
        unsigned replicas = type_of_node(cluster, place->node)->replicas[device->profile];

        device->replica = 0;
        for (uint32_t earlier = 0; taken && earlier < i; earlier++)
            if (place->devices[earlier].gpu == device->gpu &&
                place->devices[earlier].start == device->start)
                device->replica = (uint16_t)(place->devices[earlier].replica + 1);
        while (taken && device->replica < replicas && bitset_has(taken, device->replica))
            device->replica++;
    }
}

/* The cluster has the last word, as it has on a policy's decision. */
static bool cluster_accepts(struct choice *choice, const struct outline *outline)
{
    struct draft *draft = choice->search->draft;
    size_t mark = mig_trial_begin(choice->trial);
    enum mig_status status = MIG_OK;

    for (uint32_t i = draft->waiting_count; status == MIG_OK && i < outline->count; i++)
        status = mig_trial_lift(choice->trial, outline->pods[i]->tenant.pod,
                                &outline->pods[i]->tenant.held);
    for (uint32_t i = 0; status == MIG_OK && i < outline->count; i++) {
        const struct mig_pod *pod = outline->pods[choice->order[i]]->pod;
        struct mig_decision *place = &choice->tried.of[choice->order[i]];

        pick_replicas(draft->cluster, place);
        status = mig_admission_refuses(draft->cluster, pod, place)
                     ? MIG_NODE_UNFIT
                     : mig_trial_place(choice->trial, NULL, pod, place);
    }
    mig_trial_roll_back(choice->trial, mark);
    draft->movables->pool->failed |= status == MIG_NO_MEMORY;
    return status == MIG_OK;
}

static void keep(struct choice *choice, const struct outline *outline, struct mig_plan *plan)
{
    struct places spare = choice->best;
    uint32_t waiting_count = choice->search->draft->waiting_count;

    choice->best = choice->tried;
    choice->tried = spare;
    for (uint32_t i = 0; i < outline->count; i++) {
        uint8_t at = choice->order[i];

        choice->steps[i] = (struct mig_step){at < waiting_count ? NULL : &outline->pods[at]->tenant,
                                             at, outline->pods[at]->pod, choice->best.of[at]};
    }
    *plan = (struct mig_plan){choice->steps, outline->count,
                              .move_count = outline->count - waiting_count};
}

/* Work out the outline's places and order. */
static bool fill_in(struct choice *choice, const struct outline *outline, struct rank *rank)
{
    struct draft *draft = choice->search->draft;
    bool seeks_peers = false;

    for (uint32_t i = draft->waiting_count; i < outline->count; i++)
        draft_lift(draft, outline->pods[i]);
    for (uint32_t i = 0; i < outline->count; i++) {
        assign(draft, &draft->movers[i], outline->nodes[i]);
        seeks_peers |= mig_request_seeks_peers(outline->pods[i]->pod->request);
    }
    for (uint32_t i = draft->waiting_count; i < outline->count; i++)
        if (!seeks_peers ||
            !outline->pods[i]->pod->request->peers) /* Else it may be needed there. */
            improve_node_of(choice, &draft->movers[i]);

    bool is_legal = rank_draft(choice, rank) && order_find(draft, choice->order);

    for (uint32_t i = 0; i < outline->count; i++)
        draft_unassign(draft, &draft->movers[i]);
    while (draft->mover_count > draft->waiting_count)
        draft_put_back(draft);
    return is_legal;
}

bool choice_make(struct choice *choice, int64_t work, struct mig_plan *plan)
{
    struct search *search = choice->search;
    struct draft *draft = search->draft;
    int64_t work_limit = draft->work + work;
    struct rank best = {.count = UINT32_MAX};

    for (size_t i = 0;
         i < search->outline_count && (best.count == UINT32_MAX || draft->work < work_limit); i++) {
        const struct outline *outline = &search->outlines[i];
        struct rank rank;

        if (reserve_devices(draft->movables->pool, &choice->tried, outline) &&
            fill_in(choice, outline, &rank) && is_better(rank, best) &&
            cluster_accepts(choice, outline)) {
            best = rank;
            keep(choice, outline, plan);
        }
    }
    return best.count != UINT32_MAX;
}
