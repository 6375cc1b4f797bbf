/* The installed library, the manual's plug-in, and the example allocator beside the simulator.
 * Programs compiled against the released headers meet today's library, and one that has grown. */
#include <string.h>

#include "cli/tests/running.h"

#define EXAMPLES SOURCE_DIR "/policies/examples/"
#define WITH_PACKAGE                                                                               \
    "export PKG_CONFIG_PATH=$(dirname \"$(find \"$PWD/prefix\" -name migpolicy.pc)\") && "
#define REQUESTS 400
#define RELEASED SOURCE_DIR "/cli/tests/data/format-1/"
#define PROGRAMS SOURCE_DIR "/policies/tests/data/abi/"
#define TODAYS_HEADERS SOURCE_DIR "/policies/include"
#define CC "cc -std=c11 -Werror=implicit-function-declaration " BUILD_FLAGS " "
#define OLD_CC CC "-I'" RELEASED "include' "
#define GROWN_CC CC "-DGROWN -Ipolicies/include "
#define WITH_TODAYS "LD_LIBRARY_PATH='" BUILD_DIR "/policies' "
#define WITH_GROWN "LD_LIBRARY_PATH=grown "

/* Of the structures that may grow, the library converts these, */
#define CONVERTED "mig_(policy|scheduler_spec|node_spec|request_spec|want|option)"
/* and hands out these only one at a time, by pointer. */
#define OWNED "mig_(node|gpu)_status"

/* A structure of the wrong size is ASan's to find. UBSan would double the time to build the
 * library. */
#define WITHOUT_UBSAN "-fno-sanitize=undefined "

/* A 3g.40gb can start at slice 0 or 4. With the last taken, a 1g.10gb has the first four slices. */
#define READ                                                                                       \
    "g-0 has 1 GPU, dynamic 1\nwants 1 nvidia.com/mig-3g.40gb\nwants 1 nvidia.com/mig-1g.10gb\n"   \
    "starts 0 4\nstarts 0 1 2 3\n"
#define ALLOCATE "sh -c \"printf '%s\\n' 3g.40gb 7g.80gb -0 1g.10gb | ./allocator first-fit\""
#define ALLOCATED "h100-0 0/3g.40gb@0\nh100-0 1/7g.80gb@0\nh100-0 0/1g.10gb@0\n"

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

