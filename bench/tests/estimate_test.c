/* Intervals over seeds: their range, and how often they hold the true mean. */
#include "bench/study/estimate.h"

#include <gsl/gsl_randist.h>

#include "traces/tests/files.h"

#define ROUNDS 4000

/* Each has a mean of 1. */
enum form {
    BELL,
    EXPONENTIAL,
    LOGNORMAL,
    FORMS
};

static double draw(gsl_rng *random, enum form form)
{
    return form == BELL          ? gsl_ran_gamma(random, 25, 0.04)
           : form == EXPONENTIAL ? gsl_ran_exponential(random, 1)
                                 : gsl_ran_lognormal(random, -0.5, 1);
}

static struct run_set *point_of(guint seeds, guint policies)
{
    struct run_set *set =
        run_set_create(NULL, g_array_set_size(run_results_create(), seeds * policies), policies);

    for (guint i = 0; i < set->runs->len; i++)
        run_at(set->runs, i)->pods = (struct pod_figures){.submitted = 10, .started = 10};
    return set;
}

static void intervals_cover_as_often_as_the_manual_says(void **state)
{
    static const guint seeds[] = {2, 3, 5, 10, 30};
    static const double least_coverage[FORMS] = {0.935, 0.86, 0.79};
    struct figure wait = figure_named("pending_seconds.mean");
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);

    (void)state;
    for (size_t i = 0; i < FORMS * G_N_ELEMENTS(seeds); i++) {
        enum form form = (enum form)(i / G_N_ELEMENTS(seeds));
        g_autoptr(RunSet) set = point_of(seeds[i % G_N_ELEMENTS(seeds)], 2);
        double covered = 0;
        double false_verdicts = 0;

        for (unsigned round = 0; round < ROUNDS; round++) {
            for (guint run = 0; run < set->runs->len; run++)
                run_at(set->runs, run)->pods.mean_s = draw(random, form);

            struct estimate estimate = estimate_of(set, 0, wait);

            assert_true(estimate.low >= 0);
            covered += estimate.low <= 1 && estimate.high >= 1;
            false_verdicts += difference_of(set, 1, 0, wait).verdict != NO_CLEAR_DIFFERENCE;
        }
        print_message("form %u, %2u seeds: %.1f%% covered, %.1f%% false verdicts\n", form,
                      run_set_seeds(set), 100 * covered / ROUNDS, 100 * false_verdicts / ROUNDS);
        assert_true(covered / ROUNDS >= least_coverage[form]);
        assert_true(false_verdicts / ROUNDS <= 0.065);
    }
    gsl_rng_free(random);
}

static void assert_interval(struct estimate estimate, double low, double high)
{
    assert_near(estimate.low, low, 1e-3);
    assert_near(estimate.high, high, 1e-3);
}

static void no_interval_leaves_its_range(void **state)
{
    g_autoptr(RunSet) set = point_of(2, 2);
    struct figure share = figure_named("gpu.allocation");
    struct figure wait = figure_named("pending_seconds.max");

    (void)state;
    /* With two seeds, Student's interval reaches 12.706 times half their distance each way. */
    run_at(set->runs, 0)->gpu.allocation = 0.9;
    run_at(set->runs, 0)->pods.max_s = 2;
    run_at(set->runs, 0)->pods.started = 9;
    assert_interval(estimate_of(set, 0, share), 0, 1);
    assert_interval(estimate_of(set, 0, wait), 0, 13.706);
    assert_interval(estimate_of(set, 0, figure_named("pods.started")), 3.147, 10);
    assert_interval(difference_of(set, 1, 0, share).estimate, -1, 1);
    assert_interval(difference_of(set, 1, 0, wait).estimate, -13.706, 11.706);
    assert_string_equal(phrase_figure(set, 0, wait).text, "1 s (0 s to 13.7 s)");
}

static void shorter_waits_with_more_pods_pending_are_not_better(void **state)
{
    g_autoptr(RunSet) set = point_of(2, 2);
    struct figure wait = figure_named("pending_seconds.mean");

    (void)state;
    run_at(set->runs, 0)->pods.mean_s = run_at(set->runs, 2)->pods.mean_s = 5;
    assert_int_equal(difference_of(set, 1, 0, wait).verdict, BETTER);
    run_at(set->runs, 1)->pods.still_pending = 1;
    assert_int_equal(difference_of(set, 1, 0, wait).verdict, NOT_COMPARABLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_cover_as_often_as_the_manual_says),
        cmocka_unit_test(no_interval_leaves_its_range),
        cmocka_unit_test(shorter_waits_with_more_pods_pending_are_not_better),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
