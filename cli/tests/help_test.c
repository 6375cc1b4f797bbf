/* The man page, the manual and the completion follow the program's own help. */
#include "cli/tests/running.h"

static GStrv matches(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new();

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    assert_true(found->len > 0);
    g_ptr_array_add(found, NULL);
    return (GStrv)g_ptr_array_free(found, false);
}

static void assert_describes_every_command_and_option(const char *page, const char *command_pattern)
{
    g_autoptr(Outcome) help = MIGSIM("--help");
    g_auto(GStrv) commands = matches("^  ([a-z]+) ", help->out);
    g_auto(GStrv) described = matches(command_pattern, page);
    g_auto(GStrv) described_options = matches("(--[-a-z]+)", page);

    for (char **command = commands; *command; command++) {
        g_autoptr(Outcome) own_help = MIGSIM(*command, "--help");
        g_auto(GStrv) options = matches("^  (?:-., )?(--[-a-z]+)", own_help->out);

        if (!g_strv_contains((const char *const *)described, *command))
            fail_msg("%s is not described", *command);
        for (char **option = options; *option; option++)
            if (!g_strv_contains((const char *const *)described_options, *option))
                fail_msg("%s %s is not described", *command, *option);
    }
}

static void the_man_page_and_the_manual_have_every_command_and_option(void **state)
{
    g_autofree char *manual = read_file(SOURCE_DIR "/docs/commands.md");
    g_autofree char *source = read_file(SOURCE_DIR "/deploy/migsim.1");
    g_autoptr(GString) man_page = g_string_new(source);

    (void)state;
    g_string_replace(man_page, "\\-", "-", 0);
    assert_describes_every_command_and_option(man_page->str, "^\\.TP\n\\.B[IR]? \"?([a-z]+)");
    assert_describes_every_command_and_option(manual, "^\\| `migsim ([a-z]+)");
}

static void assert_completes(const char *typed, const char *offered)
{
    static const char script[] =
        "source \"$0\"; read -ra COMP_WORDS <<<\"$2\"; COMP_WORDS=(\"$1\" \"${COMP_WORDS[@]}\"); "
        "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _migsim; printf %s \"${COMPREPLY[*]}\"";
    static const char completion[] = SOURCE_DIR "/deploy/migsim.bash";
    g_autoptr(Outcome) outcome = RUN("bash", "-c", script, completion, migsim_path, typed);

    assert_string_equal(outcome->out, offered);
}

static void bash_completes_commands_options_policies_and_models(void **state)
{
    (void)state;
    assert_completes("c", "check convert");
    assert_completes("run s.yaml --see", "--seed --seeds");
    assert_completes("convert --o", "--output");
    assert_completes("run --policy kube", "kube-default kube-scheduler");
    assert_completes("run --policy = le", "least-loss");
    assert_completes("gpus A30", "A30-24GB");
    assert_completes("run s", ""); /* Bash then offers files. */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_man_page_and_the_manual_have_every_command_and_option),
        cmocka_unit_test(bash_completes_commands_options_policies_and_models),
    };

    return RUN_WITH_FILES(tests);
}
