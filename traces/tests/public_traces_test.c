/* The published traces, on synthetic rows in their formats. */
#include "traces/tests/converting.h"

#define HELIOS_HEADER                                                                              \
    "job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time\n"
#define PAI_HEADER                                                                                 \
    "job_name,task_name,inst_num,status,start_time,end_time,plan_cpu,plan_mem,plan_gpu,gpu_type\n"
#define SPOT_HEADER                                                                                \
    "job_name,organization,gpu_model,cpu_request,gpu_request,worker_num,submit_time,duration,job_" \
    "type\n"

static const char pai_tasks[] = "a1,worker,2.0,Terminated,5000.0,5100.0,400.0,29.296875,25.0,MISC\n"
                                "a1,ps,1.0,Failed,5010.0,5100.0,50.0,1.0,,\n"
                                "b2,train,1.0,Running,5200.0,,600.0,2.0,150.0,V100\n"
                                "c3,train,1.0,Waiting,,,600.0,2.0,100.0,\n"
                                "d4,train,1.0,Failed,5300.0,,600.0,2.0,100.0,T4\n";

/* The converted trace and its account, or the error, has each of the parts. */
static void check(const char *text, const char *const *parts)
{
    g_autofree char *read = convert_history(write_file("t", text));

    for (; *parts; parts++)
        assert_contains(read, *parts);
}

#define CHECK(text, ...) check(text, (const char *const[]){__VA_ARGS__, NULL})

static void helios_totals_are_spread_over_nodes_and_the_vc_is_the_team(void **state)
{
    (void)state;
    CHECK(HELIOS_HEADER
          "1,u1,vcA,12,9,2,FAILED,2020-06-01 09:00:00,2020-06-01 09:01:00,2020-06-01 09:11:00\n"
          "2,u1,vcB,0,2,1,CANCELLED,2020-06-01 09:00:10,2020-06-01 09:00:10,2020-06-01 09:00:15\n"
          "3,u1,vcB,8,2,1,CANCELLED,2020-06-01 09:00:20,2020-06-01 09:30:00,2020-06-01 09:30:00\n"
          "4,u1,vcB,8,2,1,CANCELLED,2020-06-01 09:00:30,,2020-06-01 09:30:00\n"
          "5,u1,vcB,1,2,1,RUNNING,2020-06-01 09:00:40,2020-06-01 09:00:40,\n",
          ",team,own_node\n1-0,0,600,nvidia.com/gpu,6,5,,0,1/0,vcA,true\n"
          "1-1,0,600,nvidia.com/gpu,6,4,,0,1/0,vcA,true\n2,10,5,,,2,,0,,vcB,\n"
          "5,40,,nvidia.com/gpu,1,2,,0,,vcB,\n",
          "2 skipped (2: a job that never started", "waits 60 60 0 0\n");
    CHECK(HELIOS_HEADER "1,u,v,1,1,1,FAILED,,2020-06-01 09:01:00,2020-06-01 09:11:00\n",
          "t:2: submit_time is empty");
    CHECK(HELIOS_HEADER "1,u,v,1,1,1,FAILED,2020-06-01 09:00,2020-06-01 09:01+08:00,\n",
          "t:2: some dates have a time zone");
}

static void a_job_that_waited_across_from_keeps_its_duration(void **state)
{
    write_file("t", HELIOS_HEADER
               "1,u,v,1,1,1,FAILED,2020-06-01 09:00,2020-06-01 11:00,2020-06-01 11:10\n");

    g_autofree char *read = convert_entries("[{file: t, from: '2020-06-01 10:00'}]");

    (void)state;
    assert_contains(read, "\n1,0,600,");
}

static void kalos_memory_is_per_pod_and_its_duration_is_not_believed(void **state)
{
    (void)state;
    CHECK("job_id,user,node_num,gpu_num,cpu_num,mem_per_pod_GB,shared_mem_per_pod,type,state,"
          "submit_time,start_time,end_time,fail_time,stop_time,duration,queue,gpu_time\n"
          "j,u7,2,16,240,500,100.0,Other,FAILED,2023-05-01 11:00:00+00:00,"
          "2023-05-01 19:00:10+08:00,2023-05-01 11:00:18+00:00,,,18,10.0,288.0\n"
          "k,u8,1,1,4,8,1.0,Other,CANCELLED,2023-05-01 11:01:00+00:00,2023-05-01 11:01:00+00:00,,,"
          "2023-05-01 11:01:30+00:00,30,0.0,30.0\n",
          "\nj-1,0,8,nvidia.com/gpu,8,120,500Gi,0,j/0,u7,true\n",
          "\nk,60,30,nvidia.com/gpu,1,4,8Gi,0,,u8,\n");
}

