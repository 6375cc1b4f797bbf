#include "sim/kueue/loops.h"

#include <string.h>

/* A caller can keep a state from ever coming again, by giving each victim a new time or spec. So
 * this many cycles with evictions at one instant, for each workload, count as a loop too. */
#define MOST_CYCLES_PER_WORKLOAD 200

struct eviction {
    uint32_t preemptor; /* Both are queues. */
    uint32_t victim;
};

struct loop_watch {
    int64_t at_ms;
    GArray *evictions;
    GHashTable *states; /* From a hash to the number of evictions until then. */
    uint64_t most_states;
};

static void start_over(struct loop_watch *watch)
{
    g_array_set_size(watch->evictions, 0);
    g_hash_table_remove_all(watch->states);
}

static void start_watching(struct kueue *kueue, struct queue_family *family)
{
    uint64_t workloads = family->waiting + 1;

    if (!family->watch)
        family->watch = ARENA_MAKE(
            kueue->arena, struct loop_watch,
            .evictions = arena_array(kueue->arena, sizeof(struct eviction)),
            .states = arena_own_table(
                kueue->arena, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL)));
    for (uint32_t q = 0; q < family->queue_count; q++)
        workloads += family->queues[q]->admitted ? family->queues[q]->admitted->workloads : 0;
    family->watch->at_ms = kueue->now_ms;
    family->watch->most_states = workloads * MOST_CYCLES_PER_WORKLOAD;
    start_over(family->watch);
}

static bool is_watching(const struct kueue *kueue, const struct queue_family *family)
{
    return family->watch && family->watch->at_ms == kueue->now_ms;
}

void loops_note_eviction(struct kueue *kueue, const struct cluster_queue *preemptor,
                         const struct kueue_workload *victim)
{
    struct queue_family *family = preemptor->family;
    struct eviction eviction = {preemptor->book->index, victim->queue->book->index};

    if (!is_watching(kueue, family)) {
        /* Every loop evicts workloads that it has just admitted. */
        if (victim->admitted_ms != kueue->now_ms)
            return;
        start_watching(kueue, family);
    }
    g_array_append_val(family->watch->evictions, eviction);
}

static uint64_t hash_workload(uint64_t hash, const struct kueue_workload *workload)
{
    if (!workload)
        return stir(hash, 1);
    hash = stir(stir(hash, workload->line->spec->number + 2), (uint64_t)workload->key.queued_ms);
    for (uint32_t c = 0; workload->has_cursor && c < workload->line->choice_count; c++)
        hash = stir(hash, workload->cursor[c]);
    return hash;
}

static uint64_t hash_state(const struct queue_family *family)
{
    uint64_t hash = stir(family->admitted_hash, family->waiting);

    for (uint32_t q = 0; q < family->queue_count; q++) {
        const struct cluster_queue *queue = family->queues[q];

        hash = stir(hash, queue->parked + line_tree_size(queue->late));
        hash = hash_workload(hash_workload(hash, cluster_queue_head(queue)), queue->sticky);
    }
    return hash;
}

static void report(struct kueue *kueue, const uint32_t *queues, uint32_t count)
{
    struct preemption_loop found = {.queue_count = count, .first_ms = kueue->now_ms, .times = 1};

    for (guint i = 0; i < kueue->loops->len; i++) {
        struct preemption_loop *loop = &g_array_index(kueue->loops, struct preemption_loop, i);

        if (loop->queue_count == count && !memcmp(loop->queues, queues, count * sizeof *queues)) {
            loop->times++;
            return;
        }
    }
    found.queues = arena_copy(kueue->arena, queues, count * sizeof *queues);
    g_array_append_val(kueue->loops, found);
}

static void break_loop(struct kueue *kueue, struct loop_watch *watch, guint first)
{
    g_autofree bool *takes_part = g_new0(bool, kueue->books.count);
    g_autofree uint32_t *queues = g_new(uint32_t, kueue->books.count);
    uint32_t count = 0;

    for (guint i = first; i < watch->evictions->len; i++) {
        struct eviction eviction = g_array_index(watch->evictions, struct eviction, i);

        kueue->queues[eviction.preemptor].held_ms = kueue->now_ms;
        takes_part[eviction.preemptor] = takes_part[eviction.victim] = true;
    }
    for (uint32_t n = 0; n < kueue->books.count; n++)
        if (takes_part[n])
            queues[count++] = n;
    report(kueue, queues, count);
    start_over(watch);
}

void loops_check(struct kueue *kueue, struct queue_family *family)
{
    struct loop_watch *watch = family->watch;
    uint64_t state;
    guint before;

    if (!is_watching(kueue, family))
        return;
    state = hash_state(family);
    before = GPOINTER_TO_UINT(g_hash_table_lookup(watch->states, &state));
    if (before)
        break_loop(kueue, watch, before);
    else if (g_hash_table_size(watch->states) >= watch->most_states)
        break_loop(kueue, watch, watch->evictions->len / 2);
    else
        g_hash_table_insert(watch->states, g_memdup2(&state, sizeof state),
                            GUINT_TO_POINTER(watch->evictions->len));
}
