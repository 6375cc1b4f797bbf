/* The fewest GPUs for some instances, against packings worked out by hand. */
#include "bench/measure/league/repacking.h"
#include "sim/compiled/compile.h"
#include "sim/tests/playing.h"
#include "traces/workload/workload.h"

/* Of 1g.10gb, 2g, 3g and 4g. */
static int fewest(unsigned ones, unsigned twos, unsigned threes, unsigned fours)
{
    g_autoptr(Scenario) scenario =
        scenario_from_text("{cluster: [{" H100 ", mig: dynamic}], workload: []}", NULL);
    g_autoptr(GArray) pods = workload_pods(scenario->workload, 1, NULL);
    g_autoptr(Compiled) compiled = compiled_create(scenario, pods, NULL);
    const struct mig_model *model = mig_node_spec(compiled->cluster, 0)->model;
    const char *const names[] = {"1g.10gb", "2g.20gb", "3g.40gb", "4g.40gb"};
    const unsigned wanted[] = {ones, twos, threes, fours};
    unsigned counts[MIG_MAX_PROFILES] = {0};

    for (size_t profile = 0; profile < model->profile_count; profile++)
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            counts[profile] += g_str_equal(model->profiles[profile].name, names[i]) ? wanted[i] : 0;
    return repacking_fewest_gpus(mig_node_geometry(compiled->cluster, 0), counts);
}

static void geometry_and_not_only_size_sets_the_count(void **state)
{
    (void)state;
    assert_int_equal(fewest(0, 0, 0, 0), 0);
    assert_int_equal(fewest(7, 0, 0, 0), 1);
    assert_int_equal(fewest(8, 0, 0, 0), 2); /* Slice 7 has no compute. */
    assert_int_equal(fewest(0, 4, 0, 0), 2);
    assert_int_equal(fewest(0, 2, 1, 0), 1);
    assert_int_equal(fewest(0, 0, 0, 5), 5); /* A 4g starts only at 0. */
    assert_int_equal(fewest(0, 0, 5, 5), 5);
    assert_int_equal(fewest(400, 0, 100, 0), 100);
    assert_int_equal(fewest(401, 0, 100, 0), 101);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(geometry_and_not_only_size_sets_the_count),
    };

    return RUN_WITH_FILES(tests);
}
