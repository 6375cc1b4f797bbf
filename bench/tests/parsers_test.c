/* The fuzzers' rules, on their samples and on what they have found. */
#include "bench/measure/fuzz/targets.h"
#include "traces/tests/files.h"

#define SAMPLES SOURCE_DIR "/bench/tests/data/parsers"

/* A file whose name begins with "bad-" must be refused, and any other accepted. */
static void check_samples_of(const char *parser)
{
    g_autofree char *folder = g_build_filename(SAMPLES, parser, NULL);
    g_autoptr(GDir) samples = g_dir_open(folder, 0, NULL);

    assert_non_null(samples);
    for (const char *name; (name = g_dir_read_name(samples));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *text = read_file(path);
        bool accepted = fuzz_parser(parser, text);

        if (accepted == g_str_has_prefix(name, "bad-"))
            fail_msg("%s was %s", path, accepted ? "accepted" : "refused");
    }
}

static void each_parser_keeps_its_rules_on_its_samples(void **state)
{
    g_autoptr(GDir) parsers = g_dir_open(SAMPLES, 0, NULL);

    (void)state;
    assert_non_null(parsers);
    for (const char *parser; (parser = g_dir_read_name(parsers));)
        check_samples_of(parser);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_parser_keeps_its_rules_on_its_samples),
    };

    return RUN_WITH_FILES(tests);
}
