/* Workload entries: merging, speedup, as_mig, and the generator against its theory. */
#include <math.h>

#include "traces/input/document.h"
#include "traces/tests/converting.h"
#include "traces/workload/as_mig.h"
#include "traces/workload/workload.h"

#define DRAWS 100000

static void entries_merge_by_arrival_with_ties_in_written_order(void **state)
{
    (void)state;
    write_file("t.csv", "name,arrival\nlate,40\ntied,20\n");

    g_autofree char *text =
        convert_entries("[{pods: [{name: web, at: 10s, replicas: 2, duration: 0}]}, {file: t.csv, "
                        "speedup: 2}, {pods: [{name: one, replicas: 1}]}]");

    assert_string_equal(text, LIFECYCLE_HEADER
                        "one,0,,,,,,0,,none,,,\nweb-0,10,0,,,,,0,,none,,,\nweb-1,10,0,,,,,0,,none,,"
                        ",\ntied,10,,,,,,0,,job,,,\nlate,20,,,,,,0,,job,,,\n");
}

static void dated_files_share_one_origin(void **state)
{
    (void)state;
    write_file("a.csv", "name,arrival\na,2026-03-01T10:00:00Z\n");
    write_file("b.csv", "name,arrival\nb,2026-03-01T09:00:00Z\n");

    g_autofree char *text = convert_entries("[{file: a.csv}, {file: b.csv}]");

    assert_string_equal(text, NATIVE_HEADER "b,0,,,,,,0,\na,3600,,,,,,0,\n");
}

static void all_that_an_inline_pod_asks_for_survives_conversion(void **state)
{
    g_autofree char *text = convert_entries(
        "[{pods: [{name: p, recreated_by: deployment, active_deadline: 1h, pending_timeout: 0, "
        "priority: -3, gang: g, node: n-0, gpu_spec: [T4, L4], node_selector: "
        "{a: b, c: d},"
        " tolerations: [{key: k, value: v, effect: NoExecute}, {operator: Exists}],"
        " requests: {1g.10gb+me: 1, rdma/hca: 2, 3g.40gb: 2, cpu: 1.5, memory: 1G}}]}]");
    g_autofree char *again = convert_trace(text);

    (void)state;
    assert_contains(
        text,
        "\np,0,,nvidia.com/mig-3g.40gb|nvidia.com/mig-1g.10gb.me|rdma/"
        "hca,2|1|2,1500m,1000000000,-3,g,T4|L4,n-0,a=b|c=d,k=v:NoExecute|*,deployment,3600,0,\n");
    assert_string_equal(again, text);
}

static void a_share_becomes_the_smallest_profile_then_the_nearest_in_compute(void **state)
{
    static const struct {
        uint32_t share;
        const char *profile;
    } examples[] = {{50000, "1g.10gb"},  {125000, "1g.10gb"}, {125001, "1g.20gb"},
                    {210000, "1g.20gb"}, {220000, "2g.20gb"}, {250000, "2g.20gb"},
                    {260000, "3g.40gb"}, {500000, "3g.40gb"}, {500001, "7g.80gb"}};

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        assert_string_equal(
            as_mig_profile(mig_catalogue_find("H100-SXM5-80GB"), examples[i].share)->name,
            examples[i].profile);
}

static GArray *generate(const char *arrivals, const char *duration, uint64_t seed)
{
    g_autoptr(Loader) loader = loader_create(".");
    g_autofree char *text = g_strdup_printf(
        "workload: [{generate: {count: %d, arrivals: %s, duration: %s, mix: [{weight: 3, "
        "requests: {gpu: 1}}, {requests: {cpu: 1}}]}}]",
        DRAWS, arrivals, duration);
    g_autoptr(Workload) workload = workload_read(
        loader, document_from_text(text, "the scenario", (struct location){0}, loader->arena, NULL),
        NULL);

    assert_non_null(workload);
    return workload_pods(workload, seed, NULL);
}

static void check_durations(const char *law, double mean_s, double median_s)
{
    g_autoptr(GArray) pods = generate("{poisson: 1}", law, 1);
    double sum_ms = 0;
    double below = 0;

    for (guint i = 0; i < pods->len; i++) {
        sum_ms += (double)pod_at(pods, i)->duration_ms;
        below += (double)pod_at(pods, i)->duration_ms < 1000 * median_s;
    }
    assert_near(sum_ms / DRAWS / 1000, mean_s, 0.02 * mean_s);
    assert_near(below / DRAWS, mean_s == median_s ? 0 : 0.5, 0.006);
}

static void durations_have_their_stated_mean_and_theoretical_median(void **state)
{
    (void)state;
    check_durations("{fixed: 10m}", 600, 600);
    check_durations("{exponential: 10m}", 600, 600 * G_LN2);
    check_durations("{lognormal: {mean: 1h, sigma: 1}}", 3600, 3600 * exp(-0.5));
    check_durations("{pareto: {mean: 300, shape: 3}}", 300, 200 * cbrt(2));
    check_durations("{pareto: {min: 200, shape: 3}}", 300, 200 * cbrt(2));
}