static void pai_tasks_are_in_percent_with_or_without_their_header(void **state)
{
    g_autofree char *joined = g_strconcat(PAI_HEADER, pai_tasks, NULL);

    (void)state;
    for (int i = 0; i < 2; i++)
        CHECK(i ? joined : pai_tasks,
              NATIVE_HEADER "a1-worker-0,0,100,nvidia.com/gpu,0.25,4,30000Mi,0,a1-worker/0\n"
                            "a1-worker-1,0,100,nvidia.com/gpu,0.25,4,30000Mi,0,a1-worker/0\n"
                            "a1-ps,10,90,,,500m,1Gi,0,\nb2-train,200,,nvidia.com/gpu,2,6,2Gi,0,\n",
              "5 rows read, 3 used for 4 pods", "whose end was not recorded); waits\n",
              "the tasks arrive when they were launched");
    CHECK("a;w;1,0;Terminated;5,0;9,5;100,0;1,0;;\n", "\na-w,0,4.5,,,1,1Gi,");
}

static void spot_jobs_keep_their_model_and_rank_below_the_others(void **state)
{
    (void)state;
    CHECK(SPOT_HEADER
          "1,13,A10,20.0,0.5,1,0.0,60.0,HP\n2,57,GPU-series-2,15.0,8.0,2,30.0,9.0,Spot\n",
          "\n1,0,60,nvidia.com/gpu,0.5,20,,0,,A10,,,,13\n",
          "\n2-1,30,9,nvidia.com/gpu,8,15,,-1,2/1,GPU-series-2,,,,57\n", "0 skipped; waits\n");
    CHECK(SPOT_HEADER "1,13,A10,20,,1,0,60,HP\n", "t:2: gpu_request is empty");
    CHECK(SPOT_HEADER "1,13,A10,2,1,9,0,60,HP\nTotal,,,2,1,9,0,60,HP\n", "a total of the others");
    CHECK(SPOT_HEADER "1,13,A10,20,1,1,0,60,Best\n", "t:2: job_type is \"Best\"");
    CHECK(SPOT_HEADER "1,13,A10,20,1,1,0", "t:2: the row has 7 cells", "cut short");
}

#define ATTEMPT(start, end, servers)                                                               \
    "{\"start_time\": " start ", \"end_time\": " end ", \"detail\": [" servers "]}"
#define AT(time) "\"2017-10-01 " time "\""
#define ONE_GPU "{\"ip\": \"m1\", \"gpus\": [\"gpu0\"]}"
#define TWO_GPUS "{\"ip\": \"m2\", \"gpus\": [\"gpu0\", \"gpu1\"]}"
#define JOB(id, attempts)                                                                          \
    "{\"attempts\": [" attempts "], \"vc\": \"v1\", \"jobid\": \"" id                              \
    "\", \"submitted_time\": " AT("09:00:00") "}"

static void every_attempt_of_a_philly_job_held_its_gpus(void **state)
{
    static const char retried[] =
        JOB("a", ATTEMPT(AT("09:00:10"), AT("09:01:10"),
                         TWO_GPUS "," ONE_GPU) "," ATTEMPT(AT("09:01:15"), "\"None\"", ONE_GPU));
    static const char damaged[] =
        JOB("b", ATTEMPT(AT("09:05:00"), "null", ONE_GPU) "," ATTEMPT(
                     "null", "null", ONE_GPU) "," ATTEMPT(AT("09:10:00"), AT("09:10:07"), ONE_GPU));
    g_autofree char *log = g_strdup_printf("[%s, %s, " JOB("c", "") "]", retried, damaged);

    (void)state;
    CHECK(log,
          "\na-0,0,60,nvidia.com/gpu,2,,,0,a/0,v1,true\na-1,0,60,nvidia.com/gpu,1,,,0,a/0,v1,true\n"
          "a.2,70,,nvidia.com/gpu,1,,,0,,v1,\nb.3,600,7,nvidia.com/gpu,1,,,0,,v1,\n",
          "6 records read, 3 used for 4 pods", "waits 10 10 5\n");
    CHECK("[" JOB("a", ATTEMPT(AT("09:00:10"), "\"soon\"", ONE_GPU)) "]",
          "t:1: end_time is \"soon\"");
}

