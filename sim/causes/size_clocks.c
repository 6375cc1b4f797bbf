#include "sim/causes/size_clocks.h"

#include <stdlib.h>

/* Rising amounts without repeats. Fenwick trees count them from 1. */
struct axis {
    int64_t *amounts;
    uint32_t count;
};

/* Cell i is for the span of CPUs that ends with the i-th, and is as long as the lowest bit of i. */
struct cell {
    struct axis memory;
    double *ms;
};

struct size_clocks {
    struct axis cpu;
    struct cell *cells;
};

static uint32_t span_of(uint32_t index)
{
    return index & -index;
}

static uint32_t count_up_to(struct axis axis, int64_t amount)
{
    uint32_t first = 0;

    for (uint32_t left = axis.count; left > 1; left -= left / 2)
        first += axis.amounts[first + left / 2] <= amount ? left / 2 : 0;
    return first + (axis.amounts[first] <= amount);
}

static struct axis axis_of(struct arena *arena, int64_t *amounts, uint32_t count)
{
    uint32_t kept = 0;

    qsort(amounts, count, sizeof *amounts, compare_int64);
    for (uint32_t i = 0; i < count; i++)
        if (!kept || amounts[i] != amounts[kept - 1])
            amounts[kept++] = amounts[i];
    return (struct axis){arena_copy(arena, amounts, kept * sizeof *amounts), kept};
}

static int by_cpu(const void *a, const void *b)
{
    return THREE_WAY(((const struct pod_size *)a)->cpu_milli,
                     ((const struct pod_size *)b)->cpu_milli);
}

struct size_clocks *size_clocks_create(struct arena *arena, struct pod_size *sizes, uint32_t count)
{
    struct size_clocks *clocks = ARENA_NEW(arena, struct size_clocks, 1);
    g_autofree int64_t *amounts = g_new(int64_t, count);
    g_autofree uint32_t *ends = g_new0(uint32_t, count + 1); /* Of the sizes up to each CPU. */

    qsort(sizes, count, sizeof *sizes, by_cpu);
    for (uint32_t i = 0, rank = 0; i < count; i++) {
        rank += !i || sizes[i].cpu_milli != sizes[i - 1].cpu_milli;
        ends[rank] = i + 1;
        amounts[i] = sizes[i].cpu_milli;
    }
    clocks->cpu = axis_of(arena, amounts, count);
    clocks->cells = ARENA_NEW(arena, struct cell, clocks->cpu.count + 1);
    for (uint32_t i = 1; i <= clocks->cpu.count; i++) {
        uint32_t first = ends[i - span_of(i)];

        for (uint32_t at = first; at < ends[i]; at++)
            amounts[at - first] = sizes[at].memory_bytes;
        clocks->cells[i].memory = axis_of(arena, amounts, ends[i] - first);
        clocks->cells[i].ms = ARENA_NEW(arena, double, clocks->cells[i].memory.count + 1);
    }
    return clocks;
}

static void advance_cell(const struct cell *cell, int64_t most_memory_bytes, double ms)
{
    for (uint32_t i = count_up_to(cell->memory, most_memory_bytes); i; i -= span_of(i))
        cell->ms[i] += ms;
}

void size_clocks_advance(struct size_clocks *clocks, int64_t above_cpu_milli, struct pod_size most,
                         double ms)
{
    uint32_t low = count_up_to(clocks->cpu, above_cpu_milli);
    uint32_t high = count_up_to(clocks->cpu, most.cpu_milli);

    /* All up to `high`, less all up to `low`. The cells that both have cancel out. */
    for (; high > low; high -= span_of(high))
        advance_cell(&clocks->cells[high], most.memory_bytes, ms);
    for (; low > high; low -= span_of(low))
        advance_cell(&clocks->cells[low], most.memory_bytes, -ms);
}

double size_clocks_read(const struct size_clocks *clocks, struct pod_size size)
{
    double ms = 0;

    for (uint32_t i = count_up_to(clocks->cpu, size.cpu_milli); i <= clocks->cpu.count;
         i += span_of(i)) {
        const struct cell *cell = &clocks->cells[i];

        for (uint32_t at = count_up_to(cell->memory, size.memory_bytes); at <= cell->memory.count;
             at += span_of(at))
            ms += cell->ms[at];
    }
    return ms;
}
