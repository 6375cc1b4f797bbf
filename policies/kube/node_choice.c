#include "policies/kube/node_choice.h"

#include "migpolicy/peers.h"
#include "policies/kube/peer_scores.h"
#include "policies/kube/score_levels.h"
#include "policies/kube/spread.h"

#define FEWEST_TO_SCORE 100

struct scoring {
    const struct mig_kube_profile *profile;
    struct resource_scores *resources;
    struct score_levels *levels;
    struct mig_kube_peer_profile peers;
    struct scoring *next;
};

struct node_choice {
    struct scoring scoring;      /* The default one, and the head of the list. */
    struct scoring **of_request; /* NULL for the default. */
    uint32_t request_count;
    struct spread *spread;
    struct node_round round;
    bool has_soft_taints;
    uint32_t *nodes;
    int64_t *totals;
    int64_t *scores; /* One plug-in's. */
    double *sums;    /* These two are for peer_scores.h. */
    uint64_t *seen;
};

const struct mig_kube_profile *mig_kube_default_profile(void)
{
    static const struct mig_kube_resource resources[] = {{"cpu", 1}, {"memory", 1}};
    static const struct mig_kube_profile profile = {
        .weights = {[MIG_KUBE_TAINT_TOLERATION] = 3,
                    [MIG_KUBE_NODE_AFFINITY] = 2,
                    [MIG_KUBE_RESOURCES_FIT] = 1,
                    [MIG_KUBE_BALANCED_ALLOCATION] = 1,
                    [MIG_KUBE_TOPOLOGY_SPREAD] = 2},
        .resources = resources,
        .resource_count = 2,
    };

    return &profile;
}

const struct mig_kube_peer_profile *mig_kube_default_peer_profile(void)
{
    static const struct mig_kube_peer_profile profile = {
        .affinity_weight = 2, .hard_affinity_weight = 1, .spreads_owners = true};

    return &profile;
}

static struct scoring scoring_of(struct mig_context *context,
                                 const struct mig_kube_profile *profile)
{
    struct resource_scores *resources = resource_scores_create(context, profile);

    return (struct scoring){profile, resources,
                            resources ? score_levels_create(context, resources) : NULL,
                            *mig_kube_default_peer_profile(), NULL};
}

static uint32_t nodes_to_score(uint32_t nodes, unsigned percentage)
{
    if (!percentage)
        percentage = nodes / 125 < 45 ? 50 - nodes / 125 : 5;

    uint32_t wanted = (uint32_t)((uint64_t)nodes * percentage / 100);

    return wanted > FEWEST_TO_SCORE ? wanted : FEWEST_TO_SCORE;
}

static int64_t soft_taints(const struct mig_request_spec *request, const struct mig_node_spec *node)
{
    int64_t count = 0;

    for (size_t i = 0; i < node->taint_count; i++)
        count += node->taints[i].effect == MIG_EFFECT_PREFER_NO_SCHEDULE &&
                 !mig_tolerates(request, &node->taints[i]);
    return count;
}

static int64_t preferred_weight(const struct mig_request_spec *request,
                                const struct mig_node_spec *node)
{
    int64_t weight = 0;

    for (size_t i = 0; i < request->preference_count; i++)
        weight +=
            mig_term_matches(&request->preferences[i], node) ? request->preferences[i].weight : 0;
    return weight;
}

/* False if there is no memory. */
static bool make_round(struct node_round *round, const struct mig_cluster *cluster)
{
    bool is_made = zones_order_nodes(cluster, round->nodes, &round->count);

    round->membership = cluster->membership;
    round->start = round->start < round->count ? round->start : 0;
    for (uint32_t node = 0; node < cluster->node_count; node++)
        round->positions[node] = NO_POSITION;
    for (uint32_t position = 0; position < round->count; position++)
        round->positions[round->nodes[position]] = position;
    return is_made;
}

