#include "policies/index/node_scores.h"

#include <string.h>

#include "migpolicy/peers.h"

#define UNFIT INT32_MIN
#define BLOCK 32
#define VIEW_SETS 256
#define WAYS 4
#define MEMO_SLOTS 4096
#define MOST_TIGHT_NODES 24
#define ALWAYS_MATTERS (-1)
#define ANY_SIZE (-1) /* In place of the CPU and memory of a view that leaves out tight nodes. */

/* The scores of all nodes for one request and size of pod, in the order that breaks ties. */
struct view {
    struct mig_pod pod;
    uint64_t number; /* Never used twice; 0 while the view is free. */
    uint64_t seen;
    uint64_t used_at;
    int32_t *scores;
    int32_t *block_best;
    uint64_t *scored; /* The nodes that are not UNFIT. */
};

struct memo {
    uint64_t key;
    int32_t score;
};

struct node_scores {
    struct mig_context *context;
    score_node_f *score;
    const uint32_t *marks;
    size_t blocks;
    uint32_t *place_of;
    uint64_t *hashes; /* Of all that a score may depend on. */
    uint64_t hashed_to;
    uint64_t clock;
    uint64_t forgotten_at;
    int64_t ample_cpu_milli; /* Or ALWAYS_MATTERS. */
    struct mig_pod largest;  /* The most CPU and the most memory of any pod so far. */
    uint64_t *tight;         /* Nodes with a free device, and little CPU or memory left. */
    uint32_t tight_count;
    uint64_t *changed; /* Scratch; all zeros between calls. */
    struct view views[VIEW_SETS][WAYS];
    struct memo memos[MEMO_SLOTS];
};

struct node_scores *node_scores_create(struct mig_context *context, score_node_f *score,
                                       const uint32_t *marks)
{
    struct node_scores *scores = POOL_NEW(&context->pool, struct node_scores, 1);
    size_t nodes = context->cluster->node_count;

    if (!scores)
        return NULL;
    scores->context = context;
    scores->score = score;
    scores->marks = marks;
    scores->blocks = nodes / BLOCK + 1;
    scores->hashed_to = NEVER_CAUGHT_UP;
    scores->ample_cpu_milli = ALWAYS_MATTERS;
    scores->place_of = POOL_NEW(&context->pool, uint32_t, nodes);
    scores->hashes = POOL_NEW(&context->pool, uint64_t, nodes);
    scores->tight = POOL_NEW(&context->pool, uint64_t, context->cluster->node_words);
    scores->changed = POOL_NEW(&context->pool, uint64_t, context->cluster->node_words);
    return scores;
}

void node_scores_ignore_cpu_above(struct node_scores *scores, int64_t cpu_milli)
{
    scores->ample_cpu_milli = cpu_milli;
}

void node_scores_forget(struct node_scores *scores)
{
    scores->forgotten_at = scores->clock;
}

static uint32_t node_at(const struct node_scores *scores, size_t place)
{
    return scores->context->node_order ? scores->context->node_order[place] : (uint32_t)place;
}

static void hash_node(void *data, uint32_t node)
{
    struct node_scores *scores = data;
    const struct mig_node_status *status = &scores->context->cluster->nodes[node].status;
    const struct gpu *gpus = gpus_of_node(scores->context->cluster, node);
    uint64_t hash =
        mix_bits((uint64_t)status->type << 32 | (scores->marks ? scores->marks[node] : 0));

    hash = mix_bits(mix_bits(hash + (uint64_t)status->cpu_free_milli) +
                    (uint64_t)status->memory_free_bytes);
    for (const struct gpu *gpu = gpus; gpu < gpus + status->gpu_count; gpu++) {
        uint32_t mode = gpu->status.state | (uint32_t)gpu->status.dynamic << 16 |
                        (uint32_t)gpu->status.withheld << 24;
        uint64_t held = (uint64_t)gpu->status.held_units << 16 | gpu->open;

        hash =
            mix_bits((hash + held) * GOLDEN_GAMMA + ((uint64_t)mode << 32 | gpu->status.available));
    }
    for (uint32_t i = 0; scores->context->cluster->has_detailed_requests && i < status->gpu_count;
         i++)
        for (size_t amount = 0; gpus[i].share_used && amount < PART_AMOUNTS; amount++)
            hash = mix_bits(hash + gpus[i].parts.amounts[amount]);
    scores->hashes[node] = hash;

    bool is_tight = status->available &&
                    (status->cpu_free_milli - scores->largest.cpu_milli < scores->ample_cpu_milli ||
                     status->memory_free_bytes < scores->largest.memory_bytes);

    if (bitset_has(scores->tight, node) != is_tight) {
        bitset_flip(scores->tight, node);
        scores->tight_count += is_tight ? 1 : UINT32_MAX;
    }
}

