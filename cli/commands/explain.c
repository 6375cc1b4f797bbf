/* migsim explain */
#include <stdio.h>
#include <string.h>

#include "cli/commands/command.h"
#include "cli/terminal/print.h"
#include "cli/terminal/story_text.h"
#include "sim/results/json_writer.h"
#include "sim/run/replay.h"
#include "traces/workload/workload.h"

#define MOST_OF_ONE_NAME 10

struct options {
    struct scenario_options scenario;
    char *pod;
    char *seed;
    gboolean json;
    gboolean all;
};

/* A name may be used more than once. */
static GArray *find_pods(const struct loader *loader, const GArray *pods, const char *wanted)
{
    GArray *found = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GString) name = g_string_new(NULL);

    for (uint32_t i = 0; i < pods->len; i++)
        if (strstr(wanted, pod_at(pods, i)->name) &&
            pod_is_called(loader->shapes, pod_at(pods, i), wanted, name))
            g_array_append_val(found, i);
    return found;
}

/* Pods of one name in one namespace follow each other, and each gets its story. */
static bool check_one_namespace(const struct loader *loader, const GArray *pods,
                                const GArray *found, const char *wanted, GError **error)
{
    g_autoptr(GHashTable) spaces = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) candidates = g_string_new(NULL);

    for (guint i = 0; i < found->len; i++) {
        const char *space = shape_namespace(
            shapes_get(loader->shapes, pod_at(pods, g_array_index(found, uint32_t, i))->shape));

        if (g_hash_table_add(spaces, (gpointer)space) &&
            g_hash_table_size(spaces) <= MOST_OF_ONE_NAME)
            g_string_append_printf(candidates, "%s%s/%s", i ? ", " : "", SHOWN(space),
                                   SHOWN(wanted));
    }
    return g_hash_table_size(spaces) <= 1 ||
           INPUT_FAIL(
               error, ((struct location){"--pod", 0}), "%s have a pod \"%s\"; expected one of %s%s",
               COUNTED(g_hash_table_size(spaces), "namespace"), SHOWN(wanted), candidates->str,
               g_hash_table_size(spaces) > MOST_OF_ONE_NAME ? " and so on" : "");
}

/* The same name in another namespace is the likeliest thing to be meant. */
static struct phrase suggest_name(const struct loader *loader, const GArray *pods,
                                  const char *wanted)
{
    const char *slash = strchr(wanted, '/');
    g_autoptr(GArray) found = slash ? find_pods(loader, pods, slash + 1) : NULL;

    if (!found || !found->len)
        return pods_nearest_name(pods, wanted);

    const struct pod *pod = pod_at(pods, g_array_index(found, uint32_t, 0));

    return phrase_printf(" Did you mean \"%s/%s\"?",
                         SHOWN(shape_namespace(shapes_get(loader->shapes, pod->shape))),
                         SHOWN(slash + 1));
}

static bool tell_stories(struct replay replay, const GArray *found, GPtrArray *stories,
                         GError **error)
{
    for (guint i = 0; i < found->len * replay.scenario->policies->len; i++) {
        struct run_result result;

        replay.policy = policy_at(replay.scenario, i / found->len);
        replay.story = story_create(g_array_index(found, uint32_t, i % found->len));
        g_ptr_array_add(stories, replay.story);

        bool played = replay_run(&replay, &result, error);

        run_result_clear(&result);
        if (!played)
            return false;
    }
    return true;
}

static const char *policy_of_story(const struct scenario *scenario, const GPtrArray *stories,
                                   guint story)
{
    return policy_at(scenario, story * scenario->policies->len / stories->len)->name;
}

static void print_as_text(const struct replay *replay, const GPtrArray *stories,
                          const struct options *options)
{
    for (guint i = 0; i < stories->len; i++) {
        printf("%s%s under %s, seed %" G_GUINT64_FORMAT "\n", i ? "\n" : "", SHOWN(options->pod),
               SHOWN(policy_of_story(replay->scenario, stories, i)), replay->seed);
        story_print(stories->pdata[i], options->all);
    }
    story_print_key(stories);
}