struct node_choice *node_choice_create(struct mig_context *context,
                                       const struct mig_kube_profile *profile)
{
    const struct mig_cluster *cluster = context->cluster;
    struct pool *pool = &context->pool;
    struct node_choice *choice = POOL_NEW(pool, struct node_choice, 1);
    size_t nodes = (size_t)cluster->node_count + 1;

    if (!choice)
        return NULL;
    *choice = (struct node_choice){
        .scoring = scoring_of(context, profile),
        .spread = spread_create(context),
        .round = {POOL_NEW(pool, uint32_t, nodes), POOL_NEW(pool, uint32_t, nodes), .count = 0},
        .nodes = POOL_NEW(pool, uint32_t, nodes),
        .totals = POOL_NEW(pool, int64_t, nodes),
        .sums = POOL_NEW(pool, double, nodes),
        .seen = POOL_NEW(pool, uint64_t, cluster->node_words),
        .scores = POOL_NEW(pool, int64_t, nodes)};
    for (uint32_t node = 0; node < cluster->node_count; node++)
        choice->has_soft_taints |=
            soft_taints(&(struct mig_request_spec){0}, &cluster->specs[node]) > 0;
    return !pool->failed && make_round(&choice->round, cluster) ? choice : NULL;
}

/* It is made if there is none yet. NULL if there is no memory. */
static struct scoring *find_scoring(struct mig_context *context,
                                    const struct mig_kube_profile *profile)
{
    struct scoring *scoring = &((struct node_choice *)context->state)->scoring;

    while (scoring->profile != profile && scoring->next)
        scoring = scoring->next;
    if (scoring->profile == profile)
        return scoring;

    struct scoring fresh = scoring_of(context, profile);

    if (!fresh.levels || !(scoring->next = POOL_NEW(&context->pool, struct scoring, 1)))
        return NULL;
    *scoring->next = fresh;
    return scoring->next;
}

bool node_choice_set_profile(struct mig_context *context, const struct mig_request *request,
                             const struct mig_kube_profile *profile)
{
    struct node_choice *choice = context->state;

    if (request->id >= choice->request_count) {
        uint32_t count = 2 * request->id + 1;
        struct scoring **grown = pool_grow(&context->pool, choice->of_request,
                                           choice->request_count, count, sizeof(struct scoring *));

        if (!grown)
            return false;
        choice->of_request = grown;
        choice->request_count = count;
    }
    choice->of_request[request->id] = find_scoring(context, profile);
    return choice->of_request[request->id] != NULL;
}

bool node_choice_set_peer_profile(struct mig_context *context,
                                  const struct mig_kube_profile *profile,
                                  const struct mig_kube_peer_profile *peers)
{
    struct scoring *scoring = find_scoring(context, profile);

    if (scoring)
        scoring->peers = *peers;
    return scoring != NULL;
}

/* context_fits() over a run of nodes, for the commonest pods, which want one device and may use any
 * node. It has no branch, since a processor cannot predict which nodes fit. It stops at `full`. */
static size_t collect_without_branches(const struct mig_cluster *cluster, const struct mig_pod *pod,
                                       const uint32_t *run, size_t length, uint32_t **found,
                                       const uint32_t *full)
{
    const struct node *nodes = cluster->nodes;
    const struct need *needs = pod->request->needs;
    int64_t cpu_milli = pod->cpu_milli;
    int64_t memory_bytes = pod->memory_bytes;
    uint32_t *next = *found;
    size_t at = 0;

    for (; at < length && next < full; at++) {
        const struct mig_node_status *status = &nodes[run[at]].status;
        int64_t lacks = (status->cpu_free_milli - cpu_milli) |
                        (status->memory_free_bytes - memory_bytes) | (status->pod_slots_free - 1) |
                        ((int64_t)(status->available & needs[status->type].profiles) - 1);

        *next = run[at];
        next += lacks >= 0;
    }
    *found = next;
    return at;
}

