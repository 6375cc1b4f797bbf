/* Tables that would be misread are refused, until the entry insists on the literal reading. */
#include <zlib.h>

#include "traces/tests/converting.h"

static void check_read(const char *text, const char *part)
{
    g_autofree char *read = convert_trace(text);

    assert_true(g_str_has_prefix(read, "name,arrival,"));
    assert_contains(read, part);
}

/* The refusal has `problem` and names `setting`, with which the trace has `part`. */
static void check_refused(const char *text, const char *problem, const char *setting,
                          const char *part)
{
    g_autofree char *refusal = convert_trace(text);
    g_autofree char *entries = g_strdup_printf("[{file: t.csv, %s}]", setting);
    g_autofree char *read = convert_entries(entries);

    assert_true(g_str_has_prefix(refusal, "t.csv:"));
    assert_contains(refusal, problem);
    assert_contains(refusal, setting);
    assert_contains(read, part);
}

static void unix_times_are_dates(void **state)
{
    (void)state;
    check_read("name,arrival\na,1772323200\nb,1772323260.5\n", "\na,0,,,,,,0,\nb,60.5,");

    g_autofree char *literal = convert_entries("[{file: t.csv, dates: seconds}]");

    assert_contains(literal, "\na,1772323200s,");
    check_read(literal, literal);
    check_read("name,arrival\na,500\nb,1772323260\n", "\na,500,");
}

static void other_dates_in_disguise_are_refused(void **state)
{
    (void)state;
    check_refused("arrival\n46082.5\n46083\n", "day numbers", "dates: seconds", ",46082.5s,");
    check_refused("arrival\n46082\n46085\n", "day numbers", "dates: seconds", ",46085s,");
    check_refused("arrival\n20260301\n20260402\n", "without dashes", "dates: seconds",
                  ",20260301s,");
    check_refused("arrival\n2026030114\n2026030209\n", "without dashes", "dates: unix", ",95,");
    check_read("arrival\n43200\n46800\n", ",46800,");
    check_read("arrival\n43205\n44012\n", ",44012,");
    check_read("arrival\n43200.25\n50399.5\n", ",50399.5,");
    check_read("arrival\n45001\n45001\n", ",45001,");
    check_read("arrival\n20260301\n20260399\n", ",20260399,");
    check_read("arrival\n46082.5s\n46083\n", ",46083s,");
}

static void a_row_of_totals_is_refused(void **state)
{
    static const char *const rows[] = {
        "Total,3,10", "GRAND TOTAL:,3,10", "Summe,3,10",          "Total (2 jobs),3,10\nMax,2,5",
        ",3,10",      "total,3,10",        "sum of all jobs,3,10"};

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = g_strconcat("name,arrival,duration\na,1,5\nb,2,5\n", rows[i], NULL);

        check_refused(text, "a total of the others", "ignore: [totals-check]", ",3,10,");
    }
    check_refused("name,arrival\nSum,0\na,1\nb,1\nc,1\nd,1\ne,1\nf,1\n", "\"Sum\"",
                  "ignore: [totals-check]", "\nSum,0,");
    check_read("name,arrival,duration\nsummary,1,5\ntotal-recall,2,5\nc,3,10\n", "\nc,3,10,");
    check_read("name,arrival,duration\nsum,1,5\naverage,2,50\nTotal Recall,3,9\ntotal,4,7\n",
               "\ntotal,4,7,");
    check_read("name,arrival,duration\na,0,60\nb,5,60\nsum,9,70\n", "\nsum,9,70,");
    check_read("arrival,duration\n1,5\n2,5\n3,10\n", ",3,10,");
}

static void a_column_that_stands_for_a_missing_one_is_refused(void **state)
{
    static const char *const cases[][3] = {
        {"", "num_gpus", "resource"},
        {"", "accelerators", "resource"},
        {",resource", "gpu_count", "count"},
        {",resource", "devices", "count"},
        {"", "runtime", "duration"},
        {"", "duration_hours", "duration"},
        {"", "run_hours", "duration"},
        {"", "mig_profile", "resource"},
        {"", "end_time", "duration"},
        {"", "cores", "cpu"},
        {"", "mem_gb", "memory"},
        {"", "duraton", "duration"},
    };

    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("arrival,%s%s\n7,2%s\n", cases[i][1], cases[i][0],
                                                *cases[i][0] ? ",gpu" : "");
        g_autofree char *column = g_strdup_printf("\"%s\"", cases[i][2]);
        g_autofree char *setting = g_strdup_printf("ignore: [%s]", cases[i][1]);

        check_refused(text, column, setting, "\npod-0,7,,");
    }
    check_read("arrival,duration,resource,gpu_util,end_time\n0,5,gpu,80,5\n", "ignoring columns");
    check_read("arrival,migrated,user_profile,queue_duration\n0,no,a,5\n", "ignoring columns");
    check_read("number,arrival,resource,preempted,term,scheduling_date\n9,0,gpu,1,a,b\n",
               "ignoring columns");
}

