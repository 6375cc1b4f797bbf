/* Traces as people save them, and the messages for those that cannot be read. */
#include <string.h>
#include <zlib.h>

#include "traces/tests/converting.h"

static const char clean[] =
    NATIVE_HEADER "train-1,0,3600,nvidia.com/gpu,4,32,256Gi,0,\n"
                  "infer-7,12.5,900,nvidia.com/mig-1g.10gb,1,500m,8Gi,100,\n";

static void check_trace(const char *text, const char *expected)
{
    g_autofree char *converted = convert_trace(text);

    assert_string_equal(converted, expected);
}

static void check_message(const char *text, const char *part)
{
    g_autofree char *message = convert_trace(text);

    assert_contains(message, part);
}

static void every_way_of_saving_a_trace_gives_the_same_pods(void **state)
{
    (void)state;
    check_trace(clean, clean);
    check_trace("\xEF\xBB\xBFMarch export\r\n\r\n Name "
                ";Arrival;DURATION;Resource;Count;CPU;Memory;Priority\r\n"
                "infer-7;12,5;15m;1G.10GB;;0,5;8Gi;100\r\n;;;;;;;\r\ntrain-1;0;3.600,0;GPU;4;32;"
                "256Gi;\r\n\r\n",
                clean);
    check_trace("priority\tmemory\tcpu\tcount\tresource\tduration\tarrival\tname\t\r"
                "0\t256Gi\t32\t4.0\tgpu\t1:00:00\t2026-03-01 23:59:50\ttrain-1\t\r"
                "100\t8Gi\t500m\t1\tmig-1g.10gb\t900\t2026-03-02 00:00:02.5\tinfer-7\t",
                clean);
    check_trace(
        "\"name\",\"arrival\",\"duration\",\"resource\",\"count\",\"cpu\",\"memory\",\"priority\"\n"
        "\"train-1\",\"0\",\"3,600.0\",\"gpu\",\"4\",\"32\",\"256Gi\",\"0\"\ninfer-7 , "
        "\"12,5\",900,1g.10gb,1,500m,8Gi,100",
        clean);
}

static void a_gzipped_trace_is_read_and_a_truncated_one_is_refused(void **state)
{
    gzFile file = gzopen("t.gz", "wb");
    g_autofree char *bytes = NULL;
    gsize size = 0;

    (void)state;
    assert_int_equal(gzputs(file, clean), strlen(clean));
    gzclose(file);

    g_autofree char *whole = convert_entries("[{file: t.gz}]");

    assert_string_equal(whole, clean);
    assert_true(g_file_get_contents("t.gz", &bytes, &size, NULL) &&
                g_file_set_contents("t.gz", bytes, (gssize)size - 12, NULL));

    g_autofree char *cut = convert_entries("[{file: t.gz}]");

    assert_contains(cut, "t.gz: the gzip data is truncated");
}

static void bad_rows_name_their_line_and_the_cure(void **state)
{
    (void)state;
    check_message("arrival,duration\n0,5\n\n3,-5\n",
                  "t.csv:4: duration is \"-5\"; expected a time that is not negative");
    check_message("title\r\nname,arrival\r\n\"two\nlines\",0\r\nb,soon\r\n",
                  "t.csv:5: arrival is \"soon\"");
    check_message("arrival,resource\n0,7g.79gb\n",
                  "t.csv:2: unknown MIG profile \"7g.79gb\". Did you mean \"7g.80gb\"?");
    check_message("arrival,resource\n0,nvidia.con/gpu\n", "Did you mean \"nvidia.com/gpu\"?");
    check_message("arrival,resource,count\n0,gpu,1.5\n", "t.csv:2: count is \"1.5\"");
    check_message("arrival,resource,count\n0,1g.10gb,0.5\n", "only nvidia.com/gpu comes in shares");
    check_message("arrival,resource,count\n0,,2\n", "no resource is named");
    check_message("arrival,duraton\n0,5\n",
                  "t.csv:1: unknown column \"duraton\". Did you mean \"duration\"?");
    check_message("name,duration\na,5\n", "no column \"arrival\"");
    check_message("arrival,Arrival\n0,5\n", "appears twice");
    check_message("arrival,duration\n12,5,900\n", "t.csv:2: the row has 3 cells and the header 2");
    check_message("name,arrival\n\"open,0\nb,1\n",
                  "t.csv:2: a quote is out of place or never closed");
    check_message("", "t.csv:1: the file is empty");
}

static void nothing_is_dropped_or_guessed_without_a_word(void **state)
{
    (void)state;
    check_message(
        "arrival,project\n0,vision\n",
        "warning: t.csv:1: ignoring columns that a native trace does not have: \"project\"");
    check_message("arrival,duration\n0,5\n1\n", "t.csv:3: the row has 1 cell and");
    check_message("arrival,duration\n0,\"1,234\"\n", "could be a decimal mark or group thousands");
    check_message("arrival;duration\n0,5;1.234\n", "may group thousands");
    check_message("arrival;duration\n0;7.200\n", "t.csv:2: a number like 7.200");
    check_message("arrival\n46082.417\n46095.5\n", "day numbers");
    check_message("arrival\n2026-03-01\n5\n", "a date on line 2 and a time on line 3");
    check_message("arrival\n03/04/2026\n03/05/2026\n",
                  "t.csv:2: the date \"03/04/2026\" is ambiguous");
    check_message("arrival\n13/04/2026\n04/14/2026\n",
                  "the day first on line 2 and the month first on line 3");
}

