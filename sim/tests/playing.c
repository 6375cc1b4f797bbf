#include "sim/tests/playing.h"

#include <string.h>

#include "sim/explain/pod_log.h"
#include "traces/workload/workload.h"

static void fail_on(const GError *error)
{
    if (error)
        fail_msg("%s", error->message);
}

struct played *play_changed(const char *scenario, const char *policy, uint64_t seed,
                            void (*change)(struct scenario *scenario, void *data), void *data)
{
    g_autoptr(GError) error = NULL;
    struct played *played = g_new0(struct played, 1);
    struct scenario_options options = {.policies = (char *[]){(char *)policy, NULL}};

    played->scenario = scenario_load(write_file("s.yaml", scenario), &options, &error);
    fail_on(error);
    if (change)
        change(played->scenario, data);

    g_autoptr(GArray) pods = workload_pods(played->scenario->workload, seed, &error);
    GPtrArray *warnings = played->scenario->loader->warnings;

    fail_on(error);
    played->runs = g_array_set_size(run_results_create(), 1);
    played->run = &g_array_index(played->runs, struct run_result, 0);
    played->log = pods->len <= 20000 ? g_string_new(NULL) : NULL;
    replay_run(&(struct replay){.scenario = played->scenario,
                                .pods = pods,
                                .seed = seed,
                                .pod_log = played->log,
                                .policy = &g_array_index(played->scenario->policies,
                                                         struct policy_choice, 0)},
               &g_array_index(played->runs, struct run_result, 0), &error);
    fail_on(error);
    results_warn(played->runs, warnings);
    g_ptr_array_add(warnings, NULL);
    played->warnings = g_strjoinv("\n", (char **)warnings->pdata);
    return played;
}

struct played *play_seed(const char *scenario, const char *policy, uint64_t seed)
{
    return play_changed(scenario, policy, seed, NULL, NULL);
}

static void forbid_shortcuts(struct scenario *scenario, void *data)
{
    (void)data;
    scenario->takes_no_shortcuts = true;
}

struct played *play_without_shortcuts(const char *scenario, const char *policy, uint64_t seed)
{
    return play_changed(scenario, policy, seed, forbid_shortcuts, NULL);
}

struct played *play(const char *scenario, const char *policy)
{
    return play_seed(scenario, policy, 1);
}

void played_destroy(struct played *played)
{
    if (played->log)
        g_string_free(played->log, true);
    g_free(played->found);
    g_free(played->warnings);
    g_array_unref(played->runs);
    scenario_destroy(played->scenario);
    g_free(played);
}

const char *logged(struct played *played, const char *pod, const char *columns)
{
    g_autofree char *lead = g_strdup_printf("%s,%" G_GUINT64_FORMAT ",%s,", played->run->policy,
                                            played->run->seed, pod);
    const char *row = strstr(played->log->str, lead);

    if (!row)
        return "(no such pod)";

    g_autofree char *line = g_strndup(row, strcspn(row, "\n"));
    g_auto(GStrv) headings = g_strsplit_set(POD_LOG_HEADER, ",\n", -1);
    /* At the commas that an even number of quotes follow. */
    g_auto(GStrv) cells =
        g_regex_split_simple(",(?=(?:[^\"]*\"[^\"]*\")*[^\"]*$)", line, G_REGEX_RAW, 0);
    g_auto(GStrv) wanted = g_strsplit(columns, " ", -1);
    GString *text = g_string_new(NULL);

    for (size_t i = 0; wanted[i]; i++)
        for (size_t column = 0; cells[column]; column++)
            if (g_str_equal(headings[column], wanted[i]))
                g_string_append_printf(text, "%s%s", i ? " " : "",
                                       *cells[column] ? cells[column] : "-");
    g_free(played->found);
    played->found = g_string_free(text, false);
    return played->found;
}

const struct pod_figures *figures_by(const struct played *played, enum breakdown breakdown,
                                     const char *key)
{
    static const struct pod_figures none;
    const struct pod_figures *figures = run_pods_by(played->run, breakdown, g_intern_string(key));

    if (!figures)
        fail_msg("no figures for %s", key);
    return figures ? figures : &none;
}

void check_refused(const char *scenario, const char *part, const char *file, int line)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Scenario) loaded = scenario_load(write_file("s.yaml", scenario), NULL, &error);

    check_contains(loaded ? "(it loaded)" : error->message, part, true, file, line);
}

const char *causes_of_run(struct played *played)
{
    GString *text = g_string_new(NULL);

    for (enum cause cause = 0; cause < CAUSES; cause++)
        if (played->run->pods.by_cause_s[cause] != 0)
            g_string_append_printf(text, "%s%s %.10g", text->len ? ", " : "", cause_names[cause],
                                   played->run->pods.by_cause_s[cause]);
    g_free(played->found);
    played->found = g_string_free(text, false);
    return played->found;
}

const char *any_of(GRand *random, const char *const *choices)
{
    return choices[g_rand_int_range(random, 0, (gint32)g_strv_length((char **)choices))];
}
