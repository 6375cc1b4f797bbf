/* All 1,020 runs of the FGD paper beside the published figures, and then least-loss on the same. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "bench/measure/fgd/experiment.h"
#include "bench/measure/program.h"

#define RUN_TOLERANCE 0.0100001
#define RANDOM_TOLERANCE 0.5
#define TARGET_CPU_SECONDS 60
#define TARGET_GAIN 0.5
#define TARGET_ON_DEFAULT 95.9
#define FGD (FGD_POLICIES - 1)
#define LEAST_LOSS FGD_POLICIES

struct trace {
    const char *directory;
    size_t number;
    struct scenario *scenario;
    struct fgd_points runs[FGD_POLICIES + 1][FGD_SEEDS];
    unsigned eight_gpu_pods[2]; /* Under FGD and least-loss, over all seeds. */
};

static bool reproduce(void *traces, size_t item, GError **error)
{
    struct trace *trace = (struct trace *)traces + item;

    trace->scenario = fgd_scenario_load(trace->directory, trace->number, error);
    for (size_t i = 0; !*error && i < (size_t)FGD_POLICIES * FGD_SEEDS; i++)
        fgd_experiment_run(trace->scenario, i / FGD_SEEDS, FGD_FIRST_SEED + i % FGD_SEEDS,
                           &trace->runs[i / FGD_SEEDS][i % FGD_SEEDS], NULL, error);
    return !*error;
}

static bool run_least_loss(void *traces, size_t item, GError **error)
{
    struct trace *trace = (struct trace *)traces + item;

    for (size_t i = 0; !*error && i < (size_t)2 * FGD_SEEDS; i++) {
        unsigned placed = 0;

        fgd_experiment_run(trace->scenario, FGD + i % 2, FGD_FIRST_SEED + i / 2,
                           &trace->runs[FGD + i % 2][i / 2], &placed, error);
        trace->eight_gpu_pods[i % 2] += placed;
    }
    g_clear_pointer(&trace->scenario, scenario_destroy);
    return !*error;
}

static struct fgd_points mean_of(const struct fgd_points *runs)
{
    struct fgd_points mean = {0};

    for (size_t i = 0; i < FGD_SEEDS; i++)
        mean = (struct fgd_points){mean.at_100 + runs[i].at_100 / FGD_SEEDS,
                                   mean.at_130 + runs[i].at_130 / FGD_SEEDS};
    return mean;
}

static double distance(struct fgd_points a, struct fgd_points b)
{
    return fmax(fabs(a.at_100 - b.at_100), fabs(a.at_130 - b.at_130));
}

static bool compare(const struct trace *traces, const struct fgd_published *published)
{
    double worst_run = 0;
    double worst_random = 0;

    printf("Allocation in percent at 130%% of demand, mean of ten seeds: ours (published)\n%-12s",
           "");
    for (size_t policy = 0; policy < FGD_POLICIES; policy++)
        printf("%19s", fgd_policies[policy]);
    for (size_t trace = 0; trace < FGD_TRACES; trace++) {
        const struct fgd_points(*ours)[FGD_SEEDS] = traces[trace].runs;
        const struct fgd_points(*theirs)[FGD_SEEDS] = published->runs[trace];

        printf("\n%-12s", fgd_traces[trace]);
        for (size_t policy = 0; policy < FGD_POLICIES; policy++)
            printf("%11.2f (%.2f)", mean_of(ours[policy]).at_130, mean_of(theirs[policy]).at_130);
        for (size_t i = FGD_SEEDS; i < (size_t)FGD_POLICIES * FGD_SEEDS; i++)
            worst_run = fmax(worst_run, distance(ours[i / FGD_SEEDS][i % FGD_SEEDS],
                                                 theirs[i / FGD_SEEDS][i % FGD_SEEDS]));
        worst_random = fmax(worst_random, distance(mean_of(*ours), mean_of(*theirs)));
    }
    puts("\n");

    bool met = print_target(
        worst_run <= RUN_TOLERANCE,
        "each of the 850 deterministic runs within 0.01, at 100%% and 130%% (%.2f)", worst_run);

    return print_target(worst_random <= RANDOM_TOLERANCE, "Random's means within 0.5 (%.2f)",
                        worst_random) &&
           met;
}

static bool judge_least_loss(const struct trace *traces)
{
    double least_gain = INFINITY;
    double mean_gain = 0;

    printf("\n%-12s %10s %10s %6s %10s %26s\n", "", "fgd", "least-loss", "gain", "seeds won",
           "8-GPU pods placed, of fgd's");
    for (const struct trace *trace = traces; trace < traces + FGD_TRACES; trace++) {
        double ours = mean_of(trace->runs[LEAST_LOSS]).at_130;
        double gain = ours - mean_of(trace->runs[FGD]).at_130;
        int won = 0;

        for (size_t i = 0; i < FGD_SEEDS; i++)
            won += trace->runs[LEAST_LOSS][i].at_130 > trace->runs[FGD][i].at_130;
        printf("%-12s %10.2f %10.2f %+6.2f %10d %18u of %u\n", fgd_traces[trace->number],
               ours - gain, ours, gain, won, trace->eight_gpu_pods[1], trace->eight_gpu_pods[0]);
        least_gain = fmin(least_gain, gain);
        mean_gain += gain / FGD_TRACES;
    }
    putchar('\n');

    double on_default = mean_of(traces->runs[LEAST_LOSS]).at_130;
    bool met =
        print_target(least_gain > 0, "least-loss above FGD on every trace (%+.2f)", least_gain);

    met &= print_target(mean_gain >= TARGET_GAIN, "by 0.5 on average (%+.2f)", mean_gain);
    return print_target(on_default >= TARGET_ON_DEFAULT, "95.9 on the default trace (%.2f)",
                        on_default) &&
           met;
}

int main(int argc, char **argv)
{
    static struct trace traces[FGD_TRACES];
    static struct fgd_published published;
    g_autoptr(GError) error = NULL;

    fgd_published_read(PUBLISHED_FIGURES, &published, &error);
    stop_on(error);
    for (size_t i = 0; i < FGD_TRACES; i++)
        traces[i] =
            (struct trace){.directory = argc > 1 ? argv[1] : ALIBABA_DIRECTORY, .number = i};
    run_in_parallel(FGD_TRACES, reproduce, traces);

    double cpu_seconds = (double)clock() / CLOCKS_PER_SEC;
    bool met = compare(traces, &published);

    met &= print_target(cpu_seconds <= TARGET_CPU_SECONDS, "all 1,020 within 60 CPU seconds (%.1f)",
                        cpu_seconds);
    run_in_parallel(FGD_TRACES, run_least_loss, traces);
    return judge_least_loss(traces) && met ? 0 : 1;
}
