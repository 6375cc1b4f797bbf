#include "policies/kube/score_levels.h"

#include <string.h>

#define MOST_SCORES 2048
#define MOST_KNOWN 4096 /* Requests and sizes, of which ... */
#define MOST_KEPT 128   /* ... so many may have sets. */
#define MEMO_SLOTS 4096
#define SIZES_PER_MEMO 28

/* A node's level is its score plus FIRST_SCORE, if it has the CPU and memory. */
enum {
    UNKNOWN,
    NO_ROOM,
    FIRST_SCORE,
};

/* The levels of one state of a node, for some sizes of pod. It takes one line of the cache. */
struct memo {
    uint64_t key;
    uint16_t levels[SIZES_PER_MEMO];
};

/* What is known for one request, or for one size of pod. */
struct view {
    struct mig_pod pod;
    bool is_of_size;
    uint64_t asked_at; /* In changes to nodes, like the next two. */
    uint64_t usual_gap;
    uint64_t seen;
    uint64_t membership; /* Of the round, when the sets were last brought up to date. */
    /* NULL until they are first needed. A request has one set, and a size one for each level. */
    uint64_t *sets;
    uint32_t *counts; /* By level. The rest is only for a size too. */
    uint16_t *levels; /* By position. */
    size_t highest;   /* No node has a higher level. */
    uint32_t number;
};

/* The part of the sample that lies in one word of the sets. */
struct stretch {
    size_t word;
    uint64_t nodes;
};

struct score_levels {
    struct mig_context *context;
    struct resource_scores *scores;
    size_t words;
    size_t score_count;
    struct lookup views;
    uint32_t kept;
    uint32_t kept_sizes;
    struct memo *memos;
    const struct node_round *round;
    struct stretch sample[];
};

struct score_levels *score_levels_create(struct mig_context *context,
                                         struct resource_scores *scores)
{
    size_t words = context->cluster->node_words;
    struct score_levels *levels =
        pool_calloc(&context->pool, 1, sizeof *levels + (words + 1) * sizeof *levels->sample);

    if (levels)
        *levels = (struct score_levels){context, scores, words,
                                        .score_count = resource_scores_bound(scores)};
    return levels;
}

/* What a view reads as it catches up. As a local copy, it can stay in registers. */
struct refresh {
    const struct score_levels *levels;
    struct view view;
    const uint32_t *positions;
    const uint64_t *states;
};

static inline void refresh_fit(void *data, uint32_t node)
{
    const struct refresh *refresh = data;
    const struct mig_context *context = refresh->levels->context;
    uint32_t position = refresh->positions[node];

    if (position != NO_POSITION)
        bitset_set(refresh->view.sets, position,
                   fit_pod(context->cluster, &refresh->view.pod, node, context->distinct));
}

static uint16_t level_afresh(const struct score_levels *levels, struct mig_pod pod, uint32_t node)
{
    if (!fit_amounts(levels->context->cluster, &pod, node))
        return NO_ROOM;

    size_t score = (size_t)resource_scores_of_node(levels->scores, &pod, node);

    /* Only paddings that do not add up could take it past the bound. */
    return (uint16_t)(FIRST_SCORE +
                      (score < levels->score_count ? score : levels->score_count - 1));
}

static inline size_t level_of(const struct refresh *refresh, uint32_t node)
{
    uint64_t key = refresh->states[node] + refresh->view.number / SIZES_PER_MEMO;
    struct memo *memo = &refresh->levels->memos[key % MEMO_SLOTS];
    uint16_t *level = &memo->levels[refresh->view.number % SIZES_PER_MEMO];

    if (memo->key != key)
        *memo = (struct memo){.key = key};
    if (__builtin_expect(*level == UNKNOWN, 0))
        *level = level_afresh(refresh->levels, refresh->view.pod, node);
    return *level;
}

static inline void refresh_level(void *data, uint32_t node)
{
    struct refresh *refresh = data;
    struct view *view = &refresh->view;
    uint32_t position = refresh->positions[node];

    if (position == NO_POSITION)
        return;

    size_t words = refresh->levels->words;
    size_t before = view->levels[position];
    size_t level = level_of(refresh, node);

    bitset_flip(&view->sets[before * words], position);
    bitset_flip(&view->sets[level * words], position);
    view->counts[before]--;
    view->counts[level]++;
    view->levels[position] = (uint16_t)level;
    view->highest = level > view->highest ? level : view->highest;
}

static void catch_up(const struct score_levels *levels, struct view *view)
{
    const struct change_log *log = &levels->context->cluster->changed_nodes;
    struct refresh refresh = {levels, *view, levels->round->positions,
                              resource_scores_states(levels->scores)};

    if (view->membership != levels->round->membership) {
        if (!view->is_of_size)
            memset(view->sets, 0, levels->words * sizeof *view->sets);
        view->membership = levels->round->membership;
        view->seen = NEVER_CAUGHT_UP;
    }
    if (view->is_of_size)
        change_log_catch_up(log, &view->seen, refresh_level, &refresh);
    else
        change_log_catch_up(log, &view->seen, refresh_fit, &refresh);
    view->highest = refresh.view.highest;
}

/* A node that joins or leaves changes the position of all. */
static uint64_t changes_so_far(const struct mig_cluster *cluster)
{
    return cluster->changed_nodes.count + cluster->membership * cluster->node_count;
}

