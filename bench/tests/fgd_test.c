/* A sample of the FGD paper's experiment against its published figures. */
#include "bench/measure/fgd/experiment.h"
#include "sim/fill/go_random.h"
#include "traces/tests/files.h"

static void the_random_stream_is_that_of_go(void **state)
{
    struct go_random random;

    (void)state;
    go_random_seed(&random, 42);
    assert_int_equal(go_random_next(&random) & INT64_MAX, UINT64_C(3440579354231278675));
}

static struct fgd_points run(const struct scenario *scenario, size_t policy, size_t seed)
{
    struct fgd_points sets;

    assert_true(fgd_experiment_run(scenario, policy, FGD_FIRST_SEED + seed, &sets, NULL, NULL));
    return sets;
}

/* Every fourth trace has one of each family of them. */
static void a_sample_of_runs_gives_the_published_figures(void **state)
{
    static struct fgd_published published;

    (void)state;
    require_shared_file(ALIBABA_DIRECTORY);
    assert_true(fgd_published_read(PUBLISHED_FIGURES, &published, NULL));
    for (size_t trace = 0; trace < FGD_TRACES; trace += 4) {
        g_autoptr(Scenario) scenario = fgd_scenario_load(ALIBABA_DIRECTORY, trace, NULL);
        size_t seed = trace % FGD_SEEDS;

        assert_non_null(scenario);
        for (size_t policy = 1; policy < FGD_POLICIES; policy++) {
            struct fgd_points ours = run(scenario, policy, seed);

            assert_near(ours.at_100, published.runs[trace][policy][seed].at_100, 0.0101);
            assert_near(ours.at_130, published.runs[trace][policy][seed].at_130, 0.0101);
        }
        assert_true(run(scenario, FGD_POLICIES, seed).at_130 >
                    published.runs[trace][FGD_POLICIES - 1][seed].at_130);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_random_stream_is_that_of_go),
        cmocka_unit_test(a_sample_of_runs_gives_the_published_figures),
    };

    return RUN_WITH_FILES(tests);
}