static size_t collect(const struct mig_context *context, const struct mig_pod *pod,
                      const uint32_t *run, size_t length, uint32_t **found, const uint32_t *full)
{
    const struct mig_request *request = pod->request;
    size_t at = 0;

    if (request->single && !request->spec.wants->share && !request->has_extras && !pod->bound &&
        !context->declined && request->nodes->allowed_count == context->cluster->node_count)
        return collect_without_branches(context->cluster, pod, run, length, found, full);
    for (; at < length && *found < full; at++)
        if (context_fits(context, pod, run[at]))
            *(*found)++ = run[at];
    return at;
}

/* They are fewer than any sample, so the start stays where it is. */
static size_t find_among_few(struct node_choice *choice, const struct mig_context *context,
                             const struct mig_pod *pod)
{
    const struct node_round *round = &choice->round;
    struct few_nodes few = pod->request->few;
    size_t count = 0;

    for (const uint32_t *node = few.nodes; node < few.nodes + few.count; node++) {
        if (!context_fits(context, pod, *node))
            continue;

        /* Positions before the start wrap around, and so come last. */
        uint32_t distance = round->positions[*node] - round->start;
        size_t at = count++;

        for (; at && round->positions[choice->nodes[at - 1]] - round->start > distance; at--)
            choice->nodes[at] = choice->nodes[at - 1];
        choice->nodes[at] = *node;
    }
    return count;
}

/* Search the nodes in a circle until one more than wanted is found. The next pod's search begins
 * with that one. */
static size_t find_feasible(struct node_choice *choice, const struct mig_context *context,
                            const struct mig_pod *pod, uint32_t wanted)
{
    if (pod->request->few.nodes)
        return find_among_few(choice, context, pod);

    struct node_round *round = &choice->round;
    const uint32_t *full = choice->nodes + (wanted < round->count ? wanted : round->count) + 1;
    uint32_t *found = choice->nodes;
    size_t visited = collect(context, pod, round->nodes + round->start, round->count - round->start,
                             &found, full);

    visited += collect(context, pod, round->nodes, round->start, &found, full);
    if (found < full)
        return (size_t)(found - choice->nodes);
    round->start = (uint32_t)((round->start + visited - 1) % round->count);
    return wanted;
}

/* Add a count of each node's, scaled so that the highest is worth `weight` times 100. */
static void add_scaled(struct node_choice *choice, const struct mig_context *context,
                       const struct mig_pod *pod, size_t count,
                       int64_t (*measure)(const struct mig_request_spec *,
                                          const struct mig_node_spec *),
                       int64_t weight)
{
    int64_t highest = 0;

    for (size_t i = 0; i < count; i++) {
        choice->scores[i] =
            measure(&pod->request->spec, &context->cluster->specs[choice->nodes[i]]);
        highest = choice->scores[i] > highest ? choice->scores[i] : highest;
    }
    for (size_t i = 0; highest && i < count; i++)
        choice->totals[i] += weight * (MAX_SCORE * choice->scores[i] / highest);
}

static void add_scores(struct node_choice *choice, size_t count, int64_t weight)
{
    for (size_t i = 0; i < count; i++)
        choice->totals[i] += weight * choice->scores[i];
}

/* True if the pod has spread constraints of its own, which replace the default ones. */
__attribute__((noinline)) static bool add_peer_scores(const struct mig_context *context,
                                                      const struct scoring *scoring,
                                                      const struct mig_request *request,
                                                      size_t count)
{
    struct node_choice *choice = context->state;
    struct peer_scoring feasible = {context->cluster, request,      choice->nodes, count,
                                    choice->scores,   choice->sums, choice->seen};

    peer_scores_affinity(&feasible, &scoring->peers);
    add_scores(choice, count, scoring->peers.affinity_weight);
    if (!mig_request_peers(request)->constraint_count)
        return false;
    peer_scores_spread(&feasible);
    add_scores(choice, count, scoring->profile->weights[MIG_KUBE_TOPOLOGY_SPREAD]);
    return true;
}

static const struct scoring *scoring_for(const struct node_choice *choice,
                                         const struct mig_request *request)
{
    const struct scoring *own =
        request->id < choice->request_count ? choice->of_request[request->id] : NULL;

    return own ? own : &choice->scoring;
}