static struct view *find_view(struct score_levels *levels, uint64_t key, struct mig_pod pod,
                              bool is_of_size)
{
    struct mig_context *context = levels->context;
    struct view *view = lookup_find(&levels->views, key);

    if (view || levels->views.objects.count == MOST_KNOWN ||
        !(view = POOL_NEW(&context->pool, struct view, 1)))
        return view;
    *view = (struct view){pod, is_of_size, changes_so_far(context->cluster),
                          context->cluster->node_count, .seen = NEVER_CAUGHT_UP};
    lookup_add(&levels->views, &context->pool, key, view);
    return view;
}

/* Is following the changes between two such pods less work than a search for `wanted` nodes? */
static bool comes_often(const struct score_levels *levels, struct view *view, uint32_t wanted)
{
    uint64_t now = changes_so_far(levels->context->cluster);

    if (!view)
        return false;
    view->usual_gap = (7 * view->usual_gap + now - view->asked_at) / 8;
    view->asked_at = now;
    return 2 * view->usual_gap < (wanted < levels->round->count ? wanted : levels->round->count);
}

/* All positions begin at the level UNKNOWN, whose set and count are never read. */
static void create_levels(struct score_levels *levels, struct view *view)
{
    struct pool *pool = &levels->context->pool;
    size_t count = FIRST_SCORE + levels->score_count;

    if (!levels->memos)
        levels->memos = POOL_NEW(pool, struct memo, MEMO_SLOTS);
    view->number = levels->kept_sizes++;
    view->counts = POOL_NEW(pool, uint32_t, count);
    view->levels = POOL_NEW(pool, uint16_t, levels->context->cluster->node_count);
    view->sets = pool->failed ? NULL : POOL_NEW(pool, uint64_t, count * levels->words);
}

static bool has_sets(struct score_levels *levels, struct view *view)
{
    if (view->sets || levels->kept == MOST_KEPT)
        return view->sets != NULL;
    levels->kept++;
    if (view->is_of_size)
        create_levels(levels, view);
    else
        view->sets = POOL_NEW(&levels->context->pool, uint64_t, levels->words);
    return view->sets != NULL;
}

static uint64_t without_lowest(uint64_t bits, uint64_t count)
{
    while (count--)
        bits &= bits - 1;
    return bits;
}

/* Returns the number of stretches. The next search begins at the first node that is one too many.
 */
static size_t take_sample(struct score_levels *levels, struct node_round *round,
                          const uint64_t *with_devices, const uint64_t *without_room,
                          uint32_t wanted)
{
    uint64_t from_start = UINT64_MAX << round->start % 64;
    size_t word = round->start / 64;
    size_t count = 0;

    for (size_t step = 0; step <= levels->words; step++) {
        uint64_t part = !step ? from_start : step == levels->words ? ~from_start : UINT64_MAX;
        uint64_t nodes = with_devices[word] & ~without_room[word] & part;
        uint32_t found = count_bits(nodes);

        if (found > wanted) {
            uint64_t beyond = without_lowest(nodes, wanted);

            round->start = (uint32_t)(word * 64 + lowest_bit(beyond));
            levels->sample[count] = (struct stretch){word, nodes ^ beyond};
            return count + 1;
        }
        levels->sample[count] = (struct stretch){word, nodes};
        count += nodes != 0;
        wanted -= found;
        word = word + 1 < levels->words ? word + 1 : 0;
    }
    return count;
}

/* The sample must have a node. */
static const uint64_t *best_set_in_sample(const struct score_levels *levels, struct view *view,
                                          size_t stretches)
{
    while (!view->counts[view->highest])
        view->highest--;
    for (size_t level = view->highest;; level--) {
        const uint64_t *set = &view->sets[level * levels->words];
        uint64_t common = 0;

        for (size_t i = 0; view->counts[level] && i < stretches; i++)
            common |= set[levels->sample[i].word] & levels->sample[i].nodes;
        if (common)
            return set;
    }
}

static uint32_t draw_position(struct score_levels *levels, const uint64_t *set, size_t stretches)
{
    struct stretch *sample = levels->sample;
    uint64_t ties = 0;

    for (size_t i = 0; i < stretches; i++)
        ties += count_bits(sample[i].nodes &= set[sample[i].word]);

    uint64_t draw = mig_random_below(levels->context, ties);

    for (; draw >= count_bits(sample->nodes); sample++)
        draw -= count_bits(sample->nodes);
    return (uint32_t)(sample->word * 64 + lowest_bit(without_lowest(sample->nodes, draw)));
}

bool score_levels_choose(struct score_levels *levels, struct node_round *round,
                         const struct mig_pod *pod, uint32_t wanted, uint32_t *node)
{
    if (levels->score_count > MOST_SCORES)
        return false;
    levels->round = round;

    struct view *of_request =
        find_view(levels, pod->request->id, (struct mig_pod){.request = pod->request}, false);
    struct view *of_size = find_view(levels, resource_scores_key(levels->scores, pod), *pod, true);
    bool is_common_request = comes_often(levels, of_request, wanted);
    bool is_common_size = comes_often(levels, of_size, wanted);

    if (!is_common_request || !is_common_size || !has_sets(levels, of_request) ||
        !has_sets(levels, of_size))
        return false;
    catch_up(levels, of_request);
    catch_up(levels, of_size);

    size_t stretches = take_sample(levels, round, of_request->sets,
                                   &of_size->sets[NO_ROOM * levels->words], wanted);

    *node = stretches ? round->nodes[draw_position(
                            levels, best_set_in_sample(levels, of_size, stretches), stretches)]
                      : MIG_NO_NODE;
    return true;
}
