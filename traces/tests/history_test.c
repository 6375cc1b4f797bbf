/* Histories: watches, Prometheus results, sacct, Philly and Alibaba 2025. */
#include "traces/tests/converting.h"

#define SAMPLES SOURCE_DIR "/bench/tests/data/parsers/"

static void a_watch_gives_each_pod_once_with_its_last_state(void **state)
{
    g_autofree char *events = read_file(SAMPLES "pods/watch.json");
    g_autofree char *text = convert_history(write_file("w.json", events));

    (void)state;
    assert_string_equal(
        text, LIFECYCLE_HEADER
        "web,0,300,nvidia.com/gpu,1,,,0,,none,,,\nweb,360,,nvidia.com/gpu,1,,,0,,none,,,\nnote: "
        "w.json, Kubernetes pods: 5 objects read, "
        "2 used for 2 pods, 3 skipped (2: a later event of a pod already seen; 1: "
        "a watch event that is no change); waits 30\n");
}

static void broken_json_and_yaml_name_their_line(void **state)
{
    g_autofree char *cut =
        convert_history(write_file("w.json", "{\"kind\": \"List\",\n\"items\": [\n{\"kind\": "));
    g_autofree char *amount = convert_history(
        write_file("w.json", "{\"kind\": \"Pod\",\n\"spec\": {\"containers\": [\n{\"resources\": "
                             "{\"limits\": {\"memory\": \"8GB\"}}}]}}"));
    g_autofree char *kind =
        convert_history(write_file("w.yaml", "# a service\nkind: Deploymnet\n"));

    (void)state;
    assert_contains(cut, "w.json:3: not valid JSON");
    assert_contains(amount, "w.json:3: memory is \"8GB\"");
    assert_contains(kind, "w.yaml:2: unknown kind \"Deploymnet\". Did you mean \"Deployment\"?");
}

static void prometheus_series_join_into_pods(void **state)
{
    g_autofree char *series = read_file(SAMPLES "prometheus/range.json");
    g_autofree char *text = convert_history(write_file("p.json", series));

    (void)state;
    assert_string_equal(text,
                        NATIVE_HEADER "a,0,100,nvidia.com/mig-1g.6gb.me,1,2,,0,\nnote: p.json, a "
                                      "Prometheus result: 10 results read, 8 used for 1 pod, "
                                      "2 skipped (1: a metric that migsim does not use; 1: of a "
                                      "pod without kube_pod_created); waits 10\n");
}

static void sacct_jobs_keep_their_gpu_types_and_lose_their_steps(void **state)
{
    g_autofree char *text = convert_history(write_file(
        "jobs.txt", "JobID|JobName|Submit|Start|End|AllocTRES|State\n"
                    "7|say "
                    "\"hi|2026-03-01T10:00:00|2026-03-01T10:01:00|2026-03-01T11:01:00|billing=8,"
                    "cpu=8,gres/gpu:t4=2,gres/gpu=2,gres/gpumem=0,mem=62.50G,node=1|COMPLETED\n"
                    "7.batch|batch|2026-03-01T10:01:00|2026-03-01T10:01:00|2026-03-01T11:01:00|cpu="
                    "8,gres/gpu=2,mem=64G,node=1|COMPLETED\n"
                    "8_1|b|2026-03-01T10:02:00|2026-03-01T10:02:00|Unknown|cpu=1,gres/gpu=1,gres/"
                    "gpu:nvidia_a100_80gb_pcie_1g.10gb=1,mem=500M,node=1|RUNNING\n"
                    "9|c|2026-03-01T10:03:00|None|2026-03-01T10:04:00||CANCELLED by 1\n"
                    "10|d|2026-03-01T10:04:00|2026-03-01T10:04:05|2026-03-01T10:04:15|cpu=5,gres/"
                    "gpu=16,mem=2G,node=2|FAILED\n"));

    (void)state;
    assert_string_equal(
        text,
        "name,arrival,duration,resource,count,cpu,memory,priority,gang,gpu_spec,node,node_selector,"
        "tolerations,own_node\n"
        "7,0,3600,nvidia.com/gpu,2,8,64000Mi,0,,T4,,,,\n"
        "8_1,120,,nvidia.com/mig-1g.10gb,1,1,500Mi,0,,,,,,\n"
        "10-0,240,10,nvidia.com/gpu,8,3,1Gi,0,10,,,,,true\n"
        "10-1,240,10,nvidia.com/gpu,8,2,1Gi,0,10,,,,,true\n"
        "note: jobs.txt, Slurm's sacct output: 5 rows read, 3 used for 4 pods, 2 skipped (1: a job "
        "step, which runs within its job; "
        "1: a job that never started, and so has no duration); waits 60 0 5 5\n");
}

