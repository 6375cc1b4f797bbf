#include "bench/measure/fgd/experiment.h"

#include <string.h>

#include "bench/study/run_set.h"
#include "traces/input/table.h"
#include "traces/workload/workload.h"

enum {
    TRACE,
    POLICY,
    SEED,
    AT_100,
    AT_130
};

const char *const fgd_traces[FGD_TRACES + 1] = {
    "default",    "cpu050",     "cpu100",      "cpu200",     "cpu250",    "gpushare40",
    "gpushare60", "gpushare80", "gpushare100", "gpuspec10",  "gpuspec20", "gpuspec25",
    "gpuspec33",  "multigpu20", "multigpu30",  "multigpu40", "multigpu50"};
const char *const fgd_policies[FGD_POLICIES] = {"fgd-random",         "fgd-dot-product",
                                                "fgd-gpu-clustering", "fgd-gpu-packing",
                                                "fgd-best-fit",       "fgd"};

static bool read_row(struct table *table, void *data, GError **error)
{
    struct fgd_published *published = data;
    unsigned trace = 0;
    unsigned policy = 0;
    int64_t seed = 0;

    if (!field_choice(table_cell(table, TRACE), fgd_traces, &trace, error) ||
        !field_choice(table_cell(table, POLICY),
                      KEYS("Random", "DotProd", "GpuClustering", "GpuPacking", "BestFit", "FGD"),
                      &policy, error) ||
        !table_integer(table, SEED, FGD_FIRST_SEED, FGD_FIRST_SEED + FGD_SEEDS - 1, &seed, error))
        return false;

    struct fgd_points *points = &published->runs[trace][policy][seed - FGD_FIRST_SEED];

    return field_real(table_cell(table, AT_100), 0, 100, &points->at_100, error) &&
           field_real(table_cell(table, AT_130), 0, 100, &points->at_130, error);
}

bool fgd_published_read(const char *path, struct fgd_published *out, GError **error)
{
    const struct table_layout layout = {.name = "the published figures",
                                        .columns =
                                            KEYS("trace", "policy", "seed", "alloc100", "alloc130"),
                                        .required = (2U << AT_130) - 1};
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Stream) stream = stream_open(path, (struct location){0}, error);
    size_t which = 0;
    g_autoptr(Table) table = stream ? table_open(stream, (const struct table_layout *[]){&layout},
                                                 1, &which, warnings, error)
                                    : NULL;

    return table && table_read(table, read_row, out, error);
}

struct scenario *fgd_scenario_load(const char *directory, size_t trace, GError **error)
{
    g_autoptr(GString) quoted = g_string_new(directory);
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_replace(quoted, "'", "''", 0);
    g_string_printf(
        text,
        "fill: {to: 1.3}\ncluster: [{file: '%s/openb_node_list_gpu_node.csv'}]\nworkload: [{file: "
        "'%s/openb_pod_list_%s.csv'}]\npolicies: [",
        quoted->str, quoted->str, fgd_traces[trace]);
    for (size_t i = 0; i < FGD_POLICIES; i++)
        g_string_append_printf(text, "%s, ", fgd_policies[i]);
    return scenario_from_text(g_string_append(text, "least-loss]")->str, error);
}

static unsigned count_eight_gpu_rows(const char *log)
{
    unsigned count = 0;

    for (const char *row = log; (row = strstr(row, ",0 1 2 3 4 5 6 7,8,")) != NULL; row++)
        count++;
    return count;
}

bool fgd_experiment_run(const struct scenario *scenario, size_t policy, uint64_t seed,
                        struct fgd_points *out, unsigned *eight_gpu_pods, GError **error)
{
    g_autoptr(GArray) pods = workload_pods(scenario->workload, seed, error);
    g_autoptr(GString) log = eight_gpu_pods ? g_string_new(NULL) : NULL;
    struct run_result result = {0};
    bool done = pods && replay_run(&(struct replay){.scenario = scenario,
                                                    .pods = pods,
                                                    .seed = seed,
                                                    .pod_log = log,
                                                    .policy = policy_at(scenario, policy)},
                                   &result, error);

    if (done)
        *out = (struct fgd_points){
            g_array_index(result.fill_curve, double, 100),
            g_array_index(result.fill_curve, double, MIN(130, result.fill_curve->len - 1))};
    if (done && log)
        *eight_gpu_pods = count_eight_gpu_rows(log->str);
    run_result_clear(&result);
    return done;
}
