#include "bench/measure/league/mig_benchmark.h"

#include "bench/measure/program.h"
#include "traces/workload/workload.h"

#define OFFERED_GPUS 100
#define MEAN_SECONDS 3600
#define SLICES 8
#define TARGET_SECONDS 360
#define MOST_GPUS 228

static const struct {
    const char *name;
    int slices;
} profiles[MIX_PROFILES] = {{"1g.10gb", 1}, {"1g.20gb", 2}, {"2g.20gb", 2},
                            {"3g.40gb", 4}, {"4g.40gb", 4}, {"7g.80gb", 8}};

static char *scenario_text(struct trial trial, unsigned gpus)
{
    bool is_pool = g_str_equal(trial.policy, NO_GEOMETRY);
    GString *text = g_string_new(NULL);
    double weights = 0;
    double slices = 0;

    for (size_t i = 0; i < MIX_PROFILES; i++) {
        weights += trial.mix->weights[i];
        slices += trial.mix->weights[i] * profiles[i].slices;
    }
    if (is_pool)
        g_string_printf(text, "policies: first-fit\ncluster: [{resources: {pool/slices: %u}}]\n",
                        SLICES * gpus);
    else
        g_string_printf(text,
                        "policies: %s\ncluster: [{count: %u, gpu: H100-SXM5-80GB, mig: dynamic}]\n",
                        trial.policy, gpus);
    if (trial.queue)
        g_string_append_printf(text, "queue: %s\n", trial.queue);
    if (trial.defragment)
        g_string_append_printf(text, "defragment: %s\n", trial.defragment);
    g_string_append_printf(text,
                           "workload: [{generate: {count: 60000, arrivals: {poisson: %.9g}, "
                           "duration: {lognormal: {mean: %d, sigma: 1.5}}, mix: [",
                           OFFERED_GPUS * SLICES / (slices / weights) / MEAN_SECONDS, MEAN_SECONDS);
    for (size_t i = 0; i < MIX_PROFILES; i++)
        g_string_append_printf(text, "{weight: %g, requests: {%s: %d}},", trial.mix->weights[i],
                               is_pool ? "pool/slices" : profiles[i].name,
                               is_pool ? profiles[i].slices : 1);
    return g_string_free(g_string_append(text, "]}}]"), false);
}

struct run_result mig_benchmark_run(struct trial trial, unsigned gpus,
                                    const struct snapshots *snapshots)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = scenario_text(trial, gpus);
    g_autoptr(Scenario) scenario = scenario_from_text(text, &error);
    g_autoptr(GArray) pods =
        scenario ? workload_pods(scenario->workload, trial.seed, &error) : NULL;
    struct run_result result = {0};

    if (pods)
        replay_run(&(struct replay){.scenario = scenario,
                                    .pods = pods,
                                    .policy = (const void *)scenario->policies->data,
                                    .seed = trial.seed,
                                    .snapshots = snapshots},
                   &result, &error);
    stop_on(error);
    result.policy = trial.policy;
    return result;
}

static bool meets_target(struct trial trial, unsigned gpus)
{
    struct run_result result = mig_benchmark_run(trial, gpus, NULL);

    run_result_clear(&result);
    return result.pods.p99_s <= TARGET_SECONDS &&
           (!trial.limits_moves ||
            100 * result.figures.moved <= MOST_MOVES_PER_100_PODS * (double)result.pods.submitted);
}

unsigned mig_benchmark_fewest_gpus(struct trial trial)
{
    unsigned fails = OFFERED_GPUS;
    unsigned meets = fails + 16;

    for (; !meets_target(trial, meets); meets += 16) {
        fails = meets;
        if (meets >= MOST_GPUS)
            return meets;
    }
    while (meets - fails > 1) {
        unsigned middle = (meets + fails) / 2;

        *(meets_target(trial, middle) ? &meets : &fails) = middle;
    }
    return meets;
}

unsigned mig_benchmark_fewest_gpus_near(struct trial trial, unsigned guess)
{
    unsigned gpus = guess;

    while (gpus < MOST_GPUS && !meets_target(trial, gpus))
        gpus++;
    while (gpus <= guess && meets_target(trial, gpus - 1))
        gpus--;
    return gpus;
}