static void print_as_json(const struct replay *replay, const GPtrArray *stories, const char *pod)
{
    yajl_gen json = json_begin();

    json_open_map(json, NULL);
    json_count(json, "version", RESULT_VERSION);
    json_text(json, "pod", pod);
    json_count(json, "seed", replay->seed);
    json_open_list(json, "stories");
    for (guint i = 0; i < stories->len; i++)
        story_write_json(json, stories->pdata[i], policy_of_story(replay->scenario, stories, i));
    json_close_list(json);
    json_close_map(json);

    g_autofree char *text = json_finish(json);

    (void)fputs(text, stdout);
}

static bool explain(const char *path, const struct options *options, GError **error)
{
    int64_t seed = 1;

    if (!options->pod)
        return INPUT_FAIL(error, (struct location){0},
                          "which pod? Usage: migsim explain SCENARIO --pod NAME");
    if (!command_integer("--seed", options->seed, 0, MAX_SEED, &seed, error))
        return false;

    g_autoptr(Scenario) scenario = scenario_load(path, &options->scenario, error);
    g_autoptr(GArray) pods =
        scenario ? workload_pods(scenario->workload, (uint64_t)seed, error) : NULL;
    g_autoptr(GArray) found = pods ? find_pods(scenario->loader, pods, options->pod) : NULL;
    g_autoptr(GPtrArray) stories = g_ptr_array_new_with_free_func((GDestroyNotify)story_destroy);
    struct replay replay = {.scenario = scenario, .pods = pods, .seed = (uint64_t)seed};

    if (!found)
        return false;
    if (scenario->fill_to > 0)
        return INPUT_FAIL(error, value_get(scenario->tree, "fill")->at,
                          "under fill no pod waits, so none has a story; \"migsim run --pods "
                          "FILE\" shows where each went");
    if (!found->len)
        return INPUT_FAIL(
            error, ((struct location){"--pod", 0}),
            "the workload has no pod \"%s\".%s \"migsim run SCENARIO --pods -\" lists them all",
            SHOWN(options->pod), suggest_name(scenario->loader, pods, options->pod).text);
    if (!check_one_namespace(scenario->loader, pods, found, options->pod, error))
        return false;
    while (found->len && pod_at(pods, g_array_index(found, uint32_t, found->len - 1))->arrival_ms >
                             scenario->until_ms)
        g_array_set_size(found, found->len - 1);
    if (!found->len)
        return INPUT_FAIL(error, ((struct location){"--pod", 0}),
                          "\"%s\" would arrive after \"until\", so it has no story",
                          SHOWN(options->pod));
    if (found->len > MOST_OF_ONE_NAME) {
        input_warn(scenario->loader->warnings, (struct location){0},
                   "%s have this name; these are the first %d", COUNTED(found->len, "pod"),
                   MOST_OF_ONE_NAME);
        g_array_set_size(found, MOST_OF_ONE_NAME);
    }
    if (!tell_stories(replay, found, stories, error))
        return false;
    if (options->json)
        print_as_json(&replay, stories, options->pod);
    else
        print_as_text(&replay, stories, options);
    print_notes_and_warnings(scenario->loader->intakes, scenario->loader->warnings);
    return true;
}

static bool run(const struct command *command, char **argv, GError **error)
{
    struct options options = {0};
    const GOptionEntry entries[] = {
        TEXT_OPTION("pod", &options.pod, "The pod's NAME or NAMESPACE/NAME, as in the pod log",
                    "NAME"),
        POLICY_OPTION(&options.scenario),
        TEXT_OPTION("seed", &options.seed, "The seed (default 1)", "N"),
        SET_OPTION(&options.scenario),
        {"all", 0, 0, G_OPTION_ARG_NONE, &options.all, "List every stretch of a long wait", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print the story as JSON", NULL},
        {0},
    };
    g_auto(GStrv) arguments = command_parse(command, argv, entries, 1, 1, error);
    bool done = arguments && explain(*arguments, &options, error);

    command_free_options(entries);
    return done;
}

const struct command command_explain = {
    .name = "explain",
    .arguments = "SCENARIO",
    .summary = "Tell one pod's story: why it waited, where it went, what it saw",
    .run = run,
};