static void the_philly_extract_and_alibaba_2025_have_teams(void **state)
{
    (void)state;
    CHECK("timestamp,duration,num_gpus,gpu_time,cluster\n2017-10-09 07:00:00,6.0,1,6.0,ab12\n",
          ",team\npod-0,0,6,nvidia.com/gpu,1,,,0,,ab12\n");
    CHECK("instance_sn,app_name,cpu_request,gpu_request,memory_request,max_instance_per_node,"
          "creation_time,scheduled_time,deletion_time\na,app_3,1,1,2.0,4,NaN,NaN,9\nb,app_4,1,1,2."
          "0,-1,1,1,NaN\n",
          "\na,0,9,nvidia.com/gpu,1,1,2Gi,0,,app_3\n", "so 1 instance may pack more tightly");
}

static void swf_jobs_fall_back_on_what_they_requested(void **state)
{
    (void)state;
    CHECK("1 5 10 60.5 4 -1 -1 8 100 1024 1 3 2 -1 1 -1 -1 -1\r\n\r\n; A comment\r\n"
          "\t2\t7\t-1\t30\t-1 -1 -1 1 100 -1 5 3 -1 -1 1 -1 -1 -1\r\n"
          "3 8 40 0 -1 -1 -1 8 100 -1 5 3 2 -1 1 -1 -1 -1\r\n"
          "4 9 0 -1 2 -1 -1 2 100 -1 0 3 2 -1 1 -1 -1 -1",
          "\n1,5,60.5,,,4,4Mi,0,,job,,,true,2\n2,7,30,,,1,,0,,job,,,,user-3\n",
          "(1: a job that never started", "; 1: a job whose submit time", "waits 10\n");
    CHECK("; Version: 2.2\r\n\r\n1 0 0 5 1\r\n", "t:3: the line has 5 fields");
    CHECK("; Version: 2.2\n1 0 0 long 1 -1 -1 1 1 -1 1 1 1 -1 1 -1 -1 -1\n",
          "t:2: the run time is \"long\"");
}

static void the_parts_of_an_swf_job_count_once(void **state)
{
    (void)state;
    CHECK("1 0 0 30 1 -1 -1 1 -1 -1 1 -1 -1 -1 1 -1 -1 -1\n"
          "1 0 0 10 1 -1 -1 1 -1 -1 2 -1 -1 -1 1 -1 -1 -1\n"
          "1 -1 5 20 1 -1 -1 1 -1 -1 3 -1 -1 -1 1 -1 -1 -1\n"
          "2 4 0 7 1 -1 -1 1 -1 -1 2 -1 -1 -1 1 -1 -1 -1\n"
          "2 -1 5 8 1 -1 -1 1 -1 -1 4 -1 -1 -1 1 -1 -1 -1\n",
          NATIVE_HEADER "1,0,30,,,1,,0,\n2,4,15,,,1,,0,\nnote");
}

/* Lines, and the two halves of their endings, straddle chunks. */
static void a_long_swf_log_keeps_its_line_numbers(void **state)
{
    g_autoptr(GString) log = g_string_new(NULL);

    (void)state;
    for (int i = 1; i <= 100000; i++)
        g_string_append_printf(log, "%d %d 0 5 1 -1 -1 1 -1 -1 1 1 1 -1 1 -1 -1 -1\r\n", i,
                               i % 977);
    CHECK(log->str, "100,000 rows read, 100,000 used");
    CHECK(g_string_append(log, "1 2 3")->str, "t:100001: the line has 3 fields");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(helios_totals_are_spread_over_nodes_and_the_vc_is_the_team),
        cmocka_unit_test(a_job_that_waited_across_from_keeps_its_duration),
        cmocka_unit_test(kalos_memory_is_per_pod_and_its_duration_is_not_believed),
        cmocka_unit_test(pai_tasks_are_in_percent_with_or_without_their_header),
        cmocka_unit_test(spot_jobs_keep_their_model_and_rank_below_the_others),
        cmocka_unit_test(every_attempt_of_a_philly_job_held_its_gpus),
        cmocka_unit_test(the_philly_extract_and_alibaba_2025_have_teams),
        cmocka_unit_test(swf_jobs_fall_back_on_what_they_requested),
        cmocka_unit_test(the_parts_of_an_swf_job_count_once),
        cmocka_unit_test(a_long_swf_log_keeps_its_line_numbers),
    };

    return RUN_WITH_FILES(tests);
}