static void a_row_may_be_short_unless_the_file_breaks_off_with_it(void **state)
{
    (void)state;
    check_read("arrival,duration,resource,count\n0,5,gpu\n1\n",
               "\npod-0,0,5,nvidia.com/gpu,1,,,0,\npod-1,1,,");
    check_refused("arrival,duration,cpu\n0,500,1\n1,50", "cut short", "ignore: [short-rows]",
                  "\npod-1,1,50,");
    check_read("arrival,duration,cpu,gang\n0,5,1\n1,5", "missing cells count as empty");
}

static void a_point_between_semicolons_needs_a_witness(void **state)
{
    (void)state;
    check_refused("arrival;duration\n0;7.200\n", "7200", "ignore: [digit-grouping]", ",7.2,");
    check_read("arrival;duration\n0;7.200\n1;12.5\n", ",7.2,");
}

static void rows_above_the_header_are_not_lost(void **state)
{
    (void)state;
    check_refused("a,5\nname,arrival\nz,6\n", "look like data", "ignore: [rows-above-header]",
                  NATIVE_HEADER "z,6,");
    check_read("Who,When\nname,arrival\nz,6\n", "\nz,6,");
}

static void dates_without_a_zone_do_not_mix_with_offsets(void **state)
{
    (void)state;
    check_refused("arrival\n2026-03-01T10:00+01:00\n2026-03-01T10:00\n", "t.csv:3: some dates",
                  "ignore: [missing-zones]", ",3600,");
    check_read("arrival\n2026-03-01T01:00Z\n2026-03-01\n", ",3600,");
}

/* Members of random sizes end anywhere within the chunks of both the packed and the plain text. */
static void gzip_members_join_up_and_only_padding_may_follow(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) text = g_string_new(NATIVE_HEADER);

    (void)state;
    for (int i = 0; i < 30000; i++)
        g_string_append_printf(text, "p%u,%d,5,,,,,0,\n", g_rand_int(random), i);
    for (size_t at = 0, size = 0; at < text->len; at += size) {
        gzFile file = gzopen("t.gz", "ab");

        size = (size_t)g_rand_int_range(random, 0, 90000);
        size = MIN(size, text->len - at);
        assert_int_equal(gzwrite(file, text->str + at, (unsigned)size), size);
        gzclose(file);
    }
    for (int has_row = 0; has_row < 2; has_row++) {
        gzFile file = gzopen("t.gz", "abT"); /* T writes the bytes as they are. */

        assert_int_equal(gzwrite(file, has_row ? "p,0\n" : "\0\0\0\n", 4), 4);
        gzclose(file);

        g_autofree char *read = convert_entries("[{file: t.gz}]");

        assert_true(
            g_str_has_prefix(read, has_row ? "t.gz: the gzip data is followed by" : text->str));
    }
}

static void who_a_pod_is_and_how_it_is_scheduled_read_back(void **state)
{
    static const char trace[] =
        "name,arrival,duration,resource,count,cpu,memory,priority,gang,namespace,team,gang_minimum,"
        "own_node,scheduling_gate,scheduler_name,preempts,job_deadline\n"
        "a,0,,,,,,0,g,research,vision,2,true,example.com/hold,packer,false,90.5\n"
        "b,0,,,,,,0,,,,,,,,,\n";
    g_autofree char *again = convert_trace(trace);
    g_autofree char *plain = convert_trace(
        "name,arrival,namespace,team,own_node,preempts\na,0,default,default,no,yes\n");

    (void)state;
    assert_string_equal(again, trace);
    assert_string_equal(plain, NATIVE_HEADER "a,0,,,,,,0,\n");
}

static void a_part_of_each_gpu_reads_back(void **state)
{
    static const char trace[] =
        NATIVE_HEADER "a,0,,nvidia.com/gpu|nvidia.com/gpumem|nvidia.com/gpucores,2|6000|30,,,0,\n"
                      "b,0,,aliyun.com/gpu-mem,4,,,0,\n"
                      "c,0,,gpu-fraction-num-devices|gpu-fraction,2|0.25,,,0,\n"
                      "d,0,,nvidia.com/gpu,0.5,,,0,\n";
    g_autofree char *again = convert_trace(trace);

    (void)state;
    assert_string_equal(again, trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unix_times_are_dates),
        cmocka_unit_test(other_dates_in_disguise_are_refused),
        cmocka_unit_test(a_row_of_totals_is_refused),
        cmocka_unit_test(a_column_that_stands_for_a_missing_one_is_refused),
        cmocka_unit_test(a_row_may_be_short_unless_the_file_breaks_off_with_it),
        cmocka_unit_test(a_point_between_semicolons_needs_a_witness),
        cmocka_unit_test(rows_above_the_header_are_not_lost),
        cmocka_unit_test(dates_without_a_zone_do_not_mix_with_offsets),
        cmocka_unit_test(gzip_members_join_up_and_only_padding_may_follow),
        cmocka_unit_test(who_a_pod_is_and_how_it_is_scheduled_read_back),
        cmocka_unit_test(a_part_of_each_gpu_reads_back),
    };

    return RUN_WITH_FILES(tests);
}
