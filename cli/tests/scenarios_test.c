/* Every shipped scenario runs, and its `expect` lines hold. */
#include <string.h>

#include "cli/tests/running.h"
#include "sim/scenario.h"

static bool holds(double value, const char *comparison, double bound)
{
    if (g_str_equal(comparison, "!="))
        return value != bound;
    return (strchr(comparison, '<') && value < bound) ||
           (strchr(comparison, '>') && value > bound) ||
           (strchr(comparison, '=') && value == bound);
}

/* "[POLICY: ]FIELD COMPARISON NUMBER" */
static void check_expectation(const struct value *line, yajl_val result)
{
    g_auto(GStrv) words = g_strsplit(line->text, " ", -1);
    bool names_policy = g_str_has_suffix(words[0], ":");
    char **test = words + names_policy;
    unsigned checked = 0;

    g_strdelimit(test[0], ".", ' ');
    for (size_t i = 0; i < json_length(result, "runs"); i++) {
        yajl_val run = json_item(result, "runs", i);
        g_autofree char *policy = g_strconcat(json_string(run, "policy"), ":", NULL);

        if (names_policy && !g_str_equal(policy, words[0]))
            continue;
        checked++;
        if (!holds(json_number(run, test[0]), test[1], g_ascii_strtod(test[2], NULL)))
            fail_msg("%s:%zu: %s, but %s %g", line->at.path, line->at.line, line->text, policy,
                     json_number(run, test[0]));
    }
    assert_int_not_equal(checked, 0);
}

static void shipped_scenarios_meet_their_expectations(void **state)
{
    g_autoptr(GDir) directory = g_dir_open(SCENARIOS, 0, NULL);
    unsigned count = 0;

    (void)state;
    for (const char *name = g_dir_read_name(directory); name; name = g_dir_read_name(directory)) {
        if (!g_str_has_suffix(name, ".yaml"))
            continue;

        g_autofree char *path = g_strconcat(SCENARIOS, name, NULL);
        g_autoptr(Outcome) run = MIGSIM("run", path, "--json");
        g_autoptr(Json) result = json_parse(run->out);
        g_autoptr(Scenario) scenario = scenario_load(path, NULL, NULL);

        assert_non_null(value_first(value_get(scenario->tree, "expect")));
        FOR_EACH_CHILD(line, value_get(scenario->tree, "expect"))
            check_expectation(line, result);
        count++;
    }
    assert_true(count >= 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shipped_scenarios_meet_their_expectations),
    };

    return RUN_WITH_FILES(tests);
}