static void from_cuts_old_pods_down(void **state)
{
    g_autofree char *whole = convert_history(write_file(
        "jobs.txt", "JobID|Submit|Start|Elapsed|ReqTRES\n"
                    "old|2026-01-01T00:00:00|2026-01-01T00:00:00|60-00:00:00|gres/"
                    "gpu:a100_3g.39gb=1\ngone|2026-02-28T00:00:00|2026-02-28T00:00:00|10:00|cpu=1\n"
                    "a|2026-03-01T01:00:00|2026-03-01T01:00:00|01:30|cpu=1\nb|2026-03-01T02:00:00|"
                    "2026-03-01T02:00:00|01:30|cpu=1\n"));
    g_autofree char *cut = convert_entries("[{file: jobs.txt, from: 2026-03-01}]");

    (void)state;
    assert_contains(whole, "old,0,5184000,");
    assert_string_equal(
        cut, NATIVE_HEADER
        "old,0,86400,nvidia.com/mig-3g.40gb,1,,,0,\na,3600,90,,,1,,0,\nb,7200,90,,,1,,0,\n");
}

static void an_empty_time_of_alibaba_2025_lies_outside_the_trace(void **state)
{
    g_autofree char *text = convert_history(
        write_file("a.csv", "instance_sn,role,cpu_request,gpu_request,memory_request,creation_time,"
                            "scheduled_time,deletion_time\n"
                            "old,HN,12,1,120.0,,,50.0\nnew,CN,64,0,0.5,10.0,14.0,\n"));

    (void)state;
    assert_contains(text,
                    NATIVE_HEADER "old,0,50,nvidia.com/gpu,1,12,120Gi,0,\nnew,10,,,,64,512Mi,0,\n");
    assert_contains(text, "0 skipped; waits 4\n");
}

static void the_public_histories_are_read_whole(void **state)
{
    (void)state;
    require_shared_file(SHARED_DIR "/traces/philly/philly.csv");

    g_autofree char *philly = convert_history(SHARED_DIR "/traces/philly/philly.csv");
    g_autofree char *alibaba =
        convert_history(SHARED_DIR "/traces/alibaba-2025/disaggregated_DLRM_trace.csv");

    assert_contains(philly, "82,247 rows read, 82,247 used");
    assert_contains(alibaba, "23,871 rows read, 23,871 used");
}

static void sacct_dates_may_have_passed_through_a_spreadsheet(void **state)
{
    static const char header[] = "JobID;Submit;Start;End;AllocTRES\n";
    g_autofree char *settled =
        g_strconcat(header, "1;28/02/2026 23:00;01/03/2026 00:00;01/03/2026 00:01;cpu=1\n", NULL);
    g_autofree char *open =
        g_strconcat(header, "1;03/04/2026 23:00;03/04/2026 23:00;04/04/2026 23:00;cpu=1\n", NULL);
    g_autofree char *read = convert_history(write_file("settled.txt", settled));
    g_autofree char *refused = convert_history(write_file("open.txt", open));
    g_autofree char *stated = convert_entries("[{file: open.txt, dates: month-first}]");

    (void)state;
    assert_contains(read, "\n1,0,60,");
    assert_contains(read, "waits 3600\n");
    assert_contains(refused, "open.txt:2: the date \"03/04/2026 23:00\" is ambiguous");
    assert_contains(stated, "\n1,0,2678400,"); /* The 31 days from March 4. */
}

static void a_job_of_millennia_is_refused(void **state)
{
    g_autofree char *text = convert_history(write_file(
        "jobs.txt", "JobID|Submit|Start|End|AllocTRES\n"
                    "1|2026-03-01T10:00:00|2026-03-01T10:00:00|5451-03-01T10:00:00|cpu=1\n"));

    (void)state;
    assert_contains(text, "the dates of \"1\" lie more than 1,100 years apart");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_watch_gives_each_pod_once_with_its_last_state),
        cmocka_unit_test(broken_json_and_yaml_name_their_line),
        cmocka_unit_test(prometheus_series_join_into_pods),
        cmocka_unit_test(sacct_jobs_keep_their_gpu_types_and_lose_their_steps),
        cmocka_unit_test(from_cuts_old_pods_down),
        cmocka_unit_test(an_empty_time_of_alibaba_2025_lies_outside_the_trace),
        cmocka_unit_test(the_public_histories_are_read_whole),
        cmocka_unit_test(sacct_dates_may_have_passed_through_a_spreadsheet),
        cmocka_unit_test(a_job_of_millennia_is_refused),
    };

    return RUN_WITH_FILES(tests);
}
