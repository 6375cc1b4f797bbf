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

/* The scores of all nodes for one request and size of pod, in the order that breaks ties. */
struct view {
    struct mig_pod pod;
    bool is_of_any_size; /* Then it leaves out tight nodes, and its pod has no CPU or memory. */
    uint64_t made_at;    /* 0 while the view is free. */
    uint64_t key;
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
    uint64_t *hashes; /* Of all that a score may depend on, other than CPU and memory. */
    bool ignores_full_gpus;
    bool remembers_nothing;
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

void node_scores_ignore_full_gpus(struct node_scores *scores)
{
    scores->ignores_full_gpus = true;
}

void node_scores_remember_nothing(struct node_scores *scores)
{
    scores->remembers_nothing = true;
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
    /* Claims can bar a GPU by its position. */
    bool ignores_full =
        scores->ignores_full_gpus && !scores->context->cluster->types[status->type].slices;
    uint64_t hash = mix_bits(mix_bits((uint64_t)status->type << 32 | status->gpu_count) +
                             (scores->marks ? scores->marks[node] : 0));

    for (const struct gpu *gpu = gpus; gpu < gpus + status->gpu_count; gpu++) {
        uint32_t mode = gpu->status.state | (uint32_t)gpu->status.dynamic << 16 |
                        (uint32_t)gpu->status.withheld << 24;
        uint64_t held = (uint64_t)gpu->status.held_units << 16 | gpu->open;
        uint64_t own =
            mix_bits(held * GOLDEN_GAMMA + ((uint64_t)mode << 32 | gpu->status.available));
        uint64_t counts = !ignores_full | (gpu->status.held_units != MIG_GPU_UNITS) |
                          (gpu->status.available != 0);

        hash += (hash * (GOLDEN_GAMMA - 1) + own) & -counts; /* A branch could not be predicted. */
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

static uint64_t hash_amounts(uint64_t hash, int64_t cpu_milli, int64_t memory_bytes)
{
    return mix_bits(mix_bits(hash + (uint64_t)cpu_milli) + (uint64_t)memory_bytes);
}

/* For a node that fits. `pod_key` stands for all that the score may read of the pod. */
static inline int32_t recall_score(struct node_scores *scores, const struct mig_pod *pod,
                                   uint64_t pod_key, bool reads_amounts, uint32_t node)
{
    const struct mig_node_status *status = &scores->context->cluster->nodes[node].status;

    if (scores->remembers_nothing)
        return scores->score(scores->context, pod, node);

    uint64_t key =
        scores->hashes[node] ^
        (reads_amounts ? hash_amounts(pod_key, status->cpu_free_milli, status->memory_free_bytes)
                       : pod_key);
    struct memo *memo = &scores->memos[key % MEMO_SLOTS];

    if (memo->key != key)
        *memo = (struct memo){key, scores->score(scores->context, pod, node)};
    return memo->score;
}

static inline int32_t score_of(struct node_scores *scores, const struct view *view, uint32_t node)
{
    if ((view->is_of_any_size && bitset_has(scores->tight, node)) ||
        !fit_pod(scores->context->cluster, &view->pod, node, scores->context->distinct))
        return UNFIT;
    return recall_score(scores, &view->pod, view->key, !view->is_of_any_size, node);
}

static int32_t highest(const int32_t *values, size_t count)
{
    int32_t best = UNFIT;

    for (size_t i = 0; i < count; i++)
        best = values[i] > best ? values[i] : best;
    return best;
}

static inline void set_score(const struct node_scores *scores, struct view *view, uint32_t node,
                             int32_t score)
{
    size_t place = scores->place_of[node];
    int32_t *block_best = &view->block_best[place / BLOCK];
    int32_t best = score > *block_best ? score : *block_best;
    bool was_best = view->scores[place] == best;

    view->scores[place] = score;
    *block_best =
        (was_best & (score < best)) ? highest(&view->scores[place - place % BLOCK], BLOCK) : best;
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

        uint64_t candidates = fit_candidates_in_word(cluster, view->pod.request, word);
        uint64_t scored = 0;

        FOR_EACH_BIT(bit, nodes & view->scored[word] & ~candidates)
            set_score(scores, view, (uint32_t)(word * 64 + bit), UNFIT);
        FOR_EACH_BIT(bit, nodes & candidates) {
            int32_t score = score_of(scores, view, (uint32_t)(word * 64 + bit));

            set_score(scores, view, (uint32_t)(word * 64 + bit), score);
            scored |= (uint64_t)(score != UNFIT) << bit;
        }
        view->scored[word] = (view->scored[word] & ~nodes) | scored;
    }
}

/* A new view replaces the least recently used of its set. NULL for no memory. */
static struct view *find_view(struct node_scores *scores, const struct mig_pod *pod,
                              bool is_of_any_size)
{
    struct view *set =
        scores->views[mix_bits(mix_bits(pod->request->id + ((uint64_t)pod->cpu_milli << 20)) +
                               (uint64_t)pod->memory_bytes) %
                      VIEW_SETS];
    struct view *view = set;

    for (struct view *way = set; way < set + WAYS; way++) {
        if (way->made_at > scores->forgotten_at && way->is_of_any_size == is_of_any_size &&
            way->pod.request == pod->request && way->pod.cpu_milli == pod->cpu_milli &&
            way->pod.memory_bytes == pod->memory_bytes)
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
                          is_of_any_size,
                          scores->clock,
                          mix_bits(scores->clock),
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

static void consider(const struct node_scores *scores, struct choice *best, uint32_t node,
                     int32_t score)
{
    if (score > best->score || (score == best->score && score != UNFIT &&
                                scores->place_of[node] < scores->place_of[best->node]))
        *best = (struct choice){node, score};
}

static uint32_t best_with_tight_nodes(struct node_scores *scores, const struct view *view,
                                      const struct mig_pod *pod)
{
    uint64_t key = hash_amounts(view->key, pod->cpu_milli, pod->memory_bytes);
    uint32_t node = best_in_view(scores, view);
    struct choice best = {node, node == MIG_NO_NODE ? UNFIT : view->scores[scores->place_of[node]]};

    for (size_t word = 0; scores->tight_count && word < scores->context->cluster->node_words;
         word++) {
        FOR_EACH_BIT(bit, scores->tight[word]) {
            node = (uint32_t)(word * 64 + bit);
            if (context_fits(scores->context, pod, node))
                consider(scores, &best, node, recall_score(scores, pod, key, true, node));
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
            consider(scores, &best, few.nodes[i],
                     scores->score(scores->context, without_peers, few.nodes[i]));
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
        if (scores->views[i / WAYS][i % WAYS].is_of_any_size)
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
    if (!scores->remembers_nothing)
        change_log_catch_up(&cluster->changed_nodes, &scores->hashed_to, hash_node, scores);

    bool is_of_any_size = may_share && scores->tight_count <= MOST_TIGHT_NODES;

    if (is_of_any_size)
        key.cpu_milli = key.memory_bytes = 0;

    struct view *view = find_view(scores, &key, is_of_any_size);

    if (!view)
        return MIG_NO_NODE;
    view->used_at = scores->clock;
    catch_up(scores, view);
    if (is_limited)
        return best_that_is_open(scores, view, pod->request);
    return is_of_any_size ? best_with_tight_nodes(scores, view, pod) : best_in_view(scores, view);
}
