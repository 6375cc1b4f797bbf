/* The installed library, the manual's plug-in, and the example allocator beside the simulator. */
#include <string.h>

#include "cli/tests/running.h"

#define EXAMPLES SOURCE_DIR "/policies/examples/"
#define WITH_PACKAGE                                                                               \
    "export PKG_CONFIG_PATH=$(dirname \"$(find \"$PWD/prefix\" -name migpolicy.pc)\") && "
#define REQUESTS 400

static char *shell(const char *command)
{
    g_autoptr(Outcome) outcome = RUN("sh", "-c", command);

    if (outcome->status != 0)
        fail_msg("%s\n%s%s", command, outcome->out, outcome->err);
    return g_strdup(outcome->out);
}

static int install(void **state)
{
    if (files_set_up(state) != 0)
        return -1;
    g_free(shell("cmake --install '" BUILD_DIR "' --prefix prefix"));
    write_file("s.yaml",
               "cluster: [{name: h100, count: 2, gpu: H100-SXM5-80GB, gpus: 4, mig: "
               "dynamic}]\nworkload: [{pods: [{name: p, replicas: 2, requests: {1g.10gb: 1}}]}]\n");
    return 0;
}

static void build_plugin(const char *source)
{
    write_file("mine.c", source);
    g_free(
        shell(WITH_PACKAGE "cc -shared -fPIC -o mine.so mine.c $(pkg-config --cflags migpolicy)"));
}

static void the_manuals_plugin_builds_and_decides(void **state)
{
    g_autofree char *manual = read_file(SOURCE_DIR "/docs/plugins.md");
    g_autofree char *example = read_file(EXAMPLES "keep_options.c");

    (void)state;
    assert_contains(manual, example);
    build_plugin(example);

    g_autoptr(Outcome) run = RUN("prefix/bin/migsim", "run", "s.yaml", "--policy", "./mine.so",
                                 "--policy", "first-fit+./mine.so", "--pods", "-");

    assert_contains(run->out, "\n./mine.so,1,p-0,0,0,,running,h100-0,0/1g.10gb@6,1,,");
    assert_contains(run->out, "\nfirst-fit+./mine.so,1,p-0,0,0,,running,h100-0,0/1g.10gb@6,1,,");
}

static void check_plugin_refused(const char *members, const char *message)
{
    g_autofree char *source = g_strconcat(
        "#include <migpolicy/migpolicy.h>\n"
        "bool rash(struct mig_context *c, const struct mig_pod *p, struct mig_decision *d) { "
        "d->node = 0; d->device_count = 1; *d->devices = (struct mig_device){0}; return true; }\n"
        "const struct mig_policy ",
        members, NULL);

    build_plugin(source);

    g_autoptr(Outcome) run = MIGSIM("run", "s.yaml", "--policy", "./mine.so");

    assert_int_equal(run->status, 2);
    assert_contains(run->err, message);
}

static void a_faulty_plugin_is_named(void **state)
{
    (void)state;
    check_plugin_refused("mig_plugin = {.abi = 99, .name = \"x\", .choose = rash};",
                         "the plug-in ./mine.so has the ABI number 99");
    check_plugin_refused("other = {0};", "the plug-in ./mine.so has no symbol mig_plugin");
    check_plugin_refused(
        "mig_plugin = {.abi = MIG_POLICY_ABI, .name = \"x\", .choose = rash};",
        "policy ./mine.so, pod \"p-1\" at 0 s: illegal decision: a device is in use");
}

static void both_libraries_export_only_the_api(void **state)
{
    g_autofree char *names =
        shell("(nm -D --defined-only $(find prefix -name libmigpolicy.so); nm -g --defined-only "
              "$(find prefix -name libmigpolicy.a)) | awk 'NF == 3 { print $3 }'");
    g_autofree char *headers = shell("cat prefix/include/migpolicy/*.h");
    g_auto(GStrv) lines = g_strsplit(g_strchomp(names), "\n", -1);

    (void)state;
    assert_true(g_strv_length(lines) > 100);
    for (char **name = lines; *name; name++) {
        g_autofree char *declaration = g_strconcat(*name, "(", NULL);

        assert_true(g_str_has_prefix(*name, "mig_"));
        assert_contains(headers, declaration);
    }
}

/* Request N arrives at second N, and is given back 12 seconds later, which always leaves room. */
static void write_requests(void)
{
    static const char *const profiles[] = {"1g.10gb", "1g.10gb", "1g.20gb", "2g.20gb", "3g.40gb"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) requests = g_string_new(NULL);
    g_autoptr(GString) trace = g_string_new("arrival,duration,resource\n");

    for (int i = 0; i < REQUESTS; i++) {
        const char *profile = profiles[g_rand_int_range(random, 0, G_N_ELEMENTS(profiles))];

        if (i >= 12)
            g_string_append_printf(requests, "-%d\n", i - 12);
        g_string_append_printf(requests, "%s\n", profile);
        g_string_append_printf(trace, "%d,12,%s\n", i, profile);
    }
    write_file("requests", requests->str);
    write_file("t.csv", trace->str);
}

static void the_example_allocator_decides_as_the_simulator_does(void **state)
{
    (void)state;
    write_requests();
    write_file(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(user C)\nfind_package(migpolicy REQUIRED)\n"
        "add_executable(allocator \"" EXAMPLES
        "allocator.c\")\ntarget_link_libraries(allocator PRIVATE migpolicy::migpolicy_static)\n");
    g_free(
        shell("cmake -S . -B user -DCMAKE_PREFIX_PATH=\"$PWD/prefix\" -DCMAKE_C_FLAGS='" BUILD_FLAGS
              "' && cmake --build user"));
    g_free(shell(WITH_PACKAGE "cc " BUILD_FLAGS " -o shared '" EXAMPLES
                              "allocator.c' $(pkg-config --cflags --libs migpolicy) "
                              "-Wl,-rpath,$(pkg-config --variable libdir migpolicy)"));
    for (const char *const *policy =
             (const char *[]){"best-fit", "first-fit", "random", "kube-default", NULL};
         *policy; policy++) {
        g_autofree char *simulate = g_strconcat(
            "prefix/bin/migsim run s.yaml --set 'workload=[{file: t.csv}]' --pods - --policy ",
            *policy, " | awk -F, 'NR > 1 { print $8, $9 }'", NULL);
        g_autofree char *allocate = g_strconcat(**policy == 'b' ? "./shared " : "user/allocator ",
                                                *policy, " < requests", NULL);
        g_autofree char *simulated = shell(simulate);
        g_autofree char *allocated = shell(allocate);

        assert_true(strlen(simulated) > REQUESTS * strlen("h100-0 0/1g.10gb@0"));
        assert_string_equal(allocated, simulated);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manuals_plugin_builds_and_decides),
        cmocka_unit_test(a_faulty_plugin_is_named),
        cmocka_unit_test(both_libraries_export_only_the_api),
        cmocka_unit_test(the_example_allocator_decides_as_the_simulator_does),
    };

    return cmocka_run_group_tests(tests, install, files_tear_down);
}