/* Brings the round up to date. */
static uint32_t sample_size(struct mig_context *context, const struct scoring *scoring)
{
    struct node_round *round = &((struct node_choice *)context->state)->round;

    if (round->membership != context->cluster->membership)
        context->pool.failed |= !make_round(round, context->cluster);
    return nodes_to_score(round->count, scoring->profile->percentage_to_score);
}

struct ranked_nodes node_choice_rank(struct mig_context *context, const struct mig_pod *pod)
{
    struct node_choice *choice = context->state;
    const struct scoring *scoring = scoring_for(choice, pod->request);
    const int64_t *weights = scoring->profile->weights;
    size_t count = find_feasible(choice, context, pod, sample_size(context, scoring));

    resource_scores_fill(scoring->resources, pod, choice->nodes, count,
                         weights[MIG_KUBE_TAINT_TOLERATION] * MAX_SCORE, choice->totals);
    if (choice->has_soft_taints)
        add_scaled(choice, context, pod, count, soft_taints, -weights[MIG_KUBE_TAINT_TOLERATION]);
    if (pod->request->spec.preference_count)
        add_scaled(choice, context, pod, count, preferred_weight, weights[MIG_KUBE_NODE_AFFINITY]);

    bool is_spread = pod->request->peers && add_peer_scores(context, scoring, pod->request, count);

    if (pod->owner && !is_spread && scoring->peers.spreads_owners) {
        spread_score(choice->spread, pod, choice->nodes, count, choice->scores);
        add_scores(choice, count, weights[MIG_KUBE_TOPOLOGY_SPREAD]);
    }
    return (struct ranked_nodes){choice->nodes, choice->totals, count};
}

static uint32_t place_by_ranking(struct mig_context *context, const struct mig_pod *pod)
{
    struct node_choice *choice = context->state;
    struct ranked_nodes ranked = node_choice_rank(context, pod);
    int64_t highest = INT64_MIN;
    size_t ties = 0;

    for (size_t i = 0; i < ranked.count; i++) {
        if (__builtin_expect(ranked.totals[i] > highest, 0)) {
            highest = ranked.totals[i];
            ties = 0;
        }
        choice->nodes[ties] = ranked.nodes[i];
        ties += ranked.totals[i] == highest;
    }
    return ties ? choice->nodes[mig_random_below(context, ties)] : MIG_NO_NODE;
}

static bool only_resources_decide(const struct mig_context *context, const struct scoring *scoring,
                                  const struct mig_pod *pod)
{
    const struct node_choice *choice = context->state;
    const struct mig_request *request = pod->request;

    return !choice->has_soft_taints && !request->spec.preference_count && !request->peers &&
           !(pod->owner && scoring->peers.spreads_owners) && !pod->bound && !context->declined;
}

uint32_t node_choice_place(struct mig_context *context, const struct mig_pod *pod)
{
    struct node_choice *choice = context->state;
    const struct scoring *scoring = scoring_for(choice, pod->request);
    uint32_t node = MIG_NO_NODE;

    return !pod->request->few.nodes && only_resources_decide(context, scoring, pod) &&
                   score_levels_choose(scoring->levels, &choice->round, pod,
                                       sample_size(context, scoring), &node)
               ? node
               : place_by_ranking(context, pod);
}

void node_choice_observe(struct mig_context *context, enum mig_event event,
                         const struct mig_pod *pod, const struct mig_decision *decision)
{
    struct node_choice *choice = context->state;
    struct spread *spread = choice->spread;

    for (struct scoring *scoring = &choice->scoring; scoring; scoring = scoring->next)
        resource_scores_count(scoring->resources, pod, decision->node,
                              event == MIG_POD_PLACED ? 1 : -1);
    if (pod->owner && event == MIG_POD_PLACED)
        spread_add(spread, pod->owner, decision->node);
    else if (pod->owner)
        spread_remove(spread, pod->owner, decision->node);
}