/* Three pods want one host port, and there are two nodes. */
static void a_plugin_is_held_to_the_rules_among_pods(void **state)
{
    g_autofree char *example = read_file(EXAMPLES "keep_options.c");

    (void)state;
    build_plugin(example);
    write_file("ports.yaml",
               "{kind: Deployment, metadata: {name: d}, spec: {replicas: 3, template: {spec: "
               "{containers: [{ports: [{containerPort: 1, hostPort: 1}], resources: {limits: "
               "{nvidia.com/mig-1g.10gb: 1}}}]}}}}");

    g_autoptr(Outcome) run = RUN("prefix/bin/migsim", "run", "s.yaml", "--policy", "./mine.so",
                                 "--set", "workload=[{file: ports.yaml}]", "--pods", "-");

    assert_contains(run->out, ",d-1,0,0,,running,h100-1,");
    assert_contains(run->out, ",d-2,0,,,pending,");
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

static void assert_prints(const char *command, const char *expected)
{
    g_autofree char *out = shell(command);

    assert_string_equal(out, expected);
}

static int build_old_programs(void **state)
{
    (void)state;
    if (g_file_test("host", G_FILE_TEST_EXISTS))
        return 0;
    g_free(shell("ln -sf '" BUILD_DIR "/policies/libmigpolicy.so' ."));
    g_free(shell(OLD_CC "-shared -fPIC -o reader.so '" PROGRAMS "reader.c'"));
    g_free(shell(OLD_CC "-o host '" PROGRAMS "host.c' ./reader.so -L. -lmigpolicy"));
    g_free(shell(OLD_CC "-o allocator '" RELEASED "allocator.c' -L. -lmigpolicy"));
    return 0;
}

static void released_programs_work_with_todays_library(void **state)
{
    (void)state;
    assert_prints(WITH_TODAYS "./host", READ);
    assert_prints(WITH_TODAYS ALLOCATE, ALLOCATED);
}

static void a_released_plugin_reads_todays_simulator(void **state)
{
    (void)state;
    write_file("two.yaml", "cluster: [{name: g, gpu: H100-SXM5-80GB, gpus: 1, mig: dynamic}]\n"
                           "workload: [{pods: [{name: p, requests: {3g.40gb: 1, 1g.10gb: 1}}]}]\n");
    assert_migsim(0, READ, "run", "two.yaml", "--policy", "./reader.so");
}

static void old_and_new_programs_mix_on_a_library_that_has_grown(void **state)
{
    (void)state;
    g_free(shell("cp -r '" SOURCE_DIR "/policies' . && sh '" PROGRAMS
                 "grow.sh' && mkdir grown && " GROWN_CC WITHOUT_UBSAN
                 "-I. -shared -fPIC -Wl,-soname,libmigpolicy.so.0 -o grown/libmigpolicy.so.0 "
                 "$(find policies -name '*.c' | grep -v '/tests/\\|/examples/\\|/oracle/')"));
    g_free(shell(GROWN_CC "-o new-host '" PROGRAMS "host.c' ./reader.so grown/libmigpolicy.so.0"));
    assert_prints(WITH_GROWN ALLOCATE, ALLOCATED);
    assert_prints(WITH_GROWN "./host", READ);
    assert_prints(WITH_GROWN "./new-host", READ);

    g_free(shell("mkdir new && " GROWN_CC "-shared -fPIC -o new/reader.so '" PROGRAMS "reader.c'"));
    assert_prints("cd new && LD_LIBRARY_PATH=../grown ../new-host", READ "added 1 2 3 4\n");
    assert_prints("cd new && LD_LIBRARY_PATH=../grown ../host", READ "added 0 0 0 0\n");
    assert_prints("! " WITH_TODAYS "./new-host", ""); /* The library is too old for it. */
}

/* The structures and enums of some headers, as lists of the kind, the name and each member. */
static GPtrArray *types_in(const char *headers)
{
    g_autofree char *command = g_strdup_printf(
        "cc -E -P -I'%s' '%s/migpolicy/migpolicy.h' | tr -d '\\n'", headers, headers);
    g_autofree char *text = shell(command);
    g_autoptr(GRegex) type =
        g_regex_new("(struct|enum) (mig_\\w+) {([^}]*)}", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) member = g_regex_new(
        "(?|\\(\\*(\\w+)\\)\\([^;]*;|(\\w+)(?:\\[[^;]*)?(?:[;,]|$))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) found = NULL;
    GPtrArray *types = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    for (g_regex_match(type, text, 0, &found); g_match_info_matches(found);
         g_match_info_next(found, NULL)) {
        g_autofree char *body = g_match_info_fetch(found, 3);
        g_autoptr(GMatchInfo) name = NULL;
        GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

        g_ptr_array_add(words, g_match_info_fetch(found, 1));
        g_ptr_array_add(words, g_match_info_fetch(found, 2));
        for (g_regex_match(member, body, 0, &name); g_match_info_matches(name);
             g_match_info_next(name, NULL))
            g_ptr_array_add(words, g_match_info_fetch(name, 1));
        g_ptr_array_add(types, words);
    }
    return types;
}

static bool is_one_of(const char *pattern, const char *name)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", pattern);

    return g_regex_match_simple(whole, name, G_REGEX_RAW, 0);
}

/* It prints the value of each released enumerator, and the place and size of each field. */
static void write_layout_program(void)
{
    g_autoptr(GPtrArray) types = types_in(RELEASED "include");
    g_autoptr(GString) code =
        g_string_new("#include <migpolicy/migpolicy.h>\n#include <stdio.h>\n"
                     "#define SHOW(x) printf(#x \" %ld\\n\", (long)(x))\nint main(void) {\n");

    for (guint i = 0; i < types->len; i++) {
        const GPtrArray *type = types->pdata[i];
        char **words = (char **)type->pdata;
        bool is_enum = g_str_equal(words[0], "enum");

        for (guint at = 2; at < type->len; at++)
            if (is_enum)
                g_string_append_printf(code, "SHOW(%s);\n", words[at]);
            else
                g_string_append_printf(
                    code, "SHOW(offsetof(struct %s, %s)); SHOW(sizeof ((struct %s *)0)->%s);\n",
                    words[1], words[at], words[1], words[at]);
    }
    g_string_append(code, "}\n");
    write_file("layout.c", code->str);
}

/* What would break a released program if it met a library with these headers; empty if nothing. */
static char *find_breakage(const char *headers)
{
    g_autofree char *table = read_file(SOURCE_DIR "/policies/abi/abi.c");
    g_autoptr(GPtrArray) released = types_in(RELEASED "include");
    g_autoptr(GPtrArray) types = types_in(headers);
    g_autofree char *compare = g_strdup_printf(
        "cc -I'%s' -o layout layout.c && { ./layout | diff released.txt - || true; }", headers);

    for (guint i = 0; i < types->len; i++) {
        const GPtrArray *type = types->pdata[i];
        const char *name = type->pdata[1];
        g_autofree char *entry =
            g_strdup_printf("ENDS_WITH(%s, %s)", name, (char *)type->pdata[type->len - 1]);

        if (is_one_of(CONVERTED, name) && !strstr(table, entry))
            return g_strconcat("abi.c lacks ", entry, NULL);
        for (guint old = 0; old < released->len; old++) {
            const GPtrArray *before = released->pdata[old];

            if (g_str_equal(before->pdata[1], name) && g_str_equal(type->pdata[0], "struct") &&
                before->len != type->len && !is_one_of(CONVERTED "|" OWNED, name))
                return g_strconcat(name, " may not grow", NULL);
        }
    }
    return shell(compare);
}

static void assert_breaks(const char *edit, const char *expected)
{
    g_autofree char *command = g_strdup_printf(
        "rm -rf edited && cp -r '" TODAYS_HEADERS "' edited && sed -i '%s' edited/*/*.h", edit);

    g_free(shell(command));

    g_autofree char *breakage = find_breakage("edited");

    assert_contains(breakage, expected);
}

static void no_released_field_or_value_has_moved(void **state)
{
    (void)state;
    write_layout_program();
    g_free(shell(OLD_CC "-o layout layout.c && ./layout > released.txt"));

    g_autofree char *breakage = find_breakage(TODAYS_HEADERS);

    assert_string_equal(breakage, "");
    assert_breaks("s/uint8_t want;/& bool late;/", "mig_device may not grow");
    assert_breaks("s/mig_want_details .details;/& bool late;/", "lacks ENDS_WITH(mig_want, late)");
    assert_breaks("s/uint32_t first_gpu;/int early; &/", "offsetof(struct mig_node_status, type)");
    assert_breaks("s/    MIG_BAD_NODE,/MIG_EARLY, &/", "MIG_NO_PLACE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_manuals_plugin_builds_and_decides),
        cmocka_unit_test(a_plugin_is_held_to_the_rules_among_pods),
        cmocka_unit_test(a_faulty_plugin_is_named),
        cmocka_unit_test(both_libraries_export_only_the_api),
        cmocka_unit_test(the_example_allocator_decides_as_the_simulator_does),
        cmocka_unit_test_setup(released_programs_work_with_todays_library, build_old_programs),
        cmocka_unit_test_setup(a_released_plugin_reads_todays_simulator, build_old_programs),
        cmocka_unit_test_setup(old_and_new_programs_mix_on_a_library_that_has_grown,
                               build_old_programs),
        cmocka_unit_test(no_released_field_or_value_has_moved),
    };

    return cmocka_run_group_tests(tests, install, files_tear_down);
}