static void one_plain_date_settles_the_ambiguous_ones(void **state)
{
    (void)state;
    check_message("name,arrival\na,03/12/2026\nb,03/13/2026\n", "\nb,86400,");
    check_message("name,arrival\na,12/03/2026\nb,13/03/2026\n", "\nb,86400,");
    write_file("t.csv", "name,arrival\na,03/04/2026\nb,03/05/2026\n");

    g_autofree char *stated = convert_entries("[{file: t.csv, dates: day-first}]");

    assert_contains(stated, "\nb,2592000,"); /* The 30 days of April. */
}

static void names_that_look_like_formulas_stay_text_and_read_back(void **state)
{
    static const char guarded[] = NATIVE_HEADER "'=1+1,0,,,,,,0,\n\"a,\"\"b\"\"\",0,,,,,,0,'@g\n";

    (void)state;
    check_trace("name,arrival,gang\n=1+1,0,\n\"a,\"\"b\"\"\",0,@g\n", guarded);
    check_trace(guarded, guarded);
}

/* Quoted rows go through libcsv and plain ones do not, and rows of both kinds straddle chunks. */
static void quoting_changes_nothing_in_a_long_file(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) saved = g_string_new("name,arrival,duration,resource,count\r\n");
    g_autoptr(GString) expected = g_string_new(NATIVE_HEADER);

    (void)state;
    for (int i = 0; i < 20000; i++) {
        const char *quote = g_rand_boolean(random) ? "\"" : "";
        int duration = g_rand_int_range(random, 0, 100000);

        g_string_append_printf(saved, "%sp%d%s,%d.125,%s%d%s,gpu,%d\r\n", quote, i, quote, i, quote,
                               duration, quote, i % 8 + 1);
        g_string_append_printf(expected, "p%d,%d.125,%d,nvidia.com/gpu,%d,,,0,\n", i, i, duration,
                               i % 8 + 1);
    }
    check_trace(saved->str, expected->str);
    check_message(g_string_append(saved, "last,never,1,gpu,1\r\n")->str, "t.csv:20002: arrival");
}

/* A row with a quote goes through libcsv, and so is never taken for a repeat. */
static void rows_that_end_alike_are_read_as_if_each_were_the_first(void **state)
{
    static const char *const resources[] = {"gpu", "1g.10gb", "", " gpu"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) plain = g_string_new("name,arrival,resource,cpu,namespace,gang\n");
    g_autoptr(GString) quoted = g_string_new(plain->str);

    (void)state;
    for (int row = 0; row < 3000; row++) {
        const char *resource = resources[g_rand_int_range(random, 0, G_N_ELEMENTS(resources))];
        int cpus = g_rand_int_range(random, 0, 12);
        int padding = g_rand_int_range(random, 0, 3) * 55;
        g_autofree char *rest = row % 50 == 9 ? g_strdup_printf("%d,,,,", row)
                                : row % 50 == 8
                                    ? g_strdup_printf("%d,%s,%d", row, resource, cpus)
                                    : g_strdup_printf("%d,%s,%d,%*steam-%d,", row, resource, cpus,
                                                      padding, "", row % 3);
        const char *empty_row = row % 100 ? "" : ",,,,,\n";

        g_string_append_printf(plain, "p%d,%s\n%s", row, rest, empty_row);
        g_string_append_printf(quoted, "\"p%d\",%s\n%s", row, rest, empty_row);
    }

    g_autofree char *expected = convert_trace(quoted->str);

    assert_contains(expected, "\np2999,2999,");
    check_trace(plain->str, expected);
}

static void alibaba_pods_last_from_scheduling_or_else_creation(void **state)
{
    (void)state;
    check_trace("name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,"
                "deletion_time,scheduled_time\n"
                "a,12000,16384,2,1000,,LS,Running,10,100,30\nb,500,1,1,460,T4|G2,BE,Pending,20,50,"
                "\nc,1000,0,0,0,,BE,Failed,30,30,30\n",
                "name,arrival,duration,resource,count,cpu,memory,priority,gang,gpu_spec,node,node_"
                "selector,tolerations\n"
                "a,10,70,nvidia.com/gpu,2,12,16Gi,0,,,,,\nb,20,30,nvidia.com/"
                "gpu,0.46,500m,1Mi,0,,T4|G2,,,\nc,30,0,,,1,0,0,,,,,\n");
    check_message("name,cpu_milli,memory_mib,num_gpu,gpu_milli\na,1,1,1,1000\n",
                  "this list has no times");
    check_message("name,cpu_milli,memory_mib,num_gpu,gpu_milli\na,1,1,2,500\n",
                  "t.csv:2: gpu_milli is \"500\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_a_trace_gives_the_same_pods),
        cmocka_unit_test(a_gzipped_trace_is_read_and_a_truncated_one_is_refused),
        cmocka_unit_test(bad_rows_name_their_line_and_the_cure),
        cmocka_unit_test(nothing_is_dropped_or_guessed_without_a_word),
        cmocka_unit_test(one_plain_date_settles_the_ambiguous_ones),
        cmocka_unit_test(names_that_look_like_formulas_stay_text_and_read_back),
        cmocka_unit_test(quoting_changes_nothing_in_a_long_file),
        cmocka_unit_test(rows_that_end_alike_are_read_as_if_each_were_the_first),
        cmocka_unit_test(alibaba_pods_last_from_scheduling_or_else_creation),
    };

    return RUN_WITH_FILES(tests);
}