/* The variance of the counts per minute over their mean. */
static double dispersion(const GArray *pods, double rate)
{
    size_t minutes = (size_t)(pod_at(pods, DRAWS - 1)->arrival_ms / 60000);
    g_autofree double *counts = g_new0(double, minutes + 1);
    double squares = 0;

    assert_near(DRAWS / (60.0 * (double)minutes), rate, 0.04 * rate);
    for (guint i = 0; i < pods->len; i++)
        counts[pod_at(pods, i)->arrival_ms / 60000]++;
    for (size_t i = 0; i < minutes; i++)
        squares += pow(counts[i] - 60 * rate, 2);
    return squares / (double)minutes / (60 * rate);
}

static void arrivals_have_their_rate_and_their_burstiness(void **state)
{
    g_autoptr(GArray) steady = generate("{poisson: 0.5}", "1", 1);
    g_autoptr(GArray) bursty = generate("{bursty: {rate: 0.5, size: 10}}", "1", 1);
    double of_first_shape = 0;

    (void)state;
    assert_near(dispersion(steady, 0.5), 1, 0.1);
    assert_near(dispersion(bursty, 0.5), 19, 2); /* Geometric bursts of mean m give 2m - 1. */
    for (guint i = 0; i < steady->len; i++)
        of_first_shape += pod_at(steady, i)->shape == 0;
    assert_near(of_first_shape / DRAWS, 0.75, 0.006);
}

static void daily_arrivals_gather_around_their_peak(void **state)
{
    g_autoptr(GArray) pods = generate("{daily: {rate: 0.01, amplitude: 0.8, peak_at: 6h}}", "1", 1);
    double before_noon = 0;

    (void)state;
    for (guint i = 0; i < pods->len; i++)
        before_noon += pod_at(pods, i)->arrival_ms % 86400000 < 43200000;
    assert_near(before_noon / DRAWS, 0.5 + 0.8 / G_PI, 0.01);
    assert_near((double)pod_at(pods, DRAWS - 1)->arrival_ms / 1000, DRAWS / 0.01,
                0.02 * DRAWS / 0.01);
}

static int64_t last_arrival_ms(const char *duration, uint64_t seed)
{
    g_autoptr(GArray) pods = generate("{poisson: 1}", duration, seed);

    return pod_at(pods, DRAWS - 1)->arrival_ms;
}

static void seeds_that_gsl_would_confuse_give_different_pods(void **state)
{
    (void)state;
    assert_int_not_equal(last_arrival_ms("1", 0), last_arrival_ms("1", 4357));
    assert_int_not_equal(last_arrival_ms("1", 1), last_arrival_ms("1", (UINT64_C(1) << 32) + 1));
    assert_int_equal(last_arrival_ms("1", 1), last_arrival_ms("{exponential: 5}", 1));
}

static gint by_arrival(gconstpointer a, gconstpointer b)
{
    return (int)(((const struct pod *)a)->arrival_ms - ((const struct pod *)b)->arrival_ms);
}

static void merging_the_last_pods_in_equals_a_stable_sort(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    (void)state;
    for (int round = 0; round < 500; round++) {
        g_autoptr(GArray) pods = g_array_new(false, false, sizeof(struct pod));
        int in_order = g_rand_int_range(random, 1, 20);

        for (int i = 0, count = in_order + g_rand_int_range(random, 0, 10); i < count; i++) {
            struct pod pod = {i < in_order ? i / 2 : g_rand_int_range(random, 0, 12),
                              .serial = SERIAL(i)};

            g_array_append_val(pods, pod);
        }

        g_autoptr(GArray) naive = g_array_copy(pods);

        g_array_sort(naive, by_arrival);
        pods_sort(pods);
        assert_memory_equal(pods->data, naive->data, pods->len * sizeof(struct pod));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_merge_by_arrival_with_ties_in_written_order),
        cmocka_unit_test(merging_the_last_pods_in_equals_a_stable_sort),
        cmocka_unit_test(dated_files_share_one_origin),
        cmocka_unit_test(all_that_an_inline_pod_asks_for_survives_conversion),
        cmocka_unit_test(a_share_becomes_the_smallest_profile_then_the_nearest_in_compute),
        cmocka_unit_test(durations_have_their_stated_mean_and_theoretical_median),
        cmocka_unit_test(arrivals_have_their_rate_and_their_burstiness),
        cmocka_unit_test(daily_arrivals_gather_around_their_peak),
        cmocka_unit_test(seeds_that_gsl_would_confuse_give_different_pods),
    };

    return RUN_WITH_FILES(tests);
}