static int32_t score_of(struct node_scores *scores, const struct view *view, uint32_t node)
{
    struct mig_pod pod = view->pod;

    if (pod.cpu_milli == ANY_SIZE && bitset_has(scores->tight, node))
        return UNFIT;
    if (pod.cpu_milli == ANY_SIZE)
        pod.cpu_milli = pod.memory_bytes = 0;
    if (!fit_pod(scores->context->cluster, &pod, node, scores->context->distinct))
        return UNFIT;

    uint64_t key = scores->hashes[node] ^ mix_bits(view->number);
    struct memo *memo = &scores->memos[key % MEMO_SLOTS];

    if (memo->key != key)
        *memo = (struct memo){key, scores->score(scores->context, &pod, node)};
    return memo->score;
}

static int32_t highest(const int32_t *values, size_t count)
{
    int32_t best = UNFIT;

    for (size_t i = 0; i < count; i++)
        best = values[i] > best ? values[i] : best;
    return best;
}

static void rescore_node(struct node_scores *scores, struct view *view, uint32_t node)
{
    size_t place = scores->place_of[node];
    int32_t *block_best = &view->block_best[place / BLOCK];
    int32_t before = view->scores[place];
    int32_t score = view->scores[place] = score_of(scores, view, node);

    bitset_set(view->scored, node, score != UNFIT);
    if (score >= *block_best)
        *block_best = score;
    else if (before == *block_best)
        *block_best = highest(&view->scores[place - place % BLOCK], BLOCK);
}

static void mark_node(void *set, uint32_t node)
{
    ((uint64_t *)set)[node / 64] |= UINT64_C(1) << node % 64;
}

/* Most nodes that have changed were full at the last look, and are full again. */
static void catch_up(struct node_scores *scores, struct view *view)
{
    const struct mig_cluster *cluster = scores->context->cluster;

    change_log_catch_up(&cluster->changed_nodes, &view->seen, mark_node, scores->changed);
    for (size_t word = 0; word < cluster->node_words; word++) {
        uint64_t nodes = scores->changed[word];

        if (!nodes)
            continue;
        scores->changed[word] = 0;
        nodes &= view->scored[word] | fit_candidates_in_word(cluster, view->pod.request, word);
        FOR_EACH_BIT(bit, nodes)
            rescore_node(scores, view, (uint32_t)(word * 64 + bit));
    }
}

/* A new view replaces the least recently used of its set. NULL for no memory. */
static struct view *find_view(struct node_scores *scores, const struct mig_pod *pod)
{
    struct view *set =
        scores->views[mix_bits(mix_bits(pod->request->id + ((uint64_t)pod->cpu_milli << 20)) +
                               (uint64_t)pod->memory_bytes) %
                      VIEW_SETS];
    struct view *view = set;

    for (struct view *way = set; way < set + WAYS; way++) {
        if (way->number > scores->forgotten_at && way->pod.request == pod->request &&
            way->pod.cpu_milli == pod->cpu_milli && way->pod.memory_bytes == pod->memory_bytes)
            return way;
        view = way->used_at < view->used_at ? way : view;
    }

    struct pool *pool = &scores->context->pool;
    size_t words = scores->context->cluster->node_words;

    if (!view->scores) {
        view->scored = POOL_NEW(pool, uint64_t, words);
        view->scores = view->scored ? POOL_NEW(pool, int32_t, scores->blocks * (BLOCK + 1)) : NULL;
    }
    if (!view->scores)
        return NULL;
    *view = (struct view){*pod,
                          scores->clock,
                          NEVER_CAUGHT_UP,
                          0,
                          view->scores,
                          view->scores + scores->blocks * BLOCK,
                          memset(view->scored, 0, words * sizeof *view->scored)};
    for (size_t i = 0; i < scores->blocks * (BLOCK + 1); i++)
        view->scores[i] = UNFIT;
    return view;
}

/* Views know nothing of declined nodes or of peers, which change without the node. */
static uint32_t best_that_is_open(const struct node_scores *scores, const struct view *view,
                                  const struct mig_request *request)
{
    const struct mig_context *context = scores->context;
    uint32_t best = MIG_NO_NODE;
    int32_t best_score = UNFIT;

    for (size_t place = 0; place < scores->context->cluster->node_count; place++) {
        if (view->scores[place] > best_score &&
            !(context->declined && bitset_has(context->declined, node_at(scores, place))) &&
            mig_check_peers(context->cluster, request, node_at(scores, place)) == MIG_FITS) {
            best = node_at(scores, place);
            best_score = view->scores[place];
        }
    }
    return best;
}

