/* The league table on the MIG benchmark, and how far each policy is from free repacking. */
#include <stdio.h>

#include "bench/measure/league/mig_benchmark.h"
#include "bench/measure/league/repacking.h"
#include "bench/measure/program.h"

#define FIRST_SEED 101 /* least-loss was tuned on seeds below 100. */
#define SEEDS 5
#define TUNED_MIXES 4
#define SNAPSHOTS 200
#define LEAST_GAP_CLOSED 0.6
#define LEAST_GAP_CLOSED_BY_MOVES 0.7

static const struct mix mixes[] = {
    {"uniform", {1, 1, 1, 1, 1, 1}},    {"small", {30, 25, 20, 10, 10, 5}},
    {"big", {5, 10, 10, 20, 25, 30}},   {"bimodal", {30, 15, 5, 5, 15, 30}},
    {"serving", {8, 1, 4, 4, 1, 2}},    {"halves", {10, 0, 10, 35, 35, 10}},
    {"no-7g", {25, 10, 25, 15, 25, 0}},
};

static const char *const policies[] = {
    "random",    "kube-default", "instaslice", "hami",      "fgd",           "mfi",
    "first-fit", "best-fit",     "least-loss", NO_GEOMETRY, "+ checkpoints", "+ start over"};

/* The last rows are least-loss under these settings. */
static const char *const defragment[] = {"{after: 2m, moves: 3, checkpoint: 0}",
                                         "{after: 2m, moves: 3}"};

#define MIXES G_N_ELEMENTS(mixes)
#define POLICIES G_N_ELEMENTS(policies)

enum {
    FIRST_FIT = POLICIES - 6,
    BEST_FIT,
    LEAST_LOSS,
    POOL,
    WITH_MOVES
};

struct entry {
    struct trial trial;
    double fewest_gpus;   /* Means over the seeds, like the rest. */
    double moves_per_100; /* These two are on the fewest GPUs. */
    double lost_percent;  /* Of the GPU time that the pods need. */
    unsigned guess;
    unsigned shared_gpus; /* What the remaining figures are measured on. */
    double largest_p99_s;
    double gpus_in_use;
    double gpus_repacked;
};

static bool find_fewest(void *entries, size_t item, G_GNUC_UNUSED GError **error)
{
    struct entry *entry = (struct entry *)entries + item;
    unsigned sum = 0;

    for (entry->trial.seed = FIRST_SEED; entry->trial.seed < FIRST_SEED + SEEDS;
         entry->trial.seed++)
        sum += mig_benchmark_fewest_gpus(entry->trial);
    entry->fewest_gpus = (double)sum / SEEDS;
    return true;
}

static bool find_fewest_with_moves(void *entries, size_t item, G_GNUC_UNUSED GError **error)
{
    struct entry *entry = (struct entry *)entries + item;

    for (entry->trial.seed = FIRST_SEED; entry->trial.seed < FIRST_SEED + SEEDS;
         entry->trial.seed++) {
        unsigned gpus = mig_benchmark_fewest_gpus_near(entry->trial, entry->guess);
        struct run_result result = mig_benchmark_run(entry->trial, gpus, NULL);
        double held_s = 3600 * g_array_index(result.by[BY_TEAM], struct pod_figures, 0).gpu_hours;
        double lost_s = result.figures.gpu_seconds_lost;

        entry->fewest_gpus += (double)gpus / SEEDS;
        entry->moves_per_100 += 100 * result.figures.moved / (double)result.pods.submitted / SEEDS;
        entry->lost_percent += 100 * lost_s / (held_s - lost_s) / SEEDS;
        run_result_clear(&result);
    }
    return true;
}

static void take_snapshot(void *data, const struct snapshot *snapshot)
{
    const struct mig_cluster *cluster = snapshot->cluster;
    struct entry *entry = data;
    struct mig_device_status devices[MIG_MAX_SLICES];
    unsigned counts[MIG_MAX_PROFILES] = {0};

    for (uint32_t node = 0; node < mig_node_count(cluster); node++) {
        size_t count = mig_gpu_devices(cluster, node, 0, devices);

        entry->gpus_in_use += (count > 0) / (double)(SNAPSHOTS * SEEDS);
        while (count-- > 0)
            counts[devices[count].instance.profile]++;
    }

    int fewest = repacking_fewest_gpus(mig_node_geometry(cluster, 0), counts);

    if (fewest < 0)
        stop_on(g_error_new(g_quark_from_static_string("league"), 0, "GLPK found no optimum"));
    entry->gpus_repacked += fewest / (double)(SNAPSHOTS * SEEDS);
}

static bool measure_waits_and_packing(void *entries, size_t item, G_GNUC_UNUSED GError **error)
{
    struct entry *entry = (struct entry *)entries + item;

    for (entry->trial.seed = FIRST_SEED; entry->trial.seed < FIRST_SEED + SEEDS;
         entry->trial.seed++) {
        struct run_result result = mig_benchmark_run(
            entry->trial, entry->shared_gpus,
            &(struct snapshots){.count = SNAPSHOTS, .take = take_snapshot, .data = entry});

        /* Resources are sorted by name, and so by size. */
        entry->largest_p99_s += g_array_index(result.by[BY_RESOURCE], struct pod_figures,
                                              result.by[BY_RESOURCE]->len - 1)
                                    .p99_s /
                                SEEDS;
        run_result_clear(&result);
    }
    return true;
}

static struct phrase fewest_cell(const struct entry *entry)
{
    return phrase_printf("%.1f", entry->fewest_gpus);
}

