/* migsim sweep and merge. */
#include <glib/gstdio.h>
#include <signal.h>
#include <sys/wait.h>

#include "cli/tests/running.h"

static const char grid[] =
    "cluster: [{name: g, gpu: H100-SXM5-80GB}]\npolicies: [first-fit, random]\n"
    "workload: [{pods: [{name: a, replicas: 4, duration: 100, requests: {gpu: 1}}]}]\n"
    "sweep: {cluster.g.count: [1, 2, 4], workload.0.pods.a.duration: {from: 10, to: 20, step: "
    "10}}\n";

static void every_point_of_the_grid_is_run(void **state)
{
    /* Four pods on one GPU wait 0 + 1 + 2 + 3 durations, and on two GPUs 2. */
    static const double totals[] = {60, 120, 20, 40, 0, 0};
    g_autoptr(Json) result = MIGSIM_JSON("sweep", write_file("s.yaml", grid), "--out", "all");
    g_autofree char *csv = read_file("all/result.csv");

    (void)state;
    assert_int_equal(json_length(result, "runs"), 12);
    for (size_t i = 0; i < 12; i++)
        assert_near(json_number(json_item(result, "runs", i), "pending_seconds total"),
                    totals[i / 2], 0);
    assert_near(json_number(result, "runs 6 point cluster.g.count"), 2, 0);
    assert_true(g_str_has_prefix(
        csv, "cluster.g.count,workload.0.pods.a.duration,policy,seed,end_seconds,"));
    assert_contains(csv, "\n2,20,random,1,40,");
}

static void shards_give_the_bytes_of_one_process(void **state)
{
    (void)state;
    assert_migsim(0, "ran 12 parts", "sweep", write_file("s.yaml", grid), "--out", "one", "--seeds",
                  "2", "--jobs", "1");
    assert_migsim(0, "ran 4 parts", "sweep", "s.yaml", "--out", "many", "--seeds", "2", "--shard",
                  "1/3");
    assert_migsim(2, "shard 0/3, 2/3 (8 of 12 parts)", "merge", "many");
    assert_false(g_file_test("many/result.json", G_FILE_TEST_EXISTS));
    assert_migsim(0, "ran 4 parts", "sweep", "./s.yaml", "--out", "many", "--seeds", "2", "--shard",
                  "2/3", "--jobs", "3");
    assert_migsim(0, "ran 4 parts", "sweep", "s.yaml", "--out", "many", "--seeds", "2", "--shard",
                  "0/3");
    assert_migsim(0, "Over 6 points", "merge", "many");
    assert_same_file("one/result.json", "many/result.json");
    assert_same_file("one/summary.csv", "many/summary.csv");
    assert_same_file("one/report.html", "many/report.html");
}

static void parts_of_another_sweep_are_refused(void **state)
{
    (void)state;
    assert_migsim(0, "ran 3", "sweep", write_file("s.yaml", grid), "--out", "a", "--shard", "0/2");
    assert_migsim(2, "another scenario", "sweep", "s.yaml", "--out", "a", "--shard", "1/2", "--set",
                  "queue=fifo");
    assert_migsim(0, "ran 3", "sweep", "s.yaml", "--out", "b", "--shard", "1/2", "--set",
                  "queue=fifo");
    assert_int_equal(g_rename("b/part-000001.json", "a/part-000001.json"), 0);
    assert_migsim(2, "belong to different sweeps", "merge", "a");
}

static void a_changed_trace_makes_another_sweep(void **state)
{
    (void)state;
    write_file("t.csv", "arrival,duration\n0,1\n");
    write_file(
        "s.yaml",
        "cluster: [{name: g}]\nworkload: [{file: t.csv}]\nsweep: {cluster.g.count: [1, 2]}\n");
    assert_migsim(0, "ran 1", "sweep", "s.yaml", "--out", "traced", "--shard", "0/2");
    write_file("t.csv", "arrival,duration\n0,2\n");
    assert_migsim(2, "other inputs", "sweep", "s.yaml", "--out", "traced", "--shard", "1/2");
}

static void a_killed_sweep_resumes(void **state)
{
    const char *argv[] = {
        migsim_path, "sweep", write_file("s.yaml", grid), "--out", "killed", "--seeds", "40", NULL};
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    GPid child = 0;

    (void)state;
    g_setenv("PATH", "/nonexistent", true); /* Plots would take most of this test's time. */
    assert_true(g_spawn_async(NULL, (char **)argv, NULL,
                              G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL |
                                  G_SPAWN_STDERR_TO_DEV_NULL,
                              NULL, NULL, &child, NULL));
    for (unsigned i = 0; i < 60000 && !g_file_test("killed/part-000020.json", G_FILE_TEST_EXISTS);
         i++)
        g_usleep(500);
    kill(child, SIGKILL);
    assert_int_equal(waitpid(child, NULL, 0), child);
    write_file("killed/part-000003.json",
               "{\"version\": 1, \"ru"); /* As a power cut might leave it. */
    assert_migsim(2, "a part is damaged", "merge", "killed");
    assert_migsim(0, "already done", "sweep", "s.yaml", "--out", "killed", "--seeds", "40");
    assert_migsim(0, "ran 0 parts, and found 240", "sweep", "s.yaml", "--out", "killed", "--seeds",
                  "40");
    assert_migsim(0, "ran 240 parts", "sweep", "s.yaml", "--out", "spared", "--seeds", "40");
    assert_same_file("killed/result.json", "spared/result.json");
    g_setenv("PATH", path, true);
}

static void a_bad_grid_is_refused_before_anything_is_written(void **state)
{
    (void)state;
    assert_migsim(2, "at cluster.g.count=many", "sweep", write_file("s.yaml", grid), "--out", "bad",
                  "--set", "sweep={cluster.g.count: [1, many]}");
    assert_migsim(2, "Did you mean \"count\"", "sweep", "s.yaml", "--out", "bad", "--set",
                  "sweep={cluster.g.cuont: [1]}");
    assert_migsim(2, "I from 0 to N-1", "sweep", "s.yaml", "--out", "bad", "--shard", "2/2");
    assert_migsim(2, "needs --out", "sweep", "s.yaml");
    assert_false(g_file_test("bad", G_FILE_TEST_EXISTS));
}

static void an_axis_that_would_mislead_is_refused(void **state)
{
    (void)state;
    assert_migsim(2, "--policy would replace", "sweep", write_file("s.yaml", grid), "--out", "x",
                  "--policy", "random", "--set", "sweep={policies: [best-fit, first-fit]}");
    assert_migsim(2, "sweep them apart", "sweep", "s.yaml", "--out", "x", "--set",
                  "sweep={fill: [{to: 1}, null]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_point_of_the_grid_is_run),
        cmocka_unit_test(shards_give_the_bytes_of_one_process),
        cmocka_unit_test(parts_of_another_sweep_are_refused),
        cmocka_unit_test(a_changed_trace_makes_another_sweep),
        cmocka_unit_test(a_killed_sweep_resumes),
        cmocka_unit_test(a_bad_grid_is_refused_before_anything_is_written),
        cmocka_unit_test(an_axis_that_would_mislead_is_refused),
    };

    return RUN_WITH_FILES(tests);
}