static uint32_t best_in_view(const struct node_scores *scores, const struct view *view)
{
    int32_t best = highest(view->block_best, scores->blocks);
    size_t place = 0;

    if (best == UNFIT)
        return MIG_NO_NODE;
    while (view->block_best[place / BLOCK] != best)
        place += BLOCK;
    while (view->scores[place] != best)
        place++;
    return node_at(scores, place);
}

struct choice {
    uint32_t node;
    int32_t score;
};

/* Score a node afresh. It must fit. */
static void consider(const struct node_scores *scores, struct choice *best,
                     const struct mig_pod *pod, uint32_t node)
{
    int32_t score = scores->score(scores->context, pod, node);

    if (score > best->score || (score == best->score && score != UNFIT &&
                                scores->place_of[node] < scores->place_of[best->node]))
        *best = (struct choice){node, score};
}

static uint32_t best_with_tight_nodes(struct node_scores *scores, const struct view *view,
                                      const struct mig_pod *pod)
{
    uint32_t node = best_in_view(scores, view);
    struct choice best = {node, node == MIG_NO_NODE ? UNFIT : view->scores[scores->place_of[node]]};

    for (size_t word = 0; scores->tight_count && word < scores->context->cluster->node_words;
         word++) {
        FOR_EACH_BIT(bit, scores->tight[word]) {
            node = (uint32_t)(word * 64 + bit);
            if (context_fits(scores->context, pod, node))
                consider(scores, &best, pod, node);
        }
    }
    return best.node;
}

static uint32_t best_of_few(const struct node_scores *scores, const struct mig_pod *pod,
                            const struct mig_pod *without_peers)
{
    struct few_nodes few = pod->request->few;
    struct choice best = {MIG_NO_NODE, UNFIT};

    for (uint32_t i = 0; i < few.count; i++)
        if (context_fits(scores->context, pod, few.nodes[i]))
            consider(scores, &best, without_peers, few.nodes[i]);
    return best.node;
}

/* A larger pod than any before makes more nodes tight. */
static void note_size(struct node_scores *scores, const struct mig_pod *pod)
{
    struct mig_pod *largest = &scores->largest;

    if (pod->cpu_milli <= largest->cpu_milli && pod->memory_bytes <= largest->memory_bytes)
        return;
    largest->cpu_milli = pod->cpu_milli > largest->cpu_milli ? pod->cpu_milli : largest->cpu_milli;
    largest->memory_bytes =
        pod->memory_bytes > largest->memory_bytes ? pod->memory_bytes : largest->memory_bytes;
    scores->hashed_to = NEVER_CAUGHT_UP;
    for (size_t i = 0; i < (size_t)VIEW_SETS * WAYS; i++)
        if (scores->views[i / WAYS][i % WAYS].pod.cpu_milli == ANY_SIZE)
            scores->views[i / WAYS][i % WAYS].seen = NEVER_CAUGHT_UP;
}

uint32_t node_scores_best(struct node_scores *scores, const struct mig_pod *pod)
{
    const struct mig_cluster *cluster = scores->context->cluster;
    bool is_limited = scores->context->declined || pod->request->peers;
    bool may_share =
        scores->ample_cpu_milli != ALWAYS_MATTERS && pod->request->device_count && !is_limited;
    struct mig_pod key = *pod;

    key.request = pod->request->base;
    for (uint32_t place = 0; !scores->clock && place < cluster->node_count; place++)
        scores->place_of[node_at(scores, place)] = place;
    scores->clock++;
    if (pod->request->few.nodes)
        return best_of_few(scores, pod, &key);
    if (may_share)
        note_size(scores, pod);
    change_log_catch_up(&cluster->changed_nodes, &scores->hashed_to, hash_node, scores);
    if (may_share && scores->tight_count <= MOST_TIGHT_NODES)
        key.cpu_milli = key.memory_bytes = ANY_SIZE;

    struct view *view = find_view(scores, &key);

    if (!view)
        return MIG_NO_NODE;
    view->used_at = scores->clock;
    catch_up(scores, view);
    if (is_limited)
        return best_that_is_open(scores, view, pod->request);
    return key.cpu_milli == ANY_SIZE ? best_with_tight_nodes(scores, view, pod)
                                     : best_in_view(scores, view);
}