static struct phrase moves_cell(const struct entry *entry)
{
    return phrase_printf("%.2f / %.1f%%", entry->moves_per_100, entry->lost_percent);
}

static struct phrase wait_cell(const struct entry *entry)
{
    return phrase_time(entry->largest_p99_s);
}

static struct phrase repacking_cell(const struct entry *entry)
{
    return phrase_printf("%.1f / %.1f", entry->gpus_in_use, entry->gpus_repacked);
}

static void print_table(const char *title, struct entry entries[][MIXES], size_t first, size_t end,
                        struct phrase (*cell)(const struct entry *))
{
    printf("\n%s\n%-13s", title, "");
    for (size_t mix = 0; mix < MIXES; mix++)
        printf("%15s", mixes[mix].name);
    for (size_t i = first * MIXES; i < end * MIXES; i++)
        printf("%s%-*s%15s", i % MIXES ? "" : "\n", i % MIXES ? 0 : 13,
               i % MIXES ? "" : policies[i / MIXES], cell(&entries[i / MIXES][i % MIXES]).text);
    putchar('\n');
}

static double better_basic(struct entry entries[][MIXES], size_t mix)
{
    return MIN(entries[FIRST_FIT][mix].fewest_gpus, entries[BEST_FIT][mix].fewest_gpus);
}

static double gap_closed(struct entry entries[][MIXES], size_t row, size_t first, size_t end)
{
    double closed = 0;
    double gap = 0;

    for (size_t mix = first; mix < end; mix++) {
        closed += better_basic(entries, mix) - entries[row][mix].fewest_gpus;
        gap += better_basic(entries, mix) - entries[POOL][mix].fewest_gpus;
    }
    return closed / gap;
}

static bool judge_least_loss(const char *which, struct entry entries[][MIXES], size_t first,
                             size_t end)
{
    double closed = gap_closed(entries, LEAST_LOSS, first, end);
    double closed_by_moves = gap_closed(entries, WITH_MOVES, first, end);
    double moves = 0;
    bool met = true;

    for (size_t mix = first; mix < end; mix++) {
        moves += entries[WITH_MOVES][mix].moves_per_100 / (double)(end - first);
        for (size_t policy = 0; policy < LEAST_LOSS; policy++)
            met &= entries[LEAST_LOSS][mix].fewest_gpus <= entries[policy][mix].fewest_gpus;
    }
    print_target(met, "%s: least-loss needs no more GPUs than any other policy", which);
    met &=
        print_target(closed >= LEAST_GAP_CLOSED,
                     "%s: it closes 60%% of the gap to no geometry (%.1f%%)", which, 100 * closed);
    return print_target(closed_by_moves >= LEAST_GAP_CLOSED_BY_MOVES,
                        "%s: with at most 2 moves per 100 pods it closes 70%% (%.1f%% with %.2f, "
                        "or %.1f%% if jobs start over)",
                        which, 100 * closed_by_moves, moves,
                        100 * gap_closed(entries, WITH_MOVES + 1, first, end)) &&
           met;
}

int main(int argc, char **argv)
{
    const char *queue = argc > 1 ? argv[1] : NULL;
    static struct entry entries[POLICIES][MIXES];

    for (size_t i = 0; i < WITH_MOVES * MIXES; i++)
        entries[i / MIXES][i % MIXES].trial =
            (struct trial){.mix = &mixes[i % MIXES], .policy = policies[i / MIXES], .queue = queue};
    run_in_parallel(WITH_MOVES * MIXES, find_fewest, entries);
    for (size_t i = WITH_MOVES * MIXES; i < POLICIES * MIXES; i++)
        entries[i / MIXES][i % MIXES] = (struct entry){
            .trial = {&mixes[i % MIXES], policies[LEAST_LOSS], 0,
                      defragment[i / MIXES - WITH_MOVES], i / MIXES == WITH_MOVES, queue},
            .guess = (unsigned)entries[LEAST_LOSS][i % MIXES].fewest_gpus +
                     (i / MIXES == WITH_MOVES ? 0 : 4) - 2};
    run_in_parallel((POLICIES - WITH_MOVES) * MIXES, find_fewest_with_moves, entries[WITH_MOVES]);
    for (size_t i = 0; i < POOL * MIXES; i++)
        entries[i / MIXES][i % MIXES].shared_gpus = (unsigned)better_basic(entries, i % MIXES);
    run_in_parallel(POOL * MIXES, measure_waits_and_packing, entries);
    printf(
        "Synthetic pods; means over seeds %d to %d. least-loss was tuned on the first %d mixes.\n",
        FIRST_SEED, FIRST_SEED + SEEDS - 1, TUNED_MIXES);
    print_table("The fewest GPUs with a p99 pending time within 6 minutes", entries, 0, POLICIES,
                fewest_cell);
    print_table(
        "The last rows are least-loss with defragment. Moves per 100 pods / work thrown away",
        entries, WITH_MOVES, POLICIES, moves_cell);
    puts("\nThe rest is on as many GPUs as the better of first-fit and best-fit needs.");
    print_table("The p99 pending time of the largest pods", entries, 0, POOL, wait_cell);
    print_table("GPUs in use / the fewest that could hold the same pods if repacked, which bounds "
                "a snapshot and not a schedule",
                entries, 0, POOL, repacking_cell);
    putchar('\n');

    bool met = judge_least_loss("the first mixes", entries, 0, TUNED_MIXES);

    return judge_least_loss("the other mixes", entries, TUNED_MIXES, MIXES) && met ? 0 : 1;
}
