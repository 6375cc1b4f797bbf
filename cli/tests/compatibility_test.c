/* What users have stored, or have written against, keeps working. Never edit data/format-1. */
#include "cli/tests/running.h"

#define STORED SOURCE_DIR "/cli/tests/data/format-1/"

static const char scenario[] = STORED "scenario.yaml";

static char *unzip(const char *path)
{
    g_autoptr(Outcome) outcome = RUN("zcat", path);

    assert_int_equal(outcome->status, 0);
    return g_strdup(outcome->out);
}

static void a_stored_scenario_and_trace_give_the_worked_figures(void **state)
{
    g_autoptr(Outcome) converted = MIGSIM("convert", STORED "trace.csv");
    g_autofree char *trace = read_file(STORED "trace.csv");

    (void)state;
    assert_migsim(0, "5 of 5 expectations met", "check", scenario);
    assert_string_equal(converted->out, trace);
}

static void a_stored_baseline_or_result_still_guards(void **state)
{
    (void)state;
    for (const char *const *stored =
             (const char *[]){STORED "baseline.json", STORED "result.json.gz", NULL};
         *stored; stored++) {
        assert_migsim(0, "Passed", "check", scenario, "--baseline", *stored, "--tolerance", "0");
        assert_migsim(1, "WORSE", "check", scenario, "--baseline", *stored, "--set", "queue=fifo");
    }
}

static void assert_has_fields_of(yajl_val now, yajl_val stored, const char *name)
{
    if (!now || now->type != stored->type)
        fail_msg("the field %s is gone, or has another type", name);
    for (size_t i = 0; YAJL_IS_OBJECT(stored) && i < stored->u.object.len; i++) {
        const char *key = stored->u.object.keys[i];

        assert_has_fields_of(yajl_tree_get(now, (const char *[]){key, NULL}, yajl_t_any),
                             stored->u.object.values[i], key);
    }
    for (size_t i = 0; now && YAJL_IS_ARRAY(stored) && i < stored->u.array.len; i++)
        assert_has_fields_of(i < now->u.array.len ? now->u.array.values[i] : NULL,
                             stored->u.array.values[i], name);
}

static void a_result_has_every_field_that_it_had(void **state)
{
    g_autofree char *text = unzip(STORED "result.json.gz");
    g_autoptr(Json) stored = json_parse(text);
    g_autoptr(Json) now = MIGSIM_JSON("run", scenario, "--seeds", "2");

    (void)state;
    assert_has_fields_of(now, stored, "of the result");
}

static void the_stored_part_of_a_sweep_is_merged(void **state)
{
    g_autofree char *part = unzip(STORED "part-000000.json.gz");

    (void)state;
    write_file("part-000000.json", part);

    g_autoptr(Json) result = MIGSIM_JSON("merge", ".");

    assert_near(json_number(result, "runs 1 pending_seconds total"), 90, 0);
}

static void check_stored_plugin(const char *include)
{
    check_outcome(RUN("cc", "-std=c11", "-Werror=implicit-function-declaration", "-shared", "-fPIC",
                      include, "-o", "old.so", STORED "plugin.c"),
                  0, "", __FILE__, __LINE__);
    write_file("s.yaml",
               "cluster: [{name: g, count: 2, gpu: H100-SXM5-80GB, gpus: 2, mig: dynamic}]\nuntil: "
               "15\nworkload: [{pods: [{name: p, replicas: 3, duration: 10, requests: {2g.20gb: "
               "1}}]}]\n");

    g_autoptr(Outcome) run = MIGSIM("run", "s.yaml", "--policy", "./old.so", "--pods", "-");

    assert_contains(run->out, "p-0,0,0,10,finished,g-1,1/2g.20gb@4,1,,");
    assert_contains(run->out, "p-1,0,10,,running,g-1,1/2g.20gb@4,1,,");
    assert_contains(run->out, "p-2,0,,,pending,,,,one at a time,");
}

static void a_plugin_of_abi_1_decides_with_the_released_headers_and_with_todays(void **state)
{
    (void)state;
    check_stored_plugin("-I" STORED "include");
    check_stored_plugin("-I" SOURCE_DIR "/policies/include");
}

static GStrv lines_of(const char *path)
{
    g_autofree char *text = read_file(path);

    return g_strsplit(g_strchomp(text), "\n", -1);
}

static void every_option_and_library_function_is_still_there(void **state)
{
    g_auto(GStrv) options = lines_of(STORED "options.txt");
    g_auto(GStrv) functions = lines_of(STORED "functions.txt");
    g_autoptr(Outcome) exported =
        RUN("nm", "-D", "--defined-only", BUILD_DIR "/policies/libmigpolicy.so");

    (void)state;
    for (char **line = options; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 2);
        g_autoptr(Outcome) help = MIGSIM(words[0], "--help");
        g_autofree char *pattern = g_strconcat(words[1], "[= ]", NULL);

        if (!g_regex_match_simple(pattern, help->out, G_REGEX_RAW, 0))
            fail_msg("migsim %s is gone", *line);
    }
    for (char **name = functions; *name; name++) {
        g_autofree char *entry = g_strconcat(" ", *name, "\n", NULL);

        assert_contains(exported->out, entry);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_scenario_and_trace_give_the_worked_figures),
        cmocka_unit_test(a_stored_baseline_or_result_still_guards),
        cmocka_unit_test(a_result_has_every_field_that_it_had),
        cmocka_unit_test(the_stored_part_of_a_sweep_is_merged),
        cmocka_unit_test(a_plugin_of_abi_1_decides_with_the_released_headers_and_with_todays),
        cmocka_unit_test(every_option_and_library_function_is_still_there),
    };

    return RUN_WITH_FILES(tests);
}
