#include "sim/causes/size_clocks.h"

#include <stdlib.h>

#include "policies/support/bits.h"

#define WORD_BITS 32
#define FEW_RANKS 96

/* Which of some entries are in the lower half of their span, and how many before them are. */
struct word {
    uint32_t are_lower;
    uint32_t lower_before;
};

/* Level k cuts the ranks into spans of 2^(k + 1), and lists the sizes of each by rising memory. */
struct level {
    struct word *words;
    double *ms; /* A Fenwick tree for the lower half of each span. */
};

struct size_clocks {
    uint32_t count;
    uint32_t level_count;
    int64_t *cpus;     /* Rising. A size's rank is its place here. */
    int64_t *of_ranks; /* Their memory, which rises among equal CPUs. */
    int64_t *memories; /* Rising. */
    struct level *levels;
    double *own_ms; /* By rank. A few ranks are quicker to advance one by one. */
};

static uint32_t count_up_to(const int64_t *amounts, uint32_t count, int64_t amount)
{
    uint32_t first = 0;

    if (amount < *amounts || amount >= amounts[count - 1])
        return amount < *amounts ? 0 : count;
    for (uint32_t left = count; left > 1; left -= left / 2)
        first += amounts[first + left / 2] <= amount ? left / 2 : 0;
    return first + 1;
}

static int by_cpu_and_memory(const void *a, const void *b)
{
    const struct pod_size *first = a;
    const struct pod_size *second = b;
    int by_cpu = THREE_WAY(first->cpu_milli, second->cpu_milli);

    return by_cpu ? by_cpu : THREE_WAY(first->memory_bytes, second->memory_bytes);
}

static gint by_memory(gconstpointer a, gconstpointer b, gpointer of_ranks)
{
    return THREE_WAY(((int64_t *)of_ranks)[*(const uint32_t *)a],
                     ((int64_t *)of_ranks)[*(const uint32_t *)b]);
}

/* `ranks` are in the level's order, and are left in that of the level below. */
static struct level level_of(struct arena *arena, uint32_t half, uint32_t *ranks, uint32_t count)
{
    struct level level = {ARENA_NEW(arena, struct word, count / WORD_BITS + 1),
                          ARENA_NEW(arena, double, (count + half) / 2)};
    g_autofree uint32_t *listed = g_memdup2(ranks, count * sizeof *ranks);
    uint32_t lower = 0;

    for (uint32_t at = 0; at < count; at++) {
        uint32_t first = at & -(2 * half);
        uint32_t lower_in_span = lower - first / 2;
        bool is_lower = !(listed[at] & half);

        ranks[is_lower ? first + lower_in_span : half + at - lower_in_span] = listed[at];
        level.words[at / WORD_BITS].are_lower |= (uint32_t)is_lower << at % WORD_BITS;
        lower += is_lower;
        if ((at + 1) % WORD_BITS == 0)
            level.words[(at + 1) / WORD_BITS].lower_before = lower;
    }
    return level;
}

struct size_clocks *size_clocks_create(struct arena *arena, struct pod_size *sizes, uint32_t count)
{
    struct size_clocks *clocks = ARENA_MAKE(
        arena, struct size_clocks, count, g_bit_storage(count), ARENA_NEW(arena, int64_t, count),
        ARENA_NEW(arena, int64_t, count), ARENA_NEW(arena, int64_t, count),
        ARENA_NEW(arena, struct level, g_bit_storage(count)), ARENA_NEW(arena, double, count));
    g_autofree uint32_t *ranks = g_new(uint32_t, count);

    qsort(sizes, count, sizeof *sizes, by_cpu_and_memory);
    for (uint32_t rank = 0; rank < count; rank++) {
        clocks->cpus[rank] = sizes[rank].cpu_milli;
        clocks->of_ranks[rank] = sizes[rank].memory_bytes;
        ranks[rank] = rank;
    }
    g_qsort_with_data(ranks, (gint)count, sizeof *ranks, by_memory, clocks->of_ranks);
    for (uint32_t at = 0; at < count; at++)
        clocks->memories[at] = clocks->of_ranks[ranks[at]];
    for (uint32_t k = clocks->level_count; k-- > 0;)
        clocks->levels[k] = level_of(arena, 1U << k, ranks, count);
    return clocks;
}

/* Of the first `entries` of the span that begins at `first`. */
static uint32_t lower_among(const struct level *level, uint32_t first, uint32_t entries)
{
    uint32_t end = first + entries;
    const struct word *word = &level->words[end / WORD_BITS];

    return word->lower_before + count_bits(word->are_lower & (BIT(end % WORD_BITS) - 1)) -
           first / 2;
}

/* The ranks below `end`, among the first `entries` by memory. Only levels below the top one count.
 */
static void advance_below(const struct size_clocks *clocks, uint32_t end, uint32_t entries,
                          uint32_t top_level, double ms)
{
    for (uint32_t k = clocks->level_count; entries && k-- > 0;) {
        const struct level *level = &clocks->levels[k];
        uint32_t first = end & -(2U << k);
        uint32_t lower = lower_among(level, first, entries);

        for (uint32_t i = end >> k & 1 && k < top_level ? lower : 0; i; i &= i - 1)
            level->ms[first / 2 + i - 1] += ms;
        entries = end >> k & 1 ? entries - lower : lower;
    }
}

void size_clocks_advance(struct size_clocks *clocks, int64_t above_cpu_milli, struct pod_size most,
                         double ms)
{
    uint32_t low = count_up_to(clocks->cpus, clocks->count, above_cpu_milli);
    uint32_t high = count_up_to(clocks->cpus, clocks->count, most.cpu_milli);

    if (high - low <= FEW_RANKS) {
        for (uint32_t rank = low; rank < high; rank++)
            clocks->own_ms[rank] += (clocks->of_ranks[rank] <= most.memory_bytes) * ms;
        return;
    }

    uint32_t entries = count_up_to(clocks->memories, clocks->count, most.memory_bytes);

    /* All below `high`, less all below `low`. The halves that both have cancel out. */
    advance_below(clocks, high, entries, g_bit_storage(low ^ high), ms);
    if (low)
        advance_below(clocks, low, entries, g_bit_storage(low ^ high), -ms);
}

double size_clocks_read(const struct size_clocks *clocks, struct pod_size size)
{
    uint32_t rank = count_up_to(clocks->cpus, clocks->count, size.cpu_milli - 1);
    uint32_t end = count_up_to(clocks->cpus, clocks->count, size.cpu_milli);
    uint32_t entries = count_up_to(clocks->memories, clocks->count, size.memory_bytes - 1);
    double ms = 0;

    rank += count_up_to(clocks->of_ranks + rank, end - rank, size.memory_bytes - 1);
    for (uint32_t k = clocks->level_count; k-- > 0;) {
        const struct level *level = &clocks->levels[k];
        uint32_t half = 1U << k;
        uint32_t first = rank & -(2 * half);
        uint32_t lower = lower_among(level, first, entries);

        for (uint32_t i = lower + 1; !(rank & half) && first + half <= clocks->count && i <= half;
             i += i & -i)
            ms += level->ms[first / 2 + i - 1];
        entries = rank & half ? entries - lower : lower;
    }
    return ms + clocks->own_ms[rank];
}
